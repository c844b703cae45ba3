"""Run the feeds of one table one at a time, so that each file is checked against what the last wrote."""

from sqlalchemy import inspect

from importer.feeds import queries as feed_queries
from importer.feeds.declaration import Feed
from importer.resources.resource import Resource
from importer.services import Services
from importer.uploads.upload import Upload


def feeds_sharing(services: Services, name: str) -> list[str]:
    """Return the feeds that may write the same records as this one, including itself."""
    declared = services.feeds
    target, tenant = _target_of(declared[name][0]), _tenant_of(*declared[name])
    return [
        feed.name
        for resource, feed in declared.values()
        if _target_of(resource) == target and (tenant is None or _tenant_of(resource, feed) in (None, tenant))
    ]


def blocking_upload(services: Services, name: str) -> Upload | None:
    """Return the upload that must end before this feed takes another file. It may be another feed's."""
    unfinished = [
        upload
        for other in feeds_sharing(services, name)
        for upload in feed_queries.open_uploads(services.connection, other)
        if upload.status not in feed_queries.ARRIVING
    ]
    return min(unfinished, key=lambda upload: upload.id, default=None)


def _target_of(resource: Resource) -> object:
    if resource.model:
        return inspect(resource.model).base_mapper.local_table.fullname
    if resource.table is None:
        return resource.handler
    return resource.table if isinstance(resource.table, str) else resource.table.fullname


def _tenant_of(resource: Resource, feed: Feed) -> str | None:
    """Return the tenant whose records the feed is limited to, or None if it may write any tenant's."""
    is_shared = resource.scope is None or (isinstance(resource.scope, dict) and not resource.scope)
    return None if is_shared and not resource.handler else feed.tenant_text
