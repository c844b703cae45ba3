"""For a sync: the records whose keys the file lacks.

Both sides may be millions, and keys are equal as their column says, so they meet on this worker's disk.
"""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import IO

import orjson
from sqlalchemy import Connection

from importer.steps.converting.values import display
from importer.steps.runtime import parent_names
from importer.steps.runtime.upload_work import BATCH_ROWS, Run
from importer.store import missing, retention
from importer.store import rows as row_store
from importer.store.missing import Listed
from importer.store.upload_state import Absent
from importer.targets.records import Record
from importer.targets.retirement import Retirement
from importer.targets.scoped import Identity
from importer.targets.soft_deletes import hidden_among
from importer.targets.target import Target

Transaction = Callable[[], AbstractContextManager[Connection]]

INLINE_RECORDS = 2000  # to list the missing among more than this is a job
_FIELDS_SHOWN = 3  # besides the key
_LONGEST_SHOWN = 100
# After one of these, a cell may not be in its column, or may not be whole.
_SHIFTED = ("stray_cell", "wrapped_row", "cut_off_row")


def take_long(run: Run) -> bool:
    """Whether listing them, or forgetting the list, is too much for a request."""
    if run.retirement and run.target:
        return run.target.records.count() > INLINE_RECORDS
    return run.upload.missing > INLINE_RECORDS


def settle(run: Run, transaction: Transaction, *, relist: bool) -> Absent | None:
    """Without `relist`, no row's key has changed, and the list stays as it is."""
    was, retirement = run.upload.tally.missing, run.retirement
    if relist or not (was and retirement):
        while missing.after(run.connection, run.upload.id, 0, 1):
            with transaction() as connection:
                retention.delete_some(connection, run.upload.id, retention.MISSING)
    if run.target is None or retirement is None:
        return None
    found, among = (
        (was.found, was.among) if was and not relist else _list(run, run.target, retirement, transaction)
    )
    if run.parent:
        with transaction() as connection:
            found = missing.spare_refused_lines(connection, run.upload.id, parent_names.parent_refused(run))
    return Absent(
        found, among, *row_store.without_key(run.connection, run.upload.id, run.binding.key_fields, _SHIFTED)
    )


def _list(run: Run, target: Target, retirement: Retirement, transaction: Transaction) -> tuple[int, int]:
    """How many are missing, and among how many that are not retired."""
    key, found, among = run.binding.key, 0, 0
    with _keys_of_file(run) as lacking, tempfile.TemporaryFile() as spool:
        for records in _not_retired(run, target, retirement, spool):
            stored = [[record.values[name] for name in key] for record in records]
            texts = target.records.keys.stored_texts(stored)
            # A record with no key is one that no file could name.
            among += len(texts) - texts.count(None)
            unnamed = lacking(texts)
            # Of records whose keys differ only in spelling, a row may have named exactly one.
            exact = [target.records.keys.exact_text(stored[at], texts[at] or "") for at in unnamed]
            if absent := [records[unnamed[at]].identity for at in lacking(exact)]:
                listed = _listed(run, target, retirement, absent, found + 1)
                with transaction() as connection:
                    missing.append(connection, run.upload.id, listed)
                found += len(listed)
    return found, among


@contextmanager
def _keys_of_file(run: Run) -> Iterator[Callable[[Sequence[str | None]], list[int]]]:
    """Gives a function that says at which positions a list has keys that the file lacks."""
    with closing(sqlite3.connect("")) as scratch:  # a temporary file
        scratch.execute("CREATE TABLE keys (key TEXT)")
        for keys in row_store.keys_in_batches(run.connection, run.upload.id):
            scratch.executemany("INSERT INTO keys VALUES (?)", zip(keys))
        scratch.execute("CREATE INDEX by_key ON keys (key)")

        def lacks(text: str) -> bool:
            return scratch.execute("SELECT 1 FROM keys WHERE key = ?", (text,)).fetchone() is None

        yield lambda texts: [at for at, text in enumerate(texts) if text is not None and lacks(text)]


def _not_retired(
    run: Run, target: Target, retirement: Retirement, spool: IO[bytes]
) -> Iterator[list[Record]]:
    """Read in one query, which needs no primary key, and spooled to leave the connection free."""
    key, snapshots = run.binding.key, target.snapshots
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
    run: Run, target: Target, retirement: Retirement, identities: Sequence[Identity], first: int
) -> list[Listed]:
    # Where several share a key and there is no primary key, the import will say so.
    records = [
        next((each for each in found if not retirement.is_retired(each.values)), None)
        for found in retirement.whole(identities)
    ]
    present = [record for record in records if record]
    key = run.binding.key
    others = [name for name in run.binding.stored if name not in (*key, *retirement.fields)]
    names = [*key, *others[: _FIELDS_SHOWN * run.resource.show_records]]
    texts = [display(run, name, [record.values[name] for record in present]) for name in names]
    return [
        Listed(
            number,
            target.snapshots.dump(Record(record.identity, {}), ()),
            retirement.digest(record),
            {name: text[:_LONGEST_SHOWN] for name, text in zip(names, shown, strict=True)},
            parent=parent,
        )
        for number, (record, parent, *shown) in enumerate(
            zip(present, parent_names.parents_of(run, present), *texts, strict=True), first
        )
    ]
