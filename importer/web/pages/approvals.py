"""What waits for this person's approval, and sending an upload back."""

from flask import Blueprint, render_template, request

from importer.mount import mount
from importer.steps.actions import controls
from importer.steps.runtime import approval
from importer.store import uploads
from importer.store.upload_state import Upload
from importer.web.access import actor, resources
from importer.web.pages.inputs import seen_by_form
from importer.web.pages.upload import changes_upload

_MOST = 500


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/approvals", view_func=approvals)
    blueprint.add_url_rule("/uploads/<int:upload_id>/send-back", view_func=send_back, methods=["POST"])


def needing_approval() -> list[str]:
    return [name for name, resource in resources().items() if resource.approval and actor().sees_all]


def approvals() -> str:
    site, ours = mount().site, uploads.visible_to(actor(), needing_approval())
    staged = uploads.newest(site.connection, ours, limit=_MOST, status="staged", returned=None)
    return render_template(
        "importer/approvals.html",
        resources=resources(),
        uploads=[each for each in reversed(staged) if not approval.why_barred(site, each, actor())],
    )


@changes_upload
def send_back(upload: Upload) -> None:
    controls.send_back(mount().site, upload, actor(), request.form.get("comment", ""), seen_by_form())
