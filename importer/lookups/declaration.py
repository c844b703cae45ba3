"""Declare `Lookup`, a field that names a related record. `related.py` finds the records."""

from collections.abc import Sequence
from typing import Any, ClassVar

from sqlalchemy import Table

from importer.errors import Doubtful, Invalid, SetupError
from importer.fields import Field
from importer.fields.base import checks_option_types, unstorable_error
from importer.fields.damaged_codes import Doubts, damaged_codes, has_lost_digits, lost_digits_doubt
from importer.fields.lists import join_items, replace_item, split_items
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message, joined, wrap_host_text
from importer.resources.resource import Inferred
from importer.resources.scope import scope_parts
from importer.text import UNSTORABLE, tidy


class Lookup(Field):
    """Finds a related record by its `by` column or columns, ignoring case.

    `name` is a relationship, a foreign-key column, or that column without its `_id`. With `fields`, the
    record is a parent: the rows that name it are its lines, and fill those fields of it too.
    """

    _fingerprint_name = "Lookup"
    _fingerprint_keys: ClassVar = {
        "by": "by",
        "model": "model",
        "table": "table",
        "column": "column",
        "through": "through",
        "separator": "separator",
        "create": "create",
        "scope": "scope",
        "fields": "fields",
    }

    # As in Field, an instance has these attributes only if they were passed.
    fields: Sequence[Field | Inferred | str] = ()
    plural = ""

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        by: str | Sequence[str],
        model: type[Any] | None = None,
        table: Table | str | None = None,
        column: str | None = None,
        through: Table | str | None = None,
        separator: str | None = None,
        create: bool = False,
        scope: Any = None,
        fields: Sequence[Field | Inferred | str] = (),
        plural: str = "",
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        if not by or isinstance(fields, str):
            raise SetupError(f"lookup '{name}' needs a column in by, and a list in fields if it has any.")
        if any(isinstance(part, str | int | set) for part in scope_parts(scope)):
            raise SetupError(f"The field {name!r}: scope must be a dict, an SQL filter, or a function.")
        if self._into or self._virtual:
            raise SetupError(f"lookup '{name}' fills a foreign key. Remove its into or virtual.")
        self.by = by if isinstance(by, str) else by[0] if len(by) == 1 else list(by)
        self.model = model
        self.table = table
        self.column = column
        self.through = through
        self.separator = separator
        self.create = create
        self.scope = scope
        if fields:
            self.fields = list(fields)
        if plural:
            self.plural = wrap_host_text(plural)
        if separator and '"' in separator:
            raise SetupError(f"The separator of {name!r} cannot hold a quote.")
        if separator and (fields or len(self.by_columns) > 1):
            raise SetupError(f"lookup '{name}' has a separator, so it takes one column in by, and no fields.")

    @property
    def by_columns(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by)

    def parse(self, text: str) -> str | list[str]:
        if not self.separator:
            return text
        items = split_items(text, self.separator)
        names = [name for item in items if item and (name := tidy(text_of(item)))]
        if not names and not text.startswith("["):
            message = Message("There is only a separator here, and no name. Fill it in or clear it.")
            raise Invalid(message, code="empty_list")
        if any(map(UNSTORABLE.search, names)):  # JSON can spell such a character with an escape
            raise unstorable_error(text)
        return names

    def format(self, value: Any) -> str:
        """Write a name, or a list of names, as a cell that `parse` reads back."""
        if not isinstance(value, list):
            return super().format(value)
        return join_items(value, self.separator) if self.separator and value else "".join(value)

    def replacing(self, cell: str, old: str, new: str) -> str | None:
        return replace_item(cell, self.separator, old, new) if self.separator else None

    def _doubt(self, text: str) -> Doubtful | None:
        items = split_items(text, self.separator) if self.separator and "E+" in text else ()
        damaged = [text_of(item) for item in items if item and has_lost_digits(text_of(item))]
        return lost_digits_doubt(damaged[0]) if damaged else None

    def _column_doubts(self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]) -> Doubts:
        return damaged_codes(cells, texts, kinds, self._facts.holds_codes)

    def describe(self) -> str:
        by = self.by_columns[-1].replace("_", " ")
        if not self.separator:
            if self.create:
                return Message("The {by} of a record. If there is none, it is created", by=by)
            return Message("The {by} of a record that exists already", by=by)
        listing = Message(
            "One or more, by {by}, with '{separator}' between them.", by=by, separator=self.separator
        )
        return joined(
            [listing, Message("New ones are created") if self.create else Message("Each must exist already")]
        )
