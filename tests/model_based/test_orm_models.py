"""The histories of `test_model`, on ORM models with inheritance, a version, rewritten keys or soft deletes.

Cells are spelled at random, and records of another class share the table and its keys.
"""

import random
from collections import Counter

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

from importer import Resource
from tests.model_based.plain_table import REFUSED_STOCK, PlainTable
from tests.model_based.test_model import COLUMNS, VALUES, History, _row, play
from tests.support.real_tables import BY_TENANT, EAST

pytestmark = pytest.mark.slow

KINDS = [
    "single version type bulk",
    "single version validator",
    "single listener soft",
    "single type soft bulk",
    "joined version type",
    "joined validator soft",
]


class Upper(sa.TypeDecorator):
    impl, cache_ok = sa.String(9), True

    def process_bind_param(self, value, dialect):
        return value and value.upper()


def declare(host, traits):
    """Give the class Tool. With `joined`, its stock is in a table of its own."""

    def stock_column():
        return sa.Column(sa.Integer, sa.CheckConstraint(f"stock <> {REFUSED_STOCK}"))

    class Item(host.db.Model):
        __tablename__ = "items"
        __table_args__ = ({"sqlite_autoincrement": True},)
        id = sa.Column(sa.Integer, primary_key=True)
        tenant, kind, size, name, note = (sa.Column(sa.String(9)) for _ in range(5))
        sku = sa.Column(Upper if "type" in traits else sa.String(9), nullable=False)
        state = sa.Column(sa.String(9), server_default="live")
        version = sa.Column(sa.Integer, nullable=False, server_default="0")
        __mapper_args__ = {"polymorphic_on": kind, "polymorphic_identity": "item"} | (
            {"version_id_col": version} if "version" in traits else {}
        )
        if "joined" not in traits:
            stock = stock_column()
        if "validator" in traits:
            shout = orm.validates("sku")(lambda item, key, value: value.upper())

    class Tool(Item):
        __mapper_args__ = {"polymorphic_identity": "tool"}  # noqa: RUF012
        if "joined" in traits:
            __tablename__ = "tools"
            id = sa.Column(sa.ForeignKey("items.id"), primary_key=True)
            stock = stock_column()

    def hide(state):
        if state.is_select and not state.is_column_load:
            state.statement = state.statement.options(orm.with_loader_criteria(Tool, Tool.state != "gone"))

    if "listener" in traits:
        sa.event.listen(Tool.sku, "set", lambda item, value, *_: value.upper(), retval=True)
    if "soft" in traits:
        sa.event.listen(orm.Session, "do_orm_execute", hide)
        host.callback(sa.event.remove, orm.Session, "do_orm_execute", hide)
    return Tool


class ModelHistory(History):
    def __init__(self, host, seed):
        self.host, self.random, self.undoable = host, random.Random(seed), []
        self.traits, self.values = KINDS[seed % len(KINDS)].split(), VALUES
        is_soft = "soft" in self.traits
        self.model = PlainTable(
            ["sku"], has_id=True, hides_retired=is_soft, deletes=seed >= len(KINDS) and not is_soft
        )
        self.tool, self.versions = declare(host, self.traits), {}
        options = {"bulk": "bulk" in self.traits, "modes": ["create", "update", "upsert"], "scope": BY_TENANT}
        host.mount(Resource("items", model=self.tool, **options, **self._options()))
        for sku in VALUES["sku"]:
            host.sql(
                "INSERT INTO items (tenant, kind, sku) VALUES (:tenant, 'item', :sku)",
                tenant=EAST.tenant,
                sku=sku,
            )
        self.other_class = self._of_other_class()

    def _of_other_class(self):
        return self.host.sql("SELECT * FROM items WHERE kind <> 'tool' ORDER BY id")

    def _cells(self, row):
        sku = self.random.choice([row["sku"], row["sku"].lower(), f"\u00a0{row['sku']} "])
        return super()._cells(row | {"sku": sku})

    def host_writes(self):
        """Insert a record through the model, or edit one with SQL, which reaches hidden records too."""
        session, record = self.host.db.session, self.random.choice(self.model.records[-6:] or [None])
        if record is None or self.random.random() < 0.3:
            values = self._draw(["sku", "name", "stock"]) | {"tenant": EAST.tenant}
            if not self.model.with_key(EAST.tenant, values):
                self.model.add(**values)
                session.add(self.tool(**values))
                session.commit()
            return
        ((name, value),) = self._draw([self.random.choice(["name", "stock", "note", "state"])]).items()
        (id,) = (id for id, _, *row in self._stored() if tuple(row) == _row(record))
        table = "tools" if name == "stock" and "joined" in self.traits else "items"
        self.host.sql(f"UPDATE {table} SET {name} = :value WHERE id = :id", value=value, id=id)
        self.host.sql(
            "UPDATE items SET version = version + 1 WHERE id = :id AND :on = 1",
            id=id,
            on=int("version" in self.traits),
        )
        record[name] = value

    def _stored(self):
        source = "items LEFT JOIN tools USING (id)" if "joined" in self.traits else "items"
        return self.host.sql(f"SELECT id, version, {', '.join(COLUMNS)} FROM {source} WHERE kind = 'tool'")

    def compare(self):
        stored = self._stored()
        assert Counter(tuple(row) for _, _, *row in stored) == Counter(map(_row, self.model.records))
        assert self._of_other_class() == self.other_class
        if "joined" in self.traits:
            assert self.host.sql("SELECT count(*) FROM tools") == [(len(stored),)]
        for id, version, *row in stored if "version" in self.traits else ():
            earlier, was = self.versions.get(id, (0, None))
            assert version > earlier or row == was
            self.versions[id] = version, row


@pytest.mark.parametrize("seed", range(2 * len(KINDS)))
def test_a_models_tables_and_the_counts_follow_the_plain_model(host, seed):
    play(ModelHistory(host, seed))
