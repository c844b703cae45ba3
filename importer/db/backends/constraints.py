"""Describe a table's CHECKs, unique indexes and defaults as SQL, and read the SQL that a catalog reports."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Connection, Table

_TOKEN = r"""--[^\n]*|/\*.*?\*/|{string}|"(?:[^"]|"")*"|`(?:[^`]|``)*`|{more}[\w$]+|::|\s+|."""
_STANDARD_STRING = "'(?:[^']|'')*'"
STANDARD = re.compile(_TOKEN.format(string=_STANDARD_STRING, more=""), re.DOTALL)
SQLITE = re.compile(_TOKEN.format(string=_STANDARD_STRING, more=r"\[[^\]]*\]|"), re.DOTALL)
MYSQL = re.compile(_TOKEN.format(string=r"'(?:[^'\\]|''|\\.)*'", more=""), re.DOTALL)


_CONSTANT = re.compile(
    r"\(*(?:'(?:[^']|'')*'|\"[^\"]*\"|b'[01]+'|[-+]?[\d.]+(?:e[-+]?\d+)?|true|false|null)"
    r"(?:\)|::[\w .\"\[\]]+(?:\([\d,]+\))?)*",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"\(*(?:(?:now|curdate|current_date|current_timestamp|localtimestamp)(?:\(\d?\))?"
    r"|date(?:time)?\('now'\))\)*",
    re.IGNORECASE,
)


COUNTER = "<counter>"  # as a default: the database numbers the column


class ColumnDefinition(NamedTuple):
    """A column as the catalog defines it, with its default or its expression as SQL."""

    name: str
    type: str  # as the same backend's `unpack` expects it
    collation: str | None = None
    default: str | None = None  # SQL
    generated: str | None = None  # SQL
    changes_on_update: bool = False

    @property
    def default_is_constant(self) -> bool:
        return bool(_CONSTANT.fullmatch(self.default or "NULL"))

    @property
    def default_is_clock(self) -> bool:
        return bool(_CLOCK.fullmatch(self.default or ""))


class Check(NamedTuple):
    name: str  # blank if the database generated the name
    sql: str
    validated: bool = True  # False if stored rows may break it, so that any update of one can be refused


class IndexPart(NamedTuple):
    """One column or expression of an index."""

    sql: str
    # SQL around `{}` that gives two values the same text exactly when the index holds them equal.
    canonical: str
    column: str | None = None  # if the part is a whole column, compared in its own collation


class UniqueIndex(NamedTuple):
    name: str
    parts: list[IndexPart]
    where: str | None = None
    nulls_collide: bool = False
    deferrable: bool = False
    searchable: bool = True  # False if a query cannot use it to find a value


class Trigger(NamedTuple):
    on_insert: bool
    on_update: bool
    code: str
    runs_first: bool = True  # before the constraints are checked


class Constraints(ABC):
    """The rules that one table imposes on its rows, read from the catalog once.

    Each database has a subclass.
    """

    syntax: ClassVar[re.Pattern[str]] = STANDARD
    errors_abort_transaction: ClassVar[bool] = False

    def __init__(self, connection: Connection, table: Table) -> None:
        self.table = table
        self._preparer = connection.dialect.identifier_preparer
        self.columns: dict[str, ColumnDefinition] = {}
        self.checks: list[Check] = []
        self.unique_indexes: list[UniqueIndex] = []
        self.triggers: list[Trigger] = []  # those that can change a row as it is written
        self._read(connection)

    @abstractmethod
    def _read(self, connection: Connection) -> None:
        """Fill in the columns, checks, unique indexes and triggers."""

    @abstractmethod
    def unpack(self, columns: Sequence[ColumnDefinition], rows: Sequence[Any]) -> tuple[str, list[str]]:
        """Return a FROM clause over the JSON parameter `:importer_rows`, and the SQL for each item of a row.

        A row is its number and then a value for each column. The SQL has each column's type and collation.
        """

    @abstractmethod
    def exported(self, sql: str, column: ColumnDefinition) -> str:
        """Return SQL that selects a value of the column in the form that `unpack` takes."""

    @abstractmethod
    def encoded(self, value: Any, column: ColumnDefinition) -> Any:
        """Convert a value meant for the driver into the form that `unpack` takes, or raise ValueError."""

    def quote(self, name: str) -> str:
        return self._as_written(self._preparer.quote_identifier(name))

    @property
    def table_sql(self) -> str:
        return self._as_written(self._preparer.format_table(self.table))

    def _as_written(self, identifier: str) -> str:
        """Undo the doubling of percent signs, which SQLAlchemy does again for the whole statement."""
        return identifier.replace("%%", "%") if "%%" in self._preparer.quote_identifier("%") else identifier

    def columns_in(self, sql: str) -> list[ColumnDefinition]:
        """List the table's columns that the SQL mentions."""
        names = names_in(sql, self.syntax)
        return [column for name, column in self.columns.items() if name.lower() in names]

    def trigger_sets(self, code: str, column: str) -> bool:
        """Say whether a trigger's code may assign to a column of the row that is being written."""
        return assigns_to(code, column) or bool(re.search(r"\bnew\s*:?=|\binto\s+new\b(?!\.)", code, re.I))

    @property
    def triggers_make_room(self) -> bool:
        """Say whether a trigger changes other rows of the table, and so may free a unique value."""
        name = re.escape(self.table.name)
        changes = re.compile(rf'\b(?:update|delete\s+from)\s+(?:\S+\.)?["`]?{name}\b', re.IGNORECASE)
        return any(changes.search(trigger.code) for trigger in self.triggers if trigger.runs_first)


def assigns_to(trigger_code: str, column: str) -> bool:
    """Say whether a trigger's code assigns to `NEW.column`."""
    new = rf'\bnew\.["`]?{re.escape(column)}\b["`]?'
    assignment = rf"(?:^|;|\b(?:begin|then|else|loop|set)\b|,)\s*{new}\s*=|{new}\s*:=|\binto\s+{new}"
    return bool(re.search(assignment, trigger_code, re.IGNORECASE | re.MULTILINE))


def without_parameters(sql: str) -> str:
    """Escape SQL from the catalog, in which a colon starts no parameter."""
    return sql.replace(":", r"\:")


def tokens(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """Split SQL into tokens that join up to it again, with a space in place of each comment."""
    return [" " if token.startswith(("--", "/*")) else token for token in syntax.findall(sql)]


def terms(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """Split SQL into tokens without its spaces, taking each group in round brackets as a single token."""
    return [term for term in _grouped(sql, syntax) if not term.isspace()]


def items(bracketed: str, syntax: re.Pattern[str]) -> list[str]:
    """Split a list in round brackets at its top-level commas."""
    parts = [""]
    for term in _grouped(bracketed[1:-1], syntax):
        if term == ",":
            parts.append("")
        else:
            parts[-1] += term
    return [item.strip() for item in parts]


def _grouped(sql: str, syntax: re.Pattern[str]) -> Iterator[str]:
    depth, group = 0, ""
    for token in tokens(sql, syntax):
        depth += (token == "(") - (token == ")")
        group += token
        if not depth:
            yield group
            group = ""


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1]) if name[1:] and name[0] in "\"`'[" else name


def names_in(sql: str, syntax: re.Pattern[str]) -> list[str]:
    """List, in lower case, the words that could be columns: not strings, functions or cast types."""
    words = [token for token in tokens(sql, syntax) if not token.isspace()]
    return [
        unquoted(word).lower()
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word[0] != "'" and before != "::" and after != "("
    ]
