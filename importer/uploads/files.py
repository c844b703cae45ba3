"""Store an upload's file in the database, in parts, so that web processes and workers need no shared disk."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import Any, BinaryIO

from sqlalchemy import Connection, select

from importer.db.compression import compress, decompress
from importer.db.tables import file_parts
from importer.formats import Unreadable
from importer.i18n.messages import Message

PART_BYTES = 1024 * 1024


def add_part(connection: Connection, upload_id: int, position: int, content: bytes) -> None:
    part = {"upload_id": upload_id, "position": position, "content": compress(content), "is_compressed": True}
    connection.execute(file_parts.insert(), part)


def is_stored(connection: Connection, upload_id: int) -> bool:
    """Say whether any of an upload's file is still stored."""
    return (
        connection.scalar(select(file_parts.c.position).filter_by(upload_id=upload_id).limit(1)) is not None
    )


def read_part(connection: Connection, upload_id: int, position: int) -> bytes:
    query = select(file_parts.c.content, file_parts.c.is_compressed)
    part = connection.execute(query.filter_by(upload_id=upload_id, position=position)).first()
    if part is None:
        raise Unreadable(Message("The file has been deleted, so it cannot be read in another way."))
    return decompress(part.content) if part.is_compressed else bytes(part.content)


def open_parts(size: int, fetch: Callable[[int], bytes]) -> BinaryIO:
    """Open a stored file as a seekable binary file. `fetch` returns the part at a position."""
    return io.BufferedReader(_Parts(size, fetch), 64 * 1024)


class _Parts(io.RawIOBase):
    def __init__(self, size: int, fetch: Callable[[int], bytes]) -> None:
        self._size = size
        self._position = 0
        # A workbook's sheet and its strings are read side by side, from different parts.
        self._part = lru_cache(maxsize=4)(fetch)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Cannot seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        part, start = divmod(self._position, PART_BYTES)
        content = self._part(part)[start : start + len(buffer)]
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
