"""Identify who makes a request, and what they may see.

Every view finds its upload or resource through this module, so the access rules are in one place.
"""

from typing import Any

from flask import abort, request
from sqlalchemy import ColumnElement

from importer.errors import SetupError
from importer.feeds.declaration import Feed
from importer.mount import ACTOR_KEY, mount
from importer.resources.context import Actor
from importer.resources.resource import Resource
from importer.uploads import queries as upload_queries
from importer.uploads import visibility
from importer.uploads.upload import Upload


def actor() -> Actor:
    """Return the actor who makes this request, or answer 401."""
    if ACTOR_KEY not in request.environ:
        request.environ[ACTOR_KEY] = mount().current_actor()
    current = request.environ[ACTOR_KEY]
    if current is None:
        abort(401)
    if not isinstance(current, Actor):
        raise SetupError("current_actor must return an importer.Actor, or None to refuse.")
    return current


def resources() -> dict[str, Resource]:
    """Return the resources that the actor may use, by name."""
    return mount().services.resources_for(actor())


def find_resource(name: str) -> Resource:
    return resources().get(name) or abort(404)


def visible_uploads(*among: ColumnElement[bool]) -> ColumnElement[bool]:
    """Return the SQL condition that selects the uploads that the actor may see, and that meet `among`."""
    return visibility.visible_to(mount().services, actor(), resources(), *among)


def newest_uploads(
    visible: ColumnElement[bool], *conditions: ColumnElement[bool], **options: Any
) -> list[Upload]:
    """List uploads as the actor may read them. `visible` is the result of `visible_uploads`."""
    services = mount().services
    found = upload_queries.newest(
        services.connection, visible, upload_queries.IS_NO_PART, *conditions, **options
    )
    return [visibility.as_shown(services, upload) for upload in found]


def visible_feeds() -> dict[str, Feed]:
    """Return the feeds that the actor may see, by name.

    A feed's uploads have no owner, so only an actor who sees all of the tenant's uploads sees a feed.
    """
    declared = (
        (feed for resource in resources().values() for feed in resource.feeds) if actor().sees_all else ()
    )
    return {feed.name: feed for feed in declared if feed.tenant_text == upload_queries.tenant_text(actor())}


def find_upload(upload_id: int) -> Upload:
    """Return an upload, or answer 404. An upload that the actor may not see is treated as not existing."""
    if upload_id > upload_queries.LARGEST_ID:
        abort(404)
    services, visible = mount().services, visible_uploads(upload_queries.with_id([upload_id]))
    upload = upload_queries.find(services.connection, upload_id, visible) or abort(404)
    if upload.bundle_id:  # its pages show the other parts too
        find_upload(upload.bundle_id)
    return visibility.as_shown(services, upload)


def is_api() -> bool:
    """Tell whether this request is for the JSON API, and not for a page."""
    if request.endpoint is None:  # no route matched, and the standalone app answers
        return request.path.startswith("/api/")
    return request.endpoint.rpartition(".")[2].startswith("api_")
