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

# The host's engine and sessions, whether Flask-SQLAlchemy or plain SQLAlchemy keeps them.

Database = SQLAlchemy | scoped_session[Any] | sessionmaker[Any]


@dataclass
class HostDatabase:
    app: Flask
    engine: Engine
    engines: Iterable[Engine]  # every bind
    metadata: MetaData  # in which a table's name is looked up, before the database is asked
    sessions: Callable[[], scoped_session[Any]]  # asked each time, since a host's tests may replace them

    @contextmanager
    def own_session(self) -> Iterator[None]:
        """A new app context, with a new session even if the host scopes its sessions by thread."""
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
    if isinstance(db, sessionmaker):
        db = _one_for_each_app_context(app, db)
    if isinstance(db, scoped_session):
        return _plain(app, db, resources)
    if "sqlalchemy" not in app.extensions:
        raise SetupError(
            "Importer needs the app's database. With Flask-SQLAlchemy, call db.init_app(app) first. "
            "Without it, pass your sessionmaker or scoped_session as db."
        )
    extension = db or app.extensions["sqlalchemy"]
    with app.app_context():
        engine, engines = extension.engine, list(extension.engines.values())
    return HostDatabase(app, engine, engines, extension.metadata, lambda: extension.session)


def _one_for_each_app_context(app: Flask, factory: sessionmaker[Any]) -> scoped_session[Any]:
    sessions = scoped_session(factory, lambda: id(g._get_current_object()))
    app.teardown_appcontext(lambda _: sessions.remove())
    return sessions


def _plain(app: Flask, sessions: scoped_session[Any], resources: Iterable[Resource]) -> HostDatabase:
    with app.app_context(), sessions.session_factory() as session:
        try:
            engine = session.get_bind().engine
        except UnboundExecutionError:
            raise SetupError("The sessions have no engine yet. Call configure(bind=engine) first.") from None
        for resource in resources:
            if resource.model and session.get_bind(resource.model).engine is not engine:
                raise resource.mistake(
                    "its model is bound to another engine than the session's own. Use that one."
                )
        binds = getattr(sessions.session_factory, "kw", {}).get("binds") or {}
        return HostDatabase(
            app, engine, [bind.engine for bind in binds.values()], MetaData(), lambda: sessions
        )


# Keeping our commits away from what a host has pending in its session.


@contextmanager
def pending_work_set_aside(sessions: scoped_session[Any]) -> Iterator[None]:
    """If the host's session has uncommitted work, the block gets a new one, and the host's is then put back.

    Otherwise we use the host's, and so keep whatever it has set for the transaction.
    """
    hosts = sessions()
    backend = backend_of(hosts.connection())
    has_written = backend.has_written()
    if has_written and not backend.writes_side_by_side:
        hosts.rollback()  # it holds the lock that we need, and it is not ours to commit
    if not (hosts.in_transaction() and (has_written or hosts.new or hosts.dirty or hosts.deleted)):
        yield
        return
    sessions.registry.clear()
    try:
        yield
    finally:
        sessions.remove()
        sessions.registry.set(hosts)
