"""Make sure, as a row is imported, that what the host's functions made of its stored record still holds."""

from collections.abc import Mapping, Sequence

from importer.db.row_types import RowToImport
from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.pipeline.convert import parsed_digests
from importer.pipeline.stored_records import StoredRecords, checksum_of
from importer.pipeline.transform import run_host_check
from importer.resources.resource import Row
from importer.targets.records import Record
from importer.uploads.context import UploadContext

_RECORD_EDITED = Problem(
    "record_edited",
    Message("This row's values were computed from a record that someone else edited after the review."),
)


def recheck_stored(
    ctx: UploadContext,
    staged: Sequence[RowToImport],
    rows: Sequence[Row],
    matches: Mapping[int, Sequence[Record]],
) -> None:
    """Block each update whose `transform` or `check` read a record that has since changed for the worse.

    `rows` are the converted `staged` rows, and `matches` holds their locked records, by position. A row
    stands if the transform gives the values that Review showed, and the check passes it again.
    """
    if not (ctx.resource.transform or ctx.resource.check):
        return
    read = {
        position: records
        for position, records in matches.items()
        if staged[position].plan == "update" and staged[position].checksum is not None
    }
    stored = StoredRecords(ctx, read, lock=True)
    edited = []
    for position in read:
        row, now = rows[position], checksum_of(ctx, stored.get(position))
        # The transform ran before the record was locked, so the record may have changed since then too.
        if row.read_stored and checksum_of(ctx, row.stored) != now:
            row.problems += (_RECORD_EDITED,)
        elif staged[position].checksum != now:
            edited.append(position)
    for position, digest in zip(
        edited, parsed_digests(ctx, [rows[position] for position in edited]), strict=True
    ):
        if staged[position].parsed not in (None, digest):
            rows[position].problems += (_RECORD_EDITED,)
    run_host_check(ctx, [rows[position] for position in edited], dict(enumerate(read[at] for at in edited)))
