"""A later file, or the error report, is read as the first file was."""

import io

from importer.profiles import saving
from importer.review import error_report
from tests.support.real_tables import only_on
from tests.support.workbooks import workbook


def test_a_chosen_sheet_is_remembered(people):
    host, header = people(), ["email", "name"]
    file = workbook(Old=[header, ["a@x.com", "Old"]], New=[header, ["a@x.com", "New"]])
    upload = host.stage(file, channel="page")
    assert upload.status == "mapping"
    host.accept(host.confirm(upload, sheet="New"))
    assert host.stage(file).layout.sheet == "New"
    assert host.sql("SELECT name FROM person") == [("New",)]


def test_a_chosen_encoding_is_remembered_unless_the_file_is_unicode(people):
    host = people()
    name = "Ayşe Yıldız Ağaoğlu"
    file = f"email,name\na@x.com,{name}\n".encode("cp1254")
    host.accept(host.confirm(host.stage(file, channel="page"), encoding="cp1254"))
    again = host.run(f"email,name\nc@x.com,{name}\n".encode("cp1254"))
    assert any("as confirmed for an earlier file: Ayşe" in notice for notice in again.notices)
    host.run(f"email,name\nb@x.com,{name}\n")
    assert host.sql("SELECT name FROM person") == [(name,)] * 3


@only_on("sqlite")
def test_a_header_row_with_nothing_under_it_is_asked_about(people):
    upload = people().stage("title\nemail,name\n", reading={"header_row": 2})
    assert (upload.status, upload.questions[0].option) == ("mapping", "header_row")


@only_on("sqlite")
def test_a_workbooks_numbers_take_their_columns_decimal_mark_in_the_report(people):
    host = people()
    rows = [["email", "name", "pay"], ["one", "A", 1.125], ["two", "B", "2,50"]]
    written = b"".join(error_report.as_csv(host.services, host.run(workbook(Pay=rows))))
    assert written.decode().splitlines()[1].endswith('"1,125"')


@only_on("sqlite")
def test_an_error_cell_spoils_the_columns_that_it_is_joined_to(people):
    host = people()
    file = workbook(People=[["email", "First", "Last"], ["a@x.com", "Ana", "#N/A"]])
    upload = host.stage(file, reading={"map": {"First": "name", "Last": "name"}})
    assert [problem.code for problem in host.rows(upload)[2].problems] == ["cell_error"]


def test_corrected_rows_may_have_new_columns(people):
    host = people()
    parent = host.run("Address,name\nnobody,Ana\n", reading={"map": {"Address": "email"}})
    reading = saving.options_for_corrections(
        host.services, parent, io.BytesIO(b"Note,name,Address\nx,Ana,a@x.com\n")
    )
    assert reading.columns == {"#2": "name", "#3": "email"}
