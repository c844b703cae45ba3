"""Review finds what the table's CHECKs and unique indexes would refuse, and the import then agrees."""

import random
import re

import pytest
import sqlalchemy as sa

from importer import Lookup, Missing, Refused, Resource
from tests.support.real_tables import (
    BY_TENANT,
    EAST,
    create,
    is_mysql_itself,
    mount,
    only_on,
    reasons,
    trigger,
)

ITEMS = (
    "CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, barcode VARCHAR(13),"
    " low INTEGER DEFAULT '0', high INTEGER, {})"
)
FIELDS = ["sku", "barcode", "low", "high"]
UNIQUE_BARCODES = ITEMS.format("UNIQUE (barcode)")
IN_ORDER = ITEMS.format("CONSTRAINT in_order CHECK (low <= high)")
ANVIL = "INSERT INTO items (sku, barcode, low, high) VALUES ('A', '111', 1, 5)"
TAKEN = "Another record already has this Barcode, which must be unique."
BARCODES = "SELECT sku, barcode FROM items ORDER BY sku"


def items(host, *statements, **options):
    return mount(host, *statements, **{"fields": FIELDS, "modes": ["upsert"]} | options)


def invalid(host, upload):
    rows = host.rows(upload)
    return {number: row.problems[0].message for number, row in rows.items() if row.verdict == "invalid"}


def refused(host, file, **options):
    """Give the rows that Review finds invalid, having seen that the import takes all the others."""
    upload = host.stage(file, **options)
    found = invalid(host, upload)
    assert reasons(host, host.accept(upload)).items() >= found.items()
    assert [row.number for row in host.rows(upload).values() if row.outcome == "failed"] == list(found)
    return found


def test_a_second_unique_column_is_checked_against_the_table_and_the_file(host, bulk):
    items(host, UNIQUE_BARCODES, ANVIL, bulk=bulk)
    assert refused(host, "sku,barcode\nA,111\nB,111\nC,222\nD,222\nE,\nF,\n") == {
        3: TAKEN,
        5: "Row 4 has the same Barcode, which must be unique. Change one of the rows, or leave one out.",
    }


def test_review_writes_nothing_to_find_that_out(host):
    items(host, ITEMS.format("UNIQUE (barcode), CHECK (low <= high)"), ANVIL)
    statements = []
    sa.event.listen(host.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    assert list(invalid(host, host.stage("sku,barcode,low\nA,222,9\nB,111,0\n"))) == [2, 3]
    written = re.findall(
        r"(?:INSERT INTO|UPDATE|DELETE FROM|CREATE \w+) (?!SKIP)(\w+)", "\n".join(statements)
    )
    assert [table for table in written if not table.startswith("importer_")] == []


@pytest.mark.parametrize("chunk_size", [1, 2, 100])
def test_a_value_that_an_earlier_row_frees_is_free(host, chunk_size):
    bolt = "INSERT INTO items (sku, barcode) VALUES ('B', '222')"
    items(host, UNIQUE_BARCODES, ANVIL, bolt, chunk_size=chunk_size)
    assert refused(host, "sku,barcode\nC,111\nB,333\nA,222\nD,111\n") == {2: TAKEN}
    assert host.sql(BARCODES) == [("A", "222"), ("B", "333"), ("D", "111")]


def test_chunks_then_run_one_after_another(host):
    from importer.uploads import actions
    from importer.uploads.context import UploadContext
    from importer.worker.planning import advance

    upload = items(host, UNIQUE_BARCODES, ANVIL, chunk_size=1).stage("sku,barcode\nA,222\nB,111\nC,333\n")
    actions.accept(host.services, upload, upload.actor)
    with host.services.write_transaction():
        advance(UploadContext(host.services, host.services.load_upload(upload.id)))
    assert host.sql("SELECT first_row, last_row FROM importer_chunks WHERE kind = 'import'") == [(2, 4)]


def test_edits_and_left_out_rows_change_the_verdicts(host):
    upload = items(host, UNIQUE_BARCODES, ANVIL).stage("sku,barcode\nA,222\nB,111\nC,222\n")
    assert list(invalid(host, upload)) == [4]
    host.review(upload).leave_out([2])
    assert invalid(host, upload) == {3: TAKEN}
    host.review(upload).leave_out([2], left_out=False)
    host.review(upload).edit_cell(2, 1, "333")
    assert invalid(host, upload) == {}
    assert host.accept(host.services.load_upload(upload.id)).created == 2


def test_a_repeat_of_a_key_claims_nothing_until_it_wins(sqlite_host):
    host = items(sqlite_host, UNIQUE_BARCODES, ANVIL)
    file = "sku,barcode\nB,222\nB,333\nC,333\n" + "D,111\n" * 6 + "D,444\n"
    assert list(refused(host, file)) == [5, 6, 7, 8, 9, 10]
    assert host.sql(BARCODES) == [("A", "111"), ("B", "222"), ("C", "333"), ("D", "444")]


def test_a_row_that_is_invalid_frees_nothing(host):
    items(host, ITEMS.format("UNIQUE (barcode), CHECK (low <= high)"), ANVIL)
    assert list(refused(host, "sku,barcode,low\nA,222,9\nB,111,0\n")) == [2, 3]


@only_on("sqlite", "postgresql")
def test_a_partial_index_on_an_expression(host):
    index = (
        "CREATE UNIQUE INDEX live ON items (lower(barcode) DESC, (high % 10)) WHERE low > 0 AND sku <> ':x%'"
    )
    items(host, ITEMS.format("note TEXT"), index, ANVIL.replace("111", "ab"))
    file = "sku,barcode,low,high\nB,AB,1,15\nC,AB,0,5\nD,AB,1,6\nA,,0,\nE,Ab,2,25\nF,aB,2,35\n"
    assert list(refused(host, file)) == [2, 7]


def test_an_index_on_a_generated_column(host):
    live = "live VARCHAR(13) GENERATED ALWAYS AS (CASE WHEN low > 0 THEN barcode END) STORED, UNIQUE (live)"
    items(host, ITEMS.format(live), ANVIL)
    assert list(refused(host, "sku,barcode,low\nB,111,1\nC,111,\nA,,0\nD,111,3\n")) == [2]


@pytest.mark.parametrize(
    ("database_url", "column", "file"),
    [
        ("sqlite", "code TEXT COLLATE NOCASE UNIQUE", "ab\nAB\ncd\nCd"),
        (
            "sqlite",
            '"code" DATE /* a, (b */ UNIQUE ON CONFLICT REPLACE',
            "2020-01-02\n" * 2 + "2020-01-03\n" * 2,
        ),
        ("postgresql", "code NUMERIC UNIQUE", "1.5\n1.50\n2.5\n2.500"),
        ("postgresql", "code TEXT[] UNIQUE", 'a\na\n"b""\\"\n"b""\\"'),
        ("postgresql", "code JSONB UNIQUE", "[1]\n[ 1 ]\n[2]\n[2]"),
        ("mysql", "code VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE", 'é\\\nE\\\n"c""d"\n"C""D"'),
        ("mysql", "code VARCHAR(9), UNIQUE (code(2))", "abc\nabd\ncde\ncdf"),
        ("mysql", "code TEXT UNIQUE", "ab\nAB\ncd\ncd"),
        ("mysql", "code DECIMAL(5, 2) UNIQUE", "1.5\n1.50\n2.5\n2.50"),
        ("mysql", "code ENUM('a', 'b') UNIQUE", "a\na\nb\nb"),
    ],
    indirect=["database_url"],
)
def test_values_are_equal_where_the_index_holds_them_equal(host, column, file):
    if column == "code TEXT UNIQUE" and is_mysql_itself(host):
        pytest.skip("Only MariaDB indexes the whole of a TEXT.")
    items(host, ITEMS.format(column), fields=["sku", "code"])
    stored, *codes = file.split("\n")[:4]
    assert host.run(f"sku,code\nA,{stored}\n").created == 1
    assert list(refused(host, "sku,code\nB,{}\nC,{}\nD,{}\n".format(*codes))) == [2, 4]


@only_on("postgresql")
def test_blanks_collide_where_the_index_says_so(host):
    if host.db.engine.dialect.server_version_info and host.db.engine.dialect.server_version_info < (15,):
        pytest.skip("NULLS NOT DISTINCT came with PostgreSQL 15")
    items(host, ITEMS.format("UNIQUE NULLS NOT DISTINCT (barcode, high)"), ANVIL.replace("'111'", "NULL"))
    assert list(refused(host, "sku,high\nB,5\nC,6\nD,6\n")) == [2, 4]


@only_on("postgresql")
def test_a_deferrable_constraint_lets_two_records_swap(host):
    bolt = "INSERT INTO items (sku, barcode) VALUES ('B', '222')"
    items(host, ITEMS.format("UNIQUE (barcode) DEFERRABLE INITIALLY DEFERRED"), ANVIL, bolt)
    assert refused(host, "sku,barcode\nA,222\nB,111\n") == {}


def test_an_imported_id_is_checked_like_any_unique_value(host):
    items(host, UNIQUE_BARCODES, ANVIL, fields=["id", "sku"])
    assert list(refused(host, "id,sku\n1,B\n7,C\n7,D\n")) == [2, 4]


def test_another_tenants_value_counts_only_where_the_index_spans_tenants(host):
    table = ITEMS.format("tenant VARCHAR(9), UNIQUE (tenant, barcode), UNIQUE (high)")
    items(host, table, ANVIL, "UPDATE items SET tenant = 'west', sku = 'SECRET'", scope=BY_TENANT)
    assert refused(host, "sku,barcode,high\nB,111,1\nC,222,5\n", actor=EAST) == {
        3: "Another record already has this High, which must be unique."
    }


def test_a_check_sees_stored_values_and_defaults(host, bulk):
    items(host, IN_ORDER, ANVIL, bulk=bulk)
    broken = "This row breaks the rule 'in order' of the database. Check Low and High."
    assert refused(host, "sku,low,high\nA,9,\nB,1,2\nC,3,2\nD,4,\nE,,-1\nF,,0\n") == dict.fromkeys(
        [2, 4, 6], broken
    )


def test_a_check_on_a_column_sees_the_resources_defaults(host):
    apart = "," * is_mysql_itself(host)  # there, a column's own CHECK cannot name another column
    table = ITEMS.format(f"note VARCHAR(9){apart} CHECK (note NOT LIKE '%:)%' AND length(note) > high)")
    items(host, table, fields=[*FIELDS, "note"], defaults={"high": 2})
    broken = "This row breaks a rule of the database. Check High and Note."
    assert refused(host, "sku,note\nA,abc\nB,ab\nC,ab:)\n") == {3: broken, 4: broken}


@only_on("postgresql")
def test_a_check_that_cannot_be_worked_out_refuses_only_its_row(host):
    items(host, ITEMS.format("CHECK (high / low > 1)"))
    assert list(refused(host, "sku,low,high\nA,1,5\nB,0,5\nC,2,9\n")) == [3]


@only_on("postgresql")
def test_a_column_that_a_trigger_sets_is_left_to_the_import(host):
    items(host, IN_ORDER, trigger("INSERT", "NEW.high := greatest(NEW.low, NEW.high);"))
    assert refused(host, "sku,low,high\nA,3,2\n") == {}


@only_on("postgresql")
def test_so_is_an_index_in_which_a_trigger_makes_room(host):
    take_over = trigger("INSERT", "UPDATE items SET barcode = NULL WHERE barcode = NEW.barcode;")
    items(host, UNIQUE_BARCODES, ANVIL, take_over)
    assert refused(host, "sku,barcode\nB,111\n") == {}


def test_a_column_that_the_models_code_sets_is_left_to_the_import(sqlite_host):
    class Item(sqlite_host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        sku = sa.Column(sa.String(9), sa.CheckConstraint("sku <> 'X'"), unique=True)
        name = sa.Column(sa.String(9), sa.CheckConstraint("name = lower(name)"))

        def __init__(self, sku, name):
            self.sku = sku
            self.name = name

        def tidy(self):
            self.name = self.name.lower()

    sa.event.listen(Item, "before_insert", lambda mapper, connection, item: item.tidy())
    host = sqlite_host.mount(Resource("items", model=Item, key=["sku"], fields=["sku", "name"]))
    assert list(refused(host, "sku,name\nA,Anvil\nX,Bolt\n")) == [3]


SHELVES = "CREATE TABLE shelves (id $id, name VARCHAR(9) CHECK (name <> 'Floor'), code VARCHAR(9) UNIQUE)"
SHELVED = ITEMS.format(
    "shelf_id INTEGER, FOREIGN KEY (shelf_id) REFERENCES shelves (id), UNIQUE (shelf_id, high)"
)


def test_records_that_a_lookup_would_create_are_checked_and_count_in_an_index(host):
    items(host, SHELVES, SHELVED, fields=["sku", "high", Lookup("shelf", by="name", create=True)])
    found = refused(host, "sku,shelf,high\nA,Top,1\nB,top,1\nC,Low,1\nD,Floor,2\n")
    assert list(found) == [3, 5]


def test_a_parents_unique_value_is_claimed_once_and_a_conflict_holds_back_its_lines(host):
    shelf = Lookup("shelf", by="name", create=True, fields=["code"])
    items(host, SHELVES, SHELVED, fields=["sku", shelf])
    file = "sku,shelf,code\nA,Top,T\nB,Low,T\nC,Top,T\nD,Low,\nE,Floor,F\n"
    assert list(refused(host, file)) == [3, 5, 6]
    assert host.sql("SELECT name, code FROM shelves") == [("Top", "T")]


def test_a_row_that_names_a_refused_row_is_invalid_too(sqlite_host):
    table = ITEMS.format("part_of_id INTEGER REFERENCES items (id), UNIQUE (barcode)")
    host = items(sqlite_host, table, ANVIL, fields=["sku", "barcode", Lookup("part_of", by="sku")])
    assert list(refused(host, "sku,barcode,part_of\nB,222,C\nC,111,\n")) == [2, 3]


@only_on("postgresql")
def test_a_domain_neither_rounds_nor_cuts_and_its_checks_count(host, bulk):
    domains = (
        "CREATE DOMAIN cash AS NUMERIC(9, 2); CREATE DOMAIN price AS cash CHECK (VALUE > 0);"
        "CREATE DOMAIN tag AS VARCHAR(3)"
    )
    fields = ["sku", "price", "tag"]
    items(host, domains, ITEMS.format("price price, tag tag"), fields=fields, bulk=bulk)
    file = "sku,price,tag\nA,1.25,abc\nB,1.2567,\nC,0,\nD,1,abcd\n"
    assert list(refused(host, file)) == [3, 4, 5]
    assert host.sql("SELECT sku, CAST(price AS text), tag FROM items") == [("A", "1.25", "abc")]


@only_on("postgresql")
def test_so_it_is_in_a_table_that_the_host_reflects_itself(host):
    create(host, "CREATE DOMAIN cash AS NUMERIC(9, 2)", "CREATE TABLE items (id $id, sku TEXT, price cash)")
    table = sa.Table("items", host.db.metadata, autoload_with=host.db.engine)
    host.mount(Resource("items", table=table, fields=["sku", "price"]))
    assert list(refused(host, "sku,price\nA,1.25\nB,1.2567\n")) == [3]
    assert table.c.price.type.name == "cash"


@only_on("postgresql")
def test_nor_does_a_domain_round_under_a_model_that_declares_a_plain_number(host):
    create(host, "CREATE DOMAIN cash AS NUMERIC(9, 2)", "CREATE TABLE item (id $id, price cash)")

    class Item(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        price = sa.Column(sa.Numeric)

    host.mount(Resource("items", model=Item, fields=["price"]))
    assert list(refused(host, "price\n1.25\n1.2567\n")) == [3]


def test_a_rule_that_a_row_comes_to_break_after_review_fails_it_in_plain_words(host, bulk):
    upload = items(host, IN_ORDER, ANVIL, bulk=bulk).stage("sku,low\nA,4\nB,1\n")
    host.sql("UPDATE items SET high = 3")
    assert reasons(host, host.accept(upload)) == {2: "This row breaks the rule 'in order' of the database."}


@pytest.mark.parametrize("seed", range(2))
def test_review_refuses_exactly_what_the_database_would_row_by_row(host, seed):
    table = ITEMS.format("UNIQUE (barcode), UNIQUE (low, high), CHECK (low <= high)")
    items(host, table, table.replace("items", "copies"), bulk=bool(seed), chunk_size=[3, 50][seed])
    draw = random.Random(seed)
    for _ in range(4):
        rows = [
            {
                "sku": sku,
                "barcode": draw.choice("pqrstuvw"),
                "low": draw.randrange(3),
                "high": draw.randrange(4),
            }
            for sku in draw.sample("ABCDEFGH", 7)
        ]
        expected = []
        for number, row in enumerate(rows, 2):
            statement = "INSERT INTO copies (sku, barcode, low, high) VALUES (:sku, :barcode, :low, :high)"
            if host.sql("SELECT 1 FROM copies WHERE sku = :sku", sku=row["sku"]):
                statement = "UPDATE copies SET barcode = :barcode, low = :low, high = :high WHERE sku = :sku"
            try:
                host.sql(statement, **row)
            except sa.exc.DBAPIError:
                expected.append(number)
        file = "\n".join(",".join(map(str, line)) for line in [FIELDS, *(row.values() for row in rows)])
        assert list(refused(host, file)) == expected
        everything = "SELECT sku, barcode, low, high FROM {} ORDER BY sku"
        assert host.sql(everything.format("items")) == host.sql(everything.format("copies"))


def test_a_check_compares_dates_booleans_and_decimals_as_they_are_stored(host, bulk):
    columns = (
        "opens DATE, closes DATE, live BOOLEAN NOT NULL DEFAULT TRUE, price NUMERIC(6, 2),"
        " value NUMERIC(6, 2),"
        " CHECK (closes > opens AND closes < '2100-01-01'), CHECK (NOT live OR price >= value)"
    )
    fields = ["sku", "opens", "closes", "live", "price", "value"]
    items(host, ITEMS.format(columns), fields=fields, bulk=bulk)
    header = ",".join(fields)
    new = "A,2024-01-31,2024-02-01,,10.10,10.1\nB,2024-02-01,2024-02-01,,,\nC,,,no,9,10\nD,,,,9.99,10\n"
    assert list(refused(host, f"{header}\n{new}")) == [3, 5]
    assert list(refused(host, f"{header}\nA,2024-03-01,,,,\nC,,,yes,,\n")) == [2, 3]
    assert refused(host, f"{header}\nA,,2024-03-01,,10.11,\nC,,,yes,10,\n") == {}


def test_a_record_that_a_sync_restores_needs_its_unique_value_back(host):
    columns = (
        "live VARCHAR(13) GENERATED ALWAYS AS (CASE WHEN low > 0 THEN barcode END) STORED, UNIQUE (live)"
    )
    missing = Missing({"low": 0}, restore={"low": 1}, max_share=1)
    retired = "INSERT INTO items (sku, barcode, low) VALUES ('B', '111', 0)"
    items(host, ITEMS.format(columns), ANVIL, retired, fields=["sku", "barcode"], missing=missing)
    assert list(refused(host, "sku,barcode\nA,111\nB,111\n", sync=True)) == [3]
    assert refused(host, "sku,barcode\nA,222\nB,111\n", sync=True) == {}


def test_a_blank_that_clears_a_value_frees_it(host):
    upload = items(host, UNIQUE_BARCODES, ANVIL).stage("sku,barcode\nA,\nB,111\n")
    assert invalid(host, upload) == {3: TAKEN}
    host.review(upload).choose(blanks_clear=["barcode"])
    upload = host.work(upload)
    assert invalid(host, upload) == {}
    host.accept(upload)
    assert host.sql(BARCODES) == [("A", None), ("B", "111")]


def test_a_rule_on_a_column_that_the_database_user_may_not_read_is_left_to_the_import(ordinary_host):
    table = ITEMS.format("UNIQUE (barcode, high), CHECK (low <= high)").replace("$id", "SERIAL PRIMARY KEY")
    ordinary_host.admin(
        table,
        ANVIL,
        "GRANT INSERT, UPDATE, SELECT (id, sku, barcode, low) ON items TO ordinary",
        "GRANT USAGE ON items_id_seq TO ordinary",
    )
    host = items(ordinary_host, fields=["sku", "barcode", "low"])
    upload = host.stage("sku,barcode,low\nA,,9\nB,111,1\n")
    assert (upload.status, invalid(host, upload)) == ("staged", {})
    assert list(reasons(host, host.accept(upload))) == [2]


def test_a_value_that_only_this_time_breaks_a_rule_is_not_replaced_always(sqlite_host):
    host = items(sqlite_host, ITEMS.format("UNIQUE (barcode), CHECK (low <= high)"), ANVIL)
    upload = host.stage("sku,barcode,low,high\nB,111,1,2\nC,,3,2\nD,,1,many\n")
    groups = {group.value: group.id for group in upload.tally.groups}
    for value in ("111", "2"):
        with pytest.raises(Refused, match="every time"):
            host.review(upload).fix_group(groups[value], "replace", "7", always=True)
    host.review(upload).fix_group(groups["many"], "replace", "7", always=True)
    assert list(invalid(host, upload)) == [2, 3]
