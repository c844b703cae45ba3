"""Queueing a webhook and a mail in the transaction of the change that they tell of."""

import json
from collections.abc import Sequence
from datetime import timedelta

from importer.languages import find_language
from importer.schema.feed import Feed
from importer.steps.notifying import notices
from importer.steps.notifying.notices import Notice
from importer.steps.runtime.services import Outbox, Site
from importer.store import deliveries, history
from importer.store.backends import backend_of
from importer.store.columns import storable
from importer.store.deliveries import MAIL, WEBHOOK
from importer.store.lifecycle import WAITING, Moved
from importer.store.upload_state import ENDED, Upload

_HELD_SECONDS = 60


class StoredOutbox(Outbox):
    def __init__(self, url_prefix: str) -> None:
        self.url_prefix = url_prefix

    def note_moves(self, site: Site, moves: Sequence[Moved]) -> None:
        """Only where each upload has come to rest: one that accepts itself never waited."""
        if not (site.settings.webhook_url or site.settings.smtp_url):
            return
        for moved in {each.id: each for each in moves}.values():
            self._note(site, moved)

    def _note(self, site: Site, moved: Moved, delay: float = 0) -> list[int]:
        if moved.status not in (*WAITING, *ENDED) or moved.resource not in site.resources:
            return []
        upload = site.reload(moved.id)
        recipient = upload.actor.email if _is_worth_a_mail(site, upload, moved) else None
        return self._queue(site, notices.of_upload(site, upload), recipient, upload.id, delay)

    def note_trouble(self, site: Site, feed: Feed, trouble: str, message: str) -> None:
        before = backend_of(site.connection).now() - timedelta(days=site.settings.retention_days)
        deliveries.forget_those_of_feeds(site.connection, before)
        self._queue(site, notices.of_feed(site, feed, trouble, message), feed.actor.email, None, 0)

    def _queue(
        self, site: Site, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        settings, connection = site.settings, site.connection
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
            deliveries.add(connection, kind, notice.event, delay=delay, upload_id=upload_id, **content)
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

    def _note(self, site: Site, moved: Moved, delay: float = 0) -> list[int]:
        if held := self._held.get(moved.id):
            deliveries.withdraw(site.connection, held)
        if moved.status != "staged":
            return super()._note(site, moved)
        self._held[moved.id] = super()._note(site, moved, _HELD_SECONDS)
        return self._held[moved.id]

    def _queue(
        self, site: Site, notice: Notice, recipient: str | None, upload_id: int | None, delay: float
    ) -> list[int]:
        self.queued += (ids := super()._queue(site, notice, recipient, upload_id, delay))
        return ids


def _is_worth_a_mail(site: Site, upload: Upload, moved: Moved) -> bool:
    """Not each time that the rows are checked again for somebody who is at work on them."""
    if moved.move in ("finish_staging", "ask"):
        return not history.changers(site.connection, upload.id)
    return moved.move != "ask_again"
