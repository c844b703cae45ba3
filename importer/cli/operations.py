"""Define the commands `worker`, `upgrade`, `check` and `purge`."""

import json
import logging
from contextlib import suppress

import click
from sqlalchemy.exc import OperationalError

from importer.cli.terminal import count_of, in_app, list_as_json_option, printable, stdout_kept_for_json
from importer.errors import SetupError
from importer.logs import log
from importer.monitoring.checks import Finding, check_installation, resource_warnings
from importer.mount import mount
from importer.uploads import deletion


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
    for finding in dict.fromkeys(resource_warnings(mount().services)):
        _print_finding(finding, err=True)


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 for a warning too.")
@list_as_json_option
@in_app
def check(strict: bool, json_list: bool) -> None:
    """Say what would hurt in production, without changing anything.

    It looks at the migrations, the resources' tables and indexes, the workers and each feed's source, and
    exits 1 if it finds an error.
    """
    with stdout_kept_for_json(json_list):
        findings = check_installation(mount())
    errors = sum(finding.level == "error" for finding in findings)
    if json_list:
        click.echo(json.dumps([finding._asdict() for finding in findings]))
    else:
        for finding in findings:
            _print_finding(finding)
        totals = f"{count_of(errors, 'error')}, {count_of(len(findings) - errors, 'warning')}."
        click.echo(totals if findings else "No problem was found.")
    if errors or (strict and findings):
        raise click.exceptions.Exit(1)


def _print_finding(finding: Finding, *, err: bool = False) -> None:
    for line in f"{finding.level.capitalize()}: {finding.message}".split("\n"):
        click.echo(printable(line), err=err)


@click.command()
@in_app
def purge() -> None:
    """Delete the files and rows that are past retention. Summaries and imported records stay.

    It also removes the sensitive values that are due.
    """
    mount().require_upgraded()
    count = deletion.purge(mount().services_without_jobs())
    click.echo(f"Deleted the file and rows of {count_of(count, 'upload')}.")
