import csv
import io

import openpyxl

from importer.review import error_report


def as_csv(host, upload):
    return b"".join(error_report.as_csv(host.services, upload))


def test_the_report_has_every_bad_row_as_it_came_and_runs_nothing(people):
    host = people()
    upload = host.run("email;name\n=cmd();'Ana\nb@x.com;Bo\nc@x.com;-Cy;stray\nb@x.com;Again\n")
    content = as_csv(host, upload)
    assert content.startswith(b"\xef\xbb\xbf")
    lines = list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=";"))
    assert lines[0] == ["import_row", "import_status", "import_problems", "email", "name"]
    assert [line[:2] + line[3:] for line in lines[1:]] == [
        ["2", "invalid", "'=cmd()", "''Ana"],
        ["4", "invalid", "c@x.com", "'-Cy", "stray"],
    ]


def test_a_mended_report_is_a_valid_upload(people):
    host = people()
    content = as_csv(host, host.run("email,name\nbad,-Ana\n"))
    assert host.run(content.replace(b",bad,", b",a@x.com,")).notices == []
    assert host.sql("SELECT name FROM person") == [("-Ana",)]


def test_a_report_is_never_read_differently_from_its_source_without_asking(people):
    host = people()
    content = as_csv(host, host.run('email,name,pay\nbad,Ana,1.000\nb@x.com,Bo,"2,5"\n'))
    assert host.stage(content.replace(b",bad,", b",a@x.com,")).status == "mapping"


def test_the_workbook_marks_bad_cells_and_holds_only_text(people):
    host, out = people(), io.BytesIO()
    error_report.as_xlsx(host.services, host.run("email,name,pay\n=1+1,Ana,007\n"), out)
    email, name, pay = openpyxl.load_workbook(out).active[2][3:]
    assert [(cell.value, cell.data_type) for cell in (email, pay)] == [("=1+1", "s"), ("007", "s")]
    assert (email.fill.fill_type, name.fill.fill_type) == ("solid", None)
