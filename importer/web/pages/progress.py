"""Serve the progress page, which is shown while a worker has the upload or it is paused."""

from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, render_template

from importer.db.backends import backend_class
from importer.errors import Refused
from importer.mount import mount
from importer.uploads import summary
from importer.uploads.upload import Upload
from importer.web.access import find_upload
from importer.web.pages import live
from importer.web.pages.upload_frame import frame_context
from importer.web.permissions import sees_operations

_SECONDS_BEFORE_DELAY_NOTICE = 3


def register(blueprint: Blueprint) -> None:
    live.add_routes(blueprint, "/uploads/<int:upload_id>", "upload", _render_live_part)


def render(upload: Upload, refusal: Refused | None) -> str:
    return render_template("importer/progress.html", **_context(upload, refusal), refusal=refusal)


def _render_live_part(upload_id: int) -> tuple[str, bool]:
    upload = find_upload(upload_id)
    return render_template("importer/_progress_live.html", **_context(upload)), upload.working


def _context(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    context = frame_context(upload, refusal)
    idle_seconds = (datetime.now(UTC) - upload.moved_at).total_seconds()
    # An atomic import holds SQLite's only write lock, so nothing can record its progress.
    unmeasured = (
        upload.status == "processing"
        and context["resource"].atomic
        and not backend_class(mount().services.engine).allows_concurrent_writers
    )
    cause = _delay_cause(upload, idle_seconds, unmeasured)
    return context | {
        # When the phase changes, the page around the bar is out of date too, and live.js reloads it.
        "phase": " ".join([upload.status if not upload.working else "working", *sorted(context["offered"])]),
        "measured": upload.progress.goal > 0
        and not unmeasured
        and upload.status not in ("pending", "uploading", "uploaded"),
        "so_far": summary.outcomes_so_far(upload),
        "delay_cause": cause and (cause if sees_operations() else "other"),
        "idle_seconds": idle_seconds,
        "command": mount().command,
    }


def _delay_cause(upload: Upload, idle_seconds: float, unmeasured: bool) -> str | None:
    """Name the reason that the upload is not moving: "redis", "worker" or "stalled". None means no delay."""
    if not upload.working or idle_seconds < _SECONDS_BEFORE_DELAY_NOTICE:
        return None
    stalled = idle_seconds >= mount().services.settings.stalled_seconds
    # A missing worker is named at once only where one is surely needed. A command does its own work, and a
    # process without Redis cannot see the workers.
    jobs = mount().jobs.state()
    if not jobs.reachable:
        return "redis"
    needs_worker = jobs.runner != "host" and (
        stalled or (upload.channel != "command" and jobs.runner == "rq")
    )
    if needs_worker and not jobs.workers:
        return "worker"
    return "stalled" if stalled and not unmeasured else None
