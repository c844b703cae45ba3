"""Names of months and weekdays in common European languages, and any start of them."""

from functools import cache

from importer.schema.similarity import fold

# English is asked first, as loading the rest takes six times as long. Finnish, Czech and Croatian would clash
# with these: "mar" is November in the first, and the other two disagree about "listopad".
_LANGUAGES = (("en",), ("de", "de_AT", "fr", "es", "it", "pt", "nl", "da", "sv", "nb", "pl", "ru", "tr"))
_NOT_IN_CLDR = {"months": {"feber": 2, "maerz": 3, "mrz": 3}, "days": {"weds": 2}}
_SHORTEST = {"months": 3, "days": 2}


@cache
def _by_prefix(unit: str, languages: tuple[str, ...]) -> dict[str, set[int]]:
    from babel import Locale

    names = list(_NOT_IN_CLDR[unit].items())
    for language in languages:
        forms = getattr(Locale.parse(language), unit)
        for context, width in (("format", "wide"), ("format", "abbreviated"), ("stand-alone", "wide")):
            # Portuguese leaves the "-feira" off as often as not.
            names += [
                (fold(name.partition("-")[0]), number) for number, name in forms[context][width].items()
            ]
    numbers: dict[str, set[int]] = {}
    for name, number in names:
        for length in range(_SHORTEST[unit], len(name) + 1):
            numbers.setdefault(name[:length], set()).add(number)
    return numbers


def _named(unit: str, word: str) -> set[int]:
    folded = fold(word)
    return next(filter(None, (_by_prefix(unit, each).get(folded) for each in _LANGUAGES)), set())


def month_named(word: str) -> int | None:
    months = _named("months", word)
    return next(iter(months)) if len(months) == 1 else None


def weekdays_named(word: str) -> set[int]:
    """Counted from Monday, which is 0. "Do" is a Thursday in German and a Sunday in Spanish."""
    return _named("days", word)


@cache
def english_month(number: int) -> str:
    from babel import Locale

    return str(Locale("en").months["format"]["wide"][number])
