"""What becomes of a chunk, and of its upload, when its step raises."""

import time

from sqlalchemy import Connection

from importer.errors import SetupError
from importer.logs import log, log_failure
from importer.messages import Message
from importer.steps.runtime.lease import Shift, UploadFailed, Yielded
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store import chunks, history, lifecycle, uploads
from importer.store import rows as row_store
from importer.store.backends import is_passing, trouble_of
from importer.store.backends.facts import Trouble
from importer.store.chunks import Claim, ClaimLost
from importer.store.documents import UnreadableDocument

MOST_STUMBLES = 30
_PATIENCE_SECONDS = 30
_FEWEST_STAGED = 50
UNEXPECTED = Message(
    "The application met an error. Nothing is lost: retry once whoever runs it has seen its log."
)
_TOO_SLOW = Message(
    "The database gave up on a statement that took longer than it allows. Nothing is lost: "
    "retry when it is less busy, or once whoever runs it has raised its limit."
)


def give_back(shift: Shift, claim: Claim, error: Exception) -> None:
    """The database may be away for a while. If it stays away, the lease ends and frees the chunk."""
    if is_passing(error):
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
            if not is_passing(again) or time.monotonic() > deadline or shift.caller.stopping():
                raise
            time.sleep(0.5)


def _close_after(run: Run, connection: Connection, claim: Claim, error: Exception) -> None:
    upload = uploads.find(connection, claim.upload_id, lock=True)
    if upload is None or (claim.kind == "stage" and claim.task["revision"] != upload.revision):
        chunks.close(connection, claim, "dropped")
        return
    if run.resource.atomic and claim.kind == "import":
        uploads.change(connection, upload.id, done=upload.passed_over)
    trouble = trouble_of(error)
    if isinstance(error, ClaimLost | Yielded) or (
        trouble is Trouble.TOO_SLOW and _go_smaller(run, connection, claim)
    ):
        chunks.close(connection, claim, "waiting")
    elif trouble is Trouble.IDLE:
        chunks.note(connection, claim, idled=True)
        chunks.close(connection, claim, "waiting", lost=1)
    elif is_passing(error) and claim.errors < MOST_STUMBLES:
        if trouble is Trouble.CONTENTION:
            chunks.note(connection, claim, alone=True)
        chunks.close(connection, claim, "waiting", delay=0.1 * claim.errors, errors=1)
    elif claim.kind == "announce":
        again = claim.errors + 1 < run.max_attempts and not isinstance(error, UploadFailed | SetupError)
        delay = run.site.settings.backoff_seconds * 2 ** min(claim.errors, 8)
        chunks.close(connection, claim, "waiting" if again else "failed", delay=delay, errors=1)
        history.add(
            connection,
            upload.id,
            "after_commit_failed",
            detail=Message("Rows {first} to {last}", first=claim.first_row, last=claim.last_row),
        )
    else:
        chunks.close(connection, claim, "failed")
        unforeseen = _TOO_SLOW if trouble is Trouble.TOO_SLOW else UNEXPECTED
        has_message = isinstance(error, UploadFailed | EndedTransaction | UnreadableDocument)
        said = str(error) if has_message else unforeseen
        if fail_upload(connection, upload.id, said) and isinstance(error, UploadFailed) and error.number:
            row_store.set_outcomes(connection, upload.id, [(error.number, "failed", 1, error.reason)])
            uploads.change(connection, upload.id, failed=1)


def _go_smaller(run: Run, connection: Connection, claim: Claim) -> bool:
    """Halve the rows that the step takes at once, if it can."""
    if claim.kind == "import" and (size := min(run.chunk_size, claim.last_row - claim.first_row + 1)) > 1:
        return uploads.change(connection, claim.upload_id, chunk_size=size // 2)
    if claim.kind == "stage" and run.batch_rows > _FEWEST_STAGED:
        return uploads.change(connection, claim.upload_id, batch_limit=run.batch_rows // 2)
    return False


def fail_upload(connection: Connection, upload_id: int, message: str) -> bool:
    upload = uploads.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.move(connection, upload_id, "fail", message=message, failed_step=step)
