"""Define `Backend`, the interface behind which all differences between databases are kept.

The interface is one class in three files. Each inherits from the one before:
- `lists.BulkOperations` finds, inserts and updates many rows in one statement.
- `catalog.Catalog` describes a table: its columns, indexes, foreign keys and triggers.
- `Backend`, here, has the clock, locks, exact reads, inserts and errors.

To add a database, with `sqlite/` as the shortest example:

1. Make a folder here with a subclass of `Backend`. Set `title` and `oldest`, and implement the abstract
   methods of all three files.
2. Implement `unpack` and `pack`, which send and fetch many rows as JSON. `unpack` is not needed if
   `travels_as_json` returns False.
3. Subclass `constraints.Constraints`, so that Review can test CHECKs and unique indexes before any write.
   Subclass `copies.RowCopier`, so that undo can put back a deleted record.
4. Read the methods that are not abstract. Some only allow a faster way, but others assume something that you
   must check: `insert` needs RETURNING, `locking` needs FOR UPDATE, and `check_deferred_constraints`,
   `reuses_ids`, `sequence_of`, `insert_triggers`, `missing_indexes` and `adapt_migrations` assume that there
   is nothing to do.
5. Name the class in `BACKENDS` in `__init__.py`, under its SQLAlchemy dialect name.
6. Add the database to the fixtures in `tests/conftest.py`, so that the shared tests run on it.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Engine, Table
from sqlalchemy.exc import DBAPIError

from importer.db.backends.catalog import Catalog
from importer.db.backends.copies import RowCopier
from importer.db.backends.facts import ColumnFacts, ErrorKind, Refusal
from importer.db.backends.lists import ColumnReader, Columns, Condition, Rows, Tuples
from importer.errors import SetupError


def like_pattern(text: str) -> str:
    """Build a LIKE pattern that finds this text anywhere. Its escape character is a slash."""
    return "%" + re.sub("[/%_]", r"/\g<0>", text) + "%"


class Backend(Catalog):
    """One database's way of doing what Importer needs. `backend_of` makes one for a connection, cheaply."""

    title: ClassVar[str]  # the database's name in messages
    oldest: ClassVar[tuple[int, ...]] = ()  # the oldest version that runs our SQL
    # False where one writer holds up all others, so that long work must leave them gaps.
    allows_concurrent_writers: ClassVar[bool] = True
    chunk_size: ClassVar[int] = 5000  # the rows in a bulk import's commit, unless the resource says otherwise

    @classmethod
    def prepare(cls, engine: Engine) -> None:
        """Set up the engine once as the app starts, without connecting.

        Raise SetupError if it is unsuitable.
        """

    @classmethod
    def before_forking(cls) -> None:
        """Prepare, once, a process whose forked children will connect."""

    def check_version(self) -> None:
        """Raise SetupError if the database is too old."""
        installed = tuple(self.dialect.server_version_info or ())[:3]
        if installed < self.oldest:
            has, needed = (".".join(map(str, version)) for version in (installed, self.oldest))
            raise SetupError(f"The database is {self.title} {has}. Importer needs {needed} or newer.")

    # Transactions and locks

    @staticmethod
    @abstractmethod
    def clock() -> ColumnElement[float]:
        """Return SQL for the seconds since 1970 by the database's clock, which every machine shares."""

    @abstractmethod
    def moment(self) -> Any:
        """Return the time by `clock`, as a value or SQL to write to one of our own UTC columns."""

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.connection.execute(sa.select(self.clock())).scalar_one(), UTC)

    def begin_writing(self) -> None:
        """Start a transaction that will write."""

    @abstractmethod
    def has_written(self) -> bool:
        """Say whether the open transaction has changes to commit."""

    def limit_idle_time(self, idle_seconds: float) -> None:
        """Have the database end this transaction soon if its worker freezes or dies."""

    @abstractmethod
    def holding_liveness_lock(self, liveness_lock: int) -> AbstractContextManager[None]:
        """Hold a lock that is released if the process dies, so that others can tell that a worker is alive.

        The connection is in autocommit mode, and is closed after the block.
        """

    @abstractmethod
    def is_liveness_lock_released(self, liveness_lock: int) -> bool:
        """Say whether a liveness lock is known to be released. Return False if in doubt."""

    @abstractmethod
    def lock_table(self, table: Table, *, exclusive: bool) -> None:
        """Make other imports into the table wait until this transaction ends. The host's writes go on.

        A lock that is not exclusive is shared, and holds up only an import that asks for an exclusive lock.
        """

    def locking(self, query: sa.Select[Any], identity: Columns) -> sa.Select[Any]:
        """Make the query lock its rows, in the same order in every import so that imports seldom deadlock."""
        return query.order_by(*identity).with_for_update()

    @abstractmethod
    def lock_schema(self) -> None:
        """Wait for any other process that is creating or changing our tables."""

    def adapt_migrations(self) -> None:
        """Prepare this connection for our migrations, so that their types mean the same as elsewhere."""

    def check_deferred_constraints(self) -> None:
        """Check deferred constraints now, because at the commit it is too late to find the row at fault."""

    def checks_foreign_keys_late(self, table: Table) -> bool:
        """Say whether the caller must check deferred foreign keys, as `check_deferred_constraints` cannot."""
        return False

    def reuses_ids(self, table: Table) -> bool:
        """Say whether the table may give a deleted record's id to a new one."""
        return False

    # Queries on our own tables

    @contextmanager
    def in_index_order(self) -> Iterator[None]:
        """Make `ORDER BY ... LIMIT` in the block use an index, though an upload's rows lack statistics."""
        yield

    def covering_numbers(self, column: ColumnElement[int], numbers: Sequence[int]) -> Condition:
        """Return the quickest condition that selects these row numbers, and perhaps others."""
        return column.in_(numbers) if len(numbers) <= 5000 else column.between(min(numbers), max(numbers))

    def perhaps_repeated(self, column: ColumnElement[Any], within: Condition) -> Condition:
        """Return a condition that narrows a window over `column` to repeated values, if that is quicker."""
        return sa.true()

    def sortable(self, column: ColumnElement[str]) -> ColumnElement[Any]:
        """Return an expression to sort by that brings equal texts together, however long they are."""
        return column

    def may_contain(self, column: ColumnElement[str], text: str) -> Condition:
        """Return a quick filter for a search. It must pass every value that contains `text` in any case.

        `text` is lower-case ASCII. The filter may pass other values too.
        """
        return sa.true()

    # Reading and writing a host's table

    def exactly(self, column: ColumnElement[Any]) -> Columns:
        """Return the one or two expressions to select in order to read a column without loss.

        The first gives the value, or a `Stored`. The second, if it is present and not NULL, is the raw form
        of a value that the first could not give exactly. `targets.scoped.Reader` merges them.
        """
        # A type that wraps the column in SQL, for example to decrypt it, does not return the stored value.
        is_indirect = column.type.dialect_impl(self.dialect).column_expression(column) is not None
        return [column] if is_indirect else self.as_stored(column)

    @abstractmethod
    def as_stored(self, column: ColumnElement[Any]) -> Columns:
        """Implement `exactly` for a column whose type does not wrap it in SQL."""

    def session_zone_positions(self, columns: Columns) -> list[int]:
        """Return the positions of the columns that hold instants, but take them in the session's time zone.

        MySQL's TIMESTAMP is such a column. The backend's own statements convert the values. Code that writes
        through the ORM must convert them with the next three methods.
        """
        return []

    @contextmanager
    def in_session_zone(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        """Yield the tuples with local times in the session-zone columns, to be written inside the block."""
        yield tuples

    def local_times(self, values: Sequence[Any], unclear: Any) -> list[Any]:
        """Turn a session-zone column's instants into local times, or into `unclear` near a clock change."""
        return list(values)

    def as_instant(self, value: Any) -> Any:
        """Turn a local time from a session-zone column into an instant. Any other value stays as it is."""
        return value

    def check_utc_columns(self, columns: Sequence[Column[Any]]) -> None:
        """Raise SetupError if one of these columns, which are sent UTC, would take it for local time."""

    def column_reader(self, column: ColumnElement[Any]) -> ColumnReader | None:
        """Return a function from many raw driver values to what `exactly` gives, if that is quicker."""
        return None

    @abstractmethod
    def as_text(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[str]:
        """Return SQL for a text that changes exactly when the value does. An integer's is its digits."""

    @abstractmethod
    def row_copier(self, table: Table) -> RowCopier:
        """Return what copies the table's rows exactly, so that undo can put back a deleted record."""

    @abstractmethod
    def has_non_ascii(self, column: ColumnElement[Any]) -> Condition:
        """Select non-ASCII text. Python compares it, because the database's lower() may not fold it."""

    @abstractmethod
    def has_capitals(self, column: ColumnElement[Any]) -> Condition:
        """Select text that has capitals, at least ASCII ones, whatever the column's collation."""

    def insert(
        self, statement: sa.Insert, rows: Rows | None, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        """Run an INSERT, and return each stored row's identity, as `exactly` reads it, in the order sent.

        Without `rows` the statement is an INSERT ... SELECT. `given` are the columns that it names.
        """
        selected = [expression for column in identity for expression in self.exactly(column)] or [
            sa.literal(1)
        ]
        # Rows come back in the order in which they were stored. Asking SQLAlchemy to make sure of that would
        # have it sort by ids that need not rise, or insert one row at a time.
        return self.connection.execute(statement.returning(*selected), rows).all()

    def insert_via_driver(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples, identity: Sequence[Column[Any]]
    ) -> Tuples | None:
        """Do as `insert`, but straight through the driver, skipping SQLAlchemy's work on each row.

        Returns None, having written nothing, if the backend cannot do that for these columns.
        """
        return None

    def ids_rise(self, column: Column[Any]) -> bool:
        """Say whether generated ids rise, so that the ORM can match them to a batch's rows by sorting."""
        return True

    def next_ids(self, column: ColumnElement[Any], count: int) -> Sequence[int]:
        """Return the ids that the next `count` inserts would generate, or none if they cannot be foretold."""
        return ()

    def sequence_of(self, column: Column[Any]) -> Any:
        """Return the column's sequence, if it does not advance by itself when a row brings its own value."""
        return None

    def advance_sequence(self, sequence: Any, values: Sequence[int]) -> None:
        """Advance a sequence from `sequence_of`, so that it never gives one of these values."""
        raise NotImplementedError

    # Errors

    @staticmethod
    @abstractmethod
    def error_kind(error: DBAPIError) -> ErrorKind | None:
        """Classify an error.

        Return None for a fault of the set-up or of ours, or another database's error.
        """

    @staticmethod
    @abstractmethod
    def refusal(error: DBAPIError) -> Refusal:
        """Describe why the database refused a row."""
