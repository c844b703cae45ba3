"""Decide which sensitive values the viewer of a page or of the API is shown.

A record's values need `reveal`. A file's own cells are also shown to whoever uploaded the file: they have it
anyway, and must be able to mend it.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from importer.errors import Forbidden
from importer.i18n.messages import Message
from importer.privacy.checksums import checksum_in
from importer.privacy.host_messages import masked_reason
from importer.privacy.masks import MASK
from importer.privacy.options import masked_mapping
from importer.privacy.sensitive import SensitiveParts, sensitive_fields, sensitive_id_positions
from importer.resources.binding import Binding
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads.history import HistoryEntry
from importer.uploads.upload import Upload

if TYPE_CHECKING:
    from importer.sync.missing_records import ShownRecord

CANNOT_READ_AGAIN = Message(
    "This file has sensitive values. Only its sender, or someone who may see them, can change how it is read."
)


def hidden_fields(services: Services, binding: Binding) -> set[str]:
    """Return the fields whose stored values the viewer may not see."""
    fields = set(sensitive_fields(binding))
    return set() if fields and services.viewer_can("reveal", binding.resource.name) else fields


def hides_ids(services: Services, binding: Binding) -> bool:
    """Say whether a record's id is a sensitive value that the viewer may not see."""
    return bool(sensitive_id_positions(binding) and hidden_fields(services, binding))


def shown_missing(services: Services, binding: Binding, record: "ShownRecord") -> "ShownRecord":
    """Return a record of a sync's list, with a mask for each value that the viewer may not see."""
    if not sensitive_fields(binding):
        return record
    fields = hidden_fields(services, binding)
    hidden = fields & record.values.keys()
    parts = record.record_id if isinstance(record.record_id, tuple) else [record.record_id]
    hides_id = hides_ids(services, binding) or any(map(checksum_in, parts))
    return replace(
        record,
        record_id=None if hides_id else record.record_id,
        values=record.values | dict.fromkeys(hidden, MASK),
        reason=masked_reason(record.reason, [record.values[name] for name in hidden])
        if fields
        else record.reason,
    )


def hidden_cells(services: Services, upload: Upload) -> SensitiveParts | None:
    """Return the parts of an upload's file that the viewer may not see, or None if they may see it all."""
    viewer = services.viewer()
    if viewer is None or str(viewer.id) == upload.owner_id or upload.resource not in services.resources:
        return None
    binding = services.binding_for_upload(upload)
    return SensitiveParts(upload, binding) if hidden_fields(services, binding) else None


def check_may_edit(services: Services, upload: Upload, column: int) -> None:
    """Refuse to change a cell that the viewer may not see."""
    if (parts := hidden_cells(services, upload)) and parts.covers(column):
        raise Forbidden(Message("This column is hidden from you, so you cannot edit its cells."))


def may_read_again(services: Services, upload: Upload) -> bool:
    """Say whether the viewer may see and change how a file is read.

    That could show a hidden cell, under another field. A part of a bundle could be given another part's
    sheet, so there the whole bundle decides.
    """
    return not hidden_cells(services, services.load_upload(upload.bundle_id) if upload.bundle_id else upload)


def check_may_read_again(services: Services, upload: Upload) -> None:
    if not may_read_again(services, upload):
        raise Forbidden(CANNOT_READ_AGAIN)


def may_correct(services: Services, upload: Upload) -> bool:
    """Say whether the viewer may send corrected rows, which take over the fixed values and translations."""
    if may_read_again(services, upload):
        return True
    # The upload in hand may have been masked already.
    stored = [services.load_upload(upload.id), *upload_queries.parts_of(services.connection, upload.id)]
    return not any(
        (parts := hidden_cells(services, one))
        and not parts.fields.isdisjoint([*one.mapping.fixed, *one.mapping.translations])
        for one in stored
    )


def shown_upload(services: Services, upload: Upload) -> Upload:
    """Return an upload without the cells in its messages and fixes that the viewer may not see."""
    if not (parts := hidden_cells(services, upload)):
        return upload
    fixes = [
        replace(fix, value=fix.value and MASK, text=fix.text and MASK)
        if fix.field in {"", *parts.fields}
        else fix
        for fix in upload.fixes
    ]
    layout = upload.layout and replace(upload.layout, accented=[])
    return replace(
        parts.upload_without_values(),
        fixes=fixes,
        layout=layout,
        mapping=masked_mapping(upload.mapping, parts),
    )


def shown_history(services: Services, upload: Upload, entries: list[HistoryEntry]) -> list[HistoryEntry]:
    """Return an upload's history without the hidden cells that the reason for a failure may quote."""
    if not (parts := hidden_cells(services, upload)):
        return entries
    return [
        entry._replace(detail=parts.sentence(entry.detail)) if entry.action == "fail" else entry
        for entry in entries
    ]
