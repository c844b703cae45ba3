"""What the frame around each of an upload's pages shows."""

from contextlib import AbstractContextManager
from typing import Any

from importer.errors import Refused
from importer.mount import mount
from importer.steps.actions import offers
from importer.steps.actions.unseen_changes import UnseenChanges
from importer.steps.reports import status_message
from importer.steps.runtime import approval
from importer.steps.runtime.revisions import Unseen
from importer.store import history
from importer.store.upload_state import Upload
from importer.web.access import actor
from importer.web.pages.inputs import seen_line


def unseen_changes(upload: Upload) -> UnseenChanges:
    return UnseenChanges(mount().site, upload, actor())


def own_change(upload: Upload) -> AbstractContextManager[None]:
    """Wrap a change that a page's form makes, so that its author is not asked to read it before Accept."""
    return unseen_changes(upload).making_change(seen_line())


def upload_facts(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    site = mount().site
    return {
        "upload": upload,
        "seen_line": history.last_as_of(site.connection, upload.id, upload.revision, upload.status),
        "unseen": refusal.changes if isinstance(refusal, Unseen) else unseen_changes(upload).lines(),
        "resource": site.resources[upload.resource],
        "binding": site.binding_of(upload),
        "offered": offers.offered(site, upload),
        "barred": approval.why_barred(site, upload, actor()),
        "message": status_message.message(upload),
    }
