"""Send the HTTP requests of feeds and webhooks.

The client is built on urllib, which sends a URL exactly as it is given. Most other clients change its
escapes, and so break a signed URL.
"""

import base64
import ssl
import string
import urllib.request
from collections.abc import Mapping
from http.client import HTTPResponse
from urllib.error import URLError
from urllib.parse import quote, unquote, urljoin, urlsplit

from importer.i18n.messages import Message

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Any other header may hold a secret, whatever its name.
_PUBLIC_HEADERS = {"accept", "accept-encoding", "accept-language", "user-agent"}


class RedirectRefused(Exception):
    """A redirect was not followed. The message has no part of a URL, so it may be shown."""


class HttpClient:
    """Sends requests through the environment's proxies, and keeps the cookies that servers set."""

    def __init__(self, timeout: float, tls: ssl.SSLContext | None = None, proxy: str | None = None) -> None:
        self._timeout = timeout
        # `build_opener` would add handlers that follow redirects and open file: and ftp: URLs.
        self._opener = urllib.request.OpenerDirector()
        for handler in (
            urllib.request.ProxyHandler(dict.fromkeys(_DEFAULT_PORTS, proxy) if proxy else None),
            urllib.request.HTTPCookieProcessor(),
            urllib.request.HTTPHandler(),
            urllib.request.HTTPSHandler(context=tls),
            urllib.request.UnknownHandler(),
        ):
            self._opener.add_handler(handler)

    def request(self, url: str, headers: Mapping[str, str], body: bytes | None = None) -> HTTPResponse:
        """Send one GET, or a POST of `body`, and return the response whatever its status.

        No redirect is followed. The caller closes the response.
        """
        headers = {"User-Agent": "Importer", "Accept": "*/*", **_credentials_in(url), **headers}
        netloc = urlsplit(url).netloc
        scheme, _, path = url.partition(netloc)
        bare_url = scheme + netloc.rpartition("@")[2] + quote(path, safe=string.punctuation)
        request = urllib.request.Request(bare_url, body, headers)
        try:
            response: HTTPResponse = self._opener.open(request, timeout=self._timeout)
        except URLError as error:
            raise (error.reason if isinstance(error.reason, Exception) else error) from None
        return response

    def get(self, url: str, headers: Mapping[str, str]) -> HTTPResponse:
        """Send a GET and follow its redirects. Credentials and private headers stay with the first origin."""
        headers = {**_credentials_in(url), **headers}
        for _ in range(_MOST_REDIRECTS + 1):
            response = self.request(url, headers)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.close()
            target = _redirect_target(url, response.headers["Location"])
            if not _is_same_origin(url, target):
                headers = {name: value for name, value in headers.items() if name.lower() in _PUBLIC_HEADERS}
            url = target
        raise RedirectRefused(Message("It redirected too many times."))


def basic_authorization(username: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()}


def _credentials_in(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    if not (parts.username or parts.password):
        return {}
    return basic_authorization(unquote(parts.username or ""), unquote(parts.password or ""))


def _redirect_target(url: str, location: str) -> str:
    # Headers are decoded as Latin-1, so this escapes the very bytes that the server sent.
    location = quote(location.strip(), safe=string.punctuation, encoding="latin-1")
    target = location if urlsplit(location).scheme else urljoin(url, location)
    scheme = urlsplit(target).scheme
    if scheme not in _DEFAULT_PORTS or not urlsplit(target).hostname:
        raise RedirectRefused(Message("It redirected to an address that is not http or https."))
    if scheme == "http" and urlsplit(url).scheme == "https":
        raise RedirectRefused(Message("It redirected from https to http, which is not encrypted."))
    return target


def _is_same_origin(url: str, target: str) -> bool:
    """Compare scheme, host and port. A move from http to https on the usual ports counts as the same."""
    first, second = urlsplit(url), urlsplit(target)
    route = [(parts.scheme, parts.port or _DEFAULT_PORTS[parts.scheme]) for parts in (first, second)]
    is_upgrade = route == [("http", 80), ("https", 443)]
    return first.hostname == second.hostname and (route[0] == route[1] or is_upgrade)
