"""Say why an undo kept records, for the command `undo`."""

from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.services import Services
from importer.sync import missing_records
from importer.sync.queries import KEPT
from importer.uploads.queries import parts_of
from importer.uploads.upload import Upload

_MOST_LINES = 10


def why_kept(services: Services, upload: Upload) -> list[str]:
    """List the first few records that undo kept, each with its reason."""
    if upload.purged_at or upload.resource not in services.resources:
        return []
    if upload.is_bundle:
        parts = parts_of(services.connection, upload.id)
        return [f"{part.part}: {line}" for part in parts for line in why_kept(services, part)]
    rows = shown_rows.page(services, upload, Selection("kept"), after=0, limit=_MOST_LINES).rows
    lines = [f"Row {upload.file_row(row.number)} is kept. {row.kept_because}" for row in rows]
    for record in missing_records.page(services, upload, 0, _MOST_LINES - len(lines), [KEPT]):
        name = ", ".join(filter(None, record.values.values())) or f"Missing record {record.number}"
        lines.append(f"{name} is not brought back. {record.reason}")
    if (unlisted := upload.kept - len(lines)) > 0:
        lines.append(f"{unlisted:,} more kept. The upload's page lists every reason.")
    return [*lines, *upload.tally.kept_parents]
