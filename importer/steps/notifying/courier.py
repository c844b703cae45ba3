"""Sending what the outbox holds: at least once, and less and less often while a receiver fails."""

from collections.abc import Collection
from typing import Any

from importer.deadlines import within
from importer.logs import log
from importer.steps.runtime.services import Site
from importer.store import deliveries
from importer.store.deliveries import FAILED, MAIL, SENT, WAITING, WEBHOOK

MOST_TRIES = 36  # about a day
_LONGEST_BACKOFF = 3600


def kinds_due(site: Site) -> list[str]:
    """Of those that this process is set up to send."""
    urls = {WEBHOOK: site.settings.webhook_url, MAIL: site.settings.smtp_url}
    if not any(urls.values()):
        return []
    return [kind for kind in deliveries.kinds_due(site.connection) if urls.get(kind)]


def send_due(site: Site, kind: str) -> None:
    while delivery := deliveries.next_due(site.connection, kind):
        _try(site, delivery)


def try_once(site: Site, ids: Collection[int]) -> None:
    """A receiver that has kept us waiting once is not waited for again."""
    silent = set()
    for delivery in deliveries.untried(site.connection, ids):
        if delivery.kind not in silent and isinstance(_try(site, delivery), TimeoutError):
            silent.add(delivery.kind)


def _try(site: Site, delivery: Any) -> Exception | None:
    from importer.steps.notifying import senders  # slow to import, and most processes send nothing

    settings, send = site.settings, senders.post if delivery.kind == WEBHOOK else senders.mail
    with site.writing() as connection:
        if not deliveries.claim(connection, delivery, senders.SECONDS + settings.lease_seconds):
            return None
    failure, state, said = None, SENT, None
    try:
        within(senders.SECONDS, lambda: send(settings, delivery))
    except Exception as error:
        failure, said = error, senders.explain(error)
        state = WAITING if delivery.attempts + 1 < MOST_TRIES else FAILED
        log.warning(
            "upload=%s a %s of %s was not delivered. %s",
            delivery.upload_id,
            delivery.kind,
            delivery.event,
            said,
        )
    backoff = min(max(settings.backoff_seconds, 0.1) * 2 ** (delivery.attempts + 1), _LONGEST_BACKOFF)
    with site.writing() as connection:
        deliveries.conclude(connection, delivery, state, said, backoff)
    return failure
