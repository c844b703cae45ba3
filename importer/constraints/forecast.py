"""Predict rows as they would be stored, without writing them, and run SELECTs over those rows.

A predicted value comes from the file, from a default, or from the record that is being updated. A value that
only the write can give, such as a trigger's, is UNKNOWN. A rule that needs it is then left to the import.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from sqlalchemy import Column
from sqlalchemy.exc import DBAPIError

from importer.constraints.model_hooks import NO_HOOKS, Hooks, hooks_of
from importer.db.backends import error_kind_of
from importer.db.backends.base import Backend
from importer.db.backends.constraints import ColumnDefinition, Constraints, without_parameters
from importer.db.backends.facts import ErrorKind
from importer.db.backends.stored_values import Stored, bind_processor_of, plain
from importer.logs import log
from importer.lookups.related import Unresolved
from importer.targets.scoped import Identity, Scoped

ROW_NUMBER = "importer_row"


# Reads SQL expressions from the records with these identities. None for a record that is gone.
StoredReader = Callable[[Sequence[Identity], Sequence[Any]], list[Sequence[Any] | None]]


class Marker(Enum):
    """Stands in for a value or a result that the forecast does not have."""

    UNKNOWN = auto()
    KEPT = auto()  # in an update: the column is not written
    FAILED = auto()  # the database raised an error over this row's values


UNKNOWN, KEPT, FAILED = Marker


class TableColumn(NamedTuple):
    """A column as the database has it. A model need not declare it."""

    constraints: Constraints
    definition: ColumnDefinition


class Destination:
    """The tables that rows go into, with everything besides the file that fills their columns."""

    def __init__(
        self,
        scoped: Scoped,
        stamps: Mapping[Column[Any], Any],
        *,
        uses_orm: bool,
        defaults: Mapping[Column[Any], Any],
        kept_blank: Collection[Column[Any]],
        read_stored: StoredReader | None = None,
    ) -> None:
        self.scoped, self.stamps, self.read_stored = scoped, stamps, read_stored
        self._uses_orm, self._defaults, self._kept_blank = uses_orm, defaults, set(kept_blank)
        self.scope = scoped.scope
        self.tables = [scoped.backend.constraints(table) for table in scoped.shape.tables]

    @property
    def backend(self) -> Backend:
        return self.scoped.backend

    @cached_property
    def _hooks(self) -> dict[bool, Hooks]:
        mapper, session = self.scoped.shape.mapper if self._uses_orm else None, self.scoped.session
        return {
            creating: hooks_of(mapper, session, creating=creating) if mapper else NO_HOOKS
            for creating in (True, False)
        }

    def declared(self, column: TableColumn) -> Column[Any] | None:
        """Find the column in the model or table that the host declared, if it is there."""
        name = column.definition.name.lower()
        return next(
            (candidate for candidate in column.constraints.table.c if candidate.name.lower() == name), None
        )

    def is_rewritten(self, column: TableColumn, *, creating: bool) -> bool:
        """Say whether a trigger, the model or the ORM may put a value of its own in the column."""
        constraints, definition = column
        triggers = [
            trigger
            for trigger in constraints.triggers
            if (trigger.on_insert if creating else trigger.on_update)
        ]
        if any(constraints.trigger_sets(trigger.code, definition.name) for trigger in triggers):
            return True
        shape, declared = self.scoped.shape, self.declared(column)
        if any(
            shape.columns.get(name) is declared
            for name in self._hooks[creating].assigned & set(shape.columns)
        ):
            return True
        if creating or declared is None:
            return definition.changes_on_update and not creating
        is_version = shape.mapper is not None and shape.mapper.version_id_col is declared
        return is_version or declared.onupdate is not None or definition.changes_on_update

    def blank_becomes(self, declared: Column[Any] | None) -> Any:
        """Return the value that Python puts in a new record's blank, or KEPT if the database decides."""
        shape = self.scoped.shape
        if declared is None:
            return KEPT
        if declared in self._defaults:
            default = self._defaults[declared]
            return UNKNOWN if default is None or callable(default) else default
        filled_by_orm = (shape.mapper.polymorphic_on, shape.mapper.version_id_col) if shape.mapper else ()
        is_inherited = declared.primary_key and shape.source is not shape.table
        if self._hooks[True].exist or is_inherited or any(declared is column for column in filled_by_orm):
            return UNKNOWN
        if declared in self._kept_blank:
            return None
        if declared.default is not None:
            return getattr(declared.default, "arg", None) if declared.default.is_scalar else UNKNOWN
        return KEPT


class Forecast:
    """The predicted values of a batch of rows. A row's identity is None if the row creates its record."""

    def __init__(
        self,
        destination: Destination,
        given: Mapping[Column[Any], Sequence[Any]],
        identities: Sequence[Identity | None],
    ) -> None:
        self._destination, self._given, self.identities = destination, given, identities
        self._connection = destination.backend.connection
        self._values: dict[tuple[TableColumn, bool], list[Any]] = {}
        self._stored: dict[TableColumn, list[Any]] = {}

    @classmethod
    def sources(cls, columns: Sequence[TableColumn]) -> list[TableColumn]:
        """Replace each generated column with the columns that it is computed from."""
        sources = []
        for column in columns:
            sources += cls.sources(cls._inputs(column)) if column.definition.generated else [column]
        return sources

    def fills(self, column: Column[Any]) -> bool:
        return column in self._given

    def written_by(self, columns: Sequence[TableColumn]) -> list[int]:
        """Return the positions of the rows that create a record, or change one of these columns."""
        declared = map(self._destination.declared, self.sources(columns))
        column_values = [
            self._given[column] for column in declared if column is not None and column in self._given
        ]
        return [
            position
            for position, identity in enumerate(self.identities)
            if identity is None or any(values[position] is not KEPT for values in column_values)
        ]

    def values(self, column: TableColumn, *, exact: bool = False) -> list[Any]:
        """Return the column's value in each row. With `exact`, a default from the clock is UNKNOWN."""
        if (column, exact) not in self._values:
            predict = self._generated if column.definition.generated else self._written
            self._values[column, exact] = predict(column, exact)
        return self._values[column, exact]

    def stored(self, column: TableColumn) -> list[Any]:
        """Return the value that each updated record has now."""
        if column not in self._stored:
            constraints, definition = column
            name = f"{constraints.table_sql}.{constraints.quote(definition.name)}"
            updates = {
                position: identity
                for position, identity in enumerate(self.identities)
                if identity is not None
            }
            read = self._destination.read_stored
            selected: list[Any] = [sa.literal_column(constraints.exported(name, definition))]
            records = read(list(updates.values()), selected) if read and updates else []
            by_position = {
                position: _sendable(record[0])
                for position, record in zip(updates, records, strict=True)
                if record
            }
            self._stored[column] = [
                by_position.get(position, UNKNOWN) for position in range(len(self.identities))
            ]
        return self._stored[column]

    @staticmethod
    def _inputs(column: TableColumn) -> list[TableColumn]:
        mentioned = column.constraints.columns_in(column.definition.generated or "")
        return [
            TableColumn(column.constraints, definition)
            for definition in mentioned
            if definition != column.definition
        ]

    def _generated(self, column: TableColumn, exact: bool) -> list[Any]:
        """Predict a generated column, by having the database evaluate its expression."""
        constraints, definition = column
        inputs = {source: self.values(source, exact=exact) for source in self._inputs(column)}
        computed = constraints.exported(f"({definition.generated})", definition)
        results = self.select(
            constraints,
            inputs,
            range(len(self.identities)),
            lambda rows: statement(f"SELECT {ROW_NUMBER}, {computed} FROM {rows}"),
        )
        rows = (results.get(position, FAILED) for position in range(len(self.identities)))
        return [UNKNOWN if row is FAILED else _sendable(row[0]) for row in rows]

    def _written(self, column: TableColumn, exact: bool) -> list[Any]:
        """Predict an ordinary column, from the file, the scope, the defaults and the stored records."""
        destination, declared = self._destination, self._destination.declared(column)
        file_values = self._given.get(declared) if declared is not None else None
        values = self._encoded(column, file_values) if file_values else [KEPT] * len(self.identities)
        new = [position for position, identity in enumerate(self.identities) if identity is None]
        changed = [position for position, identity in enumerate(self.identities) if identity is not None]
        if new and destination.is_rewritten(column, creating=True):
            _fill(values, new, UNKNOWN)
        elif declared is not None and declared in destination.stamps:
            # A row that gives another value than the scope's keeps it here, and so is found to be outside.
            unstated = [position for position in new if values[position] is None or values[position] is KEPT]
            _fill(values, unstated, self._encoded(column, [destination.stamps[declared]])[0])
        elif blanks := [position for position in new if values[position] is None or values[position] is KEPT]:
            (default,) = self._encoded(column, [destination.blank_becomes(declared)])
            _fill(values, blanks, self._database_default(column, exact) if default is KEPT else default)
        if changed and destination.is_rewritten(column, creating=False):
            _fill(values, changed, UNKNOWN)
        for position in [position for position in changed if values[position] is KEPT]:
            values[position] = self.stored(column)[position]
        return values

    def _encoded(self, column: TableColumn, values: Sequence[Any]) -> list[Any]:
        """Convert values to the JSON form that `Constraints.unpack` takes, or to UNKNOWN if that fails."""
        (constraints, definition), declared = column, self._destination.declared(column)
        dialect = self._connection.dialect
        bind = bind_processor_of(declared.type, dialect) if declared is not None else None
        is_indirect = (  # the type wraps its values in SQL, for example to encrypt them
            declared is not None
            and declared.type.dialect_impl(dialect).bind_expression(sa.bindparam(None)) is not None
        )

        def encode(value: Any) -> Any:
            if value is None or type(value) in (Marker, Unresolved):
                return value
            if is_indirect or type(value := plain(value)) is Stored:
                return UNKNOWN
            try:
                sent = bind(value) if bind else value
                return None if sent is None else constraints.encoded(sent, definition)
            except Exception:  # a host's type may refuse a value in any way, which the import will report
                return UNKNOWN

        backend = self._destination.backend
        if declared is not None and backend.session_zone_positions([declared]):
            values = backend.local_times(list(map(plain, values)), unclear=UNKNOWN)
        return list(map(encode, values))

    def _database_default(self, column: TableColumn, exact: bool) -> Any:
        """Evaluate the column's default if it is a constant or the time.

        Any other default is UNKNOWN, because it could differ for each row, or advance a counter.
        """
        constraints, definition = column
        if definition.default is None:
            return None
        if not (definition.default_is_constant or (definition.default_is_clock and not exact)):
            return UNKNOWN
        query = statement(f"SELECT {constraints.exported(definition.default, definition)}")
        try:
            return _sendable(self._run(constraints, query, {})[0][0])
        except DBAPIError as error:
            if error_kind_of(error) not in (None, ErrorKind.REFUSAL):
                raise
            return UNKNOWN

    def select(
        self,
        constraints: Constraints,
        columns: Mapping[TableColumn, Sequence[Any]],
        positions: Sequence[int],
        query: Callable[[str], Any],
    ) -> dict[int, Any]:
        """Run a query over the rows at `positions` whose values in these columns are all known.

        `query` is given a FROM clause that has the table's name, and must select ROW_NUMBER first. The result
        maps a position to the rest of its selected row, or to FAILED if the database raised an error. A batch
        that fails is halved until the failing rows are found.
        """
        positions_by_row: dict[tuple[Any, ...], list[int]] = {}
        lists = list(columns.values())
        for position in positions:
            positions_by_row.setdefault(tuple([values[position] for values in lists]), []).append(position)
        known = [
            row for row in positions_by_row if not any(type(value) in (Marker, Unresolved) for value in row)
        ]
        definitions = [column.definition for column in columns]
        results: dict[int, Any] = {}
        batches = [[(number, *row) for number, row in enumerate(known)]] if known else []
        while batches:
            rows = batches.pop()
            source, picked = constraints.unpack(definitions, rows)
            names = [ROW_NUMBER, *(constraints.quote(definition.name) for definition in definitions)]
            listed = ", ".join(f"{sql} AS {name}" for sql, name in zip(picked, names, strict=True))
            table = f"(SELECT {listed} FROM {source}) AS {constraints.quote(constraints.table.name)}"
            try:
                answers = self._run(constraints, query(table), {"importer_rows": orjson.dumps(rows).decode()})
                results |= {
                    position: rest
                    for number, *rest in answers
                    for position in positions_by_row[known[number]]
                }
            except DBAPIError as error:
                if (error_kind := error_kind_of(error)) is None:
                    log.info("Review cannot try a rule of %s, so the import will.", constraints.table.name)
                    return {}
                if error_kind is not ErrorKind.REFUSAL:
                    raise
                if len(rows) > 1:
                    batches += [rows[: len(rows) // 2], rows[len(rows) // 2 :]]
                else:
                    results |= dict.fromkeys(positions_by_row[known[rows[0][0]]], FAILED)
        return results

    def _run(self, constraints: Constraints, query: Any, parameters: dict[str, str]) -> Sequence[Any]:
        with self._connection.begin_nested() if constraints.errors_abort_transaction else nullcontext():
            return self._connection.execute(query, parameters).all()


def statement(sql: str) -> sa.TextClause:
    """Wrap SQL whose only parameter is `:importer_rows`."""
    return sa.text(without_parameters(sql).replace(r"\:importer_rows", ":importer_rows"))


def _fill(values: list[Any], positions: Sequence[int], value: Any) -> None:
    for position in positions:
        values[position] = value


def _sendable(value: Any) -> Any:
    """Replace bytes with UNKNOWN. SQLite can hold bytes in any column, and JSON cannot carry them."""
    return UNKNOWN if isinstance(value, bytes) else value
