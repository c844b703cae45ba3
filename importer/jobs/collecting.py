"""The garbage collector's settings for a process that does nothing but import."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# More than a batch makes, so the collection that follows each batch is the only one.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """By default the collector walks each batch's rows again and again, and the whole app with them."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
