"""`importer check` finds what would hurt in production, and changes nothing."""

import json
import sqlite3
from contextlib import closing

import sqlalchemy as sa

from importer import Feed, Importer, Lookup, Resource, Text
from tests.support.feeds import command, drop, skus, with_feed
from tests.support.host import Host, current_actor
from tests.support.real_tables import ITEMS, create, mount


def findings(host, exit_code):
    result = command(host, "check", "--json")
    assert result.exit_code == exit_code, result.output
    return {(finding["level"], finding["code"]): finding["message"] for finding in json.loads(result.stdout)}


def test_each_fault_is_found_until_it_is_mended(database_url, redis_server, tmp_path):
    with Host(database_url, REDIS_URL=redis_server.url) as host:
        with_feed(host, tmp_path / "inbox")
        (version,) = host.sql("SELECT version_num FROM importer_alembic_version")[0]
        host.sql("UPDATE importer_alembic_version SET version_num = '0001'")
        found = findings(host, exit_code=1)
        assert list(found) == [
            ("error", "pending_migration"),
            ("error", "no_worker"),
            ("error", "feed"),
            ("warning", "no_unique_index"),
        ]
        assert "Run 'flask importer upgrade'" in found["error", "pending_migration"]
        assert "no such file or folder" in found["error", "feed"]
        assert host.sql("SELECT version_num FROM importer_alembic_version") == [("0001",)]

        host.sql("UPDATE importer_alembic_version SET version_num = :version", version=version)
        host.app.extensions["importer"].jobs.broker.register_worker("one")
        drop(tmp_path / "inbox" / "1.csv", skus("A"))
        assert list(findings(host, exit_code=0)) == [("warning", "no_unique_index")]
        strict = command(host, "check", "--strict")
        assert (strict.exit_code, strict.stdout.splitlines()[-1]) == (1, "0 errors, 1 warning.")

        create(host, "CREATE UNIQUE INDEX items_sku ON items (sku)")  # which the declared table does not have
        assert command(host, "check", "--strict").stdout == "No problem was found.\n"
        assert (
            host.sql("SELECT count(*) FROM importer_feeds")
            == host.sql("SELECT count(*) FROM importer_uploads")
            == [(0,)]
        )

        host.receive(skus("A"))
        host.sql("UPDATE importer_uploads SET moved_at = '2020-01-01 00:00:00'")
        redis_server.stop()
        assert list(findings(host, exit_code=1)) == [("error", "stalled"), ("error", "redis")]


def test_warnings_show_at_check_and_upgrade_and_on_no_other_command(sqlite_host, caplog, tmp_path):
    host = mount(
        sqlite_host,
        "CREATE TABLE makers (id $id, name VARCHAR(9))",
        "CREATE TABLE items (id $id, sku VARCHAR(9), stock INTEGER, maker_id INTEGER REFERENCES makers (id))",
        fields=["sku", Lookup("maker", by="name")],
        filter=lambda columns: columns.stock.is_(None),
    )
    for printed in (command(host, "upgrade").stderr, command(host, "check").stdout):
        assert "Warning: Resource 'items': no unique index on items backs its key (sku)." in printed
        assert "Warning: Resource 'items': lookup 'maker' cannot take over a fixed filter" in printed
    drop(tmp_path / "file.csv", "sku\nA\n")
    imported = command(host, "run", "items", str(tmp_path / "file.csv"))
    assert (imported.exit_code, imported.stderr, caplog.text) == (0, "", "")


def test_a_table_that_does_not_exist_yet_is_one_sentence_everywhere(database_url, caplog, tmp_path):
    sentence = "The database has no table 'user', so create that first."
    with Host(database_url) as host:

        class User(host.db.Model):
            id = sa.Column(sa.Integer, primary_key=True)
            email = sa.Column(sa.String(50), unique=True)
            name = sa.Column(sa.String(50))

        users = Resource("users", model=User, key=["email"], fields=["email", "name"])
        Importer(host.app, host.db, resources=[users], current_actor=current_actor)
        assert command(host, "upgrade").exit_code == 0
        drop(tmp_path / "users.csv", "email,name\nana@example.com,Ana\n")
        imported = command(host, "run", "users", str(tmp_path / "users.csv"))
        assert (imported.exit_code, imported.stderr, caplog.text) == (1, sentence + "\n", "")
        page = host.client().get("/imports/resources/users/records")
        assert (page.status_code, sentence in page.text.replace("&#39;", "'")) == (503, True)
        assert findings(host, exit_code=1)["error", "resource"] == f"Resource 'users': {sentence}"
        sa.Table(
            "user", older := sa.MetaData(), sa.Column("id", sa.Integer), sa.Column("email", sa.String(50))
        )
        older.create_all(host.db.engine)
        assert "The table user has no column name" in findings(host, exit_code=1)["error", "resource"]


def test_a_lost_database_hides_no_other_finding(tmp_path):
    with Host(f"sqlite:///{tmp_path}/gone/db.sqlite3", IMPORTER_JOB_THREAD=True) as host:
        notes = Resource(
            "notes", handler=print, fields=[Text("a")], feeds=[Feed("hr", str(tmp_path / "inbox"))]
        )
        Importer(host.app, host.db, resources=[notes], current_actor=current_actor)
        assert list(findings(host, exit_code=1)) == [
            ("error", "database"),
            ("error", "feed"),
            ("warning", "no_worker"),
        ]


def test_a_sensitive_field_needs_a_secret_key(sqlite_host):
    mount(sqlite_host, ITEMS, fields=["sku", Text("name", sensitive=True)])
    assert ("error", "secret_key") not in findings(sqlite_host, exit_code=1)
    sqlite_host.app.secret_key = None
    assert ("error", "secret_key") in findings(sqlite_host, exit_code=1)


def test_the_standalone_check_makes_no_file_and_changes_none(cli, tmp_path):
    assert "There is no database" in cli("check").stderr
    assert list(tmp_path.iterdir()) == []
    with closing(sqlite3.connect(path := tmp_path / "own.db")) as connection:
        connection.execute("CREATE TABLE items (id INTEGER PRIMARY KEY, sku TEXT)")
    (tmp_path / "resources.toml").write_text('[items]\nfields = ["sku"]\nkey = ["sku"]\n')
    before = path.read_bytes()
    result = cli("check", DATABASE_URL=f"sqlite:///{path}", IMPORTER_RESOURCES="resources.toml")
    assert result.exit_code == 1
    assert "Run 'importer upgrade'" in result.stdout
    assert "no unique index on items" in result.stdout
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (before, 2)
