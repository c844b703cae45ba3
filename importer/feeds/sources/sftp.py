"""Read files over SFTP, from a host whose key is already in known_hosts."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import paramiko
from fsspec import AbstractFileSystem
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey
from paramiko.sftp import CMD_CLOSE, CMD_OPENDIR, CMD_READDIR

from importer.feeds.sources.base import DENIED, Unreachable
from importer.feeds.sources.folders import RemoteFolder
from importer.i18n.messages import Message

_UNKNOWN_KEY = Message(
    "Its host key is not known, so nothing was sent to it. Check the key, and add it to known_hosts."
)
_OTHER_KEY = Message("Its host key is not the one in known_hosts, so nothing was sent to it.")
_NO_KNOWN_HOSTS = Message("The file that the option known_hosts names cannot be read.")


class Sftp(RemoteFolder):
    _client: Any = None

    def _connect(self) -> Any:
        url = urlsplit(self.address)
        credentials = {"username": url.username, "password": url.password}
        options: dict[str, Any] = {
            name: unquote(text) for name, text in credentials.items() if text
        } | self.options
        if keys := options.get("key_filename"):
            paths = [keys] if isinstance(keys, str | os.PathLike) else keys
            options["key_filename"] = [str(Path(path).expanduser()) for path in paths]
        # If the feed gives a password or a key, offer the server none of this account's other keys.
        finds_own_keys = options.keys().isdisjoint(("password", "key_filename", "pkey"))
        port = int(options.pop("port", None) or url.port or 22)
        defaults = {"timeout": self.seconds, "allow_agent": finds_own_keys, "look_for_keys": finds_own_keys}
        self._client = client = paramiko.SSHClient()
        client.set_missing_host_key_policy(_RefuseUnknown())
        host = str(url.hostname) if port == 22 else f"[{url.hostname}]:{port}"
        for key in reversed(_trusted_keys(options.pop("known_hosts", None), host)):
            client.get_host_keys().add(host, key.get_name(), key)  # of one type, the first line's key stays
        client.connect(url.hostname, port, **defaults | options)
        return _Files(_Session.from_transport(client.get_transport()))

    @property
    def _path(self) -> str:
        """Return the URL's path. `/~/` is the account's home, where the server starts a relative path."""
        path = "".join(self.address.split("/", 3)[3:])
        return f".{path[1:]}" if path.partition("/")[0] == "~" else f"/{path}"

    def _explain(self, error: Exception) -> str:
        if isinstance(error, paramiko.BadHostKeyException):
            return _OTHER_KEY
        if isinstance(error, paramiko.AuthenticationException):
            return DENIED
        if isinstance(error, paramiko.ssh_exception.NoValidConnectionsError):
            error = next(iter(error.errors.values()))
        return super()._explain(error)

    def _close(self) -> None:
        if self._client:
            self._client.close()


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
        raise Unreachable(_UNKNOWN_KEY)


def _trusted_keys(known_hosts: str | os.PathLike[str] | None, host: str) -> list[Any]:
    """Return the host's keys in a known_hosts file, less those that are revoked.

    paramiko's own loader stops at the first line that it cannot read, even one about another host.
    """
    try:
        lines = Path(known_hosts or "~/.ssh/known_hosts").expanduser().read_text("utf-8", "replace")
    except OSError:
        if known_hosts:
            raise Unreachable(_NO_KNOWN_HOSTS) from None
        return []
    keys: dict[str, list[Any]] = {"": [], "@revoked": []}
    for words in map(str.split, lines.splitlines()):
        marker = words.pop(0) if words and words[0].startswith(("@", "#")) else ""
        with suppress(InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
            is_relevant = marker in keys and len(words) >= 3 and _names_host(words[0], host)
            if is_relevant and (entry := HostKeyEntry.from_line(" ".join(words[:3]))):
                keys[marker].append(entry.key)
    return [key for key in keys[""] if key not in keys["@revoked"]]


def _names_host(patterns: str, host: str) -> bool:
    """Match a line's first field: a hashed name, or patterns with `*`, `?` and a leading `!`."""
    if patterns.startswith("|1|"):
        return bool(paramiko.HostKeys.hash_host(host, patterns) == patterns)
    matching = [
        pattern
        for pattern in patterns.lower().split(",")
        if fnmatchcase(host, pattern.removeprefix("!").replace("[", "[[]"))
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


class _Session(paramiko.SFTPClient):  # type: ignore[misc]
    def list_bytes(self, path: bytes) -> Iterator[tuple[bytes, Any]]:
        """Yield each name in a folder with its attributes.

        paramiko's `listdir_attr` fails for the whole folder if one name is not UTF-8.
        """
        handle = self._request(CMD_OPENDIR, path)[1].get_binary()
        with suppress(EOFError):  # the server's way to end the list
            while True:
                reply = self._request(CMD_READDIR, handle)[1]
                for _ in range(reply.get_int()):
                    name, _long_name = reply.get_binary(), reply.get_binary()
                    yield name, paramiko.SFTPAttributes._from_msg(reply)
        self._request(CMD_CLOSE, handle)


class _Files(AbstractFileSystem):  # type: ignore[misc]
    """A read-only file system over an SFTP session. Bytes that are not UTF-8 are held as surrogates."""

    cachable = False

    def __init__(self, session: _Session) -> None:
        super().__init__()
        self._session = session

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        folder = path.rstrip("/")
        listing = [
            _info(f"{folder}/{name.decode(errors='surrogateescape')}", attributes)
            for name, attributes in self._session.list_bytes(_encoded(folder))
            if name not in (b".", b"..")
        ]
        return listing if detail else [info["name"] for info in listing]

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        return _info(path, self._session.stat(_encoded(path)))

    def open(self, path: str, mode: str = "rb", **options: Any) -> Any:
        return self._session.open(_encoded(path), mode)


def _encoded(path: str) -> bytes:
    return path.encode(errors="surrogateescape") or b"/"


def _info(path: str, attributes: Any) -> dict[str, Any]:
    kinds = {stat.S_IFDIR: "directory", stat.S_IFLNK: "link", stat.S_IFREG: "file", 0: "file"}
    kind = kinds.get(stat.S_IFMT(attributes.st_mode or 0), "other")
    # As a float, like the times in the stamps of other sources.
    modified = None if attributes.st_mtime is None else float(attributes.st_mtime)
    return {"name": path, "type": kind, "size": attributes.st_size, "mtime": modified}
