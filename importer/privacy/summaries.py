"""Keep sensitive values out of an upload's totals and its summary, which anybody who sees it can read."""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from importer.db import problems
from importer.db import rows as row_store
from importer.db.row_types import StagedRow, current_cells
from importer.fields.problems import Problem
from importer.privacy.masks import Secrets
from importer.privacy.sensitive import SensitiveParts
from importer.services import Services
from importer.uploads.context import UploadContext
from importer.uploads.upload import ProblemGroup, Tally, Upload


def secrets_of_row(parts: SensitiveParts, row: StagedRow) -> Secrets:
    """Collect the sensitive values that a sentence about this row might quote."""
    lines = [current_cells(row.cells, edits) for edits in {None, row.edits}]
    return parts.secrets(lines, orjson.loads(row.changes or "{}"))


def message_of_cause(group: ProblemGroup, problems: Sequence[Problem]) -> str:
    """Return the message of the row's first problem that has the group's cause, or else the group's own."""
    cause = (group.field, group.code, group.warning)
    same = (problem for problem in problems if (problem.field, problem.code, problem.warning) == cause)
    return next((problem.message for problem in same), group.message)


def remove_values_from_tally(ctx: UploadContext, tally: Tally) -> None:
    """Take the sensitive values out of a tally's column summaries, and out of its groups' sentences.

    A group keeps its `value`, by which a fix finds its rows, until the upload is scrubbed.
    """
    if not (parts := SensitiveParts(ctx.upload, ctx.binding)):
        return
    for name in parts.fields & tally.columns.keys():
        tally.columns[name]["common"] = []
    numbers = list({group.first for group in tally.groups})
    rows = {row.number: row for row in row_store.rows_by_number(ctx.connection, ctx.upload.id, numbers)}
    by_row = problems.problems_of_rows(ctx.connection, ctx.upload.id, numbers)
    for position, group in enumerate(tally.groups):
        # A group of various values may quote any of its rows. Only its first row's values are at hand.
        message = (
            message_of_cause(group, by_row.get(group.first, ())) if group.value is None else group.message
        )
        secrets = secrets_of_row(parts, rows[group.first]) if group.first in rows else Secrets(())
        tally.groups[position] = parts.group(replace(group, message=message), secrets)


def for_summary(services: Services, upload: Upload) -> Upload:
    """Return an upload as its summary may describe it. A summary ends up in logs, so no one is excepted."""
    if upload.resource not in services.resources or not (
        upload.notices
        or upload.questions
        or upload.message
        or upload.tally.groups
        or upload.tally.kept_parents
    ):
        return upload
    parts = SensitiveParts(upload, services.binding_for_upload(upload))
    return parts.upload_without_values() if parts else upload
