"""The lines that a report adds to its table, known by their wording: totals, footers and rules."""

import re
from collections.abc import Sequence
from decimal import Decimal

from importer.errors import Invalid
from importer.schema.fields.number_spellings import number_readings
from importer.schema.similarity import LONGEST_NAME, fold

_TOTALS = (
    "total totals totale totali totales totaux totaal totalt subtotal grandtotal overalltotal sumtotal "
    "totalgeneral totalgeral totalegenerale totalecomplessivo eindtotaal subtotaal summe gesamt gesamtsumme "
    "gesamtergebnis gesamtbetrag zwischensumme insgesamt razem ogolem celkem osszesen yhteensa ialt toplam "
    "geneltoplam итого всего 合計 合计 总计 總計 합계"
)
_ALSO_NAMES = "sum suma summa soma somme som"
_TOTAL_WORDS = frozenset(map(fold, _TOTALS.split()))
_AFTER_LABEL = re.compile(
    r"\s*[:(].*| (?:amount|count|due|items|records|rows|value|EUR|USD|GBP|CHF)\b\W*(?:[0-9].*)?",
    re.IGNORECASE | re.DOTALL,
)
_FIGURE = re.compile(r"\W*(?:(?:[A-Z]{3} ?)?\d.*|[A-Z]{3})?", re.DOTALL)  # with its currency or unit
_RULE = re.compile(r"[-=_*~]{3,}[-=_*~+| ]*")
_PAGE = r"(?:page|seite|p[aá]gina|strona|sida|side) \d+"
_PAGE_OF = re.compile(rf"\W*{_PAGE} ?(?:/|of|von|de|sur|di|van|z|av) ?\d+\W*", re.IGNORECASE)
_ENDING = re.compile(
    r"[-=*]{3}|\W*(?:(?:end of|ende de[rs]|fin d[eu]l?) (?:the |la )?"
    r"(?:report|file|fich|data|datei|list|export|table|bericht|rapport|informe)"
    r"|\d[\d,.]* (?:rows?|records?|items?|lines?|results?|entries|zeilen|datensätze|lignes|filas|registros)"
    r"(?:\(s\))?(?: (?:selected|affected|exported|found|returned|listed|in total)\b.*)?\W*$)",
    re.IGNORECASE,
)
_REMARK = re.compile(
    rf"©|[*†]+ ?\w+ \w|\W*(?:{_PAGE}|eof\W*$|confidential\W*$|copyright (?:©|\(c\)|\d)"
    r"|(?:\w+ )?(?:generated|exported|printed|created|downloaded|produced|prepared|extracted"
    r"|erstellt|exportiert)(?::| (?:on|by|at|from|with|am|von)\b| \d)"
    r"|(?:source|quelle|notes?|rows|records|(?:\w+ )?count|(?:total|number of) \w+) ?:)",
    re.IGNORECASE,
)

# The first cells, in lower case, that are worth a closer look anywhere in a file.
TOTAL_LABELS = frozenset(
    word + end
    for word in (*_TOTALS.split(), "sub-total", "sub total", "grand total", "sous-total")
    for end in ("", ":")
)


def is_total(filled: Sequence[str]) -> bool:
    """Whether a row's filled cells are a label such as "Total", and nothing but figures."""
    return has_total_label(filled) and all(map(_FIGURE.fullmatch, filled[1:]))


def has_total_label(filled: Sequence[str]) -> bool:
    if not filled or len(filled[0]) > LONGEST_NAME:
        return False
    label = fold(_AFTER_LABEL.sub("", filled[0]))
    return label in _TOTAL_WORDS or (len(filled) > 1 and label in _ALSO_NAMES.split())


def has_a_key_of_its_own(row: Sequence[str], above: Sequence[Sequence[str]], key: Sequence[int]) -> bool:
    """Whether the key's columns are filled as in a record above. A total has at most its label there."""

    def form(line: Sequence[str]) -> list[str]:
        return [re.sub(r"\d", "0", re.sub(r"[^\W\d]", "a", line[at])) for at in key if at < len(line)]

    cells = [row[at] for at in key if at < len(row) and row[at] and not has_total_label([row[at]])]
    return len(cells) == len(key) > 0 and form(row) in map(form, above)


def adds_up(row: Sequence[str], above: Sequence[Sequence[str]], all_of_them: bool) -> bool:
    """Whether a figure is the sum of its column. Of a long file, only the last rows are at hand."""
    for column, text in enumerate(row):
        parts = [_amounts(each[column]) for each in above if column < len(each) and each[column]]
        for mark, figure in _amounts(text).items():
            amounts = [part[mark] for part in parts if mark in part]
            if len(amounts) > 1 and (
                figure == sum(amounts) or (not all_of_them and figure > sum(amounts) > 0)
            ):
                return True
    return False


def _amounts(text: str) -> dict[str, Decimal]:
    try:
        return number_readings(text)
    except Invalid:
        return {}


def is_page_break(filled: Sequence[str]) -> bool:
    """A rule, or a page's number. These may stand anywhere."""
    return all(map(_RULE.fullmatch, filled)) or (len(filled) == 1 and bool(_PAGE_OF.fullmatch(filled[0])))


def is_worded_as_footer(text: str, stands_out: bool) -> bool:
    """A remark, such as who printed the report, counts only on a line whose shape is not a record's."""
    text = text[:LONGEST_NAME]
    return bool(_ENDING.match(text) or (stands_out and _REMARK.match(text)))
