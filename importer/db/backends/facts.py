"""What a backend reports about a table or an error, in terms that are the same for every database."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, PrimaryKeyConstraint, Table, UniqueConstraint

Fold = Callable[[Connection, list[str]], list[str]]

_LOWERED = re.compile(r"lower\(+(?:\w+\.)?[\"`]?([^\"`()]+)", re.IGNORECASE)


class ErrorKind(Enum):
    CONTENTION = auto()  # a deadlock, a serialisation failure, or a wait for a lock that ran out
    LOST = auto()  # the connection
    IDLE = auto()  # the database ended a transaction that had gone quiet
    TOO_SLOW = auto()  # a statement ran past the database's limit
    REFUSAL = auto()  # of a row that the statement wrote


class Refusal(NamedTuple):
    kind: Literal["unique", "blank", "reference", "rule", "trigger", "policy", "character", "value", "other"]
    constraint: str = ""
    columns: Sequence[str] = ()
    said: str = ""  # a trigger's own words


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
    name: str
    columns: frozenset[str]
    lowered: frozenset[str]  # those of its columns that it holds as lower(column)
    unique: bool  # over the whole table


class Reference(NamedTuple):
    """A foreign key into a table."""

    schema: str | None
    table: str
    columns: tuple[str, ...]
    referred: tuple[str, ...]
    is_own: bool = False  # it comes from the table that it refers to
    readable: bool = True
    # Deleting would change referrers that a query may not show. `Backend.rows_changed` takes this.
    blind_spot: Any = None


class Comparison(NamedTuple):
    """How the database tells one key from another in a column."""

    probe: ColumnElement[Any]  # what a query compares
    spellings: Callable[[Any], Iterable[Any]] | None = None  # what to ask the probe for, to find a value
    fold: Fold | None = None  # gives equal texts for the keys that it holds equal


def index_facts(name: str, parts: Iterable[str | None], definition: str, unique: bool) -> IndexFacts:
    """A part is a column's name, or None for an expression."""
    parts = list(parts)
    lowered = frozenset(_LOWERED.findall(definition)) if None in parts else frozenset()
    understood = parts.count(None) == len(lowered)
    return IndexFacts(name, frozenset(filter(None, parts)) | lowered, lowered, unique and understood)


def indexes_from_rows(rows: Iterable[Sequence[Any]]) -> list[IndexFacts]:
    """Each row is one part of an index: its name, its definition, whether it is unique, and the part."""
    parts: dict[tuple[str, str, bool], list[str | None]] = {}
    for name, definition, unique, column in rows:
        parts.setdefault((name, definition or "", bool(unique)), []).append(column)
    return [index_facts(name, each, definition, unique) for (name, definition, unique), each in parts.items()]


def declared_indexes(table: Table) -> list[IndexFacts]:
    """By the table's declaration, for when the database is not to be asked."""
    found = [
        index_facts(str(each.name), [column.name for column in each.columns], "", True)
        for each in table.constraints
        if isinstance(each, PrimaryKeyConstraint | UniqueConstraint) and each.columns
    ]
    for index in table.indexes:
        parts = [each.name if isinstance(each, Column) else None for each in index.expressions]
        definition = " ".join(map(str, index.expressions))
        found.append(index_facts(str(index.name), parts, definition, bool(index.unique)))
    return found


def names_domain(column: Column[Any]) -> bool:
    """Say whether the column is declared with a PostgreSQL domain, or an array of one."""
    return getattr(getattr(column.type, "item_type", column.type), "__visit_name__", "") == "DOMAIN"
