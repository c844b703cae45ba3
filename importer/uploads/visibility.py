"""Decide which uploads a person sees, and leave out of an upload what they may not read."""

import json
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Text, and_, cast, false, or_, select, true

from importer.bundles.declaration import Bundle
from importer.db import documents
from importer.db.tables import uploads
from importer.errors import SetupError
from importer.fields.problems import Problem
from importer.lookups.declaration import Lookup
from importer.privacy.viewing import shown_upload
from importer.resources.context import Actor
from importer.resources.quoting import unquoted, unquoted_problem
from importer.resources.registry import with_fields_for
from importer.services import Services
from importer.uploads.queries import Condition, tenant_text
from importer.uploads.upload import ProblemGroup, Upload

_ACTOR_TEXT = cast(uploads.c.actor, Text)


def visible_to(services: Services, actor: Actor, resources: Collection[str], *among: Condition) -> Condition:
    """Return the condition that selects the uploads of these resources that the actor may see.

    They are the tenant's, the actor's own unless they see all, and have no field that the actor lacks.
    `among` narrows them further, which spares asking the host about the senders of other uploads.
    """
    owned = true() if actor.sees_all else uploads.c.owner_id == str(actor.id)
    candidates = and_(uploads.c.tenant == tenant_text(actor), owned, *among)
    varying = [name for name in resources if callable(services.resources[name].fields)]
    usable = (_with_usable_fields(services, actor, name, candidates) for name in varying)
    fixed = uploads.c.resource.in_(sorted({*resources} - {*varying}))
    return and_(candidates, or_(fixed, *usable), *_without_hidden_parts(services, actor, varying, candidates))


def _without_hidden_parts(
    services: Services, actor: Actor, varying: Collection[str], candidates: Condition
) -> list[Condition]:
    """Leave out the bundles that have a part with a field that the actor lacks."""
    in_bundles = {
        name for one in services.resources.values() if isinstance(one, Bundle) for name in one.parts.values()
    }
    is_part = uploads.c.bundle_id.in_(
        select(uploads.c.id).where(candidates, uploads.c.is_bundle).correlate(None)
    )
    hidden = [
        (uploads.c.resource == name) & ~_with_usable_fields(services, actor, name, is_part)
        for name in sorted(in_bundles.intersection(varying))
    ]
    if not hidden:
        return []
    return [uploads.c.id.not_in(select(uploads.c.bundle_id).where(is_part, or_(*hidden)).correlate(None))]


def _with_usable_fields(services: Services, actor: Actor, resource: str, candidates: Condition) -> Condition:
    """Select a resource's uploads all of whose fields the actor may use, where `fields` is a function.

    An upload has every field that its sender has, since a column can still be matched to any of them. It also
    has those that its file fills, which the sender may have lost since.
    """
    of_resource, own = uploads.c.resource == resource, uploads.c.owner_id == str(actor.id)
    query = select(_ACTOR_TEXT, uploads.c.filled_fields).where(candidates, of_resource).distinct()
    if not (found := services.connection.execute(query).all()):
        return false()
    try:
        usable = set(services.bindings(resource, services.host_context(resource, actor, {})).fields)
    except SetupError:
        return of_resource & own  # whose pages report the fault
    declared = _declared_names(services, resource, actor)
    senders = [
        text
        for text in {text for text, _ in found}
        if _declared_names(services, resource, _load_actor(text)) <= declared
    ]
    fills = [text for text in {text for _, text in found} if text and set(json.loads(text)) <= usable]
    # A field that has been dropped for everybody must not hide an upload from its owner, or leave a feed
    # waiting for an upload that nobody can see.
    is_exempt = own | uploads.c.feed.is_not(None)
    fills_usable = uploads.c.filled_fields.is_(None) | uploads.c.filled_fields.in_(fills)
    return and_(of_resource, _ACTOR_TEXT.in_(senders), is_exempt | fills_usable)


def _declared_names(services: Services, resource: str, actor: Actor | None) -> set[str]:
    """Name the fields that the host declares for an actor, with the columns that its lookups reach.

    Binding them for each sender would make a list slow. There are none if the host cannot say, as for a user
    who has left.
    """
    if actor is None:
        return set()
    try:
        declared = with_fields_for(services.resources[resource], services.host_context(resource, actor, {}))
    except SetupError:
        return set()
    reached = (
        f"{lookup.name}.{column if isinstance(column, str) else column.name}"
        for lookup in declared.declared
        if isinstance(lookup, Lookup)
        for column in (*lookup.by_columns, *lookup.fields)
    )
    return {*declared.field_names, *reached}


def _load_actor(text: str | None) -> Actor | None:
    try:
        actor: Actor = documents.load(documents.ACTOR, json.loads(text or ""))
    except (ValueError, documents.UnreadableDocument):
        return None
    return actor


def as_shown(services: Services, upload: Upload) -> Upload:
    """Return an upload without the sensitive values and the quoted records that the viewer may not see."""
    upload = shown_upload(services, upload)
    if services.shows_records(upload.resource):
        return upload
    groups = list(map(_unquoted_group, upload.tally.groups))
    return replace(upload, message=unquoted(upload.message), tally=replace(upload.tally, groups=groups))


def _unquoted_group(group: ProblemGroup) -> ProblemGroup:
    problem = unquoted_problem(Problem(group.code, group.message, suggestion=group.suggestion))
    return replace(group, message=problem.message, suggestion=problem.suggestion)
