"""Trying a table's CHECKs, its unique indexes and a scope's filters on rows that are not yet stored."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, ColumnClause, Select, TextClause
from sqlalchemy.sql import visitors

from importer.constraints.forecast import (
    FAILED,
    ROW_NUMBER,
    UNKNOWN,
    Destination,
    Forecast,
    TableColumn,
    statement,
)
from importer.db.backends.constraints import Constraints, UniqueIndex
from importer.lookups.related import Unresolved
from importer.lookups.relations import Relation
from importer.resources.context import Context
from importer.resources.scope import as_type_of, clauses_of
from importer.targets.scoped import Identity, Scoped
from importer.targets.target import Target

_ROWS = "<importer rows>"


class Breach(NamedTuple):
    """Rows that break one rule."""

    positions: list[int]
    columns: list[Column[Any]]  # that the rule is about
    check: str | None  # the name of the CHECK, which may be blank. None for the scope.


class Unique(NamedTuple):
    constraints: Constraints
    definition: UniqueIndex

    @property
    def columns(self) -> list[TableColumn]:
        index = self.definition
        return _columns_in(self.constraints, *(part.sql for part in index.parts), index.where or "")


class Claim(NamedTuple):
    """What a row does to a unique index. Two values have the same text if the index holds them equal."""

    takes: str | None
    is_held: bool  # by a stored record, whoever's it is
    frees: str | None


class TableRules:
    def __init__(self, destination: Destination) -> None:
        self.destination = destination

    @classmethod
    def of_target(cls, target: Target) -> "TableRules":
        records, shape = target.records, target.shape

        def read_stored(identities: Sequence[Identity], selected: Sequence[Any]) -> list[Any]:
            found = records.by_identity(identities, (), selected)
            return [each[0].extra if len(each) == 1 else None for each in found]

        defaults = {
            shape.column(name, "defaults"): each for name, each in target.binding.resource.defaults.items()
        }
        return cls(
            Destination(
                records.scoped,
                target.stamps,
                uses_orm=target.binding.uses_orm,
                defaults={column: as_type_of(column, each) for column, each in defaults.items()},
                kept_blank=records.key_columns,
                read_stored=read_stored,
            )
        )

    @classmethod
    def of_lookup(cls, relation: Relation, context: Context, *, uses_orm: bool) -> "TableRules":
        """Give the rules for the records that a lookup creates."""
        scoped = Scoped.declared(relation.shape, relation.scope, context)
        parts = [part.column for part in relation.parts]
        return cls(Destination(scoped, scoped.scope.stamps, uses_orm=uses_orm, defaults={}, kept_blank=parts))

    @cached_property
    def uniques(self) -> list[Unique]:
        tables = [each for each in self.destination.tables if not each.triggers_make_room]
        return [Unique(table, index) for table in tables for index in table.unique_indexes]

    def has_conditions(self, written: Sequence[Column[Any]]) -> bool:
        """Say whether `breaches` could find anything in rows that fill these columns."""
        scope = self.destination.scope
        has_checks = any(table.checks for table in self.destination.tables)
        return has_checks or bool(scope.filters) or not scope.stamps.keys().isdisjoint(written)

    def declared(self, columns: Sequence[TableColumn]) -> list[Column[Any]]:
        """Give the declared columns from which these get their values."""
        found = map(self.destination.declared, Forecast.sources(columns))
        return [each for each in found if each is not None]

    def breaches(self, forecast: Forecast) -> Iterator[Breach]:
        """Find the rows that would leave the scope, and those for which a CHECK would be false."""
        scope = self.destination.scope
        stamps = [column == value for column, value in scope.stamps.items() if forecast.fills(column)]
        for clause in (clause for each in (*stamps, *scope.filters) for clause in clauses_of(each)):
            yield from self._outside(forecast, clause)
        for table in self.destination.tables:
            for check in table.checks:
                columns = _columns_in(table, check.sql)
                positions = (
                    forecast.written_by(columns) if check.validated else range(len(forecast.identities))
                )
                found = forecast.select(
                    table,
                    {each: forecast.values(each) for each in columns} if positions else {},
                    positions,
                    lambda rows: statement(f"SELECT {ROW_NUMBER} FROM {rows} WHERE NOT ({check.sql})"),  # noqa: B023
                )
                if found:
                    yield Breach(sorted(found), self.declared(columns), check.name)

    def _outside(self, forecast: Forecast, clause: Any) -> Iterator[Breach]:
        """Unlike a CHECK, a filter that comes to NULL leaves the row outside."""
        tables = self.destination.tables
        alias, own = tables[0].quote(tables[0].table.name), {each.table for each in tables}
        used: dict[str, TableColumn] = {}

        def is_ours(element: Any) -> bool:
            return isinstance(element, ColumnClause) and element.table in own

        def in_forecast(element: Any, **_: Any) -> Any:
            if not is_ours(element):
                return None
            return sa.literal_column(f"{alias}.{tables[0].quote(element.name)}", element.type)

        element: Any
        for element in visitors.iterate(clause):
            if isinstance(element, Select) and any(
                is_ours(each) for column in element.selected_columns for each in visitors.iterate(column)
            ):
                return  # it reads other rows of the table, which this very import may change
            for table in tables:
                if is_ours(element) and element.table == table.table:
                    used |= {
                        each.definition.name: each for each in _columns_in(table, table.quote(element.name))
                    }
                elif (
                    isinstance(element, TextClause | ColumnClause) and getattr(element, "table", None) is None
                ):
                    used |= {each.definition.name: each for each in _columns_in(table, str(element))}
        condition: Any = visitors.replacement_traverse(clause, {}, in_forecast)
        columns = list(used.values())
        if not columns or any(map(is_ours, visitors.iterate(condition))):
            return
        positions = forecast.written_by(columns)
        found = forecast.select(
            tables[0],
            {each: forecast.values(each) for each in columns} if positions else {},
            positions,
            lambda rows: (
                sa.select(sa.literal_column(ROW_NUMBER))
                .select_from(statement(f"SELECT * FROM {rows}").columns().subquery(tables[0].table.name))
                .where(sa.case((condition, sa.literal_column("1")), else_=sa.literal_column("0")) == 0)
            ),
        )
        if found:
            yield Breach(sorted(found), self.declared(columns), None)

    def claims(self, forecast: Forecast, unique: Unique) -> dict[int, Claim]:
        """Find, by position, the rows that take a value in the index or give one up."""
        columns = unique.columns
        if not (positions := forecast.written_by(columns)):
            return {}
        values = {each: forecast.values(each, exact=True) for each in columns}
        taken = _entries(forecast, unique, values, positions, search=True)
        updates = [at for at in positions if forecast.identities[at] is not None]
        stored = {each: forecast.stored(each) for each in columns} if updates else {}
        had = _entries(forecast, unique, stored, updates, search=False)
        claims = {}
        for at in positions:
            (takes, is_held), (frees, _) = taken.get(at, (None, False)), had.get(at, (None, False))
            is_uncertain = forecast.identities[at] is not None and any(
                each[at] is UNKNOWN for each in (*values.values(), *stored.values())
            )
            if takes != frees and not is_uncertain:
                claims[at] = Claim(takes, is_held, frees)
        return claims


def _columns_in(table: Constraints, *sql: str) -> list[TableColumn]:
    return [TableColumn(table, each) for each in table.columns_in(", ".join(sql))]


def _entries(
    forecast: Forecast,
    unique: Unique,
    values: dict[TableColumn, list[Any]],
    positions: Sequence[int],
    *,
    search: bool,
) -> dict[int, tuple[str, bool]]:
    """Give the entry that each row would have in the index, and with `search` whether a record has it.

    A row that names a related record which does not exist yet has no id for that part. No stored record can
    have its entry, but another row can, so the name stands in for the id.
    """
    table, index = unique
    whole = {part.column for part in index.parts}
    replaceable = [
        column
        for column, own in values.items()
        if column.definition.name in whole and Unresolved in set(map(type, own))
    ]
    groups: dict[tuple[TableColumn, ...], list[int]] = {}
    for at in positions:
        pending = tuple([column for column in replaceable if type(values[column][at]) is Unresolved])
        groups.setdefault(pending, []).append(at)
    entries = {}
    for pending, some in groups.items():
        names = {column.definition.name for column in pending}
        rest = index._replace(parts=[part for part in index.parts if part.column not in names])
        if index.where:  # often `column IS NOT NULL`, which any id will satisfy
            known = {column: [1] * len(own) if column in pending else own for column, own in values.items()}
        else:
            known = {column: own for column, own in values.items() if column not in pending}
        sql = _entry_query(table, rest, search and not pending)
        found = forecast.select(table, known, some, lambda rows: statement(sql.replace(_ROWS, rows)))  # noqa: B023
        for at, row in found.items():
            if row is not FAILED:
                entries[at] = (repr([*row[1:], *(str(values[each][at]) for each in pending)]), bool(row[0]))
    return entries


def _entry_query(table: Constraints, index: UniqueIndex, search: bool) -> str:
    """Select, for each row that the index would hold: whether a record has its entry, and its text."""
    parts = {f"importer_part_{at}": part for at, part in enumerate(index.parts)}
    indexed = [f"({index.where})"] if index.where else []
    filled = [] if index.nulls_collide else [f"({part.sql}) IS NOT NULL" for part in index.parts]
    selected = ", ".join([ROW_NUMBER, *(f"{part.sql} AS {name}" for name, part in parts.items())])
    ours = f"SELECT {selected} FROM {_ROWS} WHERE {' AND '.join(['1 = 1', *indexed, *filled])}"
    texts = [part.canonical.format(name) for name, part in parts.items()]
    if not search:
        is_held = "1 = 0"
    elif index.searchable:
        same = [
            f"({part.sql} = {name}"
            + (f" OR {part.sql} IS NULL AND {name} IS NULL)" if index.nulls_collide else ")")
            for name, part in parts.items()
        ]
        is_held = f"EXISTS (SELECT 1 FROM {table.table_sql} WHERE {' AND '.join([*same, *indexed])})"
    else:  # one pass over the table for the whole batch, in place of one for each row
        theirs = [part.canonical.format(part.sql) for part in index.parts]
        stored = f"SELECT {', '.join(theirs)} FROM {table.table_sql}"
        is_held = f"({', '.join(texts)}) IN ({stored} WHERE {' AND '.join(['1 = 1', *indexed, *filled])})"
    return f"SELECT {', '.join([ROW_NUMBER, is_held, *texts])} FROM ({ours}) AS importer_entries"
