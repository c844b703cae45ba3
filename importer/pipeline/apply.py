"""Writing one batch of accepted rows, inside its chunk's transaction."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy.exc import DBAPIError

from importer.db.backends import is_passing, trouble_of
from importer.db.backends.facts import Trouble
from importer.db.rows import REJECTED, WAITING
from importer.errors import Rejected
from importer.i18n.messages import Message
from importer.lookups.resolve import Resolved, resolve
from importer.lookups.trees import parents_first
from importer.parents.apply import Families, first_refused, write_families
from importer.pipeline.recheck import Recheck, Upset, Write
from importer.pipeline.savepoints import each_that_stands, in_plain_words, in_savepoint, is_a_rows_fault
from importer.pipeline.write import enter, write_records
from importer.targets.errors import HostFault, host_code
from importer.targets.scoped import Identity
from importer.targets.target import Target
from importer.undo.log import Ledger
from importer.uploads.context import EndedTransaction, Run

# A batch that is still sorting out refusals after this long commits what it has, so that Cancel is heard.
SORTING_SECONDS = 2.0
_HELD = Message("The database kept the values that this record had.")


@dataclass
class Applied:
    ledger: Ledger
    upsets: dict[int, Upset] = field(default_factory=dict)
    last_row: int | None = None  # set if the batch stopped short, after this row or this leader's family


class Batch:
    """Making one converts the rows, which needs no lock. `apply` writes them."""

    def __init__(self, run: Run, stored: Sequence[Any]) -> None:
        self._run = run
        self._recheck = Recheck(run, stored)
        self._families = Families(run, stored, self._recheck) if run.parent else None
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
            if self._families:
                self._families.find_parents()
            writes = self._recheck.writes(ask_again=ask_again)
            if target and self._families:
                self._write_families(target, self._families, writes, all_or_none)
            elif target:
                self._write_all(target, writes, all_or_none)
            else:
                for write in writes:
                    if not self._hand_over(write) and all_or_none:
                        break
        return applied

    def _write_all(self, target: Target, writes: list[Write], all_or_none: bool) -> None:
        applied, until = self._applied, time.monotonic() + SORTING_SECONDS
        written: list[tuple[Write, Identity]] = []
        refused: list[Write] = []
        # Stopping short leaves the later rows for another chunk, but a tree is not written in row order.
        may_stop = not (all_or_none or self._run.binding.tree_lookups)
        attempts = (
            tried
            for level in parents_first(self._run, writes, applied.upsets)
            for tried in each_that_stands(self._run, level, partial(write_records, self._run))
        )
        for some, done, refusal in attempts:
            if done:
                written += done.note_in(applied.ledger)
            else:
                refused += some
                applied.upsets[some[0].row.number] = ("failed", refusal)
                if all_or_none and not self._recheck.now_taken(target, [some[0].row]):
                    break
            if may_stop and some[-1] is not writes[-1] and time.monotonic() > until:
                applied.last_row = some[-1].row.number
                break
        for number in self._recheck.now_taken(target, [each.row for each in refused if not each.record]):
            applied.upsets[number] = self._recheck.key_taken()
        applied.upsets |= dict.fromkeys(enter(target, applied.ledger, written), ("unchanged", _HELD))

    def _write_families(
        self, target: Target, families: Families, writes: list[Write], all_or_none: bool
    ) -> None:
        run, applied, until = self._run, self._applied, time.monotonic() + SORTING_SECONDS
        assert run.parent and run.parent.target
        ledger, due = applied.ledger, families.due(writes)
        ledger.parents = Ledger(run.parent.written)
        parents: list[tuple[Write, Identity]] = []
        lines: list[tuple[Write, Identity]] = []
        for some, done, refusal in each_that_stands(run, due, partial(write_families, run)):
            if done:
                parents += done[0].note_in(ledger.parents)
                lines += done[1].note_in(ledger)
            else:
                families.fail(some[0], *first_refused(run, some[0], refusal or ""))
            if all_or_none and refusal:
                break
            if not all_or_none and some[-1] is not due[-1] and time.monotonic() > until:
                applied.last_row = some[-1].leader
                break
        enter(run.parent.target, ledger.parents, parents)
        changed = {number for number, *_ in ledger.parents.updated}
        ledger.through_parent = [
            (line.row.number, each.lines[0].row.number)
            for each in due
            if each.lines[0].row.number in changed
            for line in each.lines
            if not line.values
        ]
        moving = [line for each in due if each.lines[0].row.number in changed for line in each.lines]
        held = enter(target, ledger, lines, families.changing.keys() & {each.row.number for each in moving})
        applied.upsets |= dict.fromkeys(held, ("unchanged", _HELD))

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
            self._applied.ledger.related += in_savepoint(run, handle).related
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
