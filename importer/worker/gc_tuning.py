"""Tune the garbage collector, the heap and thread switching for a process that does nothing but import."""

import ctypes
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# More objects than a batch allocates, so the explicit collection after each batch is the only one.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_BATCHES_BETWEEN_FULL_COLLECTIONS = 2
# By default, a thread whose statement has returned waits 5 ms for a busy thread to release the GIL, and it
# does so at each of its many statements.
_SWITCH_SECONDS = 0.0003
_M_ARENA_MAX = -8  # an option of glibc's mallopt
_frozen = threading.Event()  # gc.get_freeze_count() would tell, but walks every frozen object


@contextmanager
def tuned_for_imports() -> Iterator[None]:
    """Freeze the app's objects, and collect garbage less often, during the block.

    By default the collector walks each batch's rows again and again, and the whole app with them.
    """
    _share_one_heap()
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


def _share_one_heap() -> None:
    """Let a second thread reuse the memory that staging has freed. With glibc it would take 5 MB more."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def collect_batch() -> None:
    """Collect the garbage that a finished batch has left."""
    # Another thread's batch may have aged into the oldest generation, so collect that now and then too. A
    # full collection is cheap while the app's objects are frozen.
    is_time = gc.get_count()[2] >= _BATCHES_BETWEEN_FULL_COLLECTIONS
    gc.collect(2 if is_time and _frozen.is_set() else 1)
