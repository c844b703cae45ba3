"""Define the commands `feed run` and `feed list`."""

import json
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import click

from importer.cli import importing
from importer.cli.terminal import in_app, list_as_json_option, printable, show
from importer.errors import Refused
from importer.feeds.poll import PollResult, poll_feed
from importer.feeds.queries import UNREADABLE
from importer.feeds.schedule import FeedStatus, describe_queue, feed_status
from importer.i18n.messages import joined
from importer.mount import mount
from importer.services import Services
from importer.uploads.summary import summary
from importer.uploads.upload import Upload
from importer.worker.runners.forked_validation import validation_helper
from importer.worker.runners.inline import MOST_THREADS, work_until_idle


@click.group()
def feed() -> None:
    """Run and list the feeds."""


@feed.command("run")
@click.argument("name")
@list_as_json_option
@in_app
def run_feed(name: str, json_list: bool) -> None:
    """Take the feed's new files now, in this process."""
    mount().require_upgraded()
    services = importing.inline_services()
    if name not in services.feeds:
        raise Refused(
            f"There is no feed {name!r}. Choose from: {', '.join(services.feeds) or 'none is declared'}."
        )
    with importing.work_session(json_list) as interrupted:
        polls = list(_poll_until_done(services, name, interrupted))
    uploads = [poll.upload for poll in polls if poll.upload]
    summaries = [summary(services, upload, "feed") for upload in uploads]
    if json_list:
        click.echo(json.dumps(summaries))
    else:
        for upload_summary in summaries:
            show(upload_summary, as_json=False)
    if closing_message := "Interrupted." if interrupted() else _closing_message(polls[-1], bool(uploads)):
        click.echo(printable(closing_message), err=True)
    incomplete = any(_is_incomplete(upload, services.feeds[name][1].accept) for upload in uploads)
    if interrupted() or polls[-1].error_kind == UNREADABLE or incomplete:
        raise click.exceptions.Exit(1)


def _is_incomplete(upload: Upload, accept: str) -> bool:
    """Tell whether an upload got less far than the feed's `accept` setting expects."""
    if upload.status == "staged":
        return accept != "never"
    return upload.status != "processed" or (upload.counts["failed"] > 0 and accept != "valid")


def _poll_until_done(services: Services, name: str, interrupted: Callable[[], bool]) -> Iterator[PollResult]:
    """Poll the feed and import each new file, and yield the result of each poll.

    Each file name is taken at most once, so a source that changes between polls cannot keep the command
    running for ever.
    """
    taken_names: set[str] = set()
    while not interrupted():
        poll = poll_feed(services, name, by_hand=True, passed=taken_names)
        if poll is None:
            time.sleep(0.2)  # another process is fetching
        elif poll.waits_for and poll.waits_for.working:  # finish it: its process may have died
            work_until_idle(services, poll.waits_for.id, stopping=interrupted, threads=MOST_THREADS)
        else:
            if poll.upload:
                with validation_helper(services, poll.upload):
                    poll.upload = work_until_idle(
                        services, poll.upload.id, stopping=interrupted, threads=MOST_THREADS
                    )
            yield poll
            if not (poll.upload and poll.entry and poll.has_more):
                return
            taken_names.add(poll.entry.name)


def _closing_message(last: PollResult, took_any: bool) -> str:
    """Say why the feed stopped taking files, if that needs saying."""
    if last.waits_for:
        waits = f"Upload {last.waits_for.id} waits for a person, so later files were not taken."
        return joined([waits, describe_queue(last.queued), last.message])
    return last.message or ("" if took_any else "There is no new file.")


@feed.command("list")
@list_as_json_option
@in_app
def list_feeds(json_list: bool) -> None:
    """Show each feed's last and next run, and what it waits for."""
    mount().require_upgraded()
    services = mount().services
    listed = [_describe_feed(feed_status(services, name)) for name in services.feeds]
    if json_list:
        click.echo(json.dumps(listed))
        return
    for entry in listed:
        times = f"last run {entry['last_run'] or 'never'}, next {entry['next_run'] or 'when asked'}"
        click.echo(printable(f"{entry['name']} ({entry['resource']}), from {entry['source']}: {times}"))
        if entry["message"]:
            click.echo(printable(f"  {entry['message']}"))
    if not listed:
        click.echo("No feed is declared.")


def _describe_feed(status: FeedStatus) -> dict[str, Any]:
    """Return a feed's entry in the output of `feed list`."""

    def iso(moment: datetime | None) -> str | None:
        return moment.isoformat(timespec="seconds") if moment else None

    if status.waiting:
        message = f"Upload {status.waiting.id} waits for a person. {status.why}"
    elif not status.state.message and status.recent and status.recent[0].status == "failed":
        message = f"Upload {status.recent[0].id} failed. {status.recent[0].message}"
    else:
        message = status.why or status.state.message or ""
    return {
        "name": status.feed.name,
        "resource": status.resource.name,
        "source": status.feed.place,
        "schedule": status.feed.schedule,
        "last_run": iso(status.state.run_at),
        "next_run": iso(status.next_run),
        "waiting": status.waiting.id if status.waiting else None,
        "queued": status.state.queued,
        "trouble": status.state.error_kind,
        "message": message,
    }
