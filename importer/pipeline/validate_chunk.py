"""Validate a batch of stored rows as a chunk of its own, so that staging spreads over every worker.

`pipeline.stage` adds these chunks, and waits for them. Each row is validated alone, and the task holds all
that the earlier rows have shown about the columns. So the verdicts do not depend on which worker runs a
chunk, or when.
"""

from typing import Any, Required, TypedDict, cast

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.pipeline.row_rules import validate_under_rules
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.worker import chunks
from importer.worker.leases import ClaimLost
from importer.worker.session import WorkerSession


class ValidateTask(TypedDict, total=False):
    """The stored `task` of a `validate` chunk."""

    revision: Required[int]  # of the upload; the chunk is dropped if the upload moves on to another revision
    # While the file is still being read, these stand in for the mapping's own.
    conventions: dict[str, str | None]
    findings: dict[str, dict[str, Any]]
    loosen: list[int]  # the chunk validates nothing, and only takes these rows out of their blocks


def validate_chunk(worker: WorkerSession) -> None:
    """Validate one batch of the claimed span, and leave any further rows to a new chunk."""
    ctx, claim = worker.ctx, worker.claim
    upload, task = ctx.upload, cast(ValidateTask, claim.task)
    if task["revision"] != upload.revision:
        raise ClaimLost
    if "loosen" in task:
        with worker.transaction() as connection:
            row_store.loosen(connection, upload.id, task["loosen"])
            chunks.close(connection, claim)
            save_progress(connection, upload.id, task["revision"], 0)
        return
    upload.mapping.findings = task.get("findings", upload.mapping.findings)
    numbers, lines = row_store.lines_between(
        ctx.connection, upload.id, claim.first_row, claim.last_row, ctx.batch_rows
    )
    validated = validate_under_rules(ctx, numbers, lines, task.get("conventions"))
    changes = revisions.changes_if_deployment_differs(ctx)
    with worker.transaction() as connection:
        row_store.save_validations(connection, upload.id, numbers, *validated)
        if numbers[-1] < claim.last_row:  # the batch size has been lowered since this chunk was added
            chunks.cut_short(connection, claim, numbers[-1])
        chunks.close(connection, claim)
        save_progress(connection, upload.id, task["revision"], len(numbers), **changes)


def save_progress(
    connection: Connection, upload_id: int, revision: int, validated: int, **values: Any
) -> None:
    """Count `validated` more rows as done, and set these columns of the upload.

    Raise `ClaimLost`, and so roll back, if the upload has moved to another status or revision.
    """
    is_current = (upload_queries.in_status("staging"), upload_queries.at_revision(revision))
    values = {"done": upload_queries.increased("done", validated)} | values
    if not upload_queries.change(connection, upload_id, *is_current, **values):
        raise ClaimLost
