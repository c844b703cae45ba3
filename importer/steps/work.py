"""Working on an upload: claim a chunk, do it, and again. RQ, the thread and `importer run` all call this."""

import time
from collections.abc import Callable

from sqlalchemy import Connection

from importer.schema.problems import SetupError
from importer.steps import follow_up, process, stage, undo
from importer.steps.advance import advance
from importer.steps.run import EndedTransaction, Run
from importer.steps.shift import Caller, Shift, UploadFailed, Yielded
from importer.steps.site import Site, log, log_failure
from importer.steps.sweep import slots
from importer.store import chunks, dialect, history, lifecycle, uploads
from importer.store import rows as row_store
from importer.store.chunks import Claim, ClaimLost

STEPS: dict[str, Callable[[Shift], None]] = {
    "stage": stage.stage,
    "import": process.import_chunk,
    "link": follow_up.link,
    "announce": follow_up.announce,
    "restore": undo.restore,
    "delete": undo.delete,
    "tidy": undo.tidy,
}
MOST_LOSSES = 5  # of a chunk that cannot be narrowed, with no progress between them
MOST_STUMBLES = 30
_PATIENCE_SECONDS = 30
_UNEXPECTED = "The application met an error. Nothing is lost: retry once whoever runs it has seen its log."
_KILLS_WORKERS = "This step stopped its worker several times running, perhaps for want of memory."


def work(site: Site, upload_id: int, caller: Caller) -> bool:
    """Do the upload's chunks until none is due. Returns True if it stopped early, to yield its turn."""
    upload = uploads.find(site.connection, upload_id)
    if upload is None or upload.resource not in site.resources:
        return False
    try:
        shift = Shift(Run(site, upload), caller)
    except SetupError as error:
        log_failure(upload_id, "cannot start", error)
        with site.writing() as connection:
            _fail(connection, upload_id, _UNEXPECTED)
        return False
    while not caller.stopping():
        claim = _next_claim(shift)
        if claim is None:
            return False
        _perform(shift, claim)
        if shift.should_yield():  # never before some work, or two jobs could hand the turn to and fro
            break
    return True


def _next_claim(shift: Shift) -> Claim | None:
    """Claims are made under the upload's row lock, or racing workers would pass its concurrency."""
    run, site = shift.run, shift.site
    with site.writing() as connection:
        dialect.guard_work(connection, site.settings.lease_seconds)
        upload = uploads.find(connection, run.upload.id, lock=True)
        if upload is None or upload.purged_at:
            return None
        run.upload, passes = upload, upload.pass_number
        chunks.free_expired(connection, upload.id)
        kind = advance(run)
        free = slots(site, run.upload) - chunks.running(connection, upload.id)
        claims = (
            chunks.claim(connection, upload.id, each, shift.caller.name, site.settings.lease_seconds)
            for each in ("announce", kind)
            if each and free > 0
        )
        claim = next(filter(None, claims), None)
    if claim and free > 1 and run.upload.pass_number > passes:
        site.listener.wake(upload.id, free - 1)
    return claim


def _perform(shift: Shift, claim: Claim) -> None:
    run, site = shift.run, shift.site
    try:
        if claim.lost >= MOST_LOSSES and (claim.kind != "import" or run.resource.atomic):
            raise UploadFailed(_KILLS_WORKERS)
        with shift.holding(claim), run.as_step():
            STEPS[claim.kind](shift)
    except Exception as error:
        site.session().close()
        _give_back(shift, claim, error)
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


def _give_back(shift: Shift, claim: Claim, error: Exception) -> None:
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
        said = str(error) if isinstance(error, UploadFailed | EndedTransaction) else _UNEXPECTED
        if _fail(connection, upload.id, said) and isinstance(error, UploadFailed) and error.number:
            blamed = (error.number, "failed", 1, history.storable(error.reason or ""))
            row_store.update(connection, upload.id, ["outcome", "attempts", "error"], [blamed])
            uploads.change(connection, upload.id, failed=1)


def _fail(connection: Connection, upload_id: int, message: str) -> bool:
    upload = uploads.find(connection, upload_id, lock=True)
    if upload is None:
        return False
    step = "undo" if upload.status == "undoing" else "import" if upload.accepted_at else "staging"
    return lifecycle.move(connection, upload_id, "fail", message=message, failed_step=step)
