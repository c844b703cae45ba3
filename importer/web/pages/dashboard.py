"""Uploads by status, resource and owner, and the workers behind them."""

from typing import Any

from flask import Blueprint, render_template, request

from importer.mount import mount
from importer.store import uploads
from importer.store.columns import storable
from importer.store.lifecycle import WORKING
from importer.web.access import actor, visible_uploads
from importer.web.pages import live
from importer.web.pages.home import upload_list

_FACETS = ("status", "resource", "owner_name")


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/dashboard", view_func=dashboard)
    live.add_routes(blueprint, "/dashboard", "dashboard", _part)


def dashboard() -> str:
    return render_template("importer/dashboard.html", **_facts())


def _part() -> tuple[str, bool]:
    facts = _facts()
    return render_template("importer/_dashboard_live.html", **facts), facts["working"]


def _facts() -> dict[str, Any]:
    connection, visible = mount().site.connection, visible_uploads()
    filters = {name: storable(request.args[name]) for name in _FACETS if request.args.get(name)}
    facets = {name: uploads.count_by(connection, name, visible) for name in _FACETS}
    return upload_list(**filters) | {
        "filters": filters,
        "facets": facets,
        "jobs": mount().jobs.state(),
        "names_workers": sees_machines(),
        "working": any(status in WORKING for status, _ in facets["status"]),
    }


def sees_machines() -> bool:
    """A worker's name holds its machine's, which is no business of a tenant."""
    return actor().sees_all and actor().tenant is None
