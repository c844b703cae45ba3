"""Empty files for an admin to fill in."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from importer.messages import Message, Reader
from importer.reading.limits import SHEET_ROWS
from importer.writing.csv_file import csv_chunks
from importer.writing.xlsx_file import escape_text

_CHOICES_SHEET = "Choices"


@dataclass(frozen=True)
class TemplateColumn:
    header: str
    note: str
    choices: Sequence[str] = ()
    as_text: bool = False


def template_csv(columns: Sequence[TemplateColumn]) -> bytes:
    return b"".join(csv_chunks([column.header for column in columns], []))


def template_xlsx(columns: Sequence[TemplateColumn], read: Reader = str) -> bytes:
    """`read` translates its advice. The headers and choices are what an upload is read by, and stay."""
    from openpyxl import Workbook
    from openpyxl.comments import Comment
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Data"
    sheet.freeze_panes = "A2"
    for number, column in enumerate(columns, 1):
        letter = get_column_letter(number)
        cell = _put_text(sheet, f"{letter}1", column.header)
        cell.font = Font(name="Calibri", size=11, bold=True)
        if column.note:
            cell.comment = Comment(escape_text(read(column.note)), "Importer", height=140, width=320)
        sheet.column_dimensions[letter].width = min(50, max(18, len(column.header) + 4))
        if column.as_text or column.choices:  # or a choice such as 01 would turn into a number
            sheet.column_dimensions[letter].number_format = "@"
        if 0 < len(column.choices) <= SHEET_ROWS:
            _add_drop_down(book, letter, column.choices, read)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _add_drop_down(book: Any, letter: str, choices: Sequence[str], read: Reader) -> None:
    """A list written into the rule breaks at commas and at 255 characters, so it goes on a hidden sheet."""
    from openpyxl.worksheet.datavalidation import DataValidation

    if _CHOICES_SHEET not in book:
        book.create_sheet(_CHOICES_SHEET).sheet_state = "hidden"
    for row, choice in enumerate(choices, 1):
        _put_text(book[_CHOICES_SHEET], f"{letter}{row}", choice)
    rule = DataValidation(
        type="list",
        formula1=f"{_CHOICES_SHEET}!${letter}$1:${letter}${len(choices)}",
        allow_blank=True,
        showErrorMessage=True,
        # Only a warning: the list may have grown since the template was downloaded.
        errorStyle="warning",
        errorTitle=read(Message("Not in the list")),
        error=read(Message("This is not one of the choices, so the row may not be imported.")),
    )
    rule.add(f"{letter}2:{letter}{SHEET_ROWS}")
    book.worksheets[0].add_data_validation(rule)


def _put_text(sheet: Any, place: str, text: str) -> Any:
    cell = sheet[place]
    cell.value = escape_text(text)
    cell.data_type = "s"  # openpyxl takes a leading = for a formula
    cell.number_format = "@"
    return cell
