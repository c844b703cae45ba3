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
from importer.text import shorten_for_message
from importer.uploads import history
from importer.uploads.acceptance import why_it_waits
from importer.uploads.lifecycle import WAITING, StatusChange
from importer.uploads.summary import message, summary
from importer.uploads.upload import ENDED, Upload

# A notification leaves the app, so it holds counts and a link, and nothing that could quote a cell.
_SUMMARY_KEYS = (
    *("id", "resource", "status", "revision", "counts", "mode", "filename", "comment", "owner"),
    *("created_at", "feed", "planned", "undo", "sync", "missing"),
)
_SAFE_MESSAGES = {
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

_REVIEW_DELAY_SECONDS = 60


class Notice(NamedTuple):
    """The content of one notification, from which both its webhook and its mail are written."""

    event: str
    data: dict[str, Any]
    subject: str
    heading: str
    path: str  # of the page to link to, under Importer's URL prefix
    language: str = ""  # of its mail, where the recipient's is known


def _upload_notice(services: Services, upload: Upload) -> Notice:
    full_summary, label = summary(services, upload, "api"), services.resources[upload.resource].label
    status_message = _SAFE_MESSAGES.get(upload.status) or message(
        replace(upload, message="") if upload.status == "staged" else upload
    )
    data = {name: full_summary[name] for name in _SUMMARY_KEYS}
    data["message"] = joined([status_message, why_it_waits(services, upload, may_quote=False)])
    is_returned = upload.status == "staged" and upload.returned is not None
    headline = Message("Sent back") if is_returned else _HEADLINES[upload.display_status]
    named = {"file": shorten_for_message(upload.filename, 200), "label": label}
    return Notice(
        f"upload.{upload.status}",
        data,
        Message("{headline}: {file} into {label}", headline=headline, **named),
        Message(
            "{file} into {label}, from {owner}.", owner=shorten_for_message(upload.owner_name, 200), **named
        ),
        f"/uploads/{upload.id}",
        upload.choices.language,
    )


def _feed_notice(services: Services, feed: Feed, error_kind: str, reason: str) -> Notice:
    resource = services.feeds[feed.name][0]
    headlines = {OVERDUE: Message("No new file"), HELD_UP: Message("Waiting for a person")}
    headline = headlines.get(error_kind, Message("Cannot take files"))
    return Notice(
        f"feed.{error_kind}",
        {"feed": feed.name, "resource": resource.name, "message": reason},
        Message("{headline}: the feed {name}", headline=headline, name=feed.name),
        Message("The feed {name} into {label}.", name=feed.name, label=resource.label),
        "/feeds",
    )


class StoredOutbox(Outbox):
    """The outbox that stores each notification as deliveries, for `notifications.dispatcher` to send."""

    def __init__(self, url_prefix: str) -> None:
        self.url_prefix = url_prefix

    def queue_status_changes(self, services: Services, changes: Sequence[StatusChange]) -> None:
        """Report only each upload's last status change.

        An upload that was accepted automatically passed through Review without waiting there.
        """
        if not (services.settings.webhook_url or services.settings.smtp_url):
            return
        for change in {change.id: change for change in changes}.values():
            self._queue_status_change(services, change)

    def _queue_status_change(self, services: Services, change: StatusChange, delay: float = 0) -> list[int]:
        if change.status not in (*WAITING, *ENDED) or change.resource not in services.resources:
            return []
        upload = services.load_upload(change.id)
        recipient = upload.actor.email if _is_worth_a_mail(services, upload, change) else None
        return self._queue(services, _upload_notice(services, upload), recipient, upload.id, delay)

    def queue_feed_error(self, services: Services, feed: Feed, error_kind: str, message: str) -> None:
        before = backend_of(services.connection).now() - timedelta(days=services.settings.retention_days)
        delivery_queries.delete_old_feed_deliveries(services.connection, before)
        self._queue(services, _feed_notice(services, feed, error_kind, message), feed.actor.email, None, 0)

    def _queue(
        self, services: Services, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        """Store a webhook and a mail, as far as each is set up, and return the deliveries' ids."""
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
            contents[MAIL] = {name: storable(value) for name, value in mail.items()}
        return [
            delivery_queries.add(connection, kind, notice.event, delay=delay, upload_id=upload_id, **content)
            for kind, content in contents.items()
        ]


class CommandsOutbox(StoredOutbox):
    """An outbox that remembers what it queued, so that a command can try to send that before it exits.

    A command goes through Review by itself. So the notification that an upload waits in Review is delayed,
    and withdrawn if the upload moves on. If the command dies, a worker sends it.
    """

    def __init__(self, url_prefix: str) -> None:
        super().__init__(url_prefix)
        self.queued: list[int] = []
        self._delayed: dict[int, list[int]] = {}

    def _queue_status_change(self, services: Services, change: StatusChange, delay: float = 0) -> list[int]:
        if delayed := self._delayed.get(change.id):
            delivery_queries.withdraw(services.connection, delayed)
        if change.status != "staged":
            return super()._queue_status_change(services, change)
        self._delayed[change.id] = super()._queue_status_change(services, change, _REVIEW_DELAY_SECONDS)
        return self._delayed[change.id]

    def _queue(
        self, services: Services, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        self.queued += (ids := super()._queue(services, notice, recipient, upload_id, delay))
        return ids


def _is_worth_a_mail(services: Services, upload: Upload, change: StatusChange) -> bool:
    """Say whether to mail the owner.

    No mail is sent when rows are only checked again after a person's change.
    """
    if change.transition in ("finish_staging", "ask"):
        return not history.people_who_changed(services.connection, upload.id)
    return change.transition != "ask_again"
