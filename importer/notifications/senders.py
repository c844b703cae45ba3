"""Send one webhook or one mail. An error's text may quote a URL, so only the result of `explain` is kept."""

import base64
import hmac
import ipaddress
import os
import smtplib
import ssl
import time
from contextlib import closing, suppress
from datetime import UTC
from email.header import Header
from email.mime.text import MIMEText
from email.utils import format_datetime, formataddr, getaddresses, parseaddr, parsedate_to_datetime
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

import idna

from importer.http_client import HttpClient
from importer.notifications.dispatcher import MailRefused, WebhookRefused
from importer.settings import Settings

SECONDS = 10


class _NeedsUtf8(Exception):
    """The mail server lacks SMTPUTF8, which an address needs."""


def post(settings: Settings, delivery: Any) -> None:
    """Post a webhook, signed as Standard Webhooks.

    A redirect is a failure. Following it would turn the POST into a GET, whose 200 would pass for a delivery.
    """
    body, timestamp = delivery.body.encode(), str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": timestamp,
    }
    if key := settings.webhook_key:
        signature = hmac.digest(key, f"{delivery.message_id}.{timestamp}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    with HttpClient(SECONDS).request(settings.webhook_url, headers, body) as response:
        if not 200 <= response.status < 300:
            raise WebhookRefused(response.status, _seconds_to_wait(response.headers.get("Retry-After", "")))


def _seconds_to_wait(retry_after: str) -> float:
    """Read a Retry-After header, which holds either seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.strip().isdecimal():
            return float(retry_after)
        moment = parsedate_to_datetime(retry_after)
        return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return 0


def mail(settings: Settings, delivery: Any) -> None:
    """Send a mail to every recipient that the server takes. Raise MailRefused if any is left."""
    recipients = list(dict.fromkeys(_addresses_in(delivery.recipient)))
    spelt = {address: _with_ascii_domain(address) for address in recipients if address.isprintable()}
    # Addresses that need SMTPUTF8 get their own copy, since the others' servers may not take such a mail.
    ascii_only = [address for address in spelt.values() if address.isascii()]
    international = [address for address in spelt.values() if not address.isascii()]
    accepted: set[str] = set()
    cause = None
    url = urlsplit(settings.smtp_url)
    with closing(_connect(url)) as server:
        _sign_in(server, url)
        for group in filter(None, (ascii_only, international)):
            try:
                accepted.update(_send(server, settings, delivery, group))
            except (OSError, _NeedsUtf8) as error:  # smtplib's errors are OSErrors too
                cause = error
        with suppress(OSError):
            server.quit()
    if unreached := [address for address in recipients if spelt.get(address) not in accepted]:
        raise MailRefused([address for address in recipients if address not in unreached], unreached, cause)


def _addresses_in(text: str) -> list[str]:
    """Split a list of addresses. Text that holds none is returned whole, for the server to refuse."""
    return [address for _, address in getaddresses([text]) if address] or [text]


def _with_ascii_domain(address: str) -> str:
    local_part, _, domain = address.rpartition("@")
    if local_part and not domain.isascii():
        with suppress(UnicodeError):
            return f"{local_part}@{idna.encode(domain, uts46=True).decode()}"
    return address


def _send(server: smtplib.SMTP, settings: Settings, delivery: Any, recipients: list[str]) -> set[str]:
    """Send one copy of the mail, and return the recipients that the server accepted."""
    name, sender = parseaddr(settings.mail_from)
    sender = _with_ascii_domain(sender)
    message = MIMEText(f"{delivery.body}\n", "plain", "utf-8")
    # Always encoded, or a file named like "=?utf-8?...?=" would be decoded by whoever reads it.
    message["Subject"] = Header(delivery.subject, "utf-8", header_name="Subject").encode()
    message["Date"] = format_datetime(delivery.created_at)
    message["Message-ID"] = f"<{delivery.message_id}@{sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    # The email package would encode an address that is not ASCII, which makes it another address.
    origin, to = formataddr((name, sender)) if sender.isascii() else sender, ",\r\n ".join(recipients)
    addressing = f"From: {origin}\r\nTo: {to}\r\n".encode()
    if not addressing.isascii() and not server.has_extn("smtputf8"):
        raise _NeedsUtf8
    content = addressing + message.as_bytes(policy=message.policy.clone(linesep="\r\n"))
    options = () if addressing.isascii() else ("SMTPUTF8", "BODY=8BITMIME")
    try:
        return set(recipients) - server.sendmail(sender, recipients, content, options).keys()
    except smtplib.SMTPRecipientsRefused:
        return set()


def _connect(url: SplitResult) -> smtplib.SMTP:
    host = url.hostname or ""
    if url.scheme == "smtps":
        return smtplib.SMTP_SSL(host, url.port or 465, timeout=SECONDS, context=ssl.create_default_context())
    return smtplib.SMTP(host, url.port or 587, timeout=SECONDS)


def _sign_in(server: smtplib.SMTP, url: SplitResult) -> None:
    """Start TLS wherever it is offered, then log in. A password never leaves this machine in the clear."""
    server.ehlo_or_helo_if_needed()
    is_local = _is_this_machine(url.hostname or "")
    if url.scheme == "smtp" and (server.has_extn("starttls") or (url.username and not is_local)):
        tls = ssl.create_default_context()
        if is_local:  # a relay's certificate does not name localhost, and nobody can stand between
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        server.starttls(context=tls)
        server.ehlo_or_helo_if_needed()
    if url.username:
        server.login(unquote(url.username), unquote(url.password or ""))


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def explain(error: BaseException) -> str:
    """Describe a failure to send, in words that are safe to store and to log."""
    if isinstance(error, WebhookRefused):
        return f"It answered with the status {error.status}."
    if isinstance(error, MailRefused):
        return explain(error.cause) if error.cause else "The mail server refused the address."
    if isinstance(error, _NeedsUtf8):
        return "The mail server takes only addresses in ASCII."
    if isinstance(error, smtplib.SMTPResponseException):
        return f"The mail server answered with the code {error.smtp_code}."
    if isinstance(error, TimeoutError):
        return f"It took longer than {SECONDS} seconds."
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return "No connection could be made that is encrypted and trusted."
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return f"{os.strerror(error.errno)}."
    return f"It gave the error {type(error).__name__}."
