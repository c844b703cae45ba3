"""Seeded histories of a bundle and of its parts alone: two tenants, two sources, other writers, and undo."""

import random
from collections import Counter

import pytest

from importer import Bundle, Lookup, Resource
from importer.uploads import queries as upload_queries
from importer.uploads.upload import OUTCOMES
from tests.model_based.plain_bundle import INVALID, PARTS, REFUSED, Import, PlainBundle, Record
from tests.model_based.test_model import play, stage
from tests.support.real_tables import BY_TENANT, EAST, WEST, create, reflected, refuse_at_import
from tests.support.workbooks import workbook

pytestmark = pytest.mark.slow

SEEDS = range(2)
IDS = ["1", "2", "3"]  # they overlap with the tables' own ids
SIZES = [1, 2] * 5 + [INVALID, REFUSED]


class History:
    def __init__(self, host, seed):
        self.host, self.random, self.model, self.undoable = host, random.Random(seed), PlainBundle(), []
        dialect = host.db.engine.name
        id = "id $id" + " AUTOINCREMENT" * (dialect == "sqlite" and seed % 2)  # without it, ids are reused
        for part, parent in PARTS.items():
            refers = f", FOREIGN KEY (parent_id) REFERENCES {parent} (id) ON DELETE CASCADE" if parent else ""
            columns = "tenant VARCHAR(9), name VARCHAR(20) NOT NULL, size INTEGER, parent_id INTEGER"
            create(host, f"CREATE TABLE {part} ({id}, {columns}{refers})")
            refuse_at_import(host, f"NEW.size = {REFUSED}", part)
        resources = [
            Resource(
                part,
                table=reflected(host, part),
                source_id=True,
                fields=["name", "size", *([Lookup("parent", by="source_id")] if parent else [])],
                modes=["upsert"],
                scope=BY_TENANT,
                chunk_size=self.random.choice([1, 2, 50]),
            )
            for part, parent in PARTS.items()
        ]
        host.mount(Bundle("crm", parts={part: part for part in reversed(PARTS)}), *resources)

    def _rows(self, part, source):
        ids = self.random.sample(IDS, self.random.randint(1, 3))
        return [
            {
                "id": id,
                "name": f"{part} {source}{id}{self.random.choice('aab')}",
                "size": self.random.choice(SIZES),
                "parent": self.random.choice([*IDS, *IDS, None]) if PARTS[part] else None,
            }
            for id in [*ids, *self.random.choices(ids, k=self.random.random() < 0.3)]
        ]

    def _stage(self, job, actor):
        tables = {}
        for part, rows in job.sheets.items():
            header = ["id", "name", "size", *(["parent"] if PARTS[part] else [])]
            tables[part] = [header, *([str(row[name] or "") for name in header] for row in rows)]
        reading = {"source": job.origin[1]}
        if len(tables) == 1:
            ((part, lines),) = tables.items()
            return stage(self.host, lines, resource=part, actor=actor, reading=reading)
        reading["skip_part"] = [part for part in PARTS if part not in tables]
        return self.host.stage(workbook(**tables), actor=actor, reading=reading)

    def _parts(self, upload):
        parts = upload_queries.parts_of(self.host.services.connection, upload.id) or [upload]
        return {part.resource: part for part in parts}

    def imports(self):
        actor, source = self.random.choice([EAST, EAST, WEST]), self.random.choice(["", "", "", "old"])
        chosen = self.random.sample(list(PARTS), self.random.choice([1, 2, 3, 3, 3]))
        job = Import((actor.tenant, source), {p: self._rows(p, source) for p in PARTS if p in chosen})
        upload, left_out = self._stage(job, actor), set()
        while True:
            expected = self.model.review(job, left_out)
            for name, part in self._parts(upload).items():
                found = {
                    verdict: part.tally.count(verdict) for verdict in ("invalid", "duplicate", "left_out")
                }
                valid = part.tally.count("create", "update", "unchanged")
                assert Counter(found, valid=valid) == expected[name], (name, job)
            if self.random.random() < 0.6:
                break
            part = self.random.choice(chosen)
            left_out.add((part, position := self.random.randrange(len(job.sheets[part]))))
            self.host.review(self._parts(upload)[part]).leave_out([position + 2])
            upload = self.host.work(upload)
        upload = self.host.accept(upload)
        outcomes = {
            name: Counter({outcome: part.counts[outcome] for outcome in OUTCOMES})
            for name, part in self._parts(upload).items()
        }
        assert outcomes == self.model.accept(job), job
        if job.written:
            self.undoable.append((upload, job))

    def undoes(self):
        if self.undoable:
            upload, job = self.undoable.pop()
            assert self.host.undo(upload).status == "undone"
            self.model.undo(job)

    def _some_record(self):
        """Pick a record that its tenant and name tell from the others. Return it, and how to find it."""
        names = Counter((record.tenant, record.values["name"]) for record in self.model.records)
        unique = [record for record in self.model.records if names[record.tenant, record.values["name"]] == 1]
        record = self.random.choice(unique) if unique else None
        return record, record and f"tenant = '{record.tenant}' AND name = '{record.values['name']}'"

    def edits(self):
        record, where = self._some_record()
        if record:
            record.values["size"] = 7
            self.host.sql(f"UPDATE {record.part} SET size = 7 WHERE {where}")

    def replaces(self):
        """Somebody deletes a record, and adds an unrelated one, which may get its id."""
        record, where = self._some_record()
        restored = [before for _, job in self.undoable for _, _, before in job.written if before]
        if not record or self.model.is_referred_to(record) or any(record in b.values() for b in restored):
            return
        name = f"by hand {self.random.randrange(10**6)}"
        self.model.records.remove(record)
        self.model.records.append(
            Record(record.part, record.tenant, {"name": name, "size": None, "parent": None})
        )
        self.host.sql(f"DELETE FROM {record.part} WHERE {where}")
        self.host.sql(f"INSERT INTO {record.part} (tenant, name) VALUES ('{record.tenant}', '{name}')")

    def compare(self):
        def described(record):
            return record and (record.tenant, record.values["name"], record.values["size"])

        for part, parent in PARTS.items():
            stored = self.host.sql(
                f"SELECT a.tenant, a.name, a.size, b.tenant, b.name, b.size FROM {part} a "
                f"LEFT JOIN {parent or part} b ON b.id = a.parent_id"
            )
            assert Counter(stored) == Counter(
                (*described(record), *(described(record.values["parent"]) or [None] * 3))
                for record in self.model.records
                if record.part == part
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_three_tables_and_each_parts_counts_follow_the_model(host, seed):
    history = History(host, seed)
    play(history, {history.imports: 4, history.edits: 1, history.replaces: 2, history.undoes: 1})
