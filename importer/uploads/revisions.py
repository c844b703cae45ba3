"""Hold an upload to what Review showed: the same revision, and the same resource."""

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
from importer.uploads.lifecycle import move
from importer.uploads.upload import Upload
from importer.worker import chunks

# Holding an upload at the revision that a person saw, and starting its next one.


class Seen(NamedTuple):
    """What a person had before them when they decided. None holds them to nothing."""

    revision: int | None = None
    line: int | None = None  # of the history, which also tells of moves that make no revision


ANYTHING = Seen()


class Unseen(Conflict):
    def __init__(self, changes: list[history.Line]) -> None:
        super().__init__(
            Message(
                "This upload has changed since you last saw it, perhaps in another tab. Look it over again."
            )
        )
        self.changes = changes


def locked(connection: Connection, upload: Upload) -> Upload:
    current = upload_queries.find(connection, upload.id, lock=True)
    if current is None:
        raise Conflict(DELETED)
    return current


def check_seen(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if anything has happened to the upload since the person saw it."""
    if seen.line is not None and (missed := history.by_people(connection, upload.id, after_line=seen.line)):
        raise Unseen(missed)
    if seen.revision not in (None, upload.revision):
        raise Unseen(history.by_people(connection, upload.id, after_revision=seen.revision or 0))


def check_same_reading(connection: Connection, upload: Upload, seen: Seen) -> None:
    """Raise Unseen if the file has been read another way since a page showed it, so rows may have moved.

    Any other change may go unseen, because Accept lists it. That takes a page, which gives its `line`.
    """
    if seen.line is None or seen.revision is None:
        check_seen(connection, upload, seen)
        return
    missed = history.by_people(connection, upload.id, after_revision=seen.revision)
    if any(line.action == "choose_reading" for line in missed):
        raise Unseen(missed)


def record_change(
    connection: Connection, upload: Upload, actor: Actor, action: str, detail: str = ""
) -> None:
    """For each change that a person makes to what a locked upload would import, before it is made."""
    change: dict[str, Any] = {"actor_id": str(actor.id), "revision": upload.revision + 1}
    history.add(connection, upload.id, action, by=actor.name, detail=detail, **change)


def restage(connection: Connection, upload: Upload, by: str | None, task: Checkpoint, **values: Any) -> None:
    revision = upload.revision + 1
    values = {"done": 0, "goal": upload.total or upload.goal, "tally": None, "revision": revision} | values
    move(connection, upload.id, "reconsider" if upload.status == "accepted" else "restage", by=by, **values)
    chunks.add(connection, upload.id, "stage", [(0, 0, {**task, "revision": revision})])


# Review binds: an upload is imported only under the declaration that judged it.

CHANGED = Message(
    "How this kind of file is imported has changed since it was checked, so nothing was imported. "
    "The rows have been checked again. Look them over, and accept again."
)
CHANGED_MIDWAY = Message(
    "How this kind of file is imported has changed since it was reviewed, so the import has stopped. "
    "The rows imported so far stay. Upload the file again for the rest, or undo."
)


def present(ctx: UploadContext) -> dict[str, Any]:
    """The declaration and its table as this process sees them, to store with the rows that it judges."""
    declared = ctx.services.bindings.declaration(ctx.binding)
    return {
        "verdicts": digest(declared.verdicts, _table_rules(ctx)),
        "key": declared.key,
        "values": declared.values,
        "doubted": (ctx.upload.declaration or {}).get("doubted"),
    }


def _table_rules(ctx: UploadContext) -> list[Any]:
    """What the database says of the fields' columns and the unique indexes, whatever is declared.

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
        unique = [each for each in ctx.backend.indexes(table) if each.unique]
        rules += sorted((sorted(each.columns), sorted(each.lowered)) for each in unique)
    return rules


def values_hold(ctx: UploadContext) -> bool:
    """Whether each cell still gives the value that Review showed, for the same record and column."""
    upload, judged, now = (
        ctx.upload,
        ctx.upload.declaration,
        ctx.services.bindings.declaration(ctx.binding),
    )
    if upload.mode not in ctx.resource.modes or not now.values.keys() >= set(upload.mapping.fed):
        return False
    return judged is None or (
        judged["key"] == now.key
        and all(judged["values"].get(name) == now.values.get(name) for name in {*ctx.fed, *ctx.written})
        and bool(upload.tally.missing) == bool(ctx.retirement)
    )


def verdicts_hold(ctx: UploadContext) -> bool:
    """Say whether Review's verdicts still hold.

    Release 0.1 stored no fingerprint, and the code that judged its uploads is gone, so for them it is False.
    """
    judged = ctx.upload.declaration
    return judged is not None and judged["verdicts"] == present(ctx)["verdicts"] and values_hold(ctx)


def needs_new_review(ctx: UploadContext) -> bool:
    return not (verdicts_hold(ctx) if ctx.upload.declaration else values_hold(ctx))


def was_doubted_here(ctx: UploadContext) -> bool:
    """Web and workers may differ until both are restarted. Judging again and again would not settle that."""
    return bool((ctx.upload.declaration or {}).get("doubted") == present(ctx)["verdicts"])


def send_back(ctx: UploadContext, connection: Connection, by: str | None) -> None:
    """Have the rows judged again, edits and all. The upload's row is held, and no record has been written."""
    upload, modes = ctx.upload, ctx.resource.modes
    doubted = {"doubted": present(ctx)["verdicts"]}
    restage(
        connection,
        upload,
        by,
        {"phase": "read", "because": CHANGED},
        mode=upload.mode if upload.mode in modes else modes[0],
        declaration=(upload.declaration or present(ctx)) | doubted,
        accepted_at=None,
    )
