"""The compound file around a workbook, which is a small file system."""

import io
from typing import Any

from xlrd.compdoc import SIGNATURE, CompDoc

from importer.messages import Message
from importer.reading.refusals import Malformed, has_password, other_format


class _Container(CompDoc):  # type: ignore[misc]
    def _get_stream(
        self,
        mem: bytes,
        base: int,
        sat: list[int],
        sec_size: int,
        start_sid: int,
        size: int | None = None,
        **named: Any,
    ) -> bytes:
        """Follow a chain of sectors as far as the stream's size, as Excel does.

        PHP libraries let chains run on and share sectors, which xlrd refuses. It would also follow a chain
        that loops until memory ran out.
        """
        stream = io.BytesIO()
        seen = bytearray(len(sat))
        sector = start_sid
        while sector >= 0 and (size is None or stream.tell() < size):
            if seen[sector]:
                raise Malformed
            seen[sector] = True
            stream.write(mem[base + sector * sec_size : base + (sector + 1) * sec_size])
            sector = sat[sector]
        stream.truncate(size)
        return stream.getvalue()


def workbook_stream(data: bytes) -> bytes:
    if not data.startswith(SIGNATURE):
        return data  # the records alone, as Excel 4 and many PHP scripts write them
    container = _Container(data, logfile=io.StringIO())
    names = {entry.name.lower() for entry in container.dirlist}
    if "encryptedpackage" in names:
        raise has_password()
    for name in ("Workbook", "Book"):
        if stream := container.get_named_stream(name):
            return bytes(stream)
    if "worddocument" in names:
        raise other_format(Message("a Word document"))
    if names & {"workbook", "book"}:
        raise Malformed
    raise other_format(Message("an Office file with no workbook in it"))
