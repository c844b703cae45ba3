"""Keep part of a page up to date: by server-sent events where they work, and otherwise by polling."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from flask import Blueprint, Response, stream_with_context
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import NotFound

from importer.mount import mount
from importer.web.permissions import needs
from importer.worker.change_events import Watch

# Renders the part. Returns its HTML, and whether work is running that may change it.
Part = Callable[..., tuple[str, bool]]

# A stream ends after this long. The browser then reconnects, which checks its sign-in again.
_STREAM_SECONDS = 120


def add_routes(blueprint: Blueprint, path: str, name: str, part: Part) -> None:
    """Serve `part` at two endpoints: NAME_live renders it once, and NAME_stream sends it on every change."""

    @needs()
    def once(**arguments: int) -> str:
        return part(**arguments)[0]

    @needs()
    def streamed(**arguments: int) -> Response:
        return _stream(lambda: part(**arguments), arguments.get("upload_id"))

    blueprint.add_url_rule(f"{path}/live", f"{name}_live", once)
    blueprint.add_url_rule(f"{path}/stream", f"{name}_stream", streamed)


def _stream(render: Callable[[], tuple[str, bool]], upload_id: int | None) -> Response:
    # Start watching before the first render, so that no change can fall between the two.
    watch = mount().jobs.changes.watch(upload_id)
    try:
        first = render()
    except BaseException:
        if watch:
            watch.close()
        raise
    if watch is None:
        return Response(status=204)  # the browser gives the stream up, and polls
    events = stream_with_context(_events(render, first, watch))
    response = Response(events, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})
    response.call_on_close(watch.close)
    return response


def _events(render: Callable[[], tuple[str, bool]], first: tuple[str, bool], watch: Watch) -> Iterator[str]:
    """Yield the part's HTML on each change and heartbeat, until the work ends or the stream's time is up."""
    services, (html, working) = mount().services, first
    last_sent, heartbeat_due, deadline = "", 0.0, time.monotonic() + _STREAM_SECONDS
    with suppress(NotFound, SQLAlchemyError):  # the next poll says what is wrong
        while True:
            services.session().rollback()  # a waiting stream must hold no connection
            if html != last_sent or time.monotonic() >= heartbeat_due:
                yield _event("update", html)
                last_sent, heartbeat_due = html, time.monotonic() + services.settings.stream_heartbeat_seconds
            if not working:
                yield _event("done", "done")
                return
            if not watch.wait(heartbeat_due - time.monotonic()) or time.monotonic() > deadline:
                return
            html, working = render()


def _event(name: str, data: str) -> str:
    lines = "".join(f"data: {line}\n" for line in re.split(r"\r\n|\r|\n", data))
    return f"event: {name}\nretry: 1000\n{lines}\n"
