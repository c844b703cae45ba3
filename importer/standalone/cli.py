"""Define the `importer` command: the extension's commands run in the standalone app, `serve` and `admin`."""

import atexit
import copy
import gc
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

import click
import sqlalchemy as sa
from flask import current_app

from importer import SetupError
from importer.cli import commands
from importer.cli.terminal import reporting_errors
from importer.standalone.admins import commands as admin_commands
from importer.standalone.app import build_app, start_logging
from importer.standalone.database import create_sample_tables, db, explained_database_errors, upgrade
from importer.standalone.resources import check_resources
from importer.standalone.settings import Settings


@click.group()
@click.version_option(package_name="importer")
def main() -> None:
    """Take spreadsheets into a database, and account for every row.

    Settings come from the environment: DATABASE_URL, REDIS_URL, SECRET_KEY, IMPORTER_HOME and
    IMPORTER_RESOURCES. With none of them, it uses SQLite in ./instance and the sample resources.
    """
    atexit.register(gc.freeze)  # a last garbage collection would only delay the exit


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, envvar="PORT", show_envvar=True
)
@click.option("--no-worker", is_flag=True, help="Serve pages only, and leave jobs to 'importer worker'.")
def serve(host: str, port: int, no_worker: bool) -> None:
    """Upgrade the database, then serve the pages and run the jobs."""
    from importer.standalone.serve import Server

    try:
        Server(Settings()).run(host, port, worker=not no_worker)
    except SetupError as error:
        raise click.ClickException(str(error)) from error


@main.group()
def admin() -> None:
    """Manage who can sign in."""


def _in_app(
    command: click.Command,
    *,
    before: Callable[[], None],
    after: Callable[[], None] = lambda: None,
    with_resources: bool = True,
) -> click.Command:
    """Copy a command so that it runs in the standalone app. Help and usage errors need no app."""

    def run(**options: Any) -> None:
        assert command.callback is not None
        with reporting_errors(options):
            app = build_app(Settings(), pages=False, resources=None if with_resources else [])
            with app.app_context(), ExitStack() as stack:
                stack.callback(db.engine.dispose)
                stack.callback(db.session.close)
                with explained_database_errors():
                    before()
                command.callback(**options)
                after()

    hosted = copy.copy(command)
    hosted.callback = run
    return hosted


def _connect() -> None:
    db.engine.connect().close()


def _upgrade_if_installed() -> None:
    if sa.inspect(db.engine).has_table("importer_uploads"):
        upgrade()


def _upgrade_and_check() -> None:
    upgrade()
    check_resources()


def _prepare_worker() -> None:
    start_logging(Settings())
    if current_app.extensions["importer"].is_upgraded():
        check_resources()
    db.session.close()


def _finish_upgrade() -> None:
    create_sample_tables()
    check_resources()


main.add_command(_in_app(commands.commands["worker"], before=_prepare_worker))
main.add_command(_in_app(commands.commands["upgrade"], before=_connect, after=_finish_upgrade))
for name in ("run", "accept"):
    main.add_command(_in_app(commands.commands[name], before=_upgrade_and_check))
main.add_command(_in_app(commands.commands["scaffold"], before=_connect, with_resources=False))
for name in ("status", "undo", "purge"):
    main.add_command(_in_app(commands.commands[name], before=_upgrade_if_installed))
for admin_command in (admin_commands.add, admin_commands.token, admin_commands.reset_password):
    admin.add_command(_in_app(admin_command, before=upgrade, with_resources=False))
for name in ("feed", "profile"):
    group = copy.copy(cast(click.Group, commands.commands[name]))
    group.commands = {
        subname: _in_app(subcommand, before=_upgrade_and_check)
        for subname, subcommand in group.commands.items()
    }
    main.add_command(group)
