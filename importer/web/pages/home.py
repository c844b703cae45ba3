"""The first page: what can be imported, and the uploads so far."""

from typing import Any

from flask import Blueprint, render_template, request

from importer.mount import mount
from importer.store import uploads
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


def upload_list(**equal: str) -> dict[str, Any]:
    """What `_upload_list.html` shows: one page of the actor's uploads, newest first."""
    before = request.args.get("before", type=int)
    found = uploads.newest(
        mount().site.connection, visible_uploads(), before=before, limit=_PAGE + 1, **equal
    )
    return {
        "resources": resources(),
        "uploads": found[:_PAGE],
        "before": before,
        "older": found[_PAGE - 1].id if len(found) > _PAGE else None,
        "working": any(upload.working for upload in found[:_PAGE]),
    }
