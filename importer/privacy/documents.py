"""Take cells out of what is stored about an upload as a whole: its documents, its chunks and its history."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sqlalchemy import Connection, select, true

from importer.db import documents
from importer.db.column_types import dump_message, load_message
from importer.db.tables import chunks, history, uploads
from importer.uploads.upload import Upload

_STORED = ("reading", "layout", "mapping", "questions", "notices", "tally", "fixes", "returned")


def without_samples(upload: Upload) -> Upload:
    """Return an ended upload without the samples of its cells that only Review uses."""
    groups = [
        replace(group, value=None, besides=[], suggestion="", id=str(at))
        for at, group in enumerate(upload.tally.groups)
    ]
    return replace(
        upload,
        tally=replace(upload.tally, groups=groups, columns={}),
        layout=upload.layout and replace(upload.layout, heading=[], accented=[], notices=[], doubt=None),
        questions=[],
    )


def store(connection: Connection, upload: Upload) -> None:
    """Store an upload's documents and its message. Its `moved_at` stays, since retention counts from that."""
    if upload.damaged:  # storing blanks for the unreadable documents would make the upload look sound
        upload_values = {"questions": None, "notices": None, "fixes": None, "tally": upload.tally}
    else:
        upload_values = {name: getattr(upload, name) for name in _STORED}
    message, wording = dump_message(upload.message)
    values = documents.dump_upload_columns(upload_values) | {"message": message, "wording": wording}
    connection.execute(uploads.update().where(uploads.c.id == upload.id).values(values))


def clear_checkpoints(connection: Connection, upload_id: int) -> None:
    """Empty the tasks of an upload's staging chunks, which hold samples of its cells. None will run again."""
    of_staging = (chunks.c.upload_id == upload_id, chunks.c.kind.in_(("stage", "validate")))
    # A chunk that is still running reads its revision from its claim, and finds that it is outdated.
    emptied = documents.dump({"revision": -1, "phase": "finalise"})
    connection.execute(chunks.update().where(*of_staging).values(task=emptied))


def change_history(
    connection: Connection, upload_id: int, change: Callable[[str], str], actions: Collection[str] = ()
) -> None:
    """Apply a change to the details in an upload's history: of these actions, or else of all."""
    query = select(history.c.id, history.c.detail, history.c.wording).where(
        history.c.upload_id == upload_id, history.c.action.in_(actions) if actions else true()
    )
    for id, detail, wording in connection.execute(query).all():
        if (changed := dump_message(change(load_message(detail, wording)))) != (detail, wording):
            connection.execute(
                history.update().filter_by(id=id).values(detail=changed[0], wording=changed[1])
            )
