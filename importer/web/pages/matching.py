"""The part of a form that says which column goes into which field, for an upload or a profile."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from flask import request

from importer.messages import Message
from importer.schema.binding import Binding
from importer.schema.fields.conventional import OPTIONS
from importer.schema.mapping import Mapping, Question, Reading, column_title
from importer.schema.similarity import fold
from importer.web.pages.shaping import Rules, field_names

_UNCLAIMED = "-"  # a column past the header, whose cells are problems
# Columns times fields. Past this, the columns share one list of fields to type from, in place of one each.
_MOST_OPTIONS = 10_000


@dataclass
class Posted:
    reading: Reading
    rules: Rules
    mistyped: dict[str, str]  # by a column's number: what names no field

    @property
    def questions(self) -> list[Question]:
        said = [
            Message("There is no field '{text}'. Pick one from the list, or clear the box.", text=text[:80])
            for text in self.mistyped.values()
        ]
        return [*(Question(each, "map") for each in said), *self.rules.questions]


def posted(binding: Binding, reading: Reading) -> Posted:
    """The form covers every column and all shaping, so a profile adds nothing to it."""
    picked, mistyped = _typed_columns(binding)
    columns = _named("column-") | picked
    chosen = {f"#{position}": name for position, name in columns.items() if name != _UNCLAIMED}
    ways = {f"#{position}": way for position, way in _named("way-").items()}
    by_convention: dict[str, Any] = {
        convention: {position: way for position, way in ways.items() if way in options}
        for convention, options in OPTIONS.items()
    }
    rules = Rules.posted()
    reading = rules.onto(
        replace(reading, columns=chosen, confirmed=True, complete=True, **by_convention), binding
    )
    reading.two_digit_years = request.form.get("two_digit_years") or None
    fed = reading.fed
    reading.fixed = {
        name: text for name, text in _named("fixed-").items() if text.strip() and name not in fed
    }
    return Posted(reading, rules, mistyped)


def _named(prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): text for name, text in request.form.items() if name.startswith(prefix)}


def _typed_columns(binding: Binding) -> tuple[dict[str, str], dict[str, str]]:
    """By position, the field that was typed for each column, and what names none."""
    fields = field_names(binding)
    typed = {
        at: text
        for at, text in _named("typed-").items()
        if text.strip() or f"column-{at}" not in request.form
    }
    return (
        {at: fields.get(fold(text), "") for at, text in typed.items()},
        {at: text for at, text in typed.items() if text.strip() and fold(text) not in fields},
    )


def facts(
    binding: Binding, headers: Sequence[str], width: int, mapping: Mapping, form: Posted | None
) -> dict[str, Any]:
    """What `_matching.html` shows, besides its questions and samples."""
    return {
        "mapping": mapping,
        "header_count": len(headers),
        "titles": [column_title(headers, column) for column in range(width)],
        "by_typing": width * len(binding.fields) > _MOST_OPTIONS,
        "rules": form.rules if form else Rules.of(mapping, headers),
        "mistyped": form.mistyped if form else {},
    }
