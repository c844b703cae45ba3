"""Serve the page that previews what undoing an import would do."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from importer.db import rows as row_store
from importer.db.row_types import current_cells
from importer.errors import Conflict
from importer.formats.cells import text_of
from importer.mapping.field_cells import cells_for
from importer.mount import mount
from importer.resources.binding import Binding
from importer.sync import missing_records
from importer.sync.missing_records import ShownRecord
from importer.undo import preview as undo_preview
from importer.undo.planning import can_undo
from importer.uploads import available_actions
from importer.uploads.upload import Upload
from importer.web.access import find_upload
from importer.web.pages.upload_frame import frame_context
from importer.web.permissions import needs

_KEPT_LISTED, _OTHERS_LISTED = 200, 10
_IDENTIFYING_FIELDS = 3


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/undo", view_func=preview_undo)


@needs("undo")
def preview_undo(upload_id: int) -> ResponseReturnValue:
    services, upload = mount().services, find_upload(upload_id)
    # The browser's Back button leads here once the undo has been asked for.
    if not can_undo(upload) or upload.failed_step == "undo":
        return redirect(url_for(".upload", upload_id=upload.id))
    if reason := available_actions.why_no_undo(services, upload):
        raise Conflict(reason)
    if upload.is_bundle:
        return _render_for_bundle(upload)
    binding, preview = services.binding_for_upload(upload), undo_preview.preview(services, upload)
    fields = _identifying_fields(binding, upload)
    listed = {
        "kept": sorted(preview.kept)[:_KEPT_LISTED],
        "edited": sorted(preview.edited_elsewhere)[:_KEPT_LISTED],
        "deleted": preview.deleted_rows[:_OTHERS_LISTED],
        "restored": preview.restored_rows[:_OTHERS_LISTED],
    }
    return render_template(
        "importer/undo.html",
        **frame_context(upload),
        preview=preview,
        not_brought_back=_retired_records(
            upload, sorted(preview.not_reinstated)[:_KEPT_LISTED], preview.not_reinstated
        ),
        brought_back=_retired_records(upload, preview.reinstated_records[:_KEPT_LISTED], {})
        if services.shows_records(upload.resource)
        else [],
        labels=[binding.fields[name].label for name in fields],
        named={effect: _identifying_cells(upload, numbers, fields) for effect, numbers in listed.items()},
    )


def _render_for_bundle(bundle: Upload) -> str:
    services, context, previews = mount().services, frame_context(bundle), []
    by_id = undo_preview.preview_parts(services, bundle)
    for part in reversed(context["bundle_parts"]):
        if can_undo(part) and part.records_written:
            previews.append((part, by_id.get(part.id), available_actions.why_no_undo(services, part)))
    return render_template("importer/bundle/undo.html", **context, previews=previews)


def _retired_records(upload: Upload, numbers: Sequence[int], reasons: dict[int, str]) -> list[ShownRecord]:
    records = missing_records.numbered(mount().services, upload, numbers)
    return [replace(record, reason=reasons.get(record.number)) for record in records]


def _identifying_fields(binding: Binding, upload: Upload) -> list[str]:
    """Choose the fields that identify a record in the lists.

    The key comes first. Other fields follow, because a key may be a code that means little on its own.
    """
    in_file = [
        name
        for name, field in binding.fields.items()
        if upload.mapping.sources.get(name) and not field.sensitive
    ]
    key = [name for name in binding.key_fields if name in in_file]
    return [*key, *(name for name in in_file if name not in key)][: max(_IDENTIFYING_FIELDS, len(key))]


def _identifying_cells(
    upload: Upload, numbers: Collection[int], fields: Sequence[str]
) -> dict[int, list[str]]:
    """Return the text that each row imported into these fields, by row number."""
    names = {}
    for row in row_store.rows_by_number(mount().services.connection, upload.id, numbers):
        cells = dict(enumerate(line := current_cells(row.cells, row.edits)))
        names[row.number] = [
            text_of(cells_for(upload.mapping, name, [line])[0])
            if name in upload.mapping.unpivot_fields
            else " ".join(text_of(cells.get(column, "")) for column in upload.mapping.sources[name])
            for name in fields
        ]
    return names
