"""One app's importer, kept in `app.extensions["importer"]`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from flask import current_app
from sqlalchemy import Connection

from importer.db import migrate
from importer.db.backends import backend_of
from importer.errors import SetupError
from importer.resources.context import Actor
from importer.services import Services
from importer.worker.runners.dispatch import Jobs
from importer.worker.signals import Signals


@dataclass
class Mount:
    services: Services
    jobs: Jobs
    current_actor: Callable[[], Actor | None]
    login_url: str | Callable[[], str] | None
    layout: str | Callable[..., str]
    locale: Callable[[], object] | None = None
    _upgraded: bool = False

    @property
    def is_standalone(self) -> bool:
        return current_app.import_name == "importer.standalone"

    @property
    def command(self) -> str:
        """How this app's operator spells our commands."""
        return "importer" if self.is_standalone else "flask importer"

    def services_without_jobs(self, **changes: Any) -> Services:
        """For a caller that does the work itself. The host's signals are still sent."""
        changes.setdefault("listener", Signals(self.jobs.sender))
        return replace(self.services, **changes)

    def check(self) -> None:
        """Compare every resource with its table, and raise SetupError for the first mistake."""
        for name, resource in self.services.resources.items():
            if not callable(resource.fields):  # those are checked whenever somebody uses them
                self.services.refresh_binding(name, Actor(None, ""))

    def upgrade(self) -> None:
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
        self.services.backend.before_forking()
        self.services.drop_connections()

    def start_jobs(self) -> None:
        """Start the job thread, if this app has one, without waiting for the first request."""
        self.jobs.check()
        self.jobs.start()

    def close(self) -> None:
        """End the open streams, and stop the job thread after its chunk."""
        self.jobs.stop()


def mount() -> Mount:
    found: Mount | None = current_app.extensions.get("importer")
    if found is None:
        raise SetupError("This app has no importer. Call Importer(app, db, ...) or init_app(app) first.")
    return found
