"""Start an undo, or another one for the records that the last one kept."""

from dataclasses import replace
from typing import TypedDict

from sqlalchemy import Connection

from importer.sync import queries as sync_queries
from importer.undo import log as undo_logs
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import can_transition, transition
from importer.uploads.upload import Upload
from importer.worker import chunks


class UndoTask(TypedDict, total=False):
    """The stored `task` of a restore, delete or parents chunk."""

    undo_log: int  # the id of the log to take back
    again: bool  # the undo is repeated, so try only the records that were kept
    with_lines: bool  # a first undo with parents: this chunk takes back their lines too


def can_undo(upload: Upload) -> bool:
    """Say whether the upload's state allows an undo. An undo that kept any record can be run again."""
    if can_transition("undo_again", upload.status):
        return bool(upload.kept or upload.parents_kept)
    return can_transition("undo", upload.status)


def after_undo_failed(connection: Connection, upload: Upload) -> bool:
    """Say whether an undo finished although `after_undo` failed, so that Retry can call it again."""
    return upload.status == "undone" and chunks.exist(connection, upload.id, ["failed"], ["announce"])


def plan_undo(ctx: UploadContext) -> None:
    """Add the chunks of an undo. `undo.steps` runs them."""
    connection, upload = ctx.connection, ctx.upload
    again = upload.status == "undone"
    logs = undo_logs.list_summaries(connection, upload.id)
    task = UndoTask(again=True) if again else UndoTask(with_lines=True) if upload.has_parents else UndoTask()
    spans = [(log, (log.first_row, log.last_row, dict(UndoTask(undo_log=log.id) | task))) for log in logs]
    if upload.has_parents:
        chunks.add(connection, upload.id, "parents", [span for _, span in spans])
    else:
        chunks.add(connection, upload.id, "restore", [span for log, span in spans if log.updated])
        chunks.add(connection, upload.id, "delete", [span for log, span in spans if log.created])
    if upload.retired:
        chunks.add(
            connection, upload.id, "reinstate", sync_queries.spans(connection, upload.id, ctx.chunk_size)
        )
    chunks.add(connection, upload.id, "tidy", [(0, 0, {})])


def start_undo(ctx: UploadContext, by: str) -> None:
    """Plan the undo, and move the upload to `undoing`."""
    connection, upload = ctx.connection, ctx.upload
    if not upload.is_bundle:  # its parts have the chunks
        plan_undo(ctx)
    if not can_transition("undo_again", upload.status):
        # `after_commit` must not be called later for records that this undo takes back.
        chunks.change_state(connection, upload.id, ["announce"], "failed", "dropped")
        transition(
            connection, upload.id, "undo", by=by, done=0, goal=upload.records_written, failed_step=None
        )
        return
    chunks.change_state(connection, upload.id, ["announce"], "failed", "waiting")
    upload_queries.change(
        connection,
        upload.id,
        kept=upload.kept - sync_queries.mark_kept_as_retired(connection, upload.id),
        tally=replace(upload.tally, kept_parents=[]),
    )
    transition(connection, upload.id, "undo_again", by=by, done=0, goal=upload.kept)
