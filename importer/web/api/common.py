"""Define the paths, options and answers that the routes under `/api/bulk_uploads` share."""

from urllib.parse import quote, urlencode

from flask import request

from importer.mount import mount
from importer.uploads.revisions import Seen
from importer.uploads.summary import summary
from importer.uploads.upload import Upload
from importer.web.access import find_upload
from importer.web.api.options import Json, whole_number
from importer.web.api.route import json_answer
from importer.web.api.schemas import reference

UPLOADS = "/api/bulk_uploads"
UPLOAD = f"{UPLOADS}/<int:upload_id>"

SUMMARY = json_answer("The upload's summary.", reference("Summary"))

REVISION = whole_number("revision", "Refuse if the upload has changed since its summary gave this revision.")
LIMIT = whole_number("limit", "The most items on a page.", 1, 1000, default=100)
AFTER = whole_number("after", "Where the page starts. The previous page's `next` gives it.", default=0)


def current_summary(upload: Upload) -> Json:
    """Read an upload again after a change, and return its summary."""
    return summary(mount().services, find_upload(upload.id), "api")


def seen_revision(options: Json) -> Seen:
    """Return the revision that the client says it has seen, if it gave one."""
    return Seen(options.get("revision"))


def url_with(**changes: int) -> str:
    """Return this request's URL with some query parameters changed, as for the next page."""
    return f"{quote(request.script_root + request.path)}?{urlencode({**request.args.to_dict(), **changes})}"
