"""Define what every source does: list its files, and copy one whole, each within a time limit."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple, TypeVar

from importer.deadlines import call_with_timeout
from importer.i18n.messages import Message

Result = TypeVar("Result")

CUT_OFF = Message("The transfer was cut off before the end of the file.")
DENIED = Message("It refused access. Check the credentials.")
PIECE_BYTES = 1024**2


class Unreachable(Exception):
    """The source cannot be read. The message is safe to show and to log."""


class Changing(Exception):
    """The file changed while it was being read."""


class Entry(NamedTuple):
    """One file in a source's listing."""

    name: str  # within the source, so that moving the whole folder makes no file new
    filename: str
    size: int | None
    modified: float | None  # seconds since 1970
    stamp: str | None  # a version marker: while it is unchanged, so are the bytes

    @property
    def sort_key(self) -> tuple[list[str | int], str]:
        """Return the key that sorts entries by name, with week-9 before week-10."""
        parts = re.split(r"([0-9]+)", self.name)
        return [int(part) if index % 2 else part for index, part in enumerate(parts)], self.name


class FeedSource(ABC):
    """A place that a feed reads files from. A subclass implements the four abstract methods."""

    has_listing = True  # its files can be counted without fetching them

    def __init__(self, address: str, options: Mapping[str, Any], seconds: float) -> None:
        self.address, self.options, self.seconds = address, dict(options), seconds

    def entries(self) -> list[Entry]:
        """List the source's files in name order."""
        return sorted(self._with_time_limit(self._entries), key=lambda entry: entry.sort_key)

    def copy(self, entry: Entry, out: IO[bytes], most_bytes: int) -> None:
        """Copy a whole file to `out`, or raise. The copy stops early once it is over `most_bytes`."""

        def copy() -> None:
            with self._open(entry) as file:
                while out.tell() <= most_bytes and (piece := file.read(PIECE_BYTES)):
                    out.write(piece)
            if out.tell() <= most_bytes:
                self._check_whole(entry, out.tell())

        self._with_time_limit(copy)

    def close(self) -> None:
        with suppress(Unreachable):
            self._with_time_limit(self._close)

    def _with_time_limit(self, call: Callable[[], Result]) -> Result:
        """Run a call within the feed's timeout, and turn its errors into Unreachable."""
        try:
            return call_with_timeout(self.seconds, call)
        except (Unreachable, Changing):
            raise
        except Exception as error:  # its own text may quote the URL
            raise Unreachable(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        """Describe an error without quoting its text."""
        if isinstance(error, TimeoutError):
            return Message("It took longer than {seconds:g} seconds.", seconds=self.seconds)
        if isinstance(error, FileNotFoundError):
            return Message("It has no such file or folder.")
        if isinstance(error, PermissionError):
            return DENIED
        if isinstance(error, OSError) and error.errno and error.errno > 1:
            return f"{os.strerror(error.errno)}."
        return Message("It gave the error {name}.", name=type(error).__name__)

    @abstractmethod
    def _entries(self) -> list[Entry]: ...

    @abstractmethod
    def _open(self, entry: Entry) -> Any: ...

    @abstractmethod
    def _check_whole(self, entry: Entry, size: int) -> None:
        """Raise if the file changed during the copy, or if the `size` bytes copied are not all of it."""

    @abstractmethod
    def _close(self) -> None: ...
