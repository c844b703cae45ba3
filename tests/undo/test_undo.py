from datetime import date

import pytest
import sqlalchemy as sa

from importer import Resource
from importer.errors import Conflict
from importer.undo import preview as undo_preview
from importer.uploads import available_actions
from tests.support.real_tables import kept

FILE = "email,name\na@x.com,Ana\nb@x.com,Bo\nc@x.com,Cy\n"
NAMES = "SELECT name FROM person ORDER BY name"


def test_a_later_edit_of_any_column_keeps_the_record(people, bulk):
    host = people(bulk=bulk, chunk_size=2)
    upload = host.run(FILE)
    host.sql("UPDATE person SET name = 'Anna' WHERE name = 'Ana'")
    host.sql("UPDATE person SET note = 'not imported' WHERE name = 'Bo'")
    preview = undo_preview.preview(host.services, upload)
    undone = host.undo(upload)
    assert (
        kept(host, undone)
        == preview.kept
        == {2: "Edited since the import: Name.", 3: "Edited since the import: Note."}
    )
    assert (undone.status, undone.deleted, preview.deleted, undone.counts) == ("undone", 1, 1, upload.counts)
    assert host.sql(NAMES) == [("Anna",), ("Bo",)]


def test_a_later_edit_of_an_updated_record_is_not_overwritten(people, bulk):
    host = people(bulk=bulk)
    host.run(FILE)
    upload = host.run("email,name\na@x.com,A2\nb@x.com,B2\n", mode="update")
    host.sql("UPDATE person SET name = 'A3' WHERE name = 'A2'")
    assert (host.undo(upload).restored, host.sql(NAMES)) == (1, [("A3",), ("Bo",), ("Cy",)])


def test_it_never_cascades(people, bulk):
    host = people(bulk=bulk)
    upload = host.run(FILE)
    host.sql("CREATE TABLE pay_slip (person_id integer REFERENCES person ON DELETE CASCADE)")
    host.sql("INSERT INTO pay_slip SELECT id FROM person WHERE name = 'Bo'")
    assert kept(host, host.undo(upload)) == {3: "A record in pay slip now refers to it."}
    assert (host.sql(NAMES), len(host.sql("SELECT * FROM pay_slip"))) == ([("Bo",)], 1)


def test_a_reused_id_is_not_ours(people, bulk):
    host = people(bulk=bulk)
    upload = host.run(FILE)
    host.sql("DELETE FROM person WHERE id > 1")
    host.sql("INSERT INTO person (id, email, name, role) VALUES (3, 'other@x.com', 'Cy', 'member')")
    assert list(kept(host, host.undo(upload))) == [3, 4]
    assert host.sql("SELECT email FROM person") == [("other@x.com",)]


def test_a_resource_can_delete_softly(people):
    def soft_delete(ids, context):
        statement = sa.text("UPDATE person SET note = 'deleted' WHERE id IN :ids")
        context.session.execute(statement.bindparams(sa.bindparam("ids", ids, expanding=True)))

    host = people(delete=soft_delete)
    assert host.undo(host.run(FILE)).deleted == 3
    assert host.sql("SELECT note FROM person") == [("deleted",)] * 3


def test_a_refused_deletion_keeps_that_record_alone(people):
    def delete(ids, context):
        context.session.execute(sa.text(f"DELETE FROM person WHERE id IN ({', '.join(map(str, ids))})"))
        if 2 in ids:
            raise ValueError("Bo has signed in.")

    host = people(delete=delete)
    assert kept(host, host.undo(host.run(FILE))) == {3: "Bo has signed in."}
    assert host.sql(NAMES) == [("Bo",)]


def test_a_large_preview_says_that_it_is_not_exact(people, monkeypatch):
    monkeypatch.setattr(undo_preview, "PREVIEWED_RECORDS", 1)
    host = people(chunk_size=1)
    assert not undo_preview.preview(host.services, host.run(FILE)).exact


def test_what_cannot_be_undone_says_why(host):
    host.sql("CREATE TABLE line (words text)")
    handled = Resource("handled", handler=lambda values, context: None, fields=["words"])
    host.mount(handled, Resource("lines", table="line", fields=["words"]))
    for resource, said in [("handled", "handler"), ("lines", "no key")]:
        upload = host.run("words\nhello\n", resource=resource)
        assert upload.created == 1
        assert "undo" not in available_actions.available_now(host.services, upload)
        with pytest.raises(Conflict, match=said):
            host.undo(upload)


@pytest.mark.parametrize("by_date", [True, False])
def test_records_are_remembered_as_the_database_holds_them(host, by_date):
    class Day(host.db.Model):
        number = sa.Column(sa.BigInteger, primary_key=not by_date)
        day = sa.Column(sa.Date, primary_key=by_date)
        kind = sa.Column(sa.Enum("open", "shut", name="kind"), server_default="open")
        note = sa.Column(sa.Text)

    seen = []
    host.mount(
        Resource(
            "days",
            table=Day.__table__,
            key=["day"],
            fields=["number", "day", "kind", "note"],
            after_commit=lambda rows, context: seen.extend(row.values for row in rows),
        )
    )
    upload = host.run('number,day,kind,note\n9007199254740993,2024-02-29,,"[1, ""é""]"\n2,2024-03-01,shut,\n')
    assert seen == [
        {"number": 9007199254740993, "day": date(2024, 2, 29), "kind": "open", "note": '[1, "é"]'},
        {"number": 2, "day": date(2024, 3, 1), "kind": "shut", "note": None},
    ]
    assert (host.undo(upload).deleted, host.sql("SELECT * FROM day")) == (2, [])
