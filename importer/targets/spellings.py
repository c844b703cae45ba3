"""Find stored text that differs from a file's only in spacing, Unicode form or case.

A query such as `trim(sku) IN (...)` would read the whole table for every chunk. Instead, the table is read
once to learn which other spellings it has, and each chunk asks the column's index for those as well.
"""

import sqlite3
import weakref
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Column, func

from importer.db.backends.lists import Condition
from importer.db.backends.stored_values import underlying_type
from importer.resources.table_shape import is_autoincrement
from importer.targets.scoped import Scoped
from importer.text import tidy

Fold = Callable[[list[str]], list[str]]

_BATCH_SIZE = 5000
_MOST_JOINED = 200_000  # values that may be in memory together, as one text
_PRINTABLE_ASCII = bytes(range(ord(" "), ord("~") + 1))


def normalize(text: str) -> str:
    """Return the text in composed Unicode form, trimmed, and with one plain space between its words."""
    return " ".join(tidy(text).split())


def normalize_all(texts: list[str]) -> list[str]:
    """Normalize a column of texts. Most columns need no change, which one test of the joined texts shows."""
    joined = f" {' '.join(texts)} "
    if joined.isascii() and joined.isprintable() and "  " not in joined:
        return texts
    return list(map(normalize, texts))


def holds_text(column: Column[Any], dialect: sa.Dialect) -> bool:
    """Say whether the database keeps free text in the column, under any type of the host's."""
    kind = underlying_type(column.type, dialect)
    return isinstance(kind, sa.String) and not isinstance(kind, sa.Enum)


def is_spelled_as(stored: Any, given: Any, column: Column[Any]) -> bool:
    """Say whether a stored value is exactly the given one. A CHAR column adds trailing spaces of its own."""
    if isinstance(column.type, sa.CHAR) and isinstance(stored, str) and isinstance(given, str):
        return stored.rstrip(" ") == given.rstrip(" ")
    return bool((stored or "") == (given or ""))


class Spellings:
    """The values of one column that a query for their normal form would miss.

    They are kept in a temporary SQLite file, so memory stays flat even if every value is irregular.
    """

    def __init__(
        self,
        scoped: Scoped,
        column: Column[Any],
        fold: Fold,
        is_missed: Callable[[str], bool],
        *,
        capitals: bool = False,
    ) -> None:
        """Prepare to read the column's irregular values.

        The database selects the irregular text, and with `capitals` also any text that has capitals. Of those
        values, the ones that pass `is_missed` are kept. `fold` gives equal texts for values that match.
        """
        self._scoped = scoped
        self._column = column
        self._fold = fold
        self._is_missed = is_missed
        self._capitals = capitals
        self._id = next((column for column in scoped.shape.primary_key if is_autoincrement(column)), None)
        self._read_up_to: int | None = None
        self._is_empty = True

    @cached_property
    def _file(self) -> sqlite3.Connection:
        file = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, file.close)
        file.execute("CREATE TABLE unfolded (stored TEXT)")
        file.execute("CREATE TABLE known (folded TEXT, stored TEXT, PRIMARY KEY (folded, stored))")
        return file

    def exist(self) -> bool:
        """Say whether the column has any such value, as the table is now."""
        self._read_new_records()
        return not self._is_empty

    def of(self, values: Collection[str]) -> dict[str, list[str]]:
        """Return the stored spellings that match each value, for the values that have any."""
        if not self.exist():
            return {}
        listed = list(values)
        query = "SELECT wanted.key, stored FROM json_each(?) AS wanted JOIN known ON folded = wanted.value"
        spellings: dict[str, list[str]] = {}
        for position, stored in self._file.execute(query, [orjson.dumps(self._fold(listed)).decode()]):
            spellings.setdefault(listed[position], []).append(stored)
        return spellings

    def expire(self) -> None:
        """Make the next call of `of` see every new record, even if the table has no rising id."""
        if self._id is None:
            self._read_up_to = None

    def _read_new_records(self) -> None:
        """Read the records added since last time. Without a rising id, the table is read once a job."""
        if self._read_up_to is not None and self._id is None:
            return
        scoped, newest, is_few = self._scoped, 0, False
        is_new: Condition = sa.true()
        if self._id is not None:
            newest = scoped.connection.scalar(scoped.select(func.max(self._id))) or 0
            is_few = type(newest) is int and newest - (self._read_up_to or 0) <= _MOST_JOINED
            if self._read_up_to is not None:
                is_new = (self._id > self._read_up_to) & (self._id <= newest)
        if not (is_few and self._are_all_regular(is_new)):
            self._keep(is_new)
        # A savepoint may yet be rolled back, and SQLite then gives its records' ids to other records.
        if self._id is None or not scoped.session.in_nested_transaction():
            self._read_up_to = newest

    def _are_all_regular(self, records: Condition) -> bool:
        """Say whether one test of the joined texts shows that these records have no value to keep."""
        scoped = self._scoped
        if (aggregate := scoped.backend.joined_as_bytes(self._column)) is None:
            return False
        joined = b" %b " % (scoped.connection.scalar(scoped.select(aggregate).where(records)) or b"-")
        unusual = joined.translate(None, _PRINTABLE_ASCII)
        return not (unusual or b"  " in joined or (self._capitals and joined != joined.lower()))

    def _keep(self, records: Condition) -> None:
        """Copy the missed values of these records into the temporary file."""
        scoped, as_text = self._scoped, sa.type_coerce(self._column, sa.Text)
        wanted = scoped.backend.has_irregular_text(as_text)
        if self._capitals:
            wanted |= scoped.backend.has_capitals(as_text)
        query = scoped.select(self._column).where(records, wanted).execution_options(yield_per=_BATCH_SIZE)
        for values in scoped.connection.scalars(query).partitions():
            if missed := [(value,) for value in values if isinstance(value, str) and self._is_missed(value)]:
                self._file.executemany("INSERT INTO unfolded VALUES (?)", missed)
                self._is_empty = False
        if self._is_empty:
            return
        # Folding may ask the database, whose connection was busy until now.
        unfolded = self._file.execute("SELECT stored FROM unfolded")
        while stored := [text for (text,) in unfolded.fetchmany(_BATCH_SIZE)]:
            pairs = zip(self._fold(stored), stored, strict=True)
            self._file.executemany("INSERT OR IGNORE INTO known VALUES (?, ?)", pairs)
        self._file.execute("DELETE FROM unfolded")
