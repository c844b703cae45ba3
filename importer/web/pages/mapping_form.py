"""Read and fill the form that maps columns to fields and transforms them, for an upload or a profile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from flask import request

from importer.errors import Refused
from importer.fields.conventional import OPTIONS
from importer.fields.problems import DOUBTS, keep_word, split_keep_word
from importer.i18n.messages import Message
from importer.mapping.option_parsing import checked_pattern, null_words, one_text, translation_table
from importer.mapping.options import ColumnMapping, Question, Reading, column_title, columns_named
from importer.mapping.transforms import Pattern
from importer.resources.binding import Binding
from importer.text import fold, quoted
from importer.web.language import reader

Lines = list[tuple[str, ...]]

_UNCLAIMED = "-"  # a column past the header, whose cells are problems
# Columns times fields. Past this, the columns share one list of fields to type from, in place of one each.
_MOST_OPTIONS = 10_000
# The inputs of one line of each kind.
_INPUTS = {
    "split": ("column", "pattern"),
    "join": ("field", "pattern"),
    "translate": ("field", "from", "to"),
    "fill_down": ("column",),
    "null": ("word",),
    "keep": ("field", "doubt"),
}


@dataclass
class Rules:
    """As they were typed, so that a half-written one stays on the page. Columns are like "#3"."""

    split: Lines
    join: Lines
    translate: Lines
    fill_down: Lines
    null: Lines
    keep: Lines
    questions: list[Question] = field(default_factory=list)
    doubt_choices: ClassVar = list(DOUBTS.items())

    @classmethod
    def of(cls, mapping: ColumnMapping, headers: Sequence[str]) -> "Rules":
        def joined_from(name: str) -> str:
            titles = tuple(_in_pattern(headers, column) for column in mapping.sources[name])
            return str(Pattern(titles, tuple(mapping.joins[name])))

        return cls(
            list({f"#{mapping.sources[name][0] + 1}": text for name, text in mapping.splits.items()}.items()),
            [(name, joined_from(name)) for name in mapping.joins],
            [(name, *pair) for name, table in mapping.translations.items() for pair in table.items()],
            [(f"#{column + 1}",) for column in mapping.filled_down],
            [(word,) for word in mapping.chosen_null],
            [split_keep_word(word) for word in mapping.keep],
        )

    @classmethod
    def posted(cls) -> "Rules":
        def lines(kind: str) -> Lines:
            inputs = (
                [one_text(text, kind) for text in request.form.getlist(f"{kind}-{name}")]
                for name in _INPUTS[kind]
            )
            return list(zip(*inputs, strict=False))

        return cls(
            lines("split"),
            lines("join"),
            lines("translate"),
            lines("fill_down"),
            lines("null"),
            lines("keep"),
        )

    @property
    def in_use(self) -> bool:
        return any(any(line) for kind in _INPUTS for line in getattr(self, kind))

    def with_a_blank(self, kind: str) -> Lines:
        """There is always a line to add another in."""
        lines: Lines = getattr(self, kind)
        return lines if lines and not any(lines[-1]) else [*lines, ("",) * len(_INPUTS[kind])]

    def onto(self, reading: Reading, binding: Binding) -> Reading:
        """A rule that cannot be used is left out, and becomes one of `questions`."""
        filled = [column for (column,) in self.fill_down if column]
        reading = replace(reading, split={}, join={}, translate={}, fill_down=filled)
        reading.keep = [keep_word(name, doubt) for name, doubt in self.keep if doubt]
        with self._asking("null"):
            reading.null = null_words(word for (word,) in self.null)
        for column, text in self.split:
            with self._asking("split"):
                if text.strip():
                    pattern = checked_pattern(text, "split").renamed(
                        lambda name: name and field_named(binding, name)
                    )
                    _add(reading.split, column, str(checked_pattern(str(pattern), "split")), text)
        for name, text in self.join:
            with self._asking("join"):
                if text.strip():
                    _add(reading.join, name, str(checked_pattern(text, "join")), text)
        for name in dict.fromkeys(line[0] for line in self.translate):
            with self._asking("translate"):
                pairs = [
                    (old, new) for each, old, new in self.translate if each == name and (old + new).strip()
                ]
                if pairs:
                    reading.translate[_chosen(name, "".join(pairs[0]))] = translation_table(pairs)
        return reading

    @contextmanager
    def _asking(self, option: str) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.questions.append(Question(str(refusal), option))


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


def facts(
    binding: Binding, headers: Sequence[str], width: int, mapping: ColumnMapping, form: Posted | None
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


def field_names(binding: Binding) -> dict[str, str]:
    """By what a person may type for each, folded: its name, its label, or that as their page shows it."""
    fields = binding.fields.items()
    shown = {fold(reader().text(each.label)): name for name, each in fields}
    return {fold(text): name for name, each in fields for text in (each.label, name)} | shown


def field_named(binding: Binding, text: str) -> str:
    """By its name or its label."""
    if found := text if text in binding.fields else field_names(binding).get(fold(text)):
        return found
    raise Refused(Message("There is no field {name}.", name=quoted(text)))


def _chosen(target: str, text: str) -> str:
    if not target:
        raise Refused(Message("Choose what {text} is for, or clear it.", text=quoted(text)))
    return target


def _add(patterns: dict[str, str], target: str, pattern: str, typed: str) -> None:
    if patterns.setdefault(_chosen(target, typed), pattern) != pattern:
        raise Refused(Message("{text} is a second pattern for the same thing. Keep one.", text=quoted(typed)))


def _in_pattern(headers: Sequence[str], column: int) -> str:
    header = headers[column] if column < len(headers) else ""
    is_plain = header and not {"{", "}"} & set(header) and columns_named(header, headers) == [column]
    return header if is_plain else f"#{column + 1}"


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
