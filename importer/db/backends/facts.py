"""Define what a backend reports about a table or an error, in the same terms for every database."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, PrimaryKeyConstraint, Table, UniqueConstraint

Fold = Callable[[Connection, list[str]], list[str]]

_LOWERED = re.compile(r"lower\(+(?:\w+\.)?[\"`]?([^\"`()]+)", re.IGNORECASE)


class ErrorKind(Enum):
    """The meaning of a database error, which decides whether to retry or to blame a row."""

    CONTENTION = auto()  # a deadlock, a serialisation failure, or a wait for a lock that ran out
    LOST = auto()  # the connection was lost
    IDLE = auto()  # the database ended a transaction that had gone quiet
    TOO_SLOW = auto()  # a statement ran past the database's limit
    REFUSAL = auto()  # the database refused a row that the statement wrote


class Refusal(NamedTuple):
    """The reason why the database refused a row."""

    kind: Literal["unique", "blank", "reference", "rule", "trigger", "policy", "character", "value", "other"]
    constraint: str = ""
    columns: Sequence[str] = ()
    message: str = ""  # a trigger's own words


class ColumnFacts(NamedTuple):
    """A column as the database has it now, whatever a model declares."""

    name: str
    type: str
    nullable: bool
    has_default: bool
    generated: bool  # it takes no value from us
    kind: Literal["moment", "instant", "integer", "uuid", "other"]  # an instant is a moment with a zone
    counts_up: bool = False  # known only where an INSERT cannot return its ids


class IndexFacts(NamedTuple):
    """An index, as far as matching by key needs to know it."""

    name: str
    columns: frozenset[str]
    lowered: frozenset[str]  # those of its columns that it holds as lower(column)
    unique: bool  # over the whole table, so False for a partial index


class Reference(NamedTuple):
    """A foreign key into a table."""

    schema: str | None
    table: str
    columns: tuple[str, ...]
    referred: tuple[str, ...]
    is_own: bool = False  # it comes from the table that it refers to
    readable: bool = True
    # Set if a delete would cascade to rows that a query may not show. `Catalog.rows_changed` interprets it.
    blind_spot: Any = None


class Comparison(NamedTuple):
    """How the database tells one key from another in a column."""

    probe: ColumnElement[Any]  # the expression that a query compares
    spellings: Callable[[Any], Iterable[Any]] | None = None  # the forms in which a value may be stored
    fold: Fold | None = None  # gives equal texts for keys that the database treats as equal


def index_facts(name: str, parts: Iterable[str | None], definition: str, unique: bool) -> IndexFacts:
    """Describe an index. Each part is a column's name, or None for an expression."""
    parts = list(parts)
    lowered = frozenset(_LOWERED.findall(definition)) if None in parts else frozenset()
    understood = parts.count(None) == len(lowered)
    return IndexFacts(name, frozenset(filter(None, parts)) | lowered, lowered, unique and understood)


def indexes_from_rows(rows: Iterable[Sequence[Any]]) -> list[IndexFacts]:
    """Describe indexes, given a row for each part: index name, definition, uniqueness, and column."""
    parts: dict[tuple[str, str, bool], list[str | None]] = {}
    for name, definition, unique, column in rows:
        parts.setdefault((name, definition or "", bool(unique)), []).append(column)
    return [
        index_facts(name, columns, definition, unique)
        for (name, definition, unique), columns in parts.items()
    ]


def declared_indexes(table: Table) -> list[IndexFacts]:
    """Describe the indexes in the table's declaration, without asking the database."""
    indexes = [
        index_facts(str(constraint.name), [column.name for column in constraint.columns], "", True)
        for constraint in table.constraints
        if isinstance(constraint, PrimaryKeyConstraint | UniqueConstraint) and constraint.columns
    ]
    for index in table.indexes:
        parts = [
            expression.name if isinstance(expression, Column) else None for expression in index.expressions
        ]
        definition = " ".join(map(str, index.expressions))
        indexes.append(index_facts(str(index.name), parts, definition, bool(index.unique)))
    return indexes


def names_domain(column: Column[Any]) -> bool:
    """Say whether the column is declared with a PostgreSQL domain, or an array of one."""
    return getattr(getattr(column.type, "item_type", column.type), "__visit_name__", "") == "DOMAIN"
