"""What is said outside the app. It holds counts and a link, and nothing that could quote a cell."""

from dataclasses import replace
from typing import Any, NamedTuple

from importer.messages import Message, joined
from importer.schema.feed import Feed
from importer.schema.fields.strings import visible
from importer.steps.reports.status_message import message
from importer.steps.reports.summary import summary
from importer.steps.runtime.acceptance import why_it_waits
from importer.steps.runtime.services import Site
from importer.store.feeds import HELD_UP, OVERDUE
from importer.store.upload_state import Upload

_OF_SUMMARY = (
    *("id", "resource", "status", "revision", "counts", "mode", "filename", "comment", "owner"),
    *("created_at", "feed", "planned", "undo", "sync", "missing"),
)
_IN_PLACE_OF_MESSAGE = {
    "mapping": Message("A question about the file's columns needs an answer before its rows can be checked."),
    "failed": Message("The upload has stopped at an error. Its page has the cause."),
}
_HEADLINES = {
    "mapping": Message("Needs an answer"),
    "staged": Message("Ready to review"),
    "paused": Message("Paused"),
    "processed": Message("Imported"),
    "fruitless": Message("Nothing imported"),
    "discarded": Message("Discarded"),
    "cancelled": Message("Cancelled"),
    "failed": Message("Failed"),
    "undone": Message("Undone"),
}


class Notice(NamedTuple):
    event: str
    data: dict[str, Any]
    subject: str
    heading: str
    path: str  # of its page, under the importer's own
    language: str = ""  # of its mail, where the recipient's is known


def of_upload(site: Site, upload: Upload) -> Notice:
    whole, label = summary(site, upload, "api"), site.resources[upload.resource].label
    said = _IN_PLACE_OF_MESSAGE.get(upload.status) or message(
        replace(upload, message="") if upload.status == "staged" else upload
    )
    data = {name: whole[name] for name in _OF_SUMMARY}
    data["message"] = joined([said, why_it_waits(site, upload, may_quote=False)])
    is_returned = upload.status == "staged" and upload.returned is not None
    headline = Message("Sent back") if is_returned else _HEADLINES[upload.standing]
    named = {"file": visible(upload.filename, 200), "label": label}
    return Notice(
        f"upload.{upload.status}",
        data,
        Message("{headline}: {file} into {label}", headline=headline, **named),
        Message("{file} into {label}, from {owner}.", owner=visible(upload.owner_name, 200), **named),
        f"/uploads/{upload.id}",
        upload.choices.language,
    )


def of_feed(site: Site, feed: Feed, trouble: str, said: str) -> Notice:
    resource = site.feeds[feed.name][0]
    headlines = {OVERDUE: Message("No new file"), HELD_UP: Message("Waiting for a person")}
    headline = headlines.get(trouble, Message("Cannot take files"))
    return Notice(
        f"feed.{trouble}",
        {"feed": feed.name, "resource": resource.name, "message": said},
        Message("{headline}: the feed {name}", headline=headline, name=feed.name),
        Message("The feed {name} into {label}.", name=feed.name, label=resource.label),
        "/feeds",
    )
