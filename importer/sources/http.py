"""One file at an http(s) URL. It is asked for once a run, so a link that is signed or counted works."""

import socket
import ssl
import string
from contextlib import nullcontext, suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import aiohttp
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem

from importer.messages import Message
from importer.sources.base import CUT_OFF, DENIED, Entry, Source, Unreachable


class Http(Source):
    _files: Any = None
    _file: Any = None

    def _entries(self) -> list[Entry]:
        client = {"timeout": aiohttp.ClientTimeout(total=2 * self.seconds), "trust_env": True}
        # Packed on the way, a file that was cut off could not be told by its length.
        headers = {"Accept-Encoding": "identity"} | self.options.get("headers", {})
        self._files = HTTPFileSystem(
            client_kwargs=client,
            skip_instance_cache=True,
            encoded=True,
            **self.options | {"headers": headers},
        )
        url = quote(self.address, safe=string.punctuation)  # a signed one must otherwise stay as it is
        self._file = self._files.open(url, "rb", block_size=0, size=1)  # any size spares a HEAD
        reply = self._file.r
        if reply.status != 200:
            raise Unreachable(_answered(reply.status))
        named = reply.content_disposition and reply.content_disposition.filename
        last_part = unquote(urlsplit(self.address).path.rpartition("/")[2])
        size = None if "Content-Encoding" in reply.headers else reply.content_length
        modified = None
        with suppress(KeyError, ValueError):
            modified = parsedate_to_datetime(reply.headers["Last-Modified"]).timestamp()
        return [Entry("", named or (last_part if "." in last_part else "download"), size, modified, None)]

    def _open(self, entry: Entry) -> Any:
        return nullcontext(self._file)

    def _check_whole(self, entry: Entry, size: int) -> None:
        if entry.size not in (None, size):
            raise Unreachable(CUT_OFF)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, aiohttp.ClientResponseError):
            return DENIED if error.status in (401, 403) else _answered(error.status)
        if isinstance(error, aiohttp.ClientPayloadError | aiohttp.ServerDisconnectedError):
            return CUT_OFF
        if isinstance(error, ssl.SSLError):
            return Message("Its certificate or its encryption cannot be trusted.")
        if isinstance(getattr(error, "os_error", None), socket.gaierror):
            return Message("Its host name is not known.")
        return super()._explain(error)

    def _close(self) -> None:
        if self._file:
            self._file.close()
        if self._files and self._files._session:
            sync(self._files.loop, self._files._session.close)


def _answered(status: int) -> str:
    return Message("It answered with the status {status}.", status=status)
