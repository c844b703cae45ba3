"""What a Python caller may hand over in place of an uploaded file: a path, an open file, or dicts."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from importer.schema.binding import Binding
from importer.steps.receive import Submission, receive
from importer.steps.site import Refused, Site
from importer.store.upload import Upload
from importer.writing import csv_chunks

Source = str | os.PathLike[str] | BinaryIO | Iterable[Mapping[str, Any]]


def receive_from(site: Site, submission: Submission, source: Source) -> Upload:
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return receive_from(
                site, replace(submission, filename=submission.filename or Path(source).name), file
            )
    if hasattr(source, "read"):
        name = submission.filename or str(getattr(source, "filename", None) or getattr(source, "name", ""))
        with _seekable(cast(BinaryIO, source)) as seekable:
            return receive(site, replace(submission, filename=name), seekable)
    reading = replace(submission.reading, sheet=None, header_row=1, delimiter=",", encoding="utf-8")
    submission = replace(submission, filename=submission.filename or "rows.csv", reading=reading)
    with _as_file(site.binding(submission.resource), source) as written:
        return receive(site, submission, written)


@contextmanager
def _seekable(file: BinaryIO) -> Iterator[BinaryIO]:
    if not isinstance(file.read(0), bytes):
        raise TypeError("Open the file in binary mode: its encoding is found from its bytes.")
    if hasattr(file, "seekable") and file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        yield copy


@contextmanager
def _as_file(binding: Binding, records: Iterable[Mapping[str, Any]]) -> Iterator[BinaryIO]:
    """Two passes over a spool, because the header is known only once the last dict has been seen."""
    names: dict[str, None] = {}
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as file:
        for record in records:
            names.update(dict.fromkeys(record))
            spool.write(
                orjson.dumps([as_text(record.get(name), _separator(binding, name)) for name in names]) + b"\n"
            )
        if not names:
            raise Refused("There are no rows to import.")
        spool.seek(0)
        lines = ([str(number), *orjson.loads(line)] for number, line in enumerate(spool, 2))
        file.writelines(csv_chunks(["import_row", *map(str, names)], lines))
        yield file


def _separator(binding: Binding, name: str) -> str | None:
    return binding.relations[name].lookup.separator if name in binding.relations else None


def as_text(value: Any, separator: str | None = None) -> str:
    """A Python value as a clean file would spell it."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, list | tuple | set) and separator:
        return separator.join(map(as_text, value))
    if isinstance(value, list | tuple | dict | bool):
        return orjson.dumps(value, default=str).decode()
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    return "" if value is None else str(value)
