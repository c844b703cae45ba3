"""What Importer asks of a database. `Lists` and `Catalog` are the rest of this interface."""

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
from importer.db.backends.facts import ColumnFacts, ErrorKind, Refusal
from importer.db.backends.lists import ColumnReader, Columns, Condition, Rows, Tuples
from importer.errors import SetupError


def like_pattern(text: str) -> str:
    """For LIKE with a slash as its escape: this text, anywhere."""
    return "%" + re.sub("[/%_]", r"/\g<0>", text) + "%"


class Backend(Catalog):
    """Made for one connection, and cheaply."""

    title: ClassVar[str]
    oldest: ClassVar[tuple[int, ...]] = ()  # the version that our SQL needs
    # False where one writer holds up all others, so that long work must leave them gaps.
    writes_side_by_side: ClassVar[bool] = True

    @classmethod
    def prepare(cls, engine: Engine) -> None:
        """Once, as the app starts, and without connecting. Raises SetupError if the engine will not do."""

    @classmethod
    def before_forking(cls) -> None:
        """Once, in a process whose children will connect."""

    def check_version(self) -> None:
        """Raise SetupError if the database is too old."""
        found = tuple(self.dialect.server_version_info or ())[:3]
        if found < self.oldest:
            has, needed = (".".join(map(str, version)) for version in (found, self.oldest))
            raise SetupError(f"The database is {self.title} {has}. Importer needs {needed} or newer.")

    # Transactions and locks

    @abstractmethod
    def clock(self) -> ColumnElement[float]:
        """Seconds since 1970, by the one clock that every machine shares."""

    @abstractmethod
    def moment(self) -> Any:
        """That clock, as a value for one of our own UTC columns."""

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.connection.execute(sa.select(self.clock())).scalar_one(), UTC)

    def begin_writing(self) -> None:
        """Start a transaction that will write."""

    @abstractmethod
    def has_written(self) -> bool:
        """Whether the open transaction has changes to commit."""

    def guard_work(self, idle_seconds: float) -> None:
        """Have the database end this transaction soon if its worker freezes or dies."""

    @abstractmethod
    def holding_liveness_lock(self, liveness_lock: int) -> AbstractContextManager[None]:
        """Hold a lock that ends with the process. The connection autocommits, and is then closed."""

    @abstractmethod
    def is_absent(self, liveness_lock: int) -> bool:
        """Whether that lock is known to have ended."""

    @abstractmethod
    def lock_table(self, table: Table, *, alone: bool) -> None:
        """Make other imports into the table wait until this transaction ends. The host's writes go on."""

    def locking(self, query: sa.Select[Any], identity: Columns) -> sa.Select[Any]:
        """Lock the rows in an order that other imports keep too, so that they seldom deadlock."""
        return query.order_by(*identity).with_for_update()

    @abstractmethod
    def lock_schema(self) -> None:
        """Wait for any other process that is creating or changing our tables."""

    def adapt_migrations(self) -> None:
        """Before they run on this connection: have their plain types mean what they do elsewhere."""

    def check_deferred_constraints(self) -> None:
        """Raise now what the commit would, too late to find the guilty row."""

    def checks_foreign_keys_late(self, table: Table) -> bool:
        """Whether `check_deferred_constraints` leaves some of the table's for the caller to check."""
        return False

    def reuses_ids(self, table: Table) -> bool:
        """Say whether the table may give a deleted record's id to a new one."""
        return False

    # Queries on our own tables

    @contextmanager
    def in_index_order(self) -> Iterator[None]:
        """For `ORDER BY ... LIMIT` on an upload's rows, which are too new to have statistics."""
        yield

    def around(self, column: ColumnElement[int], numbers: Sequence[int]) -> Condition:
        """The quickest condition that takes in these rows, and perhaps others."""
        return column.in_(numbers) if len(numbers) <= 5000 else column.between(min(numbers), max(numbers))

    def expect_large_value(self) -> None:
        """The transaction is about to store one."""

    def perhaps_repeated(self, column: ColumnElement[Any], within: Condition) -> Condition:
        """Narrows a window over `column` to the values that stand twice, if that is quicker."""
        return sa.true()

    def sortable(self, column: ColumnElement[str]) -> ColumnElement[Any]:
        """What to sort by to bring equal texts together, however long they are."""
        return column

    def may_contain(self, column: ColumnElement[str], text: str) -> Condition:
        """The quickest test that passes whatever has this ASCII text, which is in lower case, in any case."""
        return sa.true()

    # A target's values

    def exactly(self, column: ColumnElement[Any]) -> Columns:
        """What to select to read a column, whatever it holds. The first gives its value or a Stored.

        A second, where there is one and it is not NULL, is the raw form of a value that the first lacks.
        """
        # Such a type reads through SQL of its own, to decrypt say, so what is stored is not what is read.
        is_indirect = column.type.dialect_impl(self.dialect).column_expression(column) is not None
        return [column] if is_indirect else self.as_stored(column)

    @abstractmethod
    def as_stored(self, column: ColumnElement[Any]) -> Columns:
        """`exactly`, for a column that is read directly."""

    def session_zone_positions(self, columns: Columns) -> list[int]:
        """Give the positions of the columns that hold instants, but take them in the session's time zone.

        The backend's own statements convert such values. Whoever writes through the ORM has to ask.
        """
        return []

    @contextmanager
    def in_session_zone(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        """Give the tuples with local times in those columns, to be written inside the block."""
        yield tuples

    def local_times(self, values: Sequence[Any], unclear: Any) -> list[Any]:
        """Turn the instants for such a column into local times, or into `unclear` near a clock change."""
        return list(values)

    def as_instant(self, value: Any) -> Any:
        """Turn a local time from such a column into an instant. Any other value stays as it is."""
        return value

    def check_utc_columns(self, columns: Sequence[Column[Any]]) -> None:
        """Raise SetupError if one of these, which are given UTC, would take it for the session's time."""

    def column_reader(self, column: ColumnElement[Any]) -> ColumnReader | None:
        """Turns many of the driver's own values into what `exactly` gives, if that is quicker."""
        return None

    @abstractmethod
    def as_text(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[str]:
        """Text that differs whenever the value does, and in no other case. An integer's is its digits."""

    @abstractmethod
    def has_non_ascii(self, column: ColumnElement[Any]) -> Condition:
        """The database's lower() may know only ASCII, so such text is compared in Python."""

    @abstractmethod
    def has_capitals(self, column: ColumnElement[Any]) -> Condition:
        """Of ASCII at least, whatever the column's collation."""

    def insert(
        self, statement: sa.Insert, rows: Rows | None, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        """Run an INSERT, and give `exactly` the identity of each row that was stored, in the order sent.

        Without `rows` it is an INSERT ... SELECT. `given` are the columns that it names.
        """
        selected = [each for column in identity for each in self.exactly(column)] or [sa.literal(1)]
        # Rows come back in the order in which they were stored. Asking SQLAlchemy to make sure of that would
        # have it sort by ids that need not rise, or insert one row at a time.
        return self.connection.execute(statement.returning(*selected), rows).all()

    def insert_plainly(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples, identity: Sequence[Column[Any]]
    ) -> Tuples | None:
        """As `insert`, where the backend has a quicker way for these columns. None if nothing was done."""
        return None

    def ids_rise(self, column: Column[Any]) -> bool:
        """Whether the ORM can tell which generated id is whose by sorting them."""
        return True

    def sequence_of(self, column: Column[Any]) -> Any:
        """What `skip_past` takes, for a column whose counter does not notice the values that it is given."""
        return None

    def skip_past(self, sequence: Any, values: Sequence[int]) -> None:
        raise NotImplementedError

    # Errors

    @staticmethod
    @abstractmethod
    def error_kind(error: DBAPIError) -> ErrorKind | None:
        """None for a fault of the set-up or of ours, and for another database's error."""

    @staticmethod
    @abstractmethod
    def refusal(error: DBAPIError) -> Refusal:
        """Why a row was refused."""
