"""Webhooks and mail: what they hold, and that they arrive."""

import base64
import hmac
import time
from email.utils import formatdate

import pytest

from importer import Actor, SetupError
from importer.notifications import dispatcher
from importer.uploads import actions
from tests.support.feeds import command
from tests.support.host import Host
from tests.support.processes import free_port
from tests.support.real_tables import ITEMS, mount, refuse_at_import
from tests.support.receivers import mail_server, self_signed

KEY = b"0123456789abcdef01234567"
ANA = Actor("ana", "Ana", email="ana@example.com")
FILE = "sku,stock\nA,1\nB,secret\n"


@pytest.fixture
def settings(webhook, mailbox):
    return mailbox.settings | {
        "IMPORTER_WEBHOOK_URL": webhook.url.replace("//", "//app:hunter2@") + "/hunter2",
        "IMPORTER_WEBHOOK_SECRET": f"whsec_{base64.b64encode(KEY).decode()}",
        "IMPORTER_BASE_URL": "https://example.com/",
        "IMPORTER_BACKOFF_SECONDS": 100,
    }


@pytest.fixture
def shop(sqlite_url, settings, upgraded):
    with Host(sqlite_url, **settings) as host:
        yield mount(host, ITEMS)


def deliver(host, later=False):
    if later:
        host.sql("UPDATE importer_deliveries SET not_before = 0")
    for kind in dispatcher.kinds_due(host.services):
        dispatcher.send_due(host.services, kind)


def test_waiting_and_ending_are_told_with_counts_and_a_link(database_url, settings, webhook, mailbox):
    with Host(database_url, **settings) as host:
        mount(host, ITEMS).undo(host.run(FILE, actor=ANA))
        assert webhook.posts == []
        deliver(host)
        deliver(host, later=True)
    assert webhook.events == ["upload.staged", "upload.processed", "upload.undone"]
    (headers, body), data = webhook.posts[1], webhook.bodies[1]["data"]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
    )
    assert (data["counts"]["created"], data["url"]) == (1, "https://example.com/imports/uploads/1")
    assert mailbox.subjects == [
        f"{word}: file.csv into Items" for word in ("Ready to review", "Imported", "Undone")
    ]
    assert mailbox.mails[1].recipients == ["ana@example.com"]
    assert f"1 created, 1 failed.\n\n{data['url']}" in mailbox.mails[1].get_content()


def test_no_cell_leaves_the_app(sqlite_url, settings, webhook, mailbox):
    with Host(sqlite_url, **settings) as host:
        refuse_at_import(mount(host, ITEMS, atomic=True), "NEW.stock = 0")
        host.stage("secret,secret too\nsecret,1\n", actor=ANA)
        host.run("The secret list\n\nsku,stock,secret\nsecret,0,secret\nB,secret,\n", actor=ANA)
        deliver(host)
    assert webhook.events == ["upload.mapping", "upload.staged", "upload.failed"]
    assert "secret" not in str([webhook.bodies, [mail.get_content() for mail in mailbox.mails]])


def test_an_upload_that_never_waited_is_told_of_once_and_own_edits_bring_no_mail(shop, webhook, mailbox):
    shop.stage("sku\nA\n", actor=ANA, auto_accept="clean")
    shop.confirm(shop.stage(FILE, actor=ANA), fixed="name=Anvil")
    deliver(shop)
    assert (webhook.events, len(mailbox.mails)) == (["upload.processed", "upload.staged", "upload.staged"], 2)


def test_a_change_that_is_rolled_back_is_not_told(shop, webhook, monkeypatch):
    upload = shop.stage(FILE)
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(actions, "advance", None)
        actions.cancel(shop.services, upload, ANA)
    deliver(shop)
    assert webhook.events == ["upload.staged"]


def test_a_failing_receiver_is_tried_again_with_the_same_id_until_it_is_given_up(shop, webhook, caplog):
    webhook.statuses += [500, 302]
    shop.stage(FILE)
    for later in (False, False, True):
        deliver(shop, later)
    page = shop.client().get("/imports/uploads/1/details").text
    assert (len(webhook.posts), "2 tries. It answered with the status 302." in page) == (2, True)
    deliver(shop, later=True)
    assert len({headers["webhook-id"] for headers, _ in webhook.posts}) == 1
    assert "Delivered" in shop.client().get("/imports/uploads/1/details").text

    webhook.statuses += [500] * 99
    shop.stage(FILE)
    for _ in range(dispatcher.MOST_TRIES + 2):
        deliver(shop, later=True)
    page = shop.client().get("/imports/uploads/2/details").text
    assert (len(webhook.posts), "Given up" in page, "hunter2" in page + caplog.text) == (
        3 + dispatcher.MOST_TRIES,
        True,
        False,
    )


@pytest.mark.parametrize(
    "name", ["a\r\nBcc: eve@example.com\r\n.csv", "=?utf-8?q?=0ABcc:_eve?=.csv", "Список " * 25]
)
def test_a_files_name_stays_text_in_a_mail(shop, mailbox, name):
    shop.work(
        shop.services.load_upload(
            shop.importer.enqueue("items", FILE.encode(), actor=ANA, filename=name)["id"]
        )
    )
    deliver(shop)
    (mail,) = mailbox.mails
    assert (mail.recipients, mail["Bcc"]) == (["ana@example.com"], None)
    assert name.split()[0] in mail["Subject"] and "\n" not in mail["Subject"]


def test_a_command_tries_its_own_once_and_tells_of_review_only_if_it_stops_there(shop, webhook, tmp_path):
    shop.stage(FILE)
    (file := tmp_path / "a.csv").write_text(FILE)
    webhook.statuses.append(500)
    assert [
        command(shop, "run", "items", str(file), *flags).exit_code for flags in (["--allow-invalid"], [])
    ] == [0, 1]
    assert [(body["type"], body["data"]["id"]) for body in webhook.bodies] == [
        ("upload.processed", 2),
        ("upload.staged", 3),
    ]
    assert shop.sql("SELECT upload_id FROM importer_deliveries WHERE state = 'waiting'") == [(1,), (2,)]


def test_a_webhook_that_is_gone_is_not_tried_again(shop, webhook):
    webhook.statuses.append(410)
    shop.stage(FILE)
    deliver(shop)
    deliver(shop, later=True)
    assert shop.sql("SELECT state, attempts FROM importer_deliveries") == [("failed", 1)]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_back_every_waiting_webhook(shop, webhook, as_date):
    until = time.time() + 7200
    webhook.statuses.append(429)
    webhook.headers = {"Retry_After": formatdate(until, usegmt=True) if as_date else 7200}
    shop.stage(FILE)
    shop.stage(FILE)
    deliver(shop)
    assert len(webhook.posts) == 1
    assert shop.sql("SELECT not_before FROM importer_deliveries") == [(pytest.approx(until, abs=600),)] * 2


def test_a_mail_is_tried_again_only_for_the_recipient_who_was_refused(shop, mailbox):
    mailbox.refused.add("bo@example.com")
    shop.stage(FILE, actor=Actor("team", "Team", email="ana@example.com, bo@example.com"))
    deliver(shop)
    assert shop.sql("SELECT recipient, state FROM importer_deliveries WHERE kind = 'mail' ORDER BY 1") == [
        ("ana@example.com", "sent"),
        ("bo@example.com", "waiting"),
    ]
    mailbox.refused.clear()
    deliver(shop, later=True)
    assert [mail.recipients for mail in mailbox.mails] == [["ana@example.com"], ["bo@example.com"]]


@pytest.mark.parametrize("takes_utf8", [True, False])
def test_an_address_that_is_not_ascii_stops_no_other(sqlite_url, takes_utf8):
    team = Actor("team", "Team", email="zoë@example.com, ana@example.com, bo@straße.example")
    with mail_server(enable_SMTPUTF8=takes_utf8) as mailbox, Host(sqlite_url, **mailbox.settings) as host:
        mount(host, ITEMS).stage(FILE, actor=team)
        deliver(host)
        unsent = host.sql("SELECT recipient, error FROM importer_deliveries WHERE state = 'waiting'")
    first, *others = [mail.recipients for mail in mailbox.mails]
    assert first == ["ana@example.com", "bo@xn--strae-oqa.example"]
    assert others == ([["zoë@example.com"]] if takes_utf8 else [])
    assert unsent == (
        [] if takes_utf8 else [("zoë@example.com", "The mail server takes only addresses in ASCII.")]
    )


def test_starttls_is_used_on_this_machine_too(sqlite_url, tmp_path):
    tls = self_signed(tmp_path / "server.pem")
    with mail_server(tls_context=tls) as mailbox, Host(sqlite_url, **mailbox.settings) as host:
        mount(host, ITEMS).stage(FILE, actor=ANA)
        deliver(host)
    assert [mail.was_encrypted for mail in mailbox.mails] == [True]


def test_a_mail_server_that_is_away_is_named_without_its_password(sqlite_url, settings):
    away = {"IMPORTER_SMTP_URL": f"smtp://app:hunter2@127.0.0.1:{free_port()}", "IMPORTER_WEBHOOK_URL": ""}
    with Host(sqlite_url, **settings | away) as host:
        mount(host, ITEMS).stage(FILE, actor=ANA)
        deliver(host)
        assert host.sql("SELECT state, error FROM importer_deliveries") == [
            ("waiting", "Connection refused.")
        ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("IMPORTER_WEBHOOK_URL", "file:///hunter2"),
        ("IMPORTER_WEBHOOK_SECRET", "whsec_hunter2!"),
        ("IMPORTER_SMTP_URL", "smtp://me:hunter2/x@example.com"),
        ("IMPORTER_MAIL_FROM", ""),
    ],
)
def test_a_bad_setting_is_named_at_start(sqlite_url, settings, name, value):
    with (
        Host(sqlite_url, **settings | {name: value}) as host,
        pytest.raises(SetupError, match=name) as raised,
    ):
        mount(host, ITEMS)
    assert "hunter2" not in str(raised.value)
