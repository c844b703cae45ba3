"""Receive a file: check what can be checked at once, and store it for a worker."""

import hashlib
import io
from functools import partial
from typing import BinaryIO

from sqlalchemy import Connection

from importer.bundles.parts import check_parts
from importer.bundles.sheets import read_sheets
from importer.errors import Conflict, Refused, TooLarge
from importer.formats import Layout, Unreadable, check_format, too_large
from importer.i18n.messages import Message
from importer.mapping.opening import NO_ROWS, TableOpener
from importer.privacy.masks import without_values
from importer.privacy.sensitive import sensitive_fields
from importer.resources.context import Actor
from importer.services import Services
from importer.uploads import files, lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.submission import Submission, check_submission, upload_columns
from importer.uploads.upload import Upload
from importer.worker import chunks


def check_resource(services: Services, name: str, actor: Actor | None = None) -> None:
    """Refuse a resource name that is unknown, or that the actor, if given, may not use."""
    known = services.resources_for(actor) if actor else services.resources
    if name not in known:
        raise Refused(
            Message(
                "There is no resource {name}. Choose from: {known}.", name=repr(name), known=", ".join(known)
            ),
            "resource_type",
        )


class StorageHooks:
    """Hooks that run inside the transactions that store a file. If a hook raises, its transaction rolls back.

    A feed uses them to renew its lease, and to record the file as taken.
    """

    def in_each_transaction(self, connection: Connection) -> None:
        """Run at the start of every transaction."""

    def on_stored(self, connection: Connection) -> None:
        """Run in the last transaction, once the whole file is stored or has been refused."""


def receive(
    services: Services, submission: Submission, file: BinaryIO, hooks: StorageHooks | None = None
) -> Upload:
    """Store a seekable file as a new upload and wake a worker for it, or raise Refused."""
    submission, hooks = check_submission(services, submission), hooks or StorageHooks()
    columns = upload_columns(services, submission)
    check_parts(services, submission, columns["mode"])
    columns["file_size"] = _check_size(services, file)
    if columns["is_bundle"]:
        columns["layout"] = _check_sheets(services, file)
    else:
        _check_table(services, submission, file)
    file.seek(0)
    columns["file_hash"] = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    with services.write_transaction() as connection:
        hooks.in_each_transaction(connection)
        upload_id = upload_queries.create(connection, **columns)
        lifecycle.transition(connection, upload_id, "receive", by=submission.actor.name)
    _store(services, upload_id, file, hooks, has_rows=not columns["is_bundle"])
    upload = services.load_upload(upload_id)
    services.listener.wake(upload_id)
    return upload


def record_refused_file(
    services: Services, submission: Submission, size: int, reason: str, hooks: StorageHooks
) -> Upload:
    """Record a refused file as a failed upload, for a feed, where nobody is present to read a refusal."""
    columns = upload_columns(services, check_submission(services, submission))
    with services.write_transaction() as connection:
        hooks.in_each_transaction(connection)
        upload_id = upload_queries.create(connection, **columns, file_size=size, file_hash="")
        lifecycle.transition(connection, upload_id, "fail", message=reason, failed_step="reading")
        hooks.on_stored(connection)
    return services.load_upload(upload_id)


def _check_size(services: Services, file: BinaryIO) -> int:
    """Refuse a file that is too large, and return its size."""
    limits = services.settings.limits
    if (size := file.seek(0, io.SEEK_END)) > limits.file_bytes:
        raise TooLarge(str(too_large(limits)), "file")
    return size


def _check_sheets(services: Services, file: BinaryIO) -> Layout:
    """Refuse a bundle's file unless it has sheets, and return the layout that lists them."""
    try:
        return read_sheets(file, services.settings.limits)
    except Unreadable as error:
        raise Refused(str(error), "file") from None


def _check_table(services: Services, submission: Submission, file: BinaryIO) -> None:
    """Refuse a file that is unreadable or empty.

    A file that another reading option might make readable is let through, for staging to ask about.
    """
    try:
        file.seek(0)
        check_format(file, services.settings.limits)
        opener = TableOpener(
            services, submission.resource, submission.actor, submission.channel, submission.reading
        )
        with opener.open(file) as (table, _):
            # With no row under it, the header may just be the wrong line: that is for staging to ask.
            if (
                next(table.rows, None) is None
                and not table.layout.doubt
                and not submission.reading.header_row
            ):
                raise Refused(NO_ROWS, "file")
    except Unreadable as error:
        if error.option is None:
            # The reason can quote a cell, and a command prints it into a log.
            binding = services.binding_for_actor(submission.resource, submission.actor)
            reason = without_values(str(error)) if sensitive_fields(binding) else str(error)
            raise Refused(reason, "file") from None


def _store(
    services: Services, upload_id: int, file: BinaryIO, hooks: StorageHooks, *, has_rows: bool
) -> None:
    """Store the file, one part in each transaction, and add the chunk that stages its rows."""
    file.seek(0)
    for position, content in enumerate(iter(partial(file.read, files.PART_BYTES), b"")):
        with services.write_transaction() as connection:
            hooks.in_each_transaction(connection)
            if not upload_queries.add_to_counters(connection, upload_id, ["uploading"]):
                raise Conflict(Message("This upload was discarded before it had arrived."))
            files.add_part(connection, upload_id, position, content)
    with services.write_transaction() as connection:
        hooks.in_each_transaction(connection)
        if lifecycle.transition(connection, upload_id, "store"):
            hooks.on_stored(connection)
            if has_rows:
                chunks.add(connection, upload_id, "stage", [(0, 0, {"revision": 0, "phase": "read"})])
