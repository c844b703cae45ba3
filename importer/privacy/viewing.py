"""Decide which sensitive values the viewer of a page or of the API is shown.

A record's values need `reveal`. A file's own cells are also shown to whoever uploaded the file: they have it
anyway, and must be able to mend it.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from importer.errors import Forbidden
from importer.formats.cells import text_of
from importer.i18n.messages import Message
from importer.privacy.checksums import checksum_in
from importer.privacy.masks import MASK, Secrets
from importer.privacy.options import masked_mapping
from importer.privacy.sensitive import SensitiveParts, sensitive_fields, sensitive_id_positions
from importer.resources import permissions
from importer.resources.binding import Binding
from importer.services import Services
from importer.uploads.upload import Upload

if TYPE_CHECKING:
    from importer.mapping.preview import ColumnsPreview
    from importer.sync.missing_records import ShownRecord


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
    hidden = hidden_fields(services, binding) & record.values.keys()
    parts = record.record_id if isinstance(record.record_id, tuple) else [record.record_id]
    hides_id = hides_ids(services, binding) or any(map(checksum_in, parts))
    return replace(
        record,
        record_id=None if hides_id else record.record_id,
        values=record.values | dict.fromkeys(hidden, MASK),
        reason=record.reason and Secrets(record.values[name] for name in hidden).hide(record.reason),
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


def check_may_read_again(services: Services, upload: Upload) -> None:
    """Refuse to read a file in another way for a viewer whom that could show its hidden cells."""
    if hidden_cells(services, upload):
        raise Forbidden(permissions.refusal("reveal", services.resources[upload.resource].label))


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


def mask_preview(services: Services, upload: Upload, shown: "ColumnsPreview") -> None:
    """Mask the Columns page's samples, in the columns that are hidden as stored or as previewed."""
    if not (shown.layout and (stored := hidden_cells(services, upload))):
        return
    previewed = replace(upload, layout=shown.layout, mapping=shown.mapping)
    parts = SensitiveParts(previewed, services.binding_for_upload(upload))
    hidden = stored.columns | set(filter(parts.covers, range(shown.width)))

    def masked(texts: list[str]) -> list[str]:
        return [
            MASK if text and (at in hidden or parts.covers(at)) else text for at, text in enumerate(texts)
        ]

    header_row = shown.layout.header_row
    shown.rows = [(number, [*masked(list(map(text_of, cells)))]) for number, cells in shown.rows]
    shown.first_rows = [(at, texts if at == header_row else masked(texts)) for at, texts in shown.first_rows]
    for name, values in shown.values.items():
        if name in parts.fields or not hidden.isdisjoint(shown.mapping.sources.get(name, ())):
            shown.values[name] = [(MASK, is_good) for _, is_good in values]
    for questions in (shown.questions, shown.non_blocking_questions):
        questions[:] = [replace(asked, message=parts.sentence(asked.message)) for asked in questions]
    shown.layout = replace(shown.layout, accented=[])
