"""Opens a zip, which several formats are, without trusting what it says of itself."""

import io
import zipfile
from typing import IO

from importer.reading.refusals import damaged

_MOST_ZIP_ENTRIES = 100_000


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    size = file.seek(0, io.SEEK_END)
    # zipfile builds an object for every entry before it can be asked how many there are.
    file.seek(max(0, size - 65_557))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    directory_bytes = int.from_bytes(tail[end + 12 : end + 16], "little")
    wide_end = tail.rfind(b"PK\x06\x06")
    if 0 <= wide_end == end - 76:
        directory_bytes = int.from_bytes(tail[wide_end + 40 : wide_end + 48], "little")
    if end < 0 or directory_bytes > 100 * _MOST_ZIP_ENTRIES:
        raise damaged()
    archive = zipfile.ZipFile(file)
    if any(not 0 <= member.header_offset < size for member in archive.infolist()):
        raise damaged()
    return archive
