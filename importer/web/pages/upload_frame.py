"""Supply the frame around each of an upload's pages, with the changes that the person has not seen."""

from contextlib import AbstractContextManager
from typing import Any

from importer.errors import Refused
from importer.mount import mount
from importer.review.unseen_changes import UnseenChanges
from importer.uploads import acceptance, available_actions, history, summary
from importer.uploads.revisions import ChangedSinceSeen
from importer.uploads.upload import Upload
from importer.web.access import actor
from importer.web.pages.inputs import seen_line


def unseen_changes(upload: Upload) -> UnseenChanges:
    return UnseenChanges(mount().services, upload, actor())


def own_change(upload: Upload) -> AbstractContextManager[None]:
    """Wrap a change that a page's form makes, so that its author is not asked to read it before Accept."""
    return unseen_changes(upload).making_change(seen_line())


def frame_context(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    """Return the template context that all of an upload's pages share."""
    services = mount().services
    return {
        "upload": upload,
        "seen_line": history.last_entry_as_of(services.connection, upload.id, upload.revision, upload.status),
        "unseen": refusal.changes
        if isinstance(refusal, ChangedSinceSeen)
        else unseen_changes(upload).lines(),
        "resource": services.resources[upload.resource],
        "binding": services.binding_for_upload(upload),
        "offered": available_actions.offered_to(services, upload, actor()),
        "barred": acceptance.why_cannot_approve(services, upload, actor()),
        "message": summary.message(upload),
    }
