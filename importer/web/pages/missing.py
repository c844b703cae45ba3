"""List the records that a file lacks or flags: what Accept will do to them, or afterwards what it did."""

from typing import Any

from flask import Blueprint, render_template, request

from importer.mount import mount
from importer.sync import missing_records
from importer.sync import queries as sync_queries
from importer.uploads.acceptance import too_many_missing, why_missing_is_unknown
from importer.uploads.summary import describe_in_use
from importer.uploads.upload import Upload
from importer.web.access import find_upload
from importer.web.pages.inputs import number_argument
from importer.web.pages.upload_frame import frame_context
from importer.web.permissions import needs

_PAGE_SIZE, _LISTED_IN_REVIEW = 100, 10
_DELETES_LISTED_IN_REVIEW = 100  # the others are a link away


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/missing", view_func=missing)


@needs()
def missing(upload_id: int) -> str:
    services, upload, after = mount().services, find_upload(upload_id), number_argument("after")
    counts = sync_queries.count_outcomes(services.connection, upload.id)
    outcome = request.args.get("outcome") if request.args.get("outcome") in counts else None
    records = missing_records.page(services, upload, after or 0, _PAGE_SIZE + 1, [outcome] if outcome else ())
    return render_template(
        "importer/missing.html",
        **frame_context(upload),
        listed=records[:_PAGE_SIZE],
        counts={name: count for name, count in counts.items() if name},
        total=sum(counts.values()) or upload.missing,
        outcome=outcome,
        shown_outcome=missing_records.shown_outcome,
        after=after,
        later=records[_PAGE_SIZE - 1].number if len(records) > _PAGE_SIZE else None,
    )


def in_review(upload: Upload) -> dict[str, Any] | None:
    """Return what Review shows about a sync's missing records, or None if there is nothing to show."""
    services = mount().services
    binding = services.binding_for_upload(upload)
    if not (upload.tally.missing and binding.missing):
        return None
    return {
        "first": missing_records.page(
            services, upload, 0, _DELETES_LISTED_IN_REVIEW if upload.deletes else _LISTED_IN_REVIEW, [None]
        ),
        "spared": sync_queries.count_outcomes(services.connection, upload.id).get(sync_queries.SPARED, 0)
        if upload.has_parents
        else 0,
        "written": missing_records.describe_written_values(binding, binding.missing.set),
        "in_use": describe_in_use(upload),
        "keyless": why_missing_is_unknown(upload),
        "too_many": too_many_missing(services, upload),
    }
