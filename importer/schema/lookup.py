"""A field that names a related record. It only declares: targets do the finding."""

from typing import Any

from sqlalchemy import Table

from importer.errors import Invalid
from importer.messages import Message, joined
from importer.schema.fields import Field


class Lookup(Field):
    """Finds a related record by its `by` column, ignoring case.

    `name` is a relationship, a foreign-key column, or that column without its `_id`.
    """

    def __init__(
        self,
        name: str,
        *,
        by: str,
        model: type[Any] | None = None,
        table: Table | str | None = None,
        column: str | None = None,
        through: Table | str | None = None,
        separator: str | None = None,
        create: bool = False,
        scope: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        self.by = by
        self.model = model
        self.table = table
        self.column = column
        self.through = through
        self.separator = separator
        self.create = create
        self.scope = scope

    def parse(self, text: str) -> str | list[str]:
        if not self.separator:
            return text
        if names := [name for part in text.split(self.separator) if (name := part.strip())]:
            return names
        raise Invalid(
            Message("There is only a separator here, and no name. Fill it in or clear it."), code="empty_list"
        )

    def describe(self) -> str:
        by = self.by.replace("_", " ")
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
