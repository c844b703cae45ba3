"""Note which records each undo log holds, so that a record's history has to read only a few logs.

A row of the index for each record would cost an import a large share of its time. So each log gets one row,
with the range of its ids and a hash of each. Two ids may have the same hash, which only means that one log is
read in vain.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain, repeat
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, select

from importer.db.backends import backend_of
from importer.db.tables import record_index, undo_logs, uploads

DumpedIdentity = Sequence[Any]  # as the start of a snapshot has it


class Candidate(NamedTuple):
    """An undo log that may hold the record."""

    undo_log_id: int
    upload_id: int
    written_at: datetime | None  # None for a log from before the index


def add(connection: Connection, undo_log_id: int, upload_id: int, identities: list[DumpedIdentity]) -> None:
    statement = record_index.insert().values(written_at=backend_of(connection).moment())
    connection.execute(statement, {"undo_log_id": undo_log_id, "upload_id": upload_id} | _columns(identities))


def replace(connection: Connection, undo_log_id: int, identities: list[DumpedIdentity]) -> None:
    connection.execute(record_index.update().filter_by(undo_log_id=undo_log_id).values(_columns(identities)))


def _columns(identities: list[DumpedIdentity]) -> dict[str, Any]:
    if not (span := _span(identities)):
        return {"lowest_id": None, "highest_id": None, "hashes": _hashes(identities)}
    lowest, highest = span
    has_gaps = highest - lowest >= len(identities)  # a batch of new records usually has none
    return {"lowest_id": lowest, "highest_id": highest, "hashes": _hashes(identities) if has_gaps else None}


def _span(identities: Sequence[DumpedIdentity]) -> tuple[int, int] | None:
    """Return the lowest and the highest id, if each identity is one integer that the index can hold."""
    ids = list(chain.from_iterable(identities))
    if len(ids) != len(identities) or set(map(type, ids)) != {int}:
        return None
    lowest, highest = min(ids), max(ids)
    return (lowest, highest) if lowest >= -(2**63) and highest < 2**63 else None


def _hashes(identities: Sequence[DumpedIdentity]) -> bytes:
    return struct.pack(f"<{len(identities)}I", *map(zlib.crc32, map(orjson.dumps, identities, repeat(str))))


def candidates(
    connection: Connection, forms: Sequence[DumpedIdentity], *of_uploads: ColumnElement[bool]
) -> Iterator[Candidate]:
    """Yield the logs of these uploads that may hold a record whose identity is written in one of `forms`."""
    index, wanted = record_index.c, [_hashes([form]) for form in forms]
    in_range: ColumnElement[bool] = index.lowest_id.is_(None)
    for lowest, _ in filter(None, (_span([form]) for form in forms)):
        in_range |= (index.lowest_id <= lowest) & (index.highest_id >= lowest)
    query = (
        select(undo_logs.c.id, undo_logs.c.upload_id, index.written_at, index.hashes)
        .join_from(undo_logs, uploads, uploads.c.id == undo_logs.c.upload_id)
        .outerjoin(record_index, index.undo_log_id == undo_logs.c.id)
        .where(*of_uploads, in_range)
    )
    with connection.execute(query.execution_options(yield_per=200)) as result:
        for undo_log_id, upload_id, written_at, hashes in result:
            if hashes is None or any(map(hashes.__contains__, wanted)):
                yield Candidate(undo_log_id, upload_id, written_at)
