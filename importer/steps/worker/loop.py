"""Working on an upload: claim a chunk, do it, and again. RQ, the thread and `importer run` all call this."""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection

from importer.errors import SetupError
from importer.logs import log, log_failure
from importer.messages import Message
from importer.steps.importing import after_commit, linking, retiring
from importer.steps.importing import step as importing
from importer.steps.runtime.lease import Caller, Shift, UploadFailed
from importer.steps.runtime.planning import advance, slots
from importer.steps.runtime.services import Site
from importer.steps.runtime.upload_work import Run
from importer.steps.staging import step as staging
from importer.steps.undoing import step as undoing
from importer.steps.worker.failures import (
    UNEXPECTED,
    fail_upload,
    give_back,
)
from importer.store import chunks, uploads
from importer.store.backends import backend_of
from importer.store.chunks import Claim
from importer.store.documents import UnreadableDocument

STEPS: dict[str, Callable[[Shift], None]] = {
    "stage": staging.stage,
    "import": importing.import_chunk,
    "link": linking.link,
    "retire": retiring.retire,
    "announce": after_commit.announce,
    "restore": undoing.restore,
    "delete": undoing.delete,
    "reinstate": undoing.reinstate,
    "tidy": undoing.tidy,
    "parents": undoing.take_back_parents,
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
    upload = uploads.find(site.connection, upload_id)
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
        upload = uploads.find(connection, run.upload.id, lock=True)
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
        uploads.change(connection, upload.id, started_at=now, done=done, done_at_start=done)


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
