"""Receive a file: check what can be checked at once, and store it for a worker."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, BinaryIO

from sqlalchemy import Connection

from importer.db import tagged_json
from importer.db.column_types import storable
from importer.errors import Conflict, Refused, TooLarge
from importer.formats import Unreadable, check_format, too_large
from importer.i18n.messages import Message, joined
from importer.mapping.opening import NO_ROWS, Sight, with_profile
from importer.mapping.option_parsing import check_reading, one_text, whole_number
from importer.mapping.options import Reading
from importer.profiles.matching import pinned_in
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.resources.resource import TUNING_LIMITS
from importer.services import Services
from importer.uploads import files, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.parameters import labels_of, resolve_params
from importer.uploads.upload import Choices, Upload
from importer.worker import chunks

# Checking the resource, mode and tuning that were chosen for an upload.


def check_resource(services: Services, name: str, actor: Actor | None = None) -> None:
    """With an actor, it must also be one that they may use."""
    known = services.resources_for(actor) if actor else services.resources
    if name not in known:
        raise Refused(
            Message(
                "There is no resource {name}. Choose from: {known}.", name=repr(name), known=", ".join(known)
            ),
            "resource_type",
        )


def check_mode(binding: Binding, mode: str | None, sync: bool = False) -> str:
    modes = binding.resource.modes
    if sync and not binding.missing:
        message = Message(
            "{label} cannot be synced: it does not say what becomes of missing records.",
            label=binding.resource.label,
        )
        raise Refused(message, "sync")
    if sync and mode == "create":
        raise Refused(Message("A sync updates records, so it cannot be in create mode."), "sync")
    if mode and mode not in modes:
        raise Refused(
            Message(
                "{label} has no mode {mode}. Choose {modes}.",
                label=binding.resource.label,
                mode=repr(mode),
                modes=joined(modes, " or "),
            ),
            "mode",
        )
    if sync:
        return mode or ("upsert" if "upsert" in modes else "update")
    return mode or modes[0]


def check_tuning(binding: Binding, tuning: Mapping[str, Any]) -> dict[str, int]:
    """Concurrency may be lowered for an upload, never raised."""
    checked = {}
    for name, most in TUNING_LIMITS.items():
        if tuning.get(name) not in (None, ""):
            checked[name] = whole_number(tuning[name], name, most)
    if "concurrency" in checked:
        checked["concurrency"] = min(checked["concurrency"], binding.resource.concurrency)
    return checked


# Taking in a file: checking what can be checked at once, and storing it for a worker.

LONGEST_COMMENT = 2000


@dataclass
class Submission:
    resource: str
    actor: Actor
    filename: str
    channel: str  # page, api, command, python or feed; only on a page is there somebody to ask
    comment: str = ""
    mode: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    tuning: Mapping[str, Any] = field(default_factory=dict)
    auto_accept: str | None = None  # "clean" accepts a file with no invalid row, "partial" any
    parent_id: int | None = None
    sync: bool = False
    feed: str | None = None
    feed_path: str | None = None
    feed_modified: float | None = None
    language: str = ""


class Escort:
    """What a caller does inside each transaction that stores its file. If it raises, that one is undone."""

    def alongside(self, connection: Connection) -> None:
        pass

    def on_arrival(self, connection: Connection) -> None:
        pass


def receive(
    services: Services, submission: Submission, file: BinaryIO, escort: Escort | None = None
) -> Upload:
    """Store a seekable file as a new upload and wake a worker for it, or raise Refused."""
    submission, escort = _checked(services, submission), escort or Escort()
    described = _described(services, submission)
    described["file_size"] = _check_file(services, submission, file)
    file.seek(0)
    described["file_hash"] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    with services.writing() as connection:
        escort.alongside(connection)
        upload_id = upload_queries.create(connection, **described)
        lifecycle.move(connection, upload_id, "receive", by=submission.actor.name)
    _store(services, upload_id, file, escort)
    upload = services.reload(upload_id)
    services.listener.wake(upload_id)
    return upload


def turn_away(services: Services, submission: Submission, size: int, reason: str, escort: Escort) -> Upload:
    """A failed upload, in place of a refusal that nobody would be there to read."""
    described = _described(services, _checked(services, submission))
    with services.writing() as connection:
        escort.alongside(connection)
        upload_id = upload_queries.create(connection, **described, file_size=size, file_hash="")
        lifecycle.move(connection, upload_id, "fail", message=reason, failed_step="reading")
        escort.on_arrival(connection)
    return services.reload(upload_id)


def _checked(services: Services, submission: Submission) -> Submission:
    if len(submission.comment) > LONGEST_COMMENT:
        raise Refused(
            Message("The comment is too long. Keep it to {most:,} characters.", most=LONGEST_COMMENT),
            "comment",
        )
    one_text(f"{submission.actor.id}{submission.actor.tenant}", "The actor or tenant")
    check_reading(services.binding(submission.resource, submission.actor), submission.reading)
    return _with_its_profile(services, submission)


def _described(services: Services, submission: Submission) -> dict[str, Any]:
    """The upload's columns, but for those about its bytes."""
    binding, actor = services.binding(submission.resource, submission.actor), submission.actor
    chosen = {
        "mode": check_mode(binding, submission.mode, submission.sync),
        "choices": _choices(services, submission),
        **check_tuning(binding, submission.tuning),
    }
    params = resolve_params(services, binding, actor, submission.params)
    copied = ("resource", "channel", "auto_accept", "parent_id", "feed", "feed_path", "feed_modified")
    return chosen | {
        **{name: getattr(submission, name) for name in copied},
        "filename": storable(submission.filename.replace("\\", "/").rpartition("/")[2][-200:]) or "upload",
        "comment": storable(submission.comment.strip()),
        "owner_id": str(actor.id),
        "owner_name": storable(actor.name),
        "tenant": upload_queries.tenant_text(actor),
        "actor": actor,
        "params": tagged_json.dump(params),
        "param_texts": dict(submission.params),
        "param_labels": labels_of(
            binding, services.context(submission.resource, actor, params), submission.params
        ),
        "reading": submission.reading,
    }


def _choices(services: Services, submission: Submission) -> Choices:
    """Corrected rows mean what they meant in their first file: a blank that cleared still clears."""
    if submission.parent_id is None:
        return Choices(sync=submission.sync, language=submission.language)
    first, binding = (
        services.reload(submission.parent_id).choices,
        services.binding(submission.resource, submission.actor),
    )
    clears = [name for name in first.blanks_clear if name in binding.fields and binding.can_clear(name)]
    return replace(first, blanks_clear=clears, sync=False, language=submission.language)


def _with_its_profile(services: Services, submission: Submission) -> Submission:
    reading = with_profile(
        services, submission.resource, upload_queries.tenant_text(submission.actor), submission.reading
    )
    usual = next((profile.mode for profile in pinned_in(reading)), None)
    if submission.sync and usual == "create":  # as its first file had, when there was nothing to update
        usual = None
    return replace(submission, reading=reading, mode=submission.mode or usual)


def _check_file(services: Services, submission: Submission, file: BinaryIO) -> int:
    limits = services.settings.limits
    size = file.seek(0, io.SEEK_END)
    if size > limits.file_bytes:
        raise TooLarge(str(too_large(limits)), "file")
    try:
        file.seek(0)
        check_format(file, limits)
        sight = Sight(services, submission.resource, submission.actor, submission.channel, submission.reading)
        with sight.open(file) as (table, _):
            # With no row under it, the header may just be the wrong line: that is for staging to ask.
            if (
                next(table.rows, None) is None
                and not table.layout.doubt
                and not submission.reading.header_row
            ):
                raise Refused(NO_ROWS, "file")
    except Unreadable as error:
        if error.option is None:
            raise Refused(str(error), "file") from None
    return size


def _store(services: Services, upload_id: int, file: BinaryIO, escort: Escort) -> None:
    file.seek(0)
    for position, content in enumerate(iter(partial(file.read, files.PART_BYTES), b"")):
        with services.writing() as connection:
            escort.alongside(connection)
            if not upload_queries.add_to(connection, upload_id, ["uploading"]):
                raise Conflict(Message("This upload was discarded before it had arrived."))
            files.add_part(connection, upload_id, position, content)
    with services.writing() as connection:
        escort.alongside(connection)
        if lifecycle.move(connection, upload_id, "store"):
            escort.on_arrival(connection)
            chunks.add(connection, upload_id, "stage", [(0, 0, {"revision": 0, "phase": "read"})])
