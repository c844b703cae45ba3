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
            sheets = choice.sheets
    except Unreadable as error:  # if one sheet is at fault, its part will say so
        if not (sheets := error.sheets):
            raise
    if not sheets:
        raise Unreadable(
            Message(
                "This file has only one table. Upload a workbook with a sheet for each part, "
                "or a ZIP archive with a file for each."
            )
        )
    return Layout(format=file_format, sheets=list(sheets), header_row=0, headers=[])


def choose_sheets(
    parts: Mapping[str, Binding], sheets: Collection[str], reading: UploadOptions
) -> tuple[dict[str, str], list[Question]]:
    """Return the sheet of each part that is not skipped, and a question for each part that has none."""
    chosen, questions = {}, []
    for part, binding in parts.items():
        if part in reading.skip_part:
            continue
        if wanted := reading.part_sheets.get(part):
            found = [sheet for sheet in sheets if sheet == wanted] or _named(sheets, wanted)
        else:
            others = [sheet for sheet in sheets if not any(_named([sheet], other) for other in parts)]
            resource = binding.resource
            found = _named(sheets, part) or _named(others, resource.name) or _named(others, resource.label)
        if len(found) == 1:
            chosen[part] = found[0]
        else:
            questions.append(Question(_which_sheet(part, wanted, found, list(sheets)), "skip_part", part))
    return chosen, questions


def _named(sheets: Collection[str], name: str) -> list[str]:
    """List the sheets that have this name, or else those of an archive's workbook that has it."""
    return [sheet for sheet in sheets if fold(name) in names_of_sheet(sheet)] or [
        sheet for sheet in sheets if fold(name) in names_of_sheet(sheet.rpartition("/")[0])
    ]


def _which_sheet(part: str, wanted: str | None, found: list[str], sheets: list[str]) -> str:
    if found:
        return Message(
            "Several sheets could hold {part}: {names}.", part=part, names=SHEET_WORDING.listed(found)
        )
    missing = Message("The file has no sheet for {part}.", part=part)
    if wanted:
        missing = Message("The file has no sheet '{sheet}' for {part}.", sheet=wanted, part=part)
    return joined([missing, Message("It has {names}.", names=SHEET_WORDING.listed(sheets))])


def unread_notices(sheets: Collection[str], read: Collection[str | None]) -> list[str]:
    """Return the notice that some sheets belong to no part, or nothing if all are read."""
    unread = [sheet for sheet in sheets if sheet not in read]
    return [Message("No part was read from {names}.", names=SHEET_WORDING.listed(unread))] if unread else []
