"""Serve the first page, which lists the resources and the uploads so far."""

from typing import Any

from flask import Blueprint, render_template, request
from sqlalchemy import ColumnElement

from importer.mount import mount
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import describe_problem, with_row_numbers
from importer.uploads import summary
from importer.uploads.upload import Upload
from importer.web.access import newest_uploads, resources, visible_uploads
from importer.web.pages import live
from importer.web.permissions import needs

_PAGE_SIZE = 25


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/", view_func=index)
    live.add_routes(blueprint, "/uploads", "index", _render_live_part)


@needs()
def index() -> str:
    return render_template("importer/home.html", **upload_list(visible_uploads()))


def _render_live_part() -> tuple[str, bool]:
    context = upload_list(visible_uploads())
    return render_template("importer/_home_live.html", **context), context["working"]


def upload_list(visible: ColumnElement[bool], *conditions: ColumnElement[bool]) -> dict[str, Any]:
    """Return the context of `_upload_list.html`: one page of the actor's uploads, newest first."""
    before = request.args.get("before", type=int)
    uploads = newest_uploads(visible, *conditions, before=before, limit=_PAGE_SIZE + 1)
    return {
        "resources": resources(),
        "uploads": uploads[:_PAGE_SIZE],
        "remarks": {upload.id: _remark(upload) for upload in uploads[:_PAGE_SIZE]},
        "before": before,
        "older": uploads[_PAGE_SIZE - 1].id if len(uploads) > _PAGE_SIZE else None,
        "working": any(upload.working for upload in uploads[:_PAGE_SIZE]),
    }


def _remark(upload: Upload) -> str | None:
    """Say what an upload's counts do not: why it failed, or how it was undone."""
    if upload.status in ("failed", "undone"):
        return summary.message(upload)
    if upload.display_status != "fruitless" or not upload.counts["failed"] or upload.damaged:
        return None
    services = mount().services
    for row in shown_rows.page(services, upload, Selection("outcome:failed"), limit=1).rows:
        for problem in row.problems:
            if not problem.warning:
                return with_row_numbers(describe_problem(services, upload, problem), 1, row.file_row)
    return None
