"""A new row that looks like a record or an earlier row waits for a person, whose choice then binds."""

import random
from dataclasses import replace

import pytest

from importer import Inferred, Lookup, Missing, Refused, Resource, SetupError, Text
from importer.review import error_report
from importer.similar import choices
from importer.uploads.context import UploadContext
from tests.support.many_workers import stage_on_many_workers
from tests.support.orders import mount_related, problems
from tests.support.real_tables import BY_TENANT, EAST, ITEMS, WEST, mount

ACME = "INSERT INTO items (sku, name, stock) VALUES ('A', 'Acme Anvils Ltd', 1)"
FILE = "sku,name,stock\nB,ACME Anvils Limited,5\nC,Brass Bolts,6\nD,Brass Boltz,7\n"
ALL = "SELECT sku, name, stock FROM items ORDER BY sku"


def mount_items(host, *statements, **options):
    return mount(host, *(statements or (ITEMS, ACME)), **{"similar": ["name"]} | options)


def buckets(host, upload):
    return {number: row.bucket for number, row in host.rows(upload).items()}


def choose(host, upload, numbers, choice, **options):
    host.review(upload).choose_similar(numbers, choice, **options)
    return host.work(upload)


def pairs(host, upload):
    return choices.page(UploadContext(host.services, host.work(upload)), 0, 100)


def test_same_record_updates_it_under_its_own_key_and_undo_takes_that_back(host):
    upload = mount_items(host).stage(FILE, mode="upsert")
    assert buckets(host, upload) == {2: "invalid", 3: "create", 4: "invalid"}
    stored, earlier = pairs(host, upload)
    assert stored.other_values == {"sku": "A", "name": "Acme Anvils Ltd", "stock": "1"}
    assert (earlier.earlier_row, earlier.other_values["name"]) == (3, "Brass Bolts")

    upload = choose(host, upload, [2, 4], "same")
    assert buckets(host, upload) == {2: "update", 3: "create", 4: "duplicate"}
    done = host.accept(upload)
    assert host.sql(ALL) == [("A", "ACME Anvils Limited", 5), ("C", "Brass Bolts", 6)]
    host.undo(done)
    assert host.sql(ALL) == [("A", "Acme Anvils Ltd", 1)]


def test_a_choice_follows_the_mode_and_lasts_only_while_the_pair_does(sqlite_host):
    host = mount_items(sqlite_host)
    upload = choose(host, choose(host, host.stage(FILE), [2], "same"), [4], "new")
    assert buckets(host, upload) == {2: "duplicate", 3: "create", 4: "create"}
    host.review(upload).choose(mode="upsert")
    host.review(upload).edit_cell(2, 2, "9")
    assert buckets(host, upload) == {2: "update", 3: "create", 4: "create"}

    host.review(upload).edit_cell(2, 1, "Cogs")
    host.review(upload).edit_cell(4, 1, "Acme Anvil")
    assert buckets(host, upload) == {2: "create", 3: "create", 4: "invalid"}
    host.review(upload).edit_cell(4, 1, "Cogs Inc")
    upload = choose(host, upload, [4], "same")
    host.review(upload).leave_out([2])
    assert buckets(host, upload) == {2: "left_out", 3: "create", 4: "create"}
    with pytest.raises(Refused, match="Row 3 does not look like"):
        choose(host, upload, [3], "same")


def test_rows_that_find_their_record_or_repeat_a_key_are_no_near_duplicates(sqlite_host):
    host = mount_items(sqlite_host, ITEMS, ACME, "INSERT INTO items (sku, name) VALUES ('Z', 'Acme Anvils')")
    file = "sku,name\nA,Acme Anvils\nZ,Cogs\nB,Bolts\nB,Bolts\nC,\nD,\nE,-\nF,?\nG,Cogs Ltd\n"
    assert problems(host, host.stage(file, mode="upsert")) == {5: ["repeats"], 10: ["similar"]}
    assert host.stage("sku,stock\nB,1\nC,1\n").counts["valid"] == 2


def test_a_row_that_a_filter_leaves_out_is_compared_only_once_an_edit_brings_it_in(sqlite_host):
    host = mount_items(sqlite_host)
    upload = host.stage(
        "sku,name,Status\nB,Acme Anvils,Draft\nC,Cogs,Live\n", reading={"only": ["Status=Live"]}
    )
    assert pairs(host, upload) == []
    host.review(upload).edit_cell(2, 2, "Live")
    assert buckets(host, upload)[2] == "invalid"
    host.review(upload).edit_cell(2, 2, "Draft")
    assert pairs(host, upload) == []


def test_only_records_in_scope_count(host):
    table = "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9), name VARCHAR(40), stock INTEGER)"
    mount_items(host, table, scope=BY_TENANT).run("sku,name\nA,Acme Anvils\n", actor=EAST)
    assert host.run("sku,name\nB,Acme Anvils\n", actor=WEST).created == 1
    (pair,) = pairs(host, host.stage("sku,name\nC,Acme Anvils\n", actor=WEST))
    assert pair.other_values["sku"] == "B"


@pytest.mark.parametrize("key", [["sku"], []])
def test_a_table_with_no_primary_key(host, key):
    table = "CREATE TABLE items (sku VARCHAR(9), name VARCHAR(40), stock INTEGER)"
    mode = "upsert" if key else "create"
    upload = mount_items(host, table, ACME, key=key, modes=[mode]).stage(FILE)
    assert pairs(host, upload)[0].other_values["name"] == "Acme Anvils Ltd"
    host.accept(choose(host, choose(host, upload, [2], "same"), [4], "new"))
    assert host.sql("SELECT sku, stock FROM items ORDER BY sku") == [
        ("A", 5 if key else 1),
        ("C", 6),
        ("D", 7),
    ]


def test_several_fields_are_one_name_and_other_values_must_be_equal(sqlite_host):
    host = mount_related(
        sqlite_host,
        "CREATE TABLE teams (id $id, name VARCHAR(9))",
        "CREATE TABLE people (id $id, given VARCHAR(20), family VARCHAR(20), born DATE, "
        "team_id INTEGER REFERENCES teams)",
        "INSERT INTO teams (name) VALUES ('Red'), ('Blue')",
        "INSERT INTO people (given, family, born, team_id) VALUES ('Anna', 'Berg', '1990-03-24', 1)",
        table="people",
        bulk=False,
        modes=["create"],
        fields=["given", "family", "born", Lookup("team", by="name")],
        similar=["family", "given", "born", "team"],
    )
    lines = ["Berg,Ana,24 March 1990,red", "Anna,Berg,1990-03-25,Red", "Anna,Berg,1990-03-24,Blue"]
    assert problems(host, host.stage("\n".join(["given,family,born,team", *lines]))) == {2: ["similar"]}
    assert problems(host, host.stage("given,family\nAnna,Berg\nOlof,Berg\n")) == {2: ["similar"]}


def test_the_transforms_names_are_compared_and_it_gets_the_chosen_record(sqlite_host):
    def transform(values, context, stored):
        stock = values["stock"] + (stored["stock"] if stored else 0)
        return {"sku": values["sku"].upper(), "name": f"{values['maker']} anvils", "stock": stock}

    fields = ["sku", "name", "stock", Text("maker", virtual=True)]
    host = mount_items(sqlite_host, fields=fields, transform=transform)
    host.accept(choose(host, host.stage("sku,maker,stock\nb,Acme,5\n", mode="upsert"), [2], "same"))
    assert host.sql(ALL) == [("A", "Acme anvils", 6)]


@pytest.mark.parametrize("key", [["sku"], []])
def test_same_record_links_a_source_id_or_follows_the_records_own(sqlite_host, key):
    host = mount_items(sqlite_host, source_id=True, key=key, modes=["upsert"])
    host.accept(choose(host, host.stage("Id,sku,name,stock\nx1,B,Acme Anvils,5\n"), [2], "same"))
    assert host.run("Id,stock\nx1,6\n").updated == 1
    host.accept(choose(host, host.stage("Id,sku,name,stock\nx2,C,Acme Anvil,7\n"), [2], "same"))
    assert host.sql("SELECT name, stock FROM items") == [("Acme Anvil", 7)]


def test_a_sync_spares_the_record_that_an_undecided_row_looks_like(sqlite_host):
    host = mount_items(sqlite_host, missing=Missing(set={"stock": 0}, max_share=1))
    upload = host.stage("sku,name\nB,Acme Anvils\n", mode="upsert", sync=True)
    assert upload.missing == 0
    assert choose(host, upload, [2], "same").missing == 0
    assert choose(host, upload, [2], "new").missing == 1


@pytest.mark.parametrize(
    "meanwhile",
    [
        ["DELETE FROM items"],
        ["DELETE FROM items", "INSERT INTO items VALUES (1, 'X', 'Acme Anvils Ltd', 1)"],
        ["UPDATE items SET sku = 'B'"],
    ],
)
def test_same_record_writes_nothing_once_that_record_has_gone(sqlite_host, meanwhile):
    host = mount_items(sqlite_host)
    upload = choose(host, host.stage("sku,name,stock\nB,Acme Anvils,5\n", mode="upsert"), [2], "same")
    for statement in meanwhile:
        host.sql(statement)
    before = host.sql(ALL)
    assert host.accept(upload).failed == 1
    assert host.sql(ALL) == before


def test_a_lookalike_that_is_saved_after_review_fails_its_row(host):
    upload = mount_items(host).stage("sku,name\nB,Acme Anvils\nC,Brass Bolts\nD,Cogs\nE,Dowels\n")
    upload = choose(host, upload, [2], "new")
    host.sql("INSERT INTO items (sku, name) VALUES ('X', 'Brass Bolts Inc'), ('E', 'Dowels')")
    rows = host.rows(host.accept(upload))
    assert [row.outcome for row in rows.values()] == ["created", "failed", "created", "skipped"]
    assert "saved after the review" in rows[3].problems[-1].message


def test_the_profile_remembers_a_choice_for_that_pair_alone(sqlite_host):
    host = mount_items(sqlite_host)
    upload = choose(host, host.stage(FILE, mode="upsert", channel="page"), [2, 4], "same", remember=True)
    host.accept(upload)
    later = host.stage(f"{FILE.replace(',5', ',50')}E,Acme Anvils,1\n", mode="upsert", channel="command")
    assert buckets(host, later) == {2: "update", 3: "unchanged", 4: "duplicate", 5: "invalid"}
    assert "Anvil" not in str(host.sql("SELECT * FROM importer_mappings"))


def test_the_keep_option_takes_each_as_new_with_a_warning(sqlite_host):
    done = mount_items(sqlite_host).run(FILE, reading={"keep": ["similar"]})
    assert done.created == 3
    assert [group.message for group in done.tally.groups if group.warning] == [
        "This looks like the record 'Acme Anvils Ltd'.",
        "This looks like row 3.",
    ]


@pytest.mark.parametrize(
    "options", [{"show_records": False}, {"fields": ["sku", Inferred("name", sensitive=True), "stock"]}]
)
def test_a_hidden_or_sensitive_stored_value_is_neither_stored_nor_shown(sqlite_host, options):
    host = mount_items(sqlite_host, **options)
    upload = host.stage(FILE, channel="page")
    report = b"".join(error_report.as_csv(host.services, upload)).decode()
    assert "looks like a record" in report
    assert "Acme Anvils Ltd" not in f"{report} {pairs(host, upload)} {upload.tally}"
    if "fields" in options:
        with pytest.raises(Refused, match="No profile can remember"):
            choose(host, upload, [2], "same", remember=True)


def test_many_workers_and_small_batches_give_the_same_verdicts(sqlite_host, monkeypatch):
    host, chance = mount_items(sqlite_host), random.Random(0)
    names = ["Acme Anvils", "Brass Bolts", "Bolts, Brass", "Brass Bolt", "Cogs", "Unit 1", "Unit 2"]
    file = "sku,name\n" + "".join(f'K{number},"{names[number % 7]}"\n' for number in range(25))
    alone, shared = host.stage(file), stage_on_many_workers(host, file, chance)
    assert host.rows(shared) == host.rows(alone)
    assert replace(shared.tally, columns={}, sampled=0) == replace(alone.tally, columns={}, sampled=0)
    assert alone.counts["valid"] == 4

    monkeypatch.setattr("importer.similar.search._INLINE_NAMES", 1)
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 3)
    host.review(shared).take_all_similar_as_new()
    assert host.work(shared).counts["valid"] == 25
    first = next(number for number, row in host.rows(shared).items() if row.cells[1] == "Unit 1")
    host.review(shared).edit_cell(first, 1, "Acme Anvils")
    assert host.services.load_upload(shared.id).working
    assert buckets(host, host.work(shared))[first] == "invalid"


def test_a_handlers_rows_are_compared_with_each_other(sqlite_host):
    handled = []
    resource = Resource(
        "mails", fields=["name"], similar="name", handler=lambda values, _: handled.append(values)
    )
    sqlite_host.mount(resource).run("name\nAnn Lee\nLee Ann\n")
    assert handled == [{"name": "Ann Lee"}]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"similar": ["city"]}, "not among its fields"),
        ({"similar": ["note"], "fields": ["sku", Text("note", virtual=True)]}, "no record stores"),
    ],
)
def test_a_field_that_cannot_be_compared_is_refused(sqlite_host, options, reason):
    with pytest.raises(SetupError, match=reason):
        mount_items(sqlite_host, **options).stage("sku\nA\n")
