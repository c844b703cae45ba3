"""Import an upload in this process and report the result, for `run`, `accept` and `feed run`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
from sqlalchemy.exc import OperationalError

from importer.cli.terminal import ProgressBar, before_exit, deferred_interrupt, show, stdout_kept_for_json
from importer.db import rows as row_store
from importer.errors import Refused
from importer.mount import mount
from importer.notifications import dispatcher
from importer.notifications.outbox import CommandsOutbox, StoredOutbox
from importer.resources.context import Actor
from importer.review.rows import describe_problem_group, with_row_numbers
from importer.services import Services
from importer.uploads import actions
from importer.uploads import queries as upload_queries
from importer.uploads.revisions import Seen
from importer.uploads.summary import summary
from importer.uploads.upload import Upload, in_part
from importer.worker.gc_tuning import tuned_for_imports
from importer.worker.runners.inline import MOST_THREADS, work_until_idle

_MAX_CAUSES = 5

allow_invalid_option = click.option(
    "--allow-invalid", is_flag=True, help="Import the valid rows even if some are invalid."
)
allow_missing_option = click.option(
    "--allow-missing", is_flag=True, help="Retire or delete more records than the resource's max_share."
)
strict_option = click.option(
    "--strict", is_flag=True, help="With --allow-invalid, still exit 1 if a valid row fails to import."
)


def inline_services() -> Services:
    """Return services for a command that does the work itself, with no job queue.

    However the command ends, it tries once to send the notifications that it queued.
    """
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
def work_session(as_json: bool) -> Iterator[Callable[[], bool]]:
    """Set up the process for importing, and yield a function that tells whether Ctrl-C has been pressed."""
    with stdout_kept_for_json(as_json), deferred_interrupt() as interrupted, tuned_for_imports():
        yield interrupted.is_set


def with_flag(refusal: Refused) -> str:
    """Return a refusal's message, naming the flag that overrides it if there is one."""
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
    """Accept an upload and import it. Return the upload as it ended, and the message of any refusal.

    `revision` is the revision to accept. By default it is the one that `upload` was loaded with.
    """
    seen = Seen(upload.revision if revision is None else revision)
    try:
        actions.accept(services, upload, actor, seen=seen, **allowed)
    except Refused as refusal:
        message = with_flag(refusal)
        if upload.status == "staged":  # the refusal may have sent it back to be validated again
            upload = work_until_idle(services, upload.id, stopping=interrupted)
        return upload, message
    upload = work_until_idle(services, upload.id, stopping=interrupted, threads=MOST_THREADS)
    return abandon(services, upload, actor) if interrupted() else upload, None


def abandon(services: Services, upload: Upload, actor: Actor) -> Upload:
    """Cancel an upload after Ctrl-C, and return it once the cancelling has finished."""
    actions.abandon(services, upload.id, actor)
    return work_until_idle(services, upload.id)


def report_and_exit(
    services: Services,
    upload: Upload,
    refusal_message: str | None,
    *,
    as_json: bool,
    strict: bool,
    allow_invalid: bool,
    goal: str = "processed",
    report_error: str | None = None,
) -> None:
    """Print the summary, and exit 1 unless the upload reached the status `goal` with every expected row.

    `refusal_message` is why the upload was not accepted. `report_error` is why the error report could not be
    written.
    """
    result = summary(services, upload, "command")
    result["message"] = " ".join(filter(None, [refusal_message or result["message"], report_error]))
    rows_failed = upload.failed and (strict or not allow_invalid)
    incomplete = (
        bool(refusal_message or report_error or rows_failed or (strict and upload.spared))
        or upload.status != goal
    )
    show(result, as_json, stopped=incomplete, causes=[] if as_json else _causes(services, upload))


def _causes(services: Services, upload: Upload) -> list[str]:
    """List why rows are invalid, and then why rows failed, with the commonest cause first in each."""
    if upload.is_bundle:
        parts = upload_queries.parts_of(services.connection, upload.id)
        return [in_part(part.part, line) for part in parts for line in _causes(services, part)]
    groups = [group for group in upload.tally.groups if not group.warning]
    failures = (
        row_store.failure_reasons(services.connection, upload.id, _MAX_CAUSES + 1) if upload.failed else []
    )
    lines = [describe_problem_group(services, upload, group) for group in groups[:_MAX_CAUSES]]
    lines += [
        with_row_numbers(reason, count, upload.file_row(first))
        for reason, count, first in failures[:_MAX_CAUSES]
    ]
    if max(len(groups), len(failures)) > _MAX_CAUSES:
        lines.append("There are more problems. --errors lists them all.")
    return lines
