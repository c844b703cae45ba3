"""A field that names a related record. It only declares: targets do the finding."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Table

from importer.errors import Invalid, SetupError
from importer.messages import Message, hosts_text, joined
from importer.schema.fields import Field
from importer.schema.fields.strings import tidy
from importer.schema.resource import Inferred


class Lookup(Field):
    """Finds a related record by its `by` column or columns, ignoring case.

    `name` is a relationship, a foreign-key column, or that column without its `_id`. With `fields`, the
    record is a parent: the rows that name it are its lines, and fill those fields of it too.
    """

    # As in Field, an instance has these only where they are given.
    fields: Sequence[Field | Inferred | str] = ()
    plural = ""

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
            self.plural = hosts_text(plural)
        if separator and (fields or len(self.by_columns) > 1):
            raise SetupError(f"lookup '{name}' has a separator, so it takes one column in by, and no fields.")

    @property
    def by_columns(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by)

    def parse(self, text: str) -> str | list[str]:
        if not self.separator:
            return text
        if names := [name for part in text.split(self.separator) if (name := part.strip())]:
            return names
        raise Invalid(
            Message("There is only a separator here, and no name. Fill it in or clear it."), code="empty_list"
        )

    def replacing(self, cell: str, old: str, new: str) -> str | None:
        """The cell with one of its names replaced, or with a blank dropped. None if it has no such name."""
        names = [tidy(name) for name in cell.split(self.separator)] if self.separator else []
        if old not in names:
            return None
        return f"{self.separator} ".join(filter(None, (new if name == old else name for name in names)))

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
