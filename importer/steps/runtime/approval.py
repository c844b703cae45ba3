"""A resource with `approval` imports only what a second person has accepted."""

from importer.errors import Forbidden
from importer.messages import Message
from importer.schema.context import Actor
from importer.steps.runtime.services import Site
from importer.store import history
from importer.store.upload_state import Upload

WAITS = Message("It needs a second person's approval.")
_OWN = Message("This needs a second person's approval, and you uploaded it. Someone else must accept it.")
TAKE_BACK = Message(
    "This import needed a second person's approval, and so does undoing or deleting it. Ask someone else."
)
_CHANGED = Message("This needs a second person's approval, and you changed it. Someone else must accept it.")


def why_barred(site: Site, upload: Upload, actor: Actor) -> str | None:
    if not site.resources[upload.resource].approval:
        return None
    if _is_same_person(actor, upload.owner_id, upload.owner_name, upload.actor.email):
        return _OWN
    changers = history.changers(site.connection, upload.id)
    return _CHANGED if any(_is_same_person(actor, id, name) for id, name in changers) else None


def _is_same_person(actor: Actor, id: str, name: str, email: str | None = None) -> bool:
    """Compare an actor with a person whom an upload recorded. Two people may share a name, but no address.

    The command line knows a person by one word, which may be the id, the name or the address that the pages
    have. An admin who is removed and added again gets a new id, and keeps the address.
    """
    if str(actor.id) in (id, name) or actor.name == id:
        return True
    return not _addresses(str(actor.id), actor.name, actor.email).isdisjoint(_addresses(id, name, email))


def _addresses(*texts: str | None) -> set[str]:
    return {text.strip().casefold() for text in texts if text and "@" in text}


def check(site: Site, upload: Upload, actor: Actor) -> None:
    if reason := why_barred(site, upload, actor):
        raise Forbidden(reason)


def check_take_back(site: Site, upload: Upload, actor: Actor) -> None:
    """Refuse an undo or a deletion by someone who could not have accepted the upload."""
    if why_barred(site, upload, actor):
        raise Forbidden(TAKE_BACK)


def grant(site: Site, upload: Upload, actor: Actor) -> None:
    if site.resources[upload.resource].approval:
        check(site, upload, actor)
        detail = Message("Revision {revision}", revision=upload.revision)
        history.add(site.connection, upload.id, "approve", by=actor.name, detail=detail)
