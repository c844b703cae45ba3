"""Make sure that what is imported is what Review showed.

Two things can change under a reviewer. A person can change the upload: each change makes a new revision, and
an action names the revision that its person saw. Or a deployment can change the resource or its table:
staging stores their fingerprint, and an upload whose fingerprint is outdated is validated again.
"""

from typing import Any, NamedTuple

from sqlalchemy import Connection

from importer.errors import Conflict
from importer.i18n.messages import Message
from importer.pipeline.checkpoint import Checkpoint
from importer.resources.context import Actor
from importer.resources.fingerprint import digest
from importer.services import DELETED
from importer.uploads import history
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import transition
from importer.uploads.upload import Upload, in_part
from importer.worker import chunks

CHANGED = Message(
    "How this kind of file is imported has changed since it was checked, so nothing was imported. "
    "The rows have been checked again. Look them over, and accept again."
)
CHANGED_MIDWAY = Message(
    "How this kind of file is imported has changed since it was reviewed, so the import has stopped. "
    "The rows imported so far stay. Upload the file again for the rest, or undo."
)


class Seen(NamedTuple):
    """The state of an upload that a person saw when they decided. A part that is None is not checked."""

    revision: int | None = None
    line: int | None = None  # id of a history entry; the history also has actions that make no revision


NOTHING_TO_CHECK = Seen()


class ChangedSinceSeen(Conflict):
    """The upload has changed since the person saw it. `changes` are the history entries that they missed."""

    def __init__(self, changes: list[history.HistoryEntry]) -> None:
        super().__init__(
            Message(
                "This upload has changed since you last saw it, perhaps in another tab. Look it over again."
            )
        )
        self.changes = changes


def lock_upload(connection: Connection, upload: Upload) -> Upload:
    """Lock the upload's row and return its current state, or raise Conflict if it is gone."""
    if upload.bundle_id:  # a bundle is always locked before its parts
        upload_queries.find(connection, upload.bundle_id, lock=True)
    current = upload_queries.find(connection, upload.id, lock=True)
    if current is None:
        raise Conflict(DELETED)
    return current


def check_seen(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if anything has happened to the upload since the person saw it."""
    if seen.line is not None and (missed := history.by_people(connection, upload.id, after_line=seen.line)):
        raise ChangedSinceSeen(missed)
    if seen.revision not in (None, upload.revision):
        raise ChangedSinceSeen(history.by_people(connection, upload.id, after_revision=seen.revision or 0))


def check_same_reading(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if the file has been read another way since a page showed it, so rows may have moved.

    Other changes are let through, because Accept lists them. Only a page has that list, so a caller that
    gives no `line` gets the full `check_seen`.
    """
    if seen.line is None or seen.revision is None:
        check_seen(connection, upload, seen)
        return
    missed = history.by_people(connection, upload.id, after_revision=seen.revision)
    if any(entry.action == "choose_reading" for entry in missed):
        raise ChangedSinceSeen(missed)


def record_change(
    connection: Connection, upload: Upload, actor: Actor, action: str, detail: str = ""
) -> None:
    """Add a person's change to the history. Call this with the upload locked, before making the change."""
    change: dict[str, Any] = {"actor_id": str(actor.id), "revision": upload.revision + 1}
    history.add(connection, upload.id, action, by=actor.name, detail=detail, **change)
    if bundle := upload_queries.find(connection, upload.bundle_id or 0):
        record_change(
            connection, bundle, actor, action, in_part(upload.part, detail) if detail else upload.part or ""
        )
        upload_queries.change(connection, bundle.id, revision=bundle.revision + 1, auto_accept=None)


def restage(connection: Connection, upload: Upload, by: str | None, task: Checkpoint, **values: Any) -> None:
    """Start the upload's next revision, and add a chunk that stages it again from the phase in `task`."""
    revision = upload.revision + 1
    values = {"done": 0, "goal": upload.total or upload.goal, "tally": None, "revision": revision} | values
    transition(
        connection, upload.id, "reconsider" if upload.status == "accepted" else "restage", by=by, **values
    )
    if not upload.is_bundle:
        chunks.add(connection, upload.id, "stage", [(0, 0, {**task, "revision": revision})])
    if upload.bundle_id:
        transition(connection, upload.bundle_id, "restage", done=0)


def current_fingerprint(ctx: UploadContext) -> dict[str, Any]:
    """Return the fingerprint of the resource and its table as this process sees them, to store at staging."""
    declared = ctx.services.bindings.declaration(ctx.binding)
    return {
        "verdicts": digest(declared.verdicts, _table_rules(ctx)),
        "key": declared.key,
        "values": declared.values,
        "doubted": (ctx.upload.declaration or {}).get("doubted"),
    }


def changes_if_deployment_differs(ctx: UploadContext) -> dict[str, Any]:
    """Return the columns to set on an upload whose rows this process has helped to validate.

    During a deploy, its resource may differ from that of the worker which stored the fingerprint. The
    verdicts are then a mixture. A blank digest matches no process, so the upload is validated again when it
    is accepted.
    """
    stored = ctx.upload.declaration
    if stored is None or stored == ctx.matched_fingerprint:
        return {}
    if stored | current_fingerprint(ctx) == stored:
        ctx.matched_fingerprint = stored
        return {}
    return {"declaration": stored | {"verdicts": ""}}


def _table_rules(ctx: UploadContext) -> list[Any]:
    """List what the database says of the fields' columns and the unique indexes, whatever is declared.

    Stored uploads hold a digest of this list, so its items and their order must not change.
    """
    rules: list[Any] = []
    for table in ctx.binding.shape.tables if ctx.binding.shape else ():
        filled = {column.name for column in ctx.binding.columns.values() if column.table is table}
        rules += [
            (
                facts.name,
                facts.type,
                facts.nullable,
                facts.has_default,
                facts.generated,
                facts.kind,
                facts.counts_up,
            )
            for facts in ctx.backend.columns(table)
            if facts.name in filled
        ]
        unique = [index for index in ctx.backend.indexes(table) if index.unique]
        rules += sorted((sorted(index.columns), sorted(index.lowered)) for index in unique)
    return rules


def values_still_hold(ctx: UploadContext) -> bool:
    """Say whether each cell still gives the value that Review showed, for the same record and column."""
    upload, stored = ctx.upload, ctx.upload.declaration
    current = ctx.services.bindings.declaration(ctx.binding)
    if upload.mode not in ctx.resource.modes or not current.values.keys() >= set(
        upload.mapping.filled_fields
    ):
        return False
    return stored is None or (
        stored["key"] == current.key
        and all(
            stored["values"].get(name) == current.values.get(name)
            for name in {*ctx.supplied_fields, *ctx.written_fields}
        )
        and bool(upload.tally.missing) == bool(ctx.retirement)
        and upload.deletes == bool(ctx.retirement and ctx.retirement.deletes)
    )


def verdicts_still_hold(ctx: UploadContext) -> bool:
    """Say whether validating the rows again would give the verdicts that Review showed.

    Release 0.1 stored no fingerprint, and its validation code is gone, so this is False for its uploads.
    """
    stored = ctx.upload.declaration
    return (
        stored is not None
        and stored["verdicts"] == current_fingerprint(ctx)["verdicts"]
        and values_still_hold(ctx)
    )


def _part_contexts(ctx: UploadContext) -> list[UploadContext]:
    return [
        UploadContext(ctx.services, part) for part in upload_queries.parts_of(ctx.connection, ctx.upload.id)
    ]


def needs_new_review(ctx: UploadContext) -> bool:
    """Say whether the resource or its table has changed in a way that calls for another Review."""
    if ctx.upload.is_bundle:
        return any(map(needs_new_review, _part_contexts(ctx)))
    return not (verdicts_still_hold(ctx) if ctx.upload.declaration else values_still_hold(ctx))


def was_already_revalidated(ctx: UploadContext) -> bool:
    """Say whether the upload was already sent back for the fingerprint that this process has.

    Web processes and workers may run different code until both are restarted. Validating again and again
    would never make them agree.
    """
    if ctx.upload.is_bundle:
        return all(map(was_already_revalidated, filter(needs_new_review, _part_contexts(ctx))))
    return bool((ctx.upload.declaration or {}).get("doubted") == current_fingerprint(ctx)["verdicts"])


def return_to_review(ctx: UploadContext, connection: Connection, by: str | None) -> None:
    """Have the rows validated again, keeping their edits, because the resource has changed.

    The caller holds the upload's row lock, and no record has been written yet.
    """
    upload, modes = ctx.upload, ctx.resource.modes
    if upload.is_bundle:
        restage(connection, upload, by, {"phase": "read"}, accepted_at=None)
        for part in _part_contexts(ctx):
            return_to_review(part, connection, by)
        return
    doubted = {"doubted": current_fingerprint(ctx)["verdicts"]}
    restage(
        connection,
        upload,
        by,
        {"phase": "read", "because": CHANGED},
        mode=upload.mode if upload.mode in modes else modes[0],
        declaration=(upload.declaration or current_fingerprint(ctx)) | doubted,
        accepted_at=None,
    )
