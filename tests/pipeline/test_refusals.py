"""A row that the host's model or the database's triggers refuse fails alone, in plain words."""

from contextlib import nullcontext

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import validates

from importer import Resource, Text
from tests.support.host import counts

FILE = "name\nfine\nbad\n"


def reason(host, upload):
    assert counts(upload) == {"total": 2, "valid": 2, "created": 1, "failed": 1}
    assert host.sql("SELECT name FROM note") == [("fine",)]
    return host.rows(upload)[3].problems[0].message


@pytest.mark.parametrize(
    ("on_sqlite", "on_postgresql", "on_mysql", "said"),
    [
        (
            "SELECT RAISE(ABORT, 'Not today')",
            "RAISE 'Not today'",
            "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Not today'",
            "The database refused this row: Not today",
        ),
        (
            "SELECT RAISE(IGNORE)",
            "RETURN NULL",
            None,
            "The database passed over this row without storing it.",
        ),
        ("INSERT INTO audit VALUES (NULL)",) * 3 + ("The database needs a value for who.",),
    ],
)
def test_a_trigger(host, on_sqlite, on_postgresql, on_mysql, said):
    host.db.Table("audit", sa.Column("who", sa.Text, nullable=False))
    table = host.db.Table("note", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
    host.mount(Resource("notes", table=table, fields=["name"]))
    trigger = "CREATE TRIGGER guard BEFORE INSERT ON note FOR EACH ROW WHEN (NEW.name = 'bad')"
    if host.db.engine.name == "sqlite":
        host.sql(f"{trigger} BEGIN {on_sqlite}; END")
    elif host.db.engine.name == "mysql":
        if not on_mysql:
            pytest.skip("A trigger cannot drop a row there.")
        host.sql(trigger.replace("WHEN", "IF") + f" THEN {on_mysql}; END IF")
    else:
        host.sql(
            f"CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {on_postgresql}; END$$"
        )
        host.sql(f"{trigger} EXECUTE FUNCTION guard()")
    assert reason(host, host.run(FILE)) == said


def test_on_sqlite_a_triggers_own_rows_are_not_taken_for_ours(sqlite_host):
    host = sqlite_host
    table = host.db.Table("note", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
    host.mount(Resource("notes", table=table, fields=["name"]))
    host.sql("CREATE TRIGGER copy AFTER INSERT ON Note BEGIN INSERT INTO note (name) VALUES ('copy'); END")
    host.undo(host.run(FILE))
    assert host.sql("SELECT name FROM note") == [("copy",), ("copy",)]


def test_a_column_type_is_quoted(host, bulk):
    class Picky(sa.TypeDecorator):
        impl, cache_ok = sa.Text, True

        def process_bind_param(self, value, dialect):
            if value == "bad":
                raise ValueError("That word is not kept.")
            return value

    class Note(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(Picky)

    host.mount(Resource("notes", model=Note, fields=["name"], bulk=bulk))
    assert reason(host, host.run(FILE)) == "That word is not kept."


def test_a_bug_in_a_validator_is_logged_and_not_shown(host, caplog):
    class Note(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.Text)

        @validates("name")
        def known(self, _, name):
            return {"fine": "fine"}[name]

    host.mount(Resource("notes", model=Note, fields=["name"]))
    assert (
        reason(host, host.run(FILE)) == "The application met an error with this row. Its log has the details."
    )
    assert "KeyError" in caplog.text


def test_a_table_that_is_gone_fails_the_upload_and_blames_no_row(host):
    table = host.db.Table("note", sa.Column("name", sa.Text))

    def drop_it_once_importing(context):
        if host.services.load_upload(context.upload_id).status == "processing":
            host.sql("DROP TABLE note")
        return nullcontext()

    host.mount(Resource("notes", table=table, fields=["name"]), around_step=drop_it_once_importing)
    upload = host.run(FILE)
    assert (upload.status, upload.failed) == ("failed", 0)
    assert upload.message == "The database has no table 'note', so create that first."


def test_an_atomic_handler_is_not_called_past_its_first_failure(host):
    seen = []

    def handler(values, context):
        seen.append(values["name"])
        raise OSError("Away.")

    upload = host.mount(Resource("notes", handler=handler, fields=[Text("name")], atomic=True)).run(FILE)
    assert (upload.message, seen) == ("Nothing was imported, because row 2 failed: Away.", ["fine"])
