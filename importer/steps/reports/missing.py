"""The records that a sync's file lacks, and what is written to them, as people and programs are shown it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from importer.messages import Message, joined
from importer.schema.binding import Binding
from importer.steps.runtime.services import Site
from importer.steps.runtime.upload_work import Run
from importer.store import missing
from importer.store.upload_state import Upload
from importer.targets.reader import format_stored
from importer.targets.records import record_id


@dataclass
class ShownRecord:
    number: int
    record_id: Any
    values: dict[str, str]  # its key and a few other fields, as Review saw them, if records may be shown
    outcome: str | None  # None until it is known
    reason: str | None


def page(
    site: Site, upload: Upload, after: int, limit: int, outcomes: Sequence[str | None] = ()
) -> list[ShownRecord]:
    return _shown(site, upload, missing.after(site.connection, upload.id, after, limit, outcomes))


def numbered(site: Site, upload: Upload, numbers: Sequence[int]) -> list[ShownRecord]:
    return _shown(site, upload, missing.numbered(site.connection, upload.id, numbers))


def _shown(site: Site, upload: Upload, listed: Sequence[missing.Listed]) -> list[ShownRecord]:
    target = Run(site, upload).target
    if target is None or upload.purged_at:
        return []
    is_shown = site.resources[upload.resource].show_records  # or else a sync would list the table
    unreached = missing.SPARED if upload.unreached_are_skipped else None
    return [
        ShownRecord(
            each.number,
            record_id(target.snapshots.load(each.identity, ()).identity) if is_shown else None,
            each.shown if is_shown else {},
            each.outcome or unreached,
            each.reason,
        )
        for each in listed
    ]


def what_is_written(binding: Binding, marks: Mapping[str, Any]) -> str:
    """Such as "Active becomes no, and Desk is cleared"."""
    return joined([_change(binding, name, value) for name, value in marks.items()], ", ")


def _change(binding: Binding, name: str, value: Any) -> str:
    field = binding.field(name)
    if value is None:
        return Message("{label} is cleared", label=field.label)
    if callable(value):
        return Message("{label} is filled in", label=field.label)
    return Message("{label} becomes '{value}'", label=field.label, value=format_stored(field, value))
