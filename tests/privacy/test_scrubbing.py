"""Once an upload has ended, a sensitive value rests nowhere in Importer's tables, and undo still works."""

import zlib

import pytest
import sqlalchemy as sa

from importer import Actor, Missing, Resource, Text
from importer.errors import Conflict
from importer.privacy import scrub, staged_rows
from importer.review import error_report
from importer.uploads import actions, available_actions, deletion
from importer.uploads.summary import summary
from tests.support import orders
from tests.support.markers import holding, let_hours_pass
from tests.support.real_tables import kept, refuse_at_import

ANA = Actor("ana", "Ana", email="ana@example.com")


def report_of(host, upload):
    return b"".join(error_report.as_csv(host.services, host.services.load_upload(upload.id))).decode()


def test_no_marker_outlasts_its_upload(host, mount_staff, caplog):
    def check(rows, context):
        for row in rows:
            if row["name"] == "Warned":
                row.warn(f"Is {row['tax_code'].lower()} of {row['born']} right?")

    mount_staff(host, check=check)
    first = host.run(
        "badge,name,tax_code,faith\nB1,Old,MARK-OLD,Markfaith\nB9,Leaver,MARK-LEAVER,\n", actor=ANA
    )
    second = host.stage(
        "badge,name,tax_code,born,faith,Medical note\n"
        "B1,Updated,MARK-NEW,13/04/1961,Markother,mark asthma\n"
        "B2,Warned,MARK-WARNED,03/04/1962,,mark diabetes\n"
        "B2,Repeated,MARK-REPEAT,,,\n"
        "B3,Edited,MARK-TYPO,,,\n"
        "B4,Fixed,MARK-TOO-LONG-ONCE,,,\n"
        "B5,Left out,MARK-LEFT,,,\n"
        "B6,Translated,MARK-FROM,,,\n"
        "B7,Invalid,MARK-INVALID,mark never,,mark gout\n",
        actor=ANA,
        sync=True,
        reading={"translate": ["tax_code:MARK-FROM=MARK-TO"], "save_profile": "Weekly"},
    )
    host.review(second).edit_cell(5, 2, "MARK-EDIT")
    group = next(
        group for group in host.services.load_upload(second.id).tally.groups if group.field == "tax_code"
    )
    host.review(second).fix_group(group.id, "replace", "MARK-FIX")
    host.review(second).leave_out([7])
    second = host.services.load_upload(second.id)
    assert len(holding(host, "mark")["mark"]) >= 10  # the search does find what Review needs
    assert "mark" not in str(summary(host.services, second, "api")).lower()
    assert "mappings.memory" not in holding(host, "mark")["mark"]

    second = host.accept(second)
    assert second.retired == 1
    assert host.tax_codes() == {
        "B1": "MARK-NEW",
        "B2": "MARK-WARNED",
        "B3": "MARK-EDIT",
        "B4": "MARK-FIX",
        "B6": "MARK-TO",
        "B9": "MARK-LEAVER",
    }
    imported = ("OLD", "LEAVER", "NEW", "WARNED", "REPEAT", "TYPO", "EDIT", "TOO-LONG", "FIX", "LEFT")
    others = ("markfaith", "markother", "asthma", "diabetes", "1961", "1962")
    assert holding(host, *(f"MARK-{name}" for name in imported), *others[:4], "/1961", "1962-04") == {}
    assert "B7,Invalid,MARK-INVALID,mark never,,mark gout" in report_of(host, second)

    let_hours_pass(host, 23)
    deletion.purge(host.services)
    assert "MARK-INVALID" in report_of(host, second)
    let_hours_pass(host, 25)
    deletion.purge(host.services)
    assert holding(host, "mark-", "mark ", *others[:2]) == {}
    assert 'no longer kept. Fill them in again.",B7,Invalid,,,,' in report_of(host, second)
    assert "mark" not in caplog.text.lower()

    host.sql("UPDATE staff SET born = NULL WHERE badge = 'B2'")
    assert kept(host, host.undo(second)) == {3: "Edited since the import: Born."}
    assert host.tax_codes() == {"B1": "MARK-OLD", "B2": "MARK-WARNED", "B9": "MARK-LEAVER"}
    assert host.undo(first).deleted == 2
    assert host.sql("SELECT name FROM faith") == []
    assert holding(host, "mark-", "mark ", *others[:2]) == {}


def test_a_sensitive_key_is_not_kept_even_as_the_records_id(host):
    table = host.db.Table(
        "people",
        sa.Column("number", sa.String(20)),
        sa.Column("name", sa.String(20)),
        sa.Column("active", sa.Integer),
    )
    fields = [Text("number", sensitive=True), "name"]

    missing = Missing(set={"active": 0}, restore={"active": 1}, max_share=1)
    host.mount(
        Resource("people", table=table, key=["number"], fields=fields, modes=["upsert"], missing=missing)
    )
    host.sql("INSERT INTO people VALUES ('MARK-1', 'Old', 1), ('MARK-2', 'Leaver', 1)")
    upload = host.run("number,name\nMARK-1,New\nMARK-3,Joiner\nMARK-3,Repeat\nMARK-4,Renamed\n", sync=True)
    assert (upload.updated, upload.created, upload.retired) == (1, 2, 1)
    assert holding(host, "mark-") == {}
    assert [entry["outcome"] for entry in host.importer.history("people", "MARK-2")] == ["retired"]
    assert host.importer.history("people", "MARK-3")[0]["changes"]["name"]["new"] == "Joiner"
    host.sql("UPDATE people SET number = 'OTHER' WHERE name = 'Renamed'")
    assert list(kept(host, host.undo(upload))) == [5]
    assert sorted(host.sql("SELECT number, name FROM people WHERE active = 1 OR active IS NULL")) == [
        ("MARK-1", "Old"),
        ("MARK-2", "Leaver"),
        ("OTHER", "Renamed"),
    ]


def test_undo_recognises_a_sealed_value_of_any_type(host):
    kinds = {
        "amount": (sa.Numeric(10, 3), "12.50"),
        "ratio": (sa.Double, "0.1"),
        "seen": (sa.DateTime(timezone=True), "2024-03-01 10:00:00+02:00"),
        "flag": (sa.Boolean, "yes"),
        "token": (sa.Uuid, "12345678-1234-5678-1234-567812345678"),
        "details": (sa.JSON, '"{""b"": 1.0, ""a"": [2]}"'),
        "kind": (sa.Enum("one", "two", name="kind"), "two"),
    }
    columns = [sa.Column(name, kind) for name, (kind, _) in kinds.items()]
    table = host.db.Table("things", sa.Column("id", sa.Integer, primary_key=True), *columns)
    host.mount(Resource("things", table=table, fields=list(kinds)))
    for field in host.services.binding_for_actor("things", ANA).fields.values():
        field.sensitive = True
    upload = host.run(",".join(kinds) + "\n" + ",".join(cell for _, cell in kinds.values()) + "\n")
    assert holding(host, "12345678-1234") == {}
    assert "ledgers.content" in holding(host, "keyed-checksum")["keyed-checksum"]
    assert (upload.created, host.undo(upload).deleted) == (1, 1)


def test_a_column_that_the_file_lacks_gets_no_plain_checksum(sqlite_host):
    table = sqlite_host.db.Table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("pin", sa.Text, server_default="4711"),
    )
    host = sqlite_host.mount(Resource("people", table=table, fields=["name", Text("pin", sensitive=True)]))
    upload = host.run("name\nAna\nBen\n")
    assert holding(host, str(zlib.crc32(b"'4711'"))) == {}
    host.sql("UPDATE people SET pin = '1' WHERE name = 'Ben'")
    assert kept(host, host.undo(upload)) == {3: "Edited since the import: Pin."}


def test_an_orders_own_sensitive_field_is_scrubbed(sqlite_host):
    host = orders.mount_orders(sqlite_host, lookup={"fields": [Text("customer", sensitive=True), "note"]})
    upload = host.run(orders.HEADER + "A,Mark One,X,1\nA,Mark One,Y,1\nB,Mark Two,X,1\n")
    assert (upload.created, holding(host, "mark ")) == (3, {})
    host.sql("UPDATE orders SET customer = 'Other' WHERE number = 'B'")
    host.undo(upload)
    assert host.sql(orders.JOINED) == [("B", "Other", "X", 1)]


def test_retry_has_its_rows_for_a_day(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    refuse_at_import(host, "NEW.grade = 7", "staff")
    soon = host.run("badge,tax_code,grade\nB1,MARK-DONE,1\nB2,MARK-SOON,7\n")
    late = host.run("badge,tax_code,grade\nB3,MARK-LATE,7\n")
    assert holding(host, "MARK-DONE", "MARK-SOON").keys() == {"MARK-SOON"}
    for (name,) in host.sql("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        host.sql(f"DROP TRIGGER {name}")
    host.retry(soon)
    assert (host.tax_codes()["B2"], holding(host, "MARK-SOON")) == ("MARK-SOON", {})
    let_hours_pass(host, 25)
    deletion.purge(host.services)
    assert holding(host, "mark-") == {}
    with pytest.raises(Conflict, match="nothing to try again"):
        host.retry(late)


def test_a_stopped_import_and_a_failed_hook_go_on_with_whole_values(sqlite_host, mount_staff):
    broken, announced = {"import", "hook"}, []

    def transform(values, context):
        if values["badge"] == "B2" and "import" in broken and host.services.load_upload(1).accepted_at:
            context.session.execute(sa.text("SELECT * FROM no_such_table"))
        return values

    def after_commit(rows, context):
        if "hook" in broken:
            raise RuntimeError(rows[0]["tax_code"])
        announced.extend(row["tax_code"] for row in rows)

    host = mount_staff(
        sqlite_host, transform=transform, after_commit=after_commit, chunk_size=1, max_attempts=1
    )
    upload = host.run("badge,tax_code\nB1,MARK-1\nB2,MARK-2\n")
    assert (upload.status, upload.created) == ("failed", 1)
    assert "file_parts.content" not in holding(host, "mark-")["mark-"]
    broken.clear()
    assert host.retry(upload).status == "processed"
    assert sorted(announced) == sorted(host.tax_codes().values()) == ["MARK-1", "MARK-2"]
    assert holding(host, "mark-") == {}


def test_a_discarded_or_unreadable_file_is_scrubbed_too(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    asked = host.stage("badge,born,Note\nB1,03/04/1961,mark note\n")
    assert asked.status == "mapping"
    assert "1961" not in summary(host.services, asked, "api")["message"]
    for upload in (asked, host.stage("badge,tax_code\nB1,MARK-1\n")):
        actions.cancel(host.services, upload, upload.actor)
    unreadable = host.stage("badge,tax_code\n" + "B1,MARK-2\n" * 3000 + "B2," + "MARK-3" * 50_000)
    assert unreadable.status == "failed"
    assert holding(host, "mark-", "mark note", "/1961") == {}


def test_a_scrub_that_is_killed_goes_on_from_its_checkpoint(host, mount_staff, monkeypatch):
    """The upload is older than its field's being sensitive, so the sweep has to find it by itself."""
    mount_staff(host, sensitive=False, chunk_size=2)
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)
    upload = host.run("badge,tax_code\n" + "".join(f"B{n},MARK-{n}\n" for n in range(6)))
    host.services.binding_for_upload(upload).fields["tax_code"].sensitive = True
    rewrite, rewritten = staged_rows.rewrite_block, []

    def die_in_the_second_block(connection, block, change):
        rewrite(connection, block, change)
        rewritten.append(block.first_row)
        if len(rewritten) == 2:
            raise SystemExit

    monkeypatch.setattr(staged_rows, "rewrite_block", die_in_the_second_block)
    with pytest.raises(SystemExit):
        deletion.purge(host.services)
    assert list(holding(host, *(f"MARK-{n}" for n in range(6)))) == ["MARK-2", "MARK-3", "MARK-4", "MARK-5"]
    scrub.scrub_due(host.services, lambda: False)
    assert (rewritten, holding(host, "mark-")) == ([2, 4, 4, 6], {})
    assert host.undo(upload).deleted == 6


def test_undo_needs_the_key_that_sealed_its_log(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    upload = host.run("badge,tax_code\nB1,MARK-1\n")
    host.app.config["SECRET_KEY"] = "rotated"
    upload = host.undo(upload)
    assert (upload.status, "SECRET_KEY_FALLBACKS" in upload.message) == ("failed", True)
    host.app.config["SECRET_KEY_FALLBACKS"] = ["test"]
    assert "retry" in available_actions.available_now(host.services, upload)
    assert host.retry(upload).deleted == 1
    host.app.config.update(SECRET_KEY=None, SECRET_KEY_FALLBACKS=None)
    assert "needs the app's SECRET_KEY" in host.stage("badge,tax_code\nB1,MARK-1\n").message


def test_a_resource_has_a_retention_of_its_own(sqlite_host):
    table = sqlite_host.db.Table("people", sa.Column("name", sa.Text))
    days = {"short": 1, "usual": None, "long": 90}
    host = sqlite_host.mount(
        *(Resource(name, table=table, fields=["name"], retention_days=own) for name, own in days.items())
    )
    for name in days:
        host.run(f"name\nmark-{name}\n", resource=name)
    for hours, left in ((25, ["mark-usual", "mark-long"]), (24 * 31, ["mark-long"]), (24 * 91, [])):
        let_hours_pass(host, hours)
        deletion.purge(host.services)
        assert list(holding(host, *(f"mark-{name}" for name in days))) == left


def test_a_cell_that_slipped_or_shares_a_column_is_not_kept_either(sqlite_host, mount_staff):
    host = mount_staff(sqlite_host)
    host.run("badge,tax_code,name\nB1,A1,Uma\nB2,Extra,MARK-SLIPPED,Vik\nB3,A3,Wes\n")
    host.run("badge,who\nB4,Xia/MARK-PART\nB5,Yan MARK-WHOLE\n", reading={"split": ["who={name}/{tax_code}"]})
    assert list(holding(host, "MARK-SLIPPED", "MARK-PART", "MARK-WHOLE")) == ["MARK-SLIPPED", "MARK-WHOLE"]
    let_hours_pass(host, 25)
    deletion.purge(host.services)
    assert holding(host, "mark-") == {}
