"""An upload in words and figures, the same for a page, the API and the command line."""

from collections.abc import Iterable
from typing import Any

from importer.reading import read_as
from importer.schema.mapping import Question
from importer.steps.runtime.services import Site
from importer.store import uploads
from importer.store.upload_state import OUTCOMES, VERDICTS, Upload

_MESSAGES = {
    "pending": "Waiting for the file.",
    "uploading": "Storing the file.",
    "uploaded": "Waiting for a worker to read the file.",
    "staging": "Reading and checking the rows.",
    "accepted": "Waiting for a worker to start the import.",
    "processing": "Importing.",
    "pausing": "Pausing, once the rows in hand are imported.",
    "paused": "Paused. The rows imported so far stay.",
    "cancelling": "Cancelling, once the rows in hand are imported.",
    "undoing": "Undoing the import.",
}
# What settles each kind of question, as a flag's name and its argument.
_ANSWERS = {
    "map": "COLUMN=FIELD",
    "fixed": "FIELD=VALUE",
    "sheet": "NAME",
    "header_row": "NUMBER",
    "delimiter": "CHARACTER",
    "encoding": "NAME",
    "date_order": "dmy|mdy",
    "decimal": "point|comma",
}


def message(upload: Upload, channel: str = "page") -> str:
    counts = upload.counts
    if upload.status == "mapping":
        return " ".join(_with_answer(question, channel) for question in upload.questions)
    if upload.status == "staged":
        return f"Ready to review: {_listed(counts, VERDICTS)}."
    if upload.status == "undone":
        return f"Undone: {upload.deleted:,} deleted, {upload.restored:,} restored, {upload.kept:,} kept."
    if upload.status not in ("processed", "cancelled"):
        return upload.message or _MESSAGES[upload.status]
    if not upload.accepted_at:
        return f"Discarded. Nothing was imported. {upload.message}".strip()
    said = "Finished" if upload.status == "processed" else "Cancelled"
    outcomes = _listed(counts, [name for name in OUTCOMES if counts[name]])
    return f"{said}: {outcomes}. {upload.message}".strip()


def _listed(counts: dict[str, int], names: Iterable[str]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in names)


def _with_answer(question: Question, channel: str) -> str:
    option, argument = question.option, _ANSWERS[question.option]
    if option == "map" and question.field:
        argument = f"COLUMN={question.field}"
    if channel == "command":
        return f"{question.message} Settle it with --{option.replace('_', '-')} {argument}."
    return (
        question.message
        if channel == "page"
        else f"{question.message} Settle it with the parameter {option}: {argument}."
    )


def how_it_was_read(upload: Upload) -> str:
    layout = upload.layout
    if layout is None:
        return ""
    remembered = (
        " The columns were matched as confirmed for an earlier file."
        if upload.mapping.from_memory and not upload.reading.confirmed
        else ""
    )
    return f"Read as {read_as(layout)}; the header is row {layout.header_row}.{remembered}"


def fields_without_column(site: Site, upload: Upload) -> list[str]:
    return [
        field.label
        for name, field in site.binding(upload.resource).fields.items()
        if name not in upload.mapping.fed
    ]


def notices(site: Site, upload: Upload) -> list[str]:
    said = list(upload.notices)
    if upload.status == "staged" and (earlier := uploads.earlier_import_of(site.connection, upload)):
        when = earlier.accepted_at or earlier.created_at
        said.insert(
            0,
            f"This very file was imported before, on {when:%Y-%m-%d at %H:%M} UTC, by {earlier.owner_name}.",
        )
    return said


def summary(site: Site, upload: Upload, channel: str) -> dict[str, Any]:
    return {
        "id": upload.id,
        "resource": upload.resource,
        "status": upload.status,
        "revision": upload.revision,
        "message": message(upload, channel),
        "notices": notices(site, upload),
        "counts": upload.counts,
        "mode": upload.mode,
        "filename": upload.filename,
        "comment": upload.comment,
        "owner": upload.owner_name,
        "created_at": upload.created_at.isoformat(),
        "columns": upload.headers,
        "planned": {name: upload.tally.count(name) for name in ("create", "update", "unchanged", "left_out")},
        "undo": {"deleted": upload.deleted, "restored": upload.restored, "kept": upload.kept},
    }


def refusal_summary(resource: str | None, said: str) -> dict[str, Any]:
    """For a file that was refused before it became an upload."""
    counts = dict.fromkeys(("total", "valid", "invalid", "duplicate", *OUTCOMES), 0)
    return {
        "id": None,
        "resource": resource,
        "status": "failed",
        "revision": 0,
        "message": said,
        "notices": [],
        "counts": counts,
    }
