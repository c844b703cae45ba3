"""Fixtures that read bytes as a table, and that build workbooks from bare XML."""

import io
import zipfile

import pytest

from importer.reading import Limits, Options, Unreadable, open_table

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
    def workbook_parts(rows, strings="", code="General", properties=""):
        """A sheet headed "sku", with `rows` below. Style 1 has the number format `code`."""
        code = code.replace('"', "&quot;").replace("<", "&lt;")
        return {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/_rels/workbook.xml.rels": relations(
                ("worksheet", "/xl/one.xml"), ("styles", "styles.xml"), ("sharedStrings", "texts.xml")
            ),
            "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}"><workbookPr {properties}/>'
            '<sheets><sheet name="One" r:id="r0"/></sheets></workbook>',
            "xl/styles.xml": f'<styleSheet xmlns="{MAIN}"><numFmts><numFmt numFmtId="164" '
            f'formatCode="{code}"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
            '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>',
            "xl/texts.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
            "xl/one.xml": f'<worksheet xmlns="{MAIN}"><dimension ref="A1"/><sheetData><row r="1">'
            f'<c t="inlineStr"><is><t>sku</t></is></c></row>{rows}</sheetData></worksheet>',
        }

    return workbook_parts


@pytest.fixture(scope="session")
def workbook(workbook_parts, zipped):
    return lambda *rows, **more: zipped(workbook_parts(*rows, **more))
