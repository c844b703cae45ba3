"""Values that name a record which does not exist yet: one to create, or a later row of the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from importer.steps.converting.values import unresolved_among
from importer.steps.importing.recheck import Write
from importer.steps.runtime.upload_work import Run
from importer.targets.foreign_keys import ForeignKey
from importer.targets.related import Unresolved
from importer.targets.target import Values


@dataclass
class Resolved:
    """The values to write now, and what the ledger is to gain if they stand."""

    values: list[Values]
    related: list[Any] = field(default_factory=list)
    links: list[Any] = field(default_factory=list)

    def put_off(self, position: int, write: Write, name: str, later: Any, meanwhile: Any) -> None:
        """A record that exists keeps what it has until the link is made."""
        self.links.append((write.row.number, name, later))
        rest = {other: value for other, value in self.values[position].items() if other != name}
        self.values[position] = rest if write.record else self.values[position] | {name: meanwhile}


def resolve(run: Run, writes: Sequence[Write]) -> Resolved:
    resolved = Resolved([write.values for write in writes])
    for name, related in [(name, run.related[name]) for name in run.fields if name in run.related]:
        unknown = unresolved_among([held.get(name) for held in resolved.values])
        if unknown and run.binding.finds_in_file(name) and name not in run.binding.key:
            for at, missing in unknown:
                resolved.put_off(at, writes[at], name, missing.name, None)
        elif unknown:
            ids, made = related.create({each: None for _, each in unknown}, run.binding.uses_orm)
            resolved.related += [(name, related.codec.dump(id), stored) for id, stored in made]
            for at in dict(unknown):
                resolved.values[at] = resolved.values[at] | {name: _with_ids(resolved.values[at][name], ids)}
    for key in run.foreign_keys:
        if key.finds_in_file:
            _put_off_later_rows(run, key, writes, resolved)
    return resolved


def _put_off_later_rows(run: Run, key: ForeignKey, writes: Sequence[Write], resolved: Resolved) -> None:
    assert run.target is not None
    rows = [write.row.values for write in writes]
    missing = set(key.missing(rows))
    earlier: set[str | None] = set()
    for at, (write, given, wanted) in enumerate(zip(writes, key.given(rows), key.wanted(rows), strict=True)):
        if write.record is None:  # new records are written first
            earlier.add(given)
        if at in missing and wanted not in earlier:
            for name, meanwhile in key.meanwhile(rows[at]).items():
                if name in write.values:
                    later = run.target.snapshots.codecs[name].dump(rows[at][name])
                    resolved.put_off(at, write, name, later, meanwhile)


def _with_ids(value: Any, ids: dict[Unresolved, Any]) -> Any:
    if isinstance(value, list):
        return [_with_ids(each, ids) for each in value]
    return ids[value] if isinstance(value, Unresolved) else value
