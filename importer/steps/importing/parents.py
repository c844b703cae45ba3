"""Writing parents with their lines. Each parent stands or falls with all of its own."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from importer.schema.row import Row
from importer.steps.importing.families import Family
from importer.steps.importing.recheck import Write
from importer.steps.importing.writing import Done, write_records
from importer.steps.runtime.savepoints import each_that_stands
from importer.steps.runtime.upload_work import Run
from importer.store.backends.stored import plain
from importer.targets.faults import PASSED_OVER, RowRefused
from importer.targets.related import Unresolved
from importer.targets.scoped import Identity


def write_families(run: Run, families: Sequence[Family]) -> tuple[Done, Done]:
    """The parents, and then their lines."""
    assert run.parent and run.binding.parent
    lookup, key = run.binding.parent.lookup, run.parent.binding.key
    writing = [each for each in families if each.write]
    new = [each for each in writing if type(each.parent) is Unresolved]
    names = dict(zip(new, run.related[lookup].typed([each.parent.given for each in new]), strict=True))
    parents = write_records(run.parent, [_of_parent(each, key, names.get(each, ())) for each in writing])
    made = [identity for each, identity in zip(writing, parents.identities, strict=True) if each in names]
    pointing = {each: {lookup: id} for each, id in zip(new, _ids(run, made), strict=True)}
    lines = [
        Write(line.row, line.values | pointing[each], line.record)
        if lookup in line.values and each in pointing
        else line
        for each in families
        for line in each.lines
    ]
    return parents, write_records(run, lines)


def _of_parent(family: Family, key: Sequence[str], name: Sequence[Any]) -> Write:
    assert family.write
    values = family.write.values | dict(zip(key, name, strict=False))
    return Write(Row(family.lines[0].row.number, values), values, family.write.record)


def _ids(run: Run, identities: Sequence[Identity]) -> list[Any]:
    """What the lines' foreign key takes, which need not be the primary key."""
    assert run.parent and run.parent.target and run.binding.parent
    records, column = (
        run.parent.target.records.without_filters,
        run.related[run.binding.parent.lookup].relation.id,
    )
    if set(records.identity) == {column}:
        return [plain(id) for (id,) in identities]
    found = records.by_identity(identities, (), [column])
    if not all(found):
        raise RowRefused(PASSED_OVER)
    return [each[0].extra[0] for each in found]


def first_refused(run: Run, family: Family, reason: str) -> tuple[int, str]:
    """The row to blame for a family that was refused, and why. Nothing that this tries stays."""
    reasons = {len(family.lines): reason}

    def is_refused(count: int) -> bool:
        trial, part = run.session.begin_nested(), replace(family, lines=family.lines[:count])
        (tried,) = each_that_stands(run, [part], lambda some: write_families(run, some))
        trial.rollback()
        reasons[count] = tried.refusal or ""
        return bool(tried.refusal)

    count = bisect_left(range(1, len(family.lines)), True, key=is_refused) + 1
    return family.lines[count - 1].row.number, reasons[count]
