"""Store what each committed batch wrote, for undo. One log a batch costs less than an update a row."""

from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select

from importer.db import documents
from importer.db.column_types import new_id
from importer.db.tables import undo_logs
from importer.record_history import index as record_index
from importer.targets.snapshots import Snapshot

# The entries of a log. They are plain tuples because there is one for every row, and orjson packs a plain
# tuple natively but not a named one. Ids and values are as their column's codec dumps them.
RowNumber = int
FieldName = str
EarlierValues = dict[FieldName, Any]  # what the fields that an update changed held before it
Checksums = dict[str, int | None]  # by column
RecordNames = list[tuple[int, str]]  # ids in ascending order, each with its record's name or checksum

CreatedEntry = tuple[RowNumber, Snapshot]
UpdatedEntry = tuple[RowNumber, Snapshot, EarlierValues]
LookupEntry = tuple[FieldName, Any, Any]  # the id and the stored name of a record that a lookup created
LookupChecksumsEntry = tuple[FieldName, Any, Checksums]  # the id of such a record, and its checksums
LinkEntry = tuple[RowNumber, FieldName, Any]  # the name or id of a later row, which the field is to point at

_ENTRY_LISTS = ("created", "updated", "related", "links", "through_parent", "related_marks")


@dataclass
class UndoLog:
    """Everything that one batch wrote. The attribute names are the keys of the stored document.

    A snapshot holds a record's identity and its `fields`, as the database held them after the write. Then it
    has a checksum for each column in `others`, so that undo notices an edit there. Release 0.2 kept those
    checksums for created records only, and 0.1 kept none. They describe the record as it was then, so no
    upgrade can add them.
    """

    fields: list[FieldName]
    created: list[CreatedEntry] = field(default_factory=list)
    updated: list[UpdatedEntry] = field(default_factory=list)
    related: list[LookupEntry] = field(default_factory=list)
    links: list[LinkEntry] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # the columns that the import did not write
    # The rows whose records the write left outside one of the scope's filters.
    outside: list[RowNumber] = field(default_factory=list)
    is_whole: bool = False  # `others` lists every other column. False in a log from release 0.1.
    # The log of the rows' parents. A parent is entered under the number of its first row that was written.
    parents: "UndoLog | None" = None
    # The rows that changed only their parent, each with the number under which that parent is entered.
    through_parent: list[tuple[RowNumber, RowNumber]] = field(default_factory=list)
    related_marks: list[LookupChecksumsEntry] = field(default_factory=list)
    # The records that updates took links away from, where ids can be reused. See `undo.reused_ids`.
    unlinked: dict[FieldName, RecordNames] = field(default_factory=dict)
    vanished: list[RowNumber] = field(default_factory=list)  # rows whose records undo found to be deleted
    # Only in the log of parents, once undo has tried them: the numbers of the parents that it kept.
    kept: list[RowNumber] | None = None
    id_width: int = 0  # how many of a snapshot's first values are its identity; 0 in logs before release 0.3
    erased: list[RowNumber] = field(default_factory=list)  # rows whose entries `privacy.erase` has emptied

    @property
    def identities(self) -> list[Snapshot]:
        """List the identities of the records that the batch wrote, and of their parents."""
        snapshots = filter(None, map(itemgetter(1), chain(self.created, self.updated)))
        own = list(map(itemgetter(slice(self.id_width)), snapshots))
        return own + self.parents.identities if self.parents else own


class LoggedUpdate(NamedTuple):
    """All that undo needs to take back one update.

    An `UndoLog` holds these parts for many rows at once. A sync stores them with each record that it retires.
    """

    fields: list[FieldName]
    snapshot: Snapshot
    before: EarlierValues
    is_outside: bool  # the update left the record outside one of the scope's filters


class LogSummary(NamedTuple):
    """A stored log's id, the rows that it spans, and how many records it created and updated."""

    id: int
    first_row: int
    last_row: int
    created: int
    updated: int


def as_stored(value: Any) -> Any:
    """Return a value as it would be after being stored in a log and read back."""
    return orjson.loads(orjson.dumps(value, default=str))


def add(connection: Connection, upload_id: int, first_row: int, last_row: int, undo_log: UndoLog) -> int:
    """Store a batch's log, and return its id."""
    counts = {"created": len(undo_log.created), "updated": len(undo_log.updated)}
    content = documents.pack_undo_log(undo_log)
    values = {"upload_id": upload_id, "first_row": first_row, "last_row": last_row, "content": content}
    undo_log_id = new_id(connection.execute(undo_logs.insert(), values | counts))
    if undo_log.id_width:
        record_index.add(connection, undo_log_id, upload_id, undo_log.identities)
    return undo_log_id


def read(connection: Connection, undo_log_id: int) -> UndoLog:
    content = connection.execute(select(undo_logs.c.content).filter_by(id=undo_log_id)).scalar_one()
    return _from_document(documents.unpack_undo_log(content))


def read_as_text(connection: Connection, undo_log_id: int) -> str:
    """Return a log's JSON, which is quicker to search than its entries."""
    content = connection.execute(select(undo_logs.c.content).filter_by(id=undo_log_id)).scalar_one()
    return documents.undo_log_json(content).decode()


def _from_document(document: dict[str, Any]) -> UndoLog:
    """Build a log from its JSON, in which every tuple has become a list."""
    for name in _ENTRY_LISTS:
        document[name] = list(map(tuple, document.get(name, ())))
    unlinked = document.get("unlinked", {})
    document["unlinked"] = {name: list(map(tuple, names)) for name, names in unlinked.items()}
    parents = document.pop("parents", None)
    return UndoLog(**document, parents=_from_document(parents) if parents else None)


def rewrite(connection: Connection, undo_log_id: int, undo_log: UndoLog) -> None:
    content = documents.pack_undo_log(undo_log)
    connection.execute(undo_logs.update().where(undo_logs.c.id == undo_log_id).values(content=content))
    if undo_log.id_width:
        record_index.replace(connection, undo_log_id, undo_log.identities)


def list_summaries(connection: Connection, upload_id: int) -> list[LogSummary]:
    """List an upload's logs in the order in which they were written."""
    query = select(*(undo_logs.c[name] for name in LogSummary._fields)).filter_by(upload_id=upload_id)
    return list(map(LogSummary._make, connection.execute(query.order_by(undo_logs.c.id))))
