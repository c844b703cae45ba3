"""Carry out a person's actions on an upload, such as accept, pause, resume, cancel, retry and undo."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from importer.bundles import planning as bundle_planning
from importer.bundles.options import changed_readings
from importer.db import rows as row_store
from importer.db.column_types import storable
from importer.errors import Conflict, Forbidden, Refused
from importer.i18n.messages import Message
from importer.mapping.opening import must_parse_again, pin_named_profile
from importer.mapping.option_parsing import check_upload_options
from importer.mapping.options import UploadOptions
from importer.privacy.scrub import scrub_briefly
from importer.privacy.viewing import check_may_read_again
from importer.profiles.actions import remember_accepted
from importer.resources import permissions
from importer.resources.context import Actor
from importer.services import Services
from importer.undo.planning import can_undo, start_undo
from importer.uploads import acceptance, available_actions, revisions
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import refusal_to_accept, start_import
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import transition
from importer.uploads.parameters import describe_withdrawn_choices
from importer.uploads.revisions import NOTHING_TO_CHECK, Seen, check_seen, lock_upload, record_change, restage
from importer.uploads.submission import LONGEST_COMMENT, check_tuning
from importer.uploads.upload import Upload
from importer.worker import chunks
from importer.worker.planning import IMPORT_KINDS, STAGING_KINDS, UNDO_KINDS, advance


@contextmanager
def _locked_for_action(
    services: Services, upload: Upload, seen: Seen, *actions: str
) -> Iterator[tuple[Connection, Upload]]:
    """Lock the upload in a write transaction, and yield the connection and the upload's current state.

    Raise Conflict unless one of the named actions is available and the person has seen the latest changes.
    After the commit, wake a worker if the upload has work.
    """

    def check(upload: Upload) -> None:
        available_actions.require(services, upload, *actions)
        check_seen(services.connection, upload, seen)
        # The route has checked this too, but what Cancel and Retry need changes with the status.
        if viewer := services.viewer():
            available_actions.require_permission(services, upload, actions[0], viewer)

    # Check first without the lock, which an atomic import on SQLite holds until it ends.
    check(services.load_upload(upload.id))
    with services.write_transaction() as connection:
        check(current := lock_upload(connection, upload))
        yield connection, current
    if services.load_upload(upload.whole_id).working:
        services.listener.wake(upload.whole_id)
    else:  # a discard or a cancel can end an upload with no worker
        scrub_briefly(services, upload.id)


def accept(
    services: Services,
    upload: Upload,
    actor: Actor,
    *,
    allow_invalid: bool = False,
    allow_missing: bool = False,
    seen: Seen = NOTHING_TO_CHECK,
    tuning: Mapping[str, Any] | None = None,
) -> None:
    """Accept an upload in Review, and start its import.

    If the resource or its table has changed since Review, have the rows validated again, and raise Conflict.
    """
    services.refresh_binding(upload.resource, upload.actor)
    tuned = check_tuning(services.binding_for_upload(upload), tuning or {})
    with _locked_for_action(services, upload, seen, "accept") as (connection, current):
        acceptance.check_may_approve(services, current, actor)
        ctx = UploadContext(services, current)
        is_outdated = revisions.needs_new_review(ctx) and not revisions.was_already_revalidated(ctx)
        if is_outdated:
            revisions.return_to_review(ctx, connection, actor.name)
        elif lost := describe_withdrawn_choices(ctx):
            raise Refused(lost)
        elif refusal := refusal_to_accept(services, current, allow_invalid, allow_missing):
            raise refusal
        else:
            for one in upload_queries.with_parts(connection, current):
                remember_accepted(UploadContext(services, one))
            start_import(services, current, actor, **tuned)
    if is_outdated:
        raise Conflict(revisions.CHANGED)


def send_back(
    services: Services, upload: Upload, actor: Actor, comment: str, seen: Seen = NOTHING_TO_CHECK
) -> None:
    """Decline to approve an upload.

    It stays in Review, out of the approvers' queue, until someone calls `ask_again`.
    """
    if not 0 < len(comment := storable(comment.strip())) <= LONGEST_COMMENT:
        raise Refused(Message("Say why, in up to {most:,} characters.", most=LONGEST_COMMENT), "comment")
    with _locked_for_action(services, upload, seen, "send_back") as (connection, current):
        acceptance.check_may_approve(services, current, actor)
        message = Message("{name} sent it back: “{comment}”", name=actor.name, comment=comment)
        transition(
            connection, upload.id, "send_back", by=actor.name, message=message, returned=storable(message)
        )


def ask_again(services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK) -> None:
    """Put an upload that was sent back into the approvers' queue again."""
    with _locked_for_action(services, upload, seen, "ask_again") as (connection, _):
        transition(connection, upload.id, "ask_again", by=actor.name, returned=None)


def choose_reading(
    services: Services, upload: Upload, actor: Actor, reading: UploadOptions, seen: Seen = NOTHING_TO_CHECK
) -> None:
    """Stage the upload again with new reading options.

    Only a change of layout parses the file again, and that loses the edits.
    """
    check_may_read_again(services, upload)
    if not upload.is_bundle:  # each part checks its own
        check_upload_options(services.binding_for_upload(upload), reading)
    reading = within_permission(services, upload, reading)
    reading = pin_named_profile(services, upload.resource, upload.actor, reading)
    with _locked_for_action(services, upload, seen, "reading") as (connection, current):
        if current.is_bundle and (parts := upload_queries.parts_of(connection, upload.id, skipped_too=True)):
            for part, own in changed_readings(current, parts, reading):
                _choose_reading_of_part(services, part, actor, own)
            current, reading = services.load_upload(upload.id), replace(reading, parts={})
        _read_again(connection, current, actor, reading)


def _choose_reading_of_part(
    services: Services, part: Upload, actor: Actor, reading: UploadOptions | None
) -> None:
    """Stage a part again with new options, or with None skip it."""
    if reading is None:
        transition(services.connection, part.id, "discard", by=actor.name, revision=part.revision + 1)
        return
    check_upload_options(services.binding_for_upload(part), reading)
    reading = pin_named_profile(services, part.resource, part.actor, reading)
    _read_again(services.connection, part, actor, reading)


def _read_again(connection: Connection, upload: Upload, actor: Actor, reading: UploadOptions) -> None:
    if reading.confirmed and reading.sheet == upload.reading.sheet:
        asked = (column for question in upload.questions for column in question.columns)
        seen_filled = sorted({*reading.seen_filled, *upload.reading.seen_filled, *asked})
        reading = replace(reading, seen_filled=seen_filled)
    values: dict[str, Any] = {"reading": reading, "questions": None, "auto_accept": None}
    if upload.is_bundle:  # a part's change may have restaged it already
        upload_queries.change(connection, upload.id, **values)
    elif must_parse_again(upload, reading):
        values |= {"last_row": None, "batch_limit": None, "fixes": None}
    record_change(connection, upload, actor, "choose_reading")
    restage(connection, upload, None, {"phase": "read", "remember": True}, **values)


def within_permission(services: Services, upload: Upload, reading: UploadOptions) -> UploadOptions:
    """Return options that teach no profile, if the viewer may not change profiles. Refuse to save one."""
    if services.viewer_can("profiles", upload.resource):
        return reading
    if reading.save_profile not in (None, upload.reading.save_profile):
        raise Forbidden(permissions.refusal("profiles", services.resources[upload.resource].label))
    return replace(reading, remember=False, save_profile=None)


def pause(services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK) -> None:
    with _locked_for_action(services, upload, seen, "pause") as (connection, current):
        for one in upload_queries.with_parts(connection, current):
            # An atomic part of a bundle cannot stop halfway, so the pause begins after it.
            if not services.resources[one.resource].atomic and transition(
                connection, one.id, "pause", by=actor.name
            ):
                _advance(services, one)


def _advance(services: Services, upload: Upload) -> None:
    if upload.is_bundle:
        bundle_planning.advance(services, upload.id)
    else:
        advance(UploadContext(services, services.load_upload(upload.id)))


def resume(services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK) -> None:
    with _locked_for_action(services, upload, seen, "resume") as (connection, current):
        for one in upload_queries.with_parts(connection, current):
            transition(connection, one.id, "resume", by=actor.name)


def cancel(services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK) -> None:
    """Stop an import after its running chunks, or discard an upload that has not begun importing."""
    with _locked_for_action(services, upload, seen, "cancel", "discard") as (connection, current):
        for one in upload_queries.with_parts(connection, current):
            if _cancel_or_discard(connection, one.id, actor):
                _advance(services, one)


def _cancel_or_discard(connection: Connection, upload_id: int, actor: Actor) -> bool:
    return any(transition(connection, upload_id, name, by=actor.name) for name in ("cancel", "discard"))


def abandon(services: Services, upload_id: int, actor: Actor) -> None:
    """Cancel or discard an upload, as its status needs, when the caller that was working on it stops."""
    with services.write_transaction() as connection:
        for one in upload_queries.with_parts(
            connection, lock_upload(connection, services.load_upload(upload_id))
        ):
            _cancel_or_discard(connection, one.id, actor)


def retry(
    services: Services,
    upload: Upload,
    actor: Actor,
    tuning: Mapping[str, Any] | None = None,
    seen: Seen = NOTHING_TO_CHECK,
) -> None:
    """Run the step that failed again, or retry the failed rows of an import that has ended."""
    tuned = check_tuning(services.binding_for_upload(upload), tuning or {})
    with _locked_for_action(services, upload, seen, "retry") as (connection, current):
        # A retry writes records, so it needs approval.
        if current.accepted_at and current.failed_step != "undo" and current.status != "undone":
            acceptance.record_approval(services, current, actor)
        # A part is retried if it is as the bundle is. The others were done before a part failed, or since.
        due = [
            one
            for one in upload_queries.with_parts(connection, current)
            if (one.status, one.failed_step) == (current.status, current.failed_step)
            and available_actions.can_retry(services, one)
        ]
        for one in due:
            _retry(services, one, actor, tuned)
        if current.is_bundle:
            upload_queries.add_up_parts(connection, upload.id)


def _retry(services: Services, upload: Upload, actor: Actor, tuned: Mapping[str, int]) -> None:
    connection = services.connection
    if upload.status == "undone":  # only `after_undo` is left to do
        chunks.change_state(connection, upload.id, ["announce"], "failed", "waiting")
        transition(connection, upload.id, "retry_undo", by=actor.name)
        return
    upload_queries.change(connection, upload.id, **tuned)
    kinds = ["announce", *STAGING_KINDS, *IMPORT_KINDS, *UNDO_KINDS]
    chunks.change_state(connection, upload.id, kinds, "failed", "waiting")
    if upload.status == "failed":
        if services.resources[upload.resource].atomic and upload.failed_step == "import":
            row_store.clear_failures(connection, upload.id)
            upload_queries.change(connection, upload.id, failed=0)
        name = available_actions.RETRIES[upload.failed_step or ""]
        transition(connection, upload.id, name, by=actor.name, failed_step=None)
        return
    retried = row_store.retry_failed(connection, upload.id)
    counters = {"failed": upload.failed - retried, "done": upload.done - retried}
    transition(connection, upload.id, "retry_rows", by=actor.name, message="", **counters)


def undo(services: Services, upload: Upload, actor: Actor, seen: Seen = NOTHING_TO_CHECK) -> None:
    """Start undoing an import, or continue an undo that failed."""
    with _locked_for_action(services, upload, seen, "undo") as (connection, current):
        uploads = upload_queries.with_parts(connection, current)
        if current.failed_step == "undo":
            for one in [one for one in uploads if one.failed_step == "undo"]:
                chunks.change_state(connection, one.id, UNDO_KINDS, "failed", "waiting")
                transition(connection, one.id, "retry_undo", by=actor.name, failed_step=None)
            return
        acceptance.check_may_undo_or_delete(services, current, actor)
        for one in uploads:
            if can_undo(one) and available_actions.why_no_undo(services, one) is None:
                start_undo(UploadContext(services, one), actor.name)


BY_NAME: dict[str, Callable[..., None]] = {
    "pause": pause,
    "resume": resume,
    "cancel": cancel,
    "retry": retry,
    "undo": undo,
    "ask_again": ask_again,
}


def perform_action(
    name: str,
    services: Services,
    upload: Upload,
    actor: Actor,
    tuning: Mapping[str, Any],
    seen: Seen = NOTHING_TO_CHECK,
) -> None:
    """Carry out the action that has this name in `BY_NAME`. Only a retry uses `tuning`."""
    if name == "retry":
        retry(services, upload, actor, tuning, seen)
    else:
        BY_NAME[name](services, upload, actor, seen)
