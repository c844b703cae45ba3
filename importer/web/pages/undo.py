"""What undoing an import would do, before it is asked for."""

from itertools import islice

from flask import Blueprint, render_template

from importer.errors import Conflict
from importer.messages import Message
from importer.mount import mount
from importer.steps.actions import controls
from importer.steps.undoing import preview as undo_preview
from importer.web.access import find_upload
from importer.web.pages.layout import upload_facts

_LISTED = 200


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/undo", view_func=preview_undo)


def preview_undo(upload_id: int) -> str:
    site, upload = mount().site, find_upload(upload_id)
    facts = upload_facts(upload)
    if "undo" not in facts["offered"]:
        raise Conflict(
            controls.why_no_undo(site, upload)
            or Message("Only an import that has ended can be undone, once.")
        )
    preview = undo_preview.preview(site, upload)
    kept = list(islice(sorted(preview.kept.items()), _LISTED))
    return render_template("importer/undo.html", **facts, preview=preview, kept=kept)
