"""A workbook whose sheets refer to each other, from Review to Undo."""

import io
import re
import zipfile
from unittest.mock import patch

import openpyxl
import pytest
import sqlalchemy as sa

from importer import Actor, Bundle, Lookup, Missing, Refused, Resource, SetupError
from importer.errors import Conflict, Forbidden
from importer.pipeline import import_chunk
from importer.undo.preview import preview, preview_parts
from importer.uploads import actions, deletion
from importer.uploads.revisions import Seen
from importer.uploads.summary import summary
from importer.worker import loop
from importer.worker.session import Caller
from importer.worker.sweep import workers_needed
from tests.support.bundles import BROKEN, CHAINS, COMPANIES, CONTACTS, DEALS, SIZES, book, mount, parts
from tests.support.host import ANA, counts
from tests.support.workbooks import workbook


def problems(host, upload):
    return {
        (name, number): row.problems[0].message
        for name, part in parts(host, upload).items()
        for number, row in host.rows(part).items()
        if row.problems
    }


def reload(host, upload):
    return host.services.load_upload(upload.id)


@pytest.mark.parametrize("rows_in_a_request", [2000, 1])
def test_mending_a_row_clears_the_rows_that_it_held_back_in_two_other_parts(
    host, monkeypatch, rows_in_a_request
):
    monkeypatch.setattr("importer.review.edits.INLINE_ROWS", rows_in_a_request)
    staged = mount(host).stage(book(Companies=BROKEN))
    found = problems(host, staged)
    assert list(parts(host, staged)) == ["Companies", "Contacts", "Deals"]
    assert found["Contacts", 3] == "Its company is row 3 of Companies, which is invalid. Mend that row."
    assert found["Deals", 3] == "Its contact is row 3 of Contacts, which is invalid. Mend that row."
    assert counts(staged) == {"total": 8, "valid": 4, "invalid": 4}

    host.review(parts(host, staged)["Companies"]).edit_cell(3, 2, "6")
    mended = host.work(staged)
    assert (counts(mended), host.sql(SIZES)) == ({"total": 8, "valid": 8}, [(0, 0, 0)])
    with pytest.raises(Conflict, match="has changed since"):
        host.accept(mended, seen=Seen(staged.revision))

    host.review(parts(host, staged)["Contacts"]).leave_out([2])
    assert problems(host, host.work(staged)) == {
        ("Deals", 2): "Its contact is row 2 of Contacts, which is left out."
    }
    done = host.accept(reload(host, staged))
    assert (done.status, done.created, host.sql(CHAINS)) == ("processed", 6, [("Second", "Two", "Bolts")])
    assert (host.undo(done).deleted, host.sql(SIZES)) == (6, [(0, 0, 0)])


def test_the_second_week_updates_and_both_weeks_are_undone_in_turn(host):
    first = mount(host).run(book())
    companies, contacts = [*COMPANIES[:3], [2, "Cogs Ltd", 7], [4, "Dyes", 1]], [*CONTACTS[:2], [2, "Two", 4]]
    second = host.run(book(Companies=companies, Contacts=contacts))
    assert (second.created, second.updated, second.unchanged) == (1, 2, 5)
    assert host.sql(CHAINS) == [("First", "One", "Anvils"), ("Second", "Two", "Dyes")]

    assert (host.undo(second).kept, host.sql(CHAINS)[1]) == (0, ("Second", "Two", "Bolts"))
    host.sql("UPDATE deals SET title = 'Edited' WHERE title = 'First'")
    undone = host.undo(first)
    assert (undone.status, undone.kept, host.sql(CHAINS)) == ("undone", 3, [("Edited", "One", "Anvils")])
    host.sql("UPDATE deals SET title = 'First'")
    assert (host.undo(undone).kept, host.sql(SIZES)) == (0, [(0, 0, 0)])


@pytest.mark.parametrize("by", ["name", "id"])
def test_a_name_or_a_plain_foreign_key_finds_a_row_of_another_part(host, by):
    if by == "name":
        mount(host, company=Lookup("company", by="name"))
        contacts = [CONTACTS[0], [1, "One", "anvils"], [2, "Two", "Bolts"], [3, "Three", "Nobody"]]
    else:
        mount(
            host,
            company="company_id",
            companies={"source_id": False, "fields": ["id", "name", "size"], "key": "id"},
        )
        contacts = [["Id", "Name", "Company Id"], *CONTACTS[1:3], [3, "Three", 9]]
    staged = host.stage(book(Companies=BROKEN, Contacts=contacts))
    found = problems(host, staged)
    assert found.keys() == {("Companies", 3), ("Contacts", 3), ("Contacts", 4), ("Deals", 3)}
    assert "row 3 of Companies" in found["Contacts", 3]
    assert "Companies" not in found["Contacts", 4]
    host.accept(staged)
    assert host.sql(CHAINS) == [("First", "One", "Anvils")]


def test_a_name_that_a_new_row_shares_with_a_record_is_ambiguous(sqlite_host):
    host = mount(sqlite_host, company=Lookup("company", by="name"))
    host.sql("INSERT INTO companies (name) VALUES ('Anvils')")
    staged = host.stage(book(Contacts=[CONTACTS[0], [1, "One", "Anvils"]], Deals=DEALS[:1]))
    assert "matches 2 records" in problems(host, staged)["Contacts", 2]


def test_a_row_that_fails_at_import_fails_the_rows_that_name_it_until_a_retry(host):
    staged = mount(host, companies={"key": "name"}).stage(book())
    host.sql("INSERT INTO companies (name) VALUES ('Bolts')")
    done = host.accept(staged)
    assert (done.created, done.failed) == (4, 4)
    assert problems(host, done)["Contacts", 3] == "Its company is row 3 of Companies, which failed."
    host.sql("DELETE FROM companies WHERE name = 'Bolts'")
    assert (counts(host.retry(done)), len(host.sql(CHAINS))) == ({"total": 8, "valid": 8, "created": 8}, 2)


def test_an_atomic_bundle_is_one_transaction(host):
    staged = mount(host, atomic=True).stage(book())
    host.sql("INSERT INTO deals (title) VALUES ('Second')")
    failed = host.accept(staged)
    assert (failed.status, host.sql(SIZES)) == ("failed", [(0, 0, 1)])
    assert failed.message.startswith("Deals: Nothing was imported, because row 3 failed")
    host.sql("DELETE FROM deals")
    done = host.retry(failed)
    assert (done.status, done.created, done.failed, done.progress) == ("processed", 8, 0, (8, 8))
    assert {row.outcome for part in parts(host, done).values() for row in host.rows(part).values()} == {
        "created"
    }
    assert (host.undo(done).deleted, host.sql(SIZES)) == (8, [(0, 0, 0)])


def work_until(host, upload, sizes):
    loop.work(host.services, upload.id, Caller("test", lambda: host.sql(SIZES) == [sizes]))
    return reload(host, upload)


def test_pause_resume_and_cancel_act_on_the_whole_bundle(host):
    staged = mount(host, chunk_size=1).stage(book())
    assert workers_needed(host.services) == {}
    actions.accept(host.services, staged, ANA)
    running = work_until(host, staged, (3, 1, 0))
    assert list(workers_needed(host.services)) == [parts(host, staged)["Contacts"].id]
    with pytest.raises(Conflict, match="part of a bundle"):
        actions.pause(host.services, parts(host, staged)["Contacts"], ANA)

    actions.pause(host.services, running, ANA)
    paused = host.work(running)
    assert (paused.status, paused.progress, workers_needed(host.services)) == ("paused", (4, 8), {})
    actions.resume(host.services, paused, ANA)
    actions.cancel(host.services, work_until(host, staged, (3, 2, 0)), ANA)
    cancelled = host.work(staged)
    assert (cancelled.status, cancelled.created, cancelled.counts["skipped"]) == ("cancelled", 5, 3)
    assert (host.undo(cancelled).status, host.sql(SIZES)) == ("undone", [(0, 0, 0)])


def test_a_part_that_stops_stops_the_bundle_and_a_retry_goes_on(sqlite_host):
    host, real = mount(sqlite_host), import_chunk.import_chunk

    def fail_in_contacts(worker):
        assert worker.ctx.upload.part != "Contacts"
        real(worker)

    with patch.dict(loop.STEPS, {"import": fail_in_contacts}):
        failed = host.run(book())
    assert (failed.status, failed.message[:10], host.sql(SIZES)) == ("failed", "Contacts: ", [(3, 0, 0)])
    assert workers_needed(host.services) == {}
    assert (host.retry(failed).created, len(host.sql(CHAINS))) == (8, 2)


def test_sheets_and_columns_are_asked_about_and_a_profile_answers_next_time(sqlite_host):
    host = mount(sqlite_host)
    odd = book(
        Deals=None,
        Companies=None,
        Firms=[["Ref", "Name"], [1, "Bolts"], [3, "Anvils"]],
        Notes=[["a"], ["b"]],
    )
    asked = host.stage(odd)
    assert [question.field for question in asked.questions] == ["Companies", "Deals"]
    asked = host.confirm(asked, sheet="companies=Firms", skip_part="Deals", save_profile="Old CRM")
    assert summary(host.services, asked, "command")["message"].count("--map Companies:COLUMN=source_id")
    with pytest.raises(Refused, match="Say which part map is for"):
        host.confirm(asked, map="Ref=source_id")

    staged = host.confirm(asked, map="Companies:Ref=source_id")
    assert (staged.status, counts(staged)) == ("staged", {"total": 5, "valid": 5})
    assert summary(host.services, staged, "api")["notices"] == [
        "Deals is skipped.",
        "No part was read from 'Notes'.",
    ]
    assert host.run(odd, reading={"profile": "Old CRM"}).created == 5


def test_a_part_can_be_skipped_from_review_and_an_empty_sheet_is_no_fault(sqlite_host):
    staged = mount(sqlite_host).stage(book(Deals=DEALS[:1]))
    assert counts(staged) == {"total": 6, "valid": 6}
    assert counts(sqlite_host.confirm(staged, skip_part="Companies")) == {"total": 3, "invalid": 3}


def test_a_zip_of_files_is_a_bundle_and_one_table_is_not(sqlite_host):
    host, packed = mount(sqlite_host), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, rows in {
            "out/DEALS.csv": DEALS,
            "contacts.txt": CONTACTS,
            "Companies.csv": COMPANIES,
        }.items():
            archive.writestr(name, "".join(";".join(map(str, row)) + "\n" for row in rows))
    done = host.run(packed.getvalue())
    assert (done.created, summary(host.services, done, "api")["notices"]) == (8, [])
    with pytest.raises(Refused, match="only one table"):
        host.receive("Id,Name\n1,Anvils\n")


def test_the_error_report_is_a_workbook_that_can_be_mended_and_uploaded_again(sqlite_host):
    host = mount(sqlite_host)
    done = host.run(book(Companies=BROKEN))
    report = openpyxl.load_workbook(io.BytesIO(host.api("GET", f"/{done.id}/errors.xlsx").data))
    assert [(sheet.title, sheet.max_row) for sheet in report] == [
        ("Companies", 2),
        ("Contacts", 3),
        ("Deals", 2),
    ]
    report["Companies"]["F2"] = "6"
    report.save(mended := io.BytesIO())
    assert host.run(mended.getvalue()).created == 4
    assert host.sql(CHAINS) == [("First", "One", "Anvils"), ("Second", "Two", "Bolts")]


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_an_export_gives_the_same_related_data_in_an_empty_database(sqlite_host, suffix):
    host = mount(sqlite_host)
    host.run(book())
    host.sql("INSERT INTO companies (name) VALUES ('By hand')")
    host.sql("UPDATE contacts SET company_id = 4 WHERE name = 'Two'")
    before, exported = host.sql(CHAINS), host.client().get(f"/imports/resources/crm/export.{suffix}").data
    assert host.run(exported).unchanged == 9
    for table in ("deals", "contacts", "companies", "importer_source_ids"):
        host.sql(f"DELETE FROM {table}")
    assert (host.run(exported).created, host.sql(CHAINS)) == (9, before)
    assert host.stage(host.client().get(f"/imports/resources/crm/template.{suffix}").data).status == "staged"


def test_a_sync_retires_in_the_parts_that_say_how(sqlite_host):
    host = mount(sqlite_host, companies={"missing": Missing(set={"gone": True}, max_share=0.1)})
    host.run(book())
    staged = host.stage(book(Companies=COMPANIES[:3]), sync=True)
    with pytest.raises(Refused, match="Companies: The file lacks 1 of 3"):
        host.accept(staged)
    assert host.accept(staged, allow_missing=True).retired == 1


def test_approval_and_permissions_are_those_of_every_part(sqlite_host):
    host = mount(sqlite_host, companies={"approval": True, "can": {"undo": ["manager"]}})
    staged, bo, cy = host.stage(book()), *(Actor(name, name, sees_all=True) for name in ("bo", "cy"))
    host.api("POST", f"/{parts(host, staged)['Deals'].id}/reading", bo, null="none")
    host.work(staged)
    for actor in (ANA, bo):
        with pytest.raises(Forbidden):
            actions.accept(host.services, reload(host, staged), actor)
    assert host.api("PATCH", f"/{staged.id}", cy).status_code == 200
    assert host.work(staged).created == 8
    assert host.api("POST", f"/{staged.id}/undo", cy).status_code == 403
    assert [item["id"] for item in host.api("GET", "", cy).json["items"]] == [staged.id]


def test_a_bundle_is_hidden_from_whoever_lacks_a_field_of_one_part(sqlite_host):
    def fields(context):
        return ["name", "size"] if context.actor.id == "ana" else ["name"]

    host, bo = mount(sqlite_host, companies={"fields": fields}), Actor("bo", "Bo", sees_all=True)
    staged = host.stage(book())
    ids = [staged.id, *(part.id for part in parts(host, staged).values())]
    assert [host.api("GET", f"/{id}", bo).status_code for id in ids] == [404] * 4
    assert [host.api("GET", f"/{id}").status_code for id in ids] == [200] * 4


def test_a_deploy_that_changes_one_part_sends_the_bundle_back_to_review(sqlite_host):
    host = mount(sqlite_host)
    staged = host.stage(book())
    actions.accept(host.services, staged, ANA)
    host.sql("CREATE UNIQUE INDEX one_each ON contacts (company_id)")
    back = host.work(staged)
    assert (back.status, back.accepted_at, back.counts["invalid"], host.sql(SIZES)) == (
        "staged",
        None,
        1,
        [(0, 0, 0)],
    )
    assert host.accept(back).created == 7


def test_deleting_a_bundle_deletes_its_parts_rows_and_keeps_the_links(sqlite_host):
    host = mount(sqlite_host)
    deletion.remove(host.services, host.run(book()), ANA)
    for table in ("blocks", "rows", "file_parts", "ledgers", "chunks"):
        assert host.sql(f"SELECT count(*) FROM importer_{table}") == [(0,)]
    assert host.run(book()).unchanged == 8


def test_a_single_resource_reads_the_sheet_with_its_name_where_several_fit(sqlite_host):
    host = mount(sqlite_host)
    staged = host.stage(
        workbook(Tags=[["Id", "Name"], [1, "Red"]], companies=[["Id", "Name"], [1, "Anvils"]]),
        resource="companies",
    )
    assert (staged.status, staged.layout.sheet) == ("staged", "companies")
    assert host.stage(workbook(A=COMPANIES, B=COMPANIES), resource="companies").status == "mapping"


def test_parts_that_refer_to_each_other_in_a_circle_are_refused_at_start(sqlite_host):
    db = sqlite_host.db
    tables = {
        name: db.Table(
            name,
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("other_id", sa.ForeignKey(f"{other}.id")),
        )
        for name, other in (("eggs", "hens"), ("hens", "eggs"))
    }
    resources = [Resource(name, table=table, fields=["id", "other_id"]) for name, table in tables.items()]
    with pytest.raises(SetupError, match="in a circle: Eggs → Hens → Eggs"):
        sqlite_host.mount(*resources, Bundle("farm", parts={"Eggs": "eggs", "Hens": "hens"}))


def test_every_part_is_imported_in_the_mode_that_the_bundle_shows(sqlite_host):
    host = mount(sqlite_host, companies={"modes": ["create", "upsert"]})
    host.run(book())
    second = host.run(book(Companies=[*COMPANIES[:3], [2, "Cogs Ltd", 7]]))
    assert ({part.mode for part in parts(host, second).values()}, second.updated) == ({"upsert"}, 1)


def test_a_name_does_not_find_the_record_that_an_earlier_part_renames(sqlite_host):
    host = mount(sqlite_host, company=Lookup("company", by="name"))
    contacts = [CONTACTS[0], [1, "One", "Anvils"], [2, "Two", "bolts"]]
    host.run(book(Contacts=contacts))
    renamed = [COMPANIES[0], [3, "Anvils Ltd", 5], [1, "Bolts", 9]]
    staged = host.stage(book(Companies=renamed, Contacts=contacts))
    assert problems(host, staged).keys() == {("Contacts", 2), ("Deals", 2)}
    done = host.run(book(Companies=[*renamed, [4, "Anvils", 1]], Contacts=contacts))
    assert (done.failed, host.sql("SELECT company_id FROM contacts ORDER BY id")) == (0, [(4,), (2,)])


def test_a_row_cannot_name_a_record_that_an_earlier_part_deletes(host):
    mount(host, companies={"missing": Missing(delete=True, max_share=1)}).run(book())
    staged = host.stage(book(Companies=COMPANIES[:3], Contacts=[*CONTACTS, [4, "Four", 2]]), sync=True)
    assert problems(host, staged).keys() == {("Contacts", 5)}
    assert (host.accept(staged).retired, host.sql(SIZES)) == (1, [(2, 3, 2)])


def test_a_hidden_sheet_is_named_as_hidden_and_is_read_once_it_is_chosen(sqlite_host):
    host, file = mount(sqlite_host), openpyxl.load_workbook(io.BytesIO(book(Lists=[["a"]])))
    file["Companies"].sheet_state = file["Lists"].sheet_state = "hidden"
    file.save(saved := io.BytesIO())
    asked = host.stage(saved.getvalue())
    assert [question.message for question in asked.questions] == [
        "The sheet 'Companies' is hidden in the workbook, so it was not read for Companies. "
        "To import it, choose it."
    ]
    staged = host.confirm(asked, sheet="Companies=Companies")
    assert (counts(staged), staged.notices) == ({"total": 8, "valid": 8}, [])


def test_a_reference_with_decimals_finds_its_row_in_an_earlier_part(sqlite_host):
    host = mount(sqlite_host)
    host.run(book(Contacts=[CONTACTS[0], ["1.0", "One", "3.0"], ["2.0", "Two", "1.0"]]))
    assert host.sql(CHAINS) == [("First", "One", "Anvils"), ("Second", "Two", "Bolts")]


def test_an_export_of_a_named_source_comes_back_unchanged(sqlite_host):
    host = mount(sqlite_host)
    host.run(book(), reading={"source": "erp"})
    exported = host.client().get("/imports/resources/crm/export.xlsx").data
    contacts = list(openpyxl.load_workbook(io.BytesIO(exported))["Contacts"].values)
    assert contacts[1] == ("2", "1", "One", "3", "erp")
    assert host.run(exported).unchanged == 8


def test_the_undo_preview_counts_what_a_later_part_keeps_in_the_earlier_ones(host):
    def expect_kept(bundle, **kept):
        by_name = parts(host, bundle)
        previews = preview_parts(host.services, bundle)
        assert {
            name: len(previews[part.id].kept) for name, part in by_name.items() if part.id in previews
        } == kept
        assert preview(host.services, by_name["Companies"]) == previews[by_name["Companies"].id]
        host.undo(bundle)
        assert {name: parts(host, bundle)[name].kept for name in kept} == kept

    first = mount(host).run(book())
    # Undo moves Two back to its old company, and so frees the new one.
    second = host.run(book(Companies=[*COMPANIES, [4, "Dyes", 1]], Contacts=[CONTACTS[0], [2, "Two", 4]]))
    expect_kept(second, Companies=0, Contacts=0)

    host.sql("UPDATE deals SET title = 'Edited' WHERE title = 'First'")
    host.sql(
        "INSERT INTO contacts (name, company_id) SELECT 'By hand', id FROM companies WHERE name = 'Cogs'"
    )
    expect_kept(first, Companies=2, Contacts=1, Deals=1)


def test_the_undo_preview_follows_references_from_parents_and_link_tables(sqlite_host):
    def table(name, *columns):
        return host.db.Table(name, sa.Column("id", sa.Integer, primary_key=True), *columns)

    def refers(name):
        return sa.Column(f"{name}_id", sa.ForeignKey(f"{name}s.id"))

    host = sqlite_host
    customers, tags = (table(name, sa.Column("name", sa.Text)) for name in ("customers", "tags"))
    table("orders", sa.Column("number", sa.Text), refers("customer"))
    lines = table("lines", sa.Column("sku", sa.Text), refers("order"))
    line_tags = host.db.Table("line_tags", refers("line"), refers("tag"))
    order = Lookup("order", by="number", create=True, fields=[Lookup("customer", by="name")])
    tagged = Lookup("tags", by="name", separator=",", through=line_tags)
    host.mount(
        Bundle("shop", parts={"Customers": "customers", "Tags": "tags", "Lines": "lines"}),
        Resource("customers", table=customers, fields=["name"]),
        Resource("tags", table=tags, fields=["name"]),
        Resource("lines", table=lines, fields=["sku", order, tagged]),
    )
    sold = [["sku", "order", "customer", "tags"], ["A", "N1", "Ana", "red"], ["B", "N2", "Bo", "blue"]]
    names = {"Customers": [["name"], ["Ana"], ["Bo"]], "Tags": [["name"], ["red"], ["blue"]]}
    done = host.run(workbook(**names, Lines=sold))
    assert done.created == 6

    host.sql("UPDATE lines SET sku = 'Edited' WHERE sku = 'A'")
    previews = preview_parts(host.services, done).values()
    assert [(list(part.kept), part.deleted_rows) for part in previews] == [([2], [3])] * 3
    page = host.client().get(f"/imports/uploads/{done.id}/undo").text
    assert re.findall(r'<td class="number">(\d+)</td>', page) == ["1", "0", "1"] * 3
    assert host.undo(done).kept == 3
