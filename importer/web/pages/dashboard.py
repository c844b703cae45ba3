"""Serve the dashboard: uploads filtered by status, resource, owner, name and date, and the workers' state."""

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
from importer.web.permissions import needs

_MAX_SEARCH_LENGTH = 200


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/dashboard", view_func=dashboard)
    live.add_routes(blueprint, "/dashboard", "dashboard", _render_live_part)


@needs()
def dashboard() -> str:
    return render_template("importer/dashboard.html", **_context(), longest_search=_MAX_SEARCH_LENGTH)


def _render_live_part() -> tuple[str, bool]:
    context = _context()
    return render_template("importer/_dashboard_live.html", **context), context["working"]


def _context() -> dict[str, Any]:
    columns = upload_queries.facets([name for name, resource in resources().items() if resource.approval])
    arguments = {name: storable(request.args.get(name, "")) for name in (*columns, "search", "from", "to")}
    filters = {name: text for name, text in arguments.items() if text.strip()}
    conditions = [
        visible_uploads(upload_queries.IS_NO_PART),
        upload_queries.mentioning(arguments["search"][:_MAX_SEARCH_LENGTH]),
    ]
    refusal = None
    try:
        conditions.append(_sent_within(filters))
    except Refused as error:
        refusal = error
    if filters.keys() & {"from", "to"}:
        filters["zone"] = str(_zone())
    chosen = {name: column == filters[name] for name, column in columns.items() if name in filters}
    connection, facets = mount().services.connection, {}
    for name, column in columns.items():
        # Leave out this facet's own filter, so that each count is the number that its link would list.
        others = [condition for other, condition in chosen.items() if other != name]
        facets[name] = upload_queries.count_by(connection, column, *conditions, *others)
    matching = upload_queries.count(connection, *conditions, *chosen.values())
    for name in chosen:
        facets[name].setdefault(filters[name], matching)
    return upload_list(*conditions, *chosen.values()) | {
        "filters": filters,
        "refusal": refusal,
        "facets": {name: list(counts.items()) for name, counts in facets.items()},
        "matching": matching,
        "jobs": mount().jobs.state(),
        "names_workers": may_see_infrastructure(),
        "working": any(count and status in WORKING for status, count in facets["status"].items()),
    }


def _sent_within(filters: dict[str, str]) -> Condition:
    """Return the condition for the `from` and `to` days, both included."""
    start, end = _midnight(filters.get("from")), _midnight(filters.get("to"), days_later=1)
    if start and end and start >= end:
        raise Refused(Message("The first day is after the last, so the dates were not used."))
    return upload_queries.sent_between(start, end)


def _midnight(day: str | None, days_later: int = 0) -> datetime | None:
    if day is None:
        return None
    try:
        midnight = datetime.combine(date.fromisoformat(day) + timedelta(days_later), time(), _zone())
        return midnight.astimezone(UTC)
    except (ValueError, OverflowError):
        raise Refused(Message("'{day}' is not a day, so the dates were not used.", day=day[:40])) from None


def _zone() -> tzinfo:
    """Return the time zone that the list shows times in: the browser's with JavaScript, and otherwise UTC."""
    try:
        return ZoneInfo(request.args.get("zone", "UTC"))
    except (LookupError, ValueError, OSError):
        return UTC


def may_see_infrastructure() -> bool:
    """Tell whether the actor may see the names of workers and feed sources.

    A worker's name includes its machine's name, which a tenant must not learn.
    """
    return actor().sees_all and actor().tenant is None
