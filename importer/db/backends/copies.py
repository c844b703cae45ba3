"""Copy a table's rows exactly, and write them back. This is how undo returns a record that was deleted.

The columns come from the database, since a model need not map them all. No value passes through a column's
Python type, which could round it, decrypt it, or fail to read it.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Table

from importer.db.backends.catalog import Catalog
from importer.db.backends.constraints import without_parameters
from importer.db.backends.facts import ColumnFacts

RowCopy = dict[str, Any]  # by column name, values that JSON holds without loss


class RowCopier(ABC):
    """Reads and writes the copies of one table's rows. `Backend.row_copier` makes one."""

    insert_clause: ClassVar[str] = ""  # stands between an INSERT's columns and its VALUES

    def __init__(self, catalog: Catalog, table: Table) -> None:
        self.catalog = catalog
        self.table = table
        self.columns = {str(facts.name): facts for facts in catalog.columns(table) if self.is_stored(facts)}

    def is_stored(self, facts: ColumnFacts) -> bool:
        """Say whether a column belongs in a copy. One that is computed from the others does not."""
        return not facts.generated

    @abstractmethod
    def reading(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[Any]:
        """Return the SQL that selects a column without loss."""

    def dump(self, value: Any) -> Any:
        """Convert what `reading` selected to a value for JSON."""
        return value

    def writing(self, parameter: str, facts: ColumnFacts) -> str:
        """Return the SQL that turns a parameter, from `bound`, into the column's value."""
        return parameter

    @contextmanager
    def bound(self, columns: Sequence[ColumnFacts], rows: list[list[Any]]) -> Iterator[Sequence[Any]]:
        """Yield rows of dumped values as the driver takes them, to be written inside the block."""
        yield rows

    def why_incomplete(self) -> str | None:
        """Say why a copy might lack a part of what deleting a row takes away, if it might."""
        if self.table.name in sa.inspect(self.catalog.connection).get_view_names(self.table.schema):
            return f"{self.table.name} is a view, which may hide columns."
        # Where an insert trigger fills the same table, as for a search index, its rows come back too.
        lost = _tables_after("DELETE", self.triggers("DELETE")) - _tables_after(
            "INSERT", self.triggers("INSERT")
        )
        return f"A trigger deletes from {min(lost)} along with a row of {self.table.name}." if lost else None

    @abstractmethod
    def triggers(self, event: str) -> Iterable[str]:
        """Return the code of each trigger that the event, "INSERT" or "DELETE", runs on the table."""

    @property
    def selected(self) -> list[ColumnElement[Any]]:
        """List what to select for `copy_of`."""
        return [
            self.reading(sa.column(name, _selectable=self.table), facts)
            for name, facts in self.columns.items()
        ]

    def copy_of(self, values: Sequence[Any]) -> RowCopy:
        return dict(zip(self.columns, map(self.dump, values), strict=True))

    def insert(self, copies: Sequence[RowCopy]) -> None:
        """Insert these copies, which were all taken together. A column that is gone since is passed over."""
        columns = [facts for name, facts in self.columns.items() if name in copies[0]]
        names = ", ".join(self._quoted(facts.name) for facts in columns)
        values = ", ".join(self.writing(f":value{index}", facts) for index, facts in enumerate(columns))
        self._execute(
            f"INSERT INTO {self._name} ({names}) {self.insert_clause} VALUES ({values})", columns, copies
        )

    def overwrite(self, copies: Sequence[RowCopy], by: Collection[str]) -> None:
        """Give each row all the values of its copy. `by` names the columns that find the row."""
        columns = [facts for name, facts in self.columns.items() if name in copies[0]]
        equal = {
            facts.name: f"{self._quoted(facts.name)} = {self.writing(f':value{index}', facts)}"
            for index, facts in enumerate(columns)
        }
        if changes := ", ".join(sql for name, sql in equal.items() if name not in by):
            where = " AND ".join(equal[name] for name in by)
            self._execute(f"UPDATE {self._name} SET {changes} WHERE {where}", columns, copies)

    def _execute(self, sql: str, columns: Sequence[ColumnFacts], copies: Sequence[RowCopy]) -> None:
        with self.bound(columns, [[copy[facts.name] for facts in columns] for copy in copies]) as rows:
            parameters = [{f"value{index}": value for index, value in enumerate(row)} for row in rows]
            self.catalog.connection.execute(sa.text(sql), parameters)

    @property
    def _name(self) -> str:
        return self._quoted(self.table.schema, self.table.name)

    def _quoted(self, *names: str | None) -> str:
        return without_parameters(self.catalog.quoted(*names))


def _tables_after(verb: str, triggers: Iterable[str]) -> set[str]:
    """Find the tables that these triggers DELETE from, or INSERT into."""
    statement = rf"\b{verb}\s+(?:OR\s+\w+\s+|IGNORE\s+)?(?:FROM|INTO)\s+([^\s(;]+)"
    names = (name for code in triggers for name in re.findall(statement, code, re.IGNORECASE))
    return {name.lower().rpartition(".")[2].strip('"`[]') for name in names}
