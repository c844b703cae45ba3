"""A resource with `approval` imports only what a second person has accepted."""

from importer.errors import Forbidden
from importer.messages import Message
from importer.schema.context import Actor
from importer.steps.runtime.services import Site
from importer.store import history
from importer.store.upload_state import Upload

WAITS = Message("It needs a second person's approval.")
_OWN = Message("This needs a second person's approval, and you uploaded it. Someone else must accept it.")
_CHANGED = Message("This needs a second person's approval, and you changed it. Someone else must accept it.")


def why_barred(site: Site, upload: Upload, actor: Actor) -> str | None:
    if not site.resources[upload.resource].approval:
        return None
    if _is_among(actor, {(upload.owner_id, upload.owner_name)}):
        return _OWN
    return _CHANGED if _is_among(actor, history.changers(site.connection, upload.id)) else None


def _is_among(actor: Actor, people: set[tuple[str, str]]) -> bool:
    """The command line knows a person by one word, which may be the id or the name that the pages have."""
    return any(str(actor.id) in (id, name) or actor.name == id for id, name in people)


def check(site: Site, upload: Upload, actor: Actor) -> None:
    if reason := why_barred(site, upload, actor):
        raise Forbidden(reason)


def grant(site: Site, upload: Upload, actor: Actor) -> None:
    if site.resources[upload.resource].approval:
        check(site, upload, actor)
        detail = Message("Revision {revision}", revision=upload.revision)
        history.add(site.connection, upload.id, "approve", by=actor.name, detail=detail)
