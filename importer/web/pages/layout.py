"""What the frame around each of an upload's pages shows."""

from typing import Any

from importer.errors import Refused
from importer.mount import mount
from importer.steps.actions import offers
from importer.steps.reports import status_message
from importer.steps.runtime import approval
from importer.store.upload_state import Upload
from importer.web.access import actor
from importer.web.pages.sight import sight_of


def upload_facts(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    site = mount().site
    return {
        "upload": upload,
        "sight": sight_of(upload, refusal),
        "resource": site.resources[upload.resource],
        "binding": site.binding_of(upload),
        "offered": offers.offered(site, upload),
        "barred": approval.why_barred(site, upload, actor()),
        "message": status_message.message(upload),
    }
