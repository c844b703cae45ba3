"""Sources that can be listed: a file, a folder, or the files that fit a pattern."""

import re
from abc import abstractmethod
from datetime import datetime
from functools import cached_property
from typing import Any

from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import glob_translate

from importer.sources.base import CUT_OFF, Changing, Entry, Source, Unreachable

# What editors and transfer programs leave beside a file that is not finished.
_UNFINISHED = re.compile(r"(^|/)(\.|~\$)|\.(part|partial|filepart|tmp|crdownload)$", re.IGNORECASE)


class Folder(Source):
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
        files, path = self._files, self._path
        if wildcard := re.search(r"[*?\[]", path):
            cut = path.rfind("/", 0, wildcard.start()) + 1
            folder, pattern = path[:cut], path[cut:]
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
        followed = {
            name: self._info(name) if info["type"] == "link" else info for name, info in wanted.items()
        }
        return [_entry(name, info) for name, info in followed.items() if info["type"] == "file"]

    def _check_folder(self) -> None:
        """A search passes over a folder that is missing or closed, which would look like one with no news."""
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


def _entry(name: str, info: dict[str, Any]) -> Entry:
    modified = info.get("mtime", info.get("LastModified"))
    modified = modified.timestamp() if isinstance(modified, datetime) else modified
    # A copy can keep its source's size and time, but not its ETag or the time of its inode.
    marks = [info["ETag"]] if "ETag" in info else [modified, info.get("created"), info.get("ino")]
    return Entry(name, name.rpartition("/")[2], info["size"], modified, repr([info["size"], *marks]))


class Local(Folder):
    def _connect(self) -> Any:
        return LocalFileSystem()

    @property
    def _path(self) -> str:
        return self.address
