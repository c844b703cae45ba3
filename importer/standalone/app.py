"""Build the standalone Flask app: for commands, for `flask --app`, and for gunicorn."""

import copy
import logging
from collections.abc import Sequence
from typing import Any

import click
from flask import Flask

from importer import Importer, Resource, SetupError, sqlite_engine_setup
from importer.assets import migrations_directory
from importer.standalone.admins.sign_in import chosen_language, current_actor, sign_in_url
from importer.standalone.database import create_sample_tables, db, explained_database_errors
from importer.standalone.resources import check_resources, errors_naming_source, resources_named_by
from importer.standalone.settings import Settings


def build_app(
    settings: Settings,
    *,
    pages: bool = True,
    resources: Sequence[Resource] | None = None,
    read_only: bool = False,
) -> Flask:
    """Assemble the app without touching the database. One-off commands start sooner without `pages`.

    With `read_only`, a SQLite file is neither created nor switched to WAL.
    """
    if read_only:
        settings.require_existing_database()
    app = Flask("importer.standalone", instance_path=str(settings.home), static_folder=None)
    app.config.update(settings.flask_config())
    db.init_app(app)
    with app.app_context():
        if db.engine.dialect.name == "sqlite" and not read_only:
            sqlite_engine_setup(db.engine)
    if pages:
        from importer.standalone.pages import add_pages

        add_pages(app, settings)
    if resources is None:
        resources = resources_named_by(settings.resources, settings.home)
    with errors_naming_source(settings.resources):
        Importer(
            app,
            db,
            resources=resources,
            current_actor=current_actor,
            url_prefix="",
            login_url=sign_in_url,
            layout="standalone/layout.html",
            pages=pages,
            locale=chosen_language,
        )
    # Commands have no SECRET_KEY in their config. Only a sensitive field makes them need the home folder.
    app.extensions["importer"].services.secret_keys = lambda: [settings.secret_key()]
    return app


def flask_command_app() -> Flask:
    """Build the app for the `flask` command, with Flask-Migrate's `db` commands."""
    from flask.cli import NoAppException
    from flask_migrate import Migrate

    try:
        app = build_app(Settings())
    except SetupError as error:
        raise NoAppException(str(error)) from error
    Migrate(app, db, directory=migrations_directory())
    for group in ("db", "importer"):
        app.cli.commands[group] = _also_creating_samples(app.cli.commands[group])
    return app


def _also_creating_samples(group: Any) -> click.Group:
    """Return a copy of a command group whose `upgrade` also creates the sample tables.

    The group itself must not change, because other apps share it.
    """
    original = group.commands["upgrade"]

    def upgrade_then_create(**options: Any) -> None:
        original.callback(**options)
        create_sample_tables()

    upgrade = copy.copy(original)
    upgrade.callback = upgrade_then_create
    extended: click.Group = copy.copy(group)
    extended.commands = {**group.commands, "upgrade": upgrade}
    return extended


def web_app(*, production: bool = False) -> Flask:
    """Build the app that gunicorn serves. A set-up mistake ends the process with one message."""
    try:
        settings = Settings()
        if production:
            settings.require_production()
        start_logging(settings)
        app = build_app(settings)
        app.extensions["importer"].jobs.check()
        with app.app_context(), explained_database_errors():
            if app.extensions["importer"].is_upgraded():
                check_resources()
            else:
                app.logger.warning("The database is not up to date. Run 'importer upgrade'.")
    except SetupError as error:
        raise SystemExit(f"Error: {error}") from error
    return app


def start_logging(settings: Settings) -> None:
    """Send the log to standard error. The long-running processes call this."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("importer").setLevel(settings.log_level())
