"""Open a zip file safely, without trusting the sizes that it states. XLSX and ODS files are zips too."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from importer.formats.byte_ranges import Span
from importer.formats.limits import Limits
from importer.formats.refusals import (
    Malformed,
    damaged_archive,
    has_password,
    parsing,
    unknown_compression,
    unpacks_too_large,
)

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_MOST_ZIP_ENTRIES = 100_000


def open_zip(file: IO[bytes], limits: Limits) -> zipfile.ZipFile:
    """Open a zip. Refuse one that is damaged, encrypted, oddly compressed or too large when unpacked."""
    size = file.seek(0, io.SEEK_END)
    # zipfile builds an object for every entry before it can be asked how many there are.
    file.seek(max(0, size - 65_557))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    directory_bytes = int.from_bytes(tail[end + 12 : end + 16], "little")
    zip64_end = tail.rfind(b"PK\x06\x06")
    if 0 <= zip64_end == end - 76:
        directory_bytes = int.from_bytes(tail[zip64_end + 40 : zip64_end + 48], "little")
    with parsing(damaged_archive):
        if end < 0 or directory_bytes > 100 * _MOST_ZIP_ENTRIES:
            raise Malformed
        archive = zipfile.ZipFile(file)
        members = archive.infolist()
        if any(not 0 <= member.header_offset < size for member in members):
            raise Malformed
    if any(member.flag_bits & 1 for member in members):
        raise has_password()
    # zipfile stops at a member's stated size, but only these two methods unpack a piece at a time.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise unknown_compression()
    if sum(member.file_size for member in members) > limits.unpacked_bytes:
        raise unpacks_too_large(limits)
    return archive


def path_of(member: zipfile.ZipInfo) -> str:
    return member.filename.replace("\\", "/")


@contextmanager
def opened_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[Span]:
    """Open a member as a `Span`. Seeking backwards in it unpacks it again from its start."""
    with archive.open(member) as stream:
        yield Span(stream, 0, member.file_size)
