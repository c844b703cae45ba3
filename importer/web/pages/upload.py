"""Serve an upload's URL, which shows the page for its status, and the actions that change that status."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, Response, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Refused
from importer.mount import mount
from importer.privacy.viewing import may_read_again
from importer.uploads import actions, deletion
from importer.uploads.revisions import Seen
from importer.uploads.upload import Upload
from importer.web.access import actor, find_upload
from importer.web.downloads import all_rows, error_report
from importer.web.errors import status_of
from importer.web.pages import bundle, columns, progress, result, review
from importer.web.pages.inputs import seen_line
from importer.web.pages.upload_frame import own_change
from importer.web.permissions import needs, needs_for_move, viewer_can_change

Change = Callable[..., dict[str, Any] | None]


def register(blueprint: Blueprint) -> None:
    path = "/uploads/<int:upload_id>"
    blueprint.add_url_rule(path, view_func=upload)
    blueprint.add_url_rule(f"{path}/errors.<any(csv, xlsx):suffix>", view_func=errors)
    blueprint.add_url_rule(f"{path}/rows.csv", view_func=rows_csv)
    blueprint.add_url_rule(
        f"{path}/<any({', '.join(actions.BY_NAME)}):name>", view_func=move, methods=["POST"]
    )
    blueprint.add_url_rule(f"{path}/sheets", view_func=choose_sheets, methods=["POST"])
    blueprint.add_url_rule(f"{path}/delete", view_func=delete, methods=["POST"])


@needs()
def upload(upload_id: int, refusal: Refused | None = None) -> str:
    """Show Columns, Review, the progress page or the result page, as the upload's status requires."""
    current = find_upload(upload_id)
    if current.bundle_id and not _has_own_page(current):
        current = find_upload(current.bundle_id)
    if current.ended:
        return result.render(current, refusal)
    if current.status == "staged":
        return (bundle.render_review if current.is_bundle else review.render)(current, refusal)
    if (
        current.status == "mapping"
        and viewer_can_change(current)
        and may_read_again(mount().services, current)
    ):
        return (bundle.render_questions if current.is_bundle else columns.render)(current, refusal)
    return progress.render(current, refusal)  # which also shows questions, without the form that answers them


def _has_own_page(part: Upload) -> bool:
    """Say whether a part of a bundle is at the bundle's step. If not, the bundle's page is shown."""
    whole = find_upload(part.whole_id)
    return whole.ended or (whole.status == part.status and whole.status in ("mapping", "staged"))


def refused(upload_id: int, refusal: Refused) -> Response:
    """Show a refusal on the upload's current page, which may not be the page that the person last saw."""
    return make_response(upload(upload_id, refusal), status_of(refusal), {"HX-Push-Url": "false"})


def changes_upload(change: Change) -> Callable[..., ResponseReturnValue]:
    """Make a view that runs `change` on the upload, then redirects to the upload's page.

    `change` may return query arguments for the redirect. A refusal is shown on the page.
    """

    @wraps(change)
    def view(upload_id: int, **arguments: str) -> ResponseReturnValue:
        try:
            with own_change(current := find_upload(upload_id)):
                query_arguments = change(current, **arguments) or {}
        except Refused as refusal:
            return refused(upload_id, refusal)
        return redirect(url_for(".upload", upload_id=upload_id, **query_arguments), 303)

    return view


@needs_for_move("name")
@changes_upload
def move(upload: Upload, name: str) -> None:
    """Run the action of `actions.BY_NAME` that the URL names, such as pause or retry."""
    actions.perform_action(name, mount().services, upload, actor(), request.form, Seen(line=seen_line()))


@needs("upload")
@changes_upload
def choose_sheets(upload: Upload) -> None:
    bundle.choose_sheets(upload)


@needs("delete")
def delete(upload_id: int) -> ResponseReturnValue:
    deletion.remove(mount().services, find_upload(upload_id), actor())
    return redirect(url_for(".upload", upload_id=upload_id), 303)


@needs()
def errors(upload_id: int, suffix: str) -> Response:
    return error_report(find_upload(upload_id), suffix)


@needs()
def rows_csv(upload_id: int) -> Response:
    return all_rows(find_upload(upload_id))
