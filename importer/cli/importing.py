"""What `run` and `accept` share: importing an upload in this process, and saying how that went."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
from sqlalchemy.exc import OperationalError

from importer.cli.terminal import ProgressBar, before_exit, noting_interrupt, only_the_summary, show
from importer.db import rows as row_store
from importer.errors import Refused
from importer.mount import mount
from importer.notifications import dispatcher
from importer.notifications.outbox import CommandsOutbox, StoredOutbox
from importer.resources.context import Actor
from importer.review.rows import at_rows, sentence_with_rows
from importer.services import Services
from importer.uploads import actions
from importer.uploads.revisions import Seen
from importer.uploads.summary import summary
from importer.uploads.upload import Upload
from importer.worker.gc_tuning import collecting_seldom
from importer.worker.runners.inline import MOST_THREADS, work_until_rest

_MOST_CAUSES = 5

allow_invalid_option = click.option(
    "--allow-invalid", is_flag=True, help="Import the valid rows even if some are invalid."
)
allow_missing_option = click.option(
    "--allow-missing", is_flag=True, help="In a sync, retire more records than the resource's max_share."
)
strict_option = click.option(
    "--strict", is_flag=True, help="With --allow-invalid, still exit 1 if a valid row fails to import."
)


def own_services() -> Services:
    """For a command that does the work itself. It tries its own deliveries once, however it ends."""
    mounted = mount()
    assert isinstance(mounted.services.outbox, StoredOutbox)
    outbox = CommandsOutbox(mounted.services.outbox.url_prefix)
    services = mounted.services_without_jobs(listener=ProgressBar(mounted.jobs.sender), outbox=outbox)

    def deliver() -> None:
        if outbox.queued:
            with suppress(OperationalError):  # a worker will send them
                services.session().rollback()
                dispatcher.try_once(services, outbox.queued)

    before_exit(deliver)
    return services


@contextmanager
def working(as_json: bool) -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether Ctrl-C has been pressed."""
    with only_the_summary(as_json), noting_interrupt() as interrupted, collecting_seldom():
        yield interrupted.is_set


def with_flag(refusal: Refused) -> str:
    if refusal.field.startswith("allow_"):
        return f"{refusal} The flag for that is --{refusal.field.replace('_', '-')}."
    return str(refusal)


def accept_and_import(
    services: Services,
    upload: Upload,
    actor: Actor,
    interrupted: Callable[[], bool],
    revision: int | None = None,
    **allowed: Any,
) -> tuple[Upload, str | None]:
    """Accept `revision`, or else the upload as it was read. Return where it came to rest, and any refusal."""
    seen = Seen(upload.revision if revision is None else revision)
    try:
        actions.accept(services, upload, actor, seen=seen, **allowed)
    except Refused as refusal:
        said = with_flag(refusal)
        if upload.status == "staged":  # it may have been sent back, to be judged again
            upload = work_until_rest(services, upload.id, stopping=interrupted)
        return upload, said
    upload = work_until_rest(services, upload.id, stopping=interrupted, threads=MOST_THREADS)
    return abandoned(services, upload, actor) if interrupted() else upload, None


def abandoned(services: Services, upload: Upload, actor: Actor) -> Upload:
    actions.abandon(services, upload.id, actor)
    return work_until_rest(services, upload.id)


def conclude(
    services: Services,
    upload: Upload,
    objection: str | None,
    *,
    as_json: bool,
    strict: bool,
    allow_invalid: bool,
    goal: str = "processed",
    error_kind: str | None = None,
) -> None:
    """Print the summary, and exit 1 unless the upload reached `goal` with every row that was expected."""
    said = summary(services, upload, "command")
    said["message"] = " ".join(filter(None, [objection or said["message"], error_kind]))
    rows_failed = upload.failed and (strict or not allow_invalid)
    fell_short = (
        bool(objection or error_kind or rows_failed or (strict and upload.spared)) or upload.status != goal
    )
    show(said, as_json, stopped=fell_short, causes=[] if as_json else _causes(services, upload))


def _causes(services: Services, upload: Upload) -> list[str]:
    """Why rows are invalid, and why others failed, each commonest first."""
    groups = [group for group in upload.tally.groups if not group.warning]
    failures = row_store.failures(services.connection, upload.id, _MOST_CAUSES + 1) if upload.failed else []
    lines = [sentence_with_rows(services, upload, group) for group in groups[:_MOST_CAUSES]]
    lines += [at_rows(*each) for each in failures[:_MOST_CAUSES]]
    if max(len(groups), len(failures)) > _MOST_CAUSES:
        lines.append("There are more problems. --errors lists them all.")
    return lines
