"""Random files and edits, seeded, on each database."""

import csv
import io
import os
import random

import pytest
import sqlalchemy as sa

from importer import Email, Lookup, Resource
from importer.review import edits
from importer.review.export import Listing
from tests.support.host import ANA

pytestmark = pytest.mark.slow

GOOD = {
    "email": [f"{name}@x.com" for name in ("a", "A", "b", "c", "d", "e", "f", "g")],
    "name": ["Ana", "-5", "=SUM(A1)", "'quoted", "007", 'Zoë, "Z"', "two\nlines", "NA", "_x000D_"],
    "born": ["2020-01-02", "1999-12-31", "1850-06-07", ""],
    "pay": ["1.5", "1.234", "-0.001", "1000", ""],
    "team": ["Sales", "études", "New", ""],
    "boss": ["", "", "a@x.com", "b@x.com", "g@x.com"],
}
BAD = {
    "email": ["bad", ""],
    "name": ["", "x" * 30],
    "born": ["never"],
    "pay": ["lots"],
    "team": ["x" * 30],
    "boss": ["z@x.com"],
}
TABLES = ("person", "team")


@pytest.fixture
def host(host, bulk):
    class Team(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        name = sa.Column(sa.String(20), nullable=False)

    class Person(host.db.Model):
        id = sa.Column(sa.Integer, primary_key=True)
        email = sa.Column(sa.String(100), nullable=False)
        name = sa.Column(sa.String(20), nullable=False)
        born = sa.Column(sa.Date)
        pay = sa.Column(sa.Numeric(10, 3))
        team_id = sa.Column(sa.ForeignKey("team.id"))
        boss_id = sa.Column(sa.ForeignKey("person.id"))

    plain = [Email("email"), "name", "born", "pay", Lookup("team", by="name", create=True)]
    options = {
        "model": Person,
        "key": ["email"],
        "modes": ["create", "update", "upsert"],
        "bulk": bulk,
        "chunk_size": 4,
    }
    return host.mount(
        Resource("tied", fields=[*plain, Lookup("boss", by="email")], **options),
        Resource("plain", fields=plain, **options),
    )


def seeds(host):
    """Return other seeds for each database and way of writing. PROPERTY_SEEDS says how many."""
    database = ["sqlite", "postgresql", "mysql"].index(host.db.engine.name)
    first = 8 * database + 4 * host.services.resources["plain"].bulk
    return range(first, first + int(os.environ.get("PROPERTY_SEEDS") or (2 if database else 4)))


def cell(rng, name):
    return rng.choice(BAD[name] if rng.random() < 0.06 else GOOD[name])


def table(rng, rows):
    return [[cell(rng, name) for name in GOOD] for _ in range(rows)]


def as_csv(lines):
    out = io.StringIO()
    csv.writer(out).writerows([[*GOOD, "other"], *([*line, "x"] if line else [] for line in lines)])
    return out.getvalue()


def start_afresh(host, seed):
    rng = random.Random(seed)
    host.sql("UPDATE person SET boss_id = NULL")
    for name in TABLES:
        host.sql(f"DELETE FROM {name}")
    host.sql("INSERT INTO team (name) VALUES ('Sales'), ('Études')")
    host.run(as_csv(table(rng, 5)))
    return rng, rng.choice(["tied", "plain"])


def contents(host):
    return [host.sql(f"SELECT * FROM {name} ORDER BY id") for name in TABLES]


def test_edits_give_the_verdicts_of_staging_the_edited_file(host, monkeypatch):
    for seed in seeds(host):
        rng, resource = start_afresh(host, seed)
        monkeypatch.setattr(edits, "INLINE_ROWS", rng.choice([1, 100]))
        original = table(rng, 10)
        lines, left_out = [list(line) for line in original], set()
        upload = host.stage(as_csv(lines), resource=resource)
        for _ in range(8):
            at, column, change = rng.randrange(10), rng.randrange(len(GOOD)), rng.random()
            if change < 0.45:
                lines[at][column] = cell(rng, list(GOOD)[column])
                host.review(upload).edit_cell(at + 2, column, lines[at][column])
            elif change < 0.55:
                lines[at][column] = original[at][column]
                host.review(upload).edit_cell(at + 2, column, None)
            elif change < 0.75:
                left_out ^= {at}
                host.review(upload).leave_out([at + 2], at in left_out)
            elif change < 0.85:
                host.review(upload).choose(
                    mode=rng.choice(["create", "update", "upsert"]), last_wins=rng.random() < 0.5
                )
            elif groups := [each for each in upload.tally.groups if each.field not in ("", "email")]:
                group = rng.choice(groups)
                text = rng.choice([each for each in GOOD[group.field] if each])
                for number, row in host.rows(upload).items():
                    if not row.left_out and any(
                        (each.field, each.value) == (group.field, group.value) for each in row.problems
                    ):
                        lines[number - 2][list(GOOD).index(group.field)] = text
                host.review(upload).fix_group(group.id, "replace", text)
            upload = host.work(upload)

        remaining = [[] if at in left_out else line for at, line in enumerate(lines)]
        fresh = host.stage(as_csv(remaining), resource=resource, mode=upload.mode)
        if upload.choices.last_wins:
            host.review(fresh).choose(last_wins=True)
        fresh = host.work(fresh)

        def judged(upload):
            rows = host.rows(upload).values()
            return {
                row.number: (row.bucket, row.repeats, row.problems, row.changes)
                for row in rows
                if not row.left_out
            }

        assert judged(upload) == judged(fresh), seed
        assert (upload.tally.groups, upload.tally.changed) == (fresh.tally.groups, fresh.tally.changed), seed


def test_import_then_undo_restores_the_tables_exactly(host):
    written = 0
    for seed in seeds(host):
        rng, resource = start_afresh(host, seed)
        before = contents(host)
        upload = host.stage(as_csv(table(rng, 12)), resource=resource, mode="upsert")
        host.review(upload).choose(blanks_clear=rng.sample(["born", "pay", "team"], 2))
        planned = host.services.load_upload(upload.id).tally
        upload = host.accept(upload)
        assert (upload.created, upload.updated) == (planned.count("create"), planned.count("update")), seed
        written += upload.created + upload.updated
        assert (host.undo(upload).kept, contents(host)) == (0, before), seed
    assert written > 3 * len(seeds(host))


def test_export_then_import_changes_nothing(host):
    for seed in seeds(host):
        rng, resource = start_afresh(host, seed)
        host.run(as_csv(table(rng, 20)), mode="upsert")
        listing, workbook = Listing(host.services, resource, ANA, {}), io.BytesIO()
        listing.as_xlsx(workbook)
        for content in (b"".join(listing.as_csv()), workbook.getvalue()):
            upload = host.stage(content, resource=resource, mode="upsert")
            assert upload.tally.count("unchanged") == upload.total == len(contents(host)[0]) > 0, seed
