"""Python's values, as rows and as what an upload keeps."""

import enum
import io
import uuid
from datetime import date, datetime, time
from decimal import Decimal

import pytest
import sqlalchemy as sa

from importer import Actor, Integer, Json, Lookup, Number, Param, Refused, Resource, Text
from importer.testing import import_file, import_rows


class Size(enum.Enum):
    LARGE = 3


@pytest.fixture
def seen(sqlite_host):
    host, seen = sqlite_host, []
    tags = host.db.Table("tag", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
    fields = [
        Text("name"),
        Number("weight"),
        Json("extra"),
        Lookup("tags", by="name", table=tags, separator=";"),
    ]
    params = [
        Param(Integer("shelf", required=False), choices=lambda context: {1: "Top"}),
        Param(Number("rate", required=False)),
    ]
    host.mount(
        Resource("things", handler=lambda *given: seen.append(given), fields=fields, params=params, scope={})
    )
    host.sql("INSERT INTO tag VALUES (1, 'red'), (2, 'blue')")
    return seen


def test_values_of_any_plain_type_arrive_as_they_were_given(seen):
    row = {"name": Size.LARGE, "weight": 1e-07, "extra": {"a": [True]}, "tags": {"red", "blue"}}
    import_rows("things", [row], params={"shelf": 1, "rate": 1e-07})
    ((values, context),) = seen
    assert values == {"name": "LARGE", "weight": Decimal("1e-07"), "extra": {"a": [True]}, "tags": [2, 1]}
    assert context.params == {"shelf": 1, "rate": Decimal("1e-07")}


@pytest.mark.parametrize(
    ("source", "options", "error", "cause"),
    [
        ([["Ana"]], {}, TypeError, "Row 2 is a list"),
        ([{"name": b"Ana"}], {}, TypeError, "Decode them"),
        (io.StringIO("name\nAna\n"), {}, TypeError, "binary mode"),
        ([{"name": "\ud800"}], {}, Refused, "Row 2 has half of a surrogate pair"),
        ([{"tags": ["red;blue"]}], {}, Refused, "split in two"),
        ([{"name": "Ana"}], {"params": {"shelf": 2}}, Refused, "not one of the choices"),
        ([{"name": "Ana"}], {"actor": Actor(1, "Ana", object())}, TypeError, "Keep a plain value"),
    ],
)
def test_what_cannot_be_kept_is_refused_with_its_cause(seen, source, options, error, cause):
    with pytest.raises(error, match=cause):
        import_file("things", source, **options)


def test_an_actors_id_and_tenant_keep_their_types_in_a_job(seen):
    tenant = [date(2024, 2, 29), datetime(2024, 2, 29, 9, 30), time(9, 30), {"rate": Decimal("1.50")}]
    import_rows("things", [{"name": "Ana"}], actor=Actor(id := uuid.uuid4(), "Ana", [*tenant, Size.LARGE]))
    assert seen[0][1].actor == Actor(id, "Ana", [*tenant, "LARGE"])
