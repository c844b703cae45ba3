"""What the frame around each of an upload's pages shows."""

from typing import Any

from importer.mount import mount
from importer.steps import moves, summary
from importer.store.upload import Upload


def upload_facts(upload: Upload) -> dict[str, Any]:
    site = mount().site
    return {
        "upload": upload,
        "resource": site.resources[upload.resource],
        "binding": site.binding(upload.resource),
        "offered": moves.offered(site, upload),
        "message": summary.message(upload),
    }
