"""Send the outbox's deliveries: each at least once, and less often while a receiver keeps failing."""

from collections.abc import Collection
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from importer.deadlines import call_with_timeout
from importer.logs import log
from importer.notifications import queries as delivery_queries
from importer.notifications.queries import FAILED, MAIL, SENT, WAITING, WEBHOOK
from importer.services import Services
from importer.worker.leases import backoff_delay

MOST_TRIES = 36  # about a day
_LONGEST_BACKOFF = 3600
_LONGEST_PAUSE = 24 * 3600  # that a receiver can ask for


@dataclass
class WebhookRefused(Exception):
    """The receiver answered with a status other than 2xx."""

    status: int
    pause: float  # the seconds that its Retry-After asks for, or 0


@dataclass
class MailRefused(Exception):
    """The mail did not go to every recipient."""

    reached: list[str]
    unreached: list[str]
    cause: Exception | None  # None if the server refused the addresses themselves


def kinds_due(services: Services) -> list[str]:
    """List the kinds of delivery that are due, and that this process is set up to send."""
    urls = {WEBHOOK: services.settings.webhook_url, MAIL: services.settings.smtp_url}
    if not any(urls.values()):
        return []
    return [kind for kind in delivery_queries.kinds_due(services.connection) if urls.get(kind)]


def send_due(services: Services, kind: str) -> None:
    """Attempt every due delivery of one kind."""
    while delivery := delivery_queries.next_due(services.connection, kind):
        _attempt_delivery(services, delivery)


def try_once(services: Services, ids: Collection[int]) -> None:
    """Try each delivery once, but none to a receiver that has just timed out or asked for a pause."""
    unavailable = set()
    for delivery in delivery_queries.untried(services.connection, ids):
        if delivery.kind not in unavailable:
            failure = _attempt_delivery(services, delivery)
            if isinstance(failure, TimeoutError) or (isinstance(failure, WebhookRefused) and failure.pause):
                unavailable.add(delivery.kind)


def _attempt_delivery(services: Services, delivery: Any) -> Exception | None:
    """Claim a delivery, send it, and record the result. Return the error, if sending failed."""
    from importer.notifications import senders  # slow to import, and most processes send nothing

    settings, send = services.settings, senders.post if delivery.kind == WEBHOOK else senders.mail
    with services.write_transaction() as connection:
        if not delivery_queries.claim(connection, delivery, senders.SECONDS + settings.lease_seconds):
            return None
    failure, state, explanation = None, SENT, None
    try:
        call_with_timeout(senders.SECONDS, lambda: send(settings, delivery))
    except Exception as error:
        failure, explanation = error, senders.explain(error)
        is_final = isinstance(error, WebhookRefused) and error.status == HTTPStatus.GONE
        state = FAILED if is_final or delivery.attempts + 1 >= MOST_TRIES else WAITING
        log.warning(
            "upload=%s a %s of %s was not delivered. %s",
            delivery.upload_id,
            delivery.kind,
            delivery.event,
            explanation,
        )
    backoff = backoff_delay(max(settings.backoff_seconds, 0.1), delivery.attempts + 1, _LONGEST_BACKOFF)
    with services.write_transaction() as connection:
        if isinstance(failure, MailRefused) and failure.reached:
            reached, unreached = ", ".join(failure.reached), ", ".join(failure.unreached)
            delivery_queries.split_off_sent(connection, delivery, reached, unreached)
        delivery_queries.record_attempt(connection, delivery, state, explanation, backoff)
        if isinstance(failure, WebhookRefused) and failure.pause:
            delivery_queries.postpone(connection, WEBHOOK, min(failure.pause, _LONGEST_PAUSE))
    return failure
