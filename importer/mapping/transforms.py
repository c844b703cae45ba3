"""Transform a field's cells before they are converted: translate, split, join and fill down.

The manual calls these column transforms "shaping". A pattern is plain text with `{names}`. Nothing in a
pattern is evaluated, and matching it takes a single pass.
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
    """A parsed split or join pattern, such as "{last}, {first}"."""

    names: tuple[str, ...]  # in a split, a blank name is a part that is not wanted
    around: tuple[str, ...]  # the text before each name, and after the last

    def __str__(self) -> str:
        escaped = [text.replace("{", "{{").replace("}", "}}") for text in self.around]
        return Pattern(self.names, tuple(escaped)).filled([f"{{{name}}}" for name in self.names])

    def renamed(self, rename: Callable[[str], str]) -> "Pattern":
        return Pattern(tuple(map(rename, self.names)), self.around)

    def filled(self, parts: Sequence[str]) -> str:
        """Return the pattern's text with these parts in place of its names."""
        return self.around[0] + "".join(
            part + text for part, text in zip(parts, self.around[1:], strict=True)
        )

    def split_text(self, text: str) -> list[str] | None:
        """Split a text into parts, or return None if it does not fit. Each part ends as early as it can."""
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

    def is_ambiguous_split(self, parts: Sequence[str]) -> bool:
        """Say whether a divider occurs again in the part after it, which makes the split ambiguous."""
        return any(divider in after for divider, after in zip(self.around[1:-1], parts[1:], strict=True))


@lru_cache(maxsize=256)
def parse_pattern(text: str) -> Pattern:
    """Parse a pattern. Raise Refused if the text is not a valid pattern."""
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
    """Say whether a cell holds a workbook's error value, such as #N/A."""
    return not isinstance(cell, str) and cell[0] == ERROR


def split(cells: Sequence[Cell], pattern: Pattern, name: str) -> list[Cell]:
    """Return the named field's part of each cell. A cell that does not fit the pattern gives a blank."""
    index = pattern.names.index(name)
    return [
        cell if is_error(cell) else parts[index] if (parts := pattern.split_text(text_of(cell))) else ""
        for cell in cells
    ]


def join(cells: Sequence[Cell], around: Sequence[str], closes_gaps: bool) -> Cell:
    """Join a row's cells into one, with the texts of `around` before, between and after them.

    With `closes_gaps`, a blank part is dropped with the text before it: "Berg", and not "Berg, ".
    """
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
    """Return the form in which texts are compared for translation, ignoring case and spacing."""
    return tidy(text).casefold()


def translated(cells: Sequence[Cell], table: Mapping[str, Cell]) -> list[Cell]:
    """Translate whole cells. Each cell is translated only once, so that two values can be swapped."""
    by_key = {translation_key(old): new for old, new in table.items()}
    return [by_key.get(translation_key(text_of(cell)), cell) for cell in cells]


def merge_translations(table: Mapping[str, str], newer: Mapping[str, str]) -> dict[str, str]:
    """Merge two translation tables. Where both translate the same text, `newer` wins."""
    replaced = set(map(translation_key, newer))
    return {old: new for old, new in table.items() if translation_key(old) not in replaced} | dict(newer)


def redirect_translations(table: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """Return the table, changed so that every cell which now reads as `old` reads as `new`.

    That covers cells which are translated to `old`, and `old` itself unless it has a translation.
    """
    key = translation_key(old)
    changed = {cell: new if translation_key(text) == key else text for cell, text in table.items()}
    return changed if key in map(translation_key, table) else changed | {old: new}


def is_filled_down(cell: Cell) -> bool:
    """Say whether a cell is blank in the file and carries a filled-down value."""
    return not isinstance(cell, str) and cell[0] == ABOVE


def filled_down_cell(above: Cell) -> Cell:
    """Make a filled-down cell, which is shown as blank and carries the value of the cell above."""
    return [ABOVE, "", *([above] if isinstance(above, str) else above)]


def filled_down_value(cell: Cell) -> Cell:
    """Return the value that a filled-down cell carries. Any other cell is returned as it is."""
    if not is_filled_down(cell):
        return cell
    return cell[2] if len(cell) == 3 else cell[2:]
