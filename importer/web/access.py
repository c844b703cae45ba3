"""Who is asking, and what they may see. Every view finds its upload or resource here, and nowhere else."""

from flask import abort, request
from sqlalchemy import ColumnElement

from importer.errors import SetupError
from importer.feeds.declaration import Feed
from importer.mount import mount
from importer.resources.context import Actor
from importer.resources.resource import Resource
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload

# Kept with the request, not in `g`, which a host's test may share between requests.
_ACTOR = "importer.actor"


def actor() -> Actor:
    if _ACTOR not in request.environ:
        request.environ[_ACTOR] = mount().current_actor()
    found = request.environ[_ACTOR]
    if found is None:
        abort(401)
    if not isinstance(found, Actor):
        raise SetupError("current_actor must return an importer.Actor, or None to refuse.")
    return found


def resources() -> dict[str, Resource]:
    return mount().services.resources_for(actor())


def find_resource(name: str) -> Resource:
    return resources().get(name) or abort(404)


def visible_uploads() -> ColumnElement[bool]:
    return upload_queries.visible_to(actor(), list(resources()))


def visible_feeds() -> dict[str, Feed]:
    """A feed's uploads are nobody's own, so they are for those who see all of their tenant's."""
    declared = (
        (feed for resource in resources().values() for feed in resource.feeds) if actor().sees_all else ()
    )
    return {feed.name: feed for feed in declared if feed.tenant_text == upload_queries.tenant_text(actor())}


def find_upload(upload_id: int) -> Upload:
    """Another's upload does not exist."""
    return upload_queries.find(mount().services.connection, upload_id, visible_uploads()) or abort(404)


def is_api() -> bool:
    if request.endpoint is None:  # no route matched, and the standalone app answers
        return request.path.startswith("/api/")
    return request.endpoint.rpartition(".")[2].startswith("api_")
