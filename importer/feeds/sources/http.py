"""Read one file at an http(s) URL.

The URL is requested once in each poll, so that a signed or counted link works. Only a response that does not
mark its own end is requested a second time.
"""

import gzip
import io
import socket
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cached_property
from http.client import HTTPResponse, IncompleteRead, RemoteDisconnected
from typing import IO
from urllib.parse import unquote, urlencode, urlsplit

from importer.feeds.sources.base import CUT_OFF, DENIED, PIECE_BYTES, Entry, FeedSource, Unreachable
from importer.http_client import HttpClient, RedirectRefused, basic_authorization
from importer.i18n.messages import Message


class Http(FeedSource):
    has_listing = False
    _response: HTTPResponse | None = None  # until its body is being read
    _marks_its_end = True

    @cached_property
    def _client(self) -> HttpClient:
        tls = self.options.get("ssl")
        if tls is False:
            tls = ssl.create_default_context()
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        return HttpClient(self.seconds, None if tls is True else tls, self.options.get("proxy"))

    def _request(self) -> HTTPResponse:
        url, headers = self.address, {"Accept-Encoding": "identity"}
        if params := self.options.get("params"):
            url = url.partition("#")[0]
            url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)
        if auth := self.options.get("auth"):
            headers |= basic_authorization(auth[0], auth[1])
        if cookies := self.options.get("cookies"):
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        response = self._client.get(url, headers | dict(self.options.get("headers") or {}))
        if response.status == 200:
            return response
        response.close()
        if response.status == 404:
            raise FileNotFoundError
        if response.status in (401, 403):
            raise Unreachable(DENIED)
        raise Unreachable(Message("It answered with the status {status}.", status=response.status))

    def _entries(self) -> list[Entry]:
        self._response = response = self._request()
        is_compressed = _content_encoding(response) != "identity"
        self._marks_its_end = response.length is not None or response.chunked or is_compressed
        last_part = unquote(urlsplit(self.address).path.rpartition("/")[2])
        filename = _suggested_name(response) or (last_part if "." in last_part else "download")
        size = None if is_compressed else response.length
        return [Entry("", filename, size, _last_modified(response), None)]

    @contextmanager
    def _open(self, entry: Entry) -> Iterator[io.BufferedIOBase | io.RawIOBase]:
        # This thread closes the response: closing it from another would wait for a read that hangs.
        response, self._response = self._response or self._request(), None
        with response:
            encoding = _content_encoding(response)
            if encoding not in ("identity", "gzip", "x-gzip"):
                raise Unreachable(Message("Its answer is compressed in a way that cannot be read."))
            yield _Body(response) if encoding == "identity" else gzip.GzipFile(fileobj=response)

    def _check_whole(self, entry: Entry, size: int) -> None:
        if entry.size not in (None, size):
            raise Unreachable(CUT_OFF)

    def copy(self, entry: Entry, out: IO[bytes], most_bytes: int) -> None:
        """Copy the file. If only the end of the connection ends it, check it against a second answer."""
        super().copy(entry, out, most_bytes)
        if self._marks_its_end or (size := out.tell()) > most_bytes:
            return
        with tempfile.TemporaryFile() as second:
            super().copy(entry, second, most_bytes)
            # A file that is made afresh for each request may differ anywhere, and that shows no cut.
            if second.tell() > size and _starts_with(second, out):
                raise Unreachable(CUT_OFF)
        out.seek(size)

    def _explain(self, error: Exception) -> str:
        if isinstance(error, RedirectRefused):
            return str(error)
        if isinstance(error, IncompleteRead | RemoteDisconnected | EOFError):
            return CUT_OFF
        if isinstance(error, ssl.SSLError):
            return Message("Its certificate or its encryption cannot be trusted.")
        if isinstance(error, socket.gaierror):
            return Message("Its host name is not known.")
        return super()._explain(error)

    def _close(self) -> None:
        if self._response:
            self._response.close()


class _Body(io.RawIOBase):
    """Returns bytes as they arrive, so that a slow download ends soon after its caller has given up."""

    def __init__(self, response: HTTPResponse) -> None:
        self._response = response

    def read(self, size: int = -1) -> bytes:
        return self._response.read1(size)


def _content_encoding(response: HTTPResponse) -> str:
    """Return the compression, if any. Some servers put a character set in this header, which is ignored."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    return encoding if encoding in ("gzip", "x-gzip", "deflate", "br", "zstd", "compress") else "identity"


def _suggested_name(response: HTTPResponse) -> str | None:
    """Return the file name in Content-Disposition. Many servers send it as bare UTF-8."""
    name = response.headers.get_filename()
    with suppress(UnicodeError):
        return name and name.encode("latin-1").decode()
    return name


def _last_modified(response: HTTPResponse) -> float | None:
    with suppress(TypeError, ValueError):
        moment = parsedate_to_datetime(response.headers["Last-Modified"])
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def _starts_with(file: IO[bytes], prefix: IO[bytes]) -> bool:
    file.seek(0)
    prefix.seek(0)
    while piece := prefix.read(PIECE_BYTES):
        if file.read(len(piece)) != piece:
            return False
    return True
