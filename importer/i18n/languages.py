"""Load the catalogues in this folder, and write sentences, numbers and dates in a reader's language.

The catalogues are gettext .po files. They are never compiled, so a checkout, a wheel and an install from git
all work alike.
"""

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

from importer.i18n.messages import (
    HOSTS_TEXT,
    LOWERED,
    QUOTING,
    SPOKEN_DAY,
    Message,
    any_lazy_text,
    evaluate_lazy_text,
    lowered,
)

FOLDER = Path(__file__).parent

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|\d{3}))?(?:[-_.@].*)?", re.IGNORECASE)
# Matches the id of a message that `joined` built, and captures its separator.
_JOINED = re.compile(r"\{p0\}(?:([^{}]*)\{p1\}(?:\1\{p\d+\})*)?")
# The translatable way to join two parts, by their English separator.
_PAIRS: dict[str, Callable[[str, str], Message]] = {
    " ": lambda first, second: Message("{first} {second}", first=first, second=second),
    ", ": lambda first, second: Message("{first}, {second}", first=first, second=second),
    ". ": lambda first, second: Message("{first}. {second}", first=first, second=second),
    " and ": lambda first, second: Message("{first} and {second}", first=first, second=second),
    " or ": lambda first, second: Message("{first} or {second}", first=first, second=second),
}
# What filling a template raises if a translation has a mistake, or an older release stored other parameters.
TEMPLATE_ERRORS = (LookupError, ValueError, TypeError, ArithmeticError)


class Catalogue(NamedTuple):
    """One language's translations, and its rule for choosing a plural form."""

    forms: dict[str, tuple[str, ...]]  # by the English template, or its singular
    plural_form: Callable[[int], int]

    def template(self, id: str, count: object) -> str | None:
        """Return the translated template for a message id, in the form that `count` needs, or None."""
        forms = self.forms.get(id)
        if forms and len(forms) > 1:
            return forms[self.plural_form(count)] if isinstance(count, int) else None
        return forms[0] if forms else None


@cache
def language_codes() -> tuple[str, ...]:
    """Return the codes of the available languages, such as de or pt_BR.

    English is the source, and has no catalogue.
    """
    return ("en", *sorted(path.stem for path in FOLDER.glob("*.po")))


@cache
def catalogue(code: str) -> Catalogue:
    """Read a language's .po file, leaving out fuzzy and untranslated entries."""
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


@dataclass(frozen=True)
class Language:
    """A reader's language and region, which decide how sentences, numbers and dates are written."""

    code: str  # names the catalogue
    region: str = ""  # a region may write numbers and dates in its own way
    # A host's lazy strings evaluate in the language of the current request. So this is set only for text that
    # is shown to the person who made that request.
    evaluates_lazy_texts: bool = False

    @property
    def is_english(self) -> bool:
        return self.code == "en"

    @property
    def tag(self) -> str:
        """Return the language's code as HTML and HTTP spell it, such as pt-BR."""
        return self.code.replace("_", "-")

    @property
    def own_name(self) -> str:
        """Return the language's name in that language, such as Deutsch."""
        name: str = _locale(self.code, "").get_display_name()
        return name[:1].upper() + name[1:]

    def text(self, message: str) -> str:
        """Translate a Message.

        Other text, and a Message that the catalogue lacks, is returned as a plain str.
        """
        if not isinstance(message, Message):
            return message
        if not self.is_english or (self.evaluates_lazy_texts and any_lazy_text()):
            with suppress(*TEMPLATE_ERRORS):
                return self._translated(message)
        return message[:]

    def _translated(self, message: Message) -> str:
        if message.id == HOSTS_TEXT:
            return evaluate_lazy_text(message) if self.evaluates_lazy_texts else message[:]
        if message.id == QUOTING:
            return self.text(message.params["quoting"])
        if message.id == LOWERED:
            label = self.text(*message.params.values())
            return lowered(label)[:] if self.is_english else label
        if message.id == SPOKEN_DAY and not self.is_english:
            return self.day(date.fromisoformat(*message.params.values()), "long")
        if joining := _JOINED.fullmatch(message.id):
            # By name, as a database may have put the keys of its JSON in another order.
            parts = [self.text(message.params[f"p{index}"]) for index in range(len(message.params))]
            if self.is_english or not (pair := _PAIRS.get(joining[1])):
                return (joining[1] or "").join(parts)
            return reduce(lambda first, second: self.text(pair(first, second)), parts)
        template = (
            message.english if self.is_english else self.template(message.id, message.params.get("count"))
        )
        return self.fill(template, message.params) if template else message[:]

    def template(self, id: str, count: object = None) -> str | None:
        return None if self.is_english else catalogue(self.code).template(id, count)

    def fill(self, template: str, params: Mapping[str, Any], escape: Callable[[Any], str] = str) -> str:
        """Put parameters into a template in one pass, so that braces in a parameter stay text."""
        pieces = []
        for literal, name, spec, conversion in Formatter().parse(template):
            pieces.append(literal)
            if name is not None:
                value = repr(params[name]) if conversion == "r" else params[name]
                pieces.append(escape(self._format_param(value, spec or "")))
        return "".join(pieces)

    def _format_param(self, value: Any, spec: str) -> Any:
        """Format one parameter.

        A number with no format spec is a row number, a year or an example of a cell, and is left as it is.
        """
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
            return f"{day:%Y-%m-%d}"  # which is unambiguous to both British and American readers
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
    """Return the available language for a tag such as de, de-CH or pt_BR, or for a Babel Locale."""
    if not (parts := _TAG.fullmatch(str(tag or "").strip())):
        return None
    name, region = parts[1].lower(), (parts[2] or "").upper()
    regional_codes = (code for code in language_codes() if code.startswith(f"{name}_"))
    code = next(
        (
            candidate
            for candidate in (f"{name}_{region}", name, *regional_codes)
            if candidate in language_codes()
        ),
        None,
    )
    return Language(code, region) if code else None


@lru_cache(maxsize=100)
def _locale(code: str, region: str) -> Any:
    from babel import Locale, localedata

    regional = f"{code.partition('_')[0]}_{region}"
    return Locale.parse(regional if region and localedata.exists(regional) else code)
