"""Serve the Feeds page: when each feed ran and will run, what it waits for, and its Run now button."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.feeds.schedule import FeedStatus, ask_for_a_run, feed_status
from importer.mount import mount
from importer.uploads import queries as upload_queries
from importer.uploads.summary import message
from importer.web.access import newest_uploads, resources, visible_feeds, visible_uploads
from importer.web.pages.dashboard import may_see_infrastructure
from importer.web.permissions import needs, sees_operations


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/feeds", view_func=feeds)
    blueprint.add_url_rule("/feeds/live", view_func=feeds_live)
    blueprint.add_url_rule("/feeds/<feed_name>/run", view_func=run_feed, methods=["POST"])


@needs()
def feeds() -> str:
    return render_template("importer/feeds.html", **_context())


@needs()
def feeds_live() -> str:
    """Render the list of feeds, which the page polls.

    A stream would not do: it hears only of uploads, and a feed's run may create none.
    """
    return render_template("importer/_feeds_live.html", **_context())


def _context() -> dict[str, Any]:
    listed = [_status_as_shown(name) for name in visible_feeds()]
    is_busy, jobs = any(status.is_busy for status in listed), mount().jobs.state()
    return {
        "listed": listed,
        "is_busy": is_busy,
        "asked": request.args.get("asked"),  # the feed whose Run now was pressed
        "visible_resources": resources(),
        "status_of": message,
        "lacks_worker": sees_operations() and jobs.runner == "rq" and jobs.reachable and not jobs.workers,
        "names_sources": may_see_infrastructure(),
        "command": mount().command,
    }


def _status_as_shown(name: str) -> FeedStatus:
    """Return a feed's status, without the uploads whose fields the actor may not use."""
    status = feed_status(mount().services, name)
    visible = visible_uploads(upload_queries.with_id([upload.id for upload in status.recent]))
    return replace(status, recent=newest_uploads(visible, limit=len(status.recent)))


@needs("upload")
def run_feed(feed_name: str) -> ResponseReturnValue:
    ask_for_a_run(mount().services, visible_feeds().get(feed_name) or abort(404))
    return redirect(url_for(".feeds", asked=feed_name), 303)
