"""SQLite has no sessions to watch, so a worker shows that it lives by locking a file beside the database."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_LEFT_BEHIND_SECONDS = 3600  # until then, a chunk may still be waiting for the file to be tried


@contextmanager
def showing(database: str, presence: int) -> Iterator[None]:
    path = _path(database, presence)
    with ExitStack() as stack:
        with suppress(OSError):  # the lease then has to do
            file = stack.enter_context(path.open("wb"))
            stack.callback(path.unlink, missing_ok=True)
            _lock(file.fileno(), alone=True)
            _clear_after_the_dead(path)
        yield


def is_absent(database: str, presence: int) -> bool:
    return _is_unlocked(_path(database, presence))


def _path(database: str, presence: int) -> Path:
    return Path(f"{database}-worker-{presence}")


def _is_unlocked(path: Path) -> bool:
    """A file that cannot be found or tried proves nothing."""
    with suppress(OSError), path.open("rb") as file:
        _lock(file.fileno(), alone=False)
        return True
    return False


def _lock(descriptor: int, alone: bool) -> None:
    if sys.platform == "win32":
        raise OSError("There is no flock.")
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX if alone else fcntl.LOCK_SH | fcntl.LOCK_NB)


def _clear_after_the_dead(own: Path) -> None:
    start = own.name.rstrip("0123456789")
    for path in [each for each in own.parent.iterdir() if each.name.startswith(start)]:
        if _is_unlocked(path) and time.time() - path.stat().st_mtime > _LEFT_BEHIND_SECONDS:
            path.unlink()
