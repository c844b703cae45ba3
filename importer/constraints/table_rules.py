"""Test a table's CHECKs, its unique indexes and a scope's filters on rows that are not yet stored."""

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

_ROWS_PLACEHOLDER = "<importer rows>"


class Breach(NamedTuple):
    """Rows that break one rule."""

    positions: list[int]
    columns: list[Column[Any]]  # the columns that the rule uses
    check: str | None  # the name of the CHECK, which may be blank. None for the scope.


class Unique(NamedTuple):
    """A unique index, with the table that it is on."""

    constraints: Constraints
    definition: UniqueIndex

    @property
    def columns(self) -> list[TableColumn]:
        index = self.definition
        return _columns_in(self.constraints, *(part.sql for part in index.parts), index.where or "")


class Claim(NamedTuple):
    """The entries that a row takes and frees in a unique index. Entries that are equal have the same text."""

    takes: str | None
    is_held: bool  # a stored record, in any scope, has the value that the row takes
    frees: str | None


class TableRules:
    """The rules that a destination's tables and scope impose, ready to be tested on a `Forecast`."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination

    @classmethod
    def of_target(cls, target: Target) -> "TableRules":
        """Return the rules for a resource's own records."""
        records, shape = target.records, target.shape

        def read_stored(identities: Sequence[Identity], selected: Sequence[Any]) -> list[Any]:
            by_identity = records.by_identity(identities, (), selected)
            return [matches[0].extra if len(matches) == 1 else None for matches in by_identity]

        defaults = {
            shape.column(name, "defaults"): default
            for name, default in target.binding.resource.defaults.items()
        }
        return cls(
            Destination(
                records.scoped,
                target.stamps,
                uses_orm=target.binding.uses_orm,
                defaults={column: as_type_of(column, default) for column, default in defaults.items()},
                kept_blank=records.key_columns,
                read_stored=read_stored,
            )
        )

    @classmethod
    def of_lookup(cls, relation: Relation, context: Context, *, uses_orm: bool) -> "TableRules":
        """Return the rules for the records that a lookup creates."""
        scoped = Scoped.declared(relation.shape, relation.scope, context)
        parts = [part.column for part in relation.parts]
        return cls(Destination(scoped, scoped.scope.stamps, uses_orm=uses_orm, defaults={}, kept_blank=parts))

    @cached_property
    def uniques(self) -> list[Unique]:
        """List the unique indexes, except in tables whose triggers may free a value before it is checked."""
        tables = [table for table in self.destination.tables if not table.triggers_make_room]
        return [Unique(table, index) for table in tables for index in table.unique_indexes]

    def has_conditions(self, written: Sequence[Column[Any]]) -> bool:
        """Say whether `breaches` could find anything in rows that fill these columns."""
        scope = self.destination.scope
        has_checks = any(table.checks for table in self.destination.tables)
        return has_checks or bool(scope.filters) or not scope.stamps.keys().isdisjoint(written)

    def declared(self, columns: Sequence[TableColumn]) -> list[Column[Any]]:
        """Return the declared columns from which these columns get their values."""
        declared = map(self.destination.declared, Forecast.sources(columns))
        return [column for column in declared if column is not None]

    def breaches(self, forecast: Forecast) -> Iterator[Breach]:
        """Find the rows that would leave the scope, and those for which a CHECK would be false."""
        scope = self.destination.scope
        stamps = [column == value for column, value in scope.stamps.items() if forecast.fills(column)]
        for clause in (clause for condition in (*stamps, *scope.filters) for clause in clauses_of(condition)):
            yield from self._outside(forecast, clause)
        for table in self.destination.tables:
            for check in table.checks:
                columns = _columns_in(table, check.sql)
                positions = (
                    forecast.written_by(columns) if check.validated else range(len(forecast.identities))
                )
                failing = forecast.select(
                    table,
                    {column: forecast.values(column) for column in columns} if positions else {},
                    positions,
                    lambda rows: statement(f"SELECT {ROW_NUMBER} FROM {rows} WHERE NOT ({check.sql})"),  # noqa: B023
                )
                if failing:
                    yield Breach(sorted(failing), self.declared(columns), check.name)

    def _outside(self, forecast: Forecast, clause: Any) -> Iterator[Breach]:
        """Find the rows that fail one clause of the scope. Unlike in a CHECK, NULL counts as failing."""
        tables = self.destination.tables
        alias, own_tables = tables[0].quote(tables[0].table.name), {table.table for table in tables}
        used: dict[str, TableColumn] = {}

        def is_ours(element: Any) -> bool:
            return isinstance(element, ColumnClause) and element.table in own_tables

        def in_forecast(element: Any, **_: Any) -> Any:
            if not is_ours(element):
                return None
            return sa.literal_column(f"{alias}.{tables[0].quote(element.name)}", element.type)

        element: Any
        for element in visitors.iterate(clause):
            if isinstance(element, Select) and any(
                is_ours(part) for column in element.selected_columns for part in visitors.iterate(column)
            ):
                return  # it reads other rows of the table, which this very import may change
            for table in tables:
                if is_ours(element) and element.table == table.table:
                    used |= {
                        column.definition.name: column
                        for column in _columns_in(table, table.quote(element.name))
                    }
                elif (
                    isinstance(element, TextClause | ColumnClause) and getattr(element, "table", None) is None
                ):
                    used |= {column.definition.name: column for column in _columns_in(table, str(element))}
        condition: Any = visitors.replacement_traverse(clause, {}, in_forecast)
        columns = list(used.values())
        if not columns or any(map(is_ours, visitors.iterate(condition))):
            return
        positions = forecast.written_by(columns)
        failing = forecast.select(
            tables[0],
            {column: forecast.values(column) for column in columns} if positions else {},
            positions,
            lambda rows: (
                sa.select(sa.literal_column(ROW_NUMBER))
                .select_from(statement(f"SELECT * FROM {rows}").columns().subquery(tables[0].table.name))
                .where(sa.case((condition, sa.literal_column("1")), else_=sa.literal_column("0")) == 0)
            ),
        )
        if failing:
            yield Breach(sorted(failing), self.declared(columns), None)

    def claims(self, forecast: Forecast, unique: Unique) -> dict[int, Claim]:
        """Find, by position, the rows that take a value in the index or give one up."""
        columns = unique.columns
        if not (positions := forecast.written_by(columns)):
            return {}
        values = {column: forecast.values(column, exact=True) for column in columns}
        new_entries = _entries(forecast, unique, values, positions, search=True)
        updates = [position for position in positions if forecast.identities[position] is not None]
        stored = {column: forecast.stored(column) for column in columns} if updates else {}
        old_entries = _entries(forecast, unique, stored, updates, search=False)
        claims = {}
        for position in positions:
            (takes, is_held), (frees, _) = (
                new_entries.get(position, (None, False)),
                old_entries.get(position, (None, False)),
            )
            is_uncertain = forecast.identities[position] is not None and any(
                column_values[position] is UNKNOWN for column_values in (*values.values(), *stored.values())
            )
            if takes != frees and not is_uncertain:
                claims[position] = Claim(takes, is_held, frees)
        return claims


def _columns_in(table: Constraints, *sql: str) -> list[TableColumn]:
    return [TableColumn(table, definition) for definition in table.columns_in(", ".join(sql))]


def _entries(
    forecast: Forecast,
    unique: Unique,
    values: dict[TableColumn, list[Any]],
    positions: Sequence[int],
    *,
    search: bool,
) -> dict[int, tuple[str, bool]]:
    """Return the entry that each row would have in the index, and with `search` whether a record has it.

    A row that names a related record which does not exist yet has no id for that part. No stored record can
    have its entry, but another row can, so the name stands in for the id.
    """
    table, index = unique
    whole_columns = {part.column for part in index.parts}
    replaceable = [
        column
        for column, column_values in values.items()
        if column.definition.name in whole_columns and Unresolved in set(map(type, column_values))
    ]
    groups: dict[tuple[TableColumn, ...], list[int]] = {}
    for position in positions:
        pending = tuple([column for column in replaceable if type(values[column][position]) is Unresolved])
        groups.setdefault(pending, []).append(position)
    entries = {}
    for pending, group_positions in groups.items():
        names = {column.definition.name for column in pending}
        rest = index._replace(parts=[part for part in index.parts if part.column not in names])
        if index.where:  # often `column IS NOT NULL`, which any id will satisfy
            known = {
                column: [1] * len(column_values) if column in pending else column_values
                for column, column_values in values.items()
            }
        else:
            known = {
                column: column_values for column, column_values in values.items() if column not in pending
            }
        sql = _entry_query(table, rest, search and not pending)
        results = forecast.select(
            table,
            known,
            group_positions,
            lambda rows: statement(sql.replace(_ROWS_PLACEHOLDER, rows)),  # noqa: B023
        )
        for position, row in results.items():
            if row is not FAILED:
                entries[position] = (
                    repr([*row[1:], *(str(values[column][position]) for column in pending)]),
                    bool(row[0]),
                )
    return entries


def _entry_query(table: Constraints, index: UniqueIndex, search: bool) -> str:
    """Build SQL that selects, for each row the index would hold, its entry and whether a record has that."""
    parts = {f"importer_part_{position}": part for position, part in enumerate(index.parts)}
    indexed = [f"({index.where})"] if index.where else []
    filled = [] if index.nulls_collide else [f"({part.sql}) IS NOT NULL" for part in index.parts]
    selected = ", ".join([ROW_NUMBER, *(f"{part.sql} AS {name}" for name, part in parts.items())])
    new_entries = (
        f"SELECT {selected} FROM {_ROWS_PLACEHOLDER} WHERE {' AND '.join(['1 = 1', *indexed, *filled])}"
    )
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
        stored_texts = [part.canonical.format(part.sql) for part in index.parts]
        stored = f"SELECT {', '.join(stored_texts)} FROM {table.table_sql}"
        is_held = f"({', '.join(texts)}) IN ({stored} WHERE {' AND '.join(['1 = 1', *indexed, *filled])})"
    return f"SELECT {', '.join([ROW_NUMBER, is_held, *texts])} FROM ({new_entries}) AS importer_entries"
