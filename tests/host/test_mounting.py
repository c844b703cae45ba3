import re
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from flask import Flask, g
from flask_sqlalchemy import SQLAlchemy
from jinja2 import DictLoader

import importer
from importer import Importer, Lookup, Refused, Resource, SetupError, Text
from importer.testing import import_file, import_rows
from tests.support.host import ANA, Host, current_actor
from tests.support.processes import wait_until


def people(host, **options):
    table = host.db.Table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(5), nullable=False, unique=True),
        sa.Column("age", sa.Integer),
    )
    return Resource("people", **{"table": table, "key": ["name"], "fields": ["name", "age"]} | options)


def test_mounting_changes_no_setting_and_styles_nothing_outside(sqlite_host):
    app = sqlite_host.app
    config, filters = dict(app.config), dict(app.jinja_env.filters)
    sqlite_host.mount(people(sqlite_host))
    assert (dict(app.config), app.jinja_env.filters) == (config, filters)
    assert not (
        app.before_request_funcs[None] or app.after_request_funcs[None] or app.error_handler_spec[None]
    )
    css = re.sub(
        r"/\*.*?\*/|\((?:[^()]|\([^()]*\))*\)",
        "",
        Path(app.blueprints["importer"].static_folder, "importer.css").read_text(),
        flags=re.S,
    )
    selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", css) for each in rule.split(",")]
    assert [each for each in selectors if not each.startswith((".importer", "@media"))] == []


def test_one_importer_serves_two_apps(tmp_path):
    shared = Importer(current_actor=current_actor)
    with Host(f"sqlite:///{tmp_path}/a") as first, Host(f"sqlite:///{tmp_path}/b") as second:
        for host, prefix in ((first, "/a"), (second, "/b")):
            shared.init_app(
                host.app, host.db, resources=[people(host, label=f"Of {prefix}")], url_prefix=prefix
            )
            with host.app.app_context():
                host.db.create_all()
                assert import_rows("people", [{"name": prefix}]).id == 1
        for host, prefix in ((first, "/a"), (second, "/b")):
            assert f"Of {prefix}" in host.client().get(f"{prefix}/").text
            with host.app.app_context():
                assert host.sql("SELECT name FROM people") == [(prefix,)]


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ({"fields": ["name", "agee"]}, "Did you mean 'age'"),
        ({"fields": ["age"], "key": []}, "requires name, which no field fills"),
        ({"fields": ["name", "name"]}, "twice"),
        ({"fields": []}, "at least one"),
        ({"key": ["id"]}, "Add it to fields"),
        ({"key": [], "modes": ["upsert"]}, "need a key"),
        ({"modes": ["merge"]}, "Choose from create"),
        ({"handler": print}, "exactly one"),
        ({"chunk_size": 0}, "whole number"),
        ({"scope": {"name": "x"}}, "Remove it from fields"),
        ({"fields": ["name", Text("age", aliases=["Name"])]}, "Declare it as Integer"),
        ({"fields": [Text("name", aliases=["Age"]), "age"]}, "both answer to"),
        ({"fields": ["name", Lookup("age", by="x")]}, "table"),
    ],
)
def test_a_mistake_in_a_resource_fails_at_start_with_its_cure(sqlite_host, options, cure):
    with pytest.raises(SetupError, match=f"Resource 'people': .*{cure}"):
        sqlite_host.mount(people(sqlite_host, **options))


def test_a_mistake_in_mounting_fails_at_start_with_its_cure(sqlite_host):
    with pytest.raises(SetupError, match="current_actor"):
        Importer(sqlite_host.app, sqlite_host.db)
    with pytest.raises(SetupError, match=r"db\.init_app"):
        Importer(Flask("bare"), SQLAlchemy(), current_actor=current_actor)
    with pytest.raises(SetupError, match="another resource"):
        Importer(
            sqlite_host.app,
            resources=[people(sqlite_host), Resource("people", handler=print, fields=["a"])],
            current_actor=current_actor,
        )
    sqlite_host.mount()
    with pytest.raises(SetupError, match="already"):
        sqlite_host.mount()


@pytest.fixture
def host_without_tables(sqlite_url):
    with Host(sqlite_url) as host:
        yield host


def test_missing_tables_name_the_command_and_do_not_stop_the_host(host_without_tables):
    host = host_without_tables
    Importer(host.app, host.db, resources=[people(host)], current_actor=current_actor)
    response = host.client().get("/imports/")
    assert (response.status_code, "flask importer upgrade" in response.text) == (503, True)
    assert host.client(None).get("/imports/health").json["database"] == "not upgraded"
    assert host.app.test_cli_runner().invoke(args=["importer", "upgrade"]).exit_code == 0
    assert host.client().get("/imports/").status_code == 200
    assert host.client(None).get("/imports/health").json["status"] == "degraded"


@pytest.mark.parametrize("migrate_first", [True, False])
def test_the_hosts_migrations_see_nothing_of_ours(tmp_path, shell, migrate_first):
    lines = ["Migrate(app, db)", "Importer(app, db, current_actor=lambda: None)"]
    (tmp_path / "app.py").write_text(
        "from flask import Flask\nfrom flask_migrate import Migrate\n"
        "from flask_sqlalchemy import SQLAlchemy\n"
        "from importer import Importer\napp = Flask(__name__)\n"
        "app.config['SQLALCHEMY_DATABASE_URI'] = 'sqlite:///app.sqlite3'\ndb = SQLAlchemy(app)\n"
        + "\n".join(lines if migrate_first else lines[::-1])
    )
    for words in ("db init", "importer upgrade", "db migrate"):
        assert (result := shell("flask", *words.split())).returncode == 0, result.stderr
    assert "No changes in schema detected" in result.stderr


def test_templates_can_be_overridden_and_set_in_the_hosts_layout(sqlite_host):
    sqlite_host.app.jinja_loader = DictLoader(
        {
            "site.html": "{% block head %}{% endblock %}<main>Theirs{% block content %}{% endblock %}</main>",
            "importer/_account.html": "Their link",
        }
    )
    page = sqlite_host.mount(people(sqlite_host), layout="site.html").client().get("/imports/").text
    assert (page.count("<main"), "Theirs" in page, "Their link" in page, "People" in page) == (
        1,
        True,
        True,
        True,
    )


def test_every_step_runs_inside_the_hosts_wrapper(sqlite_host):
    seen = []

    @contextmanager
    def as_their_user(context):
        g.user = context.actor.name
        yield
        del g.user

    def note(rows, context):
        seen.append((g.user, importer.current_import() is context))

    sqlite_host.mount(people(sqlite_host, check=note, after_commit=note), around_step=as_their_user)
    sqlite_host.run("name\nBo\n")
    assert len(seen) >= 2
    assert set(seen) == {("Ana", True)}
    assert importer.current_import() is None


def test_signals_are_sent_after_the_commit_and_a_receiver_cannot_break_the_import(host):
    statuses, figures = [], []

    def on_status(app, *, type, id, status, message):
        with host.db.engine.connect() as elsewhere:
            statuses.append((type, status, elsewhere.scalar(sa.text("SELECT count(*) FROM people"))))
        raise RuntimeError

    def on_progress(app, **facts):
        figures.append(facts)

    host.mount(people(host))
    with (
        importer.status_changed.connected_to(on_status, host.app),
        importer.progressed.connected_to(on_progress),
    ):
        host.run("name\nAna\nBo\n")
    before = ("uploading", "uploaded", "staging", "staged", "accepted", "processing")
    assert statuses == [*(("people", status, 0) for status in before), ("people", "processed", 2)]
    assert figures[-1] == {"type": "people", "id": 1, "status": "processing", "processed": 2, "total": 2}


def test_enqueue_hands_dicts_or_a_file_to_the_job_thread(database_url, tmp_path):
    (file := tmp_path / "more.csv").write_text("name;age\nCy;x\nDi;4\n")
    with Host(database_url, IMPORTER_JOB_THREAD=True) as host:
        ours = host.mount(people(host)).importer
        host.callback(host.app.extensions["importer"].close)

        def rested(source, **options):
            upload_id = ours.enqueue("people", source, actor=ANA, **options)["id"]
            return wait_until(lambda: {"staged", "processed"} & {ours.summary(upload_id)["status"]}).pop()

        assert rested(({"name": name, "age": 30} for name in ("=Ana", "Bo")), accept=True) == "processed"
        assert rested(file, accept=True) == "staged"
        with file.open("rb") as opened:
            assert rested(opened, accept=True, allow_invalid=True) == "processed"
        assert rested(b"name\nEd\n") == "staged"
        with pytest.raises(Refused, match="no rows"):
            rested([])
        assert host.sql("SELECT name, age FROM people ORDER BY id") == [("=Ana", 30), ("Bo", 30), ("Di", 4)]


def test_the_testing_helpers_work_on_a_database_in_memory():
    with Host("sqlite://", IMPORTER_JOB_THREAD=True) as host:
        Importer(host.app, host.db, resources=[people(host)], current_actor=current_actor)
        host.db.create_all()
        result = import_rows("people", [{"name": "Ana"}, {"age": 3}])
        assert (result.counts["created"], result.problems) == (1, {3: ["Name is required. Fill it in."]})
        assert import_file("people", b"who\nBo\n", map={"who": "name"}, dry_run=True).status == "staged"
        assert "invalid" in import_file("people", b"name,age\nBo,x\n", allow_invalid=False).message
        assert host.sql("SELECT name FROM people") == [("Ana",)]
