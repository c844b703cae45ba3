"""Work on an upload: claim a chunk, run its step, recover if the step fails, and repeat.

Every runner calls `work`: the RQ worker, the host's queue, the job thread and `importer run`.
"""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from importer.bundles import planning as bundle_planning
from importer.db import rows as row_store
from importer.db.backends import backend_of, error_kind_of, is_transient
from importer.db.backends.facts import ErrorKind
from importer.db.backends.missing_tables import describe_missing_table
from importer.db.documents import UnreadableDocument
from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.logs import log, log_failure
from importer.lookups import link
from importer.pipeline import after_commit, import_chunk, stage, validate_chunk
from importer.privacy.checksums import require_key
from importer.privacy.scrub import may_need_scrubbing, scrub
from importer.services import Services
from importer.similar import search as similar_search
from importer.sync import retire
from importer.undo import steps as undo_steps
from importer.uploads import history, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.context import EndedTransaction, UploadContext
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.chunks import Claim
from importer.worker.leases import ClaimLost, backoff_delay
from importer.worker.planning import STAGING_KINDS, advance, concurrency_limit, work_in_progress
from importer.worker.session import Caller, UploadFailed, WorkerSession, Yielded

MOST_TRANSIENT_ERRORS = 30
POLL_SECONDS, _LONGEST_STAGING_WAIT = 0.01, 0.5
_RELEASE_RETRY_SECONDS = 30
_SMALLEST_STAGING_BATCH = 50
UNEXPECTED = Message(
    "The application met an error. Nothing is lost: retry once whoever runs it has seen its log."
)
_TOO_SLOW = Message(
    "The database gave up on a statement that took longer than it allows. Nothing is lost: "
    "retry when it is less busy, or once whoever runs it has raised its limit."
)

Step = Callable[[WorkerSession], None]
# The step that does each kind of chunk.
STEPS: dict[str, Step] = {
    "stage": stage.stage,
    "validate": validate_chunk.validate_chunk,
    "similar": similar_search.search_again_chunk,
    "import": import_chunk.import_chunk,
    "link": link.run_link_chunk,
    "retire": retire.run_retire_chunk,
    "announce": after_commit.run_hook_chunk,
    "restore": undo_steps.run_restore_chunk,
    "delete": undo_steps.run_delete_chunk,
    "reinstate": undo_steps.run_reinstate_chunk,
    "tidy": undo_steps.run_tidy_chunk,
    "parents": undo_steps.run_parents_chunk,
}
MOST_LOSSES = 5  # how often a chunk that cannot be split may lose its worker without progress
_LONGEST_NORMAL_GAP = timedelta(seconds=5)  # longer than the wait for another upload's time slice
_KEEPS_KILLING_WORKERS = Message(
    "This step stopped its worker several times running, perhaps for want of memory."
)
_KEEPS_IDLING = Message(
    "This step kept the database waiting for longer than it allows, several times running. "
    "Retry once whoever runs the application has raised IMPORTER_IDLE_TRANSACTION_SECONDS."
)


def work(services: Services, upload_id: int, caller: Caller) -> bool:
    """Run the upload's chunks until none is due.

    Return True if work may remain, because the caller is stopping or its time slice is over.
    """
    upload = upload_queries.find(services.connection, upload_id)
    if upload is None or upload.resource not in services.resources:
        return False
    # A part that has ended may still have `after_commit` or `after_undo` to run.
    if upload.bundle_id and not upload.working and _work_on_rows(services, upload, caller):
        return True
    if upload.is_bundle or upload.bundle_id:
        return _work_on_bundle(services, upload.whole_id, caller)
    return _work_on_rows(services, upload, caller)


def _work_on_bundle(services: Services, bundle_id: int, caller: Caller) -> bool:
    """Work on a bundle's parts in turn, until the part whose turn it is has no chunk for this worker."""
    previous = None
    while not caller.stopping():
        try:
            with services.write_transaction():
                part = bundle_planning.advance(services, bundle_id)
        except (SetupError, UnreadableDocument) as error:
            return _fail_to_start(services, bundle_id, error)
        if part is None:
            return not scrub(services, bundle_id, caller.stopping)
        if (turn := (part.id, part.status, part.revision)) == previous:
            return False
        if _work_on_rows(services, part, caller):
            break
        previous = turn
    return True


def _work_on_rows(services: Services, upload: Upload, caller: Caller) -> bool:
    """Do as `work`, for an upload that is no bundle."""
    upload_id = upload.id
    if upload.damaged:
        return _fail_before_start(services, upload_id, upload.why_unreadable)
    try:
        services.refresh_binding(upload.resource, upload.actor)
        worker = WorkerSession(UploadContext(services, upload), caller)
        require_key(worker.ctx)
    except SetupError as error:
        return _fail_to_start(services, upload_id, error)
    try:
        has_staged = False
        while not caller.stopping():
            caller.before_claim(worker)
            claim = claim_next_chunk(worker)
            if claim is None and has_staged and worker.ctx.upload.status == "staging":
                claim = _wait_for_staging_chunk(worker)
            if claim is None:
                if not may_need_scrubbing(worker.ctx.upload):
                    return False
                return not scrub(services, upload_id, worker.should_yield)
            run_step(worker, claim)
            has_staged = claim.kind in STAGING_KINDS
            # Checked only after some work, or two jobs could yield to each other for ever.
            if worker.should_yield():
                break
    except UnreadableDocument as error:  # the next chunk's stored task cannot be read
        return _fail_before_start(services, upload_id, str(error))
    finally:
        worker.heartbeat.stop()
    return True


def _wait_for_staging_chunk(worker: WorkerSession) -> Claim | None:
    """Wait briefly for a chunk that another worker's progress is about to make due, and claim it.

    That costs less than a new job, which would have to learn about the target all over again.
    """
    services, caller, deadline = worker.services, worker.caller, time.monotonic() + _LONGEST_STAGING_WAIT
    while time.monotonic() < deadline and not (caller.stopping() or caller.others_waiting()):
        waiting, running = chunks.count_open(services.connection, worker.ctx.upload.id)
        services.session().rollback()
        if waiting["validate"] or running.keys().isdisjoint(STAGING_KINDS):
            return claim_next_chunk(worker) if waiting else None
        time.sleep(POLL_SECONDS)
    return None


def _fail_to_start(services: Services, upload_id: int, error: Exception) -> bool:
    """Log why an upload's resource cannot be used, and do as `_fail_before_start`."""
    log_failure(upload_id, "cannot start", error)
    message = error.args[0]
    return _fail_before_start(services, upload_id, message if isinstance(message, Message) else UNEXPECTED)


def _fail_before_start(services: Services, upload_id: int, message: str) -> bool:
    """Fail an upload that no step can work on. Return False, as `work` does when no work remains."""
    services.session().rollback()
    with services.write_transaction() as connection:
        fail_upload(connection, upload_id, message)
        for part in upload_queries.parts_of(connection, upload_id):
            fail_upload(connection, part.id, message)
        # The sweep would keep asking for a worker for these chunks.
        chunks.change_state(connection, upload_id, ["announce"], "waiting", "failed")
    return False


def claim_next_chunk(worker: WorkerSession, only: str | None = None) -> Claim | None:
    """Advance the upload's status, and claim its next chunk if one is due.

    A helper asks for `only` one kind, and leaves the status alone, since a change may call the host's code.
    This holds the upload's row lock, or racing workers could exceed the upload's concurrency.
    """
    ctx, services, lease = worker.ctx, worker.services, worker.ctx.settings.lease_seconds
    with services.write_transaction() as connection:
        backend_of(connection).limit_idle_time(lease)
        upload = upload_queries.find(connection, ctx.upload.id, lock=True)
        if upload is None or upload.purged_at:
            return None
        ctx.upload, previous_pass = upload, upload.pass_number
        find_work = advance if only is None else work_in_progress
        kind, (waiting, running) = find_work(ctx)
        # With a batch to validate and room for it, a dead worker's chunk can wait for a later claim.
        has_room = running.total() < concurrency_limit(services, ctx.upload)
        can_validate = kind == "validate" and kind in waiting and has_room
        if running and not can_validate and (freed := chunks.free_expired(connection, upload.id, lease)):
            log.warning("upload=%d took back %d chunk(s) from a dead or silent worker", upload.id, freed)
            kind, (waiting, running) = find_work(ctx)
        free_slots = concurrency_limit(services, ctx.upload) - running.total()
        claims = (
            chunks.claim(
                connection, upload.id, wanted_kind, worker.caller.name, lease, worker.heartbeat.liveness_lock
            )
            for wanted_kind in ("announce", kind)
            if wanted_kind and wanted_kind in waiting and only in (None, wanted_kind) and free_slots > 0
        )
        if claim := next(filter(None, claims), None):
            _restart_rate_after_gap(ctx, connection, claim)
    if claim and free_slots > 1 and ctx.upload.pass_number > previous_pass:
        services.listener.wake(upload.id, free_slots - 1)
    return claim


def _restart_rate_after_gap(ctx: UploadContext, connection: Connection, claim: Claim) -> None:
    """Measure the upload's rate afresh after a gap, or when an atomic import starts over.

    Time spent without a worker says nothing of how long the remaining rows will take.
    """
    upload, now = ctx.upload, backend_of(connection).now()
    starts_over = ctx.resource.atomic and claim.kind == "import"
    if starts_over or (upload.working and now - upload.moved_at > _LONGEST_NORMAL_GAP):
        done = upload.untried_rows if starts_over else upload.done
        upload_queries.change(connection, upload.id, started_at=now, done=done, done_at_start=done)


def run_step(worker: WorkerSession, claim: Claim, step: Step | None = None) -> None:
    """Run a claimed chunk, by default with the step for its kind. If the step raises, release the chunk."""
    ctx, services = worker.ctx, worker.services
    try:
        if claim.lost >= MOST_LOSSES and (claim.kind != "import" or ctx.resource.atomic):
            raise UploadFailed(_KEEPS_IDLING if claim.task.get("idled") else _KEEPS_KILLING_WORKERS)
        with worker.holding(claim), ctx.as_step():
            (step or STEPS[claim.kind])(worker)
    except Exception as error:
        services.session().close()
        missing_table = describe_missing_table(error)
        _release_after_error(worker, claim, UploadFailed(missing_table) if missing_table else error)
        return
    finally:
        worker.end_batch()
    log.debug(
        "upload=%d %s chunk=%d done in %.2fs",
        claim.upload_id,
        claim.kind,
        claim.id,
        time.monotonic() - claim.claimed_at,
    )
    if claim.kind != "stage":
        is_last = claim.kind != "announce" and upload_queries.has_reached_goal(
            services.connection, claim.upload_id
        )
        services.report_progress(claim.upload_id, always=is_last)


def _release_after_error(worker: WorkerSession, claim: Claim, error: Exception) -> None:
    """Release a chunk whose step raised, retrying for a while if the database is unreachable.

    If the database stays unreachable, the chunk is freed when its lease ends.
    """
    if is_transient(error):
        log.warning(
            "upload=%d chunk=%d met a deadlock or lost its connection, and goes again",
            claim.upload_id,
            claim.id,
        )
    elif not isinstance(error, ClaimLost | Yielded | UploadFailed):
        log_failure(claim.upload_id, f"{claim.kind} failed", error)
    deadline = time.monotonic() + _RELEASE_RETRY_SECONDS
    while True:
        try:
            with worker.services.write_transaction() as connection:
                chunks.lock(connection, claim)
                _close_failed_chunk(worker.ctx, connection, claim, error)
            return
        except ClaimLost:
            return
        except Exception as release_error:
            if not is_transient(release_error) or time.monotonic() > deadline or worker.caller.stopping():
                raise
            time.sleep(0.5)


def _close_failed_chunk(ctx: UploadContext, connection: Connection, claim: Claim, error: Exception) -> None:
    """Decide from the error whether the chunk is dropped, retried or failed, and whether its upload fails."""
    upload = upload_queries.find(connection, claim.upload_id, lock=True)
    if upload is None or (claim.kind in STAGING_KINDS and _is_outdated(claim, upload)):
        chunks.close(connection, claim, "dropped")
        return
    if ctx.resource.atomic and claim.kind == "import":
        upload_queries.change(connection, upload.id, done=upload.untried_rows)
    error_kind = error_kind_of(error)
    if isinstance(error, ClaimLost | Yielded) or (
        error_kind is ErrorKind.TOO_SLOW and _halve_batch_size(ctx, connection, claim)
    ):
        chunks.close(connection, claim, "waiting")
    elif error_kind is ErrorKind.IDLE:
        chunks.add_to_task(connection, claim, idled=True)
        chunks.close(connection, claim, "waiting", lost=1)
    elif is_transient(error) and claim.errors < MOST_TRANSIENT_ERRORS:
        if error_kind is ErrorKind.CONTENTION:
            chunks.add_to_task(connection, claim, alone=True)
        chunks.close(connection, claim, "waiting", delay=0.1 * claim.errors, errors=1)
    elif claim.kind == "announce":
        will_retry = claim.errors + 1 < ctx.max_attempts and not isinstance(error, UploadFailed | SetupError)
        first_delay = ctx.settings.backoff_seconds
        delay = backoff_delay(first_delay, claim.errors, longest=256 * first_delay)
        chunks.close(connection, claim, "waiting" if will_retry else "failed", delay=delay, errors=1)
        history.add(
            connection,
            upload.id,
            "after_commit_failed",
            detail=Message(
                "Rows {first} to {last}",
                first=upload.file_row(claim.first_row),
                last=upload.file_row(claim.last_row),
            ),
        )
    else:
        chunks.close(connection, claim, "failed")
        fallback = _TOO_SLOW if error_kind is ErrorKind.TOO_SLOW else UNEXPECTED
        has_message = isinstance(error, UploadFailed | EndedTransaction | UnreadableDocument)
        message = str(error) if has_message else fallback
        at_fault = error.upload.id if isinstance(error, UploadFailed) and error.upload else upload.id
        if at_fault != upload.id:
            fail_upload(connection, upload.id, "")
        if fail_upload(connection, at_fault, message) and isinstance(error, UploadFailed) and error.number:
            row_store.set_outcomes(connection, at_fault, [(error.number, "failed", 1, error.reason)])
            upload_queries.change(connection, at_fault, failed=1)


def _is_outdated(claim: Claim, upload: Upload) -> bool:
    """Say whether the staging that a chunk belongs to is over, so that not even a retry needs it."""
    return claim.task["revision"] != upload.revision or upload.status not in ("staging", "failed")


def _halve_batch_size(ctx: UploadContext, connection: Connection, claim: Claim) -> bool:
    """Halve the number of rows that the step takes at once. Return False if it cannot go lower."""
    if claim.kind == "import" and (size := min(ctx.chunk_size, claim.last_row - claim.first_row + 1)) > 1:
        return upload_queries.change(connection, claim.upload_id, chunk_size=size // 2)
    if claim.kind in STAGING_KINDS and ctx.batch_rows > _SMALLEST_STAGING_BATCH:
        return upload_queries.change(connection, claim.upload_id, batch_limit=ctx.batch_rows // 2)
    return False


def fail_upload(connection: Connection, upload_id: int, message: str) -> bool:
    """Mark the upload as failed at its current step, and say whether its status allowed that."""
    upload = upload_queries.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.transition(connection, upload_id, "fail", message=message, failed_step=step)
