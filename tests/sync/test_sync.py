"""A sync retires the records that the file lacks, and no others."""

import io
from datetime import date

import pytest
import sqlalchemy as sa

from importer import Email, Lookup, Missing, Refused, Resource, SetupError
from importer.errors import Conflict
from importer.review import error_report
from importer.sync import missing_records
from importer.uploads import actions
from importer.uploads.summary import summary
from importer.worker.loop import work
from importer.worker.session import Caller, process_name
from tests.support.host import ANA, Host
from tests.support.real_tables import (
    BY_TENANT,
    EAST,
    create,
    mount,
    only_on,
    reasons,
    refuse_at_import,
    taken_back,
    trigger,
)

COLUMNS = "sku VARCHAR(20), name VARCHAR(40), stock INTEGER, live BOOLEAN NOT NULL DEFAULT TRUE, gone DATE"
TABLE = f"CREATE TABLE items (id $id, {COLUMNS})"
STORED = "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 1), ('C', 1), ('D', 1)"
RETIRING = Missing({"live": False}, restore={"live": True}, max_share=0.5)


def shop(host, *more, table=TABLE, **options):
    return mount(host, table, STORED, *more, **{"missing": RETIRING, "modes": ["create", "upsert"]} | options)


def retired(host):
    return "".join(sku for (sku,) in host.sql("SELECT sku FROM items WHERE NOT live ORDER BY 1"))


def listed(host, upload):
    found = missing_records.page(host.services, host.services.load_upload(upload.id), 0, 100)
    return {each.values["sku"]: each.reason or each.outcome for each in found}


def file(skus):
    return "sku,stock\n" + "".join(f"{sku},1\n" for sku in skus)


@pytest.mark.parametrize("options", [{"chunk_size": 1}, {"atomic": True}], ids=["chunks", "atomic"])
def test_leavers_are_retired_returners_restored_and_both_undone(host, bulk, options):
    upload = shop(host, bulk=bulk, **options).stage(file("ABE"), sync=True)
    assert (upload.mode, listed(host, upload), retired(host)) == ("upsert", {"C": None, "D": None}, "")
    first = host.accept(upload)
    assert (summary(host.services, first, "api")["missing"], retired(host)) == (
        {"found": 2, "retired": 2},
        "CD",
    )
    second = host.run(file("BCE"), sync=True)
    assert (second.updated, second.missing, retired(host)) == (1, 1, "AD")
    assert host.rows(second)[3].changes == {"live": ("No", "Yes")}
    assert (taken_back(host.undo(second)), retired(host)) == ((0, 2, 0), "CD")
    assert (taken_back(host.undo(first)), retired(host)) == ((1, 2, 0), "")


def test_without_sync_nothing_is_retired_or_restored(host):
    upload = shop(host, "UPDATE items SET live = FALSE WHERE sku = 'A'").run(file("A"), mode="upsert")
    assert (upload.unchanged, upload.missing, retired(host)) == (1, 0, "A")


def test_what_the_file_says_beats_restore(sqlite_host):
    host = shop(sqlite_host, "UPDATE items SET live = FALSE", fields=["sku", "live"])
    host.run("sku,live\nA,no\nB,\nC,yes\n", sync=True)
    assert retired(host) == "AD"


def test_the_share_is_of_the_records_in_scope_that_are_not_yet_retired(host):
    table = TABLE.replace("sku", "tenant VARCHAR(9) DEFAULT 'east', sku")
    others = "INSERT INTO items (tenant, sku, live) VALUES ('west', 'A', TRUE), ('west', 'W', TRUE)"
    others += ", ('east', 'X', FALSE), ('east', 'Y', FALSE), ('east', NULL, TRUE)"
    upload = shop(host, others, table=table, scope=BY_TENANT).stage(file("B"), sync=True, actor=EAST)
    with pytest.raises(Refused, match="lacks 3 of 4 records, which is more than the 50%") as refusal:
        host.accept(upload)
    assert (refusal.value.field, host.accept(upload, allow_missing=True).retired) == ("allow_missing", 3)
    live = host.sql("SELECT tenant, sku FROM items WHERE live AND sku IS NOT NULL ORDER BY 1, 2")
    assert live == [("east", "B"), ("west", "A"), ("west", "W")]


def test_an_upload_accepted_in_advance_waits_at_the_guard(sqlite_host):
    upload = shop(sqlite_host).stage(file("A"), sync=True, auto_accept="partial")
    assert (upload.status, retired(sqlite_host)) == ("staged", "")


def test_a_row_that_is_not_imported_still_keeps_its_record(host):
    upload = refuse_at_import(shop(host), "NEW.stock = 0").stage("sku,stock\nA,many\nB,0\nC,5\n", sync=True)
    host.review(upload).leave_out([4])
    assert (host.accept(upload).failed, retired(host)) == (1, "D")


@pytest.mark.parametrize("row", [",7", "far too long for its column,7", "X,Y,7", '"D,1"'])
def test_a_row_whose_key_cannot_be_read_bars_the_sync_until_it_is_left_out(host, row):
    upload = shop(host).stage(f"sku,stock\nA,1\n{row}\nB,1\nC,1\n", sync=True)
    with pytest.raises(Refused, match="The key of row 3 cannot be read"):
        host.accept(upload, allow_missing=True)
    host.review(upload).leave_out([3])
    assert host.accept(upload).retired == 1


def test_a_misspelt_lookup_in_the_key_bars_it_too(sqlite_host):
    tables = (
        "CREATE TABLE shelves (id $id, name TEXT)",
        TABLE.replace("sku", "shelf_id INTEGER DEFAULT 1 REFERENCES shelves, sku"),
        "INSERT INTO shelves VALUES (1, 'Top')",
    )
    fields = [Lookup("shelf", by="name"), "sku"]
    host = mount(sqlite_host, *tables, STORED, missing=RETIRING, fields=fields, key=["shelf", "sku"])
    upload = host.stage("shelf,sku\nTop,A\nTop,B\nTpo,C\n", mode="upsert", sync=True)
    with pytest.raises(Refused, match="row 4"):
        host.accept(upload)
    host.review(upload).edit_cell(4, 0, "Top")
    assert (host.accept(upload).retired, retired(host)) == (1, "D")


@pytest.mark.parametrize("inline", [0, 2000])
def test_mending_a_key_takes_its_record_off_the_list(host, monkeypatch, inline):
    monkeypatch.setattr("importer.sync.missing_records.INLINE_RECORDS", inline)
    upload = shop(host).stage(file("ABX"), sync=True)
    host.review(upload).edit_cell(4, 0, "C")
    assert listed(host, host.work(upload)) == {"D": None}
    host.review(upload).choose(sync=False)
    assert (listed(host, host.work(upload)), host.accept(upload).retired) == ({}, 0)


def test_keys_match_as_they_do_for_an_update(host):
    stored = "INSERT INTO items (sku, name) VALUES ('E', 'Ana@X.com'), ('F', 'bo@x.com'), ('G', 'cy@x.com')"
    shop(host, stored, key=["name"], fields=[Email("name")]).run("name\nana@x.com\nBO@x.com\n", sync=True)
    assert retired(host) == "G"


def test_a_record_made_changed_or_deleted_after_review_is_not_retired(host, bulk):
    upload = shop(host, "INSERT INTO items (sku) VALUES ('E')", bulk=bulk).stage(file("A"), sync=True)
    host.sql("UPDATE items SET name = 'In use' WHERE sku = 'B'")
    host.sql("UPDATE items SET gone = '2030-01-31' WHERE sku = 'C'")
    host.sql("DELETE FROM items WHERE sku = 'D'")
    host.sql("INSERT INTO items (sku) VALUES ('F')")
    upload = host.accept(upload, allow_missing=True)
    assert (upload.retired, upload.spared, retired(host)) == (1, 3, "E")
    changed, gone = "It was changed after the review.", "It was deleted, or left the scope, after the review."
    assert listed(host, upload) == {"B": changed, "C": changed, "D": gone, "E": "retired"}


def test_a_row_whose_record_was_retired_after_review_is_not_called_unchanged(sqlite_host):
    upload = shop(sqlite_host).stage(file("ABCD"), sync=True)
    sqlite_host.sql("UPDATE items SET live = FALSE WHERE sku = 'A'")
    assert list(reasons(sqlite_host, sqlite_host.accept(upload))) == [2]


def test_with_no_primary_key_twins_are_spared(host):
    shop(host, "INSERT INTO items (sku) VALUES ('D')", table=f"CREATE TABLE items ({COLUMNS})")
    upload = host.accept(host.stage(file("AB"), sync=True), allow_missing=True)
    assert (retired(host), upload.spared, taken_back(host.undo(upload))) == ("C", 2, (0, 1, 0))


def test_undo_keeps_a_retirement_that_somebody_has_changed(host):
    marks = Missing({"live": False, "gone": lambda: date(2030, 1, 31)}, restore={"live": True, "gone": None})
    upload = shop(host, missing=marks).accept(host.stage(file("AB"), sync=True), allow_missing=True)
    host.sql("UPDATE items SET gone = '2031-01-31' WHERE sku = 'C'")
    host.sql("UPDATE items SET name = 'No matter' WHERE sku = 'D'")
    assert host.stage(file("AB"), sync=True).missing == 0
    assert (taken_back(host.undo(upload)), retired(host)) == ((0, 1, 1), "C")
    assert listed(host, upload) == {"C": "Edited since the import: Gone.", "D": "reinstated"}
    host.run(file("ABCD"), sync=True)
    assert host.sql("SELECT count(gone) FROM items") == [(0,)]


def test_retiring_out_of_a_filter_can_be_undone(host, bulk):
    upload = shop(host, bulk=bulk, filter=lambda c: c.live == sa.true()).run(file("ABC"), sync=True)
    assert (retired(host), taken_back(host.undo(upload)), retired(host)) == ("D", (0, 1, 0), "")


@pytest.mark.parametrize(("atomic", "status", "gone"), [(False, "processed", "D"), (True, "failed", "")])
def test_a_record_that_the_database_will_not_retire(host, atomic, status, gone):
    table = TABLE.replace("gone DATE", "gone DATE, CHECK (live OR sku <> 'C')")
    upload = shop(host, table=table, atomic=atomic).run(file("ABE"), sync=True)
    assert (upload.status, retired(host), upload.created) == (status, gone, int(not atomic))


@only_on("postgresql")
def test_a_retirement_that_a_trigger_takes_back_is_not_counted(host):
    upload = shop(host, trigger("UPDATE", "NEW.live := NEW.live OR NEW.sku = 'C';")).run(
        file("AB"), sync=True
    )
    assert (upload.retired, upload.spared, retired(host)) == (1, 1, "D")


def test_a_cancel_retires_no_more(host):
    upload = shop(host, chunk_size=1).stage(file("A"), sync=True)
    actions.accept(host.services, upload, ANA, allow_missing=True)
    work(
        host.services,
        upload.id,
        Caller(process_name(), stopping=lambda: host.services.load_upload(1).retired > 0),
    )
    actions.cancel(host.services, upload, ANA)
    assert (host.work(upload).status, retired(host)) == ("cancelled", "B")
    assert listed(host, upload) == {"B": "retired", "C": "spared", "D": "spared"}
    assert taken_back(host.undo(upload)) == (0, 1, 0)


def test_corrected_rows_never_sync(sqlite_host):
    host = shop(sqlite_host)
    first = host.run("sku,stock\nA,many\nB,1\nC,1\nD,1\n", sync=True)
    report = b"".join(error_report.as_csv(host.services, first)).replace(b",many", b",2")
    for upload in (host.run(report, sync=True), host.run(file("A"), sync=True, parent_id=first.id)):
        assert (upload.status, upload.missing, retired(host)) == ("processed", 0, "")


@pytest.mark.parametrize("names_its_upload", [True, False])
def test_a_leaver_who_returns_in_corrected_rows_is_restored(sqlite_host, names_its_upload):
    host = shop(sqlite_host)
    host.run(file("BCD"), sync=True)
    first = host.run("sku,stock\nA,many\nB,1\nC,1\nD,1\n", sync=True)
    report = b"".join(error_report.as_csv(host.services, first)).replace(b",many", b",1")
    upload = host.run(report, mode="upsert", parent_id=first.id if names_its_upload else None)
    assert (upload.updated, upload.missing, retired(host)) == (1, 0, "")
    host.undo(upload)
    assert retired(host) == "A"


@pytest.mark.parametrize(("mended", "still_retired"), [("sync", "B"), ("upsert", "AB")])
def test_an_error_report_is_traced_to_its_own_upload_among_several(host, mended, still_retired):
    shop(host).run(file("CD"), sync=True)
    files = {"sync": "sku,stock\nA,many\nC,1\nD,1\n", "upsert": "sku,stock\nB,many\n"}
    order = sorted(files, key=lambda kind: kind != mended)
    first, _ = (host.run(files[kind], mode="upsert", sync=kind == "sync") for kind in order)
    report = b"".join(error_report.as_csv(host.services, first)).replace(b",many", b",1")
    upload = host.run(report, mode="upsert")
    assert (upload.parent_id, retired(host)) == (first.id, still_retired)


def test_a_report_of_no_known_upload_restores_nobody(sqlite_host):
    host = shop(sqlite_host)
    host.run("sku,stock\nB,many\nC,1\nD,1\n", sync=True)
    upload = host.run("import_row,import_status,import_problems,sku,stock\n70,invalid,,A,1\n", mode="upsert")
    assert (upload.parent_id, retired(host)) == (None, "A")


def test_a_file_that_stops_inside_a_key_bars_the_sync(sqlite_host):
    upload = shop(sqlite_host).stage(file("ABCEFGHIJ") + "X", sync=True)
    with pytest.raises(Refused, match="The key of row 11 cannot be read"):
        sqlite_host.accept(upload, allow_missing=True)


def test_corrected_rows_of_a_plain_upsert_restore_nobody(sqlite_host):
    host = shop(sqlite_host)
    host.run(file("BCD"), sync=True)
    first = host.run("sku,stock\nA,many\n", mode="upsert")
    assert (host.run(file("A"), mode="upsert", parent_id=first.id).unchanged, retired(host)) == (1, "A")


def test_after_commit_is_told_of_the_retired(host):
    told = []
    shop(host, after_commit=lambda rows, context: told.extend(rows)).run(file("ABC"), sync=True)
    assert [(row.outcome, row.record_id, row["sku"]) for row in told] == [("retired", 4, "D")]


def test_a_deploy_that_changes_what_is_written_sends_the_upload_back(host, database_url):
    def declared(marks):
        return Resource("items", table="items", key=["sku"], fields=["sku"], modes=["upsert"], missing=marks)

    create(host, TABLE, STORED)
    upload = host.mount(declared(RETIRING)).stage("sku\nA\nB\nC\n", sync=True)
    with Host(database_url) as later, pytest.raises(Conflict, match="has changed"):
        later.mount(declared(Missing({"name": "left"}, max_share=1))).accept(upload)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"missing": Missing({"lives": False})}, "Did you mean 'live'"),
        ({"missing": Missing({"sku": "x"})}, "by which a record is found"),
        ({"missing": Missing({"live": None})}, "needs a value"),
        ({"missing": Missing({"gone": "soon"})}, "cannot write 'soon'"),
        ({"modes": ["create"]}, "Add update or upsert"),
    ],
)
def test_a_mistake_is_named_at_start(sqlite_host, options, said):
    with pytest.raises(SetupError, match=said):
        shop(sqlite_host, **options)


def test_the_api_syncs_and_lists_the_missing(sqlite_host):
    host = shop(sqlite_host)
    host.app.config["WTF_CSRF_ENABLED"] = False
    client, path = host.client(), "/imports/api/bulk_uploads"

    def send(**form):
        content = (io.BytesIO(file("A").encode()), "a.csv")
        return client.post(path, data={"resource_type": "items", "file": content, **form})

    assert send(sync="true", mode="create").status_code == 422
    upload = host.work(host.services.load_upload(send(sync="true").json["id"]))
    page = client.get(f"{path}/{upload.id}/missing?limit=2").json
    assert [each["record_id"] for each in page["items"] + client.get(page["next"]).json["items"]] == [2, 3, 4]
    assert "The parameter for that is allow_missing." in client.patch(f"{path}/1", json={}).json["message"]
    assert client.patch(f"{path}/1", json={"allow_missing": True}).status_code == 200
    assert host.work(upload).retired == 3
