"""Read gzip and zip archives. The content is unpacked to a temporary file, and read like an upload."""

import gzip
import io
import posixpath
import tempfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import IO

from importer.formats.cells import whole_characters
from importer.formats.header import Sample
from importer.formats.layout import Options, Score
from importer.formats.limits import Limits
from importer.formats.refusals import (
    NestedArchive,
    NotATable,
    Unreadable,
    damaged_archive,
    parsing,
    too_many_sheets,
    unpacks_too_large,
)
from importer.formats.sheets import (
    PART_WORDING,
    Choice,
    Opener,
    best_sample,
    distinct_name,
    drop_cells,
    sheet_named,
)
from importer.formats.zip_files import open_zip, path_of
from importer.i18n.messages import Message

_BLOCK_BYTES = 1024**2
_MEMORY_BYTES = 4 * 1024**2
_MOST_COMPARED = 100
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
# These are skipped without being opened, since a table may come with thousands of pictures.
_ATTACHMENTS = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg", ".pdf")


@contextmanager
def open_gzip(
    open_content: Opener, file: IO[bytes], options: Options, limits: Limits, score: Score
) -> Iterator[Choice]:
    """Unpack a gzip file, and open its content with `open_content`."""
    with (
        _unpacked(partial(gzip.open, file), limits) as copy,
        open_content(copy, options, limits, score) as choice,
    ):
        choice.container = "gzip"
        yield choice


@contextmanager
def open_archive(
    open_content: Opener, file: IO[bytes], options: Options, limits: Limits, score: Score
) -> Iterator[Choice]:
    """Choose a member of a zip as if it were a sheet, and open it with `open_content`.

    The sheets of a workbook in the zip have names such as `book.xlsx/May`.
    """

    @contextmanager
    def opened(name: str, sheet: str | None) -> Iterator[Choice]:
        with (
            _unpacked(partial(archive.open, members[name]), limits) as copy,
            open_content(copy, replace(options, sheet=sheet), limits, score) as choice,
        ):
            yield choice

    with open_zip(file, limits) as archive:
        members = _candidate_members(archive)
        names, doubt, sheet = list(members), None, None
        if options.sheet is not None:
            name, sheet = _find_member(options.sheet, names)
        elif len(names) == 1:
            (name,) = names
        else:
            name, doubt = best_sample(_sample_members(names, partial(opened, sheet=None)), PART_WORDING)
        with ExitStack() as stack:
            try:
                choice = stack.enter_context(opened(name, sheet))
            except Unreadable as error:
                error.sheets = _sheet_choices(names, name, error.sheets)
                # Another member may well be the one that was meant.
                error.option = error.option or ("sheet" if doubt else None)
                raise
            choice.container, choice.member = "zip", name
            choice.sheet = name if choice.sheet is None else f"{name}/{choice.sheet}"
            choice.sheets = _sheet_choices(names, name, choice.sheets)
            # The other members are not opened, and count as filled.
            choice.filled_sheets = _sheet_choices(names, name, choice.filled_sheets)
            choice.hidden_sheets = [f"{name}/{hidden}" for hidden in choice.hidden_sheets]
            choice.notices += PART_WORDING.notices(name, [other for other in names if other != name], options)
            choice.ask(doubt, "sheet")
            yield choice


@contextmanager
def _unpacked(
    open_packed: Callable[[], IO[bytes] | io.BufferedIOBase], limits: Limits
) -> Iterator[IO[bytes]]:
    """Unpack the whole content before any row is read, so a cut-off or oversized file imports nothing."""
    with tempfile.SpooledTemporaryFile(_MEMORY_BYTES) as copy:
        with parsing(damaged_archive), open_packed() as packed:
            while copy.write(packed.read(_BLOCK_BYTES)):
                if copy.tell() > limits.unpacked_bytes:
                    raise unpacks_too_large(limits)
        yield copy


def _candidate_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the members that may hold a table, by path. System files and attachments are left out."""
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        # A Mac stores an accent apart from its letter, but a person who types the name does not.
        path = unicodedata.normalize("NFC", whole_characters(path_of(member)))
        path_parts = path.lower().split("/")
        is_clutter = _CLUTTER.intersection(path_parts) or path_parts[-1].startswith((".", "~$"))
        if path_parts[-1] and not is_clutter and not path_parts[-1].endswith(_ATTACHMENTS):
            members[distinct_name(path, members)] = member
    if not members:
        raise _no_table()
    return members


def _find_member(wanted: str, names: list[str]) -> tuple[str, str | None]:
    """Return the member that `wanted` names, with or without its folder, and any sheet that it names."""
    if wanted not in names:
        for name in names:
            if wanted.casefold().startswith(f"{name}/".casefold()):
                return name, wanted[len(name) + 1 :]
    in_folders = [name for name in names if posixpath.basename(name).casefold() == wanted.casefold()]
    if len(in_folders) == 1:
        return in_folders[0], None
    if len(names) == 1 and names[0].lower().endswith(_WORKBOOKS):
        return names[0], wanted
    return sheet_named(wanted, names, PART_WORDING), None


def _sample_members(
    names: list[str], opened: Callable[[str], AbstractContextManager[Choice]]
) -> dict[str, Sample]:
    """Sample each member that may be a table, to compare their headers."""
    if len(names) > _MOST_COMPARED:
        raise Unreadable(str(too_many_sheets()), "sheet", names)
    samples = {}
    for name in names:
        try:
            with opened(name) as choice:
                samples[name] = drop_cells(choice.sample)
        except NestedArchive:
            raise
        except NotATable:
            continue
        except Unreadable as error:
            samples[name] = Sample(error=error)
    if not samples:
        raise _no_table()
    return samples


def _sheet_choices(names: list[str], chosen: str, chosen_sheets: list[str]) -> list[str]:
    """List the members to choose from, with the chosen member replaced by its sheets."""
    index = names.index(chosen)
    return [
        *names[:index],
        *([f"{chosen}/{sheet}" for sheet in chosen_sheets] or [chosen]),
        *names[index + 1 :],
    ]


def _no_table() -> Unreadable:
    return Unreadable(
        Message("This ZIP archive has no table in it that can be imported, such as a CSV or XLSX file.")
    )
