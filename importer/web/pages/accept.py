"""Accept, and the page that it leads to when the upload has changes that this person has not seen."""

from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Refused
from importer.formats import text_of
from importer.i18n.messages import Message
from importer.mapping.options import column_title
from importer.mount import mount
from importer.review import rows as shown_rows
from importer.text import visible
from importer.uploads import actions, history
from importer.uploads.available_actions import StaleMove
from importer.uploads.revisions import Unseen
from importer.uploads.upload import Upload
from importer.web.access import actor, find_upload
from importer.web.errors import status_of
from importer.web.pages.inputs import seen_by_form, seen_line
from importer.web.pages.review import changed_options
from importer.web.pages.review_forms import choose
from importer.web.pages.upload import refused
from importer.web.pages.upload_frame import unseen_changes, upload_facts

_MOST_ROWS_QUOTED = 500


@dataclass
class ListedChange:
    line: history.Line
    row: int | None  # if the change was to one row
    text: str | None = None  # what an edited cell holds now
    original: str | None = None  # and what the file has there, if that differs


def register(blueprint: Blueprint) -> None:
    path = "/uploads/<int:upload_id>"
    blueprint.add_url_rule(f"{path}/accept", view_func=accept, methods=["POST"])
    blueprint.add_url_rule(f"{path}/changes", view_func=changes)
    blueprint.add_url_rule(f"{path}/changes", view_func=confirm_changes, methods=["POST"])


def accept(upload_id: int) -> ResponseReturnValue:
    upload = find_upload(upload_id)
    if upload.status == "staged" and changed_options(upload):
        # Without JavaScript, a ticked option first arrives here. Review has to show its effect.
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
        if isinstance(refusal, Unseen) and refusal.changes:
            unseen.go_back_to(refusal.changes[0].id - 1)
            return redirect(url_for(".changes", upload_id=upload_id), 303)
        if not (isinstance(refusal, StaleMove) and _is_repeated_click(upload_id)):
            return refused(upload_id, refusal)
    return redirect(url_for(".upload", upload_id=upload_id), 303)


def _is_repeated_click(upload_id: int) -> bool:
    """Tell whether the only thing to have happened since this page is this person's own acceptance."""
    if (line := seen_line()) is None:
        return False
    since = history.by_people(mount().services.connection, upload_id, after_line=line)
    return {(each.action, each.actor_name) for each in since if each.action != "approve"} == {
        ("accept", actor().name)
    }


def changes(upload_id: int, refusal: Refused | None = None) -> str:
    upload = find_upload(upload_id)
    facts = upload_facts(upload)
    listed = _listed(upload, facts.pop("unseen"))
    return render_template("importer/changes.html", **facts, listed=listed, refusal=refusal)


def confirm_changes(upload_id: int) -> ResponseReturnValue:
    """Pass the list only with its box ticked, which no repeated click or key press can do."""
    upload, line = find_upload(upload_id), request.form.get("read_to", type=int)
    if line is None:
        refusal = Refused(Message("Tick the box to say that you have read these changes."))
        return changes(upload_id, refusal), status_of(refusal)
    unseen_changes(upload).confirm(line)
    return redirect(url_for(".upload", upload_id=upload_id), 303)


def _listed(upload: Upload, lines: list[history.Line]) -> list[ListedChange]:
    """Add to each edit what its cell holds. The history keeps no values, because it outlives the file."""
    places = [line.detail.params if isinstance(line.detail, Message) else {} for line in lines]
    numbers = [place["number"] for place in places if "column" in place][-_MOST_ROWS_QUOTED:]
    rows = {row.number: row for row in shown_rows.numbered(mount().services, upload, numbers)}
    listed = []
    for line, place in zip(lines, places, strict=True):
        change = ListedChange(line, place.get("number"))
        if row := rows.get(place.get("number", 0)):
            titles = (visible(column_title(upload.headers, at), 60) for at in range(len(row.typed_cells)))
            columns = [at for at, title in enumerate(titles) if title == place.get("column")]
            if len(columns) == 1:
                change.text = text_of(row.typed_cells[columns[0]])
                change.original = row.originals.get(columns[0])
        listed.append(change)
    return listed
