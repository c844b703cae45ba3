"""Decide whether an upload in Review may be accepted, and by whom, and accept it.

A resource with `approval` imports only an upload that a second person has accepted: somebody who neither
uploaded nor changed it.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection

from importer.db.backends import backend_of
from importer.errors import Forbidden, Refused
from importer.feeds import queries as feed_queries
from importer.feeds.file_order import FeedFile, newer_import
from importer.formats.layout import is_unicode
from importer.i18n.messages import Message, counted, joined
from importer.mapping.conventions import CONVENTION_PHRASES
from importer.mapping.options import column_title
from importer.profiles import saving
from importer.resources.context import Actor
from importer.services import Services
from importer.text import list_names, quoted
from importer.uploads import history
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import transition
from importer.uploads.upload import Upload, in_part

NEEDS_APPROVAL = Message("It needs a second person's approval.")
_UPLOADED_IT = Message(
    "This needs a second person's approval, and you uploaded it. Someone else must accept it."
)
UNDO_NEEDS_APPROVAL = Message(
    "This import needed a second person's approval, and so does undoing or deleting it. Ask someone else."
)
_CHANGED_IT = Message(
    "This needs a second person's approval, and you changed it. Someone else must accept it."
)


def why_cannot_approve(services: Services, upload: Upload, actor: Actor) -> str | None:
    """Return the reason that this actor cannot be the upload's second person, or None if they can."""
    if not services.resources[upload.resource].approval:
        return None
    if _is_same_person(actor, upload.owner_id, upload.owner_name, upload.actor.email):
        return _UPLOADED_IT
    changers = history.people_who_changed(services.connection, upload.id)
    return _CHANGED_IT if any(_is_same_person(actor, id, name) for id, name in changers) else None


def _is_same_person(actor: Actor, id: str, name: str, email: str | None = None) -> bool:
    """Compare an actor with a person whom an upload recorded. Two people may share a name, but not an email.

    The command line knows a person by one word, which may be the id, the name or the email that the pages
    have. An admin who is removed and added again gets a new id, and keeps the email.
    """
    if str(actor.id) in (id, name) or actor.name == id:
        return True
    return not _addresses(str(actor.id), actor.name, actor.email).isdisjoint(_addresses(id, name, email))


def _addresses(*texts: str | None) -> set[str]:
    return {text.strip().casefold() for text in texts if text and "@" in text}


def check_may_approve(services: Services, upload: Upload, actor: Actor) -> None:
    """Raise Forbidden if the upload needs approval and this actor may not give it."""
    if reason := why_cannot_approve(services, upload, actor):
        raise Forbidden(reason)


def check_may_undo_or_delete(services: Services, upload: Upload, actor: Actor) -> None:
    """Refuse an undo or a deletion by someone who could not have accepted the upload."""
    if why_cannot_approve(services, upload, actor):
        raise Forbidden(UNDO_NEEDS_APPROVAL)


def record_approval(services: Services, upload: Upload, actor: Actor) -> None:
    """Record the actor's approval in the history, if the resource needs one.

    Raise Forbidden if they may not give it.
    """
    if services.resources[upload.resource].approval:
        check_may_approve(services, upload, actor)
        detail = Message("Revision {revision}", revision=upload.revision)
        history.add(services.connection, upload.id, "approve", by=actor.name, detail=detail)


def refusal_to_accept(
    services: Services, upload: Upload, allow_invalid: bool, allow_missing: bool = False
) -> Refused | None:
    """Return the reason that the upload's rows cannot be accepted, or None.

    The refusal's `field` names the option that would overrule it, if there is one.
    """
    if upload.is_bundle:
        return _refusal_of_parts(services, upload, allow_invalid, allow_missing)
    if reason := why_missing_is_unknown(upload):
        return Refused(reason)
    if reason := _why_invalid_rows_block(services, upload, allow_invalid):
        return Refused(reason, "allow_invalid" if services.resources[upload.resource].allow_invalid else "")
    if not allow_missing and (reason := too_many_missing(services, upload)):
        return Refused(reason, "allow_missing")
    return None


def _refusal_of_parts(
    services: Services, bundle: Upload, allow_invalid: bool, allow_missing: bool
) -> Refused | None:
    """Return the parts' refusals as one. Those that no option can overrule come first."""
    by_option: dict[str, list[str]] = {}
    for part in upload_queries.parts_of(services.connection, bundle.id):
        if refusal := refusal_to_accept(services, part, allow_invalid, allow_missing):
            by_option.setdefault(refusal.field, []).append(in_part(part.part, str(refusal)))
    return Refused(joined(by_option[min(by_option)]), min(by_option)) if by_option else None


def why_missing_is_unknown(upload: Upload) -> str | None:
    """Explain that a sync cannot tell which records are missing, if any row's key is unreadable."""
    if upload.tally.missing and upload.tally.missing.unfilled:
        return Message(
            "A sync looks only at the records that share the file's {fields}, and the file has no such "
            "column.",
            fields=joined(upload.tally.missing.unfilled, " and "),
        )
    if not (upload.tally.missing and upload.tally.missing.keyless):
        return None
    return counted(
        upload.tally.missing.keyless,
        "The key of row {first} cannot be read, so nobody can tell which records are missing. "
        "Mend that row, or leave it out.",
        "The keys of {count:,} rows, from row {first}, cannot be read, so nobody can tell which records are "
        "missing. Mend those rows, or leave them out.",
        first=upload.file_row(upload.tally.missing.first_keyless or 0),
    )


def too_many_missing(services: Services, upload: Upload) -> str | None:
    """Explain that an upload would remove more than `max_share` of the resource's records, if it would."""
    counts, rule = upload.tally.missing, services.resources[upload.resource].missing
    if not (counts and rule and counts.found and counts.found / counts.among > rule.max_share):
        return None
    if counts.deletes or upload.mapping.has_row_rules:
        return Message(
            "The file would remove {found:,} of {among:,} records, which is more than the {percent:g}% that "
            "it may remove unasked. It may be cut off or the wrong file, or a rule may be wrong.",
            found=counts.found,
            among=counts.among,
            percent=100 * rule.max_share,
        )
    return Message(
        "The file lacks {found:,} of {among:,} records, which is more than the {percent:g}% that a sync may "
        "retire unasked. It may be cut off, or the wrong file.",
        found=counts.found,
        among=counts.among,
        percent=100 * rule.max_share,
    )


def _why_invalid_rows_block(services: Services, upload: Upload, allow_invalid: bool) -> str | None:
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


def accept_automatically(services: Services, connection: Connection, upload: Upload) -> None:
    """Start the import of an upload that its sender accepted in advance, unless it needs a person's review.

    This is tried only once. After any later change, a person decides.
    """
    upload_queries.change(connection, upload.id, auto_accept=None)
    if not _why_review_is_needed(services, upload, upload.auto_accept == "partial"):
        start_import(services, upload, upload.actor)


def _why_review_is_needed(
    services: Services, upload: Upload, allow_invalid: bool, may_quote: bool = True
) -> str:
    """Return the reasons that the upload cannot be accepted automatically, or "".

    Without `may_quote`, the reasons leave out the file's column titles, for text that is sent outside the
    app.
    """
    refusal = refusal_to_accept(services, upload, allow_invalid)
    return joined(
        [
            str(refusal) if refusal else None,
            *(_feed_surprises(services, upload, may_quote) if upload.feed else ()),
            NEEDS_APPROVAL if services.resources[upload.resource].approval else None,
        ]
    )


def _feed_surprises(services: Services, upload: Upload, may_quote: bool) -> Iterator[str]:
    """Yield the signs that a feed's file is not like its usual files.

    Only a feed waits for these. A program that names a file has chosen that file, and a feed has not.
    """
    if newer := _newer_import(services, upload):
        yield Message(
            "This file looks older than {name}, which the feed has already imported. Importing it could put "
            "old values back.",
            name=quoted(newer.path),
        )
    for table in upload_queries.parts_of(services.connection, upload.id) if upload.is_bundle else [upload]:
        yield from (in_part(table.part, sign) for sign in _surprises_in_table(services, table, may_quote))


def _surprises_in_table(services: Services, upload: Upload, may_quote: bool) -> Iterator[str]:
    if unknown := [quoted(column_title(upload.headers, column)) for column in upload.mapping.unknown]:
        yield counted(
            len(unknown),
            "The file has {count:,} column that neither the profile nor a field knows{titles}.",
            "The file has {count:,} columns that neither the profile nor a field knows{titles}.",
            titles=Message(": {names}", names=list_names(unknown, 8)) if may_quote else "",
        )
    if sum(count for name, count in upload.tally.left_out_by.items() if name != "no_record") == upload.total:
        yield Message(
            "The rules leave out every row of this file. Its values may be spelled differently now."
        )
    layout, profile = upload.layout, saving.profile_of(upload)
    if layout and layout.accented and layout.encoding and not is_unicode(layout.encoding):
        chosen = (upload.reading.encoding, profile and profile.encoding)
        if layout.encoding not in chosen and len(services.settings.limits.encodings) != 1:
            yield Message("The file's encoding is a guess, so somebody should check its accented words.")
    if layout and layout.cut_off:
        yield Message("The file stops in the middle of its last row, so it may be cut off.")
    elif (
        layout
        and layout.ends_its_line is False
        and upload.feed
        and _previous_file_ended_its_line(services, upload)
    ):
        yield Message("Unlike the file before it, this one does not end its last line, so it may be cut off.")
    usual, in_this_file = upload.mapping.remembered, upload.mapping.proved
    for name, field in services.binding_for_upload(upload).fields.items():
        if usual.get(name) and in_this_file.get(name, usual[name]) != usual[name]:
            yield Message(
                "{label} is written {way}, and in earlier files it was {usual}.",
                label=field.label,
                way=CONVENTION_PHRASES[in_this_file[name]],
                usual=CONVENTION_PHRASES[usual[name]],
            )


def _newer_import(services: Services, upload: Upload) -> FeedFile | None:
    assert upload.feed is not None
    file = FeedFile(upload.feed_path or upload.filename, upload.feed_modified)
    return newer_import(
        file, feed_queries.imported_files(services.connection, upload.feed), is_sync=upload.choices.sync
    )


def _previous_file_ended_its_line(services: Services, upload: Upload) -> bool:
    """Say whether the feed's last imported file ended with a line break.

    A missing line break is the only sign of a file cut off in its last column, but some programs never write
    one.
    """
    previous = upload_queries.newest(
        services.connection,
        upload_queries.in_status("processed"),
        before=upload.id,
        limit=1,
        feed=upload.feed,
    )
    return any(earlier.layout and earlier.layout.ends_its_line for earlier in previous)


def why_it_waits(services: Services, upload: Upload, *, may_quote: bool = True) -> str:
    """Explain why an upload is still in Review, if it came from a feed or needs approval.

    Otherwise return "".
    """
    if upload.status != "staged":
        return ""
    if upload.returned is not None:
        return Message("It was sent back, and waits to be put forward again.")
    if upload.feed not in services.feeds:
        return NEEDS_APPROVAL if services.resources[upload.resource].approval else ""
    accept = services.feeds[upload.feed][1].accept
    reason = _why_review_is_needed(services, upload, accept == "valid", may_quote)
    if accept == "never":
        return joined([reason, Message("A person accepts each of this feed's files.")])
    return reason or Message("Once a person has had to look at a file, a person accepts it.")


def start_import(services: Services, upload: Upload, actor: Actor, **tuning: Any) -> None:
    """Accept the upload.

    Every path from Review to an import comes here. The caller holds the upload's row lock.
    """
    connection = services.connection
    record_approval(services, upload, actor)
    for part in upload_queries.parts_of(connection, upload.id) if upload.is_bundle else ():
        start_import(services, part, actor, **tuning)
    progress: dict[str, Any] = {"done": upload.untried_rows, "goal": upload.total}
    transition(
        connection,
        upload.id,
        "accept",
        by=actor.name,
        accepted_at=backend_of(connection).moment(),
        returned=None,
        **progress | tuning,
    )
