"""TIMESTAMP and YEAR columns, on a server that is not in UTC."""

import pytest
import sqlalchemy as sa

from importer import DateTime, Resource, SetupError
from importer.undo import log as undo_logs
from tests.support.host import Host
from tests.support.real_tables import create, mount, taken_back

ZONE = "Importer/Test"  # one hour ahead of UTC, and two in the summer of 2024
SPRING, AUTUMN = 1711846800, 1729990800
EVENTS = """CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, seen TIMESTAMP(3) NULL,
    made DATETIME DEFAULT NOW())"""
WINTER, SUMMER = "2024-01-31 09:30:00", "2024-07-31 09:30:00.250000"
# Both are 02:30 on the server's clock.
BEFORE_CHANGE, AFTER_CHANGE = "2024-10-27 00:30:00", "2024-10-27 01:30:00"
MOMENTS = [WINTER, SUMMER, BEFORE_CHANGE, AFTER_CHANGE]


@pytest.fixture
def zoned(mysql, mysql_url, mysql_host):
    """A host whose sessions are in a zone with summer time."""
    with mysql.cursor(database="mysql") as cursor:
        cursor.execute("INSERT IGNORE INTO time_zone VALUES (90001, 'N')")
        cursor.execute("INSERT IGNORE INTO time_zone_name VALUES (%s, 90001)", [ZONE])
        cursor.execute(
            "INSERT IGNORE INTO time_zone_transition_type "
            "VALUES (90001, 0, 3600, 0, 'W'), (90001, 1, 7200, 1, 'S')"
        )
        cursor.execute(
            "INSERT IGNORE INTO time_zone_transition VALUES (90001, %s, 1), (90001, %s, 0)", [SPRING, AUTUMN]
        )
    options = {"connect_args": {"init_command": f"SET time_zone = '{ZONE}'"}}
    with Host(mysql_url, SQLALCHEMY_ENGINE_OPTIONS=options) as host:
        yield host


def in_utc(host):
    found = host.sql(
        "SELECT TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(seen) SECOND FROM items"
    )
    return [str(moment) for (moment,) in found]


def file_of(moments):
    return "sku,seen\n" + "".join(f"{number},{moment}\n" for number, moment in enumerate(moments))


@pytest.mark.parametrize("moments", [[WINTER, SUMMER], MOMENTS], ids=["ordinary", "repeated hour"])
def test_a_timestamp_is_the_files_instant(zoned, bulk, moments):
    host = mount(zoned, EVENTS, bulk=bulk, fields=["sku", "seen"])
    upload = host.run(file_of(moments))
    assert in_utc(host) == moments
    assert host.sql("SELECT @@time_zone") == [(ZONE,)]
    assert host.sql("SELECT DISTINCT ABS(TIMESTAMPDIFF(MINUTE, made, NOW())) < 30 FROM items") == [(1,)]
    exported = host.client().get("/imports/resources/items/export.csv").text
    assert all(moment in exported for moment in moments)
    assert host.run(exported, mode="upsert").unchanged == len(moments)
    assert taken_back(host.undo(upload)) == (len(moments), 0, 0)


def test_undo_puts_the_very_instant_back(zoned, bulk):
    host = mount(zoned, EVENTS, bulk=bulk, fields=["sku", "seen"])
    host.run(file_of(MOMENTS))
    changed = [SUMMER, WINTER, AFTER_CHANGE, BEFORE_CHANGE]
    upload = host.run(file_of(changed), mode="update")
    assert (upload.updated, in_utc(host)) == (4, changed)
    assert taken_back(host.undo(upload)) == (0, 4, 0)
    assert in_utc(host) == MOMENTS


def test_undo_holds_after_the_servers_zone_has_changed(zoned, bulk):
    host = mount(zoned, EVENTS, bulk=bulk, fields=["sku", "seen"])
    host.run(file_of([WINTER]))
    upload = host.run(file_of([SUMMER]), mode="update")
    host.db.session.close()
    sa.event.listen(host.db.engine, "checkout", lambda driver, *_: driver.query("SET time_zone = '-05:00'"))
    assert taken_back(host.undo(upload)) == (0, 1, 0)
    assert in_utc(host) == [WINTER]


@pytest.mark.parametrize("index", ["id $id, UNIQUE (sku, seen)", "PRIMARY KEY (sku, seen)"])
def test_a_timestamp_in_the_key_finds_its_record(zoned, bulk, index):
    table = (
        f"CREATE TABLE items (sku VARCHAR(9), seen TIMESTAMP(3) NOT NULL DEFAULT NOW(3), stock INT, {index})"
    )
    host = mount(zoned, table, bulk=bulk, key=["sku", "seen"], fields=["sku", "seen", "stock"])

    def readings(first):
        return "sku,seen,stock\n" + "".join(f"A,{each},{n}\n" for n, each in enumerate(MOMENTS, first))

    created = host.run(readings(0))
    updated = host.run(readings(10), mode="upsert")
    assert (created.created, updated.updated, in_utc(host)) == (4, 4, MOMENTS)
    assert host.sql("SELECT stock FROM items ORDER BY stock") == [(10,), (11,), (12,), (13,)]
    assert taken_back(host.undo(updated)) == (0, 4, 0)
    assert taken_back(host.undo(created)) == (4, 0, 0)


def test_a_stored_timezone_does_not_shift_a_timestamp(zoned):
    seen = DateTime("seen", timezone="America/New_York", stored_timezone="Europe/Oslo")
    host = mount(zoned, EVENTS, fields=["sku", seen])
    host.run(file_of(["2024-01-31 04:30"]))
    assert in_utc(host) == [WINTER]


def test_an_older_undo_log_is_read_in_the_sessions_zone(zoned):
    host = mount(zoned, EVENTS, fields=["sku", "seen"])
    host.run(file_of([WINTER]))
    upload = host.run(file_of([SUMMER]), mode="update")
    with host.db.engine.begin() as connection:
        (listed,) = undo_logs.list_summaries(connection, upload.id)
        undo_log = undo_logs.read(connection, listed.id)
        ((_, snapshot, before),) = undo_log.updated
        snapshot[1 + undo_log.fields.index("seen")] = "2024-07-31T11:30:00.250000"
        before["seen"] = "2024-01-31T10:30:00"
        undo_logs.rewrite(connection, listed.id, undo_log)
    assert taken_back(host.undo(upload)) == (0, 1, 0)
    assert in_utc(host) == [WINTER]


def test_a_time_outside_the_range_is_not_stored(zoned, bulk):
    host = mount(zoned, EVENTS, bulk=bulk, fields=["sku", "seen"])
    upload = host.run(file_of(["1969-12-31 23:30:00", "9999-12-31 23:30:00", "1970-01-01 00:00:01"]))
    assert list(host.rows(upload, "invalid")) == [2, 3]
    assert in_utc(host) == ["1970-01-01 00:00:01"]


def test_a_year_is_stored_as_it_is_written_or_not_at_all(mysql_host, bulk):
    table = "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, built YEAR)"
    host = mount(mysql_host, table, bulk=bulk, fields=["sku", "built"])
    upload = host.run("sku,built\nA,24\nB,1900\nC,2156\nD,1901\nE,2155\nF,0\n")
    assert (list(host.rows(upload, "invalid")), upload.failed) == ([2, 3, 4], 0)
    assert host.sql("SELECT built + 0 FROM items ORDER BY sku") == [(1901,), (2155,), (0,)]
    exported = host.client().get("/imports/resources/items/export.csv").text
    assert host.run(exported, mode="upsert").unchanged == 3


def declared(host, column):
    """Mount a table that is declared by hand, with a more general type than the database has."""
    id, sku = sa.Column("id", sa.Integer, primary_key=True), sa.Column("sku", sa.String(9), unique=True)
    table = sa.Table("items", sa.MetaData(), id, sku, column)
    return host.mount(Resource("items", table=table, key=["sku"], fields=["sku", column.name]))


def test_a_timestamp_that_is_declared_as_a_datetime_is_refused_with_the_cure(zoned):
    create(zoned, EVENTS)
    host = declared(zoned, sa.Column("seen", sa.DateTime))
    with pytest.raises(SetupError, match=r"Declare it as sqlalchemy\.TIMESTAMP"):
        host.app.extensions["importer"].check()


def test_a_datetime_keeps_the_time_that_it_is_given(zoned):
    create(zoned, EVENTS)
    host = declared(zoned, sa.Column("made", sa.DateTime))
    host.run(f"sku,made\nA,{WINTER}\n")
    assert host.sql("SELECT CONCAT(made) FROM items") == [(WINTER,)]


def test_a_year_that_is_declared_as_an_integer_is_checked_too(mysql_host):
    create(mysql_host, "CREATE TABLE items (id $id, sku VARCHAR(9) UNIQUE, built YEAR)")
    host = declared(mysql_host, sa.Column("built", sa.Integer))
    upload = host.run("sku,built\nA,24\nB,2024\n")
    assert (list(host.rows(upload, "invalid")), upload.created) == ([2], 1)


def test_review_tries_a_check_on_the_local_time(zoned):
    table = EVENTS.replace("made DATETIME", "CHECK (HOUR(seen) >= 2), made DATETIME")
    host = mount(zoned, table, fields=["sku", "seen"])
    good = ["2024-01-31 01:30:00", "2024-07-31 00:30:00", AFTER_CHANGE]
    upload = host.stage(file_of([*good, "2024-01-31 23:30:00"]))
    assert upload.tally.count("invalid") == 1
    assert (host.accept(upload).failed, in_utc(host)) == (0, good)
