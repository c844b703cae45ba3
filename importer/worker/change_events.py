"""Wake this process's open event streams when an upload changes.

A wake-up carries no data: the stream reads the upload from the database.
"""

import threading
import time
from collections.abc import Callable

# How long a stream waits before it polls the database anyway, while wake-ups arrive and while they do not.
_POLL_SECONDS_WHILE_LIVE, _POLL_SECONDS_OTHERWISE = 2.0, 1.0
_POLLS_A_SECOND = 50  # by all streams together, so that the process keeps time for pages


class Watch:
    """One stream's subscription to the changes of one upload, or of all uploads."""

    def __init__(self, changes: "Changes", upload_id: int | None) -> None:
        self.upload_id = upload_id
        self.signal = threading.Event()
        self._changes = changes

    def wait(self, at_most: float) -> bool:
        """Wait for a change, or until it is time to poll anyway. Return False if the stream must end."""
        if not self._changes.closed:
            self.signal.wait(
                min(at_most, _POLL_SECONDS_WHILE_LIVE if self._changes.live else _POLL_SECONDS_OTHERWISE)
            )
            time.sleep(self._changes.reserve_poll())
            self.signal.clear()
        return not self._changes.closed

    def close(self) -> None:
        self._changes.forget(self)


class Changes:
    """The watches of this process's open streams.

    `listen` runs on one thread for all streams, because a subscription for each would exhaust Redis's pool.
    """

    def __init__(self, most_streams: int, listen: Callable[["Changes"], None] | None = None) -> None:
        self.live = listen is None  # whether wake-ups are arriving
        self.closed = False
        self._most_streams = most_streams
        self._listen = listen
        self._listener: threading.Thread | None = None
        self._watches: set[Watch] = set()
        self._lock = threading.Lock()
        self._last_poll = 0.0

    def reserve_poll(self) -> float:
        """Reserve a time to poll, and return the seconds until then.

        One change can wake every stream at once, so their polls are spaced out.
        """
        with self._lock:
            now = time.monotonic()
            self._last_poll = max(now, self._last_poll + 1 / _POLLS_A_SECOND)
            return 0 if self.closed else self._last_poll - now

    def watch(self, upload_id: int | None = None) -> Watch | None:
        """Watch one upload, or all. Return None at the limit of streams. The caller closes the watch."""
        with self._lock:
            if self.closed or len(self._watches) >= self._most_streams:
                return None
            if self._listen and not (self._listener and self._listener.is_alive()):
                self._listener = threading.Thread(
                    target=self._listen, args=(self,), name="importer-changes", daemon=True
                )
                self._listener.start()
            self._watches.add(watch := Watch(self, upload_id))
            return watch

    def forget(self, watch: Watch) -> None:
        with self._lock:
            self._watches.discard(watch)

    def wake_streams(self, upload_id: int | None = None) -> None:
        """Wake the streams that watch this upload. With no id, wake every stream."""
        with self._lock:
            for watch in self._watches:
                if upload_id is None or watch.upload_id in (None, upload_id):
                    watch.signal.set()

    def close(self) -> None:
        self.closed = True
        self.wake_streams()
