"""Why a move is not open, for a person whose page still had its button."""

from sqlalchemy import Connection

from importer.errors import Conflict
from importer.messages import Message, joined
from importer.store import history
from importer.store.lifecycle import MOVES, allowed
from importer.store.upload_state import Upload

_REFUSED = {
    "accept": Message("This upload cannot be accepted now."),
    "send_back": Message("This upload is not waiting for approval."),
    "ask_again": Message("This upload has not been sent back."),
    "reading": Message("This upload cannot be changed now."),
    "discard": Message("This upload cannot be discarded now."),
    "delete": Message("This upload cannot be deleted now."),
    "pause": Message("There is nothing to pause."),
    "resume": Message("There is nothing to resume."),
    "cancel": Message("There is nothing to cancel."),
    "retry": Message("There is nothing to try again."),
    "undo": Message("This import cannot be undone now."),
}
_ARRIVING = Message("The file is still arriving.")
_STANDS = {
    "pending": _ARRIVING,
    "uploading": _ARRIVING,
    "uploaded": Message("The file is waiting to be read."),
    "mapping": Message("The upload is waiting for an answer about its columns."),
    "staging": Message("The rows are being checked."),
    "staged": Message("The upload is waiting to be reviewed."),
    "discarded": Message("The upload has been discarded."),
    "accepted": Message("The import is about to start."),
    "processing": Message("The import is running."),
    "pausing": Message("The import is about to pause."),
    "paused": Message("The import is paused."),
    "cancelling": Message("The import is being cancelled."),
    "cancelled": Message("The import has been cancelled."),
    "processed": Message("The import has finished."),
    "fruitless": Message("The import has ended, and no row was imported."),
    "failed": Message("The upload has stopped at an error."),
    "undoing": Message("The import is being undone."),
    "undone": Message("The import has been undone."),
}
_IN_ONE_STEP = Message("This import goes in as one step, and that cannot be interrupted.")


class StaleMove(Conflict):
    def __init__(self, message: str, status: str) -> None:
        super().__init__(message)
        self.status = status  # which is what a program goes by


def why_not(connection: Connection, upload: Upload, move: str) -> str:
    if move in ("pause", "cancel") and allowed(move, upload.status):
        return _IN_ONE_STEP
    return joined([_REFUSED[move], _STANDS[upload.standing], _last_mover(connection, upload)])


def _last_mover(connection: Connection, upload: Upload) -> str | None:
    """Who last set the import going or stopped it."""
    for line in reversed(history.of(connection, upload.id, limit=10)):
        if line.actor_name and line.action in MOVES:
            return _deed(line.action, line.actor_name)
    return None


def _deed(action: str, name: str) -> str | None:
    return {
        "accept": Message("{name} accepted it.", name=name),
        "send_back": Message("{name} sent it back.", name=name),
        "discard": Message("{name} discarded it.", name=name),
        "pause": Message("{name} asked for the pause.", name=name),
        "resume": Message("{name} resumed it.", name=name),
        "cancel": Message("{name} asked to cancel it.", name=name),
        "undo": Message("{name} asked for the undo.", name=name),
    }.get(action)
