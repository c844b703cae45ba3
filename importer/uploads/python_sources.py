"""Receive an upload from Python code, which may give a path, bytes, an open file, or dicts."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from importer.errors import Refused
from importer.formats import Limits
from importer.formats.writers import csv_chunks
from importer.i18n.messages import Message
from importer.mapping.option_parsing import parse_text
from importer.resources.binding import Binding
from importer.services import Services
from importer.uploads.receive import receive
from importer.uploads.submission import Submission
from importer.uploads.upload import Upload

Source = str | os.PathLike[str] | bytes | BinaryIO | Iterable[Mapping[str, Any]]


def receive_from(services: Services, submission: Submission, source: Source) -> Upload:
    """Store any `Source` as a new upload. Dicts are first written out as a CSV file."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return receive_from(
                services, replace(submission, filename=submission.filename or Path(source).name), file
            )
    if isinstance(source, bytes):
        return receive(services, submission, io.BytesIO(source))
    if hasattr(source, "read"):
        name = submission.filename or getattr(source, "filename", None) or getattr(source, "name", "")
        with seekable(cast(BinaryIO, source), services.settings.limits) as file:
            return receive(
                services, replace(submission, filename=name if isinstance(name, str) else ""), file
            )
    reading = replace(
        submission.reading,
        sheet=None,
        header_row=1,
        delimiter=",",
        encoding="utf-8",
        quotes="double",
        from_dicts=True,
    )
    submission = replace(submission, filename=submission.filename or "rows.csv", reading=reading)
    with _dicts_as_csv(services.binding_for_actor(submission.resource, submission.actor), source) as written:
        return receive(services, submission, written)


@contextmanager
def seekable(file: BinaryIO, limits: Limits) -> Iterator[BinaryIO]:
    """Yield the file if it is seekable, or else a temporary copy.

    A pipe may never end, so it is copied only until it is over the size limit.
    """
    if not isinstance(file.read(0), bytes):
        raise TypeError("Open the file in binary mode: its encoding is found from its bytes.")
    if hasattr(file, "seekable") and file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        while copy.tell() <= limits.file_bytes and (content := file.read(1024**2)):
            copy.write(content)
        yield copy


@contextmanager
def _dicts_as_csv(binding: Binding, records: Iterable[Mapping[str, Any]]) -> Iterator[BinaryIO]:
    """Write dicts to a temporary CSV file.

    This takes two passes, because the header is known only once the last dict has been seen.
    """
    names: dict[str, None] = {}
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as file:
        for number, record in enumerate(records, 2):
            if not isinstance(record, Mapping):
                raise TypeError(f"Row {number} is a {type(record).__name__}. Give an iterable of dicts.")
            names.update(dict.fromkeys(record))
            cells = [as_text(record.get(name), _separator(binding, name)) for name in names]
            try:
                spool.write(orjson.dumps(cells) + b"\n")
            except orjson.JSONEncodeError:
                raise Refused(
                    Message("Row {row} has half of a surrogate pair, which cannot be stored.", row=number)
                ) from None
        if not names:
            raise Refused(Message("There are no rows to import."))
        spool.seek(0)
        lines = ([str(number), *orjson.loads(line)] for number, line in enumerate(spool, 2))
        file.writelines(
            csv_chunks(["import_row", *(parse_text(name, "A row's key") for name in names)], lines)
        )
        yield file


def _separator(binding: Binding, name: str) -> str | None:
    return binding.relations[name].lookup.separator if name in binding.relations else None


def as_text(value: Any, separator: str | None = None) -> str:
    """Spell a Python value as a clean file would."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, bytes | bytearray):
        raise TypeError("A row holds bytes. Decode them: a cell is text.")
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple) and separator:
        names = [as_text(item) for item in value]
        for name in names:
            if separator in name:
                raise Refused(
                    Message(
                        "{name} holds the list's separator {separator}, so it would be split in two.",
                        name=repr(name),
                        separator=repr(separator),
                    )
                )
        return separator.join(names)
    if isinstance(value, list | tuple | dict | bool):
        return orjson.dumps(value, default=str).decode()
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    return "" if value is None else str(value)
