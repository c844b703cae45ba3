"""Define `Services`: everything that one app shares with all of its requests, commands and jobs.

Three objects are passed around, each living for less time than the one before:

- `Services` (`services`) lasts as long as the app. It has the settings, the resources and the database.
- `UploadContext` (`ctx`, in `uploads.context`) adds one upload, and lasts for one job or request.
- `WorkerSession` (`worker`, in `worker.session`) adds the chunk that a worker has claimed.

The host's own functions see none of these. They get the public `Context`, called `host_context` in our code.
"""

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
from importer.resources import permissions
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

Transaction = Callable[[], AbstractContextManager[Connection]]  # opens a short write transaction


class Listener:
    """Receives changes after they have committed. This base class ignores them.

    A listener may miss a change without harm, because the sweep and the pages also read the database.
    """

    def status_changed(self, change: lifecycle.StatusChange) -> None:
        """Report that an upload has a new status."""

    def progressed(self, upload: Upload) -> None:
        """Report that an upload's counts have advanced."""

    def wake(self, upload_id: int, workers: int = 1) -> None:
        """Ask for this many workers to take up the upload."""


class Outbox:
    """Queues notifications in the same transaction as the change that they report.

    This base class queues none.
    """

    def queue_status_changes(self, services: "Services", changes: Sequence[lifecycle.StatusChange]) -> None:
        """Queue notifications of the status changes that the open transaction has made."""

    def queue_feed_error(self, services: "Services", feed: Feed, error_kind: str, message: str) -> None:
        """Queue a notification that a feed is unreadable, overdue or held up."""


class Bindings(Protocol):
    """The cache of resources bound to their tables. `resources.registry` implements it."""

    def __call__(self, name: str, context: Context) -> Binding:
        """Return the named resource's binding for this context."""

    def declaration(self, binding: Binding) -> Declaration:
        """Return the binding's fingerprint, as it was before any of the host's functions had run."""

    def refresh(self, name: str, context: Context) -> None:
        """Bind the resource again if a table that was reflected from the database has changed since."""


@dataclass
class Services:
    """One app's settings, resources, database access and notification hooks. It knows nothing of Flask."""

    settings: Settings
    resources: Mapping[str, Resource]  # by name
    bindings: Bindings
    engine: Engine
    session: Callable[[], Session]  # returns the session of the current request, job or thread
    # A context manager that gives a thread or a job a session of its own.
    own_session: Callable[[], AbstractContextManager[Any]]
    # The host's context manager around each step, for example to select a tenant.
    around_step: Callable[[Context], AbstractContextManager[Any]] = nullcontext
    # A context manager for a request that will commit. It keeps the host's pending work uncommitted.
    set_aside_host_work: Callable[[], AbstractContextManager[Any]] = nullcontext
    other_engines: Sequence[Engine] = ()  # the host's other binds
    listener: Listener = field(default_factory=Listener)
    outbox: Outbox = field(default_factory=Outbox)
    # Returns whoever will read what is now being built: the actor of a request to the pages or the API.
    # It is None in a worker, in a command and in the host's own Python calls.
    viewer: Callable[[], Actor | None] = lambda: None
    # Returns the app's SECRET_KEY and then its fallbacks, for `privacy.checksums`. Any may be None.
    secret_keys: Callable[[], Sequence[str | bytes | None]] = tuple
    _progress_due: float = 0  # when `report_progress` may next report, on the monotonic clock

    @property
    def connection(self) -> Connection:
        """Return the current session's connection, beginning a transaction if none is open."""
        return self.session().connection()

    @property
    def backend(self) -> type[Backend]:
        """Return the database's backend class, for facts that need no connection."""
        return backend_class(self.engine)

    @property
    def feeds(self) -> dict[str, tuple[Resource, Feed]]:
        """Return every declared feed with its resource, by the feed's name."""
        return {
            feed.name: (resource, feed) for resource in self.resources.values() for feed in resource.feeds
        }

    def drop_connections(self, *, close: bool = True) -> None:
        """Empty the connection pools, because no connection may cross a fork.

        A child process that has inherited its parent's connections must pass `close=False`.
        """
        for engine in (self.engine, *self.other_engines):
            engine.dispose(close=close)

    @contextmanager
    def write_transaction(self) -> Iterator[Connection]:
        """Run the block as one write transaction.

        Its status changes go to the outbox just before the commit, and to the listener after the commit.
        """
        session = self.session()
        session.commit()  # a read's snapshot must not be carried into a write
        changes: list[lifecycle.StatusChange] = []
        try:
            connection = session.connection()
            connection.info[lifecycle.STATUS_CHANGES_KEY] = changes
            backend_of(connection).begin_writing()
            yield connection
            self.outbox.queue_status_changes(self, changes)
            session.commit()
        except BaseException:
            session.rollback()
            raise
        for change in changes:
            log.info("upload=%d resource=%s status=%s", change.id, change.resource, change.status)
            self.listener.status_changed(change)

    def load_upload(self, upload_id: int) -> Upload:
        """Read an upload from the database, or raise Conflict if it no longer exists."""
        if (upload := upload_queries.find(self.connection, upload_id)) is None:
            raise Conflict(DELETED)
        return upload

    def binding_for_actor(self, resource: str, actor: Actor) -> Binding:
        """Bind the resource for an actor who is about to use it. Its fields may depend on who that is."""
        binding = self.bindings(resource, self.host_context(resource, actor, {}))
        require_scope(binding, actor)
        return binding

    def binding_for_upload(self, upload: Upload) -> Binding:
        """Bind an upload's resource.

        The scope is not checked, so that a summary can be read even if the upload's owner may no longer
        import.
        """
        return self.bindings(upload.resource, self.host_context(upload.resource, upload.actor, {}))

    def refresh_binding(self, resource: str, actor: Actor) -> None:
        """Notice changes to the resource's tables before work starts, and refuse an unscoped tenant."""
        self.bindings.refresh(resource, self.host_context(resource, actor, {}))
        self.binding_for_actor(resource, actor)

    def resources_for(self, actor: Actor) -> dict[str, Resource]:
        """Return the resources that the actor may use, by name."""
        return {name: resource for name, resource in self.resources.items() if resource.allows(actor)}

    def can(self, actor: Actor, action: permissions.Action, resource: str) -> bool:
        """Say whether the actor may take an action on the named resource."""
        return resource in self.resources and permissions.can(actor, action, self.resources[resource])

    def viewer_can(self, action: permissions.Action, resource: str) -> bool:
        """Say whether the viewer may take an action on the named resource.

        Without a viewer, the reader is the host's own code or its operator, who may do all but `reveal`.
        """
        if (viewer := self.viewer()) is None:
            return action != "reveal"
        return self.can(viewer, action, resource)

    def shows_records(self, resource: str) -> bool:
        """Say whether the named resource's stored values may be shown to the viewer.

        Ask this when something is shown, and not when it is stored, since the next viewer may differ.
        """
        declared = self.resources.get(resource)
        return declared is not None and declared.show_records and self.viewer_can("records", resource)

    def host_context(
        self, resource: str, actor: Actor, params: Mapping[str, Any], upload_id: int | None = None
    ) -> Context:
        """Build the public `Context` that is passed to the host's functions."""
        return Context(actor, params, self.session(), resource, upload_id)

    def report_progress(self, upload_id: int, *, always: bool = False) -> None:
        """Tell the listener of an upload's progress, at most once in `PROGRESS_SECONDS` unless `always`."""
        if always or time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + PROGRESS_SECONDS
            upload = self.load_upload(upload_id)
            if upload.bundle_id:
                with self.write_transaction() as connection:
                    upload_queries.find(connection, upload.bundle_id, lock=True)
                    upload_queries.add_up_parts(connection, upload.bundle_id)
                upload = self.load_upload(upload.bundle_id)
            self.listener.progressed(upload)
