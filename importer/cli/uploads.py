"""Define the commands `status`, `accept` and `undo`."""

import click

from importer.cli import importing
from importer.cli.kept import why_kept
from importer.cli.terminal import (
    actor_option,
    deferred_interrupt,
    in_app,
    json_option,
    operator,
    require_of_roles,
    role_option,
    show,
    stdout_kept_for_json,
)
from importer.errors import Refused
from importer.mount import mount
from importer.services import Services
from importer.uploads import actions
from importer.uploads import queries as upload_queries
from importer.uploads.receive import check_resource
from importer.uploads.summary import summary
from importer.uploads.upload import Upload
from importer.worker.runners.inline import work_until_idle

upload_id_argument = click.argument("upload_id", metavar="ID", type=int)
tenant_option = click.option("--tenant", metavar="ID", help="Refuse an upload of any other tenant.")


def find_upload(services: Services, upload_id: int, tenant: str | None) -> Upload:
    mount().require_upgraded()
    upload = upload_queries.find(services.connection, upload_id)
    if upload is None or tenant not in (None, upload.tenant):
        raise Refused(f"There is no upload {upload_id}.")
    return upload


@click.command()
@upload_id_argument
@json_option
@actor_option
@tenant_option
@in_app
def status(upload_id: int, as_json: bool, actor: str | None, tenant: str | None) -> None:
    """Show an upload's status and counts."""
    services = mount().services_without_jobs()
    show(summary(services, find_upload(services, upload_id, tenant), "command"), as_json)


@click.command()
@upload_id_argument
@importing.allow_invalid_option
@importing.allow_missing_option
@importing.strict_option
@click.option(
    "--revision",
    type=click.IntRange(0, upload_queries.LARGEST_ID),
    metavar="N",
    help="Refuse if the upload has changed since its summary gave this revision.",
)
@json_option
@actor_option
@role_option
@tenant_option
@in_app
def accept(
    upload_id: int,
    revision: int | None,
    strict: bool,
    as_json: bool,
    actor: str | None,
    roles: tuple[str, ...],
    tenant: str | None,
    **allowed: bool,
) -> None:
    """Accept an upload that is in review, and import it in this process."""
    services = importing.inline_services()
    upload = find_upload(services, upload_id, tenant)
    check_resource(services, upload.resource)
    require_of_roles(acting := operator(actor, tenant, roles), services.resources[upload.resource], "accept")
    with importing.work_session(as_json) as interrupted:
        upload, refusal_message = importing.accept_and_import(
            services, upload, acting, interrupted, revision, **allowed
        )
    importing.report_and_exit(
        services,
        upload,
        refusal_message,
        as_json=as_json,
        strict=strict,
        allow_invalid=allowed["allow_invalid"],
    )


@click.command()
@upload_id_argument
@json_option
@actor_option
@role_option
@tenant_option
@in_app
def undo(
    upload_id: int, as_json: bool, actor: str | None, roles: tuple[str, ...], tenant: str | None
) -> None:
    """Delete what an upload created and restore what it changed, keeping what has been edited since.

    Run it again to try the records that it kept.
    """
    services = importing.inline_services()
    upload = find_upload(services, upload_id, tenant)
    try:
        check_resource(services, upload.resource)
        require_of_roles(
            acting := operator(actor, tenant, roles), services.resources[upload.resource], "undo"
        )
        if upload.status != "undoing":  # if it is, resume the undo, whose process may have died
            with stdout_kept_for_json(as_json):
                actions.undo(services, upload, acting)
    except Refused as refusal:
        show(summary(services, upload, "command") | {"message": str(refusal)}, as_json, stopped=True)
    with stdout_kept_for_json(as_json), deferred_interrupt() as interrupted:
        upload = work_until_idle(services, upload.id, stopping=interrupted.is_set)
    result = summary(services, upload, "command")
    if upload.status == "undoing":
        result["message"] = (
            "Interrupted. A worker will finish the undo, and so will this command if run again."
        )
    causes = [] if as_json else why_kept(services, upload)
    show(result, as_json, stopped=upload.status != "undone", causes=causes)
