"""The first page: what can be imported, and the uploads so far."""

from typing import Any

from flask import Blueprint, render_template, request
from sqlalchemy import ColumnElement

from importer.mount import mount
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import at_rows, sentence
from importer.uploads import queries as upload_queries
from importer.uploads import summary
from importer.uploads.upload import Upload
from importer.web.access import resources, visible_uploads
from importer.web.pages import live

_PAGE = 25


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/", view_func=index)
    live.add_routes(blueprint, "/uploads", "index", _part)


def index() -> str:
    return render_template("importer/home.html", **upload_list())


def _part() -> tuple[str, bool]:
    listed = upload_list()
    return render_template("importer/_home_live.html", **listed), listed["working"]


def upload_list(*conditions: ColumnElement[bool]) -> dict[str, Any]:
    """What `_upload_list.html` shows: one page of the actor's uploads, newest first."""
    before = request.args.get("before", type=int)
    found = upload_queries.newest(
        mount().services.connection, visible_uploads(), *conditions, before=before, limit=_PAGE + 1
    )
    return {
        "resources": resources(),
        "uploads": found[:_PAGE],
        "remarks": {upload.id: _remark(upload) for upload in found[:_PAGE]},
        "before": before,
        "older": found[_PAGE - 1].id if len(found) > _PAGE else None,
        "working": any(upload.working for upload in found[:_PAGE]),
    }


def _remark(upload: Upload) -> str | None:
    """What the counts do not tell: why an upload failed, or how it was undone."""
    if upload.status in ("failed", "undone"):
        return summary.message(upload)
    if upload.standing != "fruitless" or not upload.counts["failed"] or upload.damaged:
        return None
    services = mount().services
    for row in shown_rows.page(services, upload, Selection("outcome:failed"), limit=1).rows:
        for problem in row.problems:
            if not problem.warning:
                return at_rows(sentence(services, upload, problem), 1, row.number)
    return None
