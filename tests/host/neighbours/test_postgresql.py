"""Each way to reach PostgreSQL: psycopg 3, psycopg2 and PgBouncer. `--postgres-through` runs the rest so."""

import os
import sys

import pytest
import sqlalchemy as sa
from psycopg2 import extensions, extras
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from importer import Resource, Text
from importer.db.backends.postgresql.backend import PostgreSQL
from tests.support.host import Host, counts

pytestmark = pytest.mark.server

OLD = """
INSERT INTO things (code, day, moment, amount, ratio, doc, span, tags, blob) VALUES
('a', 'infinity', '-infinity', 'NaN', 'Infinity', '{"n": 0.12345678901234567890123}',
 '1 mon', '{x,NULL}', '\\x00'),
('b', '0044-03-15 BC', '10000-01-01', 1.5, 0.1, 'null', '-1 day 2 sec', '{}', ''),
('c', '9999-12-31', '2020-01-01 01:02:03.000004', NULL, NULL, NULL, NULL, NULL, NULL)
"""
FIELDS = ["code", "day", "moment", "amount", "ratio", "doc"]
NEW = "code,day,moment,amount,ratio,doc,note\n" + "".join(
    f'{code},2024-01-02,2024-01-02 03:04,2.5,0.25,"{{""n"": 1}}","100% \\N\t\'é\'"\n' for code in "abcd"
)
EVERYTHING = "SELECT CAST(things AS text) FROM things ORDER BY code"
# With this option psycopg2 sends many statements at once, and counts only the last one's rows.
WAYS = {
    "psycopg": ("postgres_url", {}),
    "psycopg2": ("psycopg2_url", {}),
    "psycopg2 in batches": ("psycopg2_url", {"executemany_mode": "values_plus_batch"}),
    "pgbouncer": ("pgbouncer_url", {}),
}


def things(host, **options):
    class Thing(host.db.Model):
        __tablename__ = "things"
        id = sa.Column(sa.Integer, primary_key=True)
        code = sa.Column(sa.Text, unique=True, nullable=False)
        day, moment = sa.Column(sa.Date), sa.Column(sa.DateTime(timezone=True))
        amount, ratio = sa.Column(sa.Numeric), sa.Column(sa.Double)
        doc, note = sa.Column(JSONB), sa.Column(sa.Text)
        span, tags, blob = sa.Column(sa.Interval), sa.Column(ARRAY(sa.Text)), sa.Column(sa.LargeBinary)

    fields = [*FIELDS, Text("note")]
    return host.mount(
        Resource("things", model=Thing, key=["code"], fields=fields, modes=["upsert"], **options)
    )


@pytest.mark.parametrize("bulk", [True, False], ids=["bulk", "orm"])
@pytest.mark.parametrize("way", WAYS)
def test_undo_puts_back_values_that_python_cannot_hold(request, way, bulk):
    url, options = WAYS[way]
    with Host(request.getfixturevalue(url), SQLALCHEMY_ENGINE_OPTIONS=options) as host:
        things(host, bulk=bulk).sql(OLD.replace(":", r"\:"))
        before = host.sql(EVERYTHING)
        upload = host.run(NEW)
        assert counts(upload) == {"total": 4, "valid": 4, "created": 1, "updated": 3}
        stored = "SELECT DISTINCT CAST(day AS text), CAST(doc AS text), note FROM things"
        assert host.sql(stored) == [("2024-01-02", '{"n": 1}', "100% \\N\t'é'")]
        assert host.undo(upload).status == "undone"
        assert host.sql(EVERYTHING) == before


def test_psycopg2_with_a_wait_callback_as_under_gevent(request, psycopg2_url):
    request.addfinalizer(lambda: extensions.set_wait_callback(None))
    extensions.set_wait_callback(extras.wait_select)
    with Host(psycopg2_url) as host:
        upload = things(host).run("code,day\na,2024-01-02\nb\0,never\n")
        assert counts(upload) == {"total": 2, "valid": 1, "invalid": 1, "created": 1, "failed": 1}


def test_pgbouncer_hands_each_transaction_to_another_connection(pgbouncer_url):
    with Host(pgbouncer_url) as host:
        things(host, chunk_size=1)
        with host.db.engine.begin() as first, host.db.engine.begin() as second:
            assert len({each.scalar(sa.text("SELECT pg_backend_pid()")) for each in (first, second)}) == 2
        upload = host.run("code\n" + "".join(f"c{number}\n" for number in range(20)))
        assert (upload.created, host.undo(upload).deleted) == (20, 20)
        # Nothing of ours stays on a connection, for the pooler's next client to meet.
        left = (
            "SELECT name FROM pg_settings WHERE source = 'session' AND name != 'application_name' "
            "UNION SELECT name FROM pg_prepared_statements "
            "UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'"
        )
        assert host.sql(left) == host.sql(left) == []


def test_without_a_pooler_statements_are_still_prepared(postgres_url):
    with Host(postgres_url) as host:
        assert things(host).services.connection.connection.driver_connection.prepare_threshold is not None


@pytest.mark.parametrize(
    ("platform", "given", "expected"),
    [("darwin", None, "disable"), ("darwin", "require", "require"), ("linux", None, None)],
)
def test_only_macos_is_spared_the_gss_probe_and_the_users_choice_stays(
    monkeypatch, platform, given, expected
):
    monkeypatch.setattr(os, "environ", {"PGGSSENCMODE": given} if given else {})
    monkeypatch.setattr(sys, "platform", platform)
    PostgreSQL.before_forking()
    assert os.environ.get("PGGSSENCMODE") == expected
