"""Who reads which language, and what a language must not change."""

import io
import re
import subprocess
import sys
from datetime import UTC, datetime

import openpyxl
import pytest
from flask import flash, get_flashed_messages, render_template_string, session
from jinja2 import ChoiceLoader, DictLoader

from importer import Actor, SetupError
from importer.i18n import languages
from importer.i18n.languages import Catalogue, Language, find_language
from importer.i18n.messages import Message, counted, joined, lowered, restore_message
from importer.notifications import dispatcher
from tests.pages.conftest import Pages
from tests.pages.test_streams import open_stream
from tests.standalone.conftest import Visitor
from tests.support.host import Host
from tests.support.real_tables import ITEMS, mount

FILE = "email;name;pay\nana@example.com;Ana;1,5\nbo@example.com;Bö;lots\n"


def reading(pages, accepted):
    pages.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = accepted
    return pages


def language_of(response):
    return re.search('<html lang="(.*?)"', response.text)[1]


@pytest.mark.parametrize(
    ("hosts", "browsers", "expected"),
    [
        ("ja", "de", "ja"),
        ("es_MX", "", "es"),
        (None, "pt-BR, de-AT;q=0.8, en;q=0.5", "de"),
        ("pt", "en-GB, de;q=0.9", "en"),
        (None, "de;q=0, pt, *", "fr"),
        ("../de", "de/../x", "fr"),
        (ZeroDivisionError, "de", "de"),
    ],
)
def test_the_host_decides_then_the_browser_then_the_setting(sqlite_url, hosts, browsers, expected):
    with Host(sqlite_url, IMPORTER_LOCALE="fr") as host:
        host.mount(locale=lambda: 1 / 0 if hosts is ZeroDivisionError else hosts)
        response = host.client().get("/imports/", headers={"Accept-Language": browsers})
    assert (language_of(response), response.content_language.to_header()) == (expected, expected)
    assert ("Accept-Language" in response.vary, response.cache_control.no_store) == (True, True)


def test_a_language_that_is_not_there_stops_the_start(sqlite_url):
    with Host(sqlite_url, IMPORTER_LOCALE="tlh") as host:
        with pytest.raises(SetupError, match=r"IMPORTER_LOCALE is 'tlh'\. Set it to one of en, de"):
            host.mount()
        with pytest.raises(SetupError, match="locale must be a function"):
            host.mount(locale="de")


def test_two_admins_see_one_upload_each_in_their_own_and_the_api_in_english(pages_with):
    pages = reading(pages_with(), "fr").upload(FILE)
    pages.post("/uploads/1/rows", leave_out=2)
    assert "'lots' ist keine Zahl." in reading(pages, "de").get("/uploads/1").text
    assert "Zeilen ausgelassen Zeile 2" in pages.get("/uploads/1/details").text
    assert "'lots' は数値ではありません。" in reading(pages, "ja").get("/uploads/1").text
    assert "'lots' is not a number." in reading(pages, "en").get("/uploads/1").text
    for path in ("/rows", "/errors.csv"):
        assert "is not a number" in reading(pages, "de").get(f"/api/bulk_uploads/1{path}").html
    assert "There is nothing here" in pages.get("/api/bulk_uploads/9").html


def test_each_stream_stays_in_its_readers_language(pages_with):
    pages = pages_with()
    upload = pages.host.receive("email\nana@example.com\n")
    pages.host.db.session.rollback()
    streams = [open_stream(reading(pages, code), "/uploads/1/stream") for code in ("de", "es")]
    for _, read, _ in streams:
        read()
    pages.host.work(upload)
    german, spanish = (read() for _, read, _ in streams)
    for response, _, context in streams:
        context.run(response.close)
    assert "Bereit zur Prüfung: 1 gültig, 0 ungültig" in german
    assert "Lista para revisar: 1 válida, 0 no válidas" in spanish


def test_a_date_in_doubt_has_its_months_by_name(pages_with):
    pages = reading(pages_with(), "de").upload("email,born\na@example.com,01/02/1990\n")
    assert "1. Februar 1990 (mit dem Tag zuerst) oder 2. Januar 1990" in pages.text


def test_a_users_text_stays_text(pages_with):
    cell = "<b>{text}{0!r}%s</b>"
    pages = reading(pages_with(), "de").upload(f"email,pay\na@example.com,{cell}\n", "<a>{label}.csv")
    assert f"'{cell}' ist keine Zahl" in pages.text
    assert ("<b>" in pages.html, "<strong>&lt;a&gt;{label}.csv</strong> in <a href" in pages.html) == (
        False,
        True,
    )


def test_a_catalogue_can_break_no_page(pages_with, monkeypatch):
    forms = {
        "Uploads": ('<script>"',),
        "Dashboard": ("{nothing}",),
        "Records<unseen> of {label}</unseen>": ("{",),
    }
    monkeypatch.setattr(languages, "catalogue", lambda code: Catalogue(forms, int))
    pages = reading(pages_with(), "de").get("/")
    assert "<h2>&lt;script&gt;&#34;</h2>" in pages.html
    assert ("Dashboard" in pages.text, "Records of People" in pages.text) == (True, True)


def test_a_sentence_with_no_wording_or_an_old_one_shows_as_it_was_stored():
    german = Language("de")
    assert german.text(restore_message("Save", None)) == "Save"
    assert (
        german.text(restore_message("3 rows went.", {"id": "{count} row went.", "params": {"count": 3}}))
        == "3 rows went."
    )
    assert german.text(restore_message("Row 2", {"id": "Row {number}", "params": {"row": 2}})) == "Row 2"


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("en-IN", ["0 rows", "1 row", "1,234,567 rows", "2026-01-31 17:05 UTC"]),
        ("de", ["0 Zeilen", "1 Zeile", "1.234.567 Zeilen", "31.01.2026 17:05 UTC"]),
        ("de-XX", ["0 Zeilen", "1 Zeile", "1.234.567 Zeilen", "31.01.2026 17:05 UTC"]),
        ("fr", ["0 ligne", "1 ligne", "1\u202f234\u202f567 lignes", "31 janv. 2026 17:05 UTC"]),
        ("es-MX", ["0 filas", "1 fila", "1,234,567 filas"]),
        ("ja", ["0 行", "1 行", "1,234,567 行", "2026/01/31 17:05 UTC"]),
    ],
)
def test_plurals_numbers_and_dates(tag, expected):
    reader = find_language(tag)
    rows = [reader.text(counted(count, "{count:,} row", "{count:,} rows")) for count in (0, 1, 1234567)]
    assert [*rows, reader.moment(datetime(2026, 1, 31, 17, 5, tzinfo=UTC))][: len(expected)] == expected


def test_lists_are_joined_and_labels_lowered_in_each_languages_way():
    names = joined([joined(["A", "B"], ", "), Message("Text")], " or ")
    assert [Language(code).text(names) for code in ("de", "ja")] == ["A, B oder Text", "A、B または テキスト"]
    said = Message("There is no {label} '{name}'.", label=lowered("Abteilung"), name="X")
    assert (said, Language("de").text(said)) == (
        "There is no abteilung 'X'.",
        "'X' gibt es unter Abteilung nicht.",
    )


@pytest.mark.parametrize(
    ("code", "said"), [("de", "keine Zahl"), ("fr", "pas un nombre"), ("ja", "数値では")]
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_report_in_any_language_uploads_again(pages_with, code, said, suffix):
    pages = reading(pages_with(), code).upload(FILE).post("/uploads/1/accept", allow_invalid="1")
    report = pages.get(f"/uploads/1/errors.{suffix}").response.data
    if suffix == "csv":
        assert said in report.decode()
        mended = report.replace(b";lots", b";2,5")
    else:
        book, out = openpyxl.load_workbook(io.BytesIO(report)), io.BytesIO()
        assert said in book.active["C2"].value
        book.active["F2"] = "2,5"
        book.save(out)
        mended = out.getvalue()
    reading(pages, "es").get("/").upload(mended, f"errors.{suffix}", "?parent=1").post("/uploads/2/accept")
    assert pages.records() == [("ana@example.com", "Ana", None, 1.5), ("bo@example.com", "Bö", None, 2.5)]


def test_the_excel_template_has_translated_notes_under_the_same_headers(pages_with):
    template = reading(pages_with(), "de").get("/resources/people/template.xlsx").response.data
    cell = openpyxl.load_workbook(io.BytesIO(template)).active["A1"]
    assert (cell.value, cell.comment.text) == (
        "Email",
        "Pflichtfeld. Eine E-Mail-Adresse, etwa ann@example.com",
    )


def test_mail_is_in_the_uploaders_language_or_else_the_sites(sqlite_url, mailbox, webhook):
    settings = {"IMPORTER_LOCALE": "fr", "IMPORTER_WEBHOOK_URL": webhook.url, **mailbox.settings}
    with Host(sqlite_url, **settings) as host:
        pages, ana = Pages(host), Actor("ana", "Ana", email="ana@example.com")
        pages.client = host.client(ana)
        reading(pages, "de").upload("email\nbo@example.com\n")
        reading(pages, "ja").post("/uploads/1/cancel")
        host.stage("email\nbo@example.com\n", actor=ana)
        for kind in dispatcher.kinds_due(host.services):
            dispatcher.send_due(host.services, kind)
    assert mailbox.subjects == [
        "Bereit zur Prüfung: people.csv in People",
        "Verworfen: people.csv in People",
        "Prêt à vérifier\xa0: file.csv vers People",
    ]
    assert "Es wurde nichts importiert." in mailbox.mails[1].get_content()
    assert webhook.bodies[1]["data"]["message"] == "Discarded. Nothing was imported."


def test_a_standalone_admin_chooses_and_the_choice_outlasts_signing_out(app):
    visitor = Visitor(app)
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "fr"
    visitor.sign_in()
    assert visitor.client.post("/account/language", data={"language": "ja"}).status_code == 400
    visitor.submit("/account/language", page="/account", language="de")
    assert 'value="de" lang="de" selected>Deutsch' in visitor.get("/account").text
    visitor.submit("/logout", page="/account")
    assert language_of(visitor.get("/login")) == "de"
    visitor.sign_in()
    visitor.submit("/account/language", page="/account", language="")
    assert language_of(visitor.get("/")) == "fr"


def test_a_hosts_template_from_before_the_catalogues_still_draws(pages_with, sqlite_host):
    own = """{% extends "importer/base.html" %}{% import "importer/_parts.html" as parts %}
        {% block page %}{{ parts.steps("Review") }}Ours: {{ message }} {{ words.count(upload.total, "row") }},
        {{ words.records(2, resource) }}, {{ words.status(upload) | upper }}{% endblock %}"""
    environment = sqlite_host.app.jinja_env
    environment.loader = ChoiceLoader([DictLoader({"importer/review.html": own}), environment.loader])
    pages = pages_with().upload(FILE)
    assert "Ours: Ready to review: 1 valid, 1 invalid, 0 duplicate. 2 rows, 2 people, READY" in pages.text
    assert "Ours: Bereit zur Prüfung: 1 gültig" in reading(pages, "de").get("/uploads/1").text


def test_on_a_hosts_own_page_a_summary_is_plain_english(sqlite_host):
    @sqlite_host.app.get("/own")
    def own():
        flash(message := sqlite_host.importer.summary(1)["message"])
        assert type(sqlite_host.app.session_interface.serializer.tag(session["_flashes"][0][1])) is Message
        page = '{% extends "importer/base.html" %}{% block page %}{{ said }}{% endblock %}'
        return render_template_string(page, said=message) + get_flashed_messages()[0]

    mount(sqlite_host, ITEMS).stage("sku\nA\n")
    page = sqlite_host.client().get("/own", headers={"Accept-Language": "de"}).text
    assert (page.count("Ready to review"), "Zum Inhalt springen" in page) == (2, True)


@pytest.mark.slow
def test_a_command_loads_no_babel(tmp_path, environ):
    (tmp_path / "users.csv").write_text("email,name\nana@example.com,Ana\nbo,Bo\n")
    command = [sys.executable, "-X", "importtime", "-m", "importer.standalone", "run", "users", "users.csv"]
    ran = subprocess.run(
        command, cwd=tmp_path, env=environ | {"IMPORTER_LOCALE": "de"}, capture_output=True, text=True
    )
    assert "is not an email address" in ran.stdout + ran.stderr
    assert not re.search(r"\| +babel", ran.stderr)
