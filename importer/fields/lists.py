"""Define `List`, a field with several values in one cell, for an array column or a list in JSON.

A many-to-many `Lookup` also uses the functions here that split a cell into items and join them again.
"""

import copy
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self, Unpack

import sqlalchemy as sa

from importer.errors import Invalid, SetupError
from importer.fields.base import Field, FieldOptions, checks_option_types
from importer.fields.column_types import item_column, storage_of
from importer.fields.damaged_codes import Doubts, damaged_codes
from importer.fields.default_classes import field_class_for
from importer.fields.problems import DOUBTS, Problem
from importer.fields.structured import from_json, to_json
from importer.fields.text import Text
from importer.formats.cells import NUMBER, Cell, text_of
from importer.i18n.messages import Message
from importer.text import json_text, quoted, tidy

_QUOTED = r'"(?:[^"]|"")*"'

# Commas that may be thousands marks: "1,200, 3,400", or "1,050", which would give the items 1 and 50.
_GROUPED = re.compile(r"(?=.*, )[^\"]*\d,\d{3}(?!\d)|[^\"]*\d,0\d\d(?!\d)")


class List(Field):
    """Several items with a separator between them, or a JSON list.

    An item that holds the separator goes in quotes. `of` is the items' field, or its class. By default it
    follows the type of an array column's items, and is otherwise `Text`.
    """

    _fingerprint_name = "List"
    _fingerprint_keys: ClassVar = {
        "of": "of",
        "separator": "separator",
        "item": "item",
        "convention": "convention",
        "_in_json": "_in_json",
    }

    _column_kinds = ("array", "json")
    _in_json = False
    _item_warnings: list[Problem] | None = None  # `parse` collects them here for `_convert_text`

    @checks_option_types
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
        if getattr(item, "max_change", None) is not None:
            raise SetupError(f"The items of {name!r} cannot have max_change, which is for one number.")
        self.of = item
        if item and item.sensitive:
            self.sensitive = True
        self.separator = separator
        self._set_item_field(item or Text(name))

    def _set_item_field(self, item: Field) -> None:
        self.item = item
        # Between commas, a number can have no decimal comma.
        is_always_point = item.convention == "decimal" and self.separator.strip() == ","
        vars(self)["convention"] = None if is_always_point else item.convention

    def fit(self, column: sa.Column[Any], dialect: str) -> Self:
        field, storage = super().fit(column, dialect), storage_of(column, dialect)
        field._in_json = storage.kind == "json"
        if (stand_in := item_column(column, dialect)) is not None:
            declared = self.of or field_class_for(self.name, stand_in, dialect, for_arrays=List)(self.name)
            item = declared.fit(stand_in, dialect)
            item.label = self.label
            field._set_item_field(item)
        return field

    def item_reader(self, reading: str | None) -> Field:
        """Return a copy of the items' field, with this reading and with the list's column facts."""
        item = self.item.reading_as(reading)
        item._facts = self._facts
        return item

    def items_in(self, cells: Iterable[Cell]) -> list[list[Cell | None]]:
        """Return each cell's items. A cell that cannot be split has none."""
        items: list[list[Cell | None]] = []
        for cell in cells:
            try:
                items.append(split_items(cell.strip(), self.separator) if isinstance(cell, str) else [cell])
            except Invalid:
                items.append([])
        return items

    def parse(self, text: str) -> Any:
        cells = split_items(text, self.separator)
        if not cells and not text.startswith("["):
            raise Invalid(
                Message("There is only a separator here, and no item. Fill it in or clear it."),
                code="empty_list",
            )
        if (
            self.item.convention == "decimal"
            and not self.convention
            and text[0] != "["
            and _GROUPED.match(text)
        ):
            message = Message(
                "{text} has commas both in its numbers and between them. Write them with no thousands mark.",
                text=quoted(text),
            )
            raise Invalid(message, code="list")
        reading = self.reading if self.convention else "point" if self.item.convention else None
        values, problems = self.item_reader(reading).convert([cell or "" for cell in cells])
        for problem in problems.values():
            if not problem.warning:
                raise _BadItem(problem)
        if self._item_warnings is not None:
            self._item_warnings += problems.values()
        return [to_json(self.item, value) for value in values] if self._in_json else values

    def _convert_text(self, text: str) -> tuple[Any, Problem | None]:
        """Read a cell, and pass on a warning about one of its items. A doubt outranks other warnings."""
        reader = copy.copy(self)
        warnings = reader._item_warnings = []
        value, problem = Field._convert_text(reader, text)
        doubts = [warning for warning in warnings if warning.code in DOUBTS]
        if value is None or not warnings or (problem and not doubts):
            return value, problem
        first = (doubts or warnings)[0]
        # With several doubts, the problem's value is the whole cell. Otherwise, keeping one item would also
        # keep another that nobody was shown.
        return value, first._replace(field=self.name, value=text if len(doubts) > 1 else first.value)

    def _column_doubts(self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]) -> Doubts:
        """Check a workbook's numeric and date cells, whose kind is lost once they are split into items."""
        if kinds and isinstance(self.item, Text):
            yield from damaged_codes(cells, texts, kinds, self._facts.holds_codes)

    def replacing(self, cell: str, old: str, new: str) -> str | None:
        """Return the cell with the item `old` replaced by `new`, or None if it has no such item."""
        return replace_item(cell, self.separator, old, new)

    def _problem(self, error: Exception, text: str, *, warning: bool = False) -> Problem:
        if isinstance(error, _BadItem):  # Review groups and fixes rows by the item at fault
            return error.problem._replace(field=self.name)
        return super()._problem(error, text, warning=warning)

    def _item_texts(self, items: Sequence[Any]) -> list[str | None]:
        if self._in_json:
            items = [item if (typed := from_json(self.item, item)) is None else typed for item in items]
        return [None if item is None else self.item.format(item) for item in items]

    def format(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return (
                super().format(value)
                if self._stores_as_text or value is None
                else json.dumps(value, default=str)
            )
        if any(isinstance(item, list | dict) for item in value):
            return json_text(value)
        return join_items(self._item_texts(value), self.separator)

    def key_text(self, value: Any) -> str:
        if not isinstance(value, list | tuple):
            return self.format(value)
        if self._in_json:
            return json.dumps([_tidied(item) for item in self._item_texts(value)])
        return json.dumps([None if item is None else _tidied(self.item.key_text(item)) for item in value])

    def describe(self) -> str:
        return Message(
            "One or more, with '{separator}' between them. Each: {item}",
            separator=self.separator,
            item=self.item.describe(),
        )


class _BadItem(Invalid):
    """Carries one item's problem out of `List.parse`."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem


def split_items(text: str, separator: str) -> list[Cell | None]:
    """Return the items of a JSON list, in which null is None, or of separated and perhaps quoted text."""
    if text.startswith("[") and text.endswith("]"):
        try:
            items = json.loads(text, parse_int=_number, parse_float=_number, parse_constant=str)
        except RecursionError:
            raise _not_flat(text) from None
        except ValueError:
            pass
        else:
            return [_json_item(item, text) for item in items]
    if text.startswith("{") and text.endswith("}"):  # PostgreSQL's array syntax, with other escapes and NULL
        message = Message("{text} is in braces. Write the items without them.", text=quoted(text))
        raise Invalid(message, code="list", suggestion=text[1:-1])
    between = re.escape(separator)
    parts = re.findall(rf"[ ]*({_QUOTED}[ ]*(?={between}|\Z)|.*?)(?:{between}|\Z)", text, re.DOTALL)
    return [
        part[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, part) else part
        for part in map(str.strip, parts)
        if part
    ]


def join_items(texts: Sequence[str | None], separator: str) -> str:
    """Return a cell that `split_items` reads as these items."""
    if not (texts and all(texts)):
        return json_text(texts)
    spaced = separator if separator[-1].isspace() else f"{separator} "
    return spaced.join(_quoted_if_needed(text or "", separator) for text in texts)


def replace_item(cell: str, separator: str, old: str, new: str) -> str | None:
    """Return the cell with an item replaced, or dropped if `new` is blank. None if it has no such item."""
    try:
        texts = [None if item is None else tidy(text_of(item)) for item in split_items(tidy(cell), separator)]
    except Invalid:
        return None
    if old not in texts:
        return None
    kept = [new if item == old else item for item in texts if new or item != old]
    return join_items(kept, separator) if kept else ""


def _quoted_if_needed(text: str, separator: str) -> str:
    is_plain = set(separator.strip(" ") or " ").isdisjoint(text)
    return text if is_plain and text.lstrip()[:1] not in '"[{' else '"' + text.replace('"', '""') + '"'


def _number(text: str) -> tuple[str, str]:
    return NUMBER, text


def _json_item(item: Any, text: str) -> Cell | None:
    if isinstance(item, list | dict):
        raise _not_flat(text)
    return list(item) if isinstance(item, tuple) else json.dumps(item) if type(item) is bool else item


def _not_flat(text: str) -> Invalid:
    message = Message("{text} has more than plain items in it. Write one flat list.", text=quoted(text))
    return Invalid(message, code="list")


def _tidied(text: str | None) -> str | None:
    """Normalise an item's text, so that differences which a file cannot express do not count."""
    return (text and tidy(text)) or None
