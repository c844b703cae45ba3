"""Provide what all commands share: common options, printing, error reporting and Ctrl-C."""

import json
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, redirect_stdout
from functools import wraps
from typing import Any

import click
from flask import current_app, has_app_context
from flask.cli import with_appcontext
from sqlalchemy.exc import DBAPIError, OperationalError

from importer.db.backends.missing_tables import describe_missing_table
from importer.errors import Refused, SetupError
from importer.resources import permissions
from importer.resources.context import Actor
from importer.resources.resource import Resource
from importer.review.rows import with_row_numbers
from importer.uploads.lifecycle import StatusChange
from importer.uploads.summary import refusal_summary
from importer.uploads.upload import ROW_OUTCOMES, VERDICTS, Upload
from importer.worker.signals import Signals

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STEP_NAMES = {"staging": "Checking", "undoing": "Undoing"}
_BAR_WIDTH = 30
_EXIT_STACK_KEY = "importer.exit_stack"

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the summary as JSON, and nothing else."
)
list_as_json_option = click.option(
    "--json", "json_list", is_flag=True, help="Print a JSON list, and nothing else."
)
actor_option = click.option("--actor", metavar="ID", help="Act as this user.  [default: operator]")
role_option = click.option(
    "--role",
    "roles",
    metavar="NAME",
    multiple=True,
    help="Act with this role, and only as far as the resource's 'can' lets it. May be repeated.",
)


def operator(actor: str | None, tenant: str | None = None, roles: Sequence[str] = ()) -> Actor:
    """Return the actor for a command, who sees all of the tenant's uploads."""
    return Actor(actor or "operator", actor or "Operator", tenant, sees_all=True, roles=roles)


def require_of_roles(actor: Actor, resource: Resource, *actions: permissions.Action) -> None:
    """Refuse a command that was given roles which may not take these actions.

    A command without --role is not checked, because whoever runs it holds the database's password.
    """
    for action in actions if actor.roles else ():
        permissions.require(actor, action, resource)


def count_of(count: int, noun: str) -> str:
    """Write a count with its noun, which has a regular English plural. Commands are not translated."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Escape control characters, and characters that the terminal cannot encode.

    A cell's text must not be able to move the cursor, retitle the window or make printing fail.
    """
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    escaped = UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


@contextmanager
def reporting_errors(options: Mapping[str, Any]) -> Iterator[None]:
    """Turn an expected error or Ctrl-C into one message and exit code 1.

    With --json, print it in a summary.
    """
    try:
        yield
        return
    except (Refused, SetupError) as error:
        lacks_tenant = isinstance(error, Refused) and error.field == "tenant"
        message = f"{error} Give the tenant with --tenant." if lacks_tenant else str(error)
    except DBAPIError as error:
        if missing_table := describe_missing_table(error):
            message = missing_table
        elif isinstance(error, OperationalError):
            message = f"Cannot use the database: {str(error.orig).strip().splitlines()[0]}"
        else:
            raise
    except KeyboardInterrupt:
        message = "Interrupted."
    if not options.get("as_json"):
        raise click.ClickException(printable(message))
    show(refusal_summary(options.get("resource"), message), as_json=True, stopped=True)


def in_app(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command run in the app context, report its errors, and run its `before_exit` calls."""

    @wraps(command)
    def run(**options: Any) -> None:
        with reporting_errors(options):
            if has_app_context() and current_app:
                run_with_exit_stack(**options)
            else:
                with_appcontext(run_with_exit_stack)(**options)

    def run_with_exit_stack(**options: Any) -> None:
        with ExitStack() as exit_stack:
            click.get_current_context().meta[_EXIT_STACK_KEY] = exit_stack
            command(**options)

    return run


def before_exit(call: Callable[[], None]) -> None:
    """Have `call` run after the command has printed its result, while it still has its app context."""
    click.get_current_context().meta[_EXIT_STACK_KEY].callback(call)


def stdout_kept_for_json(as_json: bool) -> AbstractContextManager[Any]:
    """With --json, redirect standard output to standard error, so a host's hook cannot spoil the JSON."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def show(
    summary: dict[str, Any], as_json: bool, *, stopped: bool = False, causes: Sequence[str] = ()
) -> None:
    """Print an upload's summary. If `stopped`, then exit 1."""
    if as_json:
        click.echo(json.dumps(summary))
    else:
        for line in (*_summary_lines(summary), *causes):
            click.echo(printable(line))
        click.echo(printable(summary["message"]), err=stopped)
    if stopped:
        raise click.exceptions.Exit(1)


def _summary_lines(summary: dict[str, Any]) -> list[str]:
    """List what precedes a summary's message: its heading, notices, warnings and counts."""
    counts = summary["counts"]
    lines = [f"Note: {notice}" for notice in summary["notices"]]
    lines += [
        f"Warning: {with_row_numbers(warning['message'], warning['count'], warning['first_row'])}"
        for warning in summary["warnings"]
    ]
    if summary["id"] is not None:
        lines.insert(0, f"Upload {summary['id']} ({summary['resource']}): {summary['status']}")
    outcomes = [name for name in ROW_OUTCOMES if name in counts]
    for names in (("total", *VERDICTS), outcomes):
        if any(counts[name] for name in names):
            lines.append(", ".join(f"{counts[name]:,} {name}" for name in names))
    for name, part in (summary.get("parts") or {}).items():
        shown = outcomes if any(map(part["counts"].get, outcomes)) else VERDICTS
        figures = ", ".join(f"{part['counts'][one]:,} {one}" for one in shown if part["counts"].get(one))
        lines.append(f"  {name}: {figures or 'no rows'}")
    return lines


class ProgressBar(Signals):
    """A listener that draws a progress bar on standard error, if that is a terminal."""

    def __init__(self, sender: object) -> None:
        super().__init__(sender)
        self._visible = sys.stderr.isatty()

    def progressed(self, upload: Upload) -> None:
        super().progressed(upload)
        if self._visible and upload.working:
            done, goal = upload.progress
            filled = min(_BAR_WIDTH, _BAR_WIDTH * done // (goal or 1))
            rate = f", {upload.rate:,.0f} a second" if upload.rate else ""
            step = _STEP_NAMES.get(upload.status, "Importing")
            self._draw(f"{step} [{'#' * filled:-<{_BAR_WIDTH}}] {done:,} of {goal:,} rows{rate}")

    def status_changed(self, moved: StatusChange) -> None:
        super().status_changed(moved)
        if self._visible:
            self._draw("")

    @staticmethod
    def _draw(line: str) -> None:
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Yield an event that the first Ctrl-C sets, so that work can stop between chunks.

    A second Ctrl-C interrupts as usual.
    """
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous_handler)

    previous_handler = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous_handler)
