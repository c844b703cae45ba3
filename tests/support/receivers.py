"""Servers on this machine for the product to talk to: HTTP and SMTP."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from tests.support.processes import free_port


@contextmanager
def http_server(answer):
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
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Webhook:
    """It answers with `statuses` in turn, and then with 204. While `gate` is shut, it keeps each waiting."""

    def __init__(self):
        self.posts, self.statuses, self.gate = [], [], threading.Event()
        self.gate.set()

    def answer(self, request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        self.posts.append((request.headers, body))
        self.gate.wait()
        request.reply(self.statuses.pop(0) if self.statuses else 204, Location="/elsewhere")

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
        self.port, self.mails = free_port(), []
        self.settings = {
            "IMPORTER_SMTP_URL": f"smtp://127.0.0.1:{self.port}",
            "IMPORTER_MAIL_FROM": "Imports <imports@example.com>",
        }

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.recipients = envelope.rcpt_tos
        self.mails.append(mail)
        return "250 OK"

    @property
    def subjects(self):
        return [str(mail["Subject"]) for mail in self.mails]


@pytest.fixture
def mailbox():
    box = Mailbox()
    server = Controller(
        box, hostname="127.0.0.1", port=box.port, server_hostname="localhost", ready_timeout=60
    )
    server.start()
    yield box
    server.stop()
