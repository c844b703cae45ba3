"""A tree keyed by name and parent, whose rows name each other."""

import random

import pytest
import sqlalchemy as sa

from importer import Lookup, Missing
from tests.support.host import counts
from tests.support.real_tables import mount, reasons

SECTIONS = """CREATE TABLE sections (id $id, name VARCHAR(20) NOT NULL, parent_id INTEGER, place INTEGER,
    UNIQUE (name, parent_id), FOREIGN KEY (parent_id) REFERENCES sections (id))"""
HEADER = "name,parent,place\n"


def sections(host, create=False, **options):
    fields = ["name", Lookup("parent", by="name", create=create), "place"]
    return mount(host, SECTIONS, table="sections", key=["name", "parent"], fields=fields, **options)


def paths(host):
    stored = {id: (name, parent) for id, name, parent in host.sql("SELECT id, name, parent_id FROM sections")}

    def path(id):
        name, parent = stored[id]
        return f"{path(parent)}/{name}" if parent else name

    return sorted(map(path, stored))


@pytest.mark.parametrize(
    "options", [{"bulk": False}, {"chunk_size": 2}, {"chunk_size": 2, "atomic": True}], ids=str
)
def test_a_deep_tree_goes_in_in_any_order_and_again_as_an_upsert(host, options):
    sections(host, **options)
    links = [("L0", ""), *((f"L{n}", f"L{n - 1}") for n in range(1, 9)), *(("Sale", f"L{n}") for n in (0, 8))]
    upload = host.run(HEADER + "".join(f"{name},{parent},1\n" for name, parent in reversed(links)))
    assert counts(upload) == {"total": 11, "valid": 11, "created": 11}
    trunk = ["/".join(f"L{n}" for n in range(depth)) for depth in range(1, 10)]
    assert paths(host) == sorted([*trunk, "L0/Sale", f"{trunk[-1]}/Sale"])

    links += [("New", "L4"), ("Newer", "New"), ("Sale", "")]
    random.Random(1).shuffle(links)
    again = host.run(HEADER + "".join(f"{name},{parent},2\n" for name, parent in links), mode="upsert")
    assert counts(again) == {"total": 14, "valid": 14, "created": 3, "updated": 11}
    assert (host.undo(again).deleted, host.undo(upload).deleted, paths(host)) == (3, 11, [])


def test_a_repeated_branch_is_a_duplicate(host):
    upload = sections(host).run(HEADER + "Shoes,Men,\nMen,,\nShoes,men,\nMen,,\nBoots,Shoes,\n")
    assert upload.counts["duplicate"] == 2
    assert paths(host) == ["Men", "Men/Shoes", "Men/Shoes/Boots"]


def test_review_refuses_circles_and_parents_that_are_missing_or_shared(sqlite_host):
    lines = "Men,,\nWomen,,\nShoes,Men,\nShoes,Women,\nBoots,Shoes,\nA,B,\nB,A,\nC,C,\nD,Nowhere,\nE,D,\n"
    rows = sqlite_host.rows(sections(sqlite_host).stage(HEADER + lines), "invalid")
    assert {number: row.problems[0].code for number, row in rows.items()} == {
        6: "ambiguous",
        7: "circular",
        8: "circular",
        9: "circular",
        10: "not_found",
        11: "not_found",
    }


def test_a_shared_parent_name_is_settled_by_the_record_that_is_under_it(host):
    sections(host, missing=Missing({"place": 0}, max_share=1))
    host.run(HEADER + "Men,,\nWomen,,\nShoes,Men,\nBoots,Shoes,\n")
    file = HEADER + "Men,,\nWomen,,\nShoes,Women,\nShoes,Men,\nBoots,Shoes,5\n"
    assert host.run(file, mode="upsert", tuning={"chunk_size": 1}).updated == 1
    again = host.run(file, mode="upsert", sync=True)
    assert (again.unchanged, again.retired) == (5, 0)


def test_the_rows_under_a_row_that_fails_fail_too(host):
    upload = sections(host, chunk_size=1).stage(HEADER + "C,B,\nB,A,\nA,Top,\nTop,,\nOther,,\n")
    host.sql("INSERT INTO sections (name) VALUES ('Top'), ('Top')")
    upload = host.accept(upload)
    failures = reasons(host, upload)
    assert failures[2] == failures[3] == "The row that it names was not imported."
    assert paths(host) == ["Other", "Top", "Top"]


@pytest.mark.parametrize("blocked", ["Top", "A"])
def test_retry_imports_a_failed_row_and_all_the_rows_under_it(host, blocked):
    refused = {blocked}

    @sa.event.listens_for(
        sections(host, chunk_size=1, bulk=False).services.resources["sections"].model, "before_insert"
    )
    def refuse(mapper, connection, section):
        if section.name in refused:
            raise ValueError("Not now.")

    upload = host.run(HEADER + "C,B,\nB,A,\nA,Top,\nTop,,\n")
    assert upload.counts["failed"] == (4 if blocked == "Top" else 3)
    refused.clear()
    assert host.retry(upload).created == 4
    assert paths(host)[-1] == "Top/A/B/C"


def test_a_lookup_creates_only_the_parents_that_no_row_offers(host):
    upload = sections(host, create=True).stage(
        HEADER + "Shoes,Men,\nHats,Kids,\nMen,All,\nToys,Bad,\nBad,,x\n"
    )
    new = {group.value for group in upload.tally.groups if group.code == "will_create"}
    assert new == {"Kids", "All"}
    upload = host.accept(upload)
    assert paths(host) == ["All", "All/Men", "All/Men/Shoes", "Kids", "Kids/Hats"]
    host.undo(upload)
    assert paths(host) == []
