"""`erase` takes one person out of everything that Importer has stored, and leaves the others whole."""

import json

import pytest
import sqlalchemy as sa

from importer import Actor, Refused, Resource
from importer.errors import Conflict
from tests.released.test_stored import before_upgrade, old, settings  # noqa: F401
from tests.support.commands import run_sql
from tests.support.markers import holding, places_holding, stored_texts
from tests.support.real_tables import kept, refuse_at_import
from tests.support.workbooks import workbook

ANA = Actor("ana", "Ana", email="ana@example.com")
ZOE = "Zoë Märker"


def test_no_marker_of_an_erased_person_is_left(host, mount_staff, caplog):
    def check(rows, context):
        for row in rows:
            if row["badge"] == "B4":
                row.warn(f"Reports to {ZOE}.")

    mount_staff(host, sensitive=False, check=check)
    host.sql("INSERT INTO staff (badge, name, active) VALUES ('MARK-B8', :name, true)", name=ZOE.upper())
    created = host.run(
        f"badge,name,tax_code,Note\nMARK-B1, {ZOE} ,MARK-TAX,mark note\nB2,Vik,V,\nB4,Wes,W,\n",
        actor=ANA,
        comment=f"With {ZOE}",
        reading={"translate": [f"name:MARK-NICK={ZOE}"], "save_profile": "Weekly"},
        sync=True,
    )
    renamed = host.run("badge,name\nMARK-B1,Mark Married\nB2,Viktor\n", actor=ANA)
    edited = host.stage("badge,name,grade\nMARK-B3,Mark Typo,mark grade\nB5,Xia,1\n", actor=ANA)
    host.review(edited).edit_cell(2, 1, ZOE)
    asking = host.stage(f"badge,name,born\nMARK-B6,{ZOE},03/04/1961\n", actor=ANA)
    untouched = host.run("badge,name\nB7,Zoë Märkerson\n", actor=ANA, reading={"profile": "-"})

    before, records = stored_texts(host.db.engine.url), host.sql("SELECT * FROM staff ORDER BY id")
    found = host.importer.erase("zoë märker")
    assert stored_texts(host.db.engine.url) == before
    assert {upload["id"]: upload["first_rows"] for upload in found["uploads"] if upload["rows"]} == {
        created.id: [2],
        renamed.id: [2],
        edited.id: [2],
        asking.id: [2],
    }
    assert host.importer.erase("zoë märker", yes=True) == found | {"erased": True}
    host.db.session.rollback()
    assert host.rows(untouched)[2].cells == ["B7", "Zoë Märkerson"]
    assert host.sql("SELECT * FROM staff ORDER BY id") == records
    assert holding(host, "mark-", "mark ", "/1961") == {}
    texts = stored_texts(host.db.engine.url)
    assert [place for place, text in texts.items() if "märker" in text.replace("märkerson", "")] == []
    assert host.importer.erase(ZOE)["uploads"] == []
    assert "mark" not in caplog.text.lower().replace("ä", "a")

    assert [entry["upload_id"] for entry in host.importer.history("staff", 2)] == []
    assert host.services.load_upload(asking.id).display_status == "discarded"
    edited = host.accept(host.services.load_upload(edited.id), allow_invalid=False)
    assert (edited.created, edited.counts["skipped"]) == (1, 1)
    assert kept(host, host.undo(renamed)) == {2: "Its row was erased, and with it what undo needs."}
    assert (host.undo(created).deleted, sorted(host.tax_codes())) == (2, ["B5", "B7", "MARK-B1", "MARK-B8"])


def test_a_person_is_found_by_a_sensitive_value_that_is_no_longer_kept(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    host.sql("INSERT INTO staff (badge, tax_code, active) VALUES ('B2', 'AAAAAABRUTJC', true)")  # QQ2B
    host.run("badge,name,tax_code\nB1,Mark One,QQ1A\nB2,Mark Two,QQ3C\nB3,Other,QQ4D\n")
    assert [host.importer.erase(code, yes=True)["rows"] for code in ("qq1a", "qq2b", "qq9z")] == [1, 1, 0]
    assert holding(host, "mark ", "Other").keys() == {"Other"}


def test_only_the_given_tenant_is_searched(host):
    table = host.db.Table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("firm", sa.Integer),
        sa.Column("name", sa.Text),
    )
    scope = {"firm": lambda context: context.tenant}
    host.mount(
        Resource("people", table=table, fields=["name"], scope=scope, source_id=True, modes=["upsert"])
    )
    for tenant in (1, 2):
        host.run(f"id,name\nMÄRK-ID,Name {tenant}\n", actor=Actor("ana", "Ana", tenant))
    assert host.importer.erase("märk-id", yes=True, tenant=1)["source_ids"] == 1
    assert list(holding(host, "Name 1", "Name 2", "märk-id")) == ["Name 2", "märk-id"]
    host.importer.erase("märk-id", yes=True)
    assert holding(host, "Name 2", "märk-id") == {}


def test_nothing_goes_on_that_would_import_a_blank_or_retire_the_person(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host, sensitive=False)
    refuse_at_import(host, "NEW.grade = 7", "staff")
    failed = host.run(f"badge,name,grade\nB1,{ZOE},7\n")
    sync = host.stage(f"badge,name\nB1,{ZOE}\nB2,Vik\n", sync=True)
    unread = host.receive(f"badge,name\nB1,{ZOE}\n")
    assert host.importer.erase(ZOE, yes=True)["busy"] == [unread.id]
    host.db.session.rollback()
    assert host.services.load_upload(sync.id).display_status == "discarded"
    with pytest.raises(Conflict, match="nothing to try again"):
        host.retry(failed)
    host.work(unread)
    assert (host.importer.erase(ZOE, yes=True)["busy"], holding(host, ZOE)) == ([], {})
    assert "The file has been deleted" in host.client().get(f"/imports/uploads/{unread.id}/columns").text


def test_a_file_is_deleted_for_a_cell_that_was_never_staged(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host, sensitive=False)
    sheets = {"Staff": [["badge", "name"], ["B1", "Vik"]], "Leavers": [["who"], [ZOE]]}
    in_other_sheet = host.run(workbook(**sheets), reading={"sheet": "Staff"})
    unreadable = host.stage("badge,name\n" + "B1,Vik\n" * 3000 + f"B2,{'x' * 300_000}\nB3,{ZOE}\n")
    report = host.importer.erase(ZOE, yes=True)
    assert [upload["id"] for upload in report["uploads"] if upload["file"]] == [
        in_other_sheet.id,
        unreadable.id,
    ]
    assert (host.sql("SELECT upload_id FROM importer_file_parts"), holding(host, ZOE)) == ([], {})
    assert host.undo(in_other_sheet).deleted == 1


@pytest.mark.parametrize("value", ["", "  ", "-", "a\0"])
def test_a_value_that_would_match_blanks_is_refused(sqlite_host, mount_staff, value):
    with pytest.raises(Refused):
        mount_staff(sqlite_host).importer.erase(value, yes=True)


def test_what_an_earlier_release_stored_can_be_erased(old):  # noqa: F811
    with old.app.app_context():
        runner = old.app.test_cli_runner()
    assert places_holding(old.url, "Zoë 1")
    for name in old.said["uploads"]:
        old.work(old.id_of(name))  # one was at work when it was dumped
    result = runner.invoke(args=["importer", "erase", "zoë 1", "--yes", "--json"], catch_exceptions=False)
    assert (result.exit_code, json.loads(result.stdout)["rows"] > 0) == (0, True)
    assert places_holding(old.url, "Zoë 1", "1990-01-01") == {}
    written = len(old.people("cancelled"))
    old.do("undo", "cancelled")
    assert (written > 1, [email for email, *_ in old.people("cancelled")]) == (
        True,
        ["cancelled1@example.com"],
    )


def test_the_commands_on_a_sync_that_deletes(cli, tmp_path):
    url = f"sqlite:///{tmp_path}/host.sqlite3"
    run_sql(url, "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT UNIQUE, name TEXT, pin TEXT)")
    (tmp_path / "resources.toml").write_text(
        '[staff]\nkey = ["badge"]\nfields = ["badge", "name", "pin"]\nmodes = ["upsert"]\n'
        "field.pin = { sensitive = true }\nmissing = { delete = true, max_share = 1 }\n"
    )

    def importer(*words, file=None):
        return cli(*words, input=file, DATABASE_URL=url, IMPORTER_RESOURCES="resources.toml").stdout

    importer("run", "staff", "-", file="badge,name,pin\nB1,Mark One,MARK-1\nB2,Vik,P2\nB3,Wes,P3\n")
    importer("run", "staff", "-", "--sync", file="badge,name\nB3,Wesley\n")
    assert "Upload 2 (staff): 1 missing record\nNothing has been erased" in importer("erase", "mark one")
    assert "Upload 1 (staff): row 2" in importer("erase", "mark one", "--yes")
    assert places_holding(url, "mark one", "mark-1") == {}
    assert importer("erase", "mark one") == "Importer has not stored this value.\n"
    assert json.loads(importer("undo", 2, "--json"))["undo"] == {"deleted": 0, "restored": 2, "kept": 1}
    assert run_sql(url, "SELECT id, name, pin FROM staff ORDER BY 1") == [(2, "Vik", "P2"), (3, "Wes", "P3")]
    entries = json.loads(importer("history", "staff", 2, "--json"))
    assert [(entry["outcome"], entry["undone"]) for entry in entries] == [
        ("deleted", True),
        ("created", False),
    ]
    assert "updated, and undone: upload 2, row 2, from Operator\n  name: Wes -> Wesley" in importer(
        "history", "staff", 3
    )
    assert importer("history", "staff", 1) == "There is no such record.\n"
