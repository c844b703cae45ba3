"""One process's hold on a feed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from importer.steps.runtime.feed_turns import feeds_sharing
from importer.steps.runtime.services import Site
from importer.store import feeds, retention
from importer.store.chunks import ClaimLost


@contextmanager
def holding(site: Site, name: str) -> Iterator[str | None]:
    """Yield the token, or None if another process has the feed, or another feed of its table."""
    lease, sharing = site.settings.lease_seconds, feeds_sharing(site, name)
    with site.writing() as connection:
        token = feeds.claim(connection, name, sharing, lease)
    if token is None:
        yield None
        return
    ended = threading.Event()

    def keep_alive() -> None:
        while not ended.wait(lease / 3):
            with suppress(SQLAlchemyError, ClaimLost), site.engine.begin() as connection:
                feeds.renew(connection, name, token, lease)

    heart = threading.Thread(target=keep_alive, name="importer-feed-lease", daemon=True)
    heart.start()
    try:
        _clear_up(site, name, token)
        yield token
    finally:
        ended.set()
        site.session().rollback()
        heart.join()
        with site.writing() as connection:
            feeds.release(connection, name, token)


def _clear_up(site: Site, name: str, token: str) -> None:
    """A holder that died may have stored half a file. It was not noted as taken, so it will come again."""
    while True:
        with site.writing() as connection:
            feeds.renew(connection, name, token, site.settings.lease_seconds)
            halves = [each for each in feeds.open_uploads(connection, name) if each.status in feeds.ARRIVING]
            if not halves:
                return
            if not retention.delete_some(connection, halves[0].id, retention.HELD):
                retention.forget(connection, halves[0].id)
