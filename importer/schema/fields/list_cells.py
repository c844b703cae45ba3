"""Splitting a cell into items and joining them again, for `List` and for a many-to-many `Lookup`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from importer.errors import Invalid
from importer.messages import Message
from importer.reading.cells import NUMBER, Cell, text_of
from importer.schema.fields.strings import json_text, quoted, tidy

_QUOTED = r'"(?:[^"]|"")*"'


def split_items(text: str, separator: str) -> list[Cell | None]:
    """Return the items of a JSON list, in which null is None, or of separated and perhaps quoted text."""
    if text.startswith("[") and text.endswith("]"):
        try:
            listed = json.loads(text, parse_int=_number, parse_float=_number, parse_constant=str)
        except (ValueError, RecursionError):
            pass
        else:
            return [_json_item(each, text) for each in listed]
    if text.startswith("{") and text.endswith("}"):  # PostgreSQL's own, whose escapes and NULL differ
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
        texts = [None if each is None else tidy(text_of(each)) for each in split_items(tidy(cell), separator)]
    except Invalid:
        return None
    if old not in texts:
        return None
    kept = [new if each == old else each for each in texts if new or each != old]
    return join_items(kept, separator) if kept else ""


def _quoted_if_needed(text: str, separator: str) -> str:
    is_plain = set(separator.strip(" ") or " ").isdisjoint(text)
    return text if is_plain and text.lstrip()[:1] not in '"[{' else '"' + text.replace('"', '""') + '"'


def _number(text: str) -> tuple[str, str]:
    return NUMBER, text


def _json_item(held: Any, text: str) -> Cell | None:
    if isinstance(held, list | dict):
        message = Message("{text} has more than plain items in it. Write one flat list.", text=quoted(text))
        raise Invalid(message, code="list")
    return list(held) if isinstance(held, tuple) else json.dumps(held) if type(held) is bool else held
