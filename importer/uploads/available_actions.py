"""Decide which actions a person can take on an upload now, and explain why another action is unavailable."""

from sqlalchemy import Connection

from importer.db import rows as row_store
from importer.errors import Conflict, Forbidden
from importer.i18n.messages import Message, joined
from importer.privacy.queries import is_too_late_to_retry
from importer.privacy.viewing import may_read_again
from importer.resources import permissions
from importer.resources.context import Actor
from importer.resources.permissions import Action
from importer.resources.resource import Resource
from importer.services import Services
from importer.undo.planning import after_undo_failed, can_undo
from importer.uploads import history
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import TRANSITIONS, can_transition
from importer.uploads.upload import Upload
from importer.worker import chunks

# The transition that retries each value of `Upload.failed_step`.
RETRIES = {"staging": "retry_staging", "import": "retry_import", "undo": "retry_undo"}
# The permissions that allow each action. One of them is enough. Retry has those of the step that it repeats.
_PERMISSIONS: dict[str, tuple[Action, ...]] = {
    "reading": ("upload",),
    "ask_again": ("upload",),
    "discard": ("upload", "accept"),
    **dict.fromkeys(("accept", "send_back", "pause", "resume", "cancel"), ("accept",)),
    "undo": ("undo",),
    "delete": ("delete",),
}
_REFUSED = {
    "accept": Message("This upload cannot be accepted now."),
    "send_back": Message("This upload is not waiting for approval."),
    "ask_again": Message("This upload has not been sent back."),
    "reading": Message("This upload cannot be changed now."),
    "discard": Message("This upload cannot be discarded now."),
    "delete": Message("This upload cannot be deleted now."),
    "pause": Message("There is nothing to pause."),
    "resume": Message("There is nothing to resume."),
    "cancel": Message("There is nothing to cancel."),
    "retry": Message("There is nothing to try again."),
    "undo": Message("This import cannot be undone now."),
}
_ARRIVING = Message("The file is still arriving.")
_STATUS_SENTENCES = {
    "pending": _ARRIVING,
    "uploading": _ARRIVING,
    "uploaded": Message("The file is waiting to be read."),
    "mapping": Message("The upload is waiting for an answer about its columns."),
    "staging": Message("The rows are being checked."),
    "staged": Message("The upload is waiting to be reviewed."),
    "discarded": Message("The upload has been discarded."),
    "accepted": Message("The import is about to start."),
    "processing": Message("The import is running."),
    "pausing": Message("The import is about to pause."),
    "paused": Message("The import is paused."),
    "cancelling": Message("The import is being cancelled."),
    "cancelled": Message("The import has been cancelled."),
    "processed": Message("The import has finished."),
    "fruitless": Message("The import has ended, and no row was imported."),
    "failed": Message("The upload has stopped at an error."),
    "undoing": Message("The import is being undone."),
    "undone": Message("The import has been undone."),
}
_NOTHING_TO_UNDO = Message("There is nothing to undo: this upload created and changed no record.")
_WITH_ITS_BUNDLE = Message("This is a part of a bundle. Do that to the whole bundle.")
_IN_ONE_STEP = Message("This import goes in as one step, and that cannot be interrupted.")


class ActionUnavailable(Conflict):
    """An action that the upload's current status does not allow."""

    def __init__(self, message: str, status: str) -> None:
        super().__init__(message)
        self.status = status  # for programs, which should not parse the message


def available_now(services: Services, upload: Upload) -> set[str]:
    """Return the names of the actions available now.

    Each action checks this. A page's buttons come from `offered_to`.
    """
    if upload.bundle_id:  # all else is done to the whole bundle
        statuses = (upload.status, services.load_upload(upload.bundle_id).status)
        return (
            {"reading"}
            if all(can_transition("restage", one) for one in statuses) and not upload.damaged
            else set()
        )
    status, resource = upload.status, services.resources[upload.resource]
    blocks_writers = resource.atomic and not services.backend.allows_concurrent_writers
    has_rows = upload.purged_at is None
    availability = {
        "accept": can_transition("accept", status),
        "reading": can_transition("restage", status),
        "send_back": resource.approval and can_transition("send_back", status) and upload.returned is None,
        "ask_again": can_transition("ask_again", status) and upload.returned is not None,
        "discard": can_transition("discard", status),
        "pause": can_transition("pause", status) and not resource.atomic,
        "resume": can_transition("resume", status),
        "cancel": can_transition("cancel", status) and not blocks_writers,
        "retry": has_rows and can_retry(services, upload),
        "undo": can_undo(upload) and why_no_undo(services, upload) is None,
        "delete": has_rows and not upload.working,
    }
    barred = ("accept", "reading", "resume", "retry") if upload.damaged else ()
    return {name for name, is_available in availability.items() if is_available and name not in barred}


def offered_to(services: Services, upload: Upload, actor: Actor) -> set[str]:
    """Return the names of the actions that are available now, and that this actor may take."""
    names = {name for name in available_now(services, upload) if _is_permitted(services, upload, name, actor)}
    return names - {"reading"} if "reading" in names and not may_read_again(services, upload) else names


def deciding_resource(services: Services, upload: Upload) -> Resource:
    """Return the resource whose `can` decides who may act on an upload. For a part, that is its bundle."""
    whole = services.load_upload(upload.bundle_id) if upload.bundle_id else upload
    return services.resources[whole.resource]


def require_permission(services: Services, upload: Upload, action: str, actor: Actor) -> None:
    """Raise Forbidden unless the actor may take this action on the upload as it is now."""
    if not _is_permitted(services, upload, action, actor):
        label = deciding_resource(services, upload).label
        raise Forbidden(permissions.refusal(_permissions_for(upload, action)[0], label))


def _is_permitted(services: Services, upload: Upload, action: str, actor: Actor) -> bool:
    resource = deciding_resource(services, upload)
    return any(permissions.can(actor, needed, resource) for needed in _permissions_for(upload, action))


def _permissions_for(upload: Upload, action: str) -> tuple[Action, ...]:
    if action == "cancel" and not upload.accepted_at:
        action = "discard"
    elif action == "retry" and (upload.status in ("undoing", "undone") or upload.failed_step == "undo"):
        action = "undo"
    elif action == "retry":
        action = "accept" if upload.accepted_at else "reading"
    return _PERMISSIONS[action]


def can_retry(services: Services, upload: Upload) -> bool:
    """Say whether a step of the upload, or any of its rows, has failed and can be tried again."""
    if is_too_late_to_retry(services.connection, upload):
        return False
    if upload.is_bundle and (parts := upload_queries.parts_of(services.connection, upload.id)):
        # Every part that a failure stopped must go on, or the bundle would stop at it again.
        enough = all if upload.status == "failed" else any
        as_bundle = [
            part for part in parts if (part.status, part.failed_step) == (upload.status, upload.failed_step)
        ]
        return enough(can_retry(services, part) for part in as_bundle)
    if upload.status == "failed":
        return upload.failed_step in RETRIES
    if upload.status == "undone":
        return after_undo_failed(services.connection, upload)
    return can_transition("retry_rows", upload.status) and (
        row_store.any_with_outcome(services.connection, upload.id, "failed")
        or chunks.exist(services.connection, upload.id, ["failed"], ["announce"])
    )


def why_no_undo(services: Services, upload: Upload) -> str | None:
    """Return the reason that an ended import cannot be undone, or None if it can."""
    binding = services.binding_for_upload(upload)
    if upload.is_bundle and not upload.purged_at:
        parts = upload_queries.parts_of(services.connection, upload.id)
        reasons = [why_no_undo(services, part) for part in parts if part.records_written]
        return (reasons[0] if all(reasons) else None) if reasons else _NOTHING_TO_UNDO
    if binding.shape is None and not upload.is_bundle:
        return Message("This import cannot be undone: its rows went to the application's own handler.")
    if upload.deleted_by is not None:
        return Message(
            "This import cannot be undone: {name} deleted its file and rows.", name=upload.deleted_by
        )
    if upload.purged_at:
        return Message(
            "This import cannot be undone. Its file and rows are past retention, and have been deleted."
        )
    if upload.damaged:
        return upload.why_unreadable
    if binding.shape and not (binding.shape.primary_key or binding.key):
        return Message(
            "This import cannot be undone: its table has no key by which to find the records again."
        )
    if not upload.records_written:
        return _NOTHING_TO_UNDO
    return None


def require(services: Services, upload: Upload, *actions: str) -> None:
    """Raise Conflict unless one of these actions is available.

    An outdated page may still have shown its button.
    """
    if not available_now(services, upload).isdisjoint(actions):
        return
    if upload.bundle_id and "reading" not in actions:
        raise ActionUnavailable(_WITH_ITS_BUNDLE, upload.status)
    if "undo" in actions and can_undo(upload) and (reason := why_no_undo(services, upload)):
        raise ActionUnavailable(reason, upload.status)
    raise ActionUnavailable(
        upload.why_unreadable or why_unavailable(services.connection, upload, actions[0]), upload.status
    )


def why_unavailable(connection: Connection, upload: Upload, action: str) -> str:
    """Explain why an action is unavailable: the upload's status, and who last changed that status."""
    if action in ("pause", "cancel") and can_transition(action, upload.status):
        return _IN_ONE_STEP
    return joined(
        [_REFUSED[action], _STATUS_SENTENCES[upload.display_status], _who_acted_last(connection, upload)]
    )


def _who_acted_last(connection: Connection, upload: Upload) -> str | None:
    """Return a sentence that names the last person to start or stop the import."""
    for entry in reversed(history.latest_entries(connection, upload.id, limit=10)):
        if entry.actor_name and entry.action in TRANSITIONS:
            return _describe_action(entry.action, entry.actor_name)
    return None


def _describe_action(action: str, name: str) -> str | None:
    return {
        "accept": Message("{name} accepted it.", name=name),
        "send_back": Message("{name} sent it back.", name=name),
        "discard": Message("{name} discarded it.", name=name),
        "pause": Message("{name} asked for the pause.", name=name),
        "resume": Message("{name} resumed it.", name=name),
        "cancel": Message("{name} asked to cancel it.", name=name),
        "undo": Message("{name} asked for the undo.", name=name),
        "undo_again": Message("{name} asked for the undo.", name=name),
    }.get(action)
