import csv
import io
import json
import random
from unittest.mock import patch

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from importer.reading import DELIMITERS, Unreadable, text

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
    with patch.object(text, "_BLOCK_BYTES", block):
        layout, rows = read(line_end.join(lines).encode(encoding))

    for row in table:
        while row and not row[-1].strip():
            row.pop()
    assert (layout.headers, layout.delimiter, layout.doubt) == (["sku", "name", "price"], delimiter, None)
    assert rows == [(number, row) for number, row in enumerate(table, len(titles) + 2) if row]


def damage(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        place = chance.randrange(len(data))
        data[place : place + 1] = chance.choice([chance.randbytes(1), b"\0", b"\xff", b'"', b"9", b"-"])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.1 else data)


def small_xls():
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One")
    sheet.write(0, 0, "sku")
    sheet.write(1, 0, 45_000, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize("kind", ["bytes", "text", "zip", "xml", "xls"])
def test_damaged_input_is_read_or_refused_and_nothing_else(read, workbook_parts, zipped, kind):
    chance = random.Random(kind)
    rows = '<row r="2"><c r="A2" s="1"><v>45000.5</v></c><c r="B2" t="s"><v>0</v></c></row>'
    parts = workbook_parts(rows, strings="<si><t>a_x000D_</t></si>", code="d/m/yy")
    xls = small_xls()

    def with_damaged_part():
        name = chance.choice(list(parts))
        return zipped({**parts, name: damage(parts[name].encode(), chance)})

    make = {
        "bytes": lambda: chance.randbytes(chance.randrange(60)),
        "text": lambda: damage(b'sku,name\r\nA,"a ""b""\nc"\r\nB,Nut\r\n', chance),
        "zip": lambda: damage(zipped(parts), chance),
        "xml": with_damaged_part,
        "xls": lambda: damage(xls, chance),
    }[kind]
    refused = 0
    for _ in range(200):
        try:
            layout, table = read(make())
        except Unreadable:
            refused += 1
        else:
            json.dumps([layout.headers, layout.sheets, table], ensure_ascii=False).encode()
    assert 0 < refused < 200
