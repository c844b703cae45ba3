"""Define the commands `worker`, `upgrade` and `purge`."""

import logging
from contextlib import suppress

import click
from sqlalchemy.exc import OperationalError

from importer.cli.terminal import in_app, printable
from importer.errors import SetupError
from importer.logs import log
from importer.mount import mount
from importer.undo.missing_indexes import missing_for_resources
from importer.uploads import deletion as retention


@click.command()
@in_app
def worker() -> None:
    """Run jobs and the sweep until stopped."""
    mounted = mount()
    if mounted.jobs.hosts_queue:
        raise SetupError(
            "This app gives its jobs to a queue of its own, with dispatch. Start that queue's worker."
        )
    if (broker := mounted.jobs.broker) is None:
        raise SetupError("A worker needs Redis. Set REDIS_URL, here and for the web process.")
    with suppress(OperationalError), mounted.services.own_session():
        # Stop now if the database server is too old. The worker waits for a missing database or tables.
        mounted.is_upgraded()
    from importer.worker.runners.rq_worker import WorkerProcess

    if not log.hasHandlers():
        logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    log.setLevel(log.level or logging.INFO)
    WorkerProcess(mounted.services, broker).run()


@click.command()
@in_app
def upgrade() -> None:
    """Create the importer's own tables, or bring them up to date."""
    mount().upgrade()
    click.echo("The importer's tables are up to date.")
    for index, table in missing_for_resources(mount().services).items():
        source = f"{index.reference.table} ({', '.join(index.reference.columns)})"
        warning = f"Warning: {source} refers to {table} and has no index, so undoing a large import is slow."
        click.echo(f"{printable(warning)} To add the index:\n  {printable(index.statement)}", err=True)


@click.command()
@in_app
def purge() -> None:
    """Delete the files and rows that are past retention. Summaries and imported records stay."""
    mount().require_upgraded()
    count = retention.purge(mount().services_without_jobs())
    click.echo(f"Deleted the file and rows of {count:,} upload{'s' * (count != 1)}.")
