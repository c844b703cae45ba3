"""Supply the frame around each of an upload's pages, with the changes that the person has not seen."""

from contextlib import AbstractContextManager
from typing import Any

from importer.errors import Refused
from importer.mount import mount
from importer.privacy.viewing import CANNOT_READ_AGAIN, may_read_again
from importer.review.unseen_changes import UnseenChanges
from importer.uploads import acceptance, available_actions, history, summary, visibility
from importer.uploads import queries as upload_queries
from importer.uploads.revisions import ChangedSinceSeen
from importer.uploads.upload import Upload
from importer.web.access import actor
from importer.web.pages.inputs import seen_line
from importer.web.permissions import viewer_can_change


def unseen_changes(upload: Upload) -> UnseenChanges:
    """Return what the person has not seen. A bundle's history has the changes to all its parts."""
    return UnseenChanges(mount().services, _whole(upload), actor())


def _whole(upload: Upload) -> Upload:
    return mount().services.load_upload(upload.bundle_id) if upload.bundle_id else upload


def own_change(upload: Upload) -> AbstractContextManager[None]:
    """Wrap a change that a page's form makes, so that its author is not asked to read it before Accept."""
    return unseen_changes(upload).making_change(seen_line())


def frame_context(upload: Upload, refusal: Refused | None = None) -> dict[str, Any]:
    """Return the template context that all of an upload's pages share."""
    services, whole = mount().services, _whole(upload)
    parts = upload_queries.parts_of(services.connection, whole.id) if whole.is_bundle else []
    return {
        "upload": upload,
        "bundle": whole if whole.is_bundle else None,
        "bundle_parts": [visibility.as_shown(services, part) for part in parts],
        "seen_line": history.last_entry_as_of(services.connection, whole.id, whole.revision, whole.status),
        "unseen": refusal.changes
        if isinstance(refusal, ChangedSinceSeen)
        else unseen_changes(upload).lines(),
        "resource": services.resources[upload.resource],
        "binding": services.binding_for_upload(upload),
        "offered": available_actions.offered_to(services, upload, actor()),
        # On a part's page, a button needs the permission on every part of the bundle.
        "viewer_can": lambda action, _: services.viewer_can(action, whole.resource),
        "why_columns_are_closed": _why_columns_are_closed(upload),
        "barred": acceptance.why_cannot_approve(services, upload, actor()),
        "message": summary.message(upload),
    }


def _why_columns_are_closed(upload: Upload) -> str | None:
    """Explain the lack of a Columns page to someone who may change the upload in every other way."""
    is_open_to_change = upload.status in ("mapping", "staged") and viewer_can_change(upload)
    return CANNOT_READ_AGAIN if is_open_to_change and not may_read_again(mount().services, upload) else None


def why_returned(upload: Upload) -> str | None:
    """Say why the upload was sent back.

    The upload stores that sentence in English only. Its history line has the translatable message, so that is
    preferred.
    """
    lines = history.latest_entries(mount().services.connection, upload.id) if upload.returned else []
    return next((line.detail for line in lines if line.detail == upload.returned), upload.returned)
