"""The forms of Review. Each names the revision that it was drawn from."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, request

from importer.mount import mount
from importer.steps.actions import controls
from importer.steps.actions.review import Review
from importer.steps.intake.options import parse_reading
from importer.steps.reports import shown_rows
from importer.store.upload_state import Upload
from importer.web.access import actor
from importer.web.pages.grid import PLACE
from importer.web.pages.inputs import form_number
from importer.web.pages.upload import changes_upload

Arguments = dict[str, Any]


def register(blueprint: Blueprint) -> None:
    for path, view in (("cell", edit_cell), ("rows", leave_out), ("fix", fix_group), ("options", choose)):
        blueprint.add_url_rule(f"/uploads/<int:upload_id>/{path}", view_func=view, methods=["POST"])
    blueprint.add_url_rule("/uploads/<int:upload_id>/encoding", view_func=choose_encoding, methods=["POST"])


def _review(upload: Upload) -> Review:
    return Review(mount().site, upload, actor(), form_number("revision"))


def _same_place(**more: Any) -> Arguments:
    return {name: request.args.get(name) for name in PLACE} | more


@changes_upload
def edit_cell(upload: Upload) -> Arguments:
    number, column = form_number("number"), form_number("column")
    text = None if "restore" in request.form else _as_typed(upload, number, column)
    _review(upload).edit_cell(number, column, text)
    return _same_place(changed=number, at=f"{number}-{column}")


def _as_typed(upload: Upload, number: int, column: int) -> str:
    """A browser sends each line break as CRLF, whatever the cell had."""
    text, row = request.form.get("text", ""), shown_rows.one(mount().site, upload, number)
    had_crlf = row is not None and column < len(row.cells) and "\r\n" in row.cells[column]
    return text if had_crlf else text.replace("\r\n", "\n")


@changes_upload
def leave_out(upload: Upload) -> Arguments:
    if "all_back" in request.form:
        _review(upload).bring_all_back()
        return {}
    leaving = "leave_out" in request.form
    number = form_number("leave_out" if leaving else "bring_back")
    _review(upload).leave_out([number], leaving)
    return _same_place(changed=number)


@changes_upload
def fix_group(upload: Upload) -> Arguments:
    form = request.form
    group = next((each for each in upload.tally.groups if each.id == form.get("group")), None)
    _review(upload).fix_group(form.get("group", ""), form.get("action", ""), form.get("text", ""))
    return {"fixed": group and group.count, "by": form["action"]}


@changes_upload
def choose(upload: Upload) -> Arguments:
    form = request.form
    _review(upload).choose(
        mode=form.get("mode"),
        last_wins=form["wins"] == "last" if "wins" in form else None,
        keep_total=form["total"] == "keep" if "total" in form else None,
        blanks_clear=form.getlist("blanks_clear") if "blanks" in form else None,
    )
    return {"options": "open"}


@changes_upload
def choose_encoding(upload: Upload) -> None:
    chosen = parse_reading({"encoding": request.form.get("encoding")}).encoding
    reading = replace(upload.reading, encoding=chosen)
    controls.choose_reading(mount().site, upload, actor(), reading, form_number("revision"))
