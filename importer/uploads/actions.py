"""The moves that a person makes: accept, choose a reading, pause, resume, cancel, retry and undo."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.db.column_types import storable
from importer.errors import Conflict, Refused
from importer.i18n.messages import Message
from importer.mapping.opening import must_parse_again, with_profile
from importer.mapping.option_parsing import check_reading
from importer.mapping.options import Reading
from importer.profiles.actions import remember_accepted
from importer.resources.context import Actor
from importer.services import Services
from importer.undo.planning import start_undo
from importer.uploads import acceptance, available_actions, revisions
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import objection, start_import
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import allowed, move
from importer.uploads.parameters import lost_choices
from importer.uploads.receive import LONGEST_COMMENT, check_tuning
from importer.uploads.revisions import ANYTHING, Seen, check_seen, locked, record_change, restage
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.planning import IMPORT_KINDS, UNDO_KINDS, advance


@contextmanager
def _moving(
    services: Services, upload: Upload, seen: Seen, *names: str
) -> Iterator[tuple[Connection, Upload]]:
    def check(upload: Upload) -> None:
        available_actions.require(services, upload, *names)
        check_seen(services.connection, upload, seen)

    check(
        services.reload(upload.id)
    )  # first without the lock, which an atomic import on SQLite holds to its end
    with services.writing() as connection:
        check(current := locked(connection, upload))
        yield connection, current
    if services.reload(upload.id).working:
        services.listener.wake(upload.id)


def accept(
    services: Services,
    upload: Upload,
    actor: Actor,
    *,
    allow_invalid: bool = False,
    allow_missing: bool = False,
    seen: Seen = ANYTHING,
    tuning: Mapping[str, Any] | None = None,
) -> None:
    """Raises Conflict, and has the rows judged again, if the resource or its table has changed since."""
    services.refresh_binding(upload.resource, upload.actor)
    tuned = check_tuning(services.binding_of(upload), tuning or {})
    with _moving(services, upload, seen, "accept") as (connection, current):
        acceptance.check(services, current, actor)
        ctx = UploadContext(services, current)
        is_outdated = revisions.needs_new_review(ctx) and not revisions.was_doubted_here(ctx)
        if is_outdated:
            revisions.send_back(ctx, connection, actor.name)
        elif lost := lost_choices(ctx):
            raise Refused(lost)
        elif refusal := objection(services, current, allow_invalid, allow_missing):
            raise refusal
        else:
            remember_accepted(ctx)
            start_import(services, current, actor, **tuned)
    if is_outdated:
        raise Conflict(revisions.CHANGED)


def send_back(services: Services, upload: Upload, actor: Actor, comment: str, seen: Seen = ANYTHING) -> None:
    """Decline to approve. It stays in review, out of the approvers' queue, until someone asks again."""
    if not 0 < len(comment := storable(comment.strip())) <= LONGEST_COMMENT:
        raise Refused(Message("Say why, in up to {most:,} characters.", most=LONGEST_COMMENT), "comment")
    with _moving(services, upload, seen, "send_back") as (connection, current):
        acceptance.check(services, current, actor)
        said = Message("{name} sent it back: “{comment}”", name=actor.name, comment=comment)
        move(connection, upload.id, "send_back", by=actor.name, message=said, returned=storable(said))


def ask_again(services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
    with _moving(services, upload, seen, "ask_again") as (connection, _):
        move(connection, upload.id, "ask_again", by=actor.name, returned=None)


def choose_reading(
    services: Services, upload: Upload, actor: Actor, reading: Reading, seen: Seen = ANYTHING
) -> None:
    """Stage again as `reading` says. Only a change of layout parses the file again, and loses edits."""
    check_reading(services.binding_of(upload), reading)
    reading = with_profile(services, upload.resource, upload.tenant, reading)
    with _moving(services, upload, seen, "reading") as (connection, current):
        if reading.confirmed and reading.sheet == upload.reading.sheet:
            asked = (column for question in upload.questions for column in question.columns)
            seen_filled = sorted({*reading.seen_filled, *upload.reading.seen_filled, *asked})
            reading = replace(reading, seen_filled=seen_filled)
        values: dict[str, Any] = {"reading": reading, "questions": None, "auto_accept": None}
        if must_parse_again(current, reading):
            values |= {"last_row": None, "batch_limit": None, "fixes": None}
        record_change(connection, current, actor, "choose_reading")
        restage(connection, current, None, {"phase": "read", "remember": True}, **values)


def pause(services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
    with _moving(services, upload, seen, "pause") as (connection, _):
        move(connection, upload.id, "pause", by=actor.name)
        advance(UploadContext(services, services.reload(upload.id)))


def resume(services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
    with _moving(services, upload, seen, "resume") as (connection, _):
        move(connection, upload.id, "resume", by=actor.name)


def cancel(services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
    """Stop an import after the chunks in hand, or discard an upload that has not begun importing."""
    with _moving(services, upload, seen, "cancel", "discard") as (connection, current):
        name = "cancel" if allowed("cancel", current.status) else "discard"
        move(connection, upload.id, name, by=actor.name)
        advance(UploadContext(services, services.reload(upload.id)))


def abandon(services: Services, upload_id: int, actor: Actor) -> None:
    """Cancel or discard, as the status needs, for a caller that was doing the work and has stopped."""
    with services.writing() as connection:
        if not move(connection, upload_id, "cancel", by=actor.name):
            move(connection, upload_id, "discard", by=actor.name)


def retry(
    services: Services,
    upload: Upload,
    actor: Actor,
    tuning: Mapping[str, Any] | None = None,
    seen: Seen = ANYTHING,
) -> None:
    """Take up the step that failed, or send an ended import's failed rows round again."""
    tuned = check_tuning(services.binding_of(upload), tuning or {})
    with _moving(services, upload, seen, "retry") as (connection, current):
        if current.status == "undone":  # only `after_undo` is left to do
            chunks.restate(connection, upload.id, ["announce"], "failed", "waiting")
            move(connection, upload.id, "retry_undo", by=actor.name)
            return
        if current.accepted_at and current.failed_step != "undo":  # it would write what is not yet written
            acceptance.grant(services, current, actor)
        upload_queries.change(connection, upload.id, **tuned)
        chunks.restate(
            connection, upload.id, ["stage", "announce", *IMPORT_KINDS, *UNDO_KINDS], "failed", "waiting"
        )
        if current.status == "failed":
            if services.resources[upload.resource].atomic and current.failed_step == "import":
                row_store.forget_failures(connection, upload.id)
                upload_queries.change(connection, upload.id, failed=0)
            move(
                connection,
                upload.id,
                available_actions.RETRIES[current.failed_step or ""],
                by=actor.name,
                failed_step=None,
            )
            return
        again = row_store.send_failed_round_again(connection, upload.id)
        move(
            connection,
            upload.id,
            "retry_rows",
            by=actor.name,
            failed=current.failed - again,
            done=current.done - again,
        )


def undo(services: Services, upload: Upload, actor: Actor, seen: Seen = ANYTHING) -> None:
    with _moving(services, upload, seen, "undo") as (connection, current):
        if current.failed_step == "undo":
            chunks.restate(connection, upload.id, UNDO_KINDS, "failed", "waiting")
            move(connection, upload.id, "retry_undo", by=actor.name, failed_step=None)
            return
        acceptance.check_take_back(services, current, actor)
        start_undo(UploadContext(services, current), actor.name)


BY_NAME: dict[str, Callable[..., None]] = {
    "pause": pause,
    "resume": resume,
    "cancel": cancel,
    "retry": retry,
    "undo": undo,
    "ask_again": ask_again,
}


def make(
    name: str,
    services: Services,
    upload: Upload,
    actor: Actor,
    tuning: Mapping[str, Any],
    seen: Seen = ANYTHING,
) -> None:
    """One of the moves `BY_NAME`. Only a retry heeds `tuning`."""
    if name == "retry":
        retry(services, upload, actor, tuning, seen)
    else:
        BY_NAME[name](services, upload, actor, seen)
