"""Serve an upload's History page: who did what and when, and its notifications, passes and chunks."""

from typing import Any

from flask import Blueprint, render_template

from importer.mount import mount
from importer.notifications import queries as delivery_queries
from importer.privacy.viewing import shown_history
from importer.resources.quoting import unquoted
from importer.uploads import history
from importer.web.access import find_upload
from importer.web.pages import live
from importer.web.pages.dashboard import may_see_infrastructure
from importer.web.pages.inputs import number_argument
from importer.web.pages.upload_frame import frame_context
from importer.web.permissions import needs, sees_operations
from importer.worker import chunks

_CHUNKS_PER_PAGE = 50


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/details", view_func=details)
    live.add_routes(blueprint, "/uploads/<int:upload_id>/details", "details", _render_live_part)


@needs()
def details(upload_id: int) -> str:
    return render_template("importer/details.html", **_context(upload_id))


def _render_live_part(upload_id: int) -> tuple[str, bool]:
    context = _context(upload_id)
    return render_template("importer/_details_live.html", **context), context["upload"].working


def _context(upload_id: int) -> dict[str, Any]:
    services, upload, after = mount().services, find_upload(upload_id), number_argument("after")
    connection = services.connection
    listed = chunks.list_page(connection, upload.id, after or 0, _CHUNKS_PER_PAGE + 1)
    entries = shown_history(services, upload, history.latest_entries(connection, upload.id))
    if not services.shows_records(upload.resource):
        entries = [entry._replace(detail=unquoted(entry.detail)) for entry in entries]
    deliveries = delivery_queries.list_for_upload(connection, upload.id)
    return frame_context(upload) | {
        "history": entries,
        "deliveries": [delivery for delivery in deliveries if delivery.recipient or sees_operations()],
        "passes": chunks.totals_by_pass(connection, upload.id) if sees_operations() else [],
        "chunks": listed[:_CHUNKS_PER_PAGE],
        "after": after,
        "later": listed[_CHUNKS_PER_PAGE - 1].id if len(listed) > _CHUNKS_PER_PAGE else None,
        "names_workers": may_see_infrastructure(),
    }
