"""What every step is handed: the resources, a session, and a way to notify."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

from sqlalchemy import Connection, Engine
from sqlalchemy.orm import Session

from importer.db.backends import backend_class, backend_of
from importer.db.backends.base import Backend
from importer.errors import Conflict
from importer.feeds.declaration import Feed
from importer.i18n.messages import Message
from importer.logs import log
from importer.resources.binding import Binding, require_scope
from importer.resources.context import Actor, Context
from importer.resources.fingerprint import Declaration
from importer.resources.resource import Resource
from importer.settings import Settings
from importer.uploads import lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload

PROGRESS_SECONDS = 0.25
DELETED = Message("This upload has been deleted.")


class Listener:
    """Told of changes once they have committed. Whatever it misses, SQL still knows."""

    def status_changed(self, moved: lifecycle.Moved) -> None:
        pass

    def progressed(self, upload: Upload) -> None:
        pass

    def wake(self, upload_id: int, workers: int = 1) -> None:
        """The upload has work for this many workers."""


class Outbox:
    """Told of changes before they commit, so that word of them commits too. This one tells nobody."""

    def note_moves(self, services: "Services", moves: Sequence[lifecycle.Moved]) -> None:
        pass

    def note_feed_error(self, services: "Services", feed: Feed, error_kind: str, message: str) -> None:
        pass


class Bindings(Protocol):
    def __call__(self, name: str, context: Context) -> Binding: ...

    def declaration(self, binding: Binding) -> Declaration:
        """Its fingerprint, as it was before any of the host's functions had run."""

    def refresh(self, name: str, context: Context) -> None:
        """Bind the resource again, if a table that was read from the database has changed there."""


@dataclass
class Services:
    settings: Settings
    resources: Mapping[str, Resource]
    bindings: Bindings
    engine: Engine
    session: Callable[[], Session]
    # Gives a thread or a job a session of its own.
    own_session: Callable[[], AbstractContextManager[Any]]
    around_step: Callable[[Context], AbstractContextManager[Any]] = nullcontext
    # For a request that will commit: whatever the host has pending must stay so.
    set_aside: Callable[[], AbstractContextManager[Any]] = nullcontext
    other_engines: Sequence[Engine] = ()  # the host's other binds
    listener: Listener = field(default_factory=Listener)
    outbox: Outbox = field(default_factory=Outbox)
    _progress_due: float = 0

    @property
    def connection(self) -> Connection:
        return self.session().connection()

    @property
    def backend(self) -> type[Backend]:
        return backend_class(self.engine)

    @property
    def feeds(self) -> dict[str, tuple[Resource, Feed]]:
        return {
            feed.name: (resource, feed) for resource in self.resources.values() for feed in resource.feeds
        }

    def drop_connections(self, *, close: bool = True) -> None:
        """No connection may cross a fork. A child that has inherited some must not close them."""
        for engine in (self.engine, *self.other_engines):
            engine.dispose(close=close)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One write transaction. Its moves are signalled once it has committed."""
        session = self.session()
        session.commit()  # a read's snapshot must not be carried into a write
        moves: list[lifecycle.Moved] = []
        try:
            connection = session.connection()
            connection.info[lifecycle.MOVED] = moves
            backend_of(connection).begin_writing()
            yield connection
            self.outbox.note_moves(self, moves)
            session.commit()
        except BaseException:
            session.rollback()
            raise
        for moved in moves:
            log.info("upload=%d resource=%s status=%s", moved.id, moved.resource, moved.status)
            self.listener.status_changed(moved)

    def reload(self, upload_id: int) -> Upload:
        if (upload := upload_queries.find(self.connection, upload_id)) is None:
            raise Conflict(DELETED)
        return upload

    def binding(self, resource: str, actor: Actor) -> Binding:
        """Bind the resource for an actor who is about to use it. Its fields may depend on who that is."""
        binding = self.bindings(resource, self.context(resource, actor, {}))
        require_scope(binding, actor)
        return binding

    def binding_of(self, upload: Upload) -> Binding:
        """Bind an upload's resource. Its summary can be read even if its owner may no longer import."""
        return self.bindings(upload.resource, self.context(upload.resource, upload.actor, {}))

    def refresh_binding(self, resource: str, actor: Actor) -> None:
        """Notice changes to the resource's tables before work starts, and refuse an unscoped tenant."""
        self.bindings.refresh(resource, self.context(resource, actor, {}))
        self.binding(resource, actor)

    def resources_for(self, actor: Actor) -> dict[str, Resource]:
        return {name: resource for name, resource in self.resources.items() if resource.allows(actor)}

    def context(
        self, resource: str, actor: Actor, params: Mapping[str, Any], upload_id: int | None = None
    ) -> Context:
        return Context(actor, params, self.session(), resource, upload_id)

    def report_progress(self, upload_id: int, *, always: bool = False) -> None:
        if always or time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + PROGRESS_SECONDS
            self.listener.progressed(self.reload(upload_id))
