"""The changes to an upload in Review that a person has not yet seen.

For each person, the server records the last line of the upload's history that they were shown. The record
starts at their first visit to Review. It moves on past their own changes on the pages, and past other
changes only when they confirm a list of them. Drawing a page never moves it, so a reload, Back or a
repeated click hides nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from importer.schema.context import Actor
from importer.steps.runtime.revisions import locked
from importer.steps.runtime.services import Site
from importer.store import history, reviewers
from importer.store.columns import storable
from importer.store.upload_state import Upload


class UnseenChanges:
    def __init__(self, site: Site, upload: Upload, actor: Actor) -> None:
        self._site, self._upload, self._actor = site, upload, actor

    def last_shown(self) -> int | None:
        return reviewers.last_shown(self._site.connection, self._upload.id, self._actor)

    def lines(self) -> list[history.Line]:
        """List the unseen changes, oldest first. There are none once the upload is past Review."""
        shown = None if self._is_decided() else self.last_shown()
        return [] if shown is None else self._after(shown)

    def record_first_visit(self, line: int) -> None:
        if self.last_shown() is None:
            with self._site.set_aside(), self._updating() as shown:
                if shown is None:
                    self._record(line)

    def confirm(self, line: int) -> None:
        """Record that the person has read the list of changes that ended at this line."""
        with self._updating():
            if any(each.id == line for each in self.lines()):
                self._record(line)

    def go_back_to(self, line: int) -> None:
        """Count all that follows this line as unseen, because the person acted on a page that ended there."""
        with self._updating() as shown:
            if shown is None or line < shown:
                self._record(line)

    @contextmanager
    def making_change(self, page_line: int | None) -> Iterator[None]:
        """Count the block's change as seen, unless an unseen one comes before it.

        `page_line` is the last line that the person's page had. It is behind if they have used another tab.
        """
        shown = None if self._is_decided() else self.last_shown()
        if shown is None:
            yield
            return
        if page_line is not None and page_line < shown and self._after(page_line):
            self.go_back_to(page_line)
        unseen_before = self.lines()
        yield
        if not unseen_before:
            with self._updating():
                lines = self.lines()
                if lines and all(line.actor_name == storable(self._actor.name) for line in lines):
                    self._record(lines[-1].id)

    def _is_decided(self) -> bool:
        return self._upload.accepted_at is not None or self._upload.ended

    def _after(self, line: int) -> list[history.Line]:
        return history.by_people(self._site.connection, self._upload.id, after_line=line)

    @contextmanager
    def _updating(self) -> Iterator[int | None]:
        with self._site.writing() as connection:
            locked(connection, self._upload)
            yield self.last_shown()

    def _record(self, line: int) -> None:
        reviewers.record(self._site.connection, self._upload.id, self._actor, line)
