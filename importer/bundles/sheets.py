"""List a file's sheets, and choose the sheet that each part of a bundle is read from."""

from collections.abc import Collection, Mapping
from typing import BinaryIO

from importer.formats import Layout, Options, Unreadable
from importer.formats.limits import Limits
from importer.formats.registry import check_format, open_format
from importer.formats.sheets import SHEET_WORDING
from importer.i18n.messages import Message, joined
from importer.mapping.options import Question, UploadOptions
from importer.resources.binding import Binding
from importer.text import fold, names_of_sheet


def read_sheets(file: BinaryIO, limits: Limits) -> Layout:
    """Return the layout of a bundle's file, which lists its sheets. Raise Unreadable if it has none."""
    file_format = check_format(file, limits)
    try:
        with open_format(file, Options(), limits, len) as choice:
            sheets, hidden = [*choice.sheets, *choice.hidden_sheets], choice.hidden_sheets
    except Unreadable as error:  # if one sheet is at fault, its part will say so
        sheets, hidden = error.sheets, []
        if not sheets:
            raise
    if not sheets:
        raise Unreadable(
            Message(
                "This file has only one table. Upload a workbook with a sheet for each part, "
                "or a ZIP archive with a file for each."
            )
        )
    return Layout(format=file_format, sheets=sheets, hidden_sheets=hidden, header_row=0, headers=[])


def choose_sheets(
    parts: Mapping[str, Binding], layout: Layout, reading: UploadOptions
) -> tuple[dict[str, str], list[Question]]:
    """Return the sheet of each part that is not skipped, and a question for each part that has none.

    A hidden sheet is read only if a person or a profile chose it.
    """
    chosen, questions, visible = {}, [], _visible_sheets(layout)
    for part in parts:
        if part in reading.skip_part:
            continue
        if wanted := reading.part_sheets.get(part):
            exact = [sheet for sheet in layout.sheets if sheet == wanted]
            found = exact or _named(visible, wanted) or _named(layout.hidden_sheets, wanted)
        else:
            found = _sheets_for(part, parts, visible)
        if len(found) == 1:
            chosen[part] = found[0]
        else:
            hidden = [] if wanted else _sheets_for(part, parts, layout.hidden_sheets)
            message = _why_no_sheet(part, wanted, found, hidden, layout)
            questions.append(Question(message, "skip_part", part))
    return chosen, questions


def _visible_sheets(layout: Layout) -> list[str]:
    hidden = set(layout.hidden_sheets)
    return [sheet for sheet in layout.sheets if sheet not in hidden]


def _sheets_for(part: str, parts: Mapping[str, Binding], sheets: Collection[str]) -> list[str]:
    """List the sheets that have a part's name, or else the name or label of its resource."""
    resource = parts[part].resource
    others = [sheet for sheet in sheets if not any(_named([sheet], other) for other in parts)]
    return _named(sheets, part) or _named(others, resource.name) or _named(others, resource.label)


def _named(sheets: Collection[str], name: str) -> list[str]:
    """List the sheets that have this name, or else those of an archive's workbook that has it."""
    return [sheet for sheet in sheets if fold(name) in names_of_sheet(sheet)] or [
        sheet for sheet in sheets if fold(name) in names_of_sheet(sheet.rpartition("/")[0])
    ]


def _why_no_sheet(part: str, wanted: str | None, found: list[str], hidden: list[str], layout: Layout) -> str:
    if found:
        return Message(
            "Several sheets could hold {part}: {names}.", part=part, names=SHEET_WORDING.listed(found)
        )
    if hidden:
        return Message(
            "The sheet '{sheet}' is hidden in the workbook, so it was not read for {part}. "
            "To import it, choose it.",
            sheet=hidden[0],
            part=part,
        )
    missing = Message("The file has no sheet for {part}.", part=part)
    if wanted:
        missing = Message("The file has no sheet '{sheet}' for {part}.", sheet=wanted, part=part)
    return joined([missing, Message("It has {names}.", names=SHEET_WORDING.listed(_visible_sheets(layout)))])


def unread_notices(layout: Layout, read: Collection[str | None]) -> list[str]:
    """Return the notice that some visible sheets belong to no part, or nothing if all are read."""
    unread = [sheet for sheet in _visible_sheets(layout) if sheet not in read]
    return [Message("No part was read from {names}.", names=SHEET_WORDING.listed(unread))] if unread else []
