"""The interpreter's settings for a process that does nothing but import."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# More than a batch makes, so the collection that follows each batch is the only one.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_BATCHES_BETWEEN_FULL_COLLECTIONS = 4
# A thread that the database has answered would wait 5 ms for a busy one, at each of its many statements.
_SWITCH_SECONDS = 0.0003
_frozen = threading.Event()  # gc.get_freeze_count() would tell, but walks every frozen object


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """By default the collector walks each batch's rows again and again, and the whole app with them."""
    thresholds = gc.get_threshold()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    _frozen.set()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        sys.setswitchinterval(interval)
        _frozen.clear()


def collect_batch() -> None:
    # Another thread's batch may have aged past the young generations. With the app frozen, all is cheap.
    is_time = gc.get_count()[2] >= _BATCHES_BETWEEN_FULL_COLLECTIONS
    gc.collect(2 if is_time and _frozen.is_set() else 1)
