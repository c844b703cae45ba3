"""The bar, while a worker has the upload or it is paused."""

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
from importer.web.pages.upload_frame import upload_facts

_PATIENCE_SECONDS = 3


def register(blueprint: Blueprint) -> None:
    live.add_routes(blueprint, "/uploads/<int:upload_id>", "upload", _part)


def render(upload: Upload, refusal: Refused | None) -> str:
    return render_template("importer/progress.html", **_facts(upload, refusal), refusal=refusal)


def _part(upload_id: int) -> tuple[str, bool]:
    upload = find_upload(upload_id)
    return render_template("importer/_progress_live.html", **_facts(upload)), upload.working


def _facts(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    facts, still = upload_facts(upload, refusal), (datetime.now(UTC) - upload.moved_at).total_seconds()
    # Such an import holds SQLite's one pen, so nothing can record how far it is.
    unmeasured = (
        upload.status == "processing"
        and facts["resource"].atomic
        and not backend_class(mount().services.engine).writes_side_by_side
    )
    return facts | {
        # When this changes, the page around the bar is out of date too.
        "phase": " ".join([upload.status if not upload.working else "working", *sorted(facts["offered"])]),
        "measured": upload.progress.goal > 0
        and not unmeasured
        and upload.status not in ("pending", "uploading", "uploaded"),
        "so_far": summary.outcomes_so_far(upload),
        "hold_up": _hold_up(upload, still, unmeasured),
        "still": still,
        "command": mount().command,
    }


def _hold_up(upload: Upload, still: float, unmeasured: bool) -> str | None:
    if not upload.working or still < _PATIENCE_SECONDS:
        return None
    stalled = still >= mount().services.settings.stalled_seconds
    # A command does its own work, and a process without Redis cannot see the workers.
    jobs = mount().jobs.state()
    if not jobs.reachable:
        return "redis"
    awaited = jobs.runner != "host" and (stalled or (upload.channel != "command" and jobs.runner == "rq"))
    if awaited and not jobs.workers:
        return "worker"
    return "stalled" if stalled and not unmeasured else None
