"""Whether an upload in review may be accepted, and accepting it."""

from typing import Any

from sqlalchemy import Connection

from importer.messages import counted
from importer.schema.context import Actor
from importer.steps.runtime.services import Site
from importer.store import uploads
from importer.store.backends import backend_of
from importer.store.lifecycle import move
from importer.store.upload_state import Upload


def why_not_accept(site: Site, upload: Upload, allow_invalid: bool) -> str | None:
    invalid, resource = upload.tally.count("invalid"), site.resources[upload.resource]
    if not invalid or (allow_invalid and resource.allow_invalid):
        return None
    if not resource.allow_invalid:
        return counted(
            invalid,
            "{count:,} row is invalid, and {label} takes a file only when every row is valid.",
            "{count:,} rows are invalid, and {label} takes a file only when every row is valid.",
            label=resource.label,
        )
    return counted(
        invalid,
        "{count:,} row is invalid. Mend it, or choose to import the valid rows alone.",
        "{count:,} rows are invalid. Mend them, or choose to import the valid rows alone.",
    )


def accept_unseen(site: Site, connection: Connection, upload: Upload) -> None:
    """For an upload whose sender accepted it in advance. After any change, a person decides."""
    uploads.change(connection, upload.id, auto_accept=None)
    if why_not_accept(site, upload, upload.auto_accept == "partial") is None:
        start_import(connection, upload, upload.actor)


def start_import(connection: Connection, upload: Upload, actor: Actor, **tuned: Any) -> None:
    progress: dict[str, Any] = {"done": upload.passed_over, "goal": upload.total}
    move(
        connection,
        upload.id,
        "accept",
        by=actor.name,
        accepted_at=backend_of(connection).moment(),
        **progress | tuned,
    )
