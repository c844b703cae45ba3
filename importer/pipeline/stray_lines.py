"""Find what does not fit the table: cells past its header, and lines that are not records.

Such lines are repeated headers, totals, footers, page numbers and horizontal rules. They are recognised by
their wording and their shape. `filled` always means the texts of a line's cells that are not blank.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise

from importer.db import rows as row_store
from importer.db.row_types import StagedRow, current_cells
from importer.errors import Invalid
from importer.fields.number_spellings import number_readings
from importer.fields.problems import Problem
from importer.formats import Layout
from importer.formats.cells import Cell, text_of
from importer.formats.header import stripped_texts
from importer.i18n.messages import Message
from importer.mapping.field_cells import Lines
from importer.mapping.transforms import is_filled_down
from importer.resources.resource import Row
from importer.text import LONGEST_NAME, fold
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload

_TOTALS = (
    "total totals totale totali totales totaux totaal totalt subtotal grandtotal overalltotal sumtotal "
    "totalgeneral totalgeral totalegenerale totalecomplessivo eindtotaal subtotaal summe gesamt gesamtsumme "
    "gesamtergebnis gesamtbetrag zwischensumme insgesamt razem ogolem celkem osszesen yhteensa ialt toplam "
    "geneltoplam итого всего 合計 合计 总计 總計 합계"
)
# These mean "total" too, but may be a name or another word, so they count only beside other cells.
_ALSO_NAMES = "sum suma summa soma somme som"
_TOTAL_WORDS = frozenset(map(fold, _TOTALS.split()))
# What may follow the label of a total, as in "Total amount" or "Total (EUR)".
_AFTER_LABEL = re.compile(
    r"\s*[:(].*| (?:amount|count|due|items|records|rows|value|EUR|USD|GBP|CHF)\b\W*(?:[0-9].*)?",
    re.IGNORECASE | re.DOTALL,
)
_FIGURE = re.compile(r"\W*(?:(?:[A-Z]{3} ?)?\d.*|[A-Z]{3})?", re.DOTALL)  # with its currency or unit
_RULE = re.compile(r"[-=_*~]{3,}[-=_*~+| ]*")
_PAGE = r"(?:page|seite|p[aá]gina|strona|sida|side) \d+"
_PAGE_OF = re.compile(rf"\W*{_PAGE} ?(?:/|of|von|de|sur|di|van|z|av) ?\d+\W*", re.IGNORECASE)
# Such as "End of report" or "120 rows selected".
_ENDING = re.compile(
    r"[-=*]{3}|\W*(?:(?:end of|ende de[rs]|fin d[eu]l?) (?:the |la )?"
    r"(?:report|file|fich|data|datei|list|export|table|bericht|rapport|informe)"
    r"|\d[\d,.]* (?:rows?|records?|items?|lines?|results?|entries|zeilen|datensätze|lignes|filas|registros)"
    r"(?:\(s\))?(?: (?:selected|affected|exported|found|returned|listed|in total)\b.*)?\W*$)",
    re.IGNORECASE,
)
# Such as "Generated on Monday", a footnote or a copyright.
_REMARK = re.compile(
    rf"©|[*†]+ ?\w+ \w|\W*(?:{_PAGE}|eof\W*$|confidential\W*$|copyright (?:©|\(c\)|\d)"
    r"|(?:\w+ )?(?:generated|exported|printed|created|downloaded|produced|prepared|extracted"
    r"|erstellt|exportiert)(?::| (?:on|by|at|from|with|am|von)\b| \d)"
    r"|(?:source|quelle|notes?|rows|records|(?:\w+ )?count|(?:total|number of) \w+) ?:)",
    re.IGNORECASE,
)

# The first cells, in lower case, that are worth a closer look anywhere in a file.
_TOTAL_LABELS = frozenset(
    word + end
    for word in (*_TOTALS.split(), "sub-total", "sub total", "grand total", "sous-total")
    for end in ("", ":")
)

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
# The codes of the lines that the admin may declare to be records after all.
KEEPABLE_CODES = frozenset(problem.code for problem in (_TOTAL, _SUBTOTAL, _FOOTER))
# In a row with one of these problems, a cell may be in the wrong column or cut off.
MISALIGNED_CODES = ("stray_cell", _WRAPPED.code, _CUT_OFF.code)
_PADDING = ' "\ufeff'  # files that were joined end to end keep their byte order marks


def flag_cells_past_header(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> None:
    """Flag each row that has a value past the header's last name.

    If the row is longer than the header's line, a separator probably pushed the cell there, which is an
    error. Otherwise the cell is a note in an unnamed column, which is a warning.
    """
    upload = ctx.upload
    assert upload.layout is not None
    header_cells = upload.layout.room or len(upload.headers)
    named_columns = named_width(upload.headers) if upload.layout.room else header_cells
    header_count = len(upload.headers)
    claimed = claimed_columns(upload)
    for position in [position for position, line in enumerate(lines) if len(line) > header_count]:
        line = lines[position]
        is_pushed = len(line) > header_cells
        for column in range(named_columns if is_pushed else header_count, len(line)):
            if column not in claimed and (text := text_of(line[column]).strip()):
                rows[position].problems += (_past_header(text[:60], column + 1, is_pushed),)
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


def named_width(headers: Sequence[str]) -> int:
    """Return the number of columns up to the last one that has a name."""
    return max((column + 1 for column, header in enumerate(headers) if header), default=0)


def claimed_columns(upload: Upload) -> set[int]:
    """Return the columns that feed a field, and those past the header that a person chose to ignore."""
    ignored = (column for column in upload.mapping.ignored if column >= len(upload.headers))
    return {*ignored, *(column for columns in upload.mapping.sources.values() for column in columns)}


def flag_non_records(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> None:
    """Flag the lines that are not records, and a last row that seems to be cut off.

    The flag replaces a line's other problems, which matter only once the admin says that it is a record.
    """
    layout, keeps_totals = ctx.upload.layout, ctx.upload.choices.keep_total
    assert layout is not None
    if layout.format == "json" or layout.written_by_us == "export":
        return  # these hold only records
    may_be_cut_off = layout.cut_off and layout.full_rows and rows and rows[-1].number == ctx.upload.last_row
    if (
        may_be_cut_off
        and len(lines[-1]) < named_width(layout.headers)
        and not _is_kept_footer(ctx, rows, lines)
    ):
        rows[-1].problems += (_CUT_OFF,)
    for position, problem in [*non_record_lines(layout, lines), *_closing_lines(ctx, rows, lines)]:
        if not (keeps_totals and problem.code in KEEPABLE_CODES):
            rows[position].problems = (problem,)


def non_record_lines(layout: Layout, lines: Lines) -> Iterator[tuple[int, Problem]]:
    """Yield the position and problem of each line that is not a record, wherever it is in the file."""
    width = named_width(layout.headers)
    heading = [_folded(line) for line in layout.heading]
    # Most rows are cleared by their first cell.
    suspect_starts = {"", *_TOTAL_LABELS, *(line[0].lower() for line in layout.heading if line)}
    for position, line in enumerate(lines):
        first = line[0] if line else ""
        if type(first) is not str and is_filled_down(first):
            first = ""
        if len(line) > 1 and (
            type(first) is not str
            or (first.strip(_PADDING).lower() not in suspect_starts and first[:3] != "---")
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
        elif _is_page_break(filled):
            yield position, _FOOTER
        elif 1 < len(filled) < width and filled[0].lower() in _TOTAL_LABELS and is_total(filled):
            yield position, _SUBTOTAL


def _filled(line: Sequence[Cell]) -> list[str]:
    return list(filter(None, stripped_texts(line)))


def _folded(line: Sequence[Cell]) -> list[str]:
    names = [fold(name) or name for name in stripped_texts(line)]
    return names[: named_width(names)]


def _is_whole_row(text: str, delimiter: str | None, width: int, room: int) -> bool:
    """Return whether one cell holds a whole row.

    In prose, such as "Berg, Ana", a space follows the comma.
    """
    if delimiter and delimiter in text:
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=delimiter))
            return width <= len(cells) <= room and not all(cell[:1] == " " for cell in cells[1:])
    return False


def _is_kept_footer(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> bool:
    return ctx.upload.choices.keep_total and any(_closing_lines(ctx, rows, lines))


def read_closing_rows(ctx: UploadContext) -> list[StagedRow]:
    """Read the stored rows that are near enough to the file's end to be a total or a footer."""
    last = ctx.upload.last_row or 0
    return row_store.rows_after(ctx.connection, ctx.upload.id, last - CLOSING_ROWS, CLOSING_ROWS, last)


def has_doubtful_end(ctx: UploadContext, closing_rows: Sequence[StagedRow]) -> bool:
    """Say whether `flag_non_records` may find more in the closing rows, now that it knows the file's end."""
    assert ctx.upload.layout is not None
    return bool(ctx.upload.layout.cut_off or any(_problems_at_end(ctx, _texts_by_number(closing_rows))))


def _texts_by_number(stored: Sequence[StagedRow]) -> dict[int, list[str]]:
    return {row.number: stripped_texts(current_cells(row.cells, row.edits)) for row in stored}


def _closing_lines(ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> Iterator[tuple[int, Problem]]:
    """Yield the position and problem of each of these rows that is a total or footer at the end of the file.

    The last row is known only once all rows are stored.
    """
    start = (ctx.upload.last_row or 0) - CLOSING_ROWS
    if ctx.upload.last_row is None or rows[-1].number <= start:
        return
    positions = {row.number: position for position, row in enumerate(rows) if row.number > start}
    tail = _texts_by_number(read_closing_rows(ctx))
    tail |= {number: stripped_texts(lines[position]) for number, position in positions.items()}
    for number, problem in _problems_at_end(ctx, tail):
        if number in positions:
            yield positions[number], problem


def _problems_at_end(ctx: UploadContext, tail: dict[int, list[str]]) -> Iterator[tuple[int, Problem]]:
    """Yield the number and problem of each closing row, from the last upwards, until one is a record."""
    upload = ctx.upload
    assert upload.layout is not None and upload.last_row is not None
    numbers, width = sorted(tail), named_width(upload.headers)
    file_row = upload.mapping.file_row
    # Rows below a blank row are set apart from the table, unless the whole table is spaced like that.
    gaps = [below for above, below in pairwise(numbers) if file_row(below) > file_row(above) + 1]
    last_wide = max((number for number in numbers if len(_filled(tail[number])) > 2), default=0)
    is_double_spaced = len(gaps) == len(set(map(file_row, numbers))) - 1 > 1
    first_apart = min(
        (gap for gap in gaps if gap >= last_wide and not is_double_spaced), default=upload.last_row + 1
    )
    key = [column for name in ctx.binding.key_fields for column in upload.mapping.sources.get(name, [])]
    while numbers:
        number = numbers.pop()
        above = [tail[earlier] for earlier in numbers if earlier < min(first_apart, number)]
        problem = _closing_problem(
            tail[number],
            above,
            width,
            key,
            number >= first_apart,
            file_row(upload.last_row - CLOSING_ROWS) <= upload.layout.header_row,
        )
        if problem is None:
            return
        yield number, problem


def _closing_problem(
    line: list[str], above: list[list[str]], width: int, key: list[int], is_apart: bool, has_all_rows: bool
) -> Problem | None:
    """Return the problem of a line near the end of the file, or None if it looks like a record.

    `is_apart` says that a blank row separates it from the table. `has_all_rows` says that `above` holds every
    record of the file.
    """
    if not (filled := _filled(line)):
        return None
    if is_total(filled) and not _has_own_key(line, above, key):
        return _TOTAL
    if _has_total_label(filled):
        return _TOTAL if _adds_up(line, above, has_all_rows) else None
    if len(filled) > (2 if is_apart or filled[0].endswith(":") else 1):
        return None
    column = line.index(filled[0])
    # Rows with more filled cells than a footer has show what this column's values are like.
    column_values = [row[column] for row in above if column < len(row) and len(_filled(row)) >= min(2, width)]
    if _is_worded_as_footer(" ".join(filled), stands_out=is_apart or width > 1):
        alike = sum(_is_worded_as_footer(value, stands_out=True) for value in column_values)
        return None if 2 * alike > len(column_values) else _FOOTER
    if width < 2 or len(filled) > 1 or not column_values:
        return None
    words, most_words = len(filled[0].split()), max(len(value.split()) for value in column_values)
    # A lone cell with clearly more words than the column's values is a sentence. Set apart, it needs fewer.
    margin = (0 if most_words == 1 else 1) if is_apart else 2
    return _FOOTER if words > most_words + margin else None


def is_total(filled: Sequence[str]) -> bool:
    """Return whether a row's filled cells are a label such as "Total", and then only figures."""
    return _has_total_label(filled) and all(map(_FIGURE.fullmatch, filled[1:]))


def _has_total_label(filled: Sequence[str]) -> bool:
    if not filled or len(filled[0]) > LONGEST_NAME:
        return False
    label = fold(_AFTER_LABEL.sub("", filled[0]))
    return label in _TOTAL_WORDS or (len(filled) > 1 and label in _ALSO_NAMES.split())


def _has_own_key(row: Sequence[str], above: Sequence[Sequence[str]], key: Sequence[int]) -> bool:
    """Return whether the key's columns look like those of a record above.

    A total has at most its label there. `key` holds the indexes of those columns.
    """

    def shape(line: Sequence[str]) -> list[str]:
        return [
            re.sub(r"\d", "0", re.sub(r"[^\W\d]", "a", line[column])) for column in key if column < len(line)
        ]

    cells = [
        row[column]
        for column in key
        if column < len(row) and row[column] and not _has_total_label([row[column]])
    ]
    return len(cells) == len(key) > 0 and shape(row) in map(shape, above)


def _adds_up(row: Sequence[str], above: Sequence[Sequence[str]], has_all_rows: bool) -> bool:
    """Return whether a figure in the row is the sum of its column.

    Of a long file only the last rows are at hand. Then any figure that exceeds their sum counts.
    """
    for column, text in enumerate(row):
        parts = [_amounts(line[column]) for line in above if column < len(line) and line[column]]
        for decimal_mark, figure in _amounts(text).items():
            amounts = [part[decimal_mark] for part in parts if decimal_mark in part]
            if len(amounts) > 1 and (
                figure == sum(amounts) or (not has_all_rows and figure > sum(amounts) > 0)
            ):
                return True
    return False


def _amounts(text: str) -> dict[str, Decimal]:
    """Return the number that a text means under each decimal mark."""
    try:
        return number_readings(text)
    except Invalid:
        return {}


def _is_page_break(filled: Sequence[str]) -> bool:
    """Return whether a line is a horizontal rule or a page number. Those may be anywhere in a file."""
    return all(map(_RULE.fullmatch, filled)) or (len(filled) == 1 and bool(_PAGE_OF.fullmatch(filled[0])))


def _is_worded_as_footer(text: str, stands_out: bool) -> bool:
    """Return whether a text reads like a footer.

    A remark, such as who printed the report, counts only on a line that `stands_out` from the records.
    """
    text = text[:LONGEST_NAME]
    return bool(_ENDING.match(text) or (stands_out and _REMARK.match(text)))
