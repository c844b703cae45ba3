"""Define every status transition of an upload. Each is a conditional UPDATE plus a history entry."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from importer.db import documents
from importer.db.backends import backend_of
from importer.db.column_types import dump_sentence
from importer.db.tables import uploads
from importer.uploads import history
from importer.uploads.upload import ENDED, WORKING

WAITING = ("mapping", "staged", "paused")  # for a person
IMPORTING = ("processing", "pausing", "cancelling")
STATUSES = (*WORKING, *WAITING, *ENDED)

# The key in `Connection.info` where a transaction collects its status changes, to signal after the commit.
MOVED = "importer_moved"


class Move(NamedTuple):
    """The statuses that a transition may start from, and the status that it leads to."""

    sources: tuple[str, ...]
    target: str


MOVES = {
    "receive": Move(("pending",), "uploading"),
    "store": Move(("uploading",), "uploaded"),
    "stage": Move(("uploaded",), "staging"),
    "ask": Move(("uploaded", "staging", "staged"), "mapping"),
    "restage": Move(("mapping", "staged"), "staging"),
    "finish_staging": Move(("staging",), "staged"),
    "send_back": Move(("staged",), "staged"),
    "ask_again": Move(("staged",), "staged"),
    "accept": Move(("staged",), "accepted"),
    "reconsider": Move(("accepted",), "staging"),
    "start": Move(("accepted",), "processing"),
    # An atomic import that committed just before its cancel has been imported.
    "finish": Move(("processing", "cancelling"), "processed"),
    "pause": Move(("processing",), "pausing"),
    "finish_pausing": Move(("pausing",), "paused"),
    "resume": Move(("paused",), "processing"),
    "cancel": Move(("processing", "pausing", "paused"), "cancelling"),
    "finish_cancelling": Move(("cancelling",), "cancelled"),
    "discard": Move(
        ("pending", "uploading", "uploaded", "mapping", "staging", "staged", "accepted"), "cancelled"
    ),
    "fail": Move(WORKING, "failed"),
    "retry_staging": Move(("failed",), "staging"),
    "retry_import": Move(("failed",), "processing"),
    "retry_undo": Move(("failed", "undone"), "undoing"),
    "retry_rows": Move(("processed",), "accepted"),
    "undo": Move(("processed", "cancelled", "failed"), "undoing"),
    "undo_again": Move(("undone",), "undoing"),
    "finish_undoing": Move(("undoing",), "undone"),
}


class Moved(NamedTuple):
    """A transition that an upload has made. `transition` is its name."""

    id: int
    resource: str
    status: str
    message: str
    move: str


def allowed(name: str, status: str) -> bool:
    """Say whether the named transition may start from this status."""
    return status in MOVES[name].sources


def move(
    connection: Connection,
    upload_id: int,
    name: str,
    *,
    by: str | None = None,
    message: str = "",
    **values: Any,
) -> bool:
    """Make the named transition if the upload's status allows it, and say whether it did.

    `by` names the person for the history. `values` are other columns of the upload, set in the same UPDATE.
    """
    sources, target = MOVES[name]
    now = backend_of(connection).moment()
    if target in ("staging", "processing", "undoing"):
        values = {"started_at": now, "done_at_start": values.get("done", uploads.c.done)} | values
    values["message"], values["wording"] = dump_sentence(message)
    result = connection.execute(
        uploads.update()
        .where(uploads.c.id == upload_id, uploads.c.status.in_(sources))
        .values(status=target, moved_at=now, **documents.dump_upload_columns(values))
    )
    if not result.rowcount:
        return False
    resource = connection.execute(select(uploads.c.resource).where(uploads.c.id == upload_id)).scalar_one()
    history.add(connection, upload_id, name, by=by, status=target, detail=message)
    connection.info.get(MOVED, []).append(Moved(upload_id, resource, target, message, name))
    return True
