"""Which record each row made, changed or matched."""

from collections.abc import Sequence
from typing import Any

import orjson

from importer.steps.reports.shown_rows import ShownRow
from importer.steps.runtime.services import Site
from importer.steps.runtime.upload_work import Run
from importer.store import ledgers
from importer.store.upload_state import Upload
from importer.targets.records import record_id


class RecordIds:
    """Ask in the rows' order. It reads each ledger once, and forgets those that are passed."""

    def __init__(self, site: Site, upload: Upload) -> None:
        self._run = Run(site, upload)
        self._unread = list(ledgers.listed(site.connection, upload.id))
        self._written: dict[int, Sequence[Any]] = {}

    def of(self, rows: Sequence[ShownRow]) -> dict[int, Any]:
        """By row number. A row that failed has none, nor one whose new record was deleted by undo."""
        target, is_undone = self._run.target, self._run.upload.status in ("undoing", "undone")
        if not rows or target is None or not target.records.identity:
            return {}
        self._read(rows[0].number, rows[-1].number, len(target.records.identity))
        ids = {}
        for row in rows:
            identity = self._written.pop(row.number, None) or orjson.loads(row.matched or "[]")
            is_gone = row.outcome == "created" and is_undone and not row.kept_because
            if identity and not is_gone and row.outcome != "failed" and row.verdict != "invalid":
                ids[row.number] = record_id(target.snapshots.load(identity, ()).identity)
        return ids

    def _read(self, first: int, last: int, width: int) -> None:
        for written in [each for each in self._unread if each.first_row <= last and each.last_row >= first]:
            self._unread.remove(written)
            ledger = ledgers.read(self._run.connection, written.id)
            entries = (*ledger.created, *ledger.updated)
            self._written |= {number: snapshot[:width] for number, snapshot, *_ in entries if number >= first}


def as_plain(id: Any) -> Any:
    """For JSON: a number or a text, or a list of those where the key has several columns."""
    if isinstance(id, tuple):
        return list(map(as_plain, id))
    return id if id is None or type(id) in (int, str) else str(id)


def record_urls(site: Site, upload: Upload, rows: Sequence[ShownRow]) -> dict[int, str]:
    """A link to each written row's record, where the resource says how to make one."""
    link = site.resources[upload.resource].record_url
    written = [row for row in rows if row.outcome in ("created", "updated")]
    if not (written and link) or upload.status in ("undoing", "undone"):
        return {}
    return {number: link(id) for number, id in RecordIds(site, upload).of(written).items()}
