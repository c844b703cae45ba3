"""Fixtures that read bytes as a table, and that build workbooks from bare XML."""

import io
import struct
import zipfile

import pytest

from importer.formats import Limits, Options, Unreadable, open_table

FIELDS = {"sku", "name", "price", "email"}
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
RELATION = f"{SCHEMAS}/officeDocument/2006/relationships"


def score(cells):
    return len(FIELDS & {cell.lower() for cell in cells})


@pytest.fixture(scope="session")
def opened():
    def opened(data, limits=None, **options):
        file = io.BytesIO(data.encode() if isinstance(data, str) else data)
        return open_table(file, Options(**options), limits or Limits(), score)

    return opened


@pytest.fixture(scope="session")
def read(opened):
    def read(data, limits=None, **options):
        with opened(data, limits, **options) as table:
            return table.layout, list(table.rows)

    return read


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(data, limits=None, **options):
        with pytest.raises(Unreadable) as caught:
            read(data, limits, **options)
        return caught.value

    return refusal


@pytest.fixture(scope="session")
def zipped():
    def zipped(parts):
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as archive:
            for name, content in parts.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return out.getvalue()

    return zipped


def relations(*targets):
    each = "".join(
        f'<Relationship Id="r{index}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for index, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{each}</Relationships>'


@pytest.fixture(scope="session")
def workbook_parts():
    def workbook_parts(rows, strings="", code="General", properties="", after="", calculation=""):
        """A sheet headed "sku", with `rows` below. Style 1 has the number format `code`."""
        code = code.replace('"', "&quot;").replace("<", "&lt;")
        return {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/_rels/workbook.xml.rels": relations(
                ("worksheet", "/xl/one.xml"), ("styles", "styles.xml"), ("sharedStrings", "texts.xml")
            ),
            "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}"><workbookPr {properties}/>'
            f'<sheets><sheet name="One" r:id="r0"/></sheets><calcPr {calculation}/></workbook>',
            "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><numFmts><numFmt numFmtId="164" '
            f'formatCode="{code}"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>',
            "xl/texts.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
            "xl/one.xml": f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData><row r="1">'
            f'<c t="inlineStr"><is><t>sku</t></is></c></row>{rows}</sheetData>{after}</worksheet>',
        }

    return workbook_parts


@pytest.fixture(scope="session")
def workbook(workbook_parts, zipped):
    return lambda *rows, **more: zipped(workbook_parts(*rows, **more))


@pytest.fixture(scope="session")
def cells(read):
    """Each row's cells, by its number."""
    return lambda *arguments, **options: dict(read(*arguments, **options)[1])


@pytest.fixture(scope="session")
def ods_content():
    def ods_content(rows, styles="", before="", more=""):
        """A sheet headed "sku", with `rows` below. `before` and `more` go around it."""
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text", "style", "number")
        )
        return (
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f'<office:body><office:spreadsheet>{before}<table:table table:name="One"><table:table-row>'
            f"<table:table-cell><text:p>sku</text:p></table:table-cell></table:table-row>{rows}"
            f"</table:table>{more}</office:spreadsheet></office:body></office:document-content>"
        )

    return ods_content


@pytest.fixture(scope="session")
def ods(ods_content, zipped):
    def ods(*rows, **more):
        kind = "application/vnd.oasis.opendocument.spreadsheet"
        return zipped({"mimetype": kind, "content.xml": ods_content(*rows, **more)})

    return ods


@pytest.fixture(scope="session")
def xml_book():
    def xml_book(rows, styles="", more=""):
        """XML Spreadsheet 2003: a sheet headed "sku", with `rows` below."""
        space = "urn:schemas-microsoft-com:office:spreadsheet"
        return (
            f'<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n<Workbook xmlns="{space}" '
            f'xmlns:ss="{space}"><Styles>{styles}</Styles><Worksheet ss:Name="One"><Table><Row><Cell>'
            f'<Data ss:Type="String">sku</Data></Cell></Row>{rows}</Table></Worksheet>{more}</Workbook>'
        )

    return xml_book


@pytest.fixture(scope="session")
def bare_xls():
    def record(row, column, value):
        if isinstance(value, bytes):
            return struct.pack("<6H", 0x204, 8 + len(value), row, column, 0, len(value)) + value
        return struct.pack("<5Hd", 0x203, 14, row, column, 0, value)

    def bare_xls(rows):
        """Cells between a first and a last record, with no styles, code page or compound file."""
        cells = [record(row, *cell) for row, line in enumerate(rows) for cell in enumerate(line)]
        return b"".join([struct.pack("<6H", 0x809, 8, 0, 0x10, 0, 0), *cells, struct.pack("<2H", 10, 0)])

    return bare_xls
