"""Define the `importer` command: the extension's commands run in the standalone app, `serve` and `admin`.

This module imports nothing large, so that the rest can be loaded with the garbage collector paused.
"""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

import click

from importer import SetupError
from importer.cli import commands
from importer.cli.lazy import LazyCommands


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Collect no garbage during the block, and never walk the objects that it made.

    Importing makes many objects and almost no garbage, so the collector would walk them for nothing.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _load(name: str) -> click.Command:
    with _collector_paused():
        from importer.standalone.commands import standalone_command

        return standalone_command(name)


@click.group(commands=LazyCommands([*commands.commands, "admin"], _load))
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
    with _collector_paused():
        from importer.standalone.serve import Server
        from importer.standalone.settings import Settings

    try:
        Server(Settings()).run(host, port, worker=not no_worker)
    except SetupError as error:
        raise click.ClickException(str(error)) from error
