"""List the records whose keys a sync's file lacks, or that its rows flag, and show them.

The file and the table may each have millions of keys, and the key's column decides which are equal. So both
sides are turned into comparable texts, and compared in a temporary database on this worker's disk.
"""

import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import orjson

from importer.db import retention
from importer.db import rows as row_store
from importer.db.row_types import pick
from importer.i18n.messages import Message, joined
from importer.parents import names as parent_names
from importer.pipeline.convert import display_texts
from importer.pipeline.stray_lines import MISALIGNED_CODES
from importer.privacy.viewing import shown_missing
from importer.resources.binding import Binding
from importer.services import Services, Transaction
from importer.source_ids.matching import source_id_key_texts
from importer.sync import flagged_rows
from importer.sync import queries as sync_queries
from importer.sync.deletion import Deleter
from importer.sync.queries import MissingRecord
from importer.sync.retirement import Retirement
from importer.sync.within import Within
from importer.targets.records import Record, record_id
from importer.targets.scoped import Identity, format_stored
from importer.targets.soft_deletes import hidden_among
from importer.targets.target import Target
from importer.uploads.context import BATCH_ROWS, UploadContext
from importer.uploads.upload import MissingCounts, Upload

INLINE_RECORDS = 2000  # with more records than this, a worker lists the missing ones, not the request
_FIELDS_SHOWN = 3  # besides the key
_LONGEST_SHOWN = 100


def listing_needs_worker(ctx: UploadContext, *, same_keys: bool = False) -> bool:
    """Say whether listing the missing records, or deleting their list, is too much work for a request."""
    if not _must_relist(ctx, same_keys):
        return False
    if ctx.retirement and ctx.target:
        rows_to_read = ctx.upload.total if ctx.retirement.within else 0
        return max(ctx.target.records.count(), rows_to_read) > INLINE_RECORDS
    return ctx.upload.missing > INLINE_RECORDS


def _must_relist(ctx: UploadContext, same_keys: bool) -> bool:
    """Say whether the list may have changed. With `within` or flagged rows, it depends on more than keys."""
    retirement, upload = ctx.retirement, ctx.upload
    if not (same_keys and retirement and upload.tally.missing):
        return True
    return bool(retirement.within or upload.mapping.has_row_rules)


def update_missing_list(
    ctx: UploadContext, transaction: Transaction, *, same_keys: bool
) -> MissingCounts | None:
    """Bring the list of records to remove up to date, and return its counts, or None if none can be.

    Pass `same_keys` if no row's key has changed: an existing list can then stay as it is.
    """
    retirement, counts = ctx.retirement, ctx.upload.tally.missing
    if relist := _must_relist(ctx, same_keys):
        while retention.has_any(ctx.connection, ctx.upload.id, retention.MISSING):
            with transaction() as connection:
                retention.delete_batch(connection, ctx.upload.id, retention.MISSING)
    if ctx.target is None or retirement is None:
        return None
    if relist or counts is None:
        counts = _ListBuilder(ctx, ctx.target, retirement, transaction).build()
    if ctx.parent:
        with transaction() as connection:
            reason = parent_names.parent_refused_message(ctx)
            counts = replace(
                counts, found=sync_queries.spare_refused_lines(connection, ctx.upload.id, reason)
            )
    if not ctx.is_sync:
        return counts
    keyless, first = row_store.count_without_key(
        ctx.connection, ctx.upload.id, ctx.binding.key_fields, MISALIGNED_CODES
    )
    return replace(counts, keyless=keyless, first_keyless=first)


class _ListBuilder:
    """Stores the list of records to remove: first those that rows flag, then those that the file lacks."""

    def __init__(
        self, ctx: UploadContext, target: Target, retirement: Retirement, transaction: Transaction
    ) -> None:
        self._ctx, self._target, self._retirement, self._transaction = ctx, target, retirement, transaction
        self._counts = MissingCounts(0, 0, 0, None, deletes=retirement.deletes, is_sync=ctx.is_sync)
        self._deleter = Deleter(ctx) if retirement.deletes else None

    def build(self) -> MissingCounts:
        """Store the list, and return its counts."""
        ctx, counts = self._ctx, self._counts
        for rows in flagged_rows.removals_in_batches(ctx):
            self._add_flagged(rows)
        if ctx.is_sync:
            self._add_missing()
        elif counts.found and self._deleter:
            counts.among = self._target.records.count()
        elif counts.found:
            counts.among = sum(map(len, _active_records(ctx, self._target, self._retirement, [])))
        counts.among = max(counts.among, counts.found + counts.in_use)
        return counts

    def _add_flagged(self, rows: Sequence[Any]) -> None:
        """List the records of flagged rows, if they still have their keys: an id may have been reused."""
        present = self._read(self._target.snapshots.load_identities([row.record for row in rows]))
        flagged = [(row, record) for row, record in zip(rows, present, strict=True) if record]
        checksums = flagged_rows.key_checksums(self._ctx, [record for _, record in flagged])
        self._add(
            [
                (record, row.number)
                for (row, record), checksum in zip(flagged, checksums, strict=True)
                if row.checksum == checksum
            ]
        )

    def _add_missing(self) -> None:
        ctx, target, key = self._ctx, self._target, self._ctx.binding.key
        within = Within(ctx, self._retirement.within) if self._retirement.within else None
        if within and within.unfilled:
            self._counts.unfilled = [ctx.binding.fields[name].label for name in within.unfilled]
            return
        with (
            _absent_from(row_store.keys_in_batches(ctx.connection, ctx.upload.id)) as not_in_file,
            _absent_from(within.in_file() if within else ()) as not_within,
        ):
            for records in _active_records(ctx, target, self._retirement, within.names if within else ()):
                if within:
                    outside = set(not_within([text or "" for text in within.of_records(records)]))
                    records = [record for index, record in enumerate(records) if index not in outside]
                stored = [[record.values[name] for name in key] for record in records]
                texts = (
                    source_id_key_texts(ctx, records)
                    if ctx.source_links
                    else target.records.keys.stored_texts(stored)
                )
                # A record with no key does not count, since no file could name it.
                self._counts.among += len(texts) - texts.count(None)
                unmatched = not_in_file(texts)
                exact = _other_key_texts(ctx, target, pick(stored, unmatched), pick(texts, unmatched))
                if identities := [records[unmatched[index]].identity for index in not_in_file(exact)]:
                    self._add([(record, None) for record in self._read(identities) if record])

    def _read(self, identities: Sequence[Identity]) -> list[Record | None]:
        """Read whole records, with None for any that is gone or retired.

        Without a primary key, several records may share an identity. The first is listed, and the import
        reports the clash.
        """
        return [
            next((record for record in matches if not self._retirement.is_retired(record.values)), None)
            for matches in self._retirement.read_whole(identities)
        ]

    def _add(self, found: Sequence[tuple[Record, int | None]]) -> None:
        """Add records to the list, each with the row that flags it, if any."""
        if not found:
            return
        ctx, counts, records = self._ctx, self._counts, [record for record, _ in found]
        in_use = self._deleter.in_use([record.identity for record in records]) if self._deleter else {}
        listed = [
            MissingRecord(
                number,
                self._target.snapshots.dump(Record(record.identity, {}), ()),
                self._retirement.digest(record),
                shown,
                sync_queries.IN_USE if record.identity in in_use else None,
                in_use.get(record.identity),
                parent=parent,
                removed_by=row,
            )
            for number, ((record, row), parent, shown) in enumerate(
                zip(found, parent_names.parent_keys_of(ctx, records), self._shown(records), strict=True),
                counts.found + counts.in_use + 1,
            )
        ]
        with self._transaction() as connection:
            sync_queries.append(connection, ctx.upload.id, listed)
        staying = sum(record.outcome is not None for record in listed)
        counts.found, counts.in_use = counts.found + len(listed) - staying, counts.in_use + staying

    def _shown(self, records: Sequence[Record]) -> list[dict[str, str]]:
        """Return the texts by which people recognise each record: its key, and a few other fields."""
        ctx, key = self._ctx, self._ctx.binding.key
        others = [name for name in ctx.binding.stored_fields if name not in (*key, *self._retirement.fields)]
        names = [*key, *others[: _FIELDS_SHOWN * ctx.resource.show_records]]
        texts = [display_texts(ctx, name, [record.values[name] for record in records]) for name in names]
        return [
            {name: text[:_LONGEST_SHOWN] for name, text in zip(names, shown, strict=True)}
            for shown in zip(*texts, strict=True)
        ]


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
def _absent_from(batches: Iterable[list[str]]) -> Iterator[Callable[[Sequence[str | None]], list[int]]]:
    """Store texts of the file, and yield a function that gives the positions of texts not among them."""
    with closing(sqlite3.connect("")) as scratch:  # a temporary file
        scratch.execute("CREATE TABLE keys (key TEXT)")
        for keys in batches:
            scratch.executemany("INSERT INTO keys VALUES (?)", zip(keys))
        scratch.execute("CREATE INDEX by_key ON keys (key)")

        def lacks(text: str) -> bool:
            return scratch.execute("SELECT 1 FROM keys WHERE key = ?", (text,)).fetchone() is None

        yield lambda texts: [index for index, text in enumerate(texts) if text is not None and lacks(text)]


def _active_records(
    ctx: UploadContext, target: Target, retirement: Retirement, others: Sequence[str]
) -> Iterator[list[Record]]:
    """Yield the records that are not retired, in batches, each with only its key and these `others`.

    One query reads them all, since paging would need a primary key. They go through a temporary file, so
    that the connection is free while the caller works.
    """
    names, snapshots = target.records.with_key(others), target.snapshots
    with tempfile.TemporaryFile() as spool:
        for records in target.records.all_in_batches([*names, *retirement.fields], BATCH_ROWS):
            dumped = [
                snapshots.dump(record, names)
                for record in records
                if not retirement.is_retired(record.values)
            ]
            spool.write(orjson.dumps(dumped, default=str) + b"\n")
        spool.seek(0)
        for line in spool:
            records = [snapshots.load(snapshot, names) for snapshot in orjson.loads(line)]
            hidden = hidden_among(
                target.records.scoped, target.records.identity, [record.identity for record in records]
            )
            yield [record for record in records if record.identity not in hidden] if hidden else records


@dataclass
class ShownRecord:
    """A missing record, as the pages and the API show it."""

    number: int  # its place in the list
    record_id: Any
    values: dict[str, str]  # its key and a few other fields, as Review saw them, if records may be shown
    outcome: str | None  # None until it is known
    reason: str | None
    row: int | None  # the file's row that flags it, or None if the file lacks it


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
    records = [
        ShownRecord(
            record.number,
            record_id(target.snapshots.load(record.identity, ()).identity) if is_shown else None,
            record.shown if is_shown else {},
            shown_outcome(upload, record.outcome or unreached),
            record.reason,
            record.removed_by and upload.file_row(record.removed_by),
        )
        for record in listed
    ]
    return [shown_missing(services, target.binding, record) for record in records]


def shown_outcome(upload: Upload, stored: str | None) -> str | None:
    """Return a listed record's outcome under the name that people and programs see."""
    return "deleted" if stored == sync_queries.RETIRED and upload.deletes else stored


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
