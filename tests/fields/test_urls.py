"""A `Url` field takes web addresses, and reads the link behind a cell's caption."""

import io

import openpyxl
import pytest
from openpyxl.worksheet.hyperlink import Hyperlink

from importer import Url
from importer.review import error_report
from tests.conftest import available
from tests.support.office import libreoffice
from tests.support.orders import problems
from tests.support.real_tables import mount

TABLE = "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, page VARCHAR(60), stock INTEGER)"
ALL = "SELECT sku, page, stock FROM items ORDER BY id"
LINKED = [
    ("A", "https://example.org/a.pdf?x=1&y=2#top", 5),
    ("B", "https://example.org/b", None),
    ("C", "https://example.org/c", None),
    ("D", "https://example.org/d", None),
]


def mount_pages(host):
    return mount(host, TABLE, fields=["sku", Url("page"), "stock"])


def test_only_http_and_https_addresses_pass():
    good = ["http://a.example", "HTTPS://例え.jp/パス?q=1#f", "https://[::1]:8443/", "https://my_host/x"]
    bad = [
        *(
            "Open",
            "javascript:alert(1)",
            "ftp://a.example",
            "mailto:a@b.example",
            "https://",
            "https:a.example",
        ),
        *(
            "https://a.example/x y",
            "https://a.example:port",
            "https://a..example",
            "https://a.example\\@b.example",
        ),
        *("https://a,example", "/page", "https://a.example/\u202e1", "https://a.example/" + "x" * 8000),
    ]
    values, found = Url("page").convert([*good, *bad, "www.example.org/a"])
    assert values == good + [None] * (len(bad) + 1)
    assert found[len(values) - 1].suggestion == "https://www.example.org/a"


def linked_workbook():
    """Each kind of link, and links on cells of other fields, which must read as if they had none."""
    sheet = (book := openpyxl.Workbook()).active
    formula = '=HYPERLINK("https://example.org/d","Open")'
    for row in (
        ["sku", "page", "stock"],
        ["A", "Open", 5],
        ["B", "https://example.org/b"],
        ["C", 17],
        ["D", formula],
    ):
        sheet.append(row)
    sheet["B2"].hyperlink = Hyperlink("B2", target="https://example.org/a.pdf?x=1&y=2", location="top")
    sheet["B3"].hyperlink = Hyperlink("B3", location="Sheet!A1")
    for place in ("B4", "A1", "A2", "C2"):
        sheet[place].hyperlink = "https://example.org/c"
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbooks_links_are_read_and_survive_the_error_report(sqlite_host):
    host = mount_pages(sqlite_host)
    upload = host.stage(linked_workbook())
    assert problems(host, upload) == {}
    host.review(upload).edit_cell(2, 2, "many")
    done = host.accept(host.work(upload))
    host.run(b"".join(error_report.as_csv(host.services, done)).replace(b",many", b",5"))
    assert sorted(host.sql(ALL)) == LINKED


@pytest.mark.slow
def test_links_are_read_from_each_format_that_libreoffice_saves(sqlite_host, tmp_path):
    host = mount_pages(sqlite_host)
    (original := tmp_path / "links.xlsx").write_bytes(linked_workbook())
    with available(libreoffice) as save_as:
        for suffix in ("ods", "xls"):
            (file,) = save_as(suffix, [original], tmp_path)
            host.sql("DELETE FROM items")
            host.run(file.read_bytes())
            assert host.sql(ALL)[0] == LINKED[0], suffix
            assert (LINKED[3] in host.sql(ALL)) == (suffix == "ods")


def test_a_web_pages_links_are_read(sqlite_host):
    cells = [
        '<a hidden href="https://example.org/x">x</a><a href=" https://example.org/a.pdf?x=1&amp;y=2#top">Open</a>',
        '<a href="#note">https://example.org/b</a>',
        '<a href="https://example.org/c"><img src="c.png"></a>',
        '<a href="/d">https://example.org/d</a>',
        '<a href="https://example.org/e f">Open</a>',
    ]
    rows = "".join(
        f'<tr><td><a href="/x">{sku}</a><td>{cell}' for sku, cell in zip("ABCDE", cells, strict=True)
    )
    upload = mount_pages(sqlite_host).stage(f"<table><tr><th>sku<th>page{rows}</table>")
    assert problems(sqlite_host, upload) == {5: ["url"]}
    sqlite_host.review(upload).edit_cell(5, 1, "https://example.org/d")
    sqlite_host.accept(sqlite_host.work(upload))
    assert [row[:2] for row in sqlite_host.sql(ALL)] == [
        *(row[:2] for row in LINKED),
        ("E", "https://example.org/e%20f"),
    ]


def test_an_xml_spreadsheets_links_are_read(sqlite_host):
    def row(sku, attribute, caption):
        data = '<Data ss:Type="String">{}</Data>'.format
        return f"<Row><Cell>{data(sku)}</Cell><Cell {attribute}>{data(caption)}</Cell></Row>"

    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    mount_pages(sqlite_host).run(
        f'<?xml version="1.0"?><Workbook xmlns="{namespace}" xmlns:ss="{namespace}">'
        '<Worksheet ss:Name="A"><Table>'
        + row("sku", "", "page")
        + row("C", 'ss:HRef="https://example.org/c"', "Open")
        + row("D", """ss:Formula='=HYPERLINK("https://example.org/d","Open")'""", "Open")
        + "</Table></Worksheet></Workbook>"
    )
    assert sqlite_host.sql(ALL) == LINKED[2:]
