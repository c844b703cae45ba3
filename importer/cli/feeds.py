"""`feed run` and `feed list`."""

import json
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import click

from importer.cli import importing
from importer.cli.terminal import in_app, list_as_json_option, printable, show
from importer.errors import Refused
from importer.feeds.poll import Outcome, poll_feed
from importer.feeds.queries import UNREADABLE
from importer.feeds.schedule import Standing, describe_queue, standing
from importer.i18n.messages import joined
from importer.mount import mount
from importer.services import Services
from importer.uploads.summary import summary
from importer.uploads.upload import Upload
from importer.worker.runners.inline import MOST_THREADS, work_until_rest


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
    services = importing.own_services()
    if name not in services.feeds:
        raise Refused(
            f"There is no feed {name!r}. Choose from: {', '.join(services.feeds) or 'none is declared'}."
        )
    with importing.working(json_list) as interrupted:
        outcomes = list(_turns(services, name, interrupted))
    taken = [each.upload for each in outcomes if each.upload]
    summaries = [summary(services, upload, "feed") for upload in taken]
    if json_list:
        click.echo(json.dumps(summaries))
    else:
        for each in summaries:
            show(each, as_json=False)
    if remark := "Interrupted." if interrupted() else _remark(outcomes[-1], bool(taken)):
        click.echo(printable(remark), err=True)
    fell_short = any(_fell_short(upload, services.feeds[name][1].accept) for upload in taken)
    if interrupted() or outcomes[-1].error_kind == UNREADABLE or fell_short:
        raise click.exceptions.Exit(1)


def _fell_short(upload: Upload, accept: str) -> bool:
    if upload.status == "staged":
        return accept != "never"
    return upload.status != "processed" or (upload.counts["failed"] > 0 and accept != "valid")


def _turns(services: Services, name: str, interrupted: Callable[[], bool]) -> Iterator[Outcome]:
    """Take each name at most once, so a source that is new at every look cannot keep it going."""
    passed: set[str] = set()
    while not interrupted():
        outcome = poll_feed(services, name, by_hand=True, passed=passed)
        if outcome is None:
            time.sleep(0.2)  # another process is fetching
        elif outcome.waits_for and outcome.waits_for.working:  # its own process may have died
            work_until_rest(services, outcome.waits_for.id, stopping=interrupted, threads=MOST_THREADS)
        else:
            if outcome.upload:
                outcome.upload = work_until_rest(
                    services, outcome.upload.id, stopping=interrupted, threads=MOST_THREADS
                )
            yield outcome
            if not (outcome.upload and outcome.entry and outcome.has_more):
                return
            passed.add(outcome.entry.name)


def _remark(last: Outcome, took_any: bool) -> str:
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
    listed = [_described(standing(services, name)) for name in services.feeds]
    if json_list:
        click.echo(json.dumps(listed))
        return
    for each in listed:
        times = f"last run {each['last_run'] or 'never'}, next {each['next_run'] or 'when asked'}"
        click.echo(printable(f"{each['name']} ({each['resource']}), from {each['source']}: {times}"))
        if each["message"]:
            click.echo(printable(f"  {each['message']}"))
    if not listed:
        click.echo("No feed is declared.")


def _described(each: Standing) -> dict[str, Any]:
    def written(moment: datetime | None) -> str | None:
        return moment.isoformat(timespec="seconds") if moment else None

    if each.waiting:
        said = f"Upload {each.waiting.id} waits for a person. {each.why}"
    elif not each.state.message and each.recent and each.recent[0].status == "failed":
        said = f"Upload {each.recent[0].id} failed. {each.recent[0].message}"
    else:
        said = each.why or each.state.message or ""
    return {
        "name": each.feed.name,
        "resource": each.resource.name,
        "source": each.feed.place,
        "schedule": each.feed.schedule,
        "last_run": written(each.state.run_at),
        "next_run": written(each.next_run),
        "waiting": each.waiting.id if each.waiting else None,
        "queued": each.state.queued,
        "trouble": each.state.error_kind,
        "message": said,
    }
