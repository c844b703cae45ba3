"""Reading the .po files. They are never compiled, so a checkout, a wheel and a git install are alike."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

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
