"""Servers on this machine for the product to talk to: HTTP and SMTP."""

import email
import email.policy
import ipaddress
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.processes import free_port


def self_signed(path):
    """Write a certificate for 127.0.0.1 with its key to `path`, and return a server's context for it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@contextmanager
def http_server(answer, tls=None):
    """`answer(request)` writes the reply. Gives the server's URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                answer(self)

        do_POST = do_GET

        def reply(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in ({"Content_Length": len(body)} | headers).items():
                if value is not None:
                    self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Webhook:
    """It answers with `statuses` in turn, and then with 204. While `gate` is shut, it keeps each waiting."""

    def __init__(self):
        self.posts, self.statuses, self.gate = [], [], threading.Event()
        self.headers = {"Location": "/elsewhere"}
        self.gate.set()

    def answer(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.posts.append((request.headers, body))
        self.gate.wait()
        request.reply(self.statuses.pop(0) if self.statuses else 204, **self.headers)

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.posts]

    @property
    def events(self):
        return [body["type"] for body in self.bodies]


@pytest.fixture
def webhook():
    receiver = Webhook()
    with http_server(receiver.answer) as receiver.url:
        yield receiver
        receiver.gate.set()


class Mailbox:
    def __init__(self):
        self.port, self.mails, self.refused = free_port(), [], set()
        self.settings = {
            "IMPORTER_SMTP_URL": f"smtp://127.0.0.1:{self.port}",
            "IMPORTER_MAIL_FROM": "Imports <imports@example.com>",
        }

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "450 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.recipients, mail.was_encrypted = envelope.rcpt_tos, session.ssl is not None
        self.mails.append(mail)
        return "250 OK"

    @property
    def subjects(self):
        return [str(mail["Subject"]) for mail in self.mails]


@contextmanager
def mail_server(**options):
    box = Mailbox()
    server = Controller(
        box, hostname="127.0.0.1", port=box.port, server_hostname="localhost", ready_timeout=60, **options
    )
    server.start()
    try:
        yield box
    finally:
        server.stop()


@pytest.fixture
def mailbox():
    with mail_server() as box:
        yield box
