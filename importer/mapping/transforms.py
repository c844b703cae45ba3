"""Shaping a field's cells before they are converted: translate, split, join and fill down.

A pattern is plain text with `{names}`. Nothing in it is evaluated, and matching one takes a single pass.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from importer.errors import Refused
from importer.formats.cells import ABOVE, ERROR, Cell, text_of
from importer.i18n.messages import Message
from importer.text import quoted, tidy

LONGEST_PATTERN = 1000
_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]|[^{}]+")


class Pattern(NamedTuple):
    names: tuple[str, ...]  # in a split, a blank name is a part that is not wanted
    around: tuple[str, ...]  # the text before each name, and after the last

    def __str__(self) -> str:
        escaped = [text.replace("{", "{{").replace("}", "}}") for text in self.around]
        return Pattern(self.names, tuple(escaped)).filled([f"{{{name}}}" for name in self.names])

    def renamed(self, rename: Callable[[str], str]) -> "Pattern":
        return Pattern(tuple(map(rename, self.names)), self.around)

    def filled(self, parts: Sequence[str]) -> str:
        return self.around[0] + "".join(
            part + text for part, text in zip(parts, self.around[1:], strict=True)
        )

    def parts_of(self, text: str) -> list[str] | None:
        """None if the text does not fit. Each part ends at the first place where it can."""
        first, *dividers, last = self.around
        text, first, last = tidy(text), first.lstrip(), last.rstrip()
        if not (text.startswith(first) and text[len(first) :].endswith(last)):
            return None
        rest, parts = text[len(first) : len(text) - len(last)], []
        if all(divider.strip() for divider in dividers):
            rest = f" {rest} "  # "B1 /" has a blank last part, but "Cher" is not two names
        for divider in dividers:
            part, found, rest = rest.partition(divider)
            if not found:
                return None
            parts.append(part.strip())
        return [*parts, rest.strip()]

    def could_divide_otherwise(self, parts: Sequence[str]) -> bool:
        return any(divider in after for divider, after in zip(self.around[1:-1], parts[1:], strict=True))


@lru_cache(maxsize=256)
def pattern_of(text: str) -> Pattern:
    """Raises Refused if it is not one."""
    if len(text) > LONGEST_PATTERN:
        raise Refused(Message("A pattern holds at most {most:,} characters.", most=LONGEST_PATTERN))
    names, around = [], [""]
    for token in _TOKEN.finditer(text):
        if token[1] is not None:
            names.append(token[1].strip())
            around.append("")
        elif token[0] in ("{", "}"):
            raise Refused(
                Message(
                    "The pattern {pattern} has a brace with no partner. For a real brace, write it twice.",
                    pattern=quoted(text),
                )
            )
        else:
            around[-1] += token[0][0] if token[0] in ("{{", "}}") else token[0]
    if not any(names):
        raise Refused(
            Message(
                "The pattern {pattern} names nothing. Put each name in braces, as in {{a}} / {{b}}.",
                pattern=quoted(text),
            )
        )
    return Pattern(tuple(names), tuple(around))


def is_error(cell: Cell) -> bool:
    return not isinstance(cell, str) and cell[0] == ERROR


def split(cells: Sequence[Cell], pattern: Pattern, name: str) -> list[Cell]:
    """One field's part of each cell. That of a cell which does not fit is blank."""
    place = pattern.names.index(name)
    return [
        cell if is_error(cell) else parts[place] if (parts := pattern.parts_of(text_of(cell))) else ""
        for cell in cells
    ]


def join(cells: Sequence[Cell], around: Sequence[str], closes_gaps: bool) -> Cell:
    """With `closes_gaps`, a blank part takes the text before it along: "Berg", and not "Berg, "."""
    if error := next(filter(is_error, cells), None):
        return error
    parts = [text_of(cell).strip() for cell in cells]
    if not any(parts):
        return ""
    if not closes_gaps:
        return Pattern((), tuple(around)).filled(parts)
    (_, first), *others = [(before, part) for before, part in zip(around, parts, strict=False) if part]
    return first + "".join(before + part for before, part in others)


def translation_key(text: str) -> str:
    return tidy(text).casefold()


def translated(cells: Sequence[Cell], table: Mapping[str, Cell]) -> list[Cell]:
    """Whole cells only, and each once, so that two values can be swapped."""
    by_key = {translation_key(old): new for old, new in table.items()}
    return [by_key.get(translation_key(text_of(cell)), cell) for cell in cells]


def with_translations(table: Mapping[str, str], newer: Mapping[str, str]) -> dict[str, str]:
    replaced = set(map(translation_key, newer))
    return {old: new for old, new in table.items() if translation_key(old) not in replaced} | dict(newer)


def redirected(table: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """With all that reads as `old` today, by a translation or by itself, reading as `new`."""
    key = translation_key(old)
    turned = {cell: new if translation_key(text) == key else text for cell, text in table.items()}
    return turned if key in map(translation_key, table) else turned | {old: new}


def is_carried(cell: Cell) -> bool:
    return not isinstance(cell, str) and cell[0] == ABOVE


def carrying(above: Cell) -> Cell:
    """A cell that is blank to the eye, and holds the value above it."""
    return [ABOVE, "", *([above] if isinstance(above, str) else above)]


def filled_in(cell: Cell) -> Cell:
    if not is_carried(cell):
        return cell
    return cell[2] if len(cell) == 3 else cell[2:]
