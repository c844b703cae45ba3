import datetime as dt
import enum
import uuid
from decimal import Decimal

import pytest
import sqlalchemy as sa

from importer.db.backends import backend_of
from importer.errors import SetupError
from importer.fields import Boolean, Choice, Date, Text
from importer.fields.inference import infer_field
from tests.support.values import column_of, problem_of, value_of

ID = uuid.UUID("123e4567-e89b-12d3-a456-426614174000")
Size = enum.Enum("Size", {"SMALL": 1, "LARGE": 2})


def decorated(impl, read):
    members = {
        "impl": impl,
        "cache_ok": True,
        "process_bind_param": lambda self, value, dialect: value,
        "process_result_value": lambda self, value, dialect: read(value),
    }
    return type("Decorated", (sa.TypeDecorator,), members)()


CENTS = decorated(sa.Integer, lambda cents: Decimal(cents) / 100)


@pytest.mark.parametrize(
    ("type_", "text", "value"),
    [
        (sa.Enum(Size), "small", Size.SMALL),
        (sa.Uuid(as_uuid=False), ID.hex.upper(), str(ID)),
        (sa.types.NullType(), "007", "007"),
        (sa.String().with_variant(sa.Uuid(), "sqlite"), ID.hex, ID),
        (decorated(sa.CHAR(32), uuid.UUID), str(ID), ID),
        (decorated(sa.Integer, Size), "2", Size.LARGE),
        (decorated(sa.String(9), str.lower), "Ab", "Ab"),
        (CENTS, "12.50", Decimal("12.5")),
        (
            decorated(sa.DateTime, lambda naive: naive.replace(tzinfo=dt.UTC)),
            "2024-01-31 09:30",
            dt.datetime(2024, 1, 31, 9, 30, tzinfo=dt.UTC),
        ),
    ],
)
def test_values_have_the_type_that_the_column_binds(type_, text, value):
    found = value_of(infer_field("x", column_of(type_), "sqlite"), text)
    assert (found, type(found)) == (value, type(value))


def test_money_kept_in_cents_takes_no_finer_amount():
    assert problem_of(infer_field("x", column_of(CENTS), "sqlite"), "0.125").code == "too_precise"


def test_json_that_postgresql_would_refuse_is_a_problem():
    cells = ["NaN", "1e999", '"\\u0000"', "[" * 50_000, "{a}"]
    assert len(infer_field("x", column_of(sa.JSON()), "postgresql").convert(cells)[1]) == len(cells)


@pytest.mark.parametrize(
    ("options", "required"),
    [
        ({}, False),
        ({"nullable": False}, True),
        ({"nullable": False, "default": 0}, False),
        ({"nullable": False, "server_default": "0"}, False),
        ({"primary_key": True}, False),
        ({"primary_key": True, "autoincrement": False}, True),
    ],
)
def test_a_column_that_nothing_else_fills_is_required(options, required):
    assert infer_field("x", column_of(sa.Integer(), **options), "sqlite").required is required


@pytest.mark.parametrize(
    "type_", [sa.LargeBinary(), sa.Interval(), sa.PickleType(), sa.ARRAY(sa.LargeBinary)]
)
def test_an_unreadable_type_names_the_cure(type_):
    with pytest.raises(SetupError, match="subclass Field"):
        infer_field("x", column_of(type_), "postgresql")


@pytest.mark.parametrize(
    ("field", "type_", "cure"),
    [
        (Text("x"), sa.Enum("a"), "as Choice"),
        (Date("x"), sa.DateTime(), "as DateTime"),
        (Choice("x"), sa.String(), "Give the field its choices"),
        (Choice("x", ["a", "b"]), sa.Enum("a"), "allows only a"),
    ],
)
def test_a_field_at_odds_with_its_column_names_the_cure(field, type_, cure):
    with pytest.raises(SetupError, match=cure):
        field.fit(column_of(type_), "sqlite")


def test_other_fields_can_fill_text_and_integer_columns():
    assert value_of(Date("x").fit(column_of(sa.Text()), "sqlite"), "31 Jan 2024") == "2024-01-31"
    assert repr(value_of(Boolean("x").fit(column_of(sa.Integer()), "postgresql"), "yes")) == "1"


COLUMNS = {
    "name": ("VARCHAR(4)", "Zoë", "Zoë Z"),
    "role": ("VARCHAR(20) CHECK (role IN ('admin', 'it''s (a:b)'))", "IT'S (A:B)", "boss"),
    "level": ("INTEGER CHECK (level IN (-1, 2, 3))", "2", "4"),
    "flag": ("INTEGER CHECK (flag IN (0, 1))", "yes", "2"),
    "price": ("NUMERIC(6, 2)", "1.204,5", "10000"),
    "ratio": ("REAL", "0.1", "1e400"),
    "active": ("BOOLEAN", "no", "2"),
    "day": ("DATE", "31 Jan 2024", "2024"),
    "seen": ("TIMESTAMP", "2024-01-31 09:30+02:00", "noon"),
    "opens": ("TIME", "9:30 pm", "25:00"),
    "extra": ("JSON", '{"a": [1, true]}', "{"),
}
POSTGRESQL_COLUMNS = {
    "mood": ("mood", "Glad", "meh"),
    "rank": ("small_rank", "7", "40000"),
    "token": ("UUID", ID.hex, "123"),
    "sent": ("TIMESTAMPTZ(0)", "2024-01-31 09:30+02:00", "2024-01-31 09:30:00.5"),
}


def test_reflected_columns_take_their_values_and_give_them_back_unchanged(database_url):
    engine = sa.create_engine(database_url, poolclass=sa.NullPool)
    with engine.begin() as connection:
        columns = dict(COLUMNS)
        if engine.name == "postgresql":
            columns |= POSTGRESQL_COLUMNS
            connection.exec_driver_sql("CREATE TYPE mood AS ENUM ('sad', 'glad')")
            connection.exec_driver_sql("CREATE DOMAIN small_rank AS SMALLINT")
        # A line each, or SQLAlchemy 2.0.30 does not see SQLite's CHECKs.
        definitions = ",\n".join(f"{name} {sql}" for name, (sql, _, _) in columns.items())
        if engine.name == "mysql":
            definitions = definitions.replace(" CHECK", ", CHECK")  # MariaDB does not report a column's own
        connection.exec_driver_sql(f"CREATE TABLE things ({definitions})")
        table = sa.Table("things", sa.MetaData(), autoload_with=connection)
        backend_of(connection).correct_types(table)
        fields = {name: infer_field(name, table.c[name], engine.name) for name in columns}
        values = {name: value_of(fields[name], good) for name, (_, good, _) in columns.items()}
        connection.execute(table.insert(), values)
        stored = connection.execute(table.select()).mappings().one()
    for name, field in fields.items():
        assert field.same(stored[name], values[name]), name
        assert (
            value_of(field.reading_as("point" if name == "price" else None), field.format(stored[name]))
            == values[name]
        )
    assert [name for name, field in fields.items() if not field.convert([columns[name][2]])[1]] == []
