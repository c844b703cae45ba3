"""Decide whether an upload in Review may be accepted, and by whom, and accept it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from importer.db.backends import backend_of
from importer.errors import Forbidden, Refused
from importer.feeds import queries as feed_queries
from importer.feeds.file_order import FeedFile, newer_import
from importer.formats.layout import is_unicode
from importer.i18n.messages import Message, counted, joined
from importer.mapping.conventions import WAYS
from importer.mapping.options import column_title
from importer.profiles import saving
from importer.resources.context import Actor
from importer.services import Services
from importer.text import listed, quoted
from importer.uploads import history
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import move
from importer.uploads.upload import Upload

# A resource with `approval` imports only what a second person has accepted.

WAITS = Message("It needs a second person's approval.")
_OWN = Message("This needs a second person's approval, and you uploaded it. Someone else must accept it.")
TAKE_BACK = Message(
    "This import needed a second person's approval, and so does undoing or deleting it. Ask someone else."
)
_CHANGED = Message("This needs a second person's approval, and you changed it. Someone else must accept it.")


def why_barred(services: Services, upload: Upload, actor: Actor) -> str | None:
    if not services.resources[upload.resource].approval:
        return None
    if _is_same_person(actor, upload.owner_id, upload.owner_name, upload.actor.email):
        return _OWN
    changers = history.changers(services.connection, upload.id)
    return _CHANGED if any(_is_same_person(actor, id, name) for id, name in changers) else None


def _is_same_person(actor: Actor, id: str, name: str, email: str | None = None) -> bool:
    """Compare an actor with a person whom an upload recorded. Two people may share a name, but no address.

    The command line knows a person by one word, which may be the id, the name or the address that the pages
    have. An admin who is removed and added again gets a new id, and keeps the address.
    """
    if str(actor.id) in (id, name) or actor.name == id:
        return True
    return not _addresses(str(actor.id), actor.name, actor.email).isdisjoint(_addresses(id, name, email))


def _addresses(*texts: str | None) -> set[str]:
    return {text.strip().casefold() for text in texts if text and "@" in text}


def check(services: Services, upload: Upload, actor: Actor) -> None:
    if reason := why_barred(services, upload, actor):
        raise Forbidden(reason)


def check_take_back(services: Services, upload: Upload, actor: Actor) -> None:
    """Refuse an undo or a deletion by someone who could not have accepted the upload."""
    if why_barred(services, upload, actor):
        raise Forbidden(TAKE_BACK)


def grant(services: Services, upload: Upload, actor: Actor) -> None:
    if services.resources[upload.resource].approval:
        check(services, upload, actor)
        detail = Message("Revision {revision}", revision=upload.revision)
        history.add(services.connection, upload.id, "approve", by=actor.name, detail=detail)


# Whether an upload in review may be accepted, and accepting it.


def objection(
    services: Services, upload: Upload, allow_invalid: bool, allow_missing: bool = False
) -> Refused | None:
    """Its `field` is the option that would overrule it, if any would."""
    if reason := why_none_can_be_missed(upload):
        return Refused(reason)
    if reason := _invalid(services, upload, allow_invalid):
        return Refused(reason, "allow_invalid" if services.resources[upload.resource].allow_invalid else "")
    if not allow_missing and (reason := too_many_missing(services, upload)):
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


def too_many_missing(services: Services, upload: Upload) -> str | None:
    absent, missing = upload.tally.missing, services.resources[upload.resource].missing
    if not (absent and missing and absent.found and absent.found / absent.among > missing.max_share):
        return None
    return Message(
        "The file lacks {found:,} of {among:,} records, which is more than the {percent:g}% that a sync may "
        "retire unasked. It may be cut off, or the wrong file.",
        found=absent.found,
        among=absent.among,
        percent=100 * missing.max_share,
    )


def _invalid(services: Services, upload: Upload, allow_invalid: bool) -> str | None:
    invalid, resource = upload.tally.count("invalid"), services.resources[upload.resource]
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


def accept_unseen(services: Services, connection: Connection, upload: Upload) -> None:
    """For an upload whose sender accepted it in advance. After any change, a person decides."""
    upload_queries.change(connection, upload.id, auto_accept=None)
    if not _against_going_unseen(services, upload, upload.auto_accept == "partial"):
        start_import(services, upload, upload.actor)


def _against_going_unseen(
    services: Services, upload: Upload, allow_invalid: bool, may_quote: bool = True
) -> str:
    refusal = objection(services, upload, allow_invalid)
    return joined(
        [
            str(refusal) if refusal else None,
            *(_surprises(services, upload, may_quote) if upload.feed else ()),
            WAITS if services.resources[upload.resource].approval else None,
        ]
    )


def _surprises(services: Services, upload: Upload, may_quote: bool) -> Iterator[str]:
    """What a program that names a file may answer for, and a feed may not."""
    if newer := _newer_import(services, upload):
        yield Message(
            "This file looks older than {name}, which the feed has already imported. Importing it could put "
            "old values back.",
            name=quoted(newer.path),
        )
    if unknown := [quoted(column_title(upload.headers, column)) for column in upload.mapping.unknown]:
        yield counted(
            len(unknown),
            "The file has {count:,} column that neither the profile nor a field knows{titles}.",
            "The file has {count:,} columns that neither the profile nor a field knows{titles}.",
            titles=Message(": {names}", names=listed(unknown, 8)) if may_quote else "",
        )
    layout, profile = upload.layout, saving.profile_of(upload)
    if layout and layout.accented and layout.encoding and not is_unicode(layout.encoding):
        settled = (upload.reading.encoding, profile and profile.encoding)
        if layout.encoding not in settled and len(services.settings.limits.encodings) != 1:
            yield Message("The file's encoding is a guess, so somebody should check its accented words.")
    if layout and layout.cut_off:
        yield Message("The file stops in the middle of its last row, so it may be cut off.")
    elif layout and layout.ends_its_line is False and _file_before_ended_its_line(services, upload):
        yield Message("Unlike the file before it, this one does not end its last line, so it may be cut off.")
    usual, shown = upload.mapping.remembered, upload.mapping.proved
    for name, field in services.binding_of(upload).fields.items():
        if usual.get(name) and shown.get(name, usual[name]) != usual[name]:
            yield Message(
                "{label} is written {way}, and in earlier files it was {usual}.",
                label=field.label,
                way=WAYS[shown[name]],
                usual=WAYS[usual[name]],
            )


def _newer_import(services: Services, upload: Upload) -> FeedFile | None:
    assert upload.feed is not None
    file = FeedFile(upload.feed_path or upload.filename, upload.feed_modified)
    return newer_import(
        file, feed_queries.imported_files(services.connection, upload.feed), is_sync=upload.choices.sync
    )


def _file_before_ended_its_line(services: Services, upload: Upload) -> bool:
    """Nothing else shows a cut in the last column, but some programs never end that line."""
    before = upload_queries.newest(
        services.connection,
        upload_queries.in_status("processed"),
        before=upload.id,
        limit=1,
        feed=upload.feed,
    )
    return any(each.layout and each.layout.ends_its_line for each in before)


def why_it_waits(services: Services, upload: Upload, *, may_quote: bool = True) -> str:
    """Of an upload in review that a feed took, or that needs approval. Blank for any other."""
    if upload.status != "staged":
        return ""
    if upload.returned is not None:
        return Message("It was sent back, and waits to be put forward again.")
    if upload.feed not in services.feeds:
        return WAITS if services.resources[upload.resource].approval else ""
    accept = services.feeds[upload.feed][1].accept
    reason = _against_going_unseen(services, upload, accept == "valid", may_quote)
    if accept == "never":
        return joined([reason, Message("A person accepts each of this feed's files.")])
    return reason or Message("Once a person has had to look at a file, a person accepts it.")


def start_import(services: Services, upload: Upload, actor: Actor, **tuned: Any) -> None:
    """The one way from Review to an import. The caller holds the upload's row."""
    connection = services.connection
    grant(services, upload, actor)
    progress: dict[str, Any] = {"done": upload.passed_over, "goal": upload.total}
    move(
        connection,
        upload.id,
        "accept",
        by=actor.name,
        accepted_at=backend_of(connection).moment(),
        returned=None,
        **progress | tuned,
    )
