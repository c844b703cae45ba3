"""What each committed batch wrote: one record a batch, in place of an update for every row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from sqlalchemy import Connection, select

from importer.db import documents
from importer.db.column_types import new_id
from importer.db.tables import undo_logs


@dataclass
class UndoLog:
    """A snapshot is a record's identity and its `fields`, as the database then held them.

    It goes on with a mark for each of the `others`, by which an edit there is noticed. Release 0.2
    kept those marks for created records only, and 0.1 kept none. They describe the record as it was then, so
    no upgrade can add them.
    """

    fields: list[str]
    created: list[Any] = field(default_factory=list)  # row number, snapshot
    updated: list[Any] = field(default_factory=list)  # row number, snapshot, {field: value before}
    related: list[Any] = field(default_factory=list)  # a lookup's field, and the id and name that it created
    links: list[Any] = field(default_factory=list)  # row number, field, the name or id of a row still to come
    others: list[str] = field(default_factory=list)
    outside: list[int] = field(default_factory=list)  # rows whose records the write left outside a filter
    is_whole: bool = False  # `others` was every other column. False from release 0.1.
    parents: "UndoLog | None" = None  # each under the number of its first row that was written
    # Rows that changed only their parent: the row's number, and that under which the parent stands.
    through_parent: list[Any] = field(default_factory=list)
    related_marks: list[Any] = field(default_factory=list)  # a lookup's field, an id, and its columns' marks
    # By lookup: the ids and names of the records that updates took links away from, if ids can be reused.
    unlinked: dict[str, list[Any]] = field(default_factory=dict)
    vanished: list[int] = field(default_factory=list)  # rows whose records undo found to be deleted
    # In `parents`, once undo has tried them: the numbers of those that it kept.
    kept: list[int] | None = None


def as_stored(snapshot: Any) -> Any:
    """As it would read from a ledger."""
    return orjson.loads(orjson.dumps(snapshot, default=str))


def add(connection: Connection, upload_id: int, first_row: int, last_row: int, undo_log: UndoLog) -> int:
    counts = {"created": len(undo_log.created), "updated": len(undo_log.updated)}
    content = documents.pack_undo_log(undo_log)
    values = {"upload_id": upload_id, "first_row": first_row, "last_row": last_row, "content": content}
    return new_id(connection.execute(undo_logs.insert(), values | counts))


def read(connection: Connection, undo_log_id: int) -> UndoLog:
    content = connection.execute(select(undo_logs.c.content).filter_by(id=undo_log_id)).scalar_one()
    held = documents.unpack_undo_log(content)
    parents = held.pop("parents", None)
    return UndoLog(**held, parents=UndoLog(**parents) if parents else None)


def rewrite(connection: Connection, undo_log_id: int, undo_log: UndoLog) -> None:
    content = documents.pack_undo_log(undo_log)
    connection.execute(undo_logs.update().where(undo_logs.c.id == undo_log_id).values(content=content))


def listed(connection: Connection, upload_id: int) -> Sequence[Any]:
    query = select(
        undo_logs.c.id, undo_logs.c.first_row, undo_logs.c.last_row, undo_logs.c.created, undo_logs.c.updated
    )
    return connection.execute(query.filter_by(upload_id=upload_id).order_by(undo_logs.c.id)).all()
