"""Whether an upload in review may be accepted, and accepting it."""

from typing import Any

from sqlalchemy import Connection

from importer.errors import Refused
from importer.messages import Message, counted
from importer.schema.context import Actor
from importer.steps.runtime import learning
from importer.steps.runtime.services import Site
from importer.store import uploads
from importer.store.backends import backend_of
from importer.store.lifecycle import move
from importer.store.upload_state import Upload


def objection(site: Site, upload: Upload, allow_invalid: bool, allow_missing: bool = False) -> Refused | None:
    """Its `field` is the option that would overrule it, if any would."""
    if reason := why_none_can_be_missed(upload):
        return Refused(reason)
    if reason := _invalid(site, upload, allow_invalid):
        return Refused(reason, "allow_invalid" if site.resources[upload.resource].allow_invalid else "")
    if not allow_missing and (reason := too_many_missing(site, upload)):
        return Refused(reason, "allow_missing")
    return None


def why_none_can_be_missed(upload: Upload) -> str | None:
    if not (upload.tally.missing and upload.tally.missing.keyless):
        return None
    return counted(
        upload.tally.missing.keyless,
        "The key of row {first} cannot be read, so nobody can tell which records are missing. "
        "Mend that row, or leave it out.",
        "The keys of {count:,} rows, from row {first}, cannot be read, so nobody can tell which records are "
        "missing. Mend those rows, or leave them out.",
        first=upload.tally.missing.first_keyless,
    )


def too_many_missing(site: Site, upload: Upload) -> str | None:
    absent, missing = upload.tally.missing, site.resources[upload.resource].missing
    if not (absent and missing and absent.found and absent.found / absent.among > missing.max_share):
        return None
    return Message(
        "The file lacks {found:,} of {among:,} records, which is more than the {percent:g}% that a sync may "
        "retire unasked. It may be cut off, or the wrong file.",
        found=absent.found,
        among=absent.among,
        percent=100 * missing.max_share,
    )


def _invalid(site: Site, upload: Upload, allow_invalid: bool) -> str | None:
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
    if objection(site, upload, upload.auto_accept == "partial") is None:
        start_import(connection, upload, upload.actor)


def start_import(connection: Connection, upload: Upload, actor: Actor, **tuned: Any) -> None:
    learning.on_acceptance(connection, upload)
    progress: dict[str, Any] = {"done": upload.passed_over, "goal": upload.total}
    move(
        connection,
        upload.id,
        "accept",
        by=actor.name,
        accepted_at=backend_of(connection).moment(),
        **progress | tuned,
    )
