"""Write webhooks and mails, and queue them in the same transaction as the change that they report."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from importer.db.backends import backend_of
from importer.db.column_types import storable
from importer.feeds.declaration import Feed
from importer.feeds.queries import HELD_UP, OVERDUE
from importer.i18n.languages import find_language
from importer.i18n.messages import Message, joined
from importer.notifications import queries as delivery_queries
from importer.notifications.queries import MAIL, WEBHOOK
from importer.services import Outbox, Services
from importer.text import visible
from importer.uploads import history
from importer.uploads.acceptance import why_it_waits
from importer.uploads.lifecycle import WAITING, Moved
from importer.uploads.summary import message, summary
from importer.uploads.upload import ENDED, Upload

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

_HELD_SECONDS = 60


class Notice(NamedTuple):
    event: str
    data: dict[str, Any]
    subject: str
    heading: str
    path: str  # of its page, under the importer's own
    language: str = ""  # of its mail, where the recipient's is known


def of_upload(services: Services, upload: Upload) -> Notice:
    whole, label = summary(services, upload, "api"), services.resources[upload.resource].label
    said = _IN_PLACE_OF_MESSAGE.get(upload.status) or message(
        replace(upload, message="") if upload.status == "staged" else upload
    )
    data = {name: whole[name] for name in _OF_SUMMARY}
    data["message"] = joined([said, why_it_waits(services, upload, may_quote=False)])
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


def of_feed(services: Services, feed: Feed, error_kind: str, said: str) -> Notice:
    resource = services.feeds[feed.name][0]
    headlines = {OVERDUE: Message("No new file"), HELD_UP: Message("Waiting for a person")}
    headline = headlines.get(error_kind, Message("Cannot take files"))
    return Notice(
        f"feed.{error_kind}",
        {"feed": feed.name, "resource": resource.name, "message": said},
        Message("{headline}: the feed {name}", headline=headline, name=feed.name),
        Message("The feed {name} into {label}.", name=feed.name, label=resource.label),
        "/feeds",
    )


class StoredOutbox(Outbox):
    def __init__(self, url_prefix: str) -> None:
        self.url_prefix = url_prefix

    def queue_status_changes(self, services: Services, moves: Sequence[Moved]) -> None:
        """Only where each upload has come to rest: one that accepts itself never waited."""
        if not (services.settings.webhook_url or services.settings.smtp_url):
            return
        for moved in {each.id: each for each in moves}.values():
            self._note(services, moved)

    def _note(self, services: Services, moved: Moved, delay: float = 0) -> list[int]:
        if moved.status not in (*WAITING, *ENDED) or moved.resource not in services.resources:
            return []
        upload = services.reload(moved.id)
        recipient = upload.actor.email if _is_worth_a_mail(services, upload, moved) else None
        return self._queue(services, of_upload(services, upload), recipient, upload.id, delay)

    def queue_feed_error(self, services: Services, feed: Feed, error_kind: str, message: str) -> None:
        before = backend_of(services.connection).now() - timedelta(days=services.settings.retention_days)
        delivery_queries.forget_those_of_feeds(services.connection, before)
        self._queue(services, of_feed(services, feed, error_kind, message), feed.actor.email, None, 0)

    def _queue(
        self, services: Services, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        settings, connection = services.settings, services.connection
        url = f"{settings.base_url.rstrip('/')}{self.url_prefix}{notice.path}" if settings.base_url else None
        contents = {}
        if settings.webhook_url:
            timestamp = backend_of(connection).now().isoformat()
            body = {"type": notice.event, "timestamp": timestamp, "data": notice.data | {"url": url}}
            contents[WEBHOOK] = {"body": json.dumps(body)}
        if settings.smtp_url and recipient:
            language = find_language(notice.language) or settings.language
            paragraphs = filter(None, [notice.heading, notice.data["message"], url])
            text = "\n\n".join(map(language.text, paragraphs))
            mail = {"recipient": str(recipient), "subject": language.text(notice.subject), "body": text}
            contents[MAIL] = {name: storable(each) for name, each in mail.items()}
        return [
            delivery_queries.add(connection, kind, notice.event, delay=delay, upload_id=upload_id, **content)
            for kind, content in contents.items()
        ]


class CommandsOutbox(StoredOutbox):
    """Knows what it queued, so that its command can try that before it exits.

    A command goes through Review by itself, so word that an upload waits there is held, and withdrawn if it
    moves on. If the command dies, a worker sends it.
    """

    def __init__(self, url_prefix: str) -> None:
        super().__init__(url_prefix)
        self.queued: list[int] = []
        self._held: dict[int, list[int]] = {}

    def _note(self, services: Services, moved: Moved, delay: float = 0) -> list[int]:
        if held := self._held.get(moved.id):
            delivery_queries.withdraw(services.connection, held)
        if moved.status != "staged":
            return super()._note(services, moved)
        self._held[moved.id] = super()._note(services, moved, _HELD_SECONDS)
        return self._held[moved.id]

    def _queue(
        self, services: Services, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        self.queued += (ids := super()._queue(services, notice, recipient, upload_id, delay))
        return ids


def _is_worth_a_mail(services: Services, upload: Upload, moved: Moved) -> bool:
    """Not each time that the rows are checked again for somebody who is at work on them."""
    if moved.move in ("finish_staging", "ask"):
        return not history.changers(services.connection, upload.id)
    return moved.move != "ask_again"
