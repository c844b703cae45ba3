"""Work on an upload: claim a chunk, run its step, recover if that fails, and repeat."""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.db.backends import backend_of, is_passing, trouble_of
from importer.db.backends.facts import Trouble
from importer.db.documents import UnreadableDocument
from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.logs import log, log_failure
from importer.lookups import link
from importer.pipeline import after_commit, import_chunk, stage
from importer.services import Site
from importer.sync import retire
from importer.undo import steps as undo_steps
from importer.uploads import history, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.context import EndedTransaction, Run
from importer.worker import chunks
from importer.worker.chunks import Claim, ClaimLost
from importer.worker.planning import advance, slots
from importer.worker.session import Caller, Shift, UploadFailed, Yielded

# What becomes of a chunk, and of its upload, when its step raises.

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
    upload = upload_queries.find(connection, claim.upload_id, lock=True)
    if upload is None or (claim.kind == "stage" and claim.task["revision"] != upload.revision):
        chunks.close(connection, claim, "dropped")
        return
    if run.resource.atomic and claim.kind == "import":
        upload_queries.change(connection, upload.id, done=upload.passed_over)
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
            upload_queries.change(connection, upload.id, failed=1)


def _go_smaller(run: Run, connection: Connection, claim: Claim) -> bool:
    """Halve the rows that the step takes at once, if it can."""
    if claim.kind == "import" and (size := min(run.chunk_size, claim.last_row - claim.first_row + 1)) > 1:
        return upload_queries.change(connection, claim.upload_id, chunk_size=size // 2)
    if claim.kind == "stage" and run.batch_rows > _FEWEST_STAGED:
        return upload_queries.change(connection, claim.upload_id, batch_limit=run.batch_rows // 2)
    return False


def fail_upload(connection: Connection, upload_id: int, message: str) -> bool:
    upload = upload_queries.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.move(connection, upload_id, "fail", message=message, failed_step=step)


# Working on an upload: claim a chunk, do it, and again. RQ, the thread and `importer run` all call this.

STEPS: dict[str, Callable[[Shift], None]] = {
    "stage": stage.stage,
    "import": import_chunk.import_chunk,
    "link": link.link,
    "retire": retire.retire,
    "announce": after_commit.announce,
    "restore": undo_steps.restore,
    "delete": undo_steps.delete,
    "reinstate": undo_steps.reinstate,
    "tidy": undo_steps.tidy,
    "parents": undo_steps.take_back_parents,
}
MOST_LOSSES = 5  # of a chunk that cannot be narrowed, with no progress between them
STANDSTILL = timedelta(seconds=5)  # longer than the wait for another upload's turn
_KILLS_WORKERS = Message("This step stopped its worker several times running, perhaps for want of memory.")
_IDLES = Message(
    "This step kept the database waiting for longer than it allows, several times running. "
    "Retry once whoever runs the application has raised IMPORTER_IDLE_TRANSACTION_SECONDS."
)


def work(site: Site, upload_id: int, caller: Caller) -> bool:
    """Do the upload's chunks until none is due. Returns True if it stopped early, to yield its turn."""
    upload = upload_queries.find(site.connection, upload_id)
    if upload is None or upload.resource not in site.resources:
        return False
    if upload.damaged:
        return _cannot_start(site, upload_id, upload.why_unreadable)
    try:
        site.refresh_binding(upload.resource, upload.actor)
        shift = Shift(Run(site, upload), caller)
    except SetupError as error:
        log_failure(upload_id, "cannot start", error)
        said = error.args[0]
        return _cannot_start(site, upload_id, said if isinstance(said, Message) else UNEXPECTED)
    try:
        while not caller.stopping():
            claim = _next_claim(shift)
            if claim is None:
                return False
            _perform(shift, claim)
            if shift.should_yield():  # never before some work, or two jobs could hand the turn to and fro
                break
    except UnreadableDocument as error:  # the next chunk's task
        return _cannot_start(site, upload_id, str(error))
    finally:
        shift.heartbeat.stop()
    return True


def _cannot_start(site: Site, upload_id: int, message: str) -> bool:
    site.session().rollback()
    with site.writing() as connection:
        fail_upload(connection, upload_id, message)
        chunks.restate(
            connection, upload_id, ["announce"], "waiting", "failed"
        )  # or the sweep would go on asking
    return False


def _next_claim(shift: Shift) -> Claim | None:
    """Claims are made under the upload's row lock, or racing workers would pass its concurrency."""
    run, site, lease = shift.run, shift.site, shift.site.settings.lease_seconds
    with site.writing() as connection:
        backend_of(connection).guard_work(lease)
        upload = upload_queries.find(connection, run.upload.id, lock=True)
        if upload is None or upload.purged_at:
            return None
        run.upload, passes = upload, upload.pass_number
        if freed := chunks.free_expired(connection, upload.id, lease):
            log.warning("upload=%d took back %d chunk(s) from a dead or silent worker", upload.id, freed)
        kind = advance(run)
        free = slots(site, run.upload) - chunks.running(connection, upload.id)
        claims = (
            chunks.claim(connection, upload.id, each, shift.caller.name, lease, shift.heartbeat.presence)
            for each in ("announce", kind)
            if each and free > 0
        )
        if claim := next(filter(None, claims), None):
            _leave_standstill_out_of_rate(run, connection, claim)
    if claim and free > 1 and run.upload.pass_number > passes:
        site.listener.wake(upload.id, free - 1)
    return claim


def _leave_standstill_out_of_rate(run: Run, connection: Connection, claim: Claim) -> None:
    """The time that an upload spent without a worker says nothing of how long the rest will take."""
    upload, now = run.upload, backend_of(connection).now()
    starts_over = run.resource.atomic and claim.kind == "import"
    if starts_over or (upload.working and now - upload.moved_at > STANDSTILL):
        done = upload.passed_over if starts_over else upload.done
        upload_queries.change(connection, upload.id, started_at=now, done=done, done_at_start=done)


def _perform(shift: Shift, claim: Claim) -> None:
    run, site = shift.run, shift.site
    try:
        if claim.lost >= MOST_LOSSES and (claim.kind != "import" or run.resource.atomic):
            raise UploadFailed(_IDLES if claim.task.get("idled") else _KILLS_WORKERS)
        with shift.holding(claim), run.as_step():
            STEPS[claim.kind](shift)
    except Exception as error:
        site.session().close()
        give_back(shift, claim, error)
        return
    finally:
        shift.end_batch()
    log.debug(
        "upload=%d %s chunk=%d done in %.2fs",
        claim.upload_id,
        claim.kind,
        claim.id,
        time.monotonic() - claim.since,
    )
    if claim.kind != "stage":
        upload = site.reload(claim.upload_id)
        site.report_progress(upload.id, always=upload.done == upload.goal and claim.kind != "announce")
