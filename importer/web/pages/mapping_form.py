"""Read and fill the form that maps columns to fields and transforms them, for an upload or a profile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from flask import request

from importer.errors import Refused
from importer.fields.conventional import CONVENTION_OPTIONS
from importer.fields.problems import DOUBTS, format_keep_option, parse_keep_option
from importer.i18n.messages import Message
from importer.mapping.option_parsing import checked_pattern, null_words, parse_text, translation_table
from importer.mapping.options import (
    ColumnMapping,
    Question,
    UploadOptions,
    column_title,
    columns_named,
    position_named,
)
from importer.mapping.rule_preview import EFFECTS, MOST_OFFERED, RulePreview
from importer.mapping.transforms import Pattern, translation_key
from importer.resources.binding import Binding
from importer.text import fold, quoted
from importer.web.language import request_language

Lines = list[tuple[str, ...]]

_UNCLAIMED = "-"  # the choice for a column past the header: any cell in it is a problem
# A limit on columns times fields. Above it, a drop-down list for each column would make the page huge, so the
# person types field names from one shared list.
_MAX_OPTIONS = 10_000
# The inputs that make up one line of each kind of rule.
_INPUTS = {
    "split": ("column", "pattern"),
    "join": ("field", "pattern"),
    "translate": ("field", "from", "to"),
    "fill_down": ("column",),
    "null": ("word",),
    "keep": ("field", "doubt"),
}


@dataclass
class Condition:
    """One line of a row rule: a column, the values that are ticked, and one that was typed."""

    column: str = ""
    ticked: Sequence[str] = ()
    typed: str = ""

    @property
    def values(self) -> list[str]:
        return [*self.ticked, *filter(None, [self.typed.strip()])]

    def choices(self, preview: RulePreview | None) -> list[tuple[str, int, bool]]:
        """List the values to offer, each with its count in the sample and whether it is ticked."""
        column = position_named(self.column)
        counts = preview.values_in(column) if preview and column is not None else {}
        ticked = {translation_key(value): value for value in self.ticked}
        offered = [
            (value, count, ticked.pop(translation_key(value), None) is not None)
            for value, count in counts.items()
        ]
        shown = [choice for rank, choice in enumerate(offered) if rank < MOST_OFFERED or choice[2]]
        return [*shown, *((value, 0, True) for value in ticked.values())]


@dataclass
class RowRules:
    """The rules that filter, remove and unpivot rows, as the form holds them, even if half written."""

    only: list[Condition]
    remove_when: list[Condition]
    unpivot: list[str]
    unpivot_fields: list[str]  # always two, which may be blank

    @classmethod
    def of(cls, mapping: ColumnMapping) -> "RowRules":
        only, remove_when = (
            [Condition(f"#{int(column) + 1}", values) for column, values in conditions.items()]
            for conditions in (mapping.only, mapping.remove_when)
        )
        unpivot = [f"#{column + 1}" for column in mapping.unpivoted]
        return cls(only, remove_when, unpivot, mapping.unpivot_fields or ["", ""])

    @classmethod
    def posted(cls) -> "RowRules":
        """Read the rules from the request's form. Values that were ticked for another column are dropped."""

        def texts(name: str) -> list[str]:
            return [parse_text(text, name) for text in request.form.getlist(name)]

        def conditions(kind: str) -> list[Condition]:
            return [
                Condition(column, texts(f"{kind}-values-{line}"), "".join(texts(f"{kind}-other-{line}")))
                if texts(f"{kind}-shown-{line}") == [column]
                else Condition(column)
                for line, column in enumerate(texts(f"{kind}-column"), 1)
                if column
            ]

        fields = [*texts("unpivot-field"), "", ""][:2]
        return cls(conditions("only"), conditions("remove_when"), texts("unpivot-column"), fields)

    @property
    def in_use(self) -> bool:
        return bool(self.only or self.remove_when or self.unpivot or any(self.unpivot_fields))

    def with_a_blank(self, kind: str) -> list[Condition]:
        return [*getattr(self, kind), Condition()]

    def add_to(self, reading: UploadOptions) -> Iterator[Question]:
        """Put the complete rules in `reading`, and yield a question for each of the others."""
        for kind in ("only", "remove_when"):
            by_column: dict[str, list[str]] = {}
            for condition in getattr(self, kind):
                if condition.values:
                    by_column.setdefault(condition.column, []).extend(condition.values)
                else:
                    yield Question(Message("Tick the values for the rule, or clear its column."), kind)
            setattr(reading, kind, by_column)
        if self.unpivot and len(set(filter(None, self.unpivot_fields))) == 2:
            reading.unpivot, reading.unpivot_fields = self.unpivot, self.unpivot_fields
        elif self.unpivot or any(self.unpivot_fields):
            message = Message("To turn columns into rows, tick the columns and choose two different fields.")
            yield Question(message, "unpivot")


@dataclass
class Rules:
    """The rules that split, join, translate, fill down, blank and keep cells, as lines of the form.

    Each line holds the text as it was typed, so that a half-written rule stays on the page. A column is named
    by position, like "#3".
    """

    split: Lines
    join: Lines
    translate: Lines
    fill_down: Lines
    null: Lines
    keep: Lines
    row_rules: RowRules
    questions: list[Question] = field(default_factory=list)
    doubt_choices: ClassVar = list(DOUBTS.items())

    @classmethod
    def of(cls, mapping: ColumnMapping, headers: Sequence[str]) -> "Rules":
        """Return the lines that show a mapping's rules."""

        def joined_from(name: str) -> str:
            titles = tuple(_name_in_pattern(headers, column) for column in mapping.sources[name])
            return str(Pattern(titles, tuple(mapping.joins[name])))

        return cls(
            list({f"#{mapping.sources[name][0] + 1}": text for name, text in mapping.splits.items()}.items()),
            [(name, joined_from(name)) for name in mapping.joins],
            [(name, *pair) for name, table in mapping.translations.items() for pair in table.items()],
            [(f"#{column + 1}",) for column in mapping.filled_down],
            [(word,) for word in mapping.chosen_null],
            [parse_keep_option(word) for word in mapping.keep],
            RowRules.of(mapping),
        )

    @classmethod
    def posted(cls) -> "Rules":
        """Read the lines from the request's form."""

        def lines(kind: str) -> Lines:
            inputs = (
                [parse_text(text, kind) for text in request.form.getlist(f"{kind}-{name}")]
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
            RowRules.posted(),
        )

    @property
    def in_use(self) -> bool:
        return any(any(line) for kind in _INPUTS for line in getattr(self, kind))

    def with_a_blank(self, kind: str) -> Lines:
        """Return the lines of one kind of rule, ending in a blank line where the person can add another."""
        lines: Lines = getattr(self, kind)
        return lines if lines and not any(lines[-1]) else [*lines, ("",) * len(_INPUTS[kind])]

    def onto(self, reading: UploadOptions, binding: Binding) -> UploadOptions:
        """Return `reading` with these rules.

        A rule that cannot be used is left out, and added to `questions`.
        """
        filled = [column for (column,) in self.fill_down if column]
        reading = replace(reading, split={}, join={}, translate={}, fill_down=filled)
        reading.keep = [format_keep_option(name, doubt) for name, doubt in self.keep if doubt]
        self.questions += self.row_rules.add_to(reading)
        with self._refusal_as_question("null"):
            reading.null = null_words(word for (word,) in self.null)
        for column, text in self.split:
            with self._refusal_as_question("split"):
                if text.strip():
                    pattern = checked_pattern(text, "split").renamed(
                        lambda name: name and field_named(binding, name)
                    )
                    _add_pattern(reading.split, column, str(checked_pattern(str(pattern), "split")), text)
        for name, text in self.join:
            with self._refusal_as_question("join"):
                if text.strip():
                    _add_pattern(reading.join, name, str(checked_pattern(text, "join")), text)
        for name in dict.fromkeys(line[0] for line in self.translate):
            with self._refusal_as_question("translate"):
                pairs = [
                    (old, new)
                    for target, old, new in self.translate
                    if target == name and (old + new).strip()
                ]
                if pairs:
                    reading.translate[_require_target(name, "".join(pairs[0]))] = translation_table(pairs)
        return reading

    @contextmanager
    def _refusal_as_question(self, option: str) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.questions.append(Question(str(refusal), option))


@dataclass
class Posted:
    """The mapping form as it was submitted."""

    reading: UploadOptions
    rules: Rules
    mistyped: dict[str, str]  # typed text that names no field, by column number

    @property
    def questions(self) -> list[Question]:
        messages = [
            Message("There is no field '{text}'. Pick one from the list, or clear the box.", text=text[:80])
            for text in self.mistyped.values()
        ]
        return [*(Question(message, "map") for message in messages), *self.rules.questions]


def posted(binding: Binding, reading: UploadOptions) -> Posted:
    """Read the submitted form into a copy of `reading`.

    The form covers every column and every rule, so the result is marked complete and a profile adds nothing
    to it.
    """
    picked, mistyped = _typed_columns(binding)
    columns = _inputs_with_prefix("column-") | picked
    chosen = {f"#{position}": name for position, name in columns.items() if name != _UNCLAIMED}
    ways = {f"#{position}": way for position, way in _inputs_with_prefix("way-").items()}
    by_convention: dict[str, Any] = {
        convention: {position: way for position, way in ways.items() if way in options}
        for convention, options in CONVENTION_OPTIONS.items()
    }
    rules = Rules.posted()
    reading = rules.onto(
        replace(reading, columns=chosen, confirmed=True, complete=True, **by_convention), binding
    )
    reading.two_digit_years = request.form.get("two_digit_years") or None
    reading.source = parse_text(request.form.get("source"), "source").strip() or None
    filled_fields = reading.filled_fields
    reading.fixed = {
        name: text
        for name, text in _inputs_with_prefix("fixed-").items()
        if text.strip() and name not in filled_fields
    }
    return Posted(reading, rules, mistyped)


def template_context(
    binding: Binding,
    headers: Sequence[str],
    width: int,
    mapping: ColumnMapping,
    form: Posted | None,
    rule_preview: RulePreview | None = None,
) -> dict[str, Any]:
    """Return the context of `_matching.html`, except for its questions and samples."""
    return {
        "mapping": mapping,
        "header_count": len(headers),
        "titles": [column_title(headers, column) for column in range(width)],
        "by_typing": width * len(binding.fields) > _MAX_OPTIONS,
        "rules": form.rules if form else Rules.of(mapping, headers),
        "rule_preview": rule_preview,
        "rule_effects": EFFECTS,
        "mistyped": form.mistyped if form else {},
    }


def field_names(binding: Binding) -> dict[str, str]:
    """Map each text that a person may type for a field, folded, to the field's name.

    The texts are the field's name, its label, and its label in the page's language.
    """
    fields = binding.fields.items()
    translated = {fold(request_language().text(declared.label)): name for name, declared in fields}
    return {fold(text): name for name, declared in fields for text in (declared.label, name)} | translated


def field_named(binding: Binding, text: str) -> str:
    """Return the name of the field that has this name or label, or refuse."""
    if name := text if text in binding.fields else field_names(binding).get(fold(text)):
        return name
    raise Refused(Message("There is no field {name}.", name=quoted(text)))


def _require_target(target: str, text: str) -> str:
    if not target:
        raise Refused(Message("Choose what {text} is for, or clear it.", text=quoted(text)))
    return target


def _add_pattern(patterns: dict[str, str], target: str, pattern: str, typed: str) -> None:
    if patterns.setdefault(_require_target(target, typed), pattern) != pattern:
        raise Refused(Message("{text} is a second pattern for the same thing. Keep one.", text=quoted(typed)))


def _name_in_pattern(headers: Sequence[str], column: int) -> str:
    """Name a column in a join pattern: by its header if that is unambiguous, or else by position."""
    header = headers[column] if column < len(headers) else ""
    is_plain = header and not {"{", "}"} & set(header) and columns_named(header, headers) == [column]
    return header if is_plain else f"#{column + 1}"


def _inputs_with_prefix(prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): text for name, text in request.form.items() if name.startswith(prefix)}


def _typed_columns(binding: Binding) -> tuple[dict[str, str], dict[str, str]]:
    """Return two dicts by column position: the field that was typed, and any text that names no field."""
    fields = field_names(binding)
    typed = {
        position: text
        for position, text in _inputs_with_prefix("typed-").items()
        if text.strip() or f"column-{position}" not in request.form
    }
    return (
        {position: fields.get(fold(text), "") for position, text in typed.items()},
        {position: text for position, text in typed.items() if text.strip() and fold(text) not in fields},
    )
