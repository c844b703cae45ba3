"""Find the upload that an error report came from, when the report is uploaded like any other file."""

from collections.abc import Sequence
from dataclasses import replace

import orjson

from importer.db import rows as row_store
from importer.db.row_types import PAST_LAST_ROW, REJECTED, StagedRow
from importer.formats import Layout
from importer.formats.cells import Cell, text_of
from importer.formats.table import Table
from importer.mapping.options import UploadOptions
from importer.profiles.matching import ProfileMatch
from importer.profiles.profile import Profile, signatures
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext

_RECENT_UPLOADS = 50
_NOT_IMPORTED = {"invalid", "failed", "left out"}  # as a report's `import_status` has them


def find_corrected_upload(ctx: UploadContext, table: Table) -> int | None:
    """Return the id of the recent upload whose rows are most like the report's first rows.

    A report gives each row's number in its upload, and a correction changes only a few of a row's cells. If
    several uploads fit equally well, the newest is taken. Call this before reading any of `table.rows`, since
    reading a row takes the report's own cells out of it.
    """
    upload, reported = ctx.upload, _first_rows(table)
    recent = upload_queries.newest(
        ctx.connection,
        before=upload.id,
        limit=_RECENT_UPLOADS,
        resource=upload.resource,
        tenant=upload.tenant,
    )
    best, best_likeness = None, 0
    for earlier in recent if reported else ():
        if set(earlier.headers).isdisjoint(table.layout.headers):
            continue
        per_row = earlier.mapping.numbers_per_row
        numbers = [number * per_row + index for number in reported for index in range(per_row)]
        by_file_row: dict[int, int] = {}
        for row in row_store.rows_by_number(
            ctx.connection, earlier.id, [n for n in numbers if n < PAST_LAST_ROW]
        ):
            number = earlier.file_row(row.number)
            by_file_row[number] = max(by_file_row.get(number, 0), _likeness(reported[number], row))
        likeness = sum(by_file_row.values())
        if likeness > best_likeness:
            best, best_likeness = earlier.id, likeness
    return best


def with_corrected_rules(ctx: UploadContext, layout: Layout, profile_match: ProfileMatch) -> UploadOptions:
    """Return an upload's options. For an error report with no row rules, add those of its first upload.

    Without them, a row that was to remove its record would be imported.
    """
    upload, reading = ctx.upload, ctx.upload.reading
    has_rules = reading.rule_columns or reading.complete or profile_match.profile.rule_columns
    if layout.written_by_us != "report" or upload.parent_id is None or has_rules:
        return reading
    if (first := upload_queries.find(ctx.connection, upload.parent_id)) is None:
        return reading
    profile = Profile(headers=first.headers, **first.mapping.rules_as_options(signatures(first.headers)))
    profile = profile.limited_to_fields(ctx.binding.fields)
    names = {column: f"#{index + 1}" for column, index in profile.positions_in(layout.headers).items()}
    return replace(reading, **profile.rules_with_columns_renamed(names))


def _first_rows(table: Table) -> dict[int, set[str]]:
    """Return the texts of the report's first rows, by `import_row`, which is the first cell of each."""
    rows = [cells for number, cells in table.top if number > table.layout.header_row and cells]
    numbers = [text_of(cells[0]).strip() for cells in rows]
    return {
        int(number): _texts(cells[1:])
        for number, cells in zip(numbers, rows, strict=True)
        if number.isdecimal() and len(number) < 10
    }


def _likeness(reported: set[str], stored: StagedRow) -> int:
    """Count the cells that are the same. A row that was bad in both counts as one more."""
    same = len(reported & _texts(orjson.loads(stored.cells)))
    if reported.isdisjoint(_NOT_IMPORTED):
        return same
    was_bad = stored.bucket in ("invalid", "left_out") or stored.outcome in ("failed", REJECTED)
    # A row that has edits may have been mended in Review after the report was downloaded.
    return same + 1 if was_bad or stored.edits else 0


def _texts(cells: Sequence[Cell]) -> set[str]:
    return {text_of(cell).strip() for cell in cells} - {""}
