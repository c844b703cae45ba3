"""Several values in one cell, for an array column or a list in JSON."""

import copy
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, Self, Unpack

import sqlalchemy as sa

from importer.errors import Invalid, SetupError
from importer.messages import Message
from importer.reading.cells import NUMBER, Cell, text_of
from importer.schema.fields.base import Field, FieldOptions
from importer.schema.fields.in_json import from_json, to_json
from importer.schema.fields.storage import item_column, storage_of
from importer.schema.fields.strings import quoted, tidy
from importer.schema.fields.text import Text
from importer.schema.problems import Problem

_QUOTED = r'"(?:[^"]|"")*"'
_GROUPED_AND_SPACED = re.compile(r"(?=.*, )[^\"]*\d,\d{3}(?!\d)")


class List(Field):
    """Items with a separator between them, or a JSON list. An item that holds the separator goes in quotes.

    `of` is the items' field, or its class. By default it is what an array column holds, or else text.
    """

    _kinds = ("array", "json")
    _in_json = False

    def __init__(
        self,
        name: str,
        *,
        of: Field | type[Field] | None = None,
        separator: str = ",",
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(name, **options)
        if not separator or '"' in separator:
            raise SetupError(f"The separator of {name!r} cannot be empty, or hold a quote.")
        item = of(name, label=self.label) if isinstance(of, type) and issubclass(of, Field) else of
        if item is not None and (not isinstance(item, Field) or hasattr(item, "separator")):
            raise SetupError(f"The items of {name!r} need a plain field, as in of=Integer.")
        self.of = item
        self.separator = separator
        self._hold(item or Text(name))

    def _hold(self, item: Field) -> None:
        self.item = item
        # Between commas, a number can have no decimal comma.
        is_settled = item.convention == "decimal" and self.separator.strip() == ","
        vars(self)["convention"] = None if is_settled else item.convention

    def fit(self, column: sa.Column[Any], dialect: str) -> Self:
        from importer.schema.inference import infer  # which lists this class

        twin, storage = super().fit(column, dialect), storage_of(column, dialect)
        twin._in_json = storage.kind == "json"
        if (held := item_column(column, dialect)) is not None:
            item = self.of.fit(held, dialect) if self.of else copy.copy(infer(self.name, held, dialect))
            item.label = self.label
            twin._hold(item)
        return twin

    def items_in(self, cells: Iterable[Cell]) -> list[list[Cell | None]]:
        """Each cell's items. One that cannot be read has none."""
        found: list[list[Cell | None]] = []
        for cell in cells:
            try:
                found.append(self._split(cell.strip()) if isinstance(cell, str) else [cell])
            except Invalid:
                found.append([])
        return found

    def _split(self, text: str) -> list[Cell | None]:
        """None is a JSON list's null."""
        if text.startswith("[") and text.endswith("]"):
            try:
                listed = json.loads(text, parse_int=_number, parse_float=_number, parse_constant=str)
            except (ValueError, RecursionError):
                pass
            else:
                return [self._json_item(each, text) for each in listed]
        if text.startswith("{") and text.endswith("}"):  # PostgreSQL's own, whose escapes and NULL differ
            said = Message("{text} is in braces. Write the items without them.", text=quoted(text))
            raise Invalid(said, code="list", suggestion=text[1:-1])
        between = re.escape(self.separator)
        parts = re.findall(rf"[ ]*({_QUOTED}[ ]*(?={between}|\Z)|.*?)(?:{between}|\Z)", text, re.DOTALL)
        return [
            part[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, part) else part
            for part in map(str.strip, parts)
            if part
        ]

    @staticmethod
    def _json_item(held: Any, text: str) -> Cell | None:
        if isinstance(held, list | dict):
            said = Message("{text} has more than plain items in it. Write one flat list.", text=quoted(text))
            raise Invalid(said, code="list")
        return list(held) if isinstance(held, tuple) else json.dumps(held) if type(held) is bool else held

    def parse(self, text: str) -> Any:
        cells = self._split(text)
        if not cells and not text.startswith("["):
            raise Invalid(
                Message("There is only a separator here, and no item. Fill it in or clear it."),
                code="empty_list",
            )
        if self.item.convention == "decimal" and not self.convention and _GROUPED_AND_SPACED.match(text):
            said = Message(
                "{text} has commas both in its numbers and between them. Write them with no thousands mark.",
                text=quoted(text),
            )
            raise Invalid(said, code="list")
        reading = self.reading if self.convention else "point" if self.item.convention else None
        values, problems = self.item.reading_as(reading).convert([cell or "" for cell in cells])
        for problem in problems.values():
            if not problem.warning:
                raise _BadItem(problem)
        return [to_json(self.item, each) for each in values] if self._in_json else values

    def replacing(self, cell: str, old: str, new: str) -> str | None:
        """The cell with one item replaced, or with a blank dropped. None if it has no such item."""
        (items,) = self.items_in([cell])
        texts = [None if each is None else tidy(text_of(each)) for each in items]
        if old not in texts:
            return None
        kept = [new if each == old else each for each in texts if new or each != old]
        return self._joined(kept) if kept else ""

    def _problem(self, error: Exception, text: str, *, warning: bool = False) -> Problem:
        if isinstance(error, _BadItem):  # rows are grouped, and mended, by the item at fault
            return error.problem._replace(field=self.name)
        return super()._problem(error, text, warning=warning)

    def _texts(self, items: Sequence[Any]) -> list[str | None]:
        if self._in_json:
            items = [each if (typed := from_json(self.item, each)) is None else typed for each in items]
        return [None if each is None else self.item.format(each) for each in items]

    def format(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return super().format(value) if self._as_text or value is None else json.dumps(value, default=str)
        if any(isinstance(each, list | dict) for each in value):
            return json.dumps(value, ensure_ascii=False, default=str)
        return self._joined(self._texts(value))

    def _joined(self, texts: list[str | None]) -> str:
        if not (texts and all(texts)):
            return json.dumps(texts, ensure_ascii=False)
        spaced = self.separator if self.separator[-1].isspace() else f"{self.separator} "
        return spaced.join(self._in_quotes_if_needed(text or "") for text in texts)

    def _in_quotes_if_needed(self, text: str) -> str:
        is_plain = set(self.separator.strip(" ") or " ").isdisjoint(text)
        return text if is_plain and text[0] not in '"[{' else '"' + text.replace('"', '""') + '"'

    def key_text(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return self.format(value)
        if self._in_json:
            return json.dumps([_tidied(each) for each in self._texts(value)])
        return json.dumps([None if each is None else _tidied(self.item.key_text(each)) for each in value])

    def describe(self) -> str:
        return Message(
            "One or more, with '{separator}' between them. Each: {item}",
            separator=self.separator,
            item=self.item.describe(),
        )


class _BadItem(Invalid):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


def _number(text: str) -> tuple[str, str]:
    return NUMBER, text


def _tidied(text: str | None) -> str | None:
    """As far as a file can express it."""
    return (text and tidy(text)) or None
