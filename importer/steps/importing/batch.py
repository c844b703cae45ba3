"""Writing one batch of accepted rows, inside its chunk's transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy.exc import DBAPIError

from importer.errors import Rejected
from importer.messages import Message
from importer.steps.importing.recheck import Recheck, Upset, Write
from importer.steps.importing.resolving import Resolved, resolve
from importer.steps.runtime.reasons import in_plain_words, is_a_rows_fault
from importer.steps.runtime.savepoints import each_that_stands, in_savepoint
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store.backends import is_passing, trouble_of
from importer.store.backends.facts import Trouble
from importer.store.ledgers import Ledger
from importer.store.rows import REJECTED, WAITING
from importer.targets.faults import HostFault, host_code
from importer.targets.scoped import Identity
from importer.targets.target import Target

# A batch that is still sorting out refusals after this long commits what it has, so that Cancel is heard.
SORTING_SECONDS = 2.0
_HELD = Message("The database kept the values that this record had.")


@dataclass
class Applied:
    ledger: Ledger
    upsets: dict[int, Upset] = field(default_factory=dict)
    last_row: int | None = None  # set if the batch stopped short, after this row


class Batch:
    """Making one converts the rows, which needs no lock. `apply` writes them."""

    def __init__(self, run: Run, stored: Sequence[Any]) -> None:
        self._run = run
        self._recheck = Recheck(run, stored)
        self._applied = Applied(Ledger(run.written), self._recheck.upsets)

    def apply(self, *, ask_again: bool, alone: bool = False, all_or_none: bool = False) -> Applied:
        """`alone` makes other imports into the table wait. `all_or_none` stops at the first failure."""
        run, target, applied = self._run, self._run.target, self._applied
        with run.calling_host():
            if target:
                # Two chunks that moved one sequence at once could move it back.
                moves_sequence = not target.sequences.keys().isdisjoint(run.fields)
                alone = alone or moves_sequence or not target.records.key_is_enforced
                run.backend.take_turn(target.shape.table, alone=alone)
            writes = self._recheck.writes(ask_again=ask_again)
            if target:
                self._write_all(target, writes, all_or_none)
            else:
                for write in writes:
                    if not self._hand_over(write) and all_or_none:
                        break
        if applied.last_row is not None:
            applied.upsets = {
                number: each for number, each in applied.upsets.items() if number <= applied.last_row
            }
        return applied

    def _write_all(self, target: Target, writes: list[Write], all_or_none: bool) -> None:
        applied, until = self._applied, time.monotonic() + SORTING_SECONDS
        written: list[tuple[Write, Identity]] = []
        refused: list[Write] = []
        for some, result, refusal in each_that_stands(self._run, writes, partial(self._write, target)):
            if result:
                self._note(result[0])
                written += zip(some, result[1], strict=True)
            else:
                refused += some
                applied.upsets[some[0].row.number] = ("failed", refusal)
                if all_or_none and not self._recheck.now_taken(target, [some[0].row]):
                    break
            if not all_or_none and some[-1] is not writes[-1] and time.monotonic() > until:
                applied.last_row = some[-1].row.number
                break
        for number in self._recheck.now_taken(target, [each.row for each in refused if not each.record]):
            applied.upsets[number] = self._recheck.key_taken()
        self._enter_created(target, [each for each in written if each[0].record is None])
        self._enter_updated(target, [each for each in written if each[0].record])

    def _write(self, target: Target, writes: Sequence[Write]) -> tuple[Resolved, list[Identity]]:
        resolved = resolve(self._run, writes)
        pairs = list(zip(writes, resolved.values, strict=True))
        new = [values for write, values in pairs if write.record is None]
        changes = [(write.record.identity, values) for write, values in pairs if write.record]
        created = iter(target.create(new) if new else ())
        updated = iter(target.update(changes) if changes else ())
        return resolved, [next(updated if write.record else created) for write in writes]

    def _note(self, resolved: Resolved) -> None:
        self._applied.ledger.related += resolved.related
        self._applied.ledger.links += resolved.links

    def _snapshots(self, target: Target, written: list[tuple[Write, Identity]], whole: bool) -> list[Any]:
        ledger = self._applied.ledger
        taken, outside = target.snapshots.take(
            [identity for _, identity in written], ledger.fields, whole=whole
        )
        ledger.outside += [written[at][0].row.number for at in outside]
        return taken

    def _enter_created(self, target: Target, written: list[tuple[Write, Identity]]) -> None:
        ledger = self._applied.ledger
        ledger.others, ledger.is_whole = list(target.others.besides(ledger.fields)), True
        numbers = [write.row.number for write, _ in written]
        ledger.created += zip(numbers, self._snapshots(target, written, whole=True), strict=True)

    def _enter_updated(self, target: Target, written: list[tuple[Write, Identity]]) -> None:
        ledger, codecs = self._applied.ledger, target.snapshots.codecs
        places = {name: at for at, name in enumerate(ledger.fields, len(target.records.identity))}
        linked_later = {number for number, _, _ in ledger.links}
        for (write, _), snapshot in zip(written, self._snapshots(target, written, whole=False), strict=True):
            assert write.record is not None
            number, was = write.row.number, write.record.values
            before = {name: codecs[name].dump(was[name]) for name in write.values}
            is_held = snapshot and all(_is_same(snapshot[places[name]], old) for name, old in before.items())
            if is_held and number not in linked_later:
                self._applied.upsets[number] = ("unchanged", _HELD)  # by a trigger, say
            else:
                ledger.updated.append((number, snapshot, before))

    def _hand_over(self, write: Write) -> bool:
        """Whether the handler took the row."""
        run = self._run
        transaction = run.session.get_transaction()

        def handle() -> Resolved:
            assert run.resource.handler is not None
            resolved = resolve(run, [write])
            with host_code():
                run.resource.handler(dict.fromkeys(run.binding.fields) | resolved.values[0], run.context)
            return resolved

        try:
            self._note(in_savepoint(run, handle))
        except Exception as error:
            if not self._is_the_handlers(error):
                raise
            if run.session.get_transaction() is not transaction or not run.session.is_active:
                raise EndedTransaction from error
            is_final = isinstance(error, HostFault) and isinstance(error.error, Rejected)
            self._applied.upsets[write.row.number] = (
                REJECTED if is_final else WAITING,
                in_plain_words(run, error),
            )
            return False
        self._applied.ledger.created.append((write.row.number, ()))
        return True

    def _is_the_handlers(self, error: Exception) -> bool:
        """A deadlock or a lost connection is no row's fault. Another database's trouble is the handler's."""
        if is_passing(error):
            return trouble_of(error) is not Trouble.CONTENTION and not self._run.connection.invalidated
        return isinstance(error, DBAPIError) or is_a_rows_fault(error)


def _is_same(first: Any, second: Any) -> bool:
    return bool(type(first) is type(second) and first == second)
