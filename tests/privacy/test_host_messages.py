"""A host's message may spell a sensitive value in any way. Here each spells it backwards."""

import re
from functools import partial

import pytest
import sqlalchemy as sa

from importer import Actor, Lookup, Resource, Text
from importer.privacy.host_messages import WITHHELD
from importer.uploads import deletion
from tests.support import real_tables
from tests.support.host import ANA
from tests.support.markers import holding, let_hours_pass

COLLEAGUE = Actor("ben", "Ben", sees_all=True)
PAYROLL = Actor("pat", "Pat", sees_all=True, roles=["payroll"])


def mount_people(host):
    def refuse_bad(value):
        if value.startswith("bad"):
            raise ValueError(f"Not {value[::-1]}.")

    def check(rows, context):
        for row in rows:
            if row["name"] == "checked":
                row.reject(f"Not {(row['code'] or 'kram_none')[::-1]}.", "name")
            elif row["name"] == "compared":
                row.warn(f"Was {row.stored['code'][::-1]}.")

    def transform(values, context):
        if values["name"] == "transformed":
            raise ValueError(f"Not {values['code'][::-1]}.")
        return values

    class Person(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        badge = sa.Column(sa.String(20), unique=True)
        name = sa.Column(sa.String(40))
        code = sa.Column(sa.String(40))

    @sa.event.listens_for(Person, "before_insert")
    @sa.event.listens_for(Person, "before_update")
    def refuse_write(mapper, connection, person):
        if person.name == "written":
            raise ValueError(f"Not {person.code[::-1]}.")

    fields = [
        "badge",
        Text("name", validators=[refuse_bad]),
        Text("code", sensitive=True, validators=[refuse_bad]),
    ]
    usual = {"model": Person, "key": ["badge"], "fields": fields, "modes": ["upsert"], "check": check}
    usual["can"] = {"reveal": ["payroll"]}
    return host.mount(Resource("people", **usual, transform=transform), Resource("plain", **usual))


def quoted_to(host, actor, upload):
    page, api = f"/imports/uploads/{upload.id}", f"/imports/api/bulk_uploads/{upload.id}"
    paths = (page, f"{page}?tab=all", f"{page}/details", api, f"{api}/rows", f"{api}/errors.csv")
    return set(re.findall(r"(\w+)_mark", "".join(host.client(actor).get(path).text for path in paths)))


def test_a_message_is_read_only_by_those_who_may_see_what_its_code_was_given(sqlite_host):
    host = mount_people(sqlite_host)
    host.sql("INSERT INTO person (badge, code) VALUES ('S1', 'kram_1derots'), ('S2', 'kram_2derots')")
    upload = host.stage(
        "badge,name,code\nB1,bad kram_nepo,\nB2,,bad kram_dleif\nB3,checked,kram_kcehc\n"
        "B4,transformed,kram_mrofsnart\nB5,written,kram_etirw\nS1,compared,\nS2,written,\n",
        resource="people",
    )
    of_file = {"open", "field", "check", "transform"}
    assert quoted_to(host, PAYROLL, upload) == of_file | {"stored1"}
    # The check has read S1's record, and could quote it for any row of the batch.
    assert quoted_to(host, ANA, upload) == of_file - {"check"}
    assert quoted_to(host, COLLEAGUE, upload) == {"open"}
    assert "Not transform_mark." in host.client(ANA).get(f"/imports/uploads/{upload.id}?tab=valid").text
    assert WITHHELD in host.api("GET", f"/{upload.id}/rows", COLLEAGUE).text

    host.accept(upload)
    assert quoted_to(host, PAYROLL, upload) == of_file | {"write", "stored2"}
    assert quoted_to(host, ANA, upload) == of_file - {"check"} | {"write"}
    assert quoted_to(host, COLLEAGUE, upload) == {"open"}

    let_hours_pass(host, 25)
    deletion.purge(host.services)
    markers = [f"{name}_mark" for name in (*of_file, "write", "stored1", "stored2")]
    assert holding(host, *markers).keys() == {"open_mark"}


def test_a_check_that_read_no_record_is_read_by_those_who_may_see_the_files_cells(sqlite_host):
    host = mount_people(sqlite_host)
    upload = host.stage("badge,name,code\nB1,checked,kram_nwo\n", resource="plain")
    assert (quoted_to(host, ANA, upload), quoted_to(host, COLLEAGUE, upload)) == ({"own"}, set())
    assert quoted_to(host, COLLEAGUE, host.stage("badge,name\nB1,checked\n", resource="plain")) == {"enon"}


@pytest.mark.parametrize("caller", ["field", "model", "check", "transform", "event", "handler"])
def test_a_message_is_hidden_if_its_code_selected_a_sensitive_column(sqlite_host, caller):
    host = sqlite_host

    class Person(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        badge = sa.Column(sa.String(20), unique=True)
        code = sa.Column(sa.String(40))

        @sa.orm.validates("badge")
        def validate_badge(self, _, badge):
            return refuse("model", badge)

    queries = {
        "everything": sa.text("SELECT * FROM person"),
        "renamed": sa.select(Person.code.label("other")),
        "filtered": sa.select(Person.badge).where(Person.code.is_not(None)),
    }

    def refuse(asking, badge):
        if asking == caller:
            raise ValueError(f"Not {host.db.session.connection().execute(queries[badge]).one()[-1][::-1]}.")
        return badge

    def check(rows, context):
        try:
            refuse("check", rows[0]["badge"])
        except ValueError as error:
            rows[0].reject(str(error))

    sa.event.listen(Person, "before_insert", lambda _, __, person: refuse("event", person.badge))
    options = {
        "check": {"model": Person, "check": check},
        "transform": {"model": Person, "transform": lambda row, _: refuse("transform", row["badge"]) and row},
        "handler": {"handler": lambda row, _: refuse("handler", row["badge"]), "max_attempts": 1},
    }.get(caller, {"model": Person})
    fields = [Text("badge", validators=[partial(refuse, "field")]), Text("code", sensitive=True)]
    host.mount(Resource("people", fields=fields, can={"reveal": ["payroll"]}, **options))
    host.sql("INSERT INTO person (badge, code) VALUES ('kram_nepo', 'kram_terces')")
    for query, quoted in {"everything": "secret", "renamed": "secret", "filtered": "open"}.items():
        upload = host.stage(f"badge\n{query}\n")
        if caller in ("event", "handler"):
            host.accept(upload)
        assert quoted_to(host, PAYROLL, upload) == {quoted}
        assert quoted_to(host, ANA, upload) == {quoted} - {"secret"}
        assert "secret" not in quoted_to(host, COLLEAGUE, upload)


def test_a_check_that_read_a_sensitive_lookups_stored_id_is_hidden(sqlite_host):
    def check(rows, context):
        rows[0].warn(f"It was id{rows[0].stored['faith']}_mark.")

    host = real_tables.mount(
        sqlite_host,
        "CREATE TABLE faiths (id $id, title VARCHAR(20) UNIQUE)",
        "CREATE TABLE items (id $id, sku VARCHAR(20) UNIQUE, faith_id INTEGER REFERENCES faiths (id))",
        "INSERT INTO faiths VALUES (7, 'Some')",
        "INSERT INTO items VALUES (1, 'A', 7)",
        fields=["sku", Lookup("faith", by="title", sensitive=True)],
        check=check,
        can={"reveal": ["payroll"]},
    )
    upload = host.stage("sku\nA\n", mode="upsert")
    assert (quoted_to(host, PAYROLL, upload), quoted_to(host, ANA, upload)) == ({"id7"}, set())


def test_a_triggers_message_is_hidden_from_the_sender_of_a_new_record(sqlite_host):
    host = real_tables.mount(
        sqlite_host,
        real_tables.ITEMS,
        "CREATE TRIGGER refuse BEFORE INSERT ON items BEGIN SELECT RAISE(ABORT, 'Like other_mark.'); END",
        fields=["sku", Text("name", sensitive=True)],
        can={"reveal": ["payroll"]},
    )
    upload = host.run("sku\nA\n")
    assert (quoted_to(host, PAYROLL, upload), quoted_to(host, ANA, upload)) == ({"other"}, set())
