"""Hold one app's Importer state, which is kept in `app.extensions["importer"]`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from flask import current_app, has_request_context, request
from sqlalchemy import Connection

from importer.db import migrate
from importer.db.backends import backend_of
from importer.errors import SetupError
from importer.resources.context import Actor
from importer.services import Services
from importer.worker.runners.dispatch import Jobs
from importer.worker.signals import Signals

# The actor is cached on the request and not in `g`, which a host's test may share between requests.
ACTOR_KEY = "importer.actor"


@dataclass
class Mount:
    """Importer as mounted on one Flask app: its services, its jobs, and the options that only pages need."""

    services: Services
    jobs: Jobs
    current_actor: Callable[[], Actor | None]
    login_url: str | Callable[[], str] | None
    layout: str | Callable[..., str]
    locale: Callable[[], object] | None = None
    _upgraded: bool = False

    def __post_init__(self) -> None:
        self.services.viewer = lambda: request.environ.get(ACTOR_KEY) if has_request_context() else None

    @property
    def is_standalone(self) -> bool:
        return current_app.import_name == "importer.standalone"

    @property
    def command(self) -> str:
        """Return the prefix of Importer's commands, as this app's operator types it."""
        return "importer" if self.is_standalone else "flask importer"

    def services_without_jobs(self, **changes: Any) -> Services:
        """Copy the services for a caller that does the work itself, so that no job is queued.

        The host's signals are still sent.
        """
        changes.setdefault("listener", Signals(self.jobs.sender))
        return replace(self.services, **changes)

    def check(self) -> None:
        """Compare every resource with its table, and raise SetupError for the first mistake."""
        for name, resource in self.services.resources.items():
            if not callable(resource.fields):  # fields from a function are checked each time they are used
                self.services.refresh_binding(name, Actor(None, ""))

    def upgrade(self) -> None:
        """Create or migrate the importer_* tables."""
        migrate.upgrade(self.services.engine)

    def lock_schema(self, connection: Connection) -> None:
        """Wait for any other process that is creating tables."""
        backend_of(connection).lock_schema()

    def is_upgraded(self) -> bool:
        self._upgraded = self._upgraded or migrate.is_upgraded(self.services.connection)
        return self._upgraded

    def require_upgraded(self) -> None:
        if not self.is_upgraded():
            raise SetupError(
                f"The importer's tables are missing or out of date. Run '{self.command} upgrade'."
            )

    def before_forking(self) -> None:
        """Prepare this process to fork workers. No database connection may cross a fork."""
        self.services.backend.before_forking()
        self.services.drop_connections()

    def start_jobs(self) -> None:
        """Start the job thread, if this app has one, without waiting for the first request."""
        self.jobs.check()
        self.jobs.start()

    def close(self) -> None:
        """End the open event streams, and stop the job thread after its current chunk."""
        self.jobs.stop()


def mount() -> Mount:
    """Return the current app's `Mount`."""
    mounted: Mount | None = current_app.extensions.get("importer")
    if mounted is None:
        raise SetupError("This app has no importer. Call Importer(app, db, ...) or init_app(app) first.")
    return mounted
