"""Run an import in a host's test: one call inside an app context, with no Redis, worker or thread."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from importer.bundles.options import parse_options_for
from importer.mapping.option_parsing import parse_named_values
from importer.mount import mount
from importer.resources import permissions
from importer.resources.context import Actor
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import describe_problem
from importer.uploads import acceptance, actions, summary
from importer.uploads import queries as upload_queries
from importer.uploads.acceptance import refusal_to_accept
from importer.uploads.python_sources import Source, receive_from
from importer.uploads.receive import check_resource
from importer.uploads.submission import Submission
from importer.worker.runners.inline import work_until_idle

__all__ = ["Result", "import_file", "import_rows"]

_TESTER = Actor("test", "Test")


@dataclass(frozen=True)
class Result:
    """How a test's import ended."""

    id: int
    status: str
    message: str
    notices: list[str]
    counts: dict[str, int]
    # Of each invalid or failed row, by its number. In a bundle, by its part's name and its number.
    problems: dict[Any, list[str]]


def import_file(
    resource: str,
    file: Source,
    *,
    actor: Actor = _TESTER,
    mode: str | None = None,
    params: Mapping[str, Any] | None = None,
    allow_invalid: bool = True,
    dry_run: bool = False,
    sync: bool = False,
    allow_missing: bool = False,
    approver: Actor | None = None,
    **reading: Any,
) -> Result:
    """Stage a path or a binary file, then accept and import it unless that is refused. This commits."""
    mounted = mount()
    services = mounted.services_without_jobs(settings=replace(mounted.services.settings, backoff_seconds=0))
    check_resource(services, resource, actor)
    services.session().commit()
    mounted.upgrade()
    submission = Submission(resource, actor, "", "python", mode=mode, sync=sync)
    submission.params, submission.reading = (
        parse_named_values(params, "params"),
        parse_options_for(services.resources[resource], reading),
    )
    upload = work_until_idle(services, receive_from(services, submission, file).id)
    refusal: object = (
        refusal_to_accept(services, upload, allow_invalid, allow_missing)
        if upload.status == "staged"
        else None
    )
    if upload.status == "staged" and not (dry_run or refusal):
        refusal = acceptance.why_cannot_approve(services, upload, approver or actor)
    if upload.status == "staged" and not (
        dry_run or refusal or services.can(approver or actor, "accept", resource)
    ):
        refusal = permissions.refusal("accept", services.resources[resource].label)
    if upload.status == "staged" and not (dry_run or refusal):
        actions.accept(
            services, upload, approver or actor, allow_invalid=allow_invalid, allow_missing=allow_missing
        )
        upload = work_until_idle(services, upload.id)
    problems = {
        (part.part, row.number) if part.part else row.number: [
            describe_problem(services, part, problem) for problem in row.problems if not problem.warning
        ]
        for part in (
            upload_queries.parts_of(services.connection, upload.id) if upload.is_bundle else [upload]
        )
        for row in shown_rows.iter_rows(services, part, Selection("report"))
    }
    message = str(refusal) if refusal else summary.message(upload, "python")
    return Result(
        upload.id, upload.status, message, summary.notices(services, upload), upload.counts, problems
    )


def import_rows(resource: str, rows: Iterable[Mapping[str, Any]], **options: Any) -> Result:
    """Import dicts as `import_file` imports a file.

    The first dict is row 2, as it would be under a header.
    """
    return import_file(resource, rows, **options)
