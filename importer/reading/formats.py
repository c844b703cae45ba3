"""The table of formats. A file's kind is judged by its content alone."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import IO, Final

from importer.messages import Message
from importer.reading import descriptions
from importer.reading.layout import Layout, Options, Score
from importer.reading.limits import Limits
from importer.reading.recognising import (
    Signs,
    is_gzip,
    is_html,
    is_json,
    is_ods,
    is_xls,
    is_xlsx,
    is_xml_spreadsheet,
    is_zip,
    refuse_unless_text,
    signs_of,
)
from importer.reading.refusals import NestedArchive, too_large
from importer.reading.sheets import choose_sheet
from importer.reading.sources import Choice, Opener
from importer.reading.text.choosing import choose_text


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Signs], object]
    open: Opener
    # What follows "Read as". A container has none.
    described: Callable[[Layout], Message] | None = None


def _opener(name: str, *first: object) -> Opener:
    """An opener is given by name, so that its parser is loaded only for a file that needs it."""
    return lambda *arguments: resolve_name(f"importer.reading.{name}")(*first, *arguments)


def _book(name: str) -> Opener:
    """Opens a `Book`, given by name too, and chooses its sheet."""

    @contextmanager
    def opened(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
        with closing(resolve_name(f"importer.reading.{name}")(file, limits)) as book:
            yield choose_sheet(book, options, score)

    return opened


@contextmanager
def _text(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    yield choose_text(file, options, limits, score)


@contextmanager
def open_format(
    file: IO[bytes], options: Options, limits: Limits, score: Score, in_archive: bool = False
) -> Iterator[Choice]:
    name = check_format(file, limits, in_archive)
    with FORMATS[name].open(file, options, limits, score) as choice:
        if not choice.container:
            choice.format = name
        yield choice


_unpacked = partial(open_format, in_archive=True)

# The first that recognises a file reads it. The names are stored with uploads.
FORMATS: Final = {
    "xlsx": Format(is_xlsx, _book("xlsx.book:XlsxBook"), descriptions.excel),
    "ods": Format(is_ods, _book("ods.book:OdsBook"), descriptions.opendocument),
    "zip": Format(is_zip, _opener("containers:open_archive", _unpacked)),
    "gzip": Format(is_gzip, _opener("containers:open_gzip", _unpacked)),
    "xls": Format(is_xls, _opener("xls.book:open_xls"), descriptions.excel),
    "xml": Format(is_xml_spreadsheet, _book("xml_spreadsheet:XmlBook"), descriptions.xml_spreadsheet),
    "html": Format(is_html, _opener("html.book:open_html"), descriptions.html),
    "json": Format(is_json, _opener("json.choosing:open_json"), descriptions.json),
    "text": Format(lambda signs: True, _text, descriptions.text),
}


def check_format(file: IO[bytes], limits: Limits, in_archive: bool = False) -> str:
    """Return the format's name, or say what else the file is. Leaves the stream at its start."""
    if not in_archive and file.seek(0, io.SEEK_END) > limits.file_bytes:
        raise too_large(limits)
    signs = signs_of(file, limits)
    file.seek(0)
    name = next(name for name, each in FORMATS.items() if each.recognises(signs))
    if name == "text":
        refuse_unless_text(signs, in_archive)
    elif in_archive and not FORMATS[name].described:
        raise NestedArchive
    return name


def read_as(layout: Layout) -> Message:
    described = FORMATS[layout.format].described
    assert described  # a layout has the format of what was inside a container
    return descriptions.with_container(described(layout), layout)
