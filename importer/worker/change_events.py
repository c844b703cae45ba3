"""Telling this process's open streams that an upload has changed. A signal has no payload: they read SQL."""

import threading
import time
from collections.abc import Callable

# How long a stream waits before it looks for itself, with signals arriving and without.
_SECONDS_WHILE_LIVE, _SECONDS_WHILE_DEAF = 2.0, 1.0
_LOOKS_A_SECOND = 50  # by all streams together, so that the process keeps time for pages


class Watch:
    def __init__(self, changes: "Changes", upload_id: int | None) -> None:
        self.upload_id = upload_id
        self.signal = threading.Event()
        self._changes = changes

    def wait(self, at_most: float) -> bool:
        """Wait for a change, or until it is time to look anyway. False means that the stream must end."""
        if not self._changes.closed:
            self.signal.wait(min(at_most, _SECONDS_WHILE_LIVE if self._changes.live else _SECONDS_WHILE_DEAF))
            time.sleep(self._changes.seconds_until_turn())
            self.signal.clear()
        return not self._changes.closed

    def close(self) -> None:
        self._changes.forget(self)


class Changes:
    """`listen` runs on one thread for all streams: a subscription each would exhaust Redis's pool."""

    def __init__(self, most_streams: int, listen: Callable[["Changes"], None] | None = None) -> None:
        self.live = listen is None
        self.closed = False
        self._most_streams = most_streams
        self._listen = listen
        self._listener: threading.Thread | None = None
        self._watches: set[Watch] = set()
        self._lock = threading.Lock()
        self._last_turn = 0.0

    def seconds_until_turn(self) -> float:
        """One signal can wake every stream, so they queue."""
        with self._lock:
            now = time.monotonic()
            self._last_turn = max(now, self._last_turn + 1 / _LOOKS_A_SECOND)
            return 0 if self.closed else self._last_turn - now

    def watch(self, upload_id: int | None = None) -> Watch | None:
        """Watch one upload, or all. None if this process has its fill of streams. The caller closes it."""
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

    def tell(self, upload_id: int | None = None) -> None:
        """With no id, anything may have changed."""
        with self._lock:
            for watch in self._watches:
                if upload_id is None or watch.upload_id in (None, upload_id):
                    watch.signal.set()

    def close(self) -> None:
        self.closed = True
        self.tell()
