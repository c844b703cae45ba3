"""Load the catalogues in this folder, and write sentences, numbers and dates in a reader's language."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache, reduce
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

from importer.i18n.messages import HOSTS_TEXT, LOWERED, SPOKEN_DAY, Message, any_lazy_text, evaluated, lowered

# Reading the .po files. They are never compiled, so a checkout, a wheel and a git install are alike.

FOLDER = Path(__file__).parent


class Catalogue(NamedTuple):
    forms: dict[str, tuple[str, ...]]  # by the English template, or its singular
    plural_form: Callable[[int], int]

    def template(self, id: str, count: object) -> str | None:
        forms = self.forms.get(id)
        if forms and len(forms) > 1:
            return forms[self.plural_form(count)] if isinstance(count, int) else None
        return forms[0] if forms else None


@cache
def codes() -> tuple[str, ...]:
    """Such as de or pt_BR. English is the source, and has no catalogue."""
    return ("en", *sorted(path.stem for path in FOLDER.glob("*.po")))


@cache
def catalogue(code: str) -> Catalogue:
    from gettext import c2py

    from babel.messages.pofile import read_po  # slow to load, and English needs none of it

    with (FOLDER / f"{code}.po").open("rb") as file:
        entries = read_po(file)
    forms = {}
    for entry in entries:
        strings = tuple(entry.string) if isinstance(entry.string, list | tuple) else (entry.string or "",)
        if entry.id and all(strings) and not entry.fuzzy:
            forms[entry.id if isinstance(entry.id, str) else entry.id[0]] = strings
    return Catalogue(forms, c2py(entries.plural_expr))


# One language: its sentences, and its way of writing numbers and dates.

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|\d{3}))?(?:[-_.@].*)?", re.IGNORECASE)
_JOINED = re.compile(r"\{p0\}(?:([^{}]*)\{p1\}(?:\1\{p\d+\})*)?")
_PAIRS: dict[str, Callable[[str, str], Message]] = {
    " ": lambda first, second: Message("{first} {second}", first=first, second=second),
    ", ": lambda first, second: Message("{first}, {second}", first=first, second=second),
    ". ": lambda first, second: Message("{first}. {second}", first=first, second=second),
    " and ": lambda first, second: Message("{first} and {second}", first=first, second=second),
    " or ": lambda first, second: Message("{first} or {second}", first=first, second=second),
}
# A catalogue's slip, or parameters that an older release stored.
MISFITS = (LookupError, ValueError, TypeError, ArithmeticError)


@dataclass(frozen=True)
class Language:
    code: str  # of its catalogue
    region: str = ""  # which may write numbers and dates in a way of its own
    # A host's lazy texts are in the language of whoever makes the request, so they are only for that person.
    evaluates_lazy_texts: bool = False

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def tag(self) -> str:
        """As HTML and HTTP spell it."""
        return self.code.replace("_", "-")

    @property
    def own_name(self) -> str:
        name: str = _locale(self.code, "").get_display_name()
        return name[:1].upper() + name[1:]

    def text(self, said: str) -> str:
        """A Message in this language. Any other text, and one that the catalogue lacks, stays as it is."""
        if not isinstance(said, Message):
            return said
        if not self.is_english or (self.evaluates_lazy_texts and any_lazy_text()):
            with suppress(*MISFITS):
                return self._translated(said)
        return said[:]

    def _translated(self, said: Message) -> str:
        if said.id == HOSTS_TEXT:
            return evaluated(said) if self.evaluates_lazy_texts else said[:]
        if said.id == LOWERED:
            label = self.text(*said.params.values())
            return lowered(label)[:] if self.is_english else label
        if said.id == SPOKEN_DAY and not self.is_english:
            return self.day(date.fromisoformat(*said.params.values()), "long")
        if joining := _JOINED.fullmatch(said.id):
            # By name, as a database may have put the keys of its JSON in another order.
            parts = [self.text(said.params[f"p{at}"]) for at in range(len(said.params))]
            if self.is_english or not (pair := _PAIRS.get(joining[1])):
                return (joining[1] or "").join(parts)
            return reduce(lambda first, second: self.text(pair(first, second)), parts)
        template = said.english if self.is_english else self.template(said.id, said.params.get("count"))
        return self.fill(template, said.params) if template else said[:]

    def template(self, id: str, count: object = None) -> str | None:
        return None if self.is_english else catalogue(self.code).template(id, count)

    def fill(self, template: str, params: Mapping[str, Any], escape: Callable[[Any], str] = str) -> str:
        """In one pass, so braces in a parameter stay text."""
        pieces = []
        for literal, name, spec, conversion in Formatter().parse(template):
            pieces.append(literal)
            if name is not None:
                value = repr(params[name]) if conversion == "r" else params[name]
                pieces.append(escape(self._shown(value, spec or "")))
        return "".join(pieces)

    def _shown(self, value: Any, spec: str) -> Any:
        """A number with no format is a row's, a year or an example of a cell, and is left as it is."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, date):
            return self.day(value)
        return self.number(value, spec) if spec else value

    def number(self, value: float, spec: str = ",.0f") -> str:
        english = format(value, spec)
        if self.is_english:
            return english
        from babel.numbers import format_decimal

        return format_decimal(
            Decimal(english.replace(",", "")),
            locale=_locale(self.code, self.region),
            decimal_quantization=False,
            group_separator="," in spec,
        )

    def day(self, day: date, length: str = "medium") -> str:
        if self.is_english:
            return f"{day:%Y-%m-%d}"  # which its readers on both sides of the Atlantic understand
        from babel.dates import format_date

        return format_date(day, length, _locale(self.code, self.region))

    def moment(self, moment: datetime, seconds: bool = False) -> str:
        if self.is_english:
            time = moment.strftime("%H:%M:%S" if seconds else "%H:%M")
        else:
            from babel.dates import format_time

            time = format_time(
                moment, "medium" if seconds else "short", locale=_locale(self.code, self.region)
            )
        return f"{self.day(moment)} {time} UTC"


ENGLISH = Language("en")


def find_language(tag: object) -> Language | None:
    """Ours for a tag such as de, de-CH or pt_BR, or for a Babel Locale."""
    if not (parts := _TAG.fullmatch(str(tag or "").strip())):
        return None
    name, region = parts[1].lower(), (parts[2] or "").upper()
    akin = (code for code in codes() if code.startswith(f"{name}_"))
    code = next((each for each in (f"{name}_{region}", name, *akin) if each in codes()), None)
    return Language(code, region) if code else None


@lru_cache(maxsize=100)
def _locale(code: str, region: str) -> Any:
    from babel import Locale, localedata

    regional = f"{code.partition('_')[0]}_{region}"
    return Locale.parse(regional if region and localedata.exists(regional) else code)


# The languages that an admin can read in: a gettext catalogue each, in this folder.

__all__ = ["ENGLISH", "Language", "codes", "find_language"]
