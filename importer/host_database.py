"""Share the host's database: find its engine and sessions, and never commit its pending work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from flask import Flask, g
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import Engine, MetaData
from sqlalchemy.exc import UnboundExecutionError
from sqlalchemy.orm import scoped_session, sessionmaker

from importer.db.backends import backend_of
from importer.errors import SetupError
from importer.resources.resource import Resource

Database = SQLAlchemy | scoped_session[Any] | sessionmaker[Any]


@dataclass
class HostDatabase:
    """The host's engine and sessions, whether Flask-SQLAlchemy or plain SQLAlchemy keeps them."""

    app: Flask
    engine: Engine
    engines: Iterable[Engine]  # every bind
    metadata: MetaData  # searched for a table's name before the database is
    sessions: Callable[[], scoped_session[Any]]  # called each time, since a host's tests may replace them

    @contextmanager
    def own_session(self) -> Iterator[None]:
        """Enter a new app context, with a new session even if the host scopes its sessions by thread."""
        with ExitStack() as after_teardown, self.app.app_context():
            registry = self.sessions().registry
            if registry.has():
                after_teardown.callback(registry.set, registry())
                registry.clear()
            try:
                yield
            finally:
                self.sessions().remove()


def host_database(app: Flask, db: Database | None, resources: Iterable[Resource]) -> HostDatabase:
    """Find the host's database from the `db` argument, or else from the app's Flask-SQLAlchemy."""
    if isinstance(db, sessionmaker):
        db = _scope_by_app_context(app, db)
    if isinstance(db, scoped_session):
        return _from_plain_sqlalchemy(app, db, resources)
    if "sqlalchemy" not in app.extensions:
        raise SetupError(
            "Importer needs the app's database. With Flask-SQLAlchemy, call db.init_app(app) first. "
            "Without it, pass your sessionmaker or scoped_session as db."
        )
    extension = db or app.extensions["sqlalchemy"]
    with app.app_context():
        engine, engines = extension.engine, list(extension.engines.values())
    return HostDatabase(app, engine, engines, extension.metadata, lambda: extension.session)


def _scope_by_app_context(app: Flask, factory: sessionmaker[Any]) -> scoped_session[Any]:
    sessions = scoped_session(factory, lambda: id(g._get_current_object()))
    app.teardown_appcontext(lambda _: sessions.remove())
    return sessions


def _from_plain_sqlalchemy(
    app: Flask, sessions: scoped_session[Any], resources: Iterable[Resource]
) -> HostDatabase:
    with app.app_context(), sessions.session_factory() as session:
        try:
            engine = session.get_bind().engine
        except UnboundExecutionError:
            raise SetupError("The sessions have no engine yet. Call configure(bind=engine) first.") from None
        for resource in resources:
            if resource.model and session.get_bind(resource.model).engine is not engine:
                raise resource.setup_error(
                    "its model is bound to another engine than the session's own. Use that one."
                )
        binds = getattr(sessions.session_factory, "kw", {}).get("binds") or {}
        return HostDatabase(
            app, engine, [bind.engine for bind in binds.values()], MetaData(), lambda: sessions
        )


@contextmanager
def pending_work_set_aside(sessions: scoped_session[Any]) -> Iterator[None]:
    """Keep the block's commits away from uncommitted work in the host's session.

    If the host's session has such work, the block gets a new session, and the host's is put back afterwards.
    Otherwise the block uses the host's session, and so keeps whatever the host has set for the transaction.
    """
    host_session = sessions()
    backend = backend_of(host_session.connection())
    has_written = backend.has_written()
    if has_written and not backend.allows_concurrent_writers:
        host_session.rollback()  # it holds the only write lock, and its work is not ours to commit
    if not (
        host_session.in_transaction()
        and (has_written or host_session.new or host_session.dirty or host_session.deleted)
    ):
        yield
        return
    sessions.registry.clear()
    try:
        yield
    finally:
        sessions.remove()
        sessions.registry.set(host_session)
