"""A row reads the same in its block as when it is loose, and only unusual rows become loose."""

import random
from unittest.mock import patch

import pytest

from importer import Lookup, Missing
from importer.db import digests
from importer.db import rows as row_store
from importer.review import rows as shown_rows
from importer.review.queries import TABS, Selection
from tests.support.host import counts
from tests.support.real_tables import ITEMS, mount, refuse_at_import

VIEWS = ["all", "report", "edited", *TABS, "verdict:valid", "verdict:invalid", "verdict:duplicate"]
OUTCOME_VIEWS = [f"outcome:{name}" for name in ("created", "updated", "unchanged", "skipped", "failed")]
NAMES = ["Zoë", "zoe", "ZOE Ng", "back\\slash", 'say "so"', "two\nlines", "tab\there", "", "x" * 50]


def loose(host):
    return [number for (number,) in host.sql("SELECT number FROM importer_rows ORDER BY number")]


def random_file(chance):
    """With blank lines, repeated keys, blank keys and bad cells."""
    lines = ["sku,name,stock"]
    for _ in range(30):
        name = chance.choice(NAMES).replace('"', '""')
        sku = chance.choice([f"K{chance.randrange(60)}"] * 9 + [""])
        lines.append(
            "\n" * (chance.random() < 0.1) + f'{sku},"{name}",{chance.choice([1, 1, 2, "many", "few"])}'
        )
    return "\n".join(lines)


def every_page(host, upload, views):
    """Page through each view, problem group and search, both ways."""
    upload = host.services.load_upload(upload.id)
    selections = [*map(Selection, views), *(Selection(group=group) for group in upload.tally.groups)]
    selections += [Selection(search=text) for text in ("zoë", "\\s", '"so', "o\nl", "nowhere")]
    selections += [Selection("invalid", search="zoe"), Selection(group=upload.tally.groups[0], search="zoe")]
    return [
        shown_rows.page(host.services, upload, selection, limit=4, **place)
        for selection in selections
        for place in ({}, {"after": 13}, {"before": 22})
    ]


def loosen_all(host, upload):
    with host.services.write_transaction() as connection:
        row_store.loosen(connection, upload.id, range(100))
    assert not host.sql("SELECT 1 FROM importer_blocks WHERE upload_id = :id", id=upload.id)


@pytest.fixture
def stocked(host):
    mount(host, ITEMS, missing=Missing({"name": "gone"}, max_share=1))
    host.sql("INSERT INTO items (sku, stock) VALUES " + ", ".join(f"('K{n}', 1)" for n in range(0, 60, 2)))
    with patch("importer.pipeline.stage.BATCH_ROWS", 7):
        yield host


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"mode": "upsert", "sync": True})])
def test_review_shows_the_same_whether_or_not_the_rows_are_loose(stocked, seed, options):
    host = stocked
    upload = host.stage(random_file(random.Random(seed)), **options)
    assert 0 < len(loose(host)) < upload.total
    in_blocks = every_page(host, upload, VIEWS)
    loosen_all(host, upload)
    assert every_page(host, upload, VIEWS) == in_blocks

    host.review(upload).bring_all_back()  # which counts everything again
    assert host.work(upload).tally == upload.tally


def test_outcomes_are_the_same_whether_or_not_the_rows_are_loose(stocked):
    host = refuse_at_import(stocked, "NEW.stock = 2")
    upload = host.accept(host.stage(random_file(random.Random(2)), mode="upsert"), tuning={"chunk_size": 3})
    assert upload.created and upload.updated and upload.failed
    in_blocks = every_page(host, upload, OUTCOME_VIEWS)
    loosen_all(host, upload)
    assert every_page(host, upload, OUTCOME_VIEWS) == in_blocks


def test_a_row_becomes_loose_only_when_something_happens_to_it(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.stage.BATCH_ROWS", 3)
    upload = mount(host, ITEMS).stage("sku,stock\nA,1\nB,many\nC,1\nD,1\nA,1\nE,1\nF,0\n")
    assert loose(host) == [2, 6]  # they share a key

    host.review(upload).edit_cell(5, 0, "E")
    assert loose(host) == [2, 5, 6, 7]
    assert host.rows(upload)[7].repeats == 5

    upload = refuse_at_import(host, "NEW.stock = 0").accept(host.work(upload))
    assert loose(host) == [2, 5, 6, 7, 8]
    assert (upload.created, upload.failed) == (3, 1)


def test_an_edit_finds_the_row_of_another_block_that_has_its_unique_value(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.stage.BATCH_ROWS", 2)
    mount(host, "CREATE TABLE items (id $id, sku VARCHAR(9), name VARCHAR(9) UNIQUE, stock INTEGER)")
    upload = host.stage("sku,name\nA,Anvil\nB,Bolt\nC,Clamp\nD,Drill\n")
    assert loose(host) == []
    host.review(upload).edit_cell(2, 1, "Drill")
    assert [problem.code for problem in host.rows(upload)[5].problems] == ["not_unique"]


def test_warnings_about_new_records_stay_in_the_block_and_still_let_the_import_create_them(host):
    mount(
        host,
        "CREATE TABLE shelves (id $id, name VARCHAR(9))",
        "CREATE TABLE items (id $id, sku VARCHAR(9), shelf_id INTEGER, "
        "FOREIGN KEY (shelf_id) REFERENCES shelves (id))",
        fields=["sku", Lookup("shelf", by="name", create=True)],
    )
    upload = host.run("sku,shelf\nA,Top\nB,Top\nC,Low\n")
    assert [(group.value, group.count) for group in upload.tally.groups] == [("Top", 2), ("Low", 1)]
    assert (upload.created, host.sql("SELECT * FROM importer_problems")) == (3, [])


def test_different_keys_with_one_hash_are_not_repeats(sqlite_host):
    assert digests.sharing_rows(digests.of_rows([2, 3], ["plumless", "buckeroo"], [None, None])) == {2, 3}
    upload = mount(sqlite_host, ITEMS).run("sku\nplumless\nbuckeroo\n")
    assert counts(upload) == {"total": 2, "valid": 2, "created": 2}


def test_shared_hashes_are_found_across_more_batches_than_fit_in_memory():
    chance = random.Random(0)
    keys = [str(chance.randrange(10**6)) for _ in range(200_000)]
    batches = [
        digests.of_rows(range(start, start + 5000), keys[start : start + 5000], [None] * 5000)
        for start in range(0, len(keys), 5000)
    ]
    found = set().union(*digests.sharing_rows_across(map(digests.pack, batches)))
    first_with = {}
    repeated = {
        n
        for number, key in enumerate(keys)
        if (first := first_with.setdefault(key, number)) != number
        for n in (first, number)
    }
    assert repeated <= found
    assert len(found - repeated) < 100
