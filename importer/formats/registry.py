"""List the supported file formats: how each is recognised, opened and described.

A file's format is decided by its content, never by its name. Reading a file takes three steps:

1. `check_format` reads the start of the file, and finds the first entry of `FORMATS` that recognises it.
2. That entry's opener yields a `Choice` (see `sheets.py`): the rows to read, and how they were chosen.
3. `table.open_table` turns the `Choice` into a header and the rows below it, and applies the row limit.

To add a format:

1. In `detection.py`, write a function that recognises it from a `FileHead`. If that module refuses the format
   by name, as it does Parquet, remove the refusal.
2. In a new module, write a `Book`, whose sheets are `Source`s (see `sheets.py`). A file with one table is a
   book with one sheet. `xml_spreadsheet.py` is the shortest example. If the format has an encoding to choose,
   or is not like a workbook, write an `Opener` instead, as `xls.open_xls` does.
3. Here, write a function that describes it to an admin, and add an entry to `FORMATS` above "text".
4. Run `make catalogues` for the new `Message`s. Add tests in `tests/formats`, and name it in the manual.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import IO, Final

from importer.formats.detection import (
    FileHead,
    is_gzip,
    is_html,
    is_json,
    is_ods,
    is_xls,
    is_xlsx,
    is_xml_spreadsheet,
    is_zip,
    read_head,
    refuse_unless_text,
)
from importer.formats.layout import ENCODINGS, Layout, Options, Score, delimiter_name
from importer.formats.limits import Limits
from importer.formats.refusals import NestedArchive, too_large
from importer.formats.sheets import Choice, Opener, choose_sheet, table_label
from importer.formats.text.detection import choose_text
from importer.i18n.messages import Message


@dataclass(frozen=True)
class Format:
    """One entry of `FORMATS`."""

    recognises: Callable[[FileHead], object]
    open: Opener
    # Gives the words that follow "Read as" on a page. None for an archive, whose content is described.
    describe: Callable[[Layout], Message] | None = None


@contextmanager
def open_format(
    file: IO[bytes], options: Options, limits: Limits, score: Score, in_archive: bool = False
) -> Iterator[Choice]:
    """Detect the file's format and open it. For an archive, the `Choice` has the format of its content."""
    name = check_format(file, limits, in_archive)
    with FORMATS[name].open(file, options, limits, score) as choice:
        if not choice.container:
            choice.format = name
        yield choice


def check_format(file: IO[bytes], limits: Limits, in_archive: bool = False) -> str:
    """Return the key of the file's format in `FORMATS`, and leave the stream at its start.

    Raise Unreadable if the file is too large, or of a kind that cannot be imported.
    """
    if not in_archive and file.seek(0, io.SEEK_END) > limits.file_bytes:
        raise too_large(limits)
    head = read_head(file, limits)
    file.seek(0)
    name = next(name for name, candidate in FORMATS.items() if candidate.recognises(head))
    if name == "text":
        refuse_unless_text(head, in_archive)
    elif in_archive and not FORMATS[name].describe:
        raise NestedArchive
    return name


def read_as(layout: Layout) -> Message:
    """Describe how a file was read, in words that follow "Read as"."""
    describe = FORMATS[layout.format].describe
    assert describe  # a layout never has an archive's format, only that of its content
    return _with_container(describe(layout), layout)


def _describe_text(layout: Layout) -> Message:
    separator = delimiter_name(layout.delimiter or ",")
    return Message(
        "{separator}-separated text in {encoding}", separator=separator, encoding=_encoding_label(layout)
    )


def _describe_excel(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an Excel workbook", sheet=_sheet_name(layout))


def _describe_ods(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an OpenDocument spreadsheet", sheet=_sheet_name(layout))


def _describe_xml_spreadsheet(layout: Layout) -> Message:
    return Message("the sheet '{sheet}' of an XML Spreadsheet 2003 file", sheet=_sheet_name(layout))


def _describe_html(layout: Layout) -> Message:
    table = table_label(_sheet_name(layout))
    return Message("'{table}' of a web page in {encoding}", table=table, encoding=_encoding_label(layout))


def _describe_json(layout: Layout) -> Message:
    if name := _sheet_name(layout):
        return Message("the list '{name}' of a JSON file", name=name)
    return Message("JSON")


def _with_container(description: Message, layout: Layout) -> Message:
    if layout.container == "zip":
        return Message("{format}, from '{member}' in a ZIP archive", format=description, member=layout.member)
    if layout.container == "gzip":
        return Message("{format}, packed with gzip", format=description)
    return description


def _sheet_name(layout: Layout) -> str:
    """Return the sheet's name, without the name of the zip member that holds it."""
    sheet = layout.sheet or ""
    return sheet[len(layout.member) + 1 :] if layout.member else sheet


def _encoding_label(layout: Layout) -> str | None:
    return ENCODINGS.get(layout.encoding or "", layout.encoding)


def _opener(name: str, *first: object) -> Opener:
    """Return an `Opener` that imports "module:function" on first use, and passes `first` ahead of the rest.

    A format's parser is then loaded only when a file needs it.
    """
    return lambda *arguments: resolve_name(f"importer.formats.{name}")(*first, *arguments)


def _book_opener(name: str) -> Opener:
    """Return an `Opener` that imports the `Book` class "module:Class" on first use, and chooses a sheet."""

    @contextmanager
    def opened(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
        with closing(resolve_name(f"importer.formats.{name}")(file, limits)) as book:
            yield choose_sheet(book, options, score)

    return opened


@contextmanager
def _open_text(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    yield choose_text(file, options, limits, score)


_open_unpacked = partial(open_format, in_archive=True)


# The first entry that recognises a file reads it. So the order matters: an XLSX file is also a zip, and
# "text" takes any file. The keys are stored with uploads, and must not change.
FORMATS: Final = {
    "xlsx": Format(is_xlsx, _book_opener("xlsx.book:XlsxBook"), _describe_excel),
    "ods": Format(is_ods, _book_opener("ods:OdsBook"), _describe_ods),
    "zip": Format(is_zip, _opener("archives:open_archive", _open_unpacked)),
    "gzip": Format(is_gzip, _opener("archives:open_gzip", _open_unpacked)),
    "xls": Format(is_xls, _opener("xls:open_xls"), _describe_excel),
    "xml": Format(is_xml_spreadsheet, _book_opener("xml_spreadsheet:XmlBook"), _describe_xml_spreadsheet),
    "html": Format(is_html, _opener("html.book:open_html"), _describe_html),
    "json": Format(is_json, _opener("json.tables:open_json"), _describe_json),
    "text": Format(lambda head: True, _open_text, _describe_text),
}
