"""List the uploads that wait for this person's approval, and send an upload back."""

from flask import Blueprint, render_template, request

from importer.mount import mount
from importer.uploads import acceptance, actions, visibility
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload
from importer.web.access import actor, newest_uploads, resources
from importer.web.pages.inputs import seen_by_form
from importer.web.pages.upload import changes_upload
from importer.web.permissions import needs, viewer_can

_MAX_LISTED = 500


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/approvals", view_func=approvals)
    blueprint.add_url_rule("/uploads/<int:upload_id>/send-back", view_func=send_back, methods=["POST"])


def needing_approval() -> list[str]:
    """Name the resources whose uploads need approval, if this actor can see and accept other people's."""
    return [
        name
        for name, resource in resources().items()
        if resource.approval and actor().sees_all and viewer_can("accept", resource)
    ]


@needs()
def approvals() -> str:
    services = mount().services
    visible = visibility.visible_to(services, actor(), needing_approval(), upload_queries.in_status("staged"))
    staged = newest_uploads(visible, limit=_MAX_LISTED, returned=None)
    return render_template(
        "importer/approvals.html",
        resources=resources(),
        uploads=[
            upload
            for upload in reversed(staged)
            if not acceptance.why_cannot_approve(services, upload, actor())
        ],
    )


@needs("accept")
@changes_upload
def send_back(upload: Upload) -> None:
    actions.send_back(mount().services, upload, actor(), request.form.get("comment", ""), seen_by_form())
