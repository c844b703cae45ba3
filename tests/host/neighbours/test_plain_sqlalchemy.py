"""A host with no Flask-SQLAlchemy."""

import json
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from flask import Flask
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship, scoped_session, sessionmaker

from importer import Importer, Lookup, Resource, SetupError, sqlite_engine_setup
from importer.testing import import_rows
from tests.support.commands import run_sql
from tests.support.host import ANA
from tests.support.manual import blocks
from tests.support.processes import spawn, wait_until


class Base(DeclarativeBase):
    pass


class Team(Base):
    __tablename__ = "team"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(20), unique=True)


class Person(Base):
    __tablename__ = "person"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(sa.String(20), unique=True)
    team_id: Mapped[int | None] = mapped_column(sa.ForeignKey("team.id"))
    team: Mapped[Team | None] = relationship()


def mount(app, sessions):
    fields = ["name", Lookup("team", by="name", create=True)]
    people = Resource("people", model=Person, key=["name"], fields=fields, modes=["upsert"], chunk_size=1)
    return Importer(app, sessions, resources=[people], current_actor=lambda: ANA)


@pytest.fixture(params=["sessionmaker", "scoped_session"])
def plain(request, database_url):
    engine, app = sa.create_engine(database_url), Flask("plain")
    app.config.update(TESTING=True, SECRET_KEY="test", WTF_CSRF_ENABLED=False, IMPORTER_JOB_THREAD=False)
    sqlite_engine_setup(engine)
    Base.metadata.create_all(engine)
    sessions = sessionmaker(engine, autoflush=False, expire_on_commit=False)  # as many hosts have it
    if request.param == "scoped_session":
        sessions = scoped_session(sessions)
        app.teardown_appcontext(lambda _: sessions.remove())
    importer = mount(app, sessions)
    app.extensions["importer"].upgrade()
    yield SimpleNamespace(app=app, engine=engine, sessions=sessions, importer=importer, url=database_url)
    app.extensions["importer"].close()
    engine.dispose()


def test_it_imports_and_undoes_and_gives_every_connection_back(plain):
    people = "SELECT p.name, t.name FROM person p JOIN team t ON t.id = team_id ORDER BY 1"
    with plain.app.app_context():
        import_rows("people", [{"name": "Ana", "team": "Red"}], actor=ANA)
        rows = [{"name": "Ana", "team": "Blue"}, {"name": "Bo", "team": "Blue"}]
        upload = import_rows("people", rows, actor=ANA)
    assert run_sql(plain.url, people) == [("Ana", "Blue"), ("Bo", "Blue")]
    assert "Import finished" in plain.app.test_client().get(f"/imports/uploads/{upload.id}").text
    undone = plain.app.test_cli_runner().invoke(args=["importer", "undo", str(upload.id), "--json"])
    assert json.loads(undone.stdout)["status"] == "undone"
    assert run_sql(plain.url, people) == [("Ana", "Red")]
    assert plain.engine.pool.checkedout() == 0


@pytest.mark.parametrize("plain", ["scoped_session"], indirect=True)
def test_enqueue_neither_commits_nor_loses_what_the_host_has_pending(plain):
    with plain.app.app_context():
        plain.sessions.add(team := Team(name="Pending"))
        assert plain.importer.enqueue("people", [{"name": "Ana"}], actor=ANA)["status"] == "uploaded"
        assert list(plain.sessions.new) == [team]
    assert run_sql(plain.url, "SELECT name FROM team") == []


def test_sessions_without_an_engine_or_with_another_for_the_model_are_refused():
    with pytest.raises(SetupError, match="no engine yet"):
        mount(Flask("plain"), sessionmaker())
    first, second = (sa.create_engine("sqlite://", poolclass=sa.NullPool) for _ in range(2))
    with pytest.raises(SetupError, match="another engine"):
        mount(Flask("plain"), sessionmaker(first, binds={Person: second}))
    with pytest.raises(SetupError, match="sessionmaker or scoped_session"):
        mount(Flask("plain"), first)


ENQUEUE = """
@app.cli.command()
def set_up():
    Base.metadata.create_all(engine)
    app.extensions["importer"].upgrade()
    rows = [{"email": "bo@example.com", "name": "Bo"}]
    Importer().enqueue("users", rows, actor=Actor(1, "Ana"), accept=True)
"""


def test_the_manuals_app_with_a_worker_on_psycopg2(shell, environ, tmp_path, psycopg2_url, redis_url):
    (tmp_path / "app.py").write_text(blocks("docs/how-to/plain-sqlalchemy.md", "python")[0] + ENQUEUE)
    config = {"FLASK_SECRET_KEY": "test", "FLASK_DATABASE_URL": psycopg2_url, "FLASK_REDIS_URL": redis_url}
    assert (result := shell("flask", "set-up", **config)).returncode == 0, result.stderr
    with spawn(["flask", "importer", "worker"], tmp_path / "log", env=environ | config, cwd=tmp_path):
        assert wait_until(lambda: run_sql(psycopg2_url, "SELECT name FROM users")) == [("Bo",)]
