"""Undo can be run again for the records that it kept, and tells the host what it took back."""

import pytest

from importer import Lookup, Missing, Resource, Text
from importer.errors import Conflict
from importer.undo.preview import preview
from tests.support.orders import mount_related
from tests.support.real_tables import create, kept

TABLE = "CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, stock INTEGER, gone INTEGER)"
STORED = "SELECT sku, stock, gone FROM items ORDER BY sku"
TEAM = "SELECT teams.name FROM people JOIN teams ON teams.id = team_id"


def shop(host, fields=(), **options):
    create(host, TABLE, "INSERT INTO items (sku, stock) VALUES ('A', 1), ('B', 1), ('C', 1)")
    declared = {"key": ["sku"], "fields": ["sku", "stock", *fields], "modes": ["upsert"], "chunk_size": 2}
    missing = Missing({"gone": 1}, max_share=1)
    return host.mount(Resource("items", table="items", missing=missing, **declared, **options))


def test_a_second_undo_takes_back_only_what_the_first_kept(host):
    upload = shop(host).run("sku,stock\nA,2\nB,2\nD,2\nE,2\n", sync=True)
    host.sql("UPDATE items SET stock = 9 WHERE sku IN ('A', 'D')")
    host.sql("UPDATE items SET gone = 9 WHERE sku = 'C'")
    upload = host.undo(upload)
    assert (upload.deleted, upload.restored, upload.kept) == (1, 1, 3)
    assert (host.undo(upload).kept, list(kept(host, upload))) == (3, [2, 4])
    # B gets the imported value again, but it was restored already, so that is now somebody else's.
    host.sql("UPDATE items SET stock = 2 WHERE sku IN ('A', 'B', 'D')")
    host.sql("UPDATE items SET gone = 1 WHERE sku = 'C'")
    foreseen = preview(host.services, host.services.load_upload(upload.id))
    assert (foreseen.deleted_rows, foreseen.restored_rows, foreseen.reinstated) == ([4], [2], 1)
    upload = host.undo(upload)
    assert host.sql(STORED) == [("A", 1, None), ("B", 2, None), ("C", 1, None)]
    assert (upload.deleted, upload.restored, upload.kept, kept(host, upload)) == (2, 3, 0, {})
    with pytest.raises(Conflict, match="has been undone"):
        host.undo(upload)


def test_after_undo_gets_each_record_once_with_what_became_of_it(host):
    told = []

    def after_undo(rows, context):
        told.extend((row.number, row.outcome, row.record_id, row["sku"], row["stock"]) for row in rows)

    upload = shop(host, after_undo=after_undo).run("sku,stock\nA,2\nB,2\nD,2\n", sync=True)
    host.sql("UPDATE items SET stock = 9 WHERE sku = 'B'")
    host.undo(upload)
    assert sorted(told) == [
        (0, "restored", 3, "C", None),
        (2, "restored", 1, "A", 1),
        (4, "deleted", 4, "D", 2),
    ]
    host.sql("UPDATE items SET stock = 2 WHERE sku = 'B'")
    host.undo(upload)
    assert told[3:] == [(3, "restored", 2, "B", 1)]


def test_a_failed_after_undo_leaves_the_undo_done_and_can_be_retried(host):
    told, outage = [], [ConnectionError("away")] * 2

    def after_undo(rows, context):
        if outage:
            raise outage.pop()
        told.extend(row["sku"] for row in rows)

    upload = host.undo(shop(host, after_undo=after_undo, max_attempts=2).run("sku,stock\nD,2\n"))
    assert (upload.status, upload.deleted, told) == ("undone", 1, [])
    assert "follow-up failed" in host.api("GET", f"/{upload.id}").json["message"]
    upload = host.retry(upload)
    assert (upload.status, upload.message, upload.deleted, told) == ("undone", "", 1, ["D"])


def test_both_hooks_get_virtual_fields(host):
    told = []

    def hook(rows, context):
        told.extend((row.outcome, row["greeting"]) for row in rows)

    shop(host, [Text("greeting", virtual=True)], after_commit=hook, after_undo=hook)
    host.undo(host.run("sku,greeting\nD,Hello\n"))
    assert told == [("created", "Hello"), ("deleted", "Hello")]


def test_a_second_undo_does_not_take_a_new_record_for_one_that_was_deleted(host):
    upload = shop(host).run("sku,stock\nD,2\n")
    host.sql("DELETE FROM items WHERE sku = 'D'")
    assert host.undo(upload).kept == 1
    host.sql("INSERT INTO items (id, sku, stock) VALUES (4, 'D', 2)")
    assert (host.undo(upload).deleted, host.sql(STORED)[3]) == (0, ("D", 2, None))


def test_a_record_that_a_lookup_created_is_kept_once_somebody_has_edited_it(host, bulk):
    mount_related(
        host,
        "CREATE TABLE teams (id $id, name VARCHAR(9), budget INTEGER)",
        "CREATE TABLE people (id $id, team_id INTEGER, FOREIGN KEY (team_id) REFERENCES teams (id))",
        table="people",
        bulk=bulk,
        fields=[Lookup("team", by="name", create=True)],
        modes=["create"],
    )
    upload = host.run("team\nRed\nBlue\n")
    host.sql("UPDATE teams SET budget = 500 WHERE name = 'Red'")
    assert (host.undo(upload).deleted, host.sql("SELECT name, budget FROM teams")) == (2, [("Red", 500)])


def moved_to_blue(host, teams):
    """Import a file that moves Al from the team Red to Blue."""
    mount_related(
        host,
        "CREATE TABLE teams (id $id, name VARCHAR(9))",
        "CREATE TABLE people (id $id, name VARCHAR(9), team_id INTEGER, "
        "FOREIGN KEY (team_id) REFERENCES teams (id))",
        "INSERT INTO teams (name) VALUES " + ", ".join(f"('{team}')" for team in teams),
        "INSERT INTO people (name, team_id) SELECT 'Al', id FROM teams WHERE name = 'Red'",
        table="people",
        key=["name"],
        fields=["name", Lookup("team", by="name")],
    )
    return host.run("name,team\nAl,Blue\n", mode="upsert")


def test_undo_does_not_link_a_record_to_a_stranger_that_got_its_old_links_id(host):
    upload = moved_to_blue(host, ["Blue", "Red"])
    host.sql("DELETE FROM teams WHERE name = 'Red'")
    host.sql("INSERT INTO teams (name) VALUES ('Other')")
    assert (host.undo(upload).kept, host.sql(TEAM)) == (1, [("Blue",)])


def test_undo_links_a_record_to_its_old_team_under_a_new_name(host):
    upload = moved_to_blue(host, ["Red", "Blue"])
    host.sql("UPDATE teams SET name = 'Crimson' WHERE name = 'Red'")
    assert (host.undo(upload).restored, host.sql(TEAM)) == (1, [("Crimson",)])


@pytest.mark.parametrize("column", ["name", "motto"])
@pytest.mark.parametrize(("successor", "team"), [(None, 2), ("Strangers", 1)])
def test_a_plain_foreign_key_does_not_go_back_to_a_reused_id(sqlite_host, column, successor, team):
    host = sqlite_host
    create(
        host,
        f"CREATE TABLE teams (id INTEGER PRIMARY KEY, {column} TEXT)",
        "CREATE TABLE people (id INTEGER PRIMARY KEY, code TEXT UNIQUE, team_id INT REFERENCES teams (id))",
        "INSERT INTO teams VALUES (1, 'Red'), (2, 'Blue')",
        "INSERT INTO people VALUES (1, 'A', 2)",
    )
    host.mount(Resource("people", table="people", key=["code"], fields=["code", "team_id"], modes=["update"]))
    upload = host.run("code,team_id\nA,1\n")
    if successor:
        host.sql("DELETE FROM teams WHERE id = 2")
        host.sql(f"INSERT INTO teams ({column}) VALUES ('{successor}')")
    why = kept(host, host.undo(upload))
    assert host.sql("SELECT team_id FROM people") == [(team,)]
    assert ["replaced by another record" in each for each in why.values()] == [True] * bool(successor)


def test_a_lookup_does_not_go_back_to_an_id_that_is_now_out_of_its_scope(sqlite_host):
    host = sqlite_host
    create(
        host,
        "CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT, shop INT)",
        "CREATE TABLE people (id INTEGER PRIMARY KEY, code TEXT UNIQUE, team_id INT REFERENCES teams (id))",
        "INSERT INTO teams VALUES (1, 'Red', 1), (2, 'Blue', 1)",
        "INSERT INTO people VALUES (1, 'A', 2)",
    )
    fields = ["code", Lookup("team", by="name", scope={"shop": 1})]
    host.mount(Resource("people", table="people", key=["code"], fields=fields, modes=["update"]))
    upload = host.run("code,team\nA,Red\n")
    host.sql("DELETE FROM teams WHERE id = 2")
    host.sql("INSERT INTO teams (name, shop) VALUES ('Blue', 2)")
    assert (host.undo(upload).kept, host.sql(TEAM)) == (1, [("Red",)])
