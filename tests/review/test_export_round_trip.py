"""An export that nobody has touched comes back as all unchanged."""

import datetime as dt
import enum
import itertools
import random
import string
import struct
import uuid
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql

from importer import Date, DateTime, Email, Integer, List, Missing, Number, Resource, Text
from tests.support.orders import comes_back_unchanged, exported, problems
from tests.support.real_tables import mount

SEED, RECORDS = 7, 60
PIECES = [*"aZ09 ,;'\"\\=+-@[]{}%\t\n\r", "é", "e\u0301", "\u0303", "\xa0", "\u200b", "😀", "_x0041_"]
AWKWARD_TEXTS = ["", " ", "\\N", "NULL", "null", "#N/A", "4.00638E+12", "007", "[1]", "{a}", '""', "Total"]
Size = enum.Enum("Size", {"small": "S", "large": "L"})


def text(draw):
    if draw.random() < 0.3:
        return draw.choice(AWKWARD_TEXTS)
    return "".join(draw.choices(PIECES, k=draw.randint(1, 6)))


def moment(draw):
    if draw.random() < 0.4:  # both ends of the calendar, and the hour that came twice in Berlin
        edges = ["9999-12-31 23:59:59", "9999-12-31", "0001-01-02", "2024-10-27 00:30", "2024-10-27 01:30"]
        return dt.datetime.fromisoformat(draw.choice(edges))
    return dt.datetime(1850, 1, 1) + dt.timedelta(microseconds=draw.randrange(10**16))


def decimal(draw, digits, scale):
    return Decimal(draw.randint(-(10**digits) + 1, 10**digits - 1) // 10 ** draw.randrange(digits)).scaleb(
        -scale
    )


def double(draw):
    return draw.choice([0.1 + 0.2, 1e22, 5e-300, 4.00638e12, draw.uniform(-1e6, 1e6)])


def single(draw):
    return struct.unpack("f", struct.pack("f", draw.uniform(-1e6, 1e6)))[0]


def document(draw, depth=2):
    makers = [text, double, lambda _: draw.choice([None, True, 1, 10**25])]
    if depth:
        makers += [
            lambda _: [document(draw, depth - 1) for _ in range(draw.randrange(3))],
            lambda _: {text(draw): document(draw, depth - 1) for _ in range(draw.randrange(3))},
        ]
    return draw.choice(makers)(draw)


def list_of(make):
    return lambda draw: [None if draw.random() < 0.2 else make(draw) for _ in range(draw.randrange(4))]


def custom(draw):
    held = {"note": text(draw), "weight": double(draw), "due": moment(draw).date().isoformat()}
    return {key: document(draw, 1) if draw.random() < 0.2 else value for key, value in held.items()}


def columns_for(dialect):
    """Return, by name, each column's type, the function that draws its values, and any declared field."""
    exact = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")
    columns = {
        "name": (sa.String(60), text),
        "essay": (sa.Text(), text),
        "mail": (sa.String(60), lambda draw: draw.choice(["Ann@Example.com", "none", ""]), Email("mail")),
        "small": (sa.SmallInteger(), lambda draw: draw.randint(-32768, 32767)),
        "big": (sa.BigInteger(), lambda draw: draw.randint(-(2**63), 2**63 - 1)),
        "price": (sa.Numeric(12, 3), lambda draw: decimal(draw, 12, 3)),
        "long": (sa.Numeric(28, 10), lambda draw: decimal(draw, 28, 10)),
        "ratio": (sa.Double(), double),
        "rough": (sa.Float(24), single),
        "flag": (sa.Boolean(), lambda draw: draw.random() < 0.5),
        "day": (sa.Date(), lambda draw: moment(draw).date()),
        "clock": (sa.Time(), lambda draw: moment(draw).time().replace(microsecond=0)),
        "plain": (exact, moment),
        "berlin": (exact, moment, DateTime("berlin", timezone="Europe/Berlin")),
        "local": (exact, moment, DateTime("local", stored_timezone="America/New_York")),
        "aware": (
            sa.DateTime(timezone=True),
            lambda draw: moment(draw).replace(microsecond=0, tzinfo=dt.UTC),
            DateTime("aware", timezone="Asia/Tokyo"),
        ),
        "size": (sa.Enum(Size), lambda draw: draw.choice(list(Size))),
        "token": (sa.Uuid(), lambda draw: uuid.UUID(int=draw.getrandbits(128), version=4)),
        "data": (sa.JSON(), document),
        "tags": (sa.JSON(), list_of(text), List("tags")),
        "amounts": (sa.JSON(), list_of(double), List("amounts", of=Number)),
        "typed": (sa.String(60), lambda draw: draw.choice(["007", "7", "n/a"]), Integer("typed")),
    }
    if dialect == "postgresql":
        columns |= {
            "binary_json": (postgresql.JSONB(), document),
            "words": (postgresql.ARRAY(sa.Text()), list_of(text)),
            "counts": (postgresql.ARRAY(sa.Integer()), list_of(lambda draw: draw.randint(-999, 999))),
            "days": (postgresql.ARRAY(sa.Date()), list_of(lambda draw: moment(draw).date())),
        }
    return columns


def test_random_records_of_every_column_type_come_back_unchanged(host):
    columns, draw = columns_for(host.db.engine.dialect.name), random.Random(SEED)
    table = sa.Table(
        "things",
        host.db.metadata,
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("custom", sa.JSON),
        *(sa.Column(name, kind) for name, (kind, *_) in columns.items()),
    )
    fields = [declared[0] if declared else name for name, (_, _, *declared) in columns.items()]
    fields += [Text("note", into="custom"), Number("weight", into="custom"), Date("due", into="custom")]
    host.mount(Resource("things", table=table, key=["id"], fields=["id", *fields], modes=["upsert"]))
    records = [
        {"id": number, "custom": custom(draw)}
        | {name: None if draw.random() < 0.1 else make(draw) for name, (_, make, *_) in columns.items()}
        for number in range(1, RECORDS + 1)
    ]
    host.db.session.execute(table.insert(), records)
    host.db.session.commit()
    assert comes_back_unchanged(host) == RECORDS

    upload = host.stage(exported(host))
    host.review(upload).choose(blanks_clear=[name for name in upload.mapping.sources if name != "id"])
    assert host.work(upload).tally.count("unchanged") == RECORDS


# Each database's own types, with values that SQLAlchemy or a cell cannot express.
OWN_TYPES = {
    "sqlite": {
        "INTEGER": ["'many'", "1.5", "''", "9223372036854775807"],
        "NUMERIC": ["4006381333931", "1e22", "'n/a'", "0.1 + 0.2"],
        "REAL": ["9e999", "4.00638e12", "-0.0"],
        "BOOLEAN": ["2", "'t'", "-1"],
        "DATE": ["'15/06/85'", "45322", "'2024-01-31 09:30'"],
        "DATETIME": ["'2024-01-31T09:30:00Z'", "1706693400", "'2024-01-31'"],
        "TEXT": ["'2-Sep'", "'TP53'", "'19%'", "'a' || char(0) || 'b'"],
    },
    "postgresql": {
        "NUMERIC": ["'NaN'", "'Infinity'", "1e40", "0.12345678901234567890123456789012345"],
        "REAL": ["'-Infinity'", "'NaN'", "1e-45", "4.00638e12"],
        "DATE": ["'infinity'", "'0044-03-15 BC'", "'10000-01-01'", "'0024-01-31'"],
        "TIMESTAMPTZ": ["'-infinity'", "'9999-12-31 23:59:59-08'", "'1890-01-01 00:00:00.000001'"],
        "TIME": ["'24:00'", "'00:00:00.000001'"],
        "CHAR(5)": ["'a'", "''", "' b'"],
        "NUMERIC[]": ["'{1.50,NULL}'", "'{}'", "'{1200,3400}'", "'{1,50}'"],
        "TEXT[]": ["'{{a,b},{c,d}}'", "'[0:1]={a,b}'"],
        "JSONB": ["'null'", "'1e400'", "'0.12345678901234567890123'", "'\"\"'"],
    },
    "mysql": {
        "YEAR": ["0", "1901", "2155"],
        "TINYINT(1)": ["2", "-1", "0"],
        "BIT(1)": ["1", "0"],
        "BIT(12)": ["4095", "0"],
        "BIGINT UNSIGNED": ["18446744073709551615"],
        "INT(5) ZEROFILL": ["417"],
        "DECIMAL(65, 30)": ["0.123456789012345678901234567891"],
        "FLOAT": ["1234567.9", "4.00638e12"],
        "TIME": ["'838:59:59'", "'-01:30'", "'24:00'"],
        "TIMESTAMP(6) NULL": ["'2024-10-27 01:30:00.000001'"],
        "ENUM('', 'a', 'B ')": ["''", "'a'", "'B'"],
    },
}


def test_a_databases_own_types_and_odd_values_come_back_unchanged(host):
    kinds = OWN_TYPES[host.db.engine.dialect.name.replace("mariadb", "mysql")]
    names = [f"value_{letter}" for letter, _ in zip(string.ascii_lowercase, kinds, strict=False)]
    columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, kinds, strict=True))
    rows = list(itertools.zip_longest(*kinds.values(), fillvalue="NULL"))
    inserts = [
        f"INSERT INTO items (sku, {', '.join(names)}) VALUES ('S{number}', {', '.join(row)})"
        for number, row in enumerate(rows)
    ]
    table = f"CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, {columns})"
    mount(host, table, *inserts, fields=["sku", *names])
    assert comes_back_unchanged(host) == len(rows)


DOCUMENTS = "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL UNIQUE, name VARCHAR(9), data JSON)"


@pytest.mark.parametrize(
    ("field", "held", "cell"),
    [
        (Text("note", into="data"), '{"note": ""}', ""),
        (Number("rate", into="data"), '{"rate": 0.12345678901234567890123}', "0.12345678901234567890123"),
        (List("data"), "null", ""),
        ("data", "[0.12345678901234567890123]", "[0.12345678901234567890123]"),
        ("data", '["e\u0301"]', '"[""e\\u0301""]"'),
    ],
)
def test_an_export_shows_what_a_document_really_holds(sqlite_host, field, held, cell):
    host = mount(sqlite_host, DOCUMENTS, fields=["sku", field])
    host.sql("INSERT INTO items (sku, data) VALUES ('A', :held)", held=held)
    assert exported(host).decode().splitlines()[1] == f"2,A,{cell}"
    assert comes_back_unchanged(host) == 1


def test_a_numeric_with_no_scale_is_exported_and_compared_with_all_its_decimals(sqlite_host):
    table = "CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, rate NUMERIC)"
    rates = "INSERT INTO items (sku, rate) VALUES ('A', 0.000000000012), ('B', 7)"
    host = mount(sqlite_host, table, rates, fields=["sku", "rate"])
    assert exported(host).decode().splitlines()[1:] == ["2,A,0.000000000012", "3,B,7"]
    assert host.run("sku,rate\nA,0\nB,7.0\n", mode="upsert").updated == 1


@pytest.mark.parametrize("zones", [{"timezone": "Europe/Berlin"}, {"stored_timezone": "America/New_York"}])
def test_the_calendars_last_moment_is_written_so_that_it_reads_back(zones):
    field = DateTime("until", **zones).fit(sa.Column("until", sa.DateTime), "sqlite")
    never = dt.datetime(9999, 12, 31, 23, 59, 59)
    assert field.convert([field.format(never)]) == ([never], {})


def test_a_stored_value_that_breaks_a_rule_does_not_block_an_edit_beside_it(sqlite_host):
    host = mount(sqlite_host, DOCUMENTS, fields=["sku", "name", "data"])
    host.sql("INSERT INTO items (sku, name, data) VALUES ('A', 'Old', '[0.12345678901234567890123]')")
    assert host.run(exported(host).replace(b"Old", b"New"), mode="upsert").updated == 1
    assert host.sql("SELECT name, data FROM items") == [("New", "[0.12345678901234567890123]")]


def test_a_code_that_a_spreadsheet_rounded_in_an_export_is_still_refused(sqlite_host):
    host = mount(sqlite_host, DOCUMENTS.replace("(9)", "(20)"), fields=["sku", "name"])
    host.sql("INSERT INTO items (sku, name) VALUES ('A', '4006381333931')")
    upload = host.stage(exported(host).replace(b"4006381333931", b"4.00638E+12"), mode="upsert")
    assert problems(host, upload) == {2: ["lost_digits"]}


STAFF = (
    "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL UNIQUE, active BOOLEAN, reason VARCHAR(9))",
    "INSERT INTO items (sku, active, reason) VALUES ('A', TRUE, NULL), ('B', FALSE, 'left')",
)
LEFT = Missing(set={"active": False, "reason": "left"}, restore={"active": True, "reason": None})


@pytest.mark.parametrize("fields", [["sku"], ["sku", "active"]])
def test_a_sync_of_an_untouched_export_leaves_retired_records_retired(host, fields):
    mount(host, *STAFF, fields=fields, missing=LEFT)
    assert comes_back_unchanged(host, sync=True) == 2


def test_a_sync_of_an_export_restores_a_record_whose_cell_says_so(sqlite_host):
    host = mount(sqlite_host, *STAFF, fields=["sku", "active"], missing=LEFT)
    host.run(exported(host).replace(b"B,No", b"B,Yes"), mode="upsert", sync=True)
    assert host.sql("SELECT active, reason FROM items WHERE sku = 'B'") == [(True, None)]
