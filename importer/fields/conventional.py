"""Define the base of the date and number fields, whose text can be read in more than one way.

01/02/2024 may be day first or month first, and 1,234 may have a decimal comma or a thousands mark. Such a
choice is a *convention*, and a whole column follows one of its *options*. A *reading* is the value that a
text has under one option. `mapping/conventions.py` finds each column's option from its cells.
"""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, TypeVar

from importer.errors import Invalid
from importer.fields.base import Field
from importer.i18n.messages import Message, joined
from importer.text import quoted

CONVENTION_OPTIONS = {
    "date_order": {"dmy": Message("day first"), "mdy": Message("month first"), "ymd": Message("year first")},
    "decimal": {"point": Message("decimal point"), "comma": Message("decimal comma")},
}
# Nearly every date with a two-digit year could be read year first, so no cell counts as evidence for it.
YEAR_FIRST = "ymd"

Value = TypeVar("Value")


class Ambiguous(Invalid):
    """A text that two options read as different values. `readings` has each value in words, by option."""

    def __init__(self, text: str, readings: dict[str, str], advice: str) -> None:
        first, second = readings.values()
        doubt = Message("{text} could be {first} or {second}.", text=quoted(text), first=first, second=second)
        super().__init__(joined([doubt, advice]), code="ambiguous")
        self.readings = readings


class ConventionField(Field):
    """A field whose text is read by a convention. A subclass implements the last three methods."""

    convention: ClassVar[str]
    _ambiguity_advice: ClassVar[str]

    def evidence_texts(self, texts: Iterable[str]) -> Iterable[str]:
        """Return the texts that may show which option the column follows."""
        return texts if self._has_host_parse else self._possible_evidence(texts)

    def readable_as(self, text: str) -> list[str]:
        """Return the options that can read the text. Raise Ambiguous if they disagree on its value."""
        if not self._has_host_parse:
            readings = self._readings(text)
            self._require_agreement(text, readings)
            return list(readings)
        options = []
        for option in (None, *(name for name in CONVENTION_OPTIONS[self.convention] if name != YEAR_FIRST)):
            try:
                self.reading_as(option).parse(text)
            except Ambiguous:
                raise
            except (ValueError, ArithmeticError):
                continue
            if option:
                options.append(option)
        return options

    def _pick_reading(self, text: str, readings: Mapping[str, Value]) -> Value:
        """Return the reading under the column's option. With no option chosen, the readings must agree."""
        if self.reading is None:
            self._require_agreement(text, readings)
            return next(iter(readings.values()))
        if self.reading in readings:
            return readings[self.reading]
        names = CONVENTION_OPTIONS[self.convention]
        message = Message(
            "{text} is written in the {found} style, but this column is read in the {expected} style. "
            "Write it like the others.",
            text=quoted(text),
            found=names[next(iter(readings))],
            expected=names[self.reading],
        )
        raise Invalid(message, code=self.convention)

    def _require_agreement(self, text: str, readings: Mapping[str, Any]) -> None:
        if len(readings) > 1:
            first, second = readings.values()
            if first != second:
                in_words = {option: self._in_words(value) for option, value in readings.items()}
                raise Ambiguous(text, in_words, self._ambiguity_advice)

    def _possible_evidence(self, texts: Iterable[str]) -> Iterable[str]:
        """Leave out the texts that cannot be evidence for either option. This only saves time."""
        raise NotImplementedError

    def _readings(self, text: str) -> Mapping[str, Any]:
        """Return the text's value under each option that can read it."""
        raise NotImplementedError

    def _in_words(self, value: Any) -> str:
        """Put a reading in words that cannot be misread, for a question to the admin."""
        raise NotImplementedError
