"""Define the fields that have a fixed set of values: `Boolean` and `Choice`."""

import enum
import re
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self, Unpack

import sqlalchemy as sa

from importer.errors import Invalid, SetupError
from importer.fields.base import Field, FieldOptions, checks_option_types
from importer.fields.column_types import Storage, storage_of
from importer.i18n.messages import Message, joined, lowered, wrap_host_text
from importer.text import closest_spellings, list_names, quoted, tidy

_YES = (
    "true t yes y on checked 1 1.0 x ✓ ✔ ☑ "
    "ja j wahr waar oui vrai sí si sì sim verdadero verdadeiro vero tak да"
)
_NO = "false f no n off unchecked 0 0.0 ☐ nein nee nej nei falsch onwaar non faux não nao falso nie нет"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])")
_MOST_LISTED = 8


class Boolean(Field):
    """Yes or no, as written in many languages. An integer column gets 1 or 0."""

    _fingerprint_name = "Boolean"
    _fingerprint_keys: ClassVar = {"_binds": "_bind_type"}

    _column_kinds = ("boolean", "integer")
    _bind_type: type = bool

    def parse(self, text: str) -> Any:
        truth = _TRUTH.get(text.lower())
        if truth is None:
            raise Invalid(
                Message("{text} is neither yes nor no. Write Yes or No.", text=quoted(text)), code="boolean"
            )
        return truth

    def format(self, value: Any) -> str:
        if value not in (True, False):
            return super().format(value)
        return ("Yes" if value else "No") if not self._stores_as_text else ("true" if value else "false")

    def describe(self) -> str:
        return Message("Yes or No")

    @property
    def options(self) -> list[str]:
        return ["Yes", "No"]

    def _apply_column_limits(self, storage: Storage) -> None:
        self._bind_type = storage.bind_type

    def _check_and_cast(self, value: Any, text: str) -> Any:
        return self._bind_type(value) if isinstance(value, bool) else super()._check_and_cast(value, text)

    def _fast_path(self, texts: list[str]) -> list[Any]:
        if self._bind_type is not bool:
            return super()._fast_path(texts)
        return list(map(_TRUTH.get, map(str.lower, texts)))


class Choice(Field):
    """One value from a list, from a {value: label} mapping, or from an Enum's members."""

    _fingerprint_name = "Choice"
    _fingerprint_keys: ClassVar = {
        "choices": "choices",
        "_spellings": "_spellings",
        "_exact": "_exact",
        "_loose": "_loose",
        "_shown": "_shown",
    }

    @checks_option_types
    def __init__(
        self,
        name: str,
        choices: Iterable[Any] | Mapping[Any, str] | type[enum.Enum] | None = None,
        **options: Unpack[FieldOptions],
    ) -> None:
        super().__init__(name, **options)
        labels = choices if isinstance(choices, Mapping) else {v: _label(v) for v in choices or ()}
        self._set_choices(
            {
                value: [wrap_host_text(label, _label(value))[:], *_spellings(value)]
                for value, label in labels.items()
            }
        )

    def _set_choices(self, spellings: dict[Any, list[str]]) -> None:
        """Index each value by its spellings. The first spelling is its label, and the second its own text."""
        self._spellings = {
            value: [tidy(text) for text in texts]
            for value, texts in spellings.items()
            if value not in ("", None)
        }
        self.choices = {value: texts[0] for value, texts in self._spellings.items()}
        self._exact = _unambiguous_index(
            (text, value) for value, texts in self._spellings.items() for text in texts
        )
        # Where one choice's label is another's value, the value wins.
        self._exact |= _unambiguous_index((texts[1], value) for value, texts in self._spellings.items())
        self._loose = _unambiguous_index(
            (_loose(text), value) for value, texts in self._spellings.items() for text in texts
        )
        self._shown = {
            value: next((text for text in texts if self._exact.get(text) == value), texts[1])
            for value, texts in self._spellings.items()
        }

    def parse(self, text: str) -> Any:
        value = self._exact.get(text, self._loose.get(_loose(text)))
        if value is not None:
            return value
        near = closest_spellings(text, self._shown.values(), limit=2)
        if len(near) == 2:
            advice = Message("Did you mean {first} or {second}?", first=near[0], second=near[1])
        elif near:
            advice = Message("Did you mean {near}?", near=near[0])
        else:
            advice = Message("Use one of: {choices}.", choices=self._listing())
        noun = lowered(self.label)
        if re.match(r"[aeio]|u(?!ni|s)", noun, re.IGNORECASE):
            fault = Message("{text} is not an {noun}.", text=quoted(text), noun=noun)
        else:
            fault = Message("{text} is not a {noun}.", text=quoted(text), noun=noun)
        raise Invalid(joined([fault, advice]), code="choice", suggestion=near[0] if len(near) == 1 else "")

    def format(self, value: Any) -> str:
        return "" if value is None else self._shown.get(value) or _label(value)

    def describe(self) -> str:
        return Message("One of: {choices}", choices=self._listing())

    @property
    def options(self) -> list[str]:
        return list(self._shown.values())

    def key_text(self, value: Any) -> str:
        return "" if value is None else _spellings(value)[0]

    def fit(self, column: sa.Column[Any], dialect: str) -> Self:
        field = super().fit(column, dialect)
        storage = storage_of(column, dialect)
        if self.choices:
            field._set_choices(
                {self._stored_choice(value, storage): texts for value, texts in self._spellings.items()}
            )
        elif storage.choices:
            field._set_choices({value: [_label(value), *_spellings(value)] for value in storage.choices})
        else:
            raise SetupError(f"The column of {self.name!r} lists no values. Give the field its choices.")
        return field

    def _stored_choice(self, value: Any, storage: Storage) -> Any:
        """Return a declared choice as its column takes it. Raise SetupError if the column cannot hold it."""
        spellings = _spellings(value)
        if storage.choices:
            if isinstance(value, enum.Enum):
                spellings.sort(key=lambda text: text != str(value.value))
            allowed = _unambiguous_index(
                (text, choice) for choice in storage.choices for text in _spellings(choice)
            )
            if isinstance(value, storage.bind_type) and isinstance(value, enum.Enum):
                return value
            for text in spellings:
                if text in allowed:
                    return allowed[text]
            reason = f"allows only {', '.join(storage.choices.values())}"
        elif storage.host_converts or storage.kind not in ("text", "integer"):
            return value
        elif storage.kind == "text":
            text = _label(value)
            if storage.length is None or len(text) <= storage.length:
                return text
            reason = f"holds only {storage.length} characters"
        elif re.fullmatch("-?[0-9]+", spellings[-1]):
            return int(spellings[-1])
        else:
            reason = "holds whole numbers"
        raise SetupError(
            f"The field {self.name!r} offers {spellings[0]!r}, but its column {reason}. Change that choice."
        )

    def _listing(self) -> str:
        return list_names(self.options, _MOST_LISTED)

    def _fast_path(self, texts: list[str]) -> list[Any]:
        return list(map(self._exact.get, texts))


def _label(value: Any) -> str:
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    return str(value)


def _spellings(value: Any) -> list[str]:
    return [value.name, str(value.value)] if isinstance(value, enum.Enum) else [str(value)]


def _loose(text: str) -> str:
    """Normalise a text so that case and the marks between words do not count: "On-Hold" is "on hold"."""
    return _BETWEEN_WORDS.sub(" ", text.casefold())


def _unambiguous_index(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Map each text to its value, leaving out any text that two values share."""
    index: dict[str, Any] = {}
    shared = {text for text, value in pairs if index.setdefault(text, value) != value}
    return {text: value for text, value in index.items() if text and text not in shared}
