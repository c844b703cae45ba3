"""Record how much of an upload's history each person has seen, and list the changes that they have not.

For each person, the server stores the id of the last history entry that they were shown. It is first stored
at their first visit to Review. It advances past their own changes on the pages, and past other changes only
when they confirm a list of them. Drawing a page never advances it, so a reload, Back or a repeated click
hides nothing.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, select

from importer.db.column_types import storable
from importer.db.tables import reviewers
from importer.resources.context import Actor
from importer.services import Services
from importer.uploads import history
from importer.uploads.revisions import lock_upload
from importer.uploads.upload import Upload


def last_shown(connection: Connection, upload_id: int, actor: Actor) -> int | None:
    """Return the id of the last history entry shown to this person, or None before their first visit."""
    line: int | None = connection.scalar(select(reviewers.c.history_id).where(_of_reviewer(upload_id, actor)))
    return line


def record(connection: Connection, upload_id: int, actor: Actor, history_id: int) -> None:
    """Store the last history entry that this person was shown. The caller holds the upload's row lock."""
    if last_shown(connection, upload_id, actor) is None:
        values = {"upload_id": upload_id, "actor_hash": _hash(actor), "history_id": history_id}
        connection.execute(reviewers.insert().values(values))
    else:
        connection.execute(
            reviewers.update().where(_of_reviewer(upload_id, actor)).values(history_id=history_id)
        )


def _of_reviewer(upload_id: int, actor: Actor) -> ColumnElement[bool]:
    return (reviewers.c.upload_id == upload_id) & (reviewers.c.actor_hash == _hash(actor))


def _hash(actor: Actor) -> str:
    """Shorten an id, which may be of any length, to fit a primary key."""
    return hashlib.sha256(str(actor.id).encode(errors="replace")).hexdigest()


class UnseenChanges:
    """The changes to an upload in Review that one person has not seen.

    Each `line` is a history entry's id.
    """

    def __init__(self, services: Services, upload: Upload, actor: Actor) -> None:
        self._services, self._upload, self._actor = services, upload, actor

    def last_shown(self) -> int | None:
        return last_shown(self._services.connection, self._upload.id, self._actor)

    def lines(self) -> list[history.HistoryEntry]:
        """List the unseen changes, oldest first. There are none once the upload is past Review."""
        shown = None if self._is_decided() else self.last_shown()
        return [] if shown is None else self._entries_after(shown)

    def record_first_visit(self, line: int) -> None:
        """Start counting unseen changes from this entry, unless the person has visited before."""
        if self.last_shown() is None:
            with self._services.set_aside_host_work(), self._updating() as shown:
                if shown is None:
                    self._record(line)

    def confirm(self, line: int) -> None:
        """Record that the person has read the list of changes that ended at this entry."""
        with self._updating():
            if any(entry.id == line for entry in self.lines()):
                self._record(line)

    def go_back_to(self, line: int) -> None:
        """Count all later entries as unseen, because the person acted on a page that ended at this one."""
        with self._updating() as shown:
            if shown is None or line < shown:
                self._record(line)

    @contextmanager
    def making_change(self, page_line: int | None) -> Iterator[None]:
        """Count the block's change as seen, unless an unseen change comes before it.

        `page_line` is the last entry that the person's page had. It is outdated if they have used another
        tab.
        """
        shown = None if self._is_decided() else self.last_shown()
        if shown is None:
            yield
            return
        if page_line is not None and page_line < shown and self._entries_after(page_line):
            self.go_back_to(page_line)
        unseen_before = self.lines()
        yield
        if not unseen_before:
            with self._updating():
                entries = self.lines()
                if entries and all(entry.actor_name == storable(self._actor.name) for entry in entries):
                    self._record(entries[-1].id)

    def _is_decided(self) -> bool:
        return self._upload.accepted_at is not None or self._upload.ended

    def _entries_after(self, line: int) -> list[history.HistoryEntry]:
        return history.by_people(self._services.connection, self._upload.id, after_line=line)

    @contextmanager
    def _updating(self) -> Iterator[int | None]:
        with self._services.write_transaction() as connection:
            lock_upload(connection, self._upload)
            yield self.last_shown()

    def _record(self, line: int) -> None:
        record(self._services.connection, self._upload.id, self._actor, line)
