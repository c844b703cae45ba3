"""Uploads by status, resource, owner, name and date, and the workers behind them."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from flask import Blueprint, render_template, request

from importer.db.column_types import storable
from importer.errors import Refused
from importer.i18n.messages import Message
from importer.mount import mount
from importer.uploads import queries as upload_queries
from importer.uploads.queries import Condition
from importer.uploads.upload import WORKING
from importer.web.access import actor, resources, visible_uploads
from importer.web.pages import live
from importer.web.pages.home import upload_list

_LONGEST_SEARCH = 200


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/dashboard", view_func=dashboard)
    live.add_routes(blueprint, "/dashboard", "dashboard", _part)


def dashboard() -> str:
    return render_template("importer/dashboard.html", **_facts(), longest_search=_LONGEST_SEARCH)


def _part() -> tuple[str, bool]:
    facts = _facts()
    return render_template("importer/_dashboard_live.html", **facts), facts["working"]


def _facts() -> dict[str, Any]:
    columns = upload_queries.facets([name for name, resource in resources().items() if resource.approval])
    given = {name: storable(request.args.get(name, "")) for name in (*columns, "search", "from", "to")}
    filters = {name: text for name, text in given.items() if text.strip()}
    searched = [visible_uploads(), upload_queries.mentioning(given["search"][:_LONGEST_SEARCH])]
    refusal = None
    try:
        searched.append(_sent_within(filters))
    except Refused as mistake:
        refusal = mistake
    if filters.keys() & {"from", "to"}:
        filters["zone"] = str(_zone())
    chosen = {name: column == filters[name] for name, column in columns.items() if name in filters}
    connection, facets = mount().services.connection, {}
    for name, column in columns.items():
        # Without the facet's own choice, so that each count is what its link would list.
        others = [condition for other, condition in chosen.items() if other != name]
        facets[name] = upload_queries.count_by(connection, column, *searched, *others)
    matching = upload_queries.count(connection, *searched, *chosen.values())
    for name in chosen:
        facets[name].setdefault(filters[name], matching)
    return upload_list(*searched, *chosen.values()) | {
        "filters": filters,
        "refusal": refusal,
        "facets": {name: list(counts.items()) for name, counts in facets.items()},
        "matching": matching,
        "jobs": mount().jobs.state(),
        "names_workers": sees_machines(),
        "working": any(count and status in WORKING for status, count in facets["status"].items()),
    }


def _sent_within(filters: dict[str, str]) -> Condition:
    start, end = _midnight(filters.get("from")), _midnight(filters.get("to"), days_later=1)
    if start and end and start >= end:
        raise Refused(Message("The first day is after the last, so the dates were not used."))
    return upload_queries.sent_between(start, end)


def _midnight(day: str | None, days_later: int = 0) -> datetime | None:
    if day is None:
        return None
    try:
        return datetime.combine(date.fromisoformat(day) + timedelta(days_later), time(), _zone()).astimezone(
            UTC
        )
    except (ValueError, OverflowError):
        raise Refused(Message("'{day}' is not a day, so the dates were not used.", day=day[:40])) from None


def _zone() -> tzinfo:
    """Days are those of the times in the list: the browser's with JavaScript, and otherwise UTC."""
    try:
        return ZoneInfo(request.args.get("zone", "UTC"))
    except (LookupError, ValueError, OSError):
        return UTC


def sees_machines() -> bool:
    """A worker's name holds its machine's, which is no business of a tenant."""
    return actor().sees_all and actor().tenant is None
