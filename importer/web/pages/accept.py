"""Accept an upload, or first list the changes to it that this person has not seen."""

from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Refused
from importer.formats import text_of
from importer.i18n.messages import Message
from importer.mapping.options import column_title
from importer.mount import mount
from importer.review import rows as shown_rows
from importer.text import shorten_for_message
from importer.uploads import actions, available_actions, history
from importer.uploads.available_actions import ActionUnavailable
from importer.uploads.revisions import ChangedSinceSeen
from importer.uploads.upload import Upload
from importer.web.access import actor, find_upload
from importer.web.errors import status_of
from importer.web.pages.inputs import seen_by_form, seen_line
from importer.web.pages.review import changed_options
from importer.web.pages.review_forms import choose
from importer.web.pages.upload import refused
from importer.web.pages.upload_frame import frame_context, unseen_changes
from importer.web.permissions import needs

_MAX_ROWS_QUOTED = 500


@dataclass
class ListedChange:
    """One entry on the page of unseen changes."""

    line: history.HistoryEntry
    row: int | None  # the row's number, if the change was to one row
    text: str | None = None  # what an edited cell holds now
    original: str | None = None  # what the file has in that cell, if that differs


def register(blueprint: Blueprint) -> None:
    path = "/uploads/<int:upload_id>"
    blueprint.add_url_rule(f"{path}/accept", view_func=accept, methods=["POST"])
    blueprint.add_url_rule(f"{path}/changes", view_func=changes)
    blueprint.add_url_rule(f"{path}/changes", view_func=confirm_changes, methods=["POST"])


@needs("accept")
def accept(upload_id: int) -> ResponseReturnValue:
    """Accept the upload as the person saw it. If it has changed since, lead to the list of changes."""
    upload = find_upload(upload_id)
    if upload.status == "staged" and changed_options(upload):
        # Without JavaScript, a changed option first arrives with Accept. Apply it and import nothing, so that
        # the person sees its effect in Review first.
        available_actions.require_permission(mount().services, upload, "reading", actor())
        return choose(upload_id)
    unseen = unseen_changes(upload)
    try:
        seen = seen_by_form()
        lines = [line for line in (seen.line, unseen.last_shown()) if line is not None]
        actions.accept(
            mount().services,
            upload,
            actor(),
            allow_invalid="allow_invalid" in request.form,
            allow_missing="allow_missing" in request.form,
            seen=seen._replace(line=min(lines, default=None)),
        )
    except Refused as refusal:
        if isinstance(refusal, ChangedSinceSeen) and refusal.changes:
            unseen.go_back_to(refusal.changes[0].id - 1)
            return redirect(url_for(".changes", upload_id=upload_id), 303)
        if not (isinstance(refusal, ActionUnavailable) and _is_repeated_click(upload_id)):
            return refused(upload_id, refusal)
    return redirect(url_for(".upload", upload_id=upload_id), 303)


def _is_repeated_click(upload_id: int) -> bool:
    """Tell whether this person's own acceptance is all that has happened since their page was rendered."""
    if (line := seen_line()) is None:
        return False
    since = history.by_people(mount().services.connection, upload_id, after_line=line)
    return {(entry.action, entry.actor_name) for entry in since if entry.action != "approve"} == {
        ("accept", actor().name)
    }


@needs()
def changes(upload_id: int, refusal: Refused | None = None) -> str:
    """Show the changes that this person has not seen."""
    upload = find_upload(upload_id)
    context = frame_context(upload)
    listed = _with_cell_values(upload, context.pop("unseen"))
    return render_template("importer/changes.html", **context, listed=listed, refusal=refusal)


@needs()
def confirm_changes(upload_id: int) -> ResponseReturnValue:
    """Record that the person has read the changes.

    The form's box must be ticked, so that a repeated click or key press cannot skip the list.
    """
    upload, line = find_upload(upload_id), request.form.get("read_to", type=int)
    if line is None:
        refusal = Refused(Message("Tick the box to say that you have read these changes."))
        return changes(upload_id, refusal), status_of(refusal)
    unseen_changes(upload).confirm(line)
    return redirect(url_for(".upload", upload_id=upload_id), 303)


def _with_cell_values(upload: Upload, lines: list[history.HistoryEntry]) -> list[ListedChange]:
    """Add to each cell edit the text that the cell holds now.

    The history stores no cell values, because it outlives the file.
    """
    details = [line.detail.params if isinstance(line.detail, Message) else {} for line in lines]
    numbers = [detail["number"] for detail in details if "column" in detail][-_MAX_ROWS_QUOTED:]
    if upload.mapping.unpivoted:  # the history names the file's row, which has become several
        numbers = []
    rows = {row.number: row for row in shown_rows.numbered(mount().services, upload, numbers)}
    listed = []
    for line, detail in zip(lines, details, strict=True):
        change = ListedChange(line, detail.get("number"))
        if row := rows.get(detail.get("number", 0)):
            titles = (
                shorten_for_message(column_title(upload.headers, index), 60)
                for index in range(len(row.typed_cells))
            )
            columns = [index for index, title in enumerate(titles) if title == detail.get("column")]
            if len(columns) == 1:
                change.text = text_of(row.typed_cells[columns[0]])
                change.original = row.originals.get(columns[0])
        listed.append(change)
    return listed
