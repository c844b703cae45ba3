"""SFTP, to a host whose key is known beforehand."""

from typing import Any
from urllib.parse import unquote, urlsplit

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from importer.messages import Message
from importer.sources.base import DENIED, Unreachable
from importer.sources.folders import Folder

_UNKNOWN_KEY = Message(
    "Its host key is not known, so nothing was sent to it. Check the key, and add it to known_hosts."
)
_OTHER_KEY = Message("Its host key is not the one in known_hosts, so nothing was sent to it.")


class _RefuseUnknown(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    def missing_host_key(self, client: Any, hostname: str, key: Any) -> None:
        raise Unreachable(_UNKNOWN_KEY)


class _Checked(SFTPFileSystem):  # type: ignore[misc]
    """fsspec's own client loads no known hosts, and by default trusts any key."""

    cachable = False

    def _connect(self) -> None:
        self.client = self.ssh_kwargs.pop("client")
        self.client.set_missing_host_key_policy(_RefuseUnknown())
        self.client.load_system_host_keys(self.ssh_kwargs.pop("known_hosts", None))
        self.client.connect(self.host, **self.ssh_kwargs)
        self.ftp = self.client.open_sftp()


class Sftp(Folder):
    _client: Any = None

    def _connect(self) -> Any:
        url = urlsplit(self.address)
        named = {"username": url.username, "password": url.password}
        given = {name: unquote(text) for name, text in named.items() if text} | self.options
        # Given a password or a key, it offers the server none of this account's other keys.
        searches = given.keys().isdisjoint(("password", "key_filename"))
        usual = {
            "port": url.port or 22,
            "timeout": self.seconds,
            "allow_agent": searches,
            "look_for_keys": searches,
        }
        self._client = paramiko.SSHClient()
        return _Checked(url.hostname, client=self._client, **usual | given)

    @property
    def _path(self) -> str:
        return "/" + "".join(self.address.split("/", 3)[3:])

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
