"""Seeded fuzzing. The only results allowed are rows or a refusal."""

import gzip
import io
import json
import random
import re

import pytest
import xlwt

from importer.formats import Limits, Unreadable

ROUNDS = 200
LIMITS = Limits(rows=2000, columns=50, cell_characters=1000, unpacked_bytes=1024**2)
SCRAPS = [
    b"\0",
    b"\xff",
    b'"',
    b"9",
    b"-",
    b"<",
    b">",
    b"/",
    b"&",
    b"\\",
    b"{",
    b"]",
    b"\n",
    b"<![",
    b"\\ud800",
]
NUMBERS = [b"", b"0", b"-1", b"1e999", b"nan", b"1.5", b"70000", b"9" * 25, b"9" * 5000, "²".encode()]

XLSX_ROWS = (
    '<row r="2"><c r="A2" s="1"><v>45000.5</v></c><c r="B2" t="s"><v>0</v></c>'
    '<c><f t="array" ref="C2:C3">1</f><v>0</v></c><c t="d"><v>PT9H30M</v></c></row>'
    '<row r="3"><c r="B3" t="inlineStr"><is><t>b</t></is></c></row>'
)
ODS_STYLES = (
    '<number:number-style style:name="N"><number:number number:min-integer-digits="5">'
    '<number:embedded-text number:position="2">-</number:embedded-text></number:number></number:number-style>'
    '<style:style style:name="s" style:family="table-cell" style:data-style-name="N"/>'
)
ODS_ROWS = (
    '<table:table-column table:number-columns-repeated="3" table:default-cell-style-name="s"/>'
    '<table:table-row table:number-rows-repeated="2"><table:table-cell office:value-type="float" '
    'office:value="501" table:number-rows-spanned="2" table:number-columns-repeated="2"/><table:table-cell '
    'office:value-type="date" office:date-value="2024-03-04T09:30:00"/><table:table-cell><text:p>a'
    '<text:s text:c="2"/>b</text:p></table:table-cell></table:table-row>'
)
XML_ROWS = (
    '<Column ss:Index="2" ss:Span="1" ss:StyleID="s"/><Row ss:Index="3" ss:Span="1"><Cell ss:MergeDown="1" '
    'ss:MergeAcross="1"><Data ss:Type="DateTime">1899-12-31T09:30:00</Data></Cell><Cell ss:Index="3">'
    '<Data ss:Type="Number">501</Data></Cell></Row>'
)
HTML = (
    b'<meta charset="cp1252"><table><tr><th>sku<tfoot><tr><td>2<tbody>'
    b'<tr><td rowspan=2 colspan="2">a&#233;<br>'
    b'<td sdval="45355" sdnum="1033;0;DD/MM/YY">04/03/24<tr><td x:num="1.5">1.5'
    b"<!-- c --><table><td>b</table></table>"
)
RECORD = b'{"sku": "a\\u00e9", "price": 2.5e1, "more": [1, {"a": null}]}'


def damage(data, chance):
    data = bytearray(data.encode() if isinstance(data, str) else data)
    for _ in range(chance.randint(1, 3)):
        place, kind = chance.randrange(len(data)), chance.random()
        if kind < 0.4 and (numbers := list(re.finditer(rb"[0-9]+", bytes(data)))):
            data[slice(*chance.choice(numbers).span())] = chance.choice(NUMBERS)
        elif kind < 0.6 and (pieces := re.findall(rb"<[^<]*|[\[{,][^\[{,]*", bytes(data))):
            at = data.find(chance.choice(pieces))
            data[at:at] = chance.choice(pieces)
        else:
            data[place : place + 1] = chance.choice([chance.randbytes(1), *SCRAPS])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.05 else data)


def overwrite(data, chance):
    """A binary file hardly survives a change of length."""
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        data[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
    return bytes(data[: chance.randrange(len(data))] if chance.random() < 0.05 else data)


def small_xls():
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("One")
    sheet.write(0, 0, "sku")
    sheet.write_merge(1, 2, 0, 0, 45_000, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
    sheet.write(2, 1, xlwt.Formula("1+1"))
    book.save(out)
    return out.getvalue()


@pytest.fixture(scope="module")
def makers(workbook_parts, ods, ods_content, xml_book, bare_xls, zipped):
    merges = '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
    parts = workbook_parts(XLSX_ROWS, "<si><t>a_x000D_</t></si>", "d/m/yy", 'date1904="1"', merges)
    xls, text = small_xls(), b'sku,name\r\nA,"a ""b""\nc"\r\nB,Nut\r\n'

    def with_damaged_part(chance):
        name = chance.choice([*parts, "xl/one.xml", "xl/one.xml"])
        return zipped({**parts, name: damage(parts[name], chance)})

    def with_damaged_content(chance):
        content = damage(ods_content(ODS_ROWS, ODS_STYLES), chance)
        return zipped({"mimetype": "opendocument.spreadsheet", "content.xml": content})

    return {
        "bytes": lambda chance: chance.randbytes(chance.randrange(60)),
        "text": lambda chance: damage(text, chance),
        "xlsx as a zip": lambda chance: overwrite(zipped(parts), chance),
        "xlsx": with_damaged_part,
        "xls": lambda chance: overwrite(xls, chance),
        "bare xls": lambda chance: overwrite(bare_xls([[b"sku", b"price"], [b"A", 2.5]]), chance),
        "ods as a zip": lambda chance: overwrite(ods(ODS_ROWS), chance),
        "ods": with_damaged_content,
        "xml": lambda chance: damage(xml_book(XML_ROWS), chance),
        "html": lambda chance: damage(HTML, chance),
        "json": lambda chance: damage(b'{"a": {"b": [%b, %b]}}' % (RECORD, RECORD), chance),
        "json lines": lambda chance: damage(b"%b\n%b\n" % (RECORD, RECORD), chance),
        "gzip": lambda chance: overwrite(gzip.compress(text, mtime=0), chance),
        "zip": lambda chance: overwrite(zipped({"a.csv": text, "b/c.jsonl": RECORD}), chance),
    }


@pytest.mark.parametrize(
    "kind",
    [
        "bytes",
        "text",
        "xlsx as a zip",
        "xlsx",
        "xls",
        "bare xls",
        "ods as a zip",
        "ods",
        "xml",
        "html",
        "json",
        "json lines",
        "gzip",
        "zip",
    ],
)
def test_damaged_input_is_read_or_refused_and_nothing_else(read, makers, kind):
    chance = random.Random(kind)
    refused = 0
    for _ in range(ROUNDS):
        try:
            layout, table = read(makers[kind](chance), LIMITS)
        except Unreadable as error:
            refused += 1
            json.dumps([str(error), error.sheets], ensure_ascii=False).encode()
        else:
            json.dumps([layout.headers, layout.sheets, layout.notices, table], ensure_ascii=False).encode()
            numbers = [number for number, _ in table]
            assert numbers == sorted(set(numbers))
            assert all(0 < len(cells) <= LIMITS.columns for _, cells in table)
    assert 0 < refused < ROUNDS
