import csv
import io
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from importer.formats import DELIMITERS
from importer.formats.text import rows as text_rows

LETTERS = "ab1 \"'é山😀\u2028\x85"
# Line breaks and separators in one cell can spell whole rows, which is refused as a stray quote.
CELLS = st.text(LETTERS + ",;\t|", max_size=5) | st.text(LETTERS + "\r\n", max_size=5)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    table=st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=8),
    delimiter=st.sampled_from(list(DELIMITERS)),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    titles=st.lists(st.sampled_from(["Stock list", "", "May, 2024; draft"]), max_size=3),
    block=st.sampled_from([5, 16, 65_536]),
)
def test_any_table_in_any_dialect_comes_back(
    read, table, delimiter, line_end, quoting, encoding, titles, block
):
    lines = list(titles)
    for row in [["sku", "name", "price"], *table]:
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, quoting=quoting).writerow(row)
        lines.append(out.getvalue().removesuffix("\r\n"))
    with patch.object(text_rows, "_BLOCK_BYTES", block):
        layout, rows = read(line_end.join(lines).encode(encoding))

    for row in table:
        while row and not row[-1].strip():
            row.pop()
    assert (layout.headers, layout.delimiter, layout.doubt) == (["sku", "name", "price"], delimiter, None)
    assert rows == [(number, row) for number, row in enumerate(table, len(titles) + 2) if row]
