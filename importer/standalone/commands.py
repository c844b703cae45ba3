"""Make the extension's commands, and the `admin` commands, run in the standalone app."""

import copy
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import click
import sqlalchemy as sa
from flask import current_app

from importer.cli import commands
from importer.cli.terminal import reporting_errors
from importer.standalone.admins.commands import COMMANDS as ADMIN_COMMANDS
from importer.standalone.admins.provider_settings import provider_settings
from importer.standalone.app import build_app, start_logging
from importer.standalone.database import create_sample_tables, db, explained_database_errors, upgrade
from importer.standalone.resources import check_resources
from importer.standalone.settings import Settings


def standalone_command(name: str) -> click.Command:
    """Return the named command or group, wrapped in the steps that it needs before and after it."""
    if name == "admin":
        admin = click.Group(name, ADMIN_COMMANDS, help="Manage who can sign in.")
        return _in_app(admin, before=upgrade, with_resources=False)
    command = commands.commands[name]
    match name:
        case "worker":
            return _in_app(command, before=_prepare_worker)
        case "upgrade":
            return _in_app(command, before=_connect, after=_finish_upgrade)
        case "check":
            return _in_app(command, before=_check_sign_in, read_only=True)
        case "scaffold":
            return _in_app(command, before=_connect, with_resources=False)
        case "status" | "undo" | "purge":
            return _in_app(command, before=_upgrade_if_installed)
        case _:
            return _in_app(command, before=_upgrade_and_check)


def _in_app(
    command: click.Command,
    *,
    before: Callable[[], None],
    after: Callable[[], None] = lambda: None,
    with_resources: bool = True,
    read_only: bool = False,
) -> click.Command:
    """Copy a command or a group so that it runs in the standalone app. Help and usage errors need no app."""

    def run(**options: Any) -> None:
        assert command.callback is not None
        with reporting_errors(options):
            app = build_app(
                Settings(), pages=False, resources=None if with_resources else [], read_only=read_only
            )
            with app.app_context(), ExitStack() as stack:
                stack.callback(db.engine.dispose)
                stack.callback(db.session.close)
                with explained_database_errors():
                    before()
                command.callback(**options)
                after()

    hosted = copy.copy(command)
    if isinstance(hosted, click.Group):
        hosted.commands = {
            name: _in_app(subcommand, before=before, after=after, with_resources=with_resources)
            for name, subcommand in hosted.commands.items()
        }
    else:
        hosted.callback = run
    return hosted


def _check_sign_in() -> None:
    provider_settings()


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
