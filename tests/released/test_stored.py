"""What users stored with a release opens whole, and each upload goes on from where it was."""

import io
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from itsdangerous import TimestampSigner
from packaging.version import Version

from importer.notifications import dispatcher
from importer.standalone.admins import sign_in
from importer.standalone.admins.accounts import all_admins
from importer.standalone.app import build_app
from importer.standalone.database import db, upgrade
from importer.standalone.settings import Settings
from importer.worker.runners.inline import work_until_idle
from tests.released.resources import Base, resources
from tests.support.commands import run_sql

DUMPS = sorted(Path(__file__).parent.glob("*/*.sql"))
API = "/api/bulk_uploads"
CHECKED = ("total", "valid", "invalid", "duplicate")


class Upgraded:
    def __init__(self, url, said, settings):
        self.url, self.said = url, said
        settings = settings | {"IMPORTER_JOB_THREAD": "false", "IMPORTER_RESOURCES": "resources:resources"}
        self.app = build_app(
            Settings(settings | {"DATABASE_URL": url, "SECRET_KEY": said.get("secret_key", "new")}),
            resources=resources,
        )
        with self.app.app_context():
            Base.metadata.create_all(db.engine)  # the host's own tables that came after this release
            upgrade()
        self.client = self.app.test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {said['token']}"

    def id_of(self, name):
        return self.said["uploads"][name]["summary"]["id"]

    def work(self, upload_id):
        with self.app.app_context():
            work_until_idle(self.app.extensions["importer"].services, upload_id)
        summary = self.client.get(f"{API}/{upload_id}").json
        return summary["status"], {
            name: n for name, n in summary["counts"].items() if n and name not in CHECKED
        }

    def do(self, move, name, **body):
        method, path = ("PATCH", "") if move == "accept" else ("POST", f"/{move}")
        response = self.client.open(f"{API}/{self.id_of(name)}{path}", method=method, json=body)
        assert response.status_code == 200, response.text
        return self.work(self.id_of(name))

    def upload(self, resource, content, **form):
        form |= {"resource_type": resource, "file": (io.BytesIO(content.encode()), "next.csv")}
        return self.client.post(API, data=form).json["id"]

    def sql(self, query):
        return run_sql(self.url, query)

    def people(self, start):
        query = "SELECT email, p.name, CAST(born AS TEXT), t.name FROM people p"
        query += " LEFT JOIN teams t ON t.id = team_id"
        return sorted(person for person in self.sql(query) if person[0].startswith(start))


def dumps(since, before="1000"):
    return [
        pytest.param(
            path,
            id=f"{path.parent.name}-{path.stem}",
            marks=[] if path.stem == "sqlite" else pytest.mark.server,
        )
        for path in DUMPS
        if Version(since) <= Version(path.parent.name) < Version(before)
    ]


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def before_upgrade():
    """A statement that changes the release's data first."""


@pytest.fixture(params=dumps("0.1.0"))
def old(request, settings, before_upgrade):
    dump = request.param.read_text("utf-8")
    if request.param.stem == "sqlite":
        url = request.getfixturevalue("sqlite_url")
        with closing(sqlite3.connect(sa.make_url(url).database)) as connection:
            connection.executescript(f"PRAGMA synchronous = OFF; {dump}")
    elif request.param.stem == "mysql":
        url = request.getfixturevalue("mysql_url")
        with (server := request.getfixturevalue("mysql")).cursor() as cursor:
            if "MariaDB" not in cursor.connection.get_server_info():
                pytest.skip("The dump has MariaDB's collations and column types.")
        server.restore(url, dump)
    else:
        url = request.getfixturevalue("postgres_url")
        with psycopg.connect(url.replace("+psycopg", "")) as connection:
            connection.execute(dump)
    run_sql(
        url, "UPDATE importer_chunks SET lease_until = 1 WHERE state = 'running'"
    )  # whatever the clock says
    if before_upgrade:
        run_sql(url, before_upgrade)
    old = Upgraded(url, json.loads(request.param.with_suffix(".json").read_text("utf-8")), settings)
    yield old
    with old.app.app_context():
        db.engine.dispose()


def as_far_as(now, then):
    """`now` without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    if isinstance(now, str) and "Settle it with" in now and now.startswith(then.removesuffix(".")):
        return then  # a question's possible answers may be added to as well
    return now


def test_every_upload_reads_as_it_did(old):
    statuses = {then["summary"]["status"] for then in old.said["uploads"].values()}
    assert statuses == {
        "mapping",
        "staged",
        "paused",
        "processing",
        "processed",
        "cancelled",
        "failed",
        "undone",
    }
    for name, then in old.said["uploads"].items():
        path = f"{API}/{old.id_of(name)}"
        now = {
            "summary": old.client.get(path).json,
            "rows": then["rows"] and old.client.get(f"{path}/rows").json["items"],
            "report": then["report"] and old.client.get(f"{path}/errors.csv").text,
        }
        assert as_far_as(now, then) == then, name


def test_the_admin_signs_in_and_every_page_shows(old):
    browser = old.app.test_client()
    token = re.search(r'name="csrf_token"[^>]* value="([^"]+)"', browser.get("/login").text)[1]
    form = {"csrf_token": token, "email": old.said["admin"], "password": old.said["password"]}
    assert browser.post("/login", data=form).status_code == 303
    for name in old.said["uploads"]:
        file = name.partition("/")[0]  # a bundle's part is named after the slash
        for path in (
            f"/?before={old.id_of(name) + 1}",
            f"/dashboard?search={file}",
            f"/uploads/{old.id_of(name)}?tab=all",
            f"/uploads/{old.id_of(name)}/details",
        ):
            assert f"{file}.csv" in browser.get(path, follow_redirects=True).text, (name, path)
    assert "Born changes on 1 person" in browser.get(f"/uploads/{old.id_of('staged-upsert')}").text
    assert "<strong>3</strong> that it created" in browser.get(f"/uploads/{old.id_of('processed')}/undo").text


# A sign-in to 0.2.0, with the SECRET_KEY "new": when it was, the row that it stored, and its cookie.
SIGNED_IN_AT = 1798700282
STORED_SESSION = (
    "INSERT INTO importer_admin_tokens (admin_id, kind, digest, name, ending, created_at) "
    "VALUES (1, 'session', 'a150e3039535bc0f13a3b488247201f92a0e76a491ad73d3f5e9560b6a5be001', "
    "'', '9492', '2026-12-31 06:58:02')"
)
COOKIE = (
    "eyJfcGVybWFuZW50Ijp0cnVlLCJhZG1pbiI6ImltcF80MjYyOWZkMzgwNjY3ZGM2ZjJmZmNiN2JmMDMwOTIxNTQwZjQ4NDJl"
    "NDJhZDk0OTIifQ.azX8-g.AV0oZNt0nkrkNedCF5oy-bErRf4"
)


@pytest.mark.parametrize("before_upgrade", [STORED_SESSION], ids=["signed-in"])
@pytest.mark.parametrize("old", dumps("0.1.0", before="0.3.0"), indirect=True)
def test_admins_become_owners_and_keep_their_sessions_and_tokens(old, monkeypatch):
    days_later = SIGNED_IN_AT + 13 * 86400
    monkeypatch.setattr(TimestampSigner, "get_timestamp", lambda signer: days_later)
    monkeypatch.setattr(sign_in, "now", lambda: datetime.fromtimestamp(days_later, UTC).replace(tzinfo=None))
    browser = old.app.test_client()
    browser.set_cookie("importer_session", COOKIE)
    assert "ana@example.com (you)" in browser.get("/admins").text
    assert old.client.get(API).status_code == 200
    with old.app.app_context():
        assert {admin.roles for admin in all_admins()} == {("owner",)}
    (filled,) = old.sql(f"SELECT filled_fields FROM importer_uploads WHERE id = {old.id_of('staged')}")
    assert "email" in json.loads(filled[0])


def test_what_was_in_review_is_imported_as_it_was_shown(old):
    assert old.do("accept", "staged", allow_invalid_data=True) == (
        "processed",
        {"created": 2, "skipped": 2, "failed": 1},
    )
    assert old.people("s") == [
        ("sam@example.com", "Sam", None, "New team"),
        ("sid@example.com", "Sid", None, None),
    ]
    assert old.do("accept", "staged-upsert") == ("processed", {"created": 1, "updated": 1, "unchanged": 1})
    assert old.people("bo") == [("bo@example.com", "Bob", "1970-05-06", "Sales")]
    assert old.do("undo", "staged-upsert")[0] == "undone"
    assert old.people(("bo", "uma")) == [("bo@example.com", "Bo", None, "Études")]


def test_a_question_is_answered_and_a_mapping_is_still_remembered(old):
    assert old.do("reading", "mapping", date_order="dmy")[0] == "staged"
    assert old.do("accept", "mapping") == ("processed", {"created": 1})
    assert old.people("mo") == [("mo@example.com", "Mo", "2000-02-01", None)]
    upload_id = old.upload("parts", "Artikel;Bestand\nS;5\n")
    assert old.work(upload_id)[0] == "staged"
    old.client.patch(f"{API}/{upload_id}")
    assert old.work(upload_id) == ("processed", {"created": 1})
    assert old.sql("SELECT stock FROM parts WHERE sku = 'S'") == [(5,)]


def test_unfinished_imports_finish_and_double_nothing(old):
    assert (len(old.people("paused")), len(old.people("half-done"))) == (2, 2)
    assert old.do("resume", "paused") == ("processed", {"created": 6})
    assert old.work(old.id_of("half-done")) == ("processed", {"created": 6})
    for name in ("paused", "half-done"):
        assert old.people(name) == [
            (f"{name}{n}@example.com", f"Zoë {n}", f"1990-01-0{n}", "Sales") for n in range(1, 7)
        ]
        assert (old.do("undo", name)[0], old.people(name)) == ("undone", [])


def test_what_failed_is_tried_again(old):
    assert old.do("retry", "failed-rows") == old.do("retry", "failed") == ("processed", {"created": 2})
    assert sorted(old.sql("SELECT name FROM greetings")) == [("Bo",), ("Cy",), ("Di",), ("Eve",)]


def test_what_was_imported_is_undone(old):
    assert old.do("undo", "upserted")[0] == "undone"
    assert old.sql("SELECT sku, stock FROM parts ORDER BY sku") == [("A", 1), ("B", 2), ("R", 4)]
    assert [old.do("undo", name)[0] for name in ("parts", "processed", "cancelled")] == ["undone"] * 3
    assert old.sql("SELECT sku FROM parts") == [("R",)]
    assert old.people(("ana", "bo", "cy", "cancelled")) == []
    assert old.sql("SELECT name FROM teams") == [("Sales",)]  # which other uploads' people are in


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_orders_in_review_are_imported_and_those_imported_are_undone(old):
    def lines():
        query = "SELECT number, customer, sku, CAST(custom AS TEXT) FROM orders o"
        table = "`lines`" if old.url.startswith("mysql") else "lines"  # a reserved word there
        return old.sql(f"{query} LEFT JOIN {table} ON o.id = order_id ORDER BY number, sku")

    third = [("3", "Cy", "A", '{"weight": 1}'), ("3", "Cy", "B", '{"weight": 2}')]
    accepted = old.do("accept", "staged-orders", allow_invalid_data=True)
    assert (accepted, lines()[3:]) == (("processed", {"created": 2, "failed": 2}), third)
    assert (old.do("undo", "changed-orders")[0], lines()[0]) == ("undone", ("1", "Ana", "A", '{"weight": 5}'))
    assert (old.do("undo", "orders")[0], lines()) == ("undone", third)


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_a_sync_in_review_retires_what_it_listed(old):
    assert old.do("accept", "staged-sync") == ("processed", {"updated": 1, "unchanged": 2})
    assert old.sql("SELECT code FROM staff WHERE NOT active") == [("d",)]


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_a_feed_takes_no_file_again_and_its_sync_is_undone(old, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("inbox").mkdir()
    for week, last in enumerate("cde", 1):
        Path(f"inbox/week-{week}.csv").write_text(f"code\na\nb\n{last}\n")
    assert old.do("undo", "week-2")[0] == "undone"
    assert sorted(old.sql("SELECT code FROM staff WHERE active")) == [("a",), ("b",), ("c",)]
    taken = old.app.test_cli_runner().invoke(args=["importer", "feed", "run", "hr", "--json"])
    assert [each["filename"] for each in json.loads(taken.stdout)] == ["week-3.csv"], taken.output


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_an_upload_with_every_field_type_is_accepted_without_another_review(old):
    assert old.do("accept", "staged-types") == ("processed", {"created": 1})
    assert old.sql("SELECT shop, code, size, stock FROM gadgets") == [("north", "G1", "l", 4)]


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_approvals_still_need_the_second_person(old):
    waiting, sent_back = (f"{API}/{old.id_of(name)}" for name in ("awaiting-approval", "sent-back"))
    assert old.client.patch(waiting).status_code == 403
    assert "Wrong month." in old.client.get(sent_back).json["sent_back"]
    old.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {old.said['approvers_token']}"
    assert old.do("accept", "awaiting-approval") == ("processed", {"created": 1})
    assert old.do("undo", "approved")[0] == "undone"
    assert old.sql("SELECT reference FROM payments WHERE reference > 'P'") == [("P2",)]


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_a_named_profile_shapes_the_next_file(old):
    upload_id = old.upload("payees", "Ref,First,Last,How\nN2,Bo,Dahl,CC\n", profile="Bank")
    assert old.work(upload_id)[0] == "staged"
    old.client.patch(f"{API}/{upload_id}")
    assert old.work(upload_id) == ("processed", {"created": 1})
    assert old.sql("SELECT payee, method FROM payments WHERE reference = 'N2'") == [("Bo Dahl", "card")]


@pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
def test_uploads_that_waited_with_a_draft_profile_or_for_a_feed_are_imported(old):
    assert old.do("accept", "drafted") == old.do("accept", "monday") == ("processed", {"created": 1})
    query = "SELECT reference, payee, method FROM payments WHERE reference < 'N' ORDER BY reference"
    assert old.sql(query) == [("D1", "Di", None), ("F1", "Fay", None)]


@pytest.mark.parametrize("old", dumps("0.2.0", before="0.3.0"), indirect=True)
def test_a_draft_profile_is_no_longer_applied_unasked(old):
    upload_id = old.upload("payees", "Nummer,Empfänger,method\nD2,Di,cash\n")
    assert old.work(upload_id)[0] == "mapping"
    memories = [str(memory) for (memory,) in old.sql("SELECT CAST(memory AS TEXT) FROM importer_mappings")]
    assert [json.loads(memory)["suggestion"] for memory in memories if "Nummer" in memory] == [True]


@pytest.mark.parametrize("old", dumps("0.3.0"), indirect=True)
def test_a_bundle_in_review_finds_its_records_by_source_id_and_both_weeks_are_undone(old):
    pairs = "SELECT f.name, c.name FROM firms f LEFT JOIN contacts c ON firm_id = f.id ORDER BY 1"
    accepted = old.do("accept", "staged-bundle", allow_invalid_data=True)
    assert accepted == ("processed", {"created": 1, "updated": 2, "failed": 2})
    assert old.sql(pairs) == [("Anvils", None), ("Bolts Ltd", None), ("Cogs", "Ana")]
    assert [old.do("undo", name)[0] for name in ("staged-bundle", "bundle")] == ["undone"] * 2
    assert old.sql(pairs) == old.sql("SELECT source_id FROM importer_source_ids") == []


@pytest.mark.parametrize("old", dumps("0.3.0"), indirect=True)
def test_deleted_records_come_back_and_row_rules_and_choices_still_hold(old):
    assert old.do("undo", "deleted")[0] == "undone"
    assert old.do("accept", "staged-removal") == ("processed", {"removed": 1})
    prices = [(1, "A", "EUR", 10), (2, "A", "USD", 12), (3, "B", "EUR", 5)]
    assert old.sql("SELECT id, name, currency, amount FROM prices ORDER BY id") == prices
    upload_id = old.upload("prices", "name,Status,EUR,USD\nD,Active,1,2\nE,Draft,,3\n", profile="Acme")
    assert old.work(upload_id)[0] == "staged"
    old.client.patch(f"{API}/{upload_id}")
    assert old.work(upload_id) == ("processed", {"created": 2, "skipped": 1})
    assert old.do("accept", "staged-lookalike") == ("processed", {"updated": 1})
    assert old.sql("SELECT code, name FROM suppliers") == [("S1", "ACME Anvils Limited")]


@pytest.mark.parametrize("old", dumps("0.3.0"), indirect=True)
def test_a_scrubbed_upload_has_its_history_and_is_undone_and_roles_stay(old):
    history = old.client.get("/api/records/patients/1/history").json
    assert [entry["upload_id"] for entry in history] == [old.id_of("scrubbed-update"), old.id_of("scrubbed")]
    assert old.do("undo", "scrubbed-update")[0] == "undone"
    assert old.sql("SELECT tax_code FROM patients WHERE name = 'Pat'") == [("T-1",)]
    with old.app.app_context():
        assert sorted(admin.roles for admin in all_admins()) == [("clerk",), ("owner",), ("owner",)]


@pytest.mark.parametrize("old", dumps("0.1.0")[:2], indirect=True)
def test_the_first_releases_profile_is_given_a_name_and_its_claim_is_freed(old):
    assert old.sql("SELECT name FROM importer_mappings WHERE changed_at IS NOT NULL") == [
        ("artikel, bestand (1)",)
    ]
    assert old.sql("SELECT token FROM importer_chunks WHERE state = 'running'") == []


@pytest.mark.parametrize(
    "before_upgrade",
    [
        "UPDATE importer_uploads SET mapping = '{\"from_memory\": true}', reading = '{}', notices = '[]'"
        " WHERE filename = 'parts.csv'"
    ],
)
@pytest.mark.parametrize("old", dumps("0.1.0")[:2], indirect=True)
def test_columns_that_the_first_release_matched_from_memory_get_a_notice(old):
    with old.app.app_context():
        services = old.app.extensions["importer"].services
        remembered, other = (services.load_upload(old.id_of(name)) for name in ("parts", "processed"))
    assert remembered.notices == ["The columns were matched as confirmed for an earlier file."]
    assert not remembered.damaged
    assert remembered.notices[0] not in other.notices


class TestTheOutbox:
    @pytest.fixture
    def settings(self, webhook, mailbox):
        return {"IMPORTER_WEBHOOK_URL": webhook.url} | mailbox.settings

    @pytest.mark.parametrize("old", dumps("0.2.0"), indirect=True)
    def test_what_was_undelivered_is_sent(self, old, webhook, mailbox):
        waiting = old.sql("SELECT id, kind FROM importer_deliveries WHERE state = 'waiting'")
        old.sql("UPDATE importer_deliveries SET not_before = 0")
        with old.app.app_context():
            for kind in ("webhook", "mail"):
                dispatcher.send_due(old.app.extensions["importer"].services, kind)
        approved = [body["type"] for body in webhook.bodies if body["data"]["id"] == old.id_of("approved")]
        assert approved == ["upload.staged", "upload.processed"]
        assert len(mailbox.mails) == sum(kind == "mail" for _, kind in waiting) > 20
