"""An upload in words and figures, the same for a page, the API and the command line."""

from typing import Any

from importer.messages import Message, joined
from importer.reading import read_as
from importer.schema.mapping import column_title
from importer.steps.reports.problem_sentences import sentence
from importer.steps.reports.status_message import message
from importer.steps.runtime.acceptance import why_it_waits
from importer.steps.runtime.services import Site
from importer.store import uploads
from importer.store.upload_state import OUTCOMES, Upload


def how_it_was_read(upload: Upload) -> str:
    layout = upload.layout
    if layout is None:
        return ""
    if layout.headerless:
        said = [Message("Read as {way}, with no header.", way=read_as(layout))]
    elif layout.format == "json":
        said = [Message("Read as {way}; the keys are the header.", way=read_as(layout))]
    else:
        said = [
            Message("Read as {way}; the header is row {row}.", way=read_as(layout), row=layout.header_row)
        ]
    return joined(said)


def fields_without_column(site: Site, upload: Upload) -> list[str]:
    """Less those that a transform may fill."""
    binding = site.binding_of(upload)
    return [
        field.label
        for name, field in binding.fields.items()
        if name not in upload.mapping.fed and (field.is_virtual or not binding.resource.transform)
    ]


def unknown_columns(upload: Upload) -> list[str]:
    """Those that are left out though neither a person nor the profile said so."""
    return [column_title(upload.headers, column) for column in upload.mapping.unknown]


def notices(site: Site, upload: Upload) -> list[str]:
    said = list(upload.notices)
    if upload.choices.sync and upload.is_corrections:
        said.append(Message("These are corrected rows of an earlier file, so no record is retired."))
    if upload.status == "staged" and (earlier := uploads.earlier_import_of(site.connection, upload)):
        when = earlier.accepted_at or earlier.created_at
        said.insert(
            0,
            Message(
                "This very file was imported before, on {day} at {time} UTC, by {name}.",
                day=when.date(),
                time=f"{when:%H:%M}",
                name=earlier.owner_name,
            ),
        )
    return said


def warnings(site: Site, upload: Upload) -> list[dict[str, Any]]:
    """List the problems that do not stop their rows, grouped by cause."""
    is_declared = upload.resource in site.resources
    return [
        {
            "message": sentence(site, upload, group) if is_declared else group.message,
            "count": group.count,
            "first_row": group.first,
        }
        for group in upload.tally.groups
        if group.warning
    ]


def summary(site: Site, upload: Upload, channel: str) -> dict[str, Any]:
    is_declared = upload.resource in site.resources
    return {
        "id": upload.id,
        "resource": upload.resource,
        "status": upload.status,
        "revision": upload.revision,
        "message": joined([message(upload, channel), why_it_waits(site, upload) if is_declared else None]),
        "notices": notices(site, upload),
        "warnings": warnings(site, upload),
        "counts": upload.counts,
        "mode": upload.mode,
        "filename": upload.filename,
        "comment": upload.comment,
        "owner": upload.owner_name,
        "created_at": upload.created_at.isoformat(),
        "deleted_by": upload.deleted_by,
        "columns": upload.headers,
        "feed": upload.feed,
        "sent_back": upload.returned,
        "profile": upload.mapping.profile or None,
        "unknown_columns": unknown_columns(upload),
        "planned": {name: upload.tally.count(name) for name in ("create", "update", "unchanged", "left_out")},
        "undo": {"deleted": upload.deleted, "restored": upload.restored, "kept": upload.kept},
        "sync": upload.tally.missing is not None if upload.total else upload.choices.sync,
        "missing": {"found": upload.missing, "retired": upload.retired},
        "parents": _parents(upload),
    }


def _parents(upload: Upload) -> dict[str, Any] | None:
    if (planned := upload.tally.parents) is None:
        return None
    done = ("created", "updated", "deleted", "restored", "kept")
    return {"planned": planned, "kept_because": upload.tally.kept_parents} | {
        name: getattr(upload, f"parents_{name}") for name in done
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
        "warnings": [],
        "counts": counts,
        "missing": {"found": 0, "retired": 0},
    }
