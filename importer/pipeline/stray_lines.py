"""Find the lines that do not fit the table: cells past its header, totals, footers and rules."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise

from importer.db import rows as row_store
from importer.db.rows import current_cells
from importer.errors import Invalid
from importer.fields.number_spellings import number_readings
from importer.fields.problems import Problem
from importer.formats import Layout
from importer.formats.cells import Cell, text_of
from importer.formats.header import names_in
from importer.i18n.messages import Message
from importer.mapping.field_cells import Lines
from importer.mapping.transforms import is_carried
from importer.resources.resource import Row
from importer.text import LONGEST_NAME, fold
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload

# The lines that a report adds to its table, known by their wording: totals, footers and rules.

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


# Rows that do not fit the table: cells past its header, and lines that are no record at all.

CLOSING_ROWS = 40  # how far from the end of a file a total or a footer is looked for

_TOTAL = Problem("total_row", Message("This last row looks like a total. If it is a real record, keep it."))
_SUBTOTAL = Problem(
    "subtotal_row", Message("This row looks like a subtotal. If it is a real record, keep it.")
)
_FOOTER = Problem(
    "footer_row", Message("This line looks like a footer, not a record. If it is one, keep it.")
)
_HEADING = Problem(
    "repeated_header", Message("This row repeats the header, or a title above it. Leave it out.")
)
_WRAPPED = Problem(
    "wrapped_row",
    Message(
        "This whole row is in quotes, which makes it one cell. Take the outer quotes off, or edit its cells."
    ),
)
_CUT_OFF = Problem(
    "cut_off_row",
    Message(
        "The file stops in the middle of this row, so it seems to be cut off. Upload the whole file. "
        "If it is whole, fill in the row's last cell, or end the row with a line break."
    ),
)
# What the admin may declare to be data after all.
KEEPABLE = frozenset(each.code for each in (_TOTAL, _SUBTOTAL, _FOOTER))
_PADDING = ' "\ufeff'  # files that were joined end to end keep their byte order marks


def named_width(headers: Sequence[str]) -> int:
    return max((column + 1 for column, header in enumerate(headers) if header), default=0)


def claimed_columns(upload: Upload) -> set[int]:
    """Those that feed a field, and those past the header that a person chose to ignore."""
    ignored = (column for column in upload.mapping.ignored if column >= len(upload.headers))
    return {*ignored, *(column for each in upload.mapping.sources.values() for column in each)}


def check_cells(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> None:
    """A cell past the last name was pushed there if its row is longer than the header. Else it is a note."""
    upload = ctx.upload
    assert upload.layout is not None
    room = upload.layout.room or len(upload.headers)
    named = named_width(upload.headers) if upload.layout.room else room
    listed = len(upload.headers)
    claimed = claimed_columns(upload)
    for position in [position for position, line in enumerate(lines) if len(line) > listed]:
        line = lines[position]
        pushed = len(line) > room
        for column in range(named if pushed else listed, len(line)):
            if column not in claimed and (text := text_of(line[column]).strip()):
                rows[position].problems += (_past_header(text[:60], column + 1, pushed),)
                break


def _past_header(text: str, column: int, pushed: bool) -> Problem:
    if pushed:
        message = Message(
            "'{text}' stands in column {column}, past the header's last column. "
            "A separator inside a value may have pushed the cells along.",
            text=text,
            column=column,
        )
        return Problem("stray_cell", message)
    message = Message(
        "'{text}' stands in column {column}, which has no name, and is not imported.",
        text=text,
        column=column,
    )
    return Problem("unnamed_cell", message, warning=True)


def hold_other_lines(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> None:
    """What such a line lacks as a record matters only once the admin says that it is one."""
    layout, keep = ctx.upload.layout, ctx.upload.choices.keep_total
    assert layout is not None
    if layout.format == "json" or layout.written_by_us == "export":
        return  # made of records alone
    is_last = layout.cut_off and layout.full_rows and rows and rows[-1].number == ctx.upload.last_row
    if is_last and len(lines[-1]) < named_width(layout.headers) and not _is_kept_footer(ctx, rows, lines):
        rows[-1].problems += (_CUT_OFF,)
    for position, problem in [*lines_apart(layout, lines), *_at_the_end(ctx, rows, lines)]:
        if not (keep and problem.code in KEEPABLE):
            rows[position].problems = (problem,)


def _is_kept_footer(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> bool:
    return ctx.upload.choices.keep_total and any(_at_the_end(ctx, rows, lines))


def _filled(line: Sequence[Cell]) -> list[str]:
    return list(filter(None, names_in(line)))


def lines_apart(layout: Layout, lines: Lines) -> Iterator[tuple[int, Problem]]:
    """Those that are no record, wherever they stand."""
    width = named_width(layout.headers)
    heading = [_folded(line) for line in layout.heading]
    # Most rows are cleared by their first cell.
    telling = {"", *TOTAL_LABELS, *(line[0].lower() for line in layout.heading if line)}
    for position, line in enumerate(lines):
        first = line[0] if line else ""
        if type(first) is not str and is_carried(first):
            first = ""
        if len(line) > 1 and (
            type(first) is not str or (first.strip(_PADDING).lower() not in telling and first[:3] != "---")
        ):
            continue
        filled = _filled(line)
        if not filled:
            continue
        if _folded(line) in heading:
            # In a single column, a value may happen to be the column's name.
            yield position, _HEADING if len(filled) > 1 else _HEADING._replace(code=_FOOTER.code)
        elif width < 2:
            continue
        elif len(filled) == 1 and _is_whole_row(filled[0], layout.delimiter, width, layout.room or width):
            yield position, _WRAPPED
        elif is_page_break(filled):
            yield position, _FOOTER
        elif 1 < len(filled) < width and filled[0].lower() in TOTAL_LABELS and is_total(filled):
            yield position, _SUBTOTAL


def _folded(line: Sequence[Cell]) -> list[str]:
    names = [fold(name) or name for name in names_in(line)]
    return names[: named_width(names)]


def _is_whole_row(text: str, delimiter: str | None, width: int, room: int) -> bool:
    """In prose, such as "Berg, Ana", a space follows the comma."""
    if delimiter and delimiter in text:
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=delimiter))
            return width <= len(cells) <= room and not all(cell[:1] == " " for cell in cells[1:])
    return False


def _at_the_end(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> Iterator[tuple[int, Problem]]:
    """Work up from the last row, until one is a record. The last row is known only once all are stored."""
    upload = ctx.upload
    assert upload.layout is not None
    start = (upload.last_row or 0) - CLOSING_ROWS
    if upload.last_row is None or rows[-1].number <= start:
        return
    stored = row_store.after(ctx.connection, upload.id, start, CLOSING_ROWS)
    tail = {row.number: names_in(current_cells(row.cells, row.edits)) for row in stored}
    positions = {row.number: position for position, row in enumerate(rows) if row.number > start}
    tail |= {number: names_in(lines[position]) for number, position in positions.items()}
    numbers, width = sorted(tail), named_width(upload.headers)
    # Rows with blank ones above them stand apart, unless the whole table is spaced like that.
    gaps = [below for above, below in pairwise(numbers) if below > above + 1]
    wide = max((number for number in numbers if len(_filled(tail[number])) > 2), default=0)
    spaced = len(gaps) == len(numbers) - 1 > 1
    apart = min((gap for gap in gaps if gap >= wide and not spaced), default=upload.last_row + 1)
    key = [column for name in ctx.binding.key_fields for column in upload.mapping.sources.get(name, [])]
    while numbers:
        number = numbers.pop()
        above = [tail[each] for each in numbers if each < min(apart, number)]
        problem = _closing_line(
            tail[number], above, width, key, number >= apart, start <= upload.layout.header_row
        )
        if problem is None:
            return
        if number in positions:
            yield positions[number], problem


def _closing_line(
    line: list[str], above: list[list[str]], width: int, key: list[int], apart: bool, all_above: bool
) -> Problem | None:
    if not (filled := _filled(line)):
        return None
    if is_total(filled) and not has_a_key_of_its_own(line, above, key):
        return _TOTAL
    if has_total_label(filled):
        return _TOTAL if adds_up(line, above, all_above) else None
    if len(filled) > (2 if apart or filled[0].endswith(":") else 1):
        return None
    column = line.index(filled[0])
    # The rows that hold more than a footer would show what this column's values are like.
    usual = [each[column] for each in above if column < len(each) and len(_filled(each)) >= min(2, width)]
    if is_worded_as_footer(" ".join(filled), stands_out=apart or width > 1):
        alike = sum(is_worded_as_footer(each, stands_out=True) for each in usual)
        return None if 2 * alike > len(usual) else _FOOTER
    if width < 2 or len(filled) > 1 or not usual:
        return None
    words, most = len(filled[0].split()), max(len(each.split()) for each in usual)
    return _FOOTER if words > most + (0 if apart and most == 1 else 1 if apart else 2) else None
