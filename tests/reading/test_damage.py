import io
import json
import random

import pytest
import xlwt

from importer.reading import Unreadable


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
