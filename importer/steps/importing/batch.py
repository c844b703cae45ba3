"""Writing one batch of accepted rows, inside its chunk's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from importer.errors import Rejected, SetupError
from importer.schema.row import Row
from importer.steps.converting import differences
from importer.steps.converting.values import findable, keys_of, lookup_problem, to_rows, unresolved_in
from importer.steps.runtime.savepoints import in_plain_words, in_savepoint, split_until_found
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store import dialect
from importer.store.ledgers import Ledger
from importer.store.rows import REJECTED, WAITING, current_cells
from importer.targets.records import Record, key_texts
from importer.targets.related import Unresolved
from importer.targets.target import Target, Values

Upset = tuple[str, str | None]  # an outcome other than the planned one, and its reason
_TAKEN = "A record with this key was created after the review."


@dataclass
class Applied:
    ledger: Ledger
    upsets: dict[int, Upset] = field(default_factory=dict)

    def extend(self, other: "Applied") -> None:
        self.ledger.extend(other.ledger)
        self.upsets |= other.upsets


class Batch:
    """Making one converts the rows, which needs no lock. `apply` writes them."""

    def __init__(self, run: Run, stored: Sequence[Any]) -> None:
        self._run = run
        writing = [row for row in stored if row[3] != "unchanged"]
        lines = orjson.loads(f"[{','.join([row[1] for row in writing])}]")
        for position in [position for position, row in enumerate(writing) if row[2]]:
            lines[position] = current_cells(*writing[position][1:3])
        self._rows = to_rows(run, [row[0] for row in writing], lines) if writing else []
        self._changes = {row[0]: orjson.loads(row[4]) for row in writing if row[4]}
        self._fields = run.fields

    def apply(self, *, alone: bool = False, all_or_none: bool = False) -> Applied:
        """`alone` makes other imports into the table wait. `all_or_none` stops at the first failure."""
        run, applied = self._run, Applied(Ledger(self._fields))
        # What Review passed can still fail here, if the resource or a related record has changed since.
        for row in [row for row in self._rows if row.problems and row.blocked]:
            applied.upsets[row.number] = (
                "failed",
                next(each.message for each in row.problems if not each.warning),
            )
        rows = (
            [row for row in self._rows if row.number not in applied.upsets] if applied.upsets else self._rows
        )
        with run.calling_host():
            if (target := run.target) is None:
                for row in rows:
                    applied.extend(handled := self._hand_over(row))
                    if all_or_none and handled.upsets:
                        break
                return applied
            dialect.lock_table(
                run.connection, target.shape.table, alone=alone or not target.records.key_is_enforced
            )
            refused: dict[Row, str] = {}
            for part in split_until_found(
                run, rows, lambda some: self._write(target, some), refused.__setitem__
            ):
                applied.extend(part)
            # Another import may have committed one of these keys while the row waited to be written.
            taken = self._existing(target, list(refused))
            for row, reason in refused.items():
                is_taken = row in taken and row.number not in self._changes
                applied.upsets[row.number] = self._key_taken() if is_taken else ("failed", reason)
        return applied

    def _key_taken(self) -> Upset:
        return "skipped" if self._run.upload.mode == "create" else "failed", _TAKEN

    def _hand_over(self, row: Row) -> Applied:
        run, applied = self._run, Applied(Ledger(self._fields))
        transaction = run.session.get_transaction()

        def handle() -> None:
            assert run.resource.handler is not None
            if reason := self._unresolvable(row.values):
                raise Rejected(reason)
            (values,) = self._resolve([row], [row.values], applied.ledger)
            run.resource.handler(dict.fromkeys(run.binding.fields) | values, run.context)

        try:
            in_savepoint(run, handle)
        except Exception as error:
            if isinstance(error, SetupError) or self._is_our_trouble(error):
                raise
            if run.session.get_transaction() is not transaction or not run.session.is_active:
                raise EndedTransaction from error
            outcome = REJECTED if isinstance(error, Rejected) else WAITING
            return Applied(Ledger(self._fields), {row.number: (outcome, in_plain_words(run, error))})
        applied.ledger.created.append((row.number, ()))
        return applied

    def _is_our_trouble(self, error: Exception) -> bool:
        """A deadlock or a lost connection is no row's fault. Another database's is the handler's."""
        return dialect.is_passing(error) and (
            dialect.is_contention(error) or self._run.connection.invalidated
        )

    def _existing(self, target: Target, rows: Sequence[Row]) -> dict[Row, list[Record]]:
        run, key = self._run, self._run.binding.key
        if not key or not rows:
            return {}
        values = (
            [target.validated(row.values)[0] for row in rows]
            if target.has_validators
            else [row.values for row in rows]
        )
        keys = keys_of(run, values)
        texts = key_texts(run.binding, keys)
        updating = bool(self._changes)
        found = target.records.by_key(
            findable(run, keys, texts), self._fields if updating else (), lock=updating
        )
        return (
            {row: found[text] for row, text in zip(rows, texts, strict=True) if text in found}
            if found
            else {}
        )

    def _write(self, target: Target, rows: Sequence[Row]) -> Applied:
        applied = Applied(Ledger(self._fields))
        existing = self._existing(target, rows)
        new = []
        for row in [row for row in rows if row.number not in self._changes] if self._changes else rows:
            if row in existing:
                applied.upsets[row.number] = self._key_taken()
            elif self._run.related and (reason := self._unresolvable(row.values)):
                applied.upsets[row.number] = ("failed", reason)
            else:
                new.append(row)
        if new:
            identities = target.create(self._resolve(new, [row.values for row in new], applied.ledger))
            applied.ledger.created += zip(
                [row.number for row in new], target.snapshots(identities, self._fields), strict=True
            )
        if self._changes:
            self._update(
                target, {row: existing.get(row, []) for row in rows if row.number in self._changes}, applied
            )
        return applied

    def _update(self, target: Target, matches: dict[Row, list[Record]], applied: Applied) -> None:
        wanted: dict[Row, Values] = {}
        for row, records in matches.items():
            values, upset = self._bound_change(target, row, records)
            if upset:
                applied.upsets[row.number] = upset
            else:
                wanted[row] = values
        if not wanted:
            return
        identities = [matches[row][0].identity for row in wanted]
        resolved = self._resolve(list(wanted), list(wanted.values()), applied.ledger, deferred_stay=True)
        target.update(list(zip(identities, resolved, strict=True)))
        for (row, values), snapshot in zip(
            wanted.items(), target.snapshots(identities, self._fields), strict=True
        ):
            before = {name: self._changes[row.number][name][0] for name in values}
            applied.ledger.updated.append((row.number, snapshot, before))

    def _bound_change(self, target: Target, row: Row, records: list[Record]) -> tuple[Values, Upset | None]:
        """The preview binds: only the fields that it showed change, and only from the values shown."""
        run, values = self._run, {}
        if len(records) != 1:
            became = "now shares its key with another" if records else "was deleted, or given another key,"
            return {}, ("failed", f"This row's record {became} after the review.")
        if run.related:
            differences.keep_present_links(run, row, records[0])
        for name, (old, *_) in self._changes[row.number].items():
            stored, value = records[0].values[name], row.values[name]
            if stored == target.codecs[name].load(old):
                values[name] = value
            elif not differences.same(run, name, stored, value):
                label = run.binding.fields[name].label
                return {}, (
                    "failed",
                    f"{label} was edited by someone else after the review, and was not overwritten.",
                )
        if run.related and (reason := self._unresolvable(values)):
            return {}, ("failed", reason)
        return values, None if values else ("unchanged", None)

    def _unresolvable(self, values: Values) -> str | None:
        for name in self._run.related.keys() & values.keys():
            for missing in unresolved_in(values[name]):
                if (problem := lookup_problem(self._run, name, missing)) and not problem.warning:
                    return problem.message
        return None

    def _resolve(
        self, rows: Sequence[Row], values: list[Values], ledger: Ledger, deferred_stay: bool = False
    ) -> list[Values]:
        """Create the missing related records. One that is a row of the file is linked afterwards."""
        run = self._run
        for name, related in run.related.items():
            missing = {each.name: None for held in values for each in unresolved_in(held.get(name))}
            if not missing:
                continue
            values = [dict(held) for held in values]
            if run.binding.finds_in_file(name):
                for row, held in zip(rows, values, strict=True):
                    if isinstance(held.get(name), Unresolved):
                        ledger.links.append((row.number, name, held.pop(name).name))
                        held.update({} if deferred_stay else {name: None})
                continue
            ids, made = related.create(missing, run.binding.uses_orm)
            ledger.related += [(name, related.codec.dump(id), stored) for id, stored in made]
            for held in values:
                if name in held:
                    held[name] = _with_ids(held[name], ids)
        return values


def _with_ids(value: Any, ids: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_with_ids(each, ids) for each in value]
    return ids[value.name] if isinstance(value, Unresolved) else value
