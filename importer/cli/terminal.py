"""What commands print, and how they stop."""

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
from sqlalchemy.exc import OperationalError

from importer.errors import Refused, SetupError
from importer.resources.context import Actor
from importer.review.rows import at_rows
from importer.uploads.lifecycle import Moved
from importer.uploads.summary import refusal_summary
from importer.uploads.upload import OUTCOMES, VERDICTS, Upload
from importer.worker.signals import Signals

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STEP_NAMES = {"staging": "Checking", "undoing": "Undoing"}
_BAR_WIDTH = 30
_LAST_THINGS = "importer.last_things"

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the summary as JSON, and nothing else."
)
list_as_json_option = click.option(
    "--json", "json_list", is_flag=True, help="Print a JSON list, and nothing else."
)
actor_option = click.option("--actor", metavar="ID", help="Act as this user.  [default: operator]")


def operator(actor: str | None, tenant: str | None = None) -> Actor:
    return Actor(actor or "operator", actor or "Operator", tenant, sees_all=True)


def printable(text: str) -> str:
    """A cell must not be able to move the cursor or retitle the window, nor be too foreign to print."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    escaped = UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


@contextmanager
def stopping_in_words(options: Mapping[str, Any]) -> Iterator[None]:
    """Whatever stops a command becomes one message, which with --json is inside a summary."""
    try:
        yield
        return
    except (Refused, SetupError) as error:
        said = str(error)
    except OperationalError as error:
        said = f"Cannot use the database: {str(error.orig).strip().splitlines()[0]}"
    except KeyboardInterrupt:
        said = "Interrupted."
    if not options.get("as_json"):
        raise click.ClickException(printable(said))
    show(refusal_summary(options.get("resource"), said), as_json=True, stopped=True)


def in_app(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: Any) -> None:
        with stopping_in_words(options):
            (to_its_end if has_app_context() and current_app else with_appcontext(to_its_end))(**options)

    def to_its_end(**options: Any) -> None:
        with ExitStack() as last_things:
            click.get_current_context().meta[_LAST_THINGS] = last_things
            command(**options)

    return run


def before_exit(call: Callable[[], None]) -> None:
    """Once the command has printed, and while it still has its app."""
    click.get_current_context().meta[_LAST_THINGS].callback(call)


def only_the_summary(as_json: bool) -> AbstractContextManager[Any]:
    """What a host's hook prints must not get into the JSON."""
    return redirect_stdout(sys.stderr) if as_json else nullcontext()


def show(
    summary: dict[str, Any], as_json: bool, *, stopped: bool = False, causes: Sequence[str] = ()
) -> None:
    if as_json:
        click.echo(json.dumps(summary))
    else:
        counts = summary["counts"]
        lines = [f"Note: {notice}" for notice in summary["notices"]]
        lines += [
            f"Warning: {at_rows(warning['message'], warning['count'], warning['first_row'])}"
            for warning in summary["warnings"]
        ]
        if summary["id"] is not None:
            lines.insert(0, f"Upload {summary['id']} ({summary['resource']}): {summary['status']}")
        for names in (("total", *VERDICTS), OUTCOMES):
            if any(counts[name] for name in names):
                lines.append(", ".join(f"{counts[name]:,} {name}" for name in names))
        for line in (*lines, *causes):
            click.echo(printable(line))
        click.echo(printable(summary["message"]), err=stopped)
    if stopped:
        raise click.exceptions.Exit(1)


class ProgressBar(Signals):
    """On standard error, if that is a terminal."""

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

    def status_changed(self, moved: Moved) -> None:
        super().status_changed(moved)
        if self._visible:
            self._draw("")

    @staticmethod
    def _draw(line: str) -> None:
        click.echo(f"\r\x1b[K{line}", nl=False, err=True)


@contextmanager
def noting_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C is only noted, so that work stops between chunks. The second acts as usual."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
