import io
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from importer.formats import Limits
from importer.formats.text import rows
from importer.formats.text.dialects import Dialect
from importer.formats.text.encodings import Decoder
from importer.formats.text.rows import TextSource

CELLS = [
    "",
    " ",
    "\xa0",
    '""',
    '" "',
    "a",
    '24"',
    '"Ace" bolt',
    '"a,""b"""',
    '"a\nb\r\nc"',
    ' "a\nb"',
    '  "a,\n""\nb"',
]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    table=st.lists(st.lists(st.sampled_from(CELLS), max_size=3), min_size=1, max_size=8),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.sampled_from([1, 7, 4096]),
)
def test_the_count_is_that_of_the_rows_that_are_read(table, line_end, block):
    file, dialect = io.BytesIO(line_end.join(map(",".join, table)).encode()), Dialect(",", trusted=True)
    count = len(list(TextSource(file, "utf-8", dialect, Limits()).rows()))
    with patch.object(rows, "_COUNTING_BLOCK_BYTES", block):
        said = [
            rows.has_more_rows_than(most, Decoder(file, "utf-8"), dialect, Limits())
            for most in (count - 1, count)
        ]
    assert said == [True, False]
