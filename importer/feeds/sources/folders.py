"""Read sources that can be listed: a file, a folder, or the files that match a pattern."""

import glob
import re
from abc import abstractmethod
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from importer.feeds.sources.base import CUT_OFF, Changing, Entry, FeedSource, Unreachable

# What editors and transfer programs leave beside a file that is not finished.
_UNFINISHED = re.compile(r"(^|/)(\.|~\$)|\.(part|partial|filepart|tmp|crdownload)$", re.IGNORECASE)
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")


class Folder(FeedSource):
    """A source on any fsspec file system."""

    _root: str

    @abstractmethod
    def _connect(self) -> Any: ...

    @property
    @abstractmethod
    def _path(self) -> str: ...

    @cached_property
    def _files(self) -> Any:
        return self._connect()

    def _entries(self) -> list[Entry]:
        return self._list(*_split_at_pattern(self._path))

    def _list(self, path: str, pattern: str) -> list[Entry]:
        """List the files under `path` that fit the pattern. With no pattern, `path` may be one file."""
        files = self._files
        if pattern:
            folder = path
        elif (info := files.info(path))["type"] == "directory":
            folder, pattern = path, "*"
        else:
            self._root, _, name = files._strip_protocol(path).rpartition("/")
            return [_entry(name, info)]
        self._root = files._strip_protocol(folder or ".").rstrip("/")
        self._check_folder()
        found = files.find(f"{self._root}/", None if "**" in pattern else pattern.count("/") + 1, detail=True)
        fits = re.compile(glob_translate(pattern)).match
        named = {path.removeprefix(f"{self._root}/"): info for path, info in found.items()}
        wanted = {name: info for name, info in named.items() if fits(name) and not _UNFINISHED.search(name)}
        for name in [name for name, info in wanted.items() if info["type"] == "link"]:
            with suppress(FileNotFoundError):  # a link that leads nowhere is no file
                wanted[name] = self._info(name)
        return [_entry(name, info) for name, info in wanted.items() if info["type"] == "file"]

    def _check_folder(self) -> None:
        """Raise if the folder is missing or forbidden.

        `find` skips such a folder, so it would just look empty.
        """
        self._files.ls(f"{self._root}/")

    def _info(self, name: str) -> Any:
        self._files.invalidate_cache()
        return self._files.info(f"{self._root}/{name}")

    def _open(self, entry: Entry) -> Any:
        return self._files.open(f"{self._root}/{entry.name}", "rb")

    def _check_whole(self, entry: Entry, size: int) -> None:
        if _entry(entry.name, self._info(entry.name)).stamp != entry.stamp:
            raise Changing
        if size != entry.size:
            raise Unreachable(CUT_OFF)

    def _close(self) -> None:
        pass


class RemoteFolder(Folder):
    """A folder at a URL, where `%20` stands for a space."""

    def _entries(self) -> list[Entry]:
        path, pattern = _split_at_pattern(self._path)
        decoded = unquote(path), _ESCAPES.sub(lambda found: glob.escape(unquote(found[0])), pattern)
        if decoded == (path, pattern):
            return self._list(path, pattern)
        # AWS's tools and sftp print a path unescaped, so the % may also be part of a name.
        try:
            found = self._list(*decoded)
        except FileNotFoundError:
            return self._list(path, pattern)
        with suppress(FileNotFoundError):
            return found or self._list(path, pattern)
        return []


def _split_at_pattern(path: str) -> tuple[str, str]:
    """Split a path before its first part that has a wildcard."""
    if not (wildcard := re.search(r"[*?\[]", path)):
        return path, ""
    boundary = path.rfind("/", 0, wildcard.start()) + 1
    return path[:boundary], path[boundary:]


def _entry(name: str, info: dict[str, Any]) -> Entry:
    modified = info.get("mtime", info.get("LastModified"))
    modified = modified.timestamp() if isinstance(modified, datetime) else modified
    # A copy can keep its source's size and time, but not its ETag or the time of its inode.
    version = [info["ETag"]] if "ETag" in info else [modified, info.get("created"), info.get("ino")]
    return Entry(name, name.rpartition("/")[2], info["size"], modified, repr([info["size"], *version]))


class Local(Folder):
    def _connect(self) -> Any:
        return LocalFileSystem()

    @property
    def _path(self) -> str:
        return self.address
