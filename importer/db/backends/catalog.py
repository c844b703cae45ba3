"""Define the part of the backend interface that describes tables. The defaults use SQLAlchemy's Inspector."""

import re
import unicodedata
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Column, Table

from importer.db.backends.constraints import Constraints, assigns_to
from importer.db.backends.facts import ColumnFacts, Comparison, Fold, IndexFacts, Reference
from importer.db.backends.lists import BulkOperations

_KINDS: dict[Any, Any] = {sa.DateTime: "moment", sa.Date: "moment", sa.Integer: "integer", sa.Uuid: "uuid"}
_ASCII_LOWER = {capital: capital + 32 for capital in range(ord("A"), ord("Z") + 1)}


def lower_ascii(text: str) -> str:
    return text.translate(_ASCII_LOWER)


def _without_accents(text: str) -> str:
    return "".join(
        character for character in unicodedata.normalize("NFD", text) if not unicodedata.combining(character)
    )


# Two texts that a collation may treat as equal, and the function that removes that difference in Python.
_FOLDS: list[tuple[str, str, Callable[[str], str]]] = [
    ("a", "A", lower_ascii),
    ("é", "É", str.lower),
    ("e", "é", _without_accents),
    ("ss", "ß", lambda text: text.replace("ß", "ss")),
    ("a", "a ", lambda text: text.rstrip(" ")),
]


class MissingIndex(NamedTuple):
    """A foreign key with no index, so that deleting one record reads the whole of the referring table."""

    reference: Reference
    statement: str  # the CREATE INDEX that cures it


class IndexLayout(NamedTuple):
    """An index, as far as the check of a foreign key needs to know it."""

    columns: Sequence[str | None]  # in order. None is an expression, or a column in another collation.
    condition: str | None  # a partial index's WHERE clause


class Catalog(BulkOperations):
    """The part of a backend that describes tables."""

    @abstractmethod
    def indexes(self, table: Table) -> list[IndexFacts]:
        """List the table's indexes, including the primary key's."""

    @abstractmethod
    def constraints(self, table: Table) -> Constraints:
        """Read what the table demands of its rows, in a form that a SELECT can try."""

    def columns(self, table: Table) -> list[ColumnFacts]:
        """Describe the columns that we may read. The list is empty if the table is gone."""
        reflected = []
        with (
            warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning),
            suppress(sa.exc.NoSuchTableError),
        ):
            reflected = sa.inspect(self.connection).get_columns(table.name, table.schema)
        return [
            ColumnFacts(
                column["name"],
                repr(column["type"]),
                column["nullable"],
                has_default=column["default"] is not None,
                generated="computed" in column,
                kind=next(
                    (kind for base, kind in _KINDS.items() if isinstance(column["type"], base)), "other"
                ),
            )
            for column in reflected
        ]

    def references_to(self, table: Table) -> list[Reference]:
        """List the foreign keys that refer to the table."""
        inspector = sa.inspect(self.connection)

        def is_table(schema: str | None, name: str) -> bool:
            default = inspector.default_schema_name
            return (schema or default, name.lower()) == (table.schema or default, table.name.lower())

        references = []
        for schema in self.schemas_that_may_refer(table):
            with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
                stored = inspector.get_multi_foreign_keys(schema)
            for (_, name), keys in stored.items():
                for key in keys:
                    if is_table(key["referred_schema"], key["referred_table"]):
                        referred = key["referred_columns"] or [column.name for column in table.primary_key]
                        ends = (tuple(key["constrained_columns"]), tuple(referred))
                        references.append(Reference(schema, name, *ends, is_own=is_table(schema, name)))
        return references

    def schemas_that_may_refer(self, table: Table) -> Sequence[str | None]:
        return [table.schema]

    def missing_indexes(self, table: Table) -> list[MissingIndex]:
        """List the foreign keys into the table that make deleting from it slow, for lack of an index.

        The default suits a database that indexes every foreign key by itself, as MySQL does.
        """
        return []

    def estimate_referring_rows(self, reference: Reference) -> int:
        """Estimate how many rows the database reads to check a foreign key that has no index."""
        source = sa.table(reference.table, schema=reference.schema)
        return self.connection.scalar(sa.select(sa.func.count()).select_from(source)) or 0

    def finds_referrers(self, index: IndexLayout, reference: Reference, table: Table) -> bool:
        """Say whether an index of the referring table finds the rows that refer to one record of `table`.

        It must begin with the foreign key's columns, in any order. Some of them are enough if those alone
        identify the record, as `order_id` does in a key of `tenant_id` and `order_id`.
        """
        if index.condition and not _only_excludes_nulls(index.condition, reference.columns):
            return False
        leading = set(takewhile(reference.columns.__contains__, index.columns))
        if leading == set(reference.columns):
            return True
        ends = zip(reference.columns, reference.referred, strict=True)
        referred = {end for column, end in ends if column in leading}
        return any(key.unique and key.columns <= referred for key in self.indexes(table))

    def quoted(self, *names: str | None) -> str:
        """Write a name, or a schema and a name, as a person would type it in SQL."""
        preparer = self.dialect.identifier_preparer
        # SQLAlchemy doubles a percent sign for the drivers whose placeholders begin with one.
        percent = "%%" if self.dialect.paramstyle in ("format", "pyformat") else "%"
        return ".".join(preparer.quote(name) for name in names if name).replace(percent, "%")

    def why_delete_is_unsafe(self, table: Table) -> str | None:
        """Say why a DELETE might cascade unnoticed to rows that this user cannot see, and the cure."""
        return None

    def rows_changed(self, references: Sequence[Reference]) -> int | None:
        """Count the rows that this transaction has changed so far in the references' blind spots.

        Returns None if the database cannot tell.
        """
        return None

    def check_transactions(self, table: Table) -> None:
        """Raise SetupError, with a Message, if a rollback would not undo a write to the table."""

    def correct_types(self, table: Table) -> None:
        """Correct the column types that SQLAlchemy gets wrong, in a table that has just been reflected."""

    def complete_domains(self, table: Table) -> None:
        """Give the domains in a host's own table the length or scale that reflection left out."""

    def can_read(self, table: Table) -> bool:
        return True

    def insert_triggers(self, table: Table) -> list[str]:
        """Return the code of each trigger that may change a row before it is inserted."""
        return []

    def may_rewrite_rows(self, table: Table) -> bool:
        """Say whether a trigger may store a new row with other values than it was given."""
        return bool(self.insert_triggers(table))

    def is_set_by_trigger(self, column: Column[Any]) -> bool:
        """Say whether an insert trigger's code assigns to the column."""
        return any(assigns_to(code, column.name) for code in self.insert_triggers(column.table))

    def comparison(self, column: Column[Any]) -> Comparison:
        """Describe how the database compares keys in the column."""
        return Comparison(column, fold=self.fold_like(column) if is_text(column) else None)

    def fold_like(self, probe: sa.ColumnElement[Any]) -> Fold | None:
        """Return a function that removes the differences which the column's collation ignores, or None.

        Catalogs name a collation but do not say what it ignores, so the database is asked to compare
        examples.
        """
        unholdable = self.unstorable_text_test(probe)
        examples = [example for example in _FOLDS if not (unholdable and unholdable(example[0] + example[1]))]
        tests = []
        for first, second, _ in examples:
            # The empty half of the union lends the other its column's type and collation.
            typed = sa.select(probe.label("text")).where(sa.false())
            both = sa.union_all(typed, sa.select(sa.literal_column(f"'{first}'"))).subquery()
            tests.append(sa.select(both.c.text == sa.literal_column(f"'{second}'")).scalar_subquery())
        answers = self.connection.execute(sa.select(*tests)).one()
        folds = [fold for (_, _, fold), is_equal in zip(examples, answers, strict=True) if is_equal]

        def fold_all(_: sa.Connection, texts: list[str]) -> list[str]:
            for fold in folds:
                texts = list(map(fold, texts))
            return texts

        return fold_all if folds else None

    def unstorable_text_test(self, column: sa.ColumnElement[Any]) -> Callable[[str], bool] | None:
        """Return a test for text that the column cannot store, or None if it can store any character."""
        return None


def is_text(column: sa.ColumnElement[Any]) -> bool:
    return isinstance(column.type, sa.String) and not isinstance(column.type, sa.Enum)


def _only_excludes_nulls(condition: str, columns: Sequence[str]) -> bool:
    """Say whether a condition says no more than that some of these columns are not NULL."""
    names = "|".join(re.escape(column.replace('"', '""')) for column in columns)
    not_null = rf"""["`\[]?(?:{names})["`\]]?\s+(?:IS\s+NOT\s+NULL|NOT\s*NULL)"""
    return bool(re.fullmatch(rf"(?:{not_null}|AND|[()\s])+", condition, re.IGNORECASE))
