"""Which rows are blocked in a file whose rows name each other."""

import random
from collections import Counter
from contextlib import closing

from importer import Lookup
from importer.db.problems import problems_of_rows
from importer.db.row_types import References, WantedName
from importer.lookups.name_graph import CIRCLE
from importer.lookups.name_store import NameStore
from importer.lookups.queries import NamingRow
from importer.lookups.related import MAX_SUGGESTIONS_PER_JOB
from tests.support.host import counts
from tests.support.real_tables import mount

STAFF = """CREATE TABLE staff (id $id, name VARCHAR(20) NOT NULL, manager_id INTEGER,
    FOREIGN KEY (manager_id) REFERENCES staff (id))"""


def staff(host):
    return mount(host, STAFF, table="staff", key=["name"], fields=["name", Lookup("manager", by="name")])


def random_rows(seed):
    """Give each row's key and references, by its number. Rows have a tree's parent, and a plain mentor."""
    chance = random.Random(seed)
    size = chance.randint(1, 12)
    rows = {}
    for number in range(size):
        name = str(number if chance.random() < 0.8 else chance.randrange(size))
        wants = [
            WantedName((field, str(chance.randint(0, size))), "", is_stored=chance.random() < 0.1)
            for field in ("parent", "mentor")
            if chance.random() < 0.4
        ]
        rows[number] = (
            f"key {chance.randrange(size)}",
            References([("parent", name), ("mentor", name)], wants),
        )
    return rows


def reasons_found(rows):
    """Give the field and the matches for which each row is blocked, by its number."""
    with closing(NameStore(["parent"])) as store:
        for number, (key, references) in rows.items():
            store.add([NamingRow(number, key, "create", False, False, references.dump())])
        store.add_faults(store.build_graph().faults())
        return {row.number: (row.reason.field, row.reason.matches) for row in store.findings()}


def names_given(rows):
    return Counter(name for _, references in rows for name in references.gives)


def wants_of(rows):
    return [(number, want) for number, (_, references) in rows.items() for want in references.wants]


def never_given(rows):
    given = names_given(rows.values())
    return [(n, want.name[0], 0) for n, want in wants_of(rows) if not (want.is_stored or given[want.name])]


def without_one_match(rows):
    winners = {key: (key, references) for key, references in reversed(rows.values())}
    given = names_given(winners.values())
    matches = [(n, want.name[0], given[want.name] + want.is_stored) for n, want in wants_of(rows)]
    return [fault for fault in matches if fault[2] != 1]


def in_circles(rows):
    waiting = set(rows)
    for _ in rows:
        written = names_given(rows[number] for number in rows.keys() - waiting)
        waiting = {
            number
            for number, want in wants_of(rows)
            if want.name[0] == "parent" and not (want.is_stored or written[want.name])
        }
    return [(number, "parent", CIRCLE) for number in waiting]


def possible_reasons(rows):
    """Drop the rows with faults, the plainest kind first, and look at the whole file again each time."""
    valid, reasons = dict(rows), set()
    while faults := never_given(valid) or without_one_match(valid) or in_circles(valid):
        reasons.update(faults)
        for number, _, _ in faults:
            valid.pop(number, None)
    # A row that wants two names may be blamed on either, if no valid row is left to give it.
    for number, want in wants_of(rows):
        if number not in valid and not (want.is_stored or names_given(valid.values())[want.name]):
            reasons.add((number, want.name[0], 0))
    return reasons


def test_random_files_have_the_blocked_rows_of_a_plain_model():
    for seed in range(1000):
        rows = random_rows(seed)
        found, possible = reasons_found(rows), possible_reasons(rows)
        assert found.keys() == {number for number, _, _ in possible}, seed
        assert {(number, *reason) for number, reason in found.items()} <= possible, seed


def test_each_row_that_takes_over_a_key_can_block_the_winner_of_the_next_key():
    def row(key, gives, *wants):
        wanted = [WantedName(("mentor", name), name, is_stored=False) for name in wants]
        return key, References([("mentor", gives)], wanted)

    rows = []
    for step in range(5):
        winner = row(f"key {step}", f"winner {step}", f"name {step}")
        rows += [winner, row(f"key {step}", f"name {step + 1}"), row(f"other {step}", f"name {step + 1}")]
    not_found, ambiguous = ("mentor", 0), ("mentor", 2)
    assert reasons_found(dict(enumerate(rows))) == {0: not_found} | dict.fromkeys([3, 6, 9, 12], ambiguous)


def test_a_chain_of_several_batches_is_blocked_from_its_head(host, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 3)
    chain = "".join(f"P{n},P{n + 1}\n" for n in range(10))
    upload = staff(host).stage(f"name,manager\n{chain}Ana,Bo\nBo,\n")
    assert counts(upload) == {"total": 12, "valid": 2, "invalid": 10}
    values = {number: row.problems[0].value for number, row in host.rows(upload, "invalid").items()}
    assert values == {n + 2: f"P{n + 1}" for n in range(10)}


def test_the_row_that_wins_a_key_decides_which_name_other_rows_can_use(host):
    fields = ["id", "name", Lookup("manager", by="name")]
    mount(host, STAFF, table="staff", key=["id"], fields=fields)
    upload = host.stage("id,name,manager\n1,Ana,\n1,Anna,\n2,Bo,Ana\n3,Cy,Anna\n")
    assert list(host.rows(upload, "invalid")) == [5]
    host.review(upload).choose(last_wins=True)
    assert list(host.rows(host.work(upload), "invalid")) == [4]


def test_a_misspelt_name_gets_a_suggestion_before_the_many_rows_that_it_blocks(sqlite_host):
    host = staff(sqlite_host)
    host.run("name,manager\nMargaret,\n")
    chain = "".join(f"P{n},P{n + 1}\n" for n in range(MAX_SUGGESTIONS_PER_JOB))
    upload = host.stage(f"name,manager\n{chain}P{MAX_SUGGESTIONS_PER_JOB},Margret\n")
    last = MAX_SUGGESTIONS_PER_JOB + 2
    (problem,) = problems_of_rows(host.db.session.connection(), upload.id, [last])[last]
    assert problem.suggestion == "Margaret"


def test_a_reference_that_a_transform_fills_in_only_some_batches_is_followed(host, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 20)

    def transform(values, context):
        return values | {"manager_id": 999} if values["id"] == 1 else values

    mount(host, STAFF, table="staff", key=["id"], fields=["id", "name"], transform=transform)
    upload = host.stage("id,name\n" + "".join(f"{number},N{number}\n" for number in range(1, 51)))
    assert list(host.rows(upload, "invalid")) == [2]
