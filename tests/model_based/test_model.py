"""Seeded histories of imports, syncs, row rules, another tenant, the host's writes and undo, on any table.

After each step the table equals a plain model of it, and an upload's counts equal what changed there.
"""

import os
import random
from collections import Counter

import pytest

from importer import Missing
from importer.uploads.upload import VERDICTS
from tests.model_based.plain_table import REFUSED_STOCK, PlainTable
from tests.support.many_workers import stage_on_many_workers
from tests.support.real_tables import BY_TENANT, EAST, WEST, mount, trigger

pytestmark = pytest.mark.slow

SEEDS = range(12)
COLUMNS = ["tenant", "sku", "size", "name", "stock", "note", "state"]
VALUES = {
    "sku": ["A", "B", "C", "D"],
    "size": ["S", "L"],
    "name": ["Anvil", "Bolt", None],
    "stock": [1, 2, None],
    "note": ["fragile", None],  # no field fills it
    "state": ["live", "gone"],
}
SCOPES = [
    {"scope": BY_TENANT},
    {"filter": lambda c: lambda context: c.tenant.in_([context.tenant]), "defaults": BY_TENANT},
]


class History:
    def __init__(self, host, seed):
        self.host, self.random, self.undoable = host, random.Random(seed), []
        # The seed walks through these, so that a few seeds meet every pair.
        primary_key, key = ["none", "id", "natural"][seed % 3], [["sku"], ["sku", "size"]][seed % 2]
        self.values = VALUES | {"size": ["S", "L" if primary_key == "natural" else None]}
        within = self.random.choice([None, "name", key[-1]])
        self.model = PlainTable(key, has_id=primary_key == "id", deletes=seed % 5 in (1, 2, 4), within=within)
        self.is_unique = primary_key == "natural" or seed % 4 < 2
        self.referred = ["id"] if primary_key == "id" else ["tenant", *key] if self.is_unique else []
        mount(
            *(host, *self._tables(primary_key)),
            bulk=primary_key == "none" or self.random.random() < 0.5,
            **self._options(),
            **self.random.choice(SCOPES),
        )

    def _options(self):
        removal = (
            {"delete": True}
            if self.model.deletes
            else {"set": {"state": "gone"}, "restore": {"state": "live"}}
        )
        return {
            "key": self.model.key,
            "fields": [*self.model.key, "name", "stock"],
            "missing": Missing(**removal, within=self.model.within or (), max_share=1),
            "chunk_size": self.random.choice([1, 2, 50]),
        }

    def _cells(self, row):
        return [str(value or "") for value in row.values()]

    def _tables(self, primary_key):
        database, key = self.host.db.engine.name, ", ".join(["tenant", *self.model.key])
        parts = ["tenant VARCHAR(9) NOT NULL", "sku VARCHAR(9) NOT NULL", "size VARCHAR(9)"]
        parts += ["name VARCHAR(9)", "stock INTEGER", "note VARCHAR(9)", "state VARCHAR(9) DEFAULT 'live'"]
        if primary_key == "id":  # never used again, as a serial is not
            parts.append("id $id" + " AUTOINCREMENT" * (database == "sqlite"))
        if self.is_unique:
            parts.append(f"{'PRIMARY KEY' if primary_key == 'natural' else 'UNIQUE'} ({key})")
        triggers = self._dropping_triggers(database) if self.random.random() < 0.5 else []
        self.model.has_check = not triggers
        if not triggers:
            parts.append(f"CHECK (stock <> {REFUSED_STOCK})")
        yield from (f"CREATE TABLE items ({', '.join(parts)})", *triggers)
        if names := ", ".join(self.referred):
            own = ", ".join(f"{name} {'INTEGER' if name == 'id' else 'VARCHAR(9)'}" for name in self.referred)
            refers = f"FOREIGN KEY ({names}) REFERENCES items ({names}) ON DELETE CASCADE"
            yield f"CREATE TABLE children ({own}, {refers})"

    @staticmethod
    def _dropping_triggers(database):
        events, refused = ("INSERT", "UPDATE"), f"NEW.stock = {REFUSED_STOCK}"
        if database == "postgresql":
            return [trigger(event, f"IF {refused} THEN RETURN NULL; END IF;") for event in events]
        body = f"ON items WHEN {refused} BEGIN SELECT RAISE(IGNORE); END"
        return [f"CREATE TRIGGER no_{each} BEFORE {each} {body}" for each in events if database == "sqlite"]

    def _draw(self, names):
        return {name: self.random.choice(self.values[name]) for name in names}

    def imports(self):
        actor, mode = (
            self.random.choice([EAST, WEST]),
            self.random.choice(["create", "update", *["upsert"] * 3]),
        )
        names = [*self.model.key, *self.random.sample(["name", "stock"], self.random.randint(1, 2))]
        names = list(dict.fromkeys([*names, *filter(None, [self.model.within])]))
        rows = [self._draw(names) for _ in range(self.random.randint(1, 5))]
        if "stock" in names and self.random.random() < 0.3:
            self.random.choice(rows)["stock"] = REFUSED_STOCK
        lines, marks, reading = [names, *map(self._cells, rows)], None, None
        if self.random.random() < 0.4:
            marks = self.random.choices(["", "skip", "drop"], [2, 1, 2], k=len(rows))
            lines = [[*line, mark] for line, mark in zip(lines, ["mark", *marks], strict=True)]
            reading = {"only": ["mark=", "mark=drop"], "remove_when": "mark=drop"}
        sync = mode != "create" and self.random.random() < 0.4
        upload = stage(self.host, lines, mode=mode, actor=actor, sync=sync, reading=reading)
        done = self.model.review(actor.tenant, mode, rows, sync, marks)
        assert upload.missing == len(done.missing) + len(done.flagged)
        assert Counter({name: upload.counts[name] for name in VERDICTS}) == done.verdicts
        while self.random.random() < 0.4:
            self.host_writes()
        self.compare()
        upload = self.host.accept(upload)
        outcomes, (flagged, missing) = self.model.accept(done), self.model.retire(done)
        outcomes += Counter(removed=flagged, failed=len(done.flagged) - flagged)
        assert Counter({name: upload.counts[name] for name in upload.outcomes}) == outcomes
        assert upload.retired == flagged + missing
        if done.created or done.updated or done.deleted:
            self.undoable.append((upload, done))

    def undoes(self):
        if self.undoable:
            upload, done = self.undoable.pop(self.random.choice([-1, -1, 0]))
            upload = self.host.undo(upload)
            counts = Counter(deleted=upload.deleted, restored=upload.restored, kept=upload.kept)
            assert (upload.status, counts) == ("undone", self.model.undo(done))

    def host_writes(self):
        action = self.random.choice([self._insert, self._edit, self._edit, self._delete, self._refer])
        record = self.random.choice(self.model.records[-6:] or [None])
        if action == self._insert or record is None:
            self._insert()
        elif [_row(each) for each in self.model.records].count(_row(record)) == 1:
            given = [f"{name} = :{name}" if record[name] else f"{name} IS NULL" for name in COLUMNS]
            action(record, " AND ".join(given))

    def _insert(self):
        values = self._draw([*self.model.key, "name", "stock"])
        tenant = self.random.choice([EAST, WEST]).tenant
        if not (self.is_unique and self.model.with_key(tenant, values)):
            marks = ", ".join(f":{name}" for name in COLUMNS)
            record = self.model.add(tenant=tenant, **values)
            self.host.sql(f"INSERT INTO items ({', '.join(COLUMNS)}) VALUES ({marks})", **record)

    def _edit(self, record, where):
        ((name, value),) = self._draw([self.random.choice(["name", "stock", "note", "state"])]).items()
        self.host.sql(f"UPDATE items SET {name} = :new WHERE {where}", new=value, **record)
        record[name] = value

    def _delete(self, record, where):
        self.host.sql(f"DELETE FROM items WHERE {where}", **record)
        self.model.remove(record)

    def _refer(self, record, where):
        can_be_named = self.referred and all(record.get(name, True) for name in self.referred)
        if can_be_named and record["serial"] not in self.model.children:
            names = ", ".join(self.referred)
            self.host.sql(f"INSERT INTO children SELECT {names} FROM items WHERE {where}", **record)
            self.model.children.add(record["serial"])

    def compare(self):
        stored = self.host.sql(f"SELECT {', '.join(COLUMNS)} FROM items")
        assert Counter(stored) == Counter(map(_row, self.model.records))
        if self.referred:
            assert self.host.sql("SELECT count(*) FROM children") == [(len(self.model.children),)]


def stage(host, lines, **options):
    """Stage some files on one worker, and the others a row at a time on several workers."""
    file = "\n".join(map(",".join, lines))
    if (chance := random.Random(file)).random() < 0.3:
        return stage_on_many_workers(host, file, chance, batch_rows=1, **options)
    return host.stage(file, **options)


def _row(record):
    return tuple(record[name] for name in COLUMNS)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_table_and_the_counts_follow_the_model(host, seed):
    play(History(host, seed))


def play(history, weights=None):
    """Play an import, then steps drawn by their weights, and at last undo whatever can still be undone.

    A history is shorter on a server, where each step takes much longer.
    """
    weights = weights or {history.imports: 2, history.host_writes: 2, history.undoes: 1}
    length = int(os.environ.get("MODEL_STEPS") or (10 if history.host.db.engine.name == "sqlite" else 4))
    for step in [history.imports, *history.random.choices([*weights], [*weights.values()], k=length - 1)]:
        step()
        history.compare()
    while history.undoable:
        history.undoes()
        history.compare()
