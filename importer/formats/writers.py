"""Write CSV and XLSX files in which text stays text, and never runs as a formula.

Reports and exports are streamed by `csv_chunks` and `write_xlsx`. Templates, which are empty files for an
admin to fill in, are small and use openpyxl.

`write_xlsx` writes its own XML. openpyxl cuts long cells short and refuses control characters. XlsxWriter, in
its constant-memory mode, takes over three times as long and changes text such as _x0041_x0042_. Both spool
the whole sheet to disk.
"""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import chain
from typing import IO, Any, NamedTuple

from importer.formats.escaping import ESCAPED_STARTS
from importer.formats.limits import SHEET_COLUMNS, SHEET_ROWS
from importer.i18n.messages import Message, Reader, joined

_CHUNK_CHARACTERS = 64 * 1024

XLSX_MAX_ROWS = SHEET_ROWS - 1

_CELL_UNITS = 32_767  # of UTF-16, as Excel counts
_SHEET_BYTES = 2 * 1024**3 - 1024**2  # beyond this the zip needs extensions that Excel reads badly
_TEXT, _HEADER, _HIGHLIGHTED = 1, 2, 3

# What XML cannot carry or would change, and an underscore that would be taken for the start of an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FONT = '<sz val="11"/><name val="Calibri"/>'
_FIXED_PARTS = {
    "_rels/.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/>'
        "</Relationships>"
    ),
    "xl/styles.xml": (
        f'<styleSheet xmlns="{_MAIN}"><fonts count="3"><font>{_FONT}</font><font><b/>{_FONT}</font>'
        '<font><b/><sz val="11"/><color rgb="FF9C0006"/><name val="Calibri"/></font></fonts>'
        '<fills count="3"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill>'
        '<fill><patternFill patternType="solid"><fgColor rgb="FFFFC7CE"/></patternFill></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        '<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
        + "".join(
            f'<xf numFmtId="49" fontId="{font}" fillId="{fill}" borderId="0" xfId="0" '
            'applyNumberFormat="1" applyFont="1" applyFill="1"/>'
            for font, fill in ((0, 0), (1, 0), (2, 2))
        )
        + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    ),
}

_CHOICES_SHEET = "Choices"


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str = ",") -> Iterator[bytes]:
    """Yield a CSV file in chunks. A cell that a spreadsheet would run as a formula gets a ' before it."""
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without it, Excel does not read UTF-8
    writer = csv.writer(buffer, delimiter=delimiter)
    for row in chain([header], rows):
        writer.writerow(["'" + cell if cell.startswith(ESCAPED_STARTS) else cell for cell in row])
        if buffer.tell() >= _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    if buffer.tell():
        yield buffer.getvalue().encode()


class TooBigForXlsx(Exception):
    """The data does not fit in a workbook. The message is for an admin."""


class Sheet(NamedTuple):
    """A table to write. Each row comes with the indexes of the cells to highlight."""

    header: Sequence[str]
    rows: Iterable[tuple[Sequence[str], Collection[int]]]


def write_xlsx(
    out: IO[bytes], header: Sequence[str], rows: Iterable[tuple[Sequence[str], Collection[int]]]
) -> None:
    """Write a workbook of one sheet, as `write_workbook` does."""
    write_workbook(out, {"Rows": Sheet(header, rows)})


def write_workbook(out: IO[bytes], sheets: Mapping[str, Sheet]) -> None:
    """Write sheets by name, in which every cell is text. After an error, `out` is not a valid file."""
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in (_parts_that_list(list(sheets)) | _FIXED_PARTS).items():
            archive.writestr(name, _XML + content)
        size = 0
        for number, sheet in enumerate(sheets.values(), 1):
            with archive.open(f"xl/worksheets/sheet{number}.xml", "w") as member:
                for piece in _sheet_xml(*sheet):
                    size += member.write(piece.encode())
                    if size > _SHEET_BYTES:
                        raise _too_big(Message("There is more text than a workbook can hold."))


def _parts_that_list(sheets: Sequence[str]) -> dict[str, str]:
    """Return the files of a workbook that list its sheets."""
    types, names, targets = "", "", ""
    for number, name in enumerate(sheets, 1):
        path = f"worksheets/sheet{number}.xml"
        types += f'<Override PartName="/xl/{path}" ContentType="{_TYPE}.worksheet+xml"/>'
        names += f'<sheet name="{escape(escape_text(name))}" sheetId="{number}" r:id="rId{number}"/>'
        targets += f'<Relationship Id="rId{number}" Type="{_RELATION}/worksheet" Target="{path}"/>'
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{types}'
            f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>'
        ),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews>'
            f"<sheets>{names}</sheets></workbook>"
        ),
        "xl/_rels/workbook.xml.rels": (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{targets}'
            f'<Relationship Id="rId{len(sheets) + 1}" Type="{_RELATION}/styles" Target="styles.xml"/>'
            "</Relationships>"
        ),
    }


def escape_text(text: str) -> str:
    """Escape the characters that XLSX spells like _x000D_."""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _sheet_xml(header: Sequence[str], rows: Iterable[tuple[Sequence[str], Collection[int]]]) -> Iterator[str]:
    # Whole columns are text, so that a corrected 007 keeps its zeros.
    columns = "".join(
        f'<col min="{number}" max="{number}" width="{min(50, max(18, len(name) + 4))}" '
        f'style="{_TEXT}" customWidth="1"/>'
        for number, name in enumerate(header or [""], 1)
    )
    yield (
        f'{_XML}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f"<cols>{columns}</cols><sheetData>"
    )
    yield _row_xml(1, header, (), _HEADER)
    for number, (cells, highlighted) in enumerate(rows, 2):
        if number - 1 > XLSX_MAX_ROWS:
            raise _too_big(
                Message("There are more than the {most:,} rows that a sheet can hold.", most=XLSX_MAX_ROWS)
            )
        yield _row_xml(number, cells, highlighted, _TEXT)
    yield "</sheetData></worksheet>"


def _row_xml(number: int, cells: Sequence[str], highlighted: Collection[int], style: int) -> str:
    if highlighted:  # in a short row, the cell to highlight may be one of those that are missing
        cells = [*cells, *[""] * (max(highlighted) + 1 - len(cells))]
    if len(cells) > SHEET_COLUMNS:
        raise _too_big(
            Message("There are more than the {most:,} columns that a sheet can hold.", most=SHEET_COLUMNS)
        )
    parts = [f'<row r="{number}">']
    for index, text in enumerate(cells):
        opening = (
            f'<c r="{_column_letters(index)}{number}" s="{_HIGHLIGHTED if index in highlighted else style}"'
        )
        if 2 * len(text) > _CELL_UNITS and len(text.encode("utf-16-le", "surrogatepass")) > 2 * _CELL_UNITS:
            raise _too_big(
                Message(
                    "A cell is longer than the {most:,} characters that a workbook can hold.",
                    most=_CELL_UNITS,
                )
            )
        if text:
            content = escape(escape_text(text), quote=False)
            parts.append(f'{opening} t="inlineStr"><is><t xml:space="preserve">{content}</t></is></c>')
        elif index in highlighted:
            parts.append(f"{opening}/>")
    parts.append("</row>")
    return "".join(parts)


@cache
def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _too_big(reason: Message) -> TooBigForXlsx:
    return TooBigForXlsx(joined([reason, Message("Download the CSV instead, which has everything.")]))


@dataclass(frozen=True)
class TemplateColumn:
    """One column of a template. `as_text` stops a spreadsheet program from converting what is typed."""

    header: str
    note: str
    choices: Sequence[str] = ()
    as_text: bool = False


def template_csv(columns: Sequence[TemplateColumn]) -> bytes:
    return b"".join(csv_chunks([column.header for column in columns], []))


def template_xlsx(sheets: Mapping[str, Sequence[TemplateColumn]], read: Reader = str) -> bytes:
    """Build a workbook of empty sheets with these headers, their notes and their drop-downs.

    `read` translates the notes and warnings. Headers and choices are not translated, since an upload is
    matched against them.
    """
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.worksheets[0])
    for sheet, columns in [(book.create_sheet(name), columns) for name, columns in sheets.items()]:
        _fill_template_sheet(sheet, columns, read)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def _fill_template_sheet(sheet: Any, columns: Sequence[TemplateColumn], read: Reader) -> None:
    from openpyxl.comments import Comment
    from openpyxl.styles import Font

    sheet.freeze_panes = "A2"
    for index, column in enumerate(columns):
        letter = _column_letters(index)
        cell = _put_text(sheet, f"{letter}1", column.header)
        cell.font = Font(name="Calibri", size=11, bold=True)
        if column.note:
            cell.comment = Comment(escape_text(read(column.note)), "Importer", height=140, width=320)
        sheet.column_dimensions[letter].width = min(50, max(18, len(column.header) + 4))
        if column.as_text or column.choices:  # or a choice such as 01 would turn into a number
            sheet.column_dimensions[letter].number_format = "@"
        if 0 < len(column.choices) <= SHEET_ROWS:
            _add_drop_down(sheet, letter, column.choices, read)


def _add_drop_down(sheet: Any, letter: str, choices: Sequence[str], read: Reader) -> None:
    """Add a drop-down to a column.

    Its choices go on a hidden sheet, because a list written into the rule breaks at commas and at 255
    characters.
    """
    from openpyxl.worksheet.datavalidation import DataValidation

    book = sheet.parent
    hidden = book.worksheets[-1]
    if is_first := hidden.sheet_state != "hidden":
        (hidden := book.create_sheet(_CHOICES_SHEET)).sheet_state = "hidden"
    listed_in = _column_letters(0 if is_first else hidden.max_column)
    for row, choice in enumerate(choices, 1):
        _put_text(hidden, f"{listed_in}{row}", choice)
    rule = DataValidation(
        type="list",
        formula1=f"{hidden.title}!${listed_in}$1:${listed_in}${len(choices)}",
        allow_blank=True,
        showErrorMessage=True,
        # Only a warning: the list may have grown since the template was downloaded.
        errorStyle="warning",
        errorTitle=read(Message("Not in the list")),
        error=read(Message("This is not one of the choices, so the row may not be imported.")),
    )
    rule.add(f"{letter}2:{letter}{SHEET_ROWS}")
    sheet.add_data_validation(rule)


def _put_text(sheet: Any, place: str, text: str) -> Any:
    cell = sheet[place]
    cell.value = escape_text(text)
    cell.data_type = "s"  # openpyxl takes a leading = for a formula
    cell.number_format = "@"
    return cell
