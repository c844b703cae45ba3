"""Work on an upload: claim a chunk, run its step, recover if that fails, and repeat."""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.db.backends import backend_of, error_kind_of, is_transient
from importer.db.backends.facts import ErrorKind
from importer.db.documents import UnreadableDocument
from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.logs import log, log_failure
from importer.lookups import link
from importer.pipeline import after_commit, import_chunk, stage
from importer.services import Services
from importer.sync import retire
from importer.undo import steps as undo_steps
from importer.uploads import history, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.context import EndedTransaction, UploadContext
from importer.worker import chunks
from importer.worker.chunks import Claim, ClaimLost
from importer.worker.leases import backoff_delay
from importer.worker.planning import advance, slots
from importer.worker.session import Caller, UploadFailed, WorkerSession, Yielded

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


def give_back(worker: WorkerSession, claim: Claim, error: Exception) -> None:
    """The database may be away for a while. If it stays away, the lease ends and frees the chunk."""
    if is_transient(error):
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
            with worker.services.writing() as connection:
                chunks.lock(connection, claim)
                _close_after(worker.ctx, connection, claim, error)
            return
        except ClaimLost:
            return
        except Exception as again:
            if not is_transient(again) or time.monotonic() > deadline or worker.caller.stopping():
                raise
            time.sleep(0.5)


def _close_after(ctx: UploadContext, connection: Connection, claim: Claim, error: Exception) -> None:
    upload = upload_queries.find(connection, claim.upload_id, lock=True)
    if upload is None or (claim.kind == "stage" and claim.task["revision"] != upload.revision):
        chunks.close(connection, claim, "dropped")
        return
    if ctx.resource.atomic and claim.kind == "import":
        upload_queries.change(connection, upload.id, done=upload.passed_over)
    error_kind = error_kind_of(error)
    if isinstance(error, ClaimLost | Yielded) or (
        error_kind is ErrorKind.TOO_SLOW and _go_smaller(ctx, connection, claim)
    ):
        chunks.close(connection, claim, "waiting")
    elif error_kind is ErrorKind.IDLE:
        chunks.note(connection, claim, idled=True)
        chunks.close(connection, claim, "waiting", lost=1)
    elif is_transient(error) and claim.errors < MOST_STUMBLES:
        if error_kind is ErrorKind.CONTENTION:
            chunks.note(connection, claim, alone=True)
        chunks.close(connection, claim, "waiting", delay=0.1 * claim.errors, errors=1)
    elif claim.kind == "announce":
        again = claim.errors + 1 < ctx.max_attempts and not isinstance(error, UploadFailed | SetupError)
        first_delay = ctx.settings.backoff_seconds
        delay = backoff_delay(first_delay, claim.errors, longest=256 * first_delay)
        chunks.close(connection, claim, "waiting" if again else "failed", delay=delay, errors=1)
        history.add(
            connection,
            upload.id,
            "after_commit_failed",
            detail=Message("Rows {first} to {last}", first=claim.first_row, last=claim.last_row),
        )
    else:
        chunks.close(connection, claim, "failed")
        unforeseen = _TOO_SLOW if error_kind is ErrorKind.TOO_SLOW else UNEXPECTED
        has_message = isinstance(error, UploadFailed | EndedTransaction | UnreadableDocument)
        said = str(error) if has_message else unforeseen
        if fail_upload(connection, upload.id, said) and isinstance(error, UploadFailed) and error.number:
            row_store.set_outcomes(connection, upload.id, [(error.number, "failed", 1, error.reason)])
            upload_queries.change(connection, upload.id, failed=1)


def _go_smaller(ctx: UploadContext, connection: Connection, claim: Claim) -> bool:
    """Halve the rows that the step takes at once, if it can."""
    if claim.kind == "import" and (size := min(ctx.chunk_size, claim.last_row - claim.first_row + 1)) > 1:
        return upload_queries.change(connection, claim.upload_id, chunk_size=size // 2)
    if claim.kind == "stage" and ctx.batch_rows > _FEWEST_STAGED:
        return upload_queries.change(connection, claim.upload_id, batch_limit=ctx.batch_rows // 2)
    return False


def fail_upload(connection: Connection, upload_id: int, message: str) -> bool:
    upload = upload_queries.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.move(connection, upload_id, "fail", message=message, failed_step=step)


# Working on an upload: claim a chunk, do it, and again. RQ, the thread and `importer run` all call this.

STEPS: dict[str, Callable[[WorkerSession], None]] = {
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


def work(services: Services, upload_id: int, caller: Caller) -> bool:
    """Do the upload's chunks until none is due. Returns True if it stopped early, to yield its turn."""
    upload = upload_queries.find(services.connection, upload_id)
    if upload is None or upload.resource not in services.resources:
        return False
    if upload.damaged:
        return _cannot_start(services, upload_id, upload.why_unreadable)
    try:
        services.refresh_binding(upload.resource, upload.actor)
        worker = WorkerSession(UploadContext(services, upload), caller)
    except SetupError as error:
        log_failure(upload_id, "cannot start", error)
        said = error.args[0]
        return _cannot_start(services, upload_id, said if isinstance(said, Message) else UNEXPECTED)
    try:
        while not caller.stopping():
            claim = _next_claim(worker)
            if claim is None:
                return False
            _perform(worker, claim)
            if worker.should_yield():  # never before some work, or two jobs could hand the turn to and fro
                break
    except UnreadableDocument as error:  # the next chunk's task
        return _cannot_start(services, upload_id, str(error))
    finally:
        worker.heartbeat.stop()
    return True


def _cannot_start(services: Services, upload_id: int, message: str) -> bool:
    services.session().rollback()
    with services.writing() as connection:
        fail_upload(connection, upload_id, message)
        chunks.restate(
            connection, upload_id, ["announce"], "waiting", "failed"
        )  # or the sweep would go on asking
    return False


def _next_claim(worker: WorkerSession) -> Claim | None:
    """Claims are made under the upload's row lock, or racing workers would pass its concurrency."""
    ctx, services, lease = worker.ctx, worker.services, worker.ctx.settings.lease_seconds
    with services.writing() as connection:
        backend_of(connection).guard_work(lease)
        upload = upload_queries.find(connection, ctx.upload.id, lock=True)
        if upload is None or upload.purged_at:
            return None
        ctx.upload, passes = upload, upload.pass_number
        if freed := chunks.free_expired(connection, upload.id, lease):
            log.warning("upload=%d took back %d chunk(s) from a dead or silent worker", upload.id, freed)
        kind = advance(ctx)
        free = slots(services, ctx.upload) - chunks.running(connection, upload.id)
        claims = (
            chunks.claim(
                connection, upload.id, each, worker.caller.name, lease, worker.heartbeat.liveness_lock
            )
            for each in ("announce", kind)
            if each and free > 0
        )
        if claim := next(filter(None, claims), None):
            _leave_standstill_out_of_rate(ctx, connection, claim)
    if claim and free > 1 and ctx.upload.pass_number > passes:
        services.listener.wake(upload.id, free - 1)
    return claim


def _leave_standstill_out_of_rate(ctx: UploadContext, connection: Connection, claim: Claim) -> None:
    """The time that an upload spent without a worker says nothing of how long the rest will take."""
    upload, now = ctx.upload, backend_of(connection).now()
    starts_over = ctx.resource.atomic and claim.kind == "import"
    if starts_over or (upload.working and now - upload.moved_at > STANDSTILL):
        done = upload.passed_over if starts_over else upload.done
        upload_queries.change(connection, upload.id, started_at=now, done=done, done_at_start=done)


def _perform(worker: WorkerSession, claim: Claim) -> None:
    ctx, services = worker.ctx, worker.services
    try:
        if claim.lost >= MOST_LOSSES and (claim.kind != "import" or ctx.resource.atomic):
            raise UploadFailed(_IDLES if claim.task.get("idled") else _KILLS_WORKERS)
        with worker.holding(claim), ctx.as_step():
            STEPS[claim.kind](worker)
    except Exception as error:
        services.session().close()
        give_back(worker, claim, error)
        return
    finally:
        worker.end_batch()
    log.debug(
        "upload=%d %s chunk=%d done in %.2fs",
        claim.upload_id,
        claim.kind,
        claim.id,
        time.monotonic() - claim.since,
    )
    if claim.kind != "stage":
        upload = services.reload(claim.upload_id)
        services.report_progress(upload.id, always=upload.done == upload.goal and claim.kind != "announce")
