"""Define every status transition of an upload. Each is a conditional UPDATE plus a history entry."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from importer.db import documents
from importer.db.backends import backend_of
from importer.db.column_types import dump_message
from importer.db.conditions import unindexed
from importer.db.tables import scrubs, uploads
from importer.uploads import history
from importer.uploads.upload import ENDED, WORKING

WAITING = ("mapping", "staged", "paused")  # for a person
IMPORTING = ("processing", "pausing", "cancelling")
STATUSES = (*WORKING, *WAITING, *ENDED)

# The key in `Connection.info` where a transaction collects its status changes, to signal after the commit.
STATUS_CHANGES_KEY = "importer_moved"

_IS_WANTED = uploads.c.id == bindparam("wanted")
_UPDATE_FROM_STATUS = uploads.update().where(
    _IS_WANTED, unindexed(uploads.c.status.in_(bindparam("sources")))
)
_READ_RESOURCE_AND_BUNDLE = select(uploads.c.resource, uploads.c.bundle_id).where(_IS_WANTED)


class Transition(NamedTuple):
    """The statuses that a transition may start from, and the status that it leads to."""

    sources: tuple[str, ...]
    target: str


TRANSITIONS = {
    "receive": Transition(("pending",), "uploading"),
    "store": Transition(("uploading",), "uploaded"),
    "stage": Transition(("uploaded",), "staging"),
    "ask": Transition(("uploaded", "staging", "staged"), "mapping"),
    "restage": Transition(("mapping", "staged"), "staging"),
    "finish_staging": Transition(("staging",), "staged"),
    "send_back": Transition(("staged",), "staged"),
    "ask_again": Transition(("staged",), "staged"),
    "accept": Transition(("staged",), "accepted"),
    "reconsider": Transition(("accepted",), "staging"),
    "start": Transition(("accepted",), "processing"),
    # An atomic import that committed just before its cancel has been imported.
    "finish": Transition(("processing", "cancelling"), "processed"),
    "pause": Transition(("processing",), "pausing"),
    "finish_pausing": Transition(("pausing",), "paused"),
    "resume": Transition(("paused",), "processing"),
    "cancel": Transition(("processing", "pausing", "paused"), "cancelling"),
    "finish_cancelling": Transition(("cancelling",), "cancelled"),
    "discard": Transition(
        ("pending", "uploading", "uploaded", "mapping", "staging", "staged", "accepted"), "cancelled"
    ),
    "fail": Transition(WORKING, "failed"),
    "retry_staging": Transition(("failed",), "staging"),
    "retry_import": Transition(("failed",), "processing"),
    "retry_undo": Transition(("failed", "undone"), "undoing"),
    "retry_rows": Transition(("processed",), "accepted"),
    "undo": Transition(("processed", "cancelled", "failed"), "undoing"),
    "undo_again": Transition(("undone",), "undoing"),
    "finish_undoing": Transition(("undoing",), "undone"),
}


class StatusChange(NamedTuple):
    """A transition that an upload has made. `transition` is its name."""

    id: int
    resource: str
    status: str
    message: str
    transition: str


def can_transition(name: str, status: str) -> bool:
    """Say whether the named transition may start from this status."""
    return status in TRANSITIONS[name].sources


def transition(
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
    sources, target = TRANSITIONS[name]
    now = backend_of(connection).moment()
    if target in ("staging", "processing", "undoing"):
        values = {"started_at": now, "done_at_start": values.get("done", uploads.c.done)} | values
    values["message"], values["wording"] = dump_message(message)
    update = _UPDATE_FROM_STATUS.values(status=target, moved_at=now, **documents.dump_upload_columns(values))
    if not connection.execute(update, {"wanted": upload_id, "sources": sources}).rowcount:
        return False
    resource, bundle_id = connection.execute(_READ_RESOURCE_AND_BUNDLE, {"wanted": upload_id}).one()
    history.add(connection, upload_id, name, by=by, status=target, detail=message)
    if target in WORKING and not set(sources).isdisjoint(ENDED):
        # It will be scrubbed anew when it ends again, and so will its parts.
        parts = select(uploads.c.id).filter_by(bundle_id=upload_id)
        connection.execute(
            scrubs.delete().where(scrubs.c.upload_id.in_([upload_id, *connection.scalars(parts)]))
        )
    if bundle_id is None:  # a bundle is announced as one upload
        connection.info.get(STATUS_CHANGES_KEY, []).append(
            StatusChange(upload_id, resource, target, message, name)
        )
    return True
