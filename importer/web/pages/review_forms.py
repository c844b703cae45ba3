"""Handle the forms of Review. Each makes one change, and redirects back to the page."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from importer.mapping.option_parsing import parse_upload_options
from importer.mount import mount
from importer.resources import permissions
from importer.review import rows as shown_rows
from importer.review.edits import Review
from importer.uploads import actions
from importer.uploads.upload import Upload
from importer.web.access import actor
from importer.web.pages.grid import POSITION_ARGUMENTS
from importer.web.pages.inputs import form_number, seen_by_form
from importer.web.pages.review import changed_options
from importer.web.pages.upload import changes_upload
from importer.web.permissions import needs

QueryArguments = dict[str, Any]


def register(blueprint: Blueprint) -> None:
    for path, view in (("cell", edit_cell), ("rows", leave_out), ("fix", fix_group), ("options", choose)):
        blueprint.add_url_rule(f"/uploads/<int:upload_id>/{path}", view_func=view, methods=["POST"])
    blueprint.add_url_rule("/uploads/<int:upload_id>/take-back", view_func=take_back, methods=["POST"])
    blueprint.add_url_rule("/uploads/<int:upload_id>/similar", view_func=choose_similar, methods=["POST"])
    blueprint.add_url_rule("/uploads/<int:upload_id>/encoding", view_func=choose_encoding, methods=["POST"])


def review_form(change: Callable[[Upload, Review], QueryArguments]) -> Callable[..., ResponseReturnValue]:
    """Make a view from a function that edits a `Review` and returns the query arguments for the redirect."""

    @needs("upload")
    @changes_upload
    @wraps(change)
    def view(upload: Upload) -> QueryArguments:
        return change(upload, Review(mount().services, upload, actor(), seen_by_form()))

    return view


def _same_position(**more: Any) -> QueryArguments:
    """Return the query arguments that show the same rows again, with `more` added."""
    return {name: request.args.get(name) for name in POSITION_ARGUMENTS} | more


@review_form
def edit_cell(upload: Upload, review: Review) -> QueryArguments:
    number, column = form_number("number"), form_number("column")
    text = None if "restore" in request.form else _typed_text(upload, number, column)
    review.edit_cell(number, column, text, request.form.get("was"))
    return _same_position(changed=number, at=f"{number}-{column}")


def _typed_text(upload: Upload, number: int, column: int) -> str:
    """Return the text typed for a cell.

    A browser sends each line break as CRLF, so those become LF unless the cell had CRLF already.
    """
    text, row = request.form.get("text", ""), shown_rows.find_row(mount().services, upload, number)
    had_crlf = row is not None and column < len(row.cells) and "\r\n" in row.cells[column]
    return text if had_crlf else text.replace("\r\n", "\n")


@review_form
def leave_out(upload: Upload, review: Review) -> QueryArguments:
    """Leave a row out, bring it back, or bring all rows back."""
    if "all_back" in request.form:
        review.bring_all_back()
        return {}
    leaving = "leave_out" in request.form
    number = form_number("leave_out" if leaving else "bring_back")
    review.leave_out([number], leaving)
    return _same_position(changed=number)


@review_form
def fix_group(upload: Upload, review: Review) -> QueryArguments:
    """Apply one fix to all the rows that have the same problem."""
    form = request.form
    group = next((candidate for candidate in upload.tally.groups if candidate.id == form.get("group")), None)
    action = form.get("action", "")
    always = "always" in form and action in ("replace", "clear")
    if always:
        permissions.require(actor(), "profiles", mount().services.resources[upload.resource])
    review.fix_group(form.get("group", ""), action, form.get("text", ""), always=always)
    return {"fixed": group and group.count, "by": form["action"]}


@review_form
def choose_similar(upload: Upload, review: Review) -> QueryArguments:
    """Say whether one near-duplicate is the same record or a new one, or that all are new."""
    if "all_new" in request.form:
        review.take_all_similar_as_new()
        return {}
    if remember := "remember" in request.form:
        permissions.require(actor(), "profiles", mount().services.resources[upload.resource])
    review.choose_similar([form_number("number")], request.form.get("choice", ""), remember=remember)
    listed = {name: request.args.get(name) for name in ("similar", "similar_after")}
    return _same_position(**listed, _anchor="near-duplicates")


@review_form
def take_back(upload: Upload, review: Review) -> QueryArguments:
    """Reverse a fix that was made to a group."""
    revision = form_number("fix")
    review.take_back(revision)
    return {
        "fixed": next(fix.count for fix in upload.fixes if fix.revision == revision),
        "by": "take_back",
    }


@review_form
def choose(upload: Upload, review: Review) -> QueryArguments:
    """Save the options that the person has changed, such as the mode."""
    if options := changed_options(upload):
        review.choose(**options)
    return {"options": "applied" if request.endpoint == "importer.accept" else "open"}


@needs("upload")
@changes_upload
def choose_encoding(upload: Upload) -> None:
    chosen = parse_upload_options({"encoding": request.form.get("encoding")}).encoding
    reading = replace(upload.reading, encoding=chosen)
    actions.choose_reading(mount().services, upload, actor(), reading, seen_by_form())
