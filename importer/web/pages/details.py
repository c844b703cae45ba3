"""One upload for an operator: who did what and when, its passes, and its chunks."""

from typing import Any

from flask import Blueprint, render_template

from importer.mount import mount
from importer.notifications import queries as delivery_queries
from importer.uploads import history
from importer.web.access import find_upload
from importer.web.pages import live
from importer.web.pages.dashboard import sees_machines
from importer.web.pages.inputs import number_argument
from importer.web.pages.upload_frame import upload_facts
from importer.worker import chunks

_CHUNKS = 50


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/details", view_func=details)
    live.add_routes(blueprint, "/uploads/<int:upload_id>/details", "details", _part)


def details(upload_id: int) -> str:
    return render_template("importer/details.html", **_facts(upload_id))


def _part(upload_id: int) -> tuple[str, bool]:
    facts = _facts(upload_id)
    return render_template("importer/_details_live.html", **facts), facts["upload"].working


def _facts(upload_id: int) -> dict[str, Any]:
    upload, connection, after = find_upload(upload_id), mount().services.connection, number_argument("after")
    listed = chunks.listed(connection, upload.id, after or 0, _CHUNKS + 1)
    return upload_facts(upload) | {
        "history": history.of(connection, upload.id),
        "deliveries": delivery_queries.of(connection, upload.id),
        "passes": chunks.passes(connection, upload.id),
        "chunks": listed[:_CHUNKS],
        "after": after,
        "later": listed[_CHUNKS - 1].id if len(listed) > _CHUNKS else None,
        "names_workers": sees_machines(),
    }
