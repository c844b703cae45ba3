"""Decide from an upload's status and chunks what the upload does next.

Any code that holds the upload's row lock may call `advance`, any number of times. A worker calls it before
each claim, so a crash just after a commit loses no step.
"""

from typing import NamedTuple

from importer.db import rows as row_store
from importer.db.backends import has_one_connection
from importer.db.row_types import WAITING
from importer.i18n.messages import Message
from importer.parents import queries as parent_queries
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.targets.write_checks import counts_records
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import transition
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.chunks import OpenChunks
from importer.worker.leases import backoff_delay

STAGING_KINDS = ("validate", "stage")  # a `stage` chunk that is running may add `validate` chunks beside it
IMPORT_KINDS = ("similar", "import", "link", "retire")
UNDO_KINDS = ("restore", "delete", "parents", "reinstate", "tidy")
# The kinds of chunk that each status lets run. One kind starts only when the kind before it is done.
PHASES = {
    "uploaded": STAGING_KINDS,
    "staging": STAGING_KINDS,
    "processing": IMPORT_KINDS,
    "cancelling": IMPORT_KINDS,
    "undoing": ("announce", *UNDO_KINDS),
}
LONGEST_BACKOFF = 300


class OpenWork(NamedTuple):
    """An upload's unfinished chunks, and the kind among them that may run now."""

    kind: str | None
    chunks: OpenChunks


def advance(ctx: UploadContext) -> OpenWork:
    """Make every status transition that is due, and return the work that remains."""
    connection, upload_id = ctx.connection, ctx.upload.id

    def change_status(name: str, message: str = "") -> None:
        transition(connection, upload_id, name, message=message)
        ctx.upload = ctx.services.load_upload(upload_id)

    if ctx.upload.status == "uploaded":
        change_status("stage")
    if ctx.upload.status == "accepted" and not ctx.upload.pass_number and revisions.needs_new_review(ctx):
        revisions.return_to_review(ctx, connection, None)
        ctx.upload = ctx.services.load_upload(upload_id)
    if just_accepted := ctx.upload.status == "accepted":
        change_status("start")
    status = ctx.upload.status
    if status in ("cancelling", "cancelled", "undoing", "undone"):
        unwanted = ("import", "retire") if status == "cancelling" else (*STAGING_KINDS, *IMPORT_KINDS)
        chunks.change_state(connection, upload_id, unwanted, "waiting", "dropped")
    unfinished = chunks.count_open(connection, upload_id)
    if status == "processing" and not unfinished.has("import") and _plan_pass(ctx, at_once=just_accepted):
        unfinished = chunks.count_open(connection, upload_id)
    if status == "pausing" and not unfinished.running:
        change_status("finish_pausing")
    # An undo waits for the import's `after_commit` calls before it begins, but not for its own `after_undo`.
    phases = UNDO_KINDS if status == "undoing" and ctx.upload.done else PHASES.get(status, ())
    kind = next(filter(unfinished.has, phases), None)
    if kind == "import" and _waits_for_other_parts(ctx):
        return OpenWork(None, unfinished)
    if kind is None and status in ("processing", "cancelling", "undoing") and not unfinished.has("announce"):
        committed = ctx.resource.atomic and chunks.exist(connection, upload_id, ["done"], ["import"])
        if status == "undoing":
            change_status("finish_undoing", _final_message(ctx))
        elif status == "cancelling" and not committed:
            change_status("finish_cancelling")
        else:
            change_status("finish", _final_message(ctx))
    return OpenWork(kind, unfinished)


def work_in_progress(ctx: UploadContext) -> OpenWork:
    """Do as `advance` without making any transition, while staging or importing goes on."""
    phases = PHASES[ctx.upload.status] if ctx.upload.status in ("staging", "processing") else ()
    unfinished = chunks.count_open(ctx.connection, ctx.upload.id)
    return OpenWork(next(filter(unfinished.has, phases), None), unfinished)


def _waits_for_other_parts(ctx: UploadContext) -> bool:
    """Say whether a part of an atomic bundle must leave its import chunk alone.

    The first part's chunk imports all parts, once each has looked for near-duplicates again.
    """
    connection, upload = ctx.connection, ctx.upload
    if not ctx.is_in_atomic_bundle:
        return False
    return any(
        chunks.exist(
            connection,
            part.id,
            ["waiting", "running", "failed"],
            ["similar", "import"] if part.id < upload.id else ["similar"],
        )
        for part in upload_queries.parts_of(connection, upload.whole_id)
    )


def _plan_pass(ctx: UploadContext, at_once: bool) -> bool:
    """Add the chunks of the import's next pass, and say whether there is such a pass.

    The first pass takes every row, and later passes retry the rows that are waiting.
    """
    upload, connection = ctx.upload, ctx.connection
    pass_number = upload.pass_number + 1
    if pass_number > 1 and not row_store.any_with_outcome(connection, upload.id, WAITING):
        return False
    planner = parent_queries.spans_to_import if upload.has_parents else row_store.spans_to_import
    spans = planner(connection, upload.id, pass_number, ctx.chunk_size)
    if spans and _must_run_in_order(ctx):
        # One chunk, which takes its share and adds a chunk for the rest.
        spans = [(spans[0][0], spans[-1][1])]
    removes = upload.missing or upload.tally.count("remove")
    if ctx.resource.atomic and (spans or removes):
        spans = [(spans[0][0], spans[-1][1]) if spans else (0, 0)]
    elif removes and (pass_number == 1 or (upload.has_parents and upload.spared)):
        # A parent record that failed kept its missing lines. If a retry imports it, they are retired after
        # all.
        task = {"again": True} if pass_number > 1 else {}
        missing_spans = sync_queries.spans(connection, upload.id, ctx.chunk_size)
        chunks.add(connection, upload.id, "retire", [(first, last, task) for first, last, _ in missing_spans])
    if pass_number == 1 and ctx.resource.similar and upload.tally.count("create"):
        chunks.add(connection, upload.id, "similar", [(0, 0, {})])
    retries = (pass_number - 2) % ctx.max_attempts
    # A tree's rows waited only for their parent rows.
    at_once = at_once or pass_number == 1 or bool(ctx.binding.tree_lookups)
    delay = 0 if at_once else backoff_delay(ctx.settings.backoff_seconds, retries, LONGEST_BACKOFF)
    chunks.add(
        connection, upload.id, "import", [(*span, {}) for span in spans], pass_number=pass_number, delay=delay
    )
    upload_queries.change(connection, upload.id, pass_number=pass_number)
    upload.pass_number = pass_number
    return True


def _must_run_in_order(ctx: UploadContext) -> bool:
    """Say whether chunks must run one after another, in row order.

    They must if a row needs a unique value that an earlier row frees. They also do if each chunk's writes are
    checked by counting the table's records, since such chunks cannot overlap anyway.
    """
    return ctx.upload.tally.in_order or bool(ctx.target and counts_records(ctx.target.records))


def _final_message(ctx: UploadContext) -> str:
    """Return the message for an upload whose `after_commit` or `after_undo` hook failed, or else ""."""
    if not chunks.exist(ctx.connection, ctx.upload.id, ["failed"], ["announce"]):
        return ""
    if ctx.upload.status == "undoing":
        return Message("The application's follow-up failed for some of these records. Retry runs it again.")
    return Message(
        "The rows are imported, but the application's follow-up failed for some. Retry runs it again."
    )


def concurrency_limit(services: Services, upload: Upload) -> int:
    """Return how many of the upload's chunks may run at once."""
    most = services.resources[upload.resource].concurrency
    if upload.status == "staging":  # validating only reads, so it can be shared even where writers take turns
        return 1 if has_one_connection(services.engine) else most
    if not services.backend.allows_concurrent_writers or upload.status == "undoing" or upload.tally.in_order:
        return 1
    return min(upload.concurrency or most, most)
