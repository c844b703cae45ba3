"""Names of months and weekdays in common European languages, folded, with their abbreviations."""

from functools import cache

from importer.schema.matching import fold

ENGLISH_MONTHS = "January February March April May June July August September October November December"

_MONTHS = (
    ENGLISH_MONTHS,
    "januar februar märz april mai juni juli august september oktober november dezember",
    "jänner feber maerz",
    "- - mrz",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "- - mrt",
    "januari februari marts april maj juni juli augusti september oktober november desember",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "- - weds",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "segunda terça quarta quinta sexta sábado domingo",
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "måndag tisdag onsdag torsdag fredag lördag söndag",
    "- tirsdag",
    "poniedziałek wtorek środa czwartek piątek sobota niedziela",
)


@cache
def _by_prefix(languages: tuple[str, ...], shortest: int) -> dict[str, set[int]]:
    numbers: dict[str, set[int]] = {}
    for language in languages:
        for number, name in enumerate(map(fold, language.split()), 1):
            for length in range(shortest, len(name) + 1):
                numbers.setdefault(name[:length], set()).add(number)
    return numbers


def month_named(word: str) -> int | None:
    months = _by_prefix(_MONTHS, 3).get(fold(word), ())
    return next(iter(months)) if len(months) == 1 else None


def weekdays_named(word: str) -> set[int]:
    """ISO weekdays. "Do" is a Thursday in German and a Sunday in Spanish."""
    return _by_prefix(_WEEKDAYS, 2).get(fold(word), set())
