"""Seeded histories of orders, lines and custom fields: imports, syncs, two tenants, edits and undo."""

import json
import random
from collections import Counter

import pytest

from importer import Integer, Lookup, Missing
from importer.uploads.upload import OUTCOMES, VERDICTS
from tests.model_based.plain_orders import BLANK, REFUSED, PlainOrders
from tests.model_based.test_model import play, stage
from tests.support.orders import mount_related
from tests.support.real_tables import BY_TENANT, EAST, WEST, refusing_triggers

pytestmark = pytest.mark.slow

SEEDS = range(6)
CELLS = {
    "order": ["N1", "N2", "N3"],
    "order.customer": ["North"] * 5 + ["South", None, None, None],
    "order.tag": [1, 2, None, None, None, None, None, None],
    "sku": ["A", "B", "C"],
    "quantity": [1, 2, None] * 6 + [REFUSED, "bad"],
    "tag": [1, 2, None],
}
ORDERS = "SELECT tenant, number, customer, NULL, CAST(custom AS TEXT) FROM orders"
LINES = (
    "SELECT order_lines.tenant, number, sku, quantity, gone, CAST(order_lines.custom AS TEXT) "
    "FROM order_lines JOIN orders ON orders.id = order_id"
)


class History:
    def __init__(self, host, seed):
        self.host, self.random, self.model, self.undoable = host, random.Random(seed), PlainOrders(), []
        id = "id $id" + " AUTOINCREMENT" * (host.db.engine.name == "sqlite")
        order = Lookup("order", by="number", create=True, fields=["customer", Integer("tag", into="custom")])
        mount_related(
            host,
            f"CREATE TABLE orders ({id}, tenant VARCHAR(9), number VARCHAR(9), "
            "customer VARCHAR(9) NOT NULL, custom JSON)",
            f"CREATE TABLE order_lines ({f'{id}, ' * bool(seed % 3)}tenant VARCHAR(9), "
            "order_id INTEGER NOT NULL, "
            f"sku VARCHAR(9) NOT NULL, quantity INTEGER, gone INTEGER, custom JSON, "
            "FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE)",
            *refusing_triggers(host.db.engine.name, f"NEW.quantity = {REFUSED}", "order_lines"),
            table="order_lines",
            bulk=seed % 3 < 2,
            key=["order", "sku"],
            fields=[order, "sku", "quantity", Integer("tag", into="custom")],
            missing=Missing({"gone": 1}, max_share=1),
            scope=BY_TENANT,
            chunk_size=self.random.choice([1, 2, 50]),
        )

    def imports(self):
        actor, mode = (
            self.random.choice([EAST, EAST, WEST]),
            self.random.choice(["create", "upsert", "upsert"]),
        )
        rows = [
            {name: self.random.choice(cells) for name, cells in CELLS.items()}
            for _ in range(self.random.randint(1, 6))
        ]
        lines = [CELLS, *([str(value or "") for value in row.values()] for row in rows)]
        sync = mode == "upsert" and self.random.random() < 0.4
        upload = stage(self.host, lines, mode=mode, actor=actor, sync=sync)
        done = self.model.review(actor.tenant, mode, rows, sync)
        assert Counter({name: upload.counts[name] for name in VERDICTS}) == Counter(done.plans)
        while self.random.random() < 0.7:
            self.edits({(actor.tenant, row["order"]) for row in rows})
        upload = self.host.accept(upload)
        assert Counter({name: upload.counts[name] for name in OUTCOMES}) == self.model.accept(done)
        assert Counter(row.outcome for row in self.host.rows(upload).values()) == +Counter(
            {name: upload.counts[name] for name in OUTCOMES}
        )
        if upload.records_written:
            self.undoable.append((upload, done))

    def undoes(self):
        """The latest, since a record that is made again under its key is another one."""
        if self.undoable:
            upload, done = self.undoable.pop()
            self._undo(upload, done)
            if done.written and self.random.random() < 0.7:
                self.compare()
                for key, written, _ in done.written:
                    name = "customer" if len(key) == 2 else "quantity"
                    self._write(key, name, written[name])
                self._undo(upload, done)

    def _undo(self, upload, done):
        undone = self.host.undo(upload)
        self.model.undo(done)
        kept = Counter(len(key) for key, _, _ in done.written)
        assert (undone.status, undone.parents_kept, undone.kept) == ("undone", kept[2], kept[3])
        assert undone.deleted + undone.restored + undone.kept == undone.records_written

    def edits(self, orders=None):
        """Somebody else changes one of these orders or of their lines, or any."""
        keys = sorted(key for key in self.model.records if orders is None or key[:2] in orders)
        if not keys:
            return
        key = self.random.choice(keys)
        own = ("customer", "Theirs") if len(key) == 2 else ("quantity", 7)
        self._write(key, *self.random.choice([own, ("tag", 7), ("theirs", self.random.randrange(10**6))]))

    def _write(self, key, name, value):
        record = self.model.records[key]
        if record[name] == value:
            return
        record[name] = value
        where = "tenant = :tenant AND number = :number"
        if len(key) == 3:
            where = f"sku = :sku AND order_id IN (SELECT id FROM orders WHERE {where})"
        if name in ("tag", "theirs"):
            name, value = (
                "custom",
                json.dumps({each: record[each] for each in ("tag", "theirs") if record[each]}),
            )
        self.host.sql(
            f"UPDATE {'orders' if len(key) == 2 else 'order_lines'} SET {name} = :value WHERE {where}",
            **dict(zip(["tenant", "number", "sku"], key, strict=False), value=value),
        )

    def compare(self):
        stored = [
            (tuple(key), BLANK | {name: value, "gone": gone} | json.loads(custom or "{}"))
            for query, name in ((ORDERS, "customer"), (LINES, "quantity"))
            for *key, value, gone, custom in self.host.sql(query)
        ]
        assert (dict(stored), len(stored)) == (self.model.records, len(self.model.records))


@pytest.mark.parametrize("seed", SEEDS)
def test_both_tables_and_the_counts_follow_the_model(host, seed):
    history = History(host, seed)
    play(history, {history.imports: 4, history.edits: 1, history.undoes: 1})
