"""Sending one webhook or one mail. What these raise may quote a URL, so only `explain` is kept."""

import base64
import hmac
import ipaddress
import os
import smtplib
import ssl
import time
import urllib.request
from contextlib import suppress
from email.header import Header
from email.mime.text import MIMEText
from email.utils import format_datetime, formataddr, getaddresses, parseaddr
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit

from importer.settings import Settings

SECONDS = 10


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and its 200 would pass for a delivery."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def post(settings: Settings, delivery: Any) -> None:
    """Signed as Standard Webhooks."""
    url, body, timestamp = urlsplit(settings.webhook_url), delivery.body.encode(), str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Importer",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": timestamp,
    }
    if key := settings.webhook_key:
        signature = hmac.digest(key, f"{delivery.message_id}.{timestamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    if url.username:
        credentials = f"{unquote(url.username)}:{unquote(url.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(credentials.encode()).decode()}"
    bare = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    try:
        urllib.request.build_opener(_NoRedirects).open(
            urllib.request.Request(bare, body, headers), timeout=SECONDS
        ).close()
    except HTTPError as refusal:
        refusal.close()
        raise


def mail(settings: Settings, delivery: Any) -> None:
    url, (name, sender) = urlsplit(settings.smtp_url), parseaddr(settings.mail_from)
    recipients = [address for _, address in getaddresses([delivery.recipient]) if address.isprintable()]
    message = MIMEText(f"{delivery.body}\n", "plain", "utf-8")
    # Always encoded, or a file named like "=?utf-8?...?=" would be decoded by whoever reads it.
    message["Subject"] = Header(delivery.subject, "utf-8", header_name="Subject").encode()
    message["From"], message["To"] = formataddr((name, sender)), ", ".join(recipients)
    message["Date"] = format_datetime(delivery.created_at)
    message["Message-ID"] = f"<{delivery.message_id}@{sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    with _connect(url.scheme, url.hostname or "", url.port) as server:
        if url.scheme == "smtp" and not _is_this_machine(url.hostname or ""):
            server.ehlo()
            if url.username or server.has_extn("starttls"):  # a password never travels in the clear
                server.starttls(context=ssl.create_default_context())
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        server.send_message(message, sender, recipients)


def _connect(scheme: str, host: str, port: int | None) -> smtplib.SMTP:
    if scheme == "smtps":
        return smtplib.SMTP_SSL(host, port or 465, timeout=SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, port or 587, timeout=SECONDS)


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def explain(error: BaseException) -> str:
    if isinstance(error, HTTPError):
        return f"It answered with the status {error.code}."
    if isinstance(error, URLError) and isinstance(error.reason, BaseException):
        return explain(error.reason)
    if isinstance(error, smtplib.SMTPResponseException):
        return f"The mail server answered with the code {error.smtp_code}."
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "The mail server refused the address."
    if isinstance(error, TimeoutError):
        return f"It took longer than {SECONDS} seconds."
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return "No connection could be made that is encrypted and trusted."
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return f"{os.strerror(error.errno)}."
    return f"It gave the error {type(error).__name__}."
