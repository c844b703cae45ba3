"""Record what a chunk of an undo did, in that chunk's own transaction."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from importer.steps.runtime.lease import Shift
from importer.steps.undoing.records import Entry
from importer.store import chunks, missing, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost
from importer.store.missing import Listed


class UndoReport:
    """Saves each record's outcome, queues `after_undo`, and adds up the changes to the upload's counters.

    A record may be tried again after it was kept, so the counters get differences and not totals.
    """

    def __init__(self, shift: Shift) -> None:
        self._run, self._claim = shift.run, shift.claim
        self.counts: Counter[str] = Counter()

    def add_rows(
        self, ledger_id: int, entries: Sequence[Entry], kept: Mapping[int, str], were_kept: Collection[int]
    ) -> None:
        """Note that these records of one ledger were tried. `kept` has the reasons of those that stay."""
        reasons: dict[int, str | None] = {}
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, entry.number in were_kept)
            if entry.number in kept or entry.number in were_kept:
                reasons[entry.number] = kept.get(entry.number)
        row_store.set_kept(self._run.connection, self._claim.upload_id, reasons)
        self._announce([entry.number for entry in entries if entry.number not in kept], ledger=ledger_id)

    def add_retired(self, listed: Sequence[Listed], kept: Mapping[int, str]) -> None:
        """Note that these records, which a sync retired, were tried."""
        concluded = []
        for record in listed:
            reason = kept.get(record.number)
            self._count(False, bool(reason), record.outcome == missing.KEPT)
            concluded.append(
                record._replace(outcome=missing.KEPT if reason else missing.REINSTATED, reason=reason)
            )
        missing.conclude(self._run.connection, self._claim.upload_id, concluded)
        self._announce([record.number for record in listed if record.number not in kept], retired=True)

    def add_parents(self, entries: Sequence[Entry], kept: Collection[int], were_kept: bool) -> None:
        for entry in entries:
            self._count(entry.is_new, entry.number in kept, were_kept, prefix="parents_")

    def _count(self, is_new: bool, is_kept: bool, was_kept: bool, prefix: str = "") -> None:
        self.counts[prefix + ("kept" if is_kept else "deleted" if is_new else "restored")] += 1
        self.counts[prefix + "kept"] -= was_kept
        if not prefix and self._claim.kind != "tidy":
            self.counts["done"] += 1

    def _announce(self, numbers: list[int], **task: Any) -> None:
        if numbers and self._run.resource.after_undo:
            span = (min(numbers), max(numbers), {**task, "undone": True, "numbers": sorted(numbers)})
            chunks.add(self._run.connection, self._claim.upload_id, "announce", [span])

    def close(self) -> None:
        """End the chunk. The upload's row is locked last, as in every chunk."""
        chunks.close(self._run.connection, self._claim)
        if not uploads.add_to(self._run.connection, self._claim.upload_id, ["undoing"], **self.counts):
            raise ClaimLost
