"""Taking in a file: checking what can be checked at once, and storing it for a worker."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, BinaryIO

from sqlalchemy import Connection

from importer.errors import Conflict, Refused, TooLarge
from importer.messages import Message
from importer.reading import Unreadable, check_format, too_large
from importer.schema.context import Actor
from importer.schema.mapping import Reading
from importer.schema.recall import pinned_in
from importer.steps.intake.given import one_text
from importer.steps.intake.opening import NO_ROWS, Sight, with_profile
from importer.steps.intake.options import check_mode, check_tuning
from importer.steps.intake.params import resolve_params
from importer.steps.intake.reading_options import check_reading
from importer.steps.runtime.parameters import labels_of
from importer.steps.runtime.services import Site
from importer.store import chunks, files, lifecycle, tagged, uploads
from importer.store.columns import storable
from importer.store.upload_state import Choices, Upload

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


def receive(site: Site, submission: Submission, file: BinaryIO, escort: Escort | None = None) -> Upload:
    """Store a seekable file as a new upload and wake a worker for it, or raise Refused."""
    submission, escort = _checked(site, submission), escort or Escort()
    described = _described(site, submission)
    described["file_size"] = _check_file(site, submission, file)
    file.seek(0)
    described["file_hash"] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    with site.writing() as connection:
        escort.alongside(connection)
        upload_id = uploads.create(connection, **described)
        lifecycle.move(connection, upload_id, "receive", by=submission.actor.name)
    _store(site, upload_id, file, escort)
    upload = site.reload(upload_id)
    site.listener.wake(upload_id)
    return upload


def turn_away(site: Site, submission: Submission, size: int, reason: str, escort: Escort) -> Upload:
    """A failed upload, in place of a refusal that nobody would be there to read."""
    described = _described(site, _checked(site, submission))
    with site.writing() as connection:
        escort.alongside(connection)
        upload_id = uploads.create(connection, **described, file_size=size, file_hash="")
        lifecycle.move(connection, upload_id, "fail", message=reason, failed_step="reading")
        escort.on_arrival(connection)
    return site.reload(upload_id)


def _checked(site: Site, submission: Submission) -> Submission:
    if len(submission.comment) > LONGEST_COMMENT:
        raise Refused(
            Message("The comment is too long. Keep it to {most:,} characters.", most=LONGEST_COMMENT),
            "comment",
        )
    one_text(f"{submission.actor.id}{submission.actor.tenant}", "The actor or tenant")
    check_reading(site.binding(submission.resource, submission.actor), submission.reading)
    return _with_its_profile(site, submission)


def _described(site: Site, submission: Submission) -> dict[str, Any]:
    """The upload's columns, but for those about its bytes."""
    binding, actor = site.binding(submission.resource, submission.actor), submission.actor
    chosen = {
        "mode": check_mode(binding, submission.mode, submission.sync),
        "choices": _choices(site, submission),
        **check_tuning(binding, submission.tuning),
    }
    params = resolve_params(site, binding, actor, submission.params)
    copied = ("resource", "channel", "auto_accept", "parent_id", "feed", "feed_path", "feed_modified")
    return chosen | {
        **{name: getattr(submission, name) for name in copied},
        "filename": storable(submission.filename.replace("\\", "/").rpartition("/")[2][-200:]) or "upload",
        "comment": storable(submission.comment.strip()),
        "owner_id": str(actor.id),
        "owner_name": storable(actor.name),
        "tenant": uploads.tenant_text(actor),
        "actor": actor,
        "params": tagged.dump(params),
        "param_texts": dict(submission.params),
        "param_labels": labels_of(
            binding, site.context(submission.resource, actor, params), submission.params
        ),
        "reading": submission.reading,
    }


def _choices(site: Site, submission: Submission) -> Choices:
    """Corrected rows mean what they meant in their first file: a blank that cleared still clears."""
    if submission.parent_id is None:
        return Choices(sync=submission.sync, language=submission.language)
    first, binding = (
        site.reload(submission.parent_id).choices,
        site.binding(submission.resource, submission.actor),
    )
    clears = [name for name in first.blanks_clear if name in binding.fields and binding.can_clear(name)]
    return replace(first, blanks_clear=clears, sync=False, language=submission.language)


def _with_its_profile(site: Site, submission: Submission) -> Submission:
    reading = with_profile(
        site, submission.resource, uploads.tenant_text(submission.actor), submission.reading
    )
    usual = next((profile.mode for profile in pinned_in(reading)), None)
    if submission.sync and usual == "create":  # as its first file had, when there was nothing to update
        usual = None
    return replace(submission, reading=reading, mode=submission.mode or usual)


def _check_file(site: Site, submission: Submission, file: BinaryIO) -> int:
    limits = site.settings.limits
    size = file.seek(0, io.SEEK_END)
    if size > limits.file_bytes:
        raise TooLarge(str(too_large(limits)), "file")
    try:
        file.seek(0)
        check_format(file, limits)
        sight = Sight(site, submission.resource, submission.actor, submission.channel, submission.reading)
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


def _store(site: Site, upload_id: int, file: BinaryIO, escort: Escort) -> None:
    file.seek(0)
    for position, content in enumerate(iter(partial(file.read, files.PART_BYTES), b"")):
        with site.writing() as connection:
            escort.alongside(connection)
            if not uploads.add_to(connection, upload_id, ["uploading"]):
                raise Conflict(Message("This upload was discarded before it had arrived."))
            files.add_part(connection, upload_id, position, content)
    with site.writing() as connection:
        escort.alongside(connection)
        if lifecycle.move(connection, upload_id, "store"):
            escort.on_arrival(connection)
            chunks.add(connection, upload_id, "stage", [(0, 0, {"revision": 0, "phase": "read"})])
