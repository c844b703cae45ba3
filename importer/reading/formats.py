"""The table of formats. A file's kind is judged by its content alone."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import IO, Final, TypeAlias

from importer.reading.layout import ENCODINGS, Layout, Options, Score, delimiter_name
from importer.reading.limits import Limits
from importer.reading.recognising import COMPOUND_FILE, Signs, signs_of
from importer.reading.sheets import choose_sheet
from importer.reading.sources import Choice
from importer.reading.text.choosing import choose_text

Opener: TypeAlias = Callable[[IO[bytes], Options, Limits, Score], AbstractContextManager[Choice]]


@dataclass(frozen=True)
class Format:
    recognises: Callable[[Signs], object]
    open: Opener
    # What follows "Read as".
    described: Callable[[Layout], str]


def _book(name: str) -> Opener:
    """Opens a `Book`. It is given by name, so that its parser is loaded only for a file that needs it."""

    @contextmanager
    def opened(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
        with closing(resolve_name(f"importer.reading.{name}")(file, limits)) as book:
            yield choose_sheet(book, options, score)

    return opened


@contextmanager
def _text(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    yield choose_text(file, options, limits, score)


def _as_text(layout: Layout) -> str:
    encoding = ENCODINGS.get(layout.encoding or "", layout.encoding)
    return f"{delimiter_name(layout.delimiter or ',')}-separated text in {encoding}"


def _as_excel(layout: Layout) -> str:
    return f"the sheet '{layout.sheet}' of an Excel workbook"


# The first that recognises a file reads it. The names are stored with uploads.
FORMATS: Final = {
    "xlsx": Format(lambda signs: signs.zipped, _book("xlsx.book:XlsxBook"), _as_excel),
    "xls": Format(lambda signs: signs.head.startswith(COMPOUND_FILE), _book("xls:XlsBook"), _as_excel),
    "text": Format(lambda signs: True, _text, _as_text),
}


def check_format(file: IO[bytes], limits: Limits) -> str:
    """Return the format's name, or say what else the file is. Leaves the stream at its start."""
    signs = signs_of(file, limits)
    file.seek(0)
    return next(name for name, each in FORMATS.items() if each.recognises(signs))


@contextmanager
def open_format(file: IO[bytes], options: Options, limits: Limits, score: Score) -> Iterator[Choice]:
    name = check_format(file, limits)
    with FORMATS[name].open(file, options, limits, score) as choice:
        choice.format = name
        yield choice


def read_as(layout: Layout) -> str:
    return FORMATS[layout.format].described(layout)
