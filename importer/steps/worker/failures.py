"""What becomes of a chunk, and of its upload, when its step raises."""

import time

from sqlalchemy import Connection

from importer.errors import SetupError
from importer.logs import log, log_failure
from importer.steps.runtime.lease import Shift, UploadFailed, Yielded
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store import chunks, dialect, history, lifecycle, uploads
from importer.store import rows as row_store
from importer.store.chunks import Claim, ClaimLost

MOST_STUMBLES = 30
_PATIENCE_SECONDS = 30
UNEXPECTED = "The application met an error. Nothing is lost: retry once whoever runs it has seen its log."


def give_back(shift: Shift, claim: Claim, error: Exception) -> None:
    """The database may be away for a while. If it stays away, the lease ends and frees the chunk."""
    if dialect.is_passing(error):
        log.warning(
            "upload=%d chunk=%d met a deadlock or lost its connection, and goes again",
            claim.upload_id,
            claim.id,
        )
    elif not isinstance(error, ClaimLost | Yielded | UploadFailed):
        log_failure(claim.upload_id, f"{claim.kind} failed", error)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with shift.site.writing() as connection:
                chunks.lock(connection, claim)
                _close_after(shift.run, connection, claim, error)
            return
        except ClaimLost:
            return
        except Exception as again:
            if not dialect.is_passing(again) or time.monotonic() > deadline or shift.caller.stopping():
                raise
            time.sleep(0.5)


def _close_after(run: Run, connection: Connection, claim: Claim, error: Exception) -> None:
    upload = uploads.find(connection, claim.upload_id, lock=True)
    if upload is None or (claim.kind == "stage" and claim.task["revision"] != upload.revision):
        chunks.close(connection, claim, "dropped")
        return
    if run.resource.atomic and claim.kind == "import":
        uploads.change(
            connection, upload.id, done=upload.total - upload.tally.count("create", "update", "unchanged")
        )
    if isinstance(error, ClaimLost | Yielded):
        chunks.close(connection, claim, "waiting")
    elif dialect.timed_out_idle(error):
        chunks.close(connection, claim, "waiting", lost=1)
    elif dialect.is_passing(error) and claim.errors < MOST_STUMBLES:
        if dialect.is_contention(error):
            chunks.note(connection, claim, alone=True)
        chunks.close(connection, claim, "waiting", delay=0.1 * claim.errors, errors=1)
    elif claim.kind == "announce":
        again = claim.errors + 1 < run.max_attempts and not isinstance(error, UploadFailed | SetupError)
        delay = run.site.settings.backoff_seconds * 2 ** min(claim.errors, 8)
        chunks.close(connection, claim, "waiting" if again else "failed", delay=delay, errors=1)
        history.add(
            connection, upload.id, "after_commit_failed", detail=f"Rows {claim.first_row} to {claim.last_row}"
        )
    else:
        chunks.close(connection, claim, "failed")
        said = str(error) if isinstance(error, UploadFailed | EndedTransaction) else UNEXPECTED
        if fail_upload(connection, upload.id, said) and isinstance(error, UploadFailed) and error.number:
            blamed = (error.number, "failed", 1, history.storable(error.reason or ""))
            row_store.update(connection, upload.id, ["outcome", "attempts", "error"], [blamed])
            uploads.change(connection, upload.id, failed=1)


def fail_upload(connection: Connection, upload_id: int, message: str) -> bool:
    upload = uploads.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.move(connection, upload_id, "fail", message=message, failed_step=step)
