"""Find the records whose keys a sync's file lacks, and show them to people and programs.

The file and the table may each have millions of keys, and the key's column decides which are equal. So both
sides are turned into comparable texts, and compared in a temporary database on this worker's disk.
"""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import orjson

from importer.db import retention
from importer.db import rows as row_store
from importer.db.row_types import pick
from importer.i18n.messages import Message, joined
from importer.parents import names as parent_names
from importer.pipeline.convert import display_texts
from importer.resources.binding import Binding
from importer.services import Services, Transaction
from importer.source_ids.matching import key_texts_of_records
from importer.sync import queries as sync_queries
from importer.sync.queries import MissingRecord
from importer.sync.retirement import Retirement
from importer.targets.records import Record, record_id
from importer.targets.scoped import Identity, format_stored
from importer.targets.soft_deletes import hidden_among
from importer.targets.target import Target
from importer.uploads.context import BATCH_ROWS, UploadContext
from importer.uploads.upload import MissingCounts, Upload

INLINE_RECORDS = 2000  # with more records than this, a worker lists the missing ones, not the request
_FIELDS_SHOWN = 3  # besides the key
_LONGEST_SHOWN = 100
# In a row with one of these problems, a cell may be in the wrong column or cut off, so its key is in doubt.
_MISALIGNED_CODES = ("stray_cell", "wrapped_row", "cut_off_row")


def listing_needs_worker(ctx: UploadContext) -> bool:
    """Say whether listing the missing records, or deleting their list, is too much work for a request."""
    if ctx.retirement and ctx.target:
        return ctx.target.records.count() > INLINE_RECORDS
    return ctx.upload.missing > INLINE_RECORDS


def update_missing_list(
    ctx: UploadContext, transaction: Transaction, *, relist: bool
) -> MissingCounts | None:
    """Bring the list of missing records up to date, and return its counts. Return None if this is no sync.

    Pass `relist=False` if no row's key has changed: an existing list then stays as it is.
    """
    previous, retirement = ctx.upload.tally.missing, ctx.retirement
    if relist or not (previous and retirement):
        while sync_queries.after(ctx.connection, ctx.upload.id, 0, 1):
            with transaction() as connection:
                retention.delete_batch(connection, ctx.upload.id, retention.MISSING)
    if ctx.target is None or retirement is None:
        return None
    if previous and not relist:
        missing_count, active_count = previous.found, previous.among
    else:
        missing_count, active_count = _list_missing(ctx, ctx.target, retirement, transaction)
    if ctx.parent:
        with transaction() as connection:
            missing_count = sync_queries.spare_refused_lines(
                connection, ctx.upload.id, parent_names.parent_refused_message(ctx)
            )
    keyless = row_store.count_without_key(
        ctx.connection, ctx.upload.id, ctx.binding.key_fields, _MISALIGNED_CODES
    )
    return MissingCounts(missing_count, active_count, *keyless)


def _list_missing(
    ctx: UploadContext, target: Target, retirement: Retirement, transaction: Transaction
) -> tuple[int, int]:
    """Store the list of missing records. Return its length, and the number of records not retired."""
    key, missing_count, active_count = ctx.binding.key, 0, 0
    with _index_file_keys(ctx) as indexes_not_in_file, tempfile.TemporaryFile() as spool:
        for records in _active_records(ctx, target, retirement, spool):
            stored = [[record.values[name] for name in key] for record in records]
            texts = (
                key_texts_of_records(ctx, records)
                if ctx.source_links
                else target.records.keys.stored_texts(stored)
            )
            # A record with no key does not count, since no file could name it.
            active_count += len(texts) - texts.count(None)
            unmatched = indexes_not_in_file(texts)
            exact = _other_key_texts(
                ctx, target, [stored[index] for index in unmatched], pick(texts, unmatched)
            )
            if missing_ids := [records[unmatched[index]].identity for index in indexes_not_in_file(exact)]:
                listed = _describe_missing(ctx, target, retirement, missing_ids, missing_count + 1)
                with transaction() as connection:
                    sync_queries.append(connection, ctx.upload.id, listed)
                missing_count += len(listed)
    return missing_count, active_count


def _other_key_texts(
    ctx: UploadContext, target: Target, keys: Sequence[Sequence[Any]], texts: Sequence[str | None]
) -> list[str]:
    """Return the other text by which a row may have matched each record, whose first text is in `texts`.

    A row with no source id matches by key. Where keys differ only in spelling, one matches by exact spelling.
    """
    if ctx.source_links:
        by_key = target.records.keys.stored_texts(keys) if ctx.binding.key and keys else [None] * len(keys)
        return [key_text or "" for key_text in by_key]
    return [target.records.keys.exact_text(key, text or "") for key, text in zip(keys, texts, strict=True)]


@contextmanager
def _index_file_keys(ctx: UploadContext) -> Iterator[Callable[[Sequence[str | None]], list[int]]]:
    """Index the file's keys, and yield a function that finds the indexes of other keys in a list."""
    with closing(sqlite3.connect("")) as scratch:  # a temporary file
        scratch.execute("CREATE TABLE keys (key TEXT)")
        for keys in row_store.keys_in_batches(ctx.connection, ctx.upload.id):
            scratch.executemany("INSERT INTO keys VALUES (?)", zip(keys))
        scratch.execute("CREATE INDEX by_key ON keys (key)")

        def lacks(text: str) -> bool:
            return scratch.execute("SELECT 1 FROM keys WHERE key = ?", (text,)).fetchone() is None

        yield lambda texts: [index for index, text in enumerate(texts) if text is not None and lacks(text)]


def _active_records(
    ctx: UploadContext, target: Target, retirement: Retirement, spool: IO[bytes]
) -> Iterator[list[Record]]:
    """Yield the records that are not retired, in batches, each with only its key.

    One query reads them all, since paging would need a primary key. They go through `spool`, so that the
    connection is free while the caller works.
    """
    key, snapshots = ctx.binding.key, target.snapshots
    for records in target.records.all_in_batches([*key, *retirement.fields], BATCH_ROWS):
        dumped = [
            snapshots.dump(record, key) for record in records if not retirement.is_retired(record.values)
        ]
        spool.write(orjson.dumps(dumped, default=str) + b"\n")
    spool.seek(0)
    for line in spool:
        records = [snapshots.load(snapshot, key) for snapshot in orjson.loads(line)]
        hidden = hidden_among(
            target.records.scoped, target.records.identity, [record.identity for record in records]
        )
        yield [record for record in records if record.identity not in hidden] if hidden else records


def _describe_missing(
    ctx: UploadContext, target: Target, retirement: Retirement, identities: Sequence[Identity], first: int
) -> list[MissingRecord]:
    """Describe missing records for the list, numbered from `first`."""
    # Without a primary key, several records may share an identity. The first is listed, and the import
    # reports the clash.
    records = [
        next((record for record in matches if not retirement.is_retired(record.values)), None)
        for matches in retirement.read_whole(identities)
    ]
    present = [record for record in records if record]
    key = ctx.binding.key
    others = [name for name in ctx.binding.stored_fields if name not in (*key, *retirement.fields)]
    names = [*key, *others[: _FIELDS_SHOWN * ctx.resource.show_records]]
    texts = [display_texts(ctx, name, [record.values[name] for record in present]) for name in names]
    return [
        MissingRecord(
            number,
            target.snapshots.dump(Record(record.identity, {}), ()),
            retirement.digest(record),
            {name: text[:_LONGEST_SHOWN] for name, text in zip(names, shown, strict=True)},
            parent=parent,
        )
        for number, (record, parent, *shown) in enumerate(
            zip(present, parent_names.parent_keys_of(ctx, present), *texts, strict=True), first
        )
    ]


@dataclass
class ShownRecord:
    """A missing record, as the pages and the API show it."""

    number: int  # its place in the list
    record_id: Any
    values: dict[str, str]  # its key and a few other fields, as Review saw them, if records may be shown
    outcome: str | None  # None until it is known
    reason: str | None


def page(
    services: Services, upload: Upload, after: int, limit: int, outcomes: Sequence[str | None] = ()
) -> list[ShownRecord]:
    """Return the records that follow the number `after`, with any outcome or with one of `outcomes`."""
    return _to_show(
        services, upload, sync_queries.after(services.connection, upload.id, after, limit, outcomes)
    )


def numbered(services: Services, upload: Upload, numbers: Sequence[int]) -> list[ShownRecord]:
    return _to_show(services, upload, sync_queries.numbered(services.connection, upload.id, numbers))


def _to_show(services: Services, upload: Upload, listed: Sequence[MissingRecord]) -> list[ShownRecord]:
    target = UploadContext(services, upload).target
    if target is None or upload.purged_at:
        return []
    is_shown = services.shows_records(upload.resource)  # without this test, a sync would leak the table
    unreached = sync_queries.SPARED if upload.unreached_are_skipped else None
    return [
        ShownRecord(
            record.number,
            record_id(target.snapshots.load(record.identity, ()).identity) if is_shown else None,
            record.shown if is_shown else {},
            record.outcome or unreached,
            record.reason,
        )
        for record in listed
    ]


def describe_written_values(binding: Binding, values: Mapping[str, Any]) -> str:
    """Describe the values that a sync writes, such as "Active becomes no, Desk is cleared"."""
    return joined([_describe_change(binding, name, value) for name, value in values.items()], ", ")


def _describe_change(binding: Binding, name: str, value: Any) -> str:
    field = binding.field(name)
    if value is None:
        return Message("{label} is cleared", label=field.label)
    if callable(value):
        return Message("{label} is filled in", label=field.label)
    return Message("{label} becomes '{value}'", label=field.label, value=format_stored(field, value))
