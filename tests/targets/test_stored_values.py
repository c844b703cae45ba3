"""Whatever a column holds, it is compared without a false conflict, exported, and put back exactly."""

from datetime import timedelta

import pytest

from importer import Email, Field
from importer.review.export import Listing
from tests.support.host import ANA, counts
from tests.support.real_tables import BY_TENANT, EAST, ITEMS, mount, only_on, taken_back

ODD = [
    ("postgresql", "JSONB", """'{"rate": 0.12345678901234567890123}'""", "[1]"),
    ("postgresql", "JSON", """'{"b": 1,   "a": 123456789012345678901234567890}'""", "[1]"),
    ("postgresql", "JSONB", "'null'", "[1]"),
    ("postgresql", "JSONB", "NULL", "[1]"),
    ("postgresql", "DATE", "'infinity'", "2030-01-31"),
    ("postgresql", "DATE", "'0044-03-15 BC'", "2030-01-31"),
    ("postgresql", "TIMESTAMPTZ", "'-infinity'", "2030-01-31 09:00"),
    ("postgresql", "TIME", "'24:00'", "09:00"),
    ("postgresql", "NUMERIC", "'NaN'", "1.5"),
    ("postgresql", "FLOAT", "'NaN'", "1.5"),
    ("postgresql", "REAL", "'Infinity'", "1.5"),
    ("sqlite", "JSON", "'[123456789012345678901234567890,  0.12345678901234567890123]'", "[1]"),
    ("sqlite", "JSON", "'null'", "[1]"),
    ("sqlite", "JSON", "'not JSON'", "[1]"),
    ("sqlite", "DATE", "''", "2030-01-31"),
    ("sqlite", "DATE", "20300130", "2030-01-31"),
    ("sqlite", "DATETIME", "'2025-03-01T09:00'", "2030-01-31 09:00"),
    ("sqlite", "NUMERIC(5, 2)", "1.005", "1.5"),
    ("sqlite", "NUMERIC(5, 2)", "'n/a'", "1.5"),
    ("sqlite", "FLOAT", "9e999", "1.5"),
    ("sqlite", "INTEGER", "'many'", "1"),
    ("sqlite", "BOOLEAN", "2", "no"),
    ("sqlite", "TEXT", "x'ff00'", "words"),
]


@pytest.mark.parametrize(("database_url", "kind", "stored", "cell"), ODD, indirect=["database_url"])
def test_an_odd_value_is_exported_replaced_and_restored(host, bulk, kind, stored, cell):
    table = f"CREATE TABLE items (id $id, sku TEXT UNIQUE, name TEXT, odd {kind})"
    rows = f"INSERT INTO items (sku, odd) VALUES ('A', {stored}), ('B', {stored})"
    mount(host, table, rows, bulk=bulk, fields=["sku", "name", "odd"])
    exact = (
        f"SELECT name, {'quote(odd)' if host.db.engine.name == 'sqlite' else 'CAST(odd AS TEXT)'} FROM items"
    )
    before = host.sql(exact)
    assert b"".join(Listing(host.services, "items", ANA, {}).as_csv()).count(b"\n") == 3
    upload = host.run(f"sku,name,odd\nA,,{cell}\nB,Bolt,\n", mode="update")
    assert (upload.updated, host.sql(exact + " WHERE sku = 'A'") != before[:1]) == (2, True)
    assert (taken_back(host.undo(upload)), host.sql(exact)) == ((0, 2, 0), before)


@pytest.mark.parametrize(
    ("database_url", "kind", "stored", "cell"),
    [odd for odd in ODD if odd[0] == "sqlite"],
    indirect=["database_url"],
)
def test_many_odd_values_of_one_tenant_are_replaced_and_restored(host, monkeypatch, kind, stored, cell):
    monkeypatch.setattr("importer.db.backends.sqlite.backend._FEWEST_FOR_DRIVER", 2)
    table = f"CREATE TABLE items (id $id, tenant TEXT, sku TEXT, odd {kind})"
    records = ", ".join(f"('{tenant}', '{sku}', {stored})" for tenant in ("east", "west") for sku in "AB")
    rows = f"INSERT INTO items (tenant, sku, odd) VALUES {records}"
    mount(host, table, rows, fields=["sku", "odd"], scope=BY_TENANT)
    before = host.sql(exact := "SELECT quote(odd) FROM items ORDER BY id")
    upload = host.run(f"sku,odd\nA,{cell}\nB,{cell}\n", mode="update", actor=EAST)
    assert [now != old for now, old in zip(host.sql(exact), before, strict=True)] == [
        True,
        True,
        False,
        False,
    ]
    assert (taken_back(host.undo(upload)), host.sql(exact)) == ((0, 2, 0), before)


@only_on("postgresql")
@pytest.mark.parametrize(
    ("kind", "old", "new"), [("INET", "10.0.0.1/8", "10.0.0.2"), ("INTERVAL", "1 mon", "2 days")]
)
def test_a_type_that_only_the_hosts_field_knows_makes_no_conflict(host, kind, old, new):
    class Raw(Field):
        def parse(self, text):
            return timedelta(int(text[0])) if kind == "INTERVAL" else text

    table = f"CREATE TABLE items (id $id, sku TEXT UNIQUE, odd {kind})"
    mount(host, table, f"INSERT INTO items (sku, odd) VALUES ('A', '{old}')", fields=["sku", Raw("odd")])
    upload = host.run(f"sku,odd\nA,{new}\nB,{new}\n", mode="upsert")
    assert taken_back(host.undo(upload)) == (1, 1, 0)
    assert host.sql("SELECT CAST(odd AS TEXT) FROM items") == [(old,)]


LOOSE = "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"


@pytest.mark.parametrize(
    ("database_url", "column", "more"),
    [
        ("sqlite", "TEXT COLLATE NOCASE UNIQUE", []),
        ("sqlite", "TEXT", ["CREATE UNIQUE INDEX by_sku ON items (sku COLLATE NOCASE)"]),
        ("sqlite", "TEXT", ["CREATE UNIQUE INDEX by_sku ON items (lower(sku))"]),
        ("postgresql", "CITEXT UNIQUE", []),
        ("postgresql", "TEXT COLLATE loose UNIQUE", []),
        ("postgresql", "TEXT", ["CREATE UNIQUE INDEX by_sku ON items (lower(sku))"]),
    ],
    indirect=["database_url"],
)
def test_keys_match_as_their_column_does(host, bulk, column, more):
    types = ["CREATE EXTENSION citext", LOOSE] * (host.db.engine.name == "postgresql")
    table = ITEMS.replace("VARCHAR(20) NOT NULL UNIQUE", column)
    mount(host, *types, table, *more, "INSERT INTO items (sku) VALUES ('Anvil')", bulk=bulk)
    upload = host.run("sku,stock\nANVIL,1\ntea,1\nTEA,2\n", mode="upsert")
    assert (upload.updated, upload.created, upload.counts["duplicate"], upload.counts["failed"]) == (
        1,
        1,
        1,
        0,
    )
    assert taken_back(host.undo(upload)) == (1, 1, 0)


@only_on("sqlite", "postgresql")
def test_keys_that_differ_in_case_stay_apart_where_the_column_minds_it(host):
    assert mount(host, ITEMS).run("sku\ntea\nTEA\nteá\n").created == 3


@only_on("sqlite")
@pytest.mark.parametrize("constraint", ["UNIQUE", "PRIMARY KEY"])
@pytest.mark.parametrize(
    "stored", ["2025-03-01 00:00:00", "2025-03-01T00:00:00.000Z", "2025-03-01 00:00", "2025-03-01"]
)
def test_a_time_is_found_however_it_was_stored(host, constraint, stored):
    table = f"CREATE TABLE items (starts DATETIME {constraint}, stock INTEGER)"
    mount(
        host, table, f"INSERT INTO items VALUES ('{stored}', 1)", key=["starts"], fields=["starts", "stock"]
    )
    upload = host.run("starts,stock\n2025-03-01 00:00,5\n", mode="upsert")
    assert host.sql("SELECT * FROM items") == [(stored, 5)]
    assert taken_back(host.undo(upload)) == (0, 1, 0)


@only_on("sqlite", "postgresql")
@pytest.mark.parametrize("index", [[], ["CREATE INDEX by_email ON items (lower(email))"]])
def test_emails_in_mixed_case_are_found(host, index):
    stored = ["Twin@x.com", "TWIN@x.com", "twiN@x.com", "tWin@x.com", "Ana@x.com", "Émile@x.com", "bo@x.com"]
    rows = "INSERT INTO items (email) VALUES " + ", ".join(f"('{each}')" for each in stored)
    table = "CREATE TABLE items (id $id, email TEXT, stock INTEGER)"
    mount(host, table, rows, *index, key=["email"], fields=[Email("email"), "stock"])
    upload = host.run("email,stock\nana@x.com,1\némile@x.com,1\nBO@x.com,1\n", mode="upsert")
    assert counts(upload) == {"total": 3, "valid": 3, "updated": 3}


@only_on("sqlite", "postgresql")
@pytest.mark.parametrize("id", ["id $id, ", ""])
def test_a_capital_beyond_ascii_is_found_for_a_later_batch(host, monkeypatch, id):
    monkeypatch.setattr("importer.pipeline.stage.BATCH_ROWS", 1)
    rows = "INSERT INTO items (email) VALUES ('Ana@x.com'), ('Émile@x.com'), ('Bo@x.com')"
    table = f"CREATE TABLE items ({id}email TEXT, stock INTEGER)"
    mount(host, table, rows, key=["email"], fields=[Email("email"), "stock"], chunk_size=1)
    upload = host.run("email,stock\nana@x.com,1\némile@x.com,1\nbo@x.com,1\n", mode="upsert")
    assert counts(upload) == {"total": 3, "valid": 3, "updated": 3}


@pytest.mark.parametrize(("kind", "cell"), [("CHAR(6)", "k{}"), ("FLOAT", "{}.5")])
def test_a_wide_composite_key_of_any_type_fits_a_full_chunk(host, kind, cell):
    names = list("abcdefgh")
    columns = ", ".join(f"{name} {kind}" for name in names)
    table = f"CREATE TABLE items ({columns}, PRIMARY KEY ({', '.join(names)}))"
    file = "\n".join(",".join(line) for line in [names, *([cell.format(n)] * 8 for n in range(4200))])
    upload = mount(host, table, key=names, fields=names).run(file)
    assert (upload.created, host.stage(file).counts["duplicate"], host.undo(upload).deleted) == (
        4200,
        4200,
        4200,
    )
