"""Find the records whose keys a sync's file lacks, and show them to people and programs."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import orjson
from sqlalchemy import Connection

from importer.db import retention
from importer.db import rows as row_store
from importer.i18n.messages import Message, joined
from importer.parents import names as parent_names
from importer.pipeline.convert import display
from importer.resources.binding import Binding
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.sync.queries import Listed
from importer.sync.retirement import Retirement
from importer.targets.records import Record, record_id
from importer.targets.scoped import Identity, format_stored
from importer.targets.soft_deletes import hidden_among
from importer.targets.target import Target
from importer.uploads.context import BATCH_ROWS, UploadContext
from importer.uploads.upload import Absent, Upload

# For a sync: the records whose keys the file lacks.
#
# Both sides may be millions, and keys are equal as their column says, so they meet on this worker's disk.

Transaction = Callable[[], AbstractContextManager[Connection]]

INLINE_RECORDS = 2000  # to list the missing among more than this is a job
_FIELDS_SHOWN = 3  # besides the key
_LONGEST_SHOWN = 100
# After one of these, a cell may not be in its column, or may not be whole.
_SHIFTED = ("stray_cell", "wrapped_row", "cut_off_row")


def take_long(ctx: UploadContext) -> bool:
    """Whether listing them, or forgetting the list, is too much for a request."""
    if ctx.retirement and ctx.target:
        return ctx.target.records.count() > INLINE_RECORDS
    return ctx.upload.missing > INLINE_RECORDS


def settle(ctx: UploadContext, transaction: Transaction, *, relist: bool) -> Absent | None:
    """Without `relist`, no row's key has changed, and the list stays as it is."""
    was, retirement = ctx.upload.tally.missing, ctx.retirement
    if relist or not (was and retirement):
        while sync_queries.after(ctx.connection, ctx.upload.id, 0, 1):
            with transaction() as connection:
                retention.delete_some(connection, ctx.upload.id, retention.MISSING)
    if ctx.target is None or retirement is None:
        return None
    found, among = (
        (was.found, was.among) if was and not relist else _list(ctx, ctx.target, retirement, transaction)
    )
    if ctx.parent:
        with transaction() as connection:
            found = sync_queries.spare_refused_lines(
                connection, ctx.upload.id, parent_names.parent_refused(ctx)
            )
    return Absent(
        found, among, *row_store.without_key(ctx.connection, ctx.upload.id, ctx.binding.key_fields, _SHIFTED)
    )


def _list(
    ctx: UploadContext, target: Target, retirement: Retirement, transaction: Transaction
) -> tuple[int, int]:
    """How many are missing, and among how many that are not retired."""
    key, found, among = ctx.binding.key, 0, 0
    with _keys_of_file(ctx) as lacking, tempfile.TemporaryFile() as spool:
        for records in _not_retired(ctx, target, retirement, spool):
            stored = [[record.values[name] for name in key] for record in records]
            texts = target.records.keys.stored_texts(stored)
            # A record with no key is one that no file could name.
            among += len(texts) - texts.count(None)
            unnamed = lacking(texts)
            # Of records whose keys differ only in spelling, a row may have named exactly one.
            exact = [target.records.keys.exact_text(stored[at], texts[at] or "") for at in unnamed]
            if absent := [records[unnamed[at]].identity for at in lacking(exact)]:
                listed = _listed(ctx, target, retirement, absent, found + 1)
                with transaction() as connection:
                    sync_queries.append(connection, ctx.upload.id, listed)
                found += len(listed)
    return found, among


@contextmanager
def _keys_of_file(ctx: UploadContext) -> Iterator[Callable[[Sequence[str | None]], list[int]]]:
    """Gives a function that says at which positions a list has keys that the file lacks."""
    with closing(sqlite3.connect("")) as scratch:  # a temporary file
        scratch.execute("CREATE TABLE keys (key TEXT)")
        for keys in row_store.keys_in_batches(ctx.connection, ctx.upload.id):
            scratch.executemany("INSERT INTO keys VALUES (?)", zip(keys))
        scratch.execute("CREATE INDEX by_key ON keys (key)")

        def lacks(text: str) -> bool:
            return scratch.execute("SELECT 1 FROM keys WHERE key = ?", (text,)).fetchone() is None

        yield lambda texts: [at for at, text in enumerate(texts) if text is not None and lacks(text)]


def _not_retired(
    ctx: UploadContext, target: Target, retirement: Retirement, spool: IO[bytes]
) -> Iterator[list[Record]]:
    """Read in one query, which needs no primary key, and spooled to leave the connection free."""
    key, snapshots = ctx.binding.key, target.snapshots
    for records in target.records.every([*key, *retirement.fields], BATCH_ROWS):
        dumped = [snapshots.dump(each, key) for each in records if not retirement.is_retired(each.values)]
        spool.write(orjson.dumps(dumped, default=str) + b"\n")
    spool.seek(0)
    for line in spool:
        records = [snapshots.load(snapshot, key) for snapshot in orjson.loads(line)]
        hidden = hidden_among(
            target.records.scoped, target.records.identity, [each.identity for each in records]
        )
        yield [each for each in records if each.identity not in hidden] if hidden else records


def _listed(
    ctx: UploadContext, target: Target, retirement: Retirement, identities: Sequence[Identity], first: int
) -> list[Listed]:
    # Where several share a key and there is no primary key, the import will say so.
    records = [
        next((each for each in found if not retirement.is_retired(each.values)), None)
        for found in retirement.whole(identities)
    ]
    present = [record for record in records if record]
    key = ctx.binding.key
    others = [name for name in ctx.binding.stored if name not in (*key, *retirement.fields)]
    names = [*key, *others[: _FIELDS_SHOWN * ctx.resource.show_records]]
    texts = [display(ctx, name, [record.values[name] for record in present]) for name in names]
    return [
        Listed(
            number,
            target.snapshots.dump(Record(record.identity, {}), ()),
            retirement.digest(record),
            {name: text[:_LONGEST_SHOWN] for name, text in zip(names, shown, strict=True)},
            parent=parent,
        )
        for number, (record, parent, *shown) in enumerate(
            zip(present, parent_names.parents_of(ctx, present), *texts, strict=True), first
        )
    ]


# The records that a sync's file lacks, and what is written to them, as people and programs are shown it.


@dataclass
class ShownRecord:
    number: int
    record_id: Any
    values: dict[str, str]  # its key and a few other fields, as Review saw them, if records may be shown
    outcome: str | None  # None until it is known
    reason: str | None


def page(
    services: Services, upload: Upload, after: int, limit: int, outcomes: Sequence[str | None] = ()
) -> list[ShownRecord]:
    return _shown(
        services, upload, sync_queries.after(services.connection, upload.id, after, limit, outcomes)
    )


def numbered(services: Services, upload: Upload, numbers: Sequence[int]) -> list[ShownRecord]:
    return _shown(services, upload, sync_queries.numbered(services.connection, upload.id, numbers))


def _shown(services: Services, upload: Upload, listed: Sequence[sync_queries.Listed]) -> list[ShownRecord]:
    target = UploadContext(services, upload).target
    if target is None or upload.purged_at:
        return []
    is_shown = services.resources[upload.resource].show_records  # or else a sync would list the table
    unreached = sync_queries.SPARED if upload.unreached_are_skipped else None
    return [
        ShownRecord(
            each.number,
            record_id(target.snapshots.load(each.identity, ()).identity) if is_shown else None,
            each.shown if is_shown else {},
            each.outcome or unreached,
            each.reason,
        )
        for each in listed
    ]


def what_is_written(binding: Binding, marks: Mapping[str, Any]) -> str:
    """Such as "Active becomes no, and Desk is cleared"."""
    return joined([_change(binding, name, value) for name, value in marks.items()], ", ")


def _change(binding: Binding, name: str, value: Any) -> str:
    field = binding.field(name)
    if value is None:
        return Message("{label} is cleared", label=field.label)
    if callable(value):
        return Message("{label} is filled in", label=field.label)
    return Message("{label} becomes '{value}'", label=field.label, value=format_stored(field, value))
