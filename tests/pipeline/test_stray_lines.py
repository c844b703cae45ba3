"""Lines that are no record are held and shown as such. Records that resemble them are not."""

import pytest
import sqlalchemy as sa

from importer import Resource
from importer.review import error_report

TOP = "sku,name,stock\nA,Bolt,2\nB,Hex nut,3\n"


@pytest.fixture
def host(sqlite_host):
    table = sqlite_host.db.Table(
        "items",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sku", sa.String(60), nullable=False, unique=True),
        sa.Column("name", sa.String(60)),
        sa.Column("stock", sa.Integer),
        sa.Column("note", sa.String(60), nullable=False, server_default="none"),
    )
    return sqlite_host.mount(
        Resource("items", table=table, key=["sku"], fields=["sku", "name", "stock", "note"])
    )


def codes(host, upload):
    return {number: row.problems[0].code for number, row in host.rows(upload).items() if row.problems}


def test_lines_that_are_no_record_are_held(host):
    for file, expected in {
        TOP + "\n*** END OF REPORT ***": {5: "footer_row"},
        TOP + "(2 rows)": {4: "footer_row"},
        TOP + "Exported on 3 May by Ana,,": {4: "footer_row"},
        TOP + "\nAcme Ltd\nPrinted:,3 May": {5: "footer_row", 6: "footer_row"},
        TOP + "All prices are without tax": {4: "footer_row"},
        TOP + "*Prices exclude VAT": {4: "footer_row"},
        TOP + "Total,,5\n\nPage 1": {4: "total_row", 6: "footer_row"},
        TOP + "Total,all items,5": {4: "total_row"},
        "name,sku,stock\nBolt,1001,2\nNut,1002,3\nTotal,2,9": {4: "total_row"},
        "sku,stock\nShell,2\nTexas,3\nTotal,9": {4: "total_row"},
        TOP + "Subtotal,,5\nC,Pin,1": {4: "subtotal_row"},
        TOP + "---,---,---\nPage 1 of 2\nC,Pin,1": {4: "footer_row", 5: "footer_row"},
        TOP + '\ufeff"SKU",Name,Stock\nC,Pin,1': {4: "repeated_header"},
        f"Stock list\n{TOP}Stock list\nsku,name,stock\nC,Pin,1": {5: "footer_row", 6: "repeated_header"},
        "sku,Facts,\n,name,stock\nA,Bolt,1\nsku,Facts,\n,name,stock": {
            4: "repeated_header",
            5: "repeated_header",
        },
        TOP + '"C,""Pin, small"",2"\nD,Pin,1': {4: "wrapped_row"},
        "sku\nA\nB\n2 records": {4: "footer_row"},
    }.items():
        upload = host.stage(file)
        assert (codes(host, upload), upload.counts["invalid"]) == (expected, len(expected)), file


def test_records_that_resemble_them_are_not(host):
    for file in (
        TOP + "C",
        TOP + "\nC",
        TOP + "C,Total,5",
        TOP + "Total,Oil company,7",
        TOP + "Total,Oil company,7\nC,Pin,1",
        TOP + "sku,Bolt,1",
        TOP + "Page 3,Magazine,1",
        TOP + "*C-1",
        TOP + '"Berg, Ana, Dr"',
        "name,sku\nBolt,A\nTotal,C",
        "name,sku,stock\nShell,1001,2\nEsso,1002,3\nTotal,1003,9",
        "name,sku,stock\nShell,SHL,2\nEsso,XOM,3\nTotal,TTE,9",
        "sku,name\nPage 1,Home\nPage 2,Shop\nPage 3",
        "sku,name\nAna Berg,x\nBo Lund,y\n\nMary Ann Smith",
        "sku,name\nA,Bolt\n\nB,Nut\n\nC 1",
        "sku\nA\n\nTwo words",
        "sku\nPublic\nConfidential",
        "import_row,sku\n2,Page 1 of 2\n3,Total",
        '[{"sku": "sku", "name": "name"}, {"sku": "Total"}]',
    ):
        assert codes(host, host.stage(file)) == {}, file


def test_a_held_line_can_be_kept_but_a_header_cannot(host):
    upload = host.stage(TOP + "sku,name,stock\nEnd of list")
    host.review(upload).choose(keep_total=True)
    assert codes(host, upload) == {4: "repeated_header"}


def test_a_footer_is_found_below_many_batches(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.stage.BATCH_ROWS", 7)
    upload = host.stage(
        "sku,name,stock\n" + "".join(f"S{n},x,1\n" for n in range(69)) + "Total,all,69\n\nAcme Ltd"
    )
    assert codes(host, upload) == {71: "total_row", 73: "footer_row"}


def test_a_cell_with_no_name_over_it_is_a_note_unless_its_row_is_too_long(host):
    filler = "".join(f"S{number},x,,\n" for number in range(70))
    upload = host.stage(f"sku,name,,\nA,Bolt,new,\nB,Nut, small,,\n{filler}C,Pin,,ask Ana\n")
    assert codes(host, upload) == {3: "stray_cell", 74: "unnamed_cell"}
    assert (upload.counts["invalid"], upload.notices) == (1, ["Ignored column: 'Column 3'."])
    assert codes(host, host.confirm(upload, map="#3="))[3] == "stray_cell"
    report = b"".join(error_report.as_csv(host.services, upload))
    assert codes(host, host.stage(report)) == {2: "stray_cell"}


def test_a_quoted_empty_text_is_a_value_only_where_the_column_holds_no_null(host):
    upload = host.run('sku,name,note\nA,"",""\nB,,\n"",x,y\n')
    assert host.sql("SELECT sku, name, note FROM items") == [("A", None, ""), ("B", None, "none")]
    assert codes(host, upload) == {4: "required"}


def test_a_file_with_no_header_is_asked_about_each_time_and_its_report_comes_back(host):
    upload = host.stage("A,2\nB,many\nC,4\nD,5\n", reading={"map": ["#1=sku", "#2=stock"]})
    assert [question.option for question in upload.questions] == ["header_row"]
    upload = host.accept(host.confirm(upload, header_row=0))
    report = b"".join(error_report.as_csv(host.services, upload)).replace(b"many", b"3")
    host.run(report, reading={"header_row": 0, "map": ["#1=sku", "#2=stock"]})
    later = host.stage("E,6\nF,7\n")
    assert later.status == "mapping"  # with no header, nothing shows that it has the same columns
    host.accept(host.confirm(later, header_row=0, map=["#1=sku", "#2=stock"]))
    assert host.sql("SELECT sku, stock FROM items ORDER BY sku") == list(
        zip("ABCDEF", range(2, 8), strict=True)
    )
    assert host.stage("G,8,x\nH,9,y\n").status == "mapping"


def test_a_header_that_names_nothing_is_pointed_out(host):
    upload = host.stage("A,Bolt\nB,Nut\n", reading={"map": ["#1=sku", "#2=name"]})
    assert "Row 1 ('A', 'Bolt') was taken for the header" in upload.notices[0]


def test_the_last_rows_are_checked_again_only_if_one_may_be_a_footer(host):
    batches = []
    host.services.resources["items"].check = lambda rows, context: batches.append(len(rows))
    host.stage(TOP)
    assert batches == [2]
    assert codes(host, host.stage(TOP + "Total,,5\n")) == {4: "total_row"}
    assert batches == [2, 2, 2]
