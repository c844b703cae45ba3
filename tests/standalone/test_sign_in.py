from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from importer.standalone.admins import sign_in
from importer.standalone.admins.accounts import add_admin, all_admins, attempts, now, setup_path, tokens
from importer.standalone.database import db

NEW_ADMIN = {"email": "Bo@Example.com", "password": "bo's password", "confirm": "bo's password"}


def backdate(app, table, **age):
    with app.app_context():
        db.session.execute(table.update().values(created_at=now() - timedelta(**age)))
        db.session.commit()


def test_the_setup_link_survives_a_restart_and_works_once(make_app, visitor):
    with make_app().app_context():
        link = setup_path()
    restarted = make_app()
    bo = visitor(restarted)
    assert "There is no admin yet" in bo.get("/login").text
    assert bo.get(link[:-1] + "é").status_code == 404
    assert bo.submit(link, **NEW_ADMIN | {"confirm": "another"}).status_code == 422
    assert bo.submit(link, **NEW_ADMIN).status_code == 303
    assert bo.is_signed_in()
    assert visitor(restarted).submit(link, page="/login", **NEW_ADMIN).status_code == 410
    with restarted.app_context():
        assert setup_path() is None


def test_the_setup_link_used_twice_at_once_makes_one_admin(make_app, visitor, database_url):
    app = make_app(DATABASE_URL=database_url)
    with app.app_context():
        link = setup_path()

    def use_link(number):
        browser = visitor(app)
        with browser.client as client:
            token = (
                client.get(link)
                .text.partition('name="csrf_token"')[2]
                .partition('value="')[2]
                .partition('"')[0]
            )
        return browser, NEW_ADMIN | {"email": f"{number}@example.com", "csrf_token": token}

    forms = [use_link(number) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda form: form[0].client.post(link, data=form[1]).status_code, forms))
    assert statuses.count(303) == 1
    with app.app_context():
        assert len(all_admins()) == 1


def test_a_stranger_is_sent_to_sign_in_and_then_back(app, visitor):
    stranger = visitor(app)
    for path in ("/", "/admins"):
        assert stranger.get(path).location.startswith("/login")
    form = stranger.get("/admins").location
    assert stranger.submit(form, email=" ANA@example.com", password="ana's password").location == "/admins"


@pytest.mark.parametrize("email", ["ana@example.com", "nobody@example.com", "a\0@example.com"])
def test_a_wrong_password_and_an_unknown_email_read_alike(make_app, visitor, database_url, email):
    app = make_app(DATABASE_URL=database_url)
    with app.app_context():
        add_admin("ana@example.com", "ana's password")
    stranger = visitor(app)
    response = stranger.sign_in(email, "wrong")
    assert (response.status_code, "do not match" in response.text) == (422, True)
    assert not stranger.is_signed_in()


def test_next_stays_on_this_site(ana):
    def destination(target):
        return ana.get(f"/login?{urlencode({'next': target})}").location

    assert destination("/account?tab=1") == destination("http://localhost/account?tab=1") == "/account?tab=1"
    elsewhere = ["//example.com", "/\\example.com", "/\t/example.com", "https://example.com/", "javascript:1"]
    assert {destination(target) for target in [*elsewhere, "http://localhost//example.com"]} == {"/"}


def test_five_failures_hold_back_that_address_for_a_while(app, visitor):
    guesser = visitor(app)
    assert [guesser.sign_in(password="wrong").status_code for _ in range(6)] == [422] * 5 + [429]
    assert guesser.sign_in().status_code == 429
    assert visitor(app, "192.0.2.2").sign_in().status_code == 303
    assert guesser.sign_in().status_code == 429
    backdate(app, attempts, minutes=16)
    assert guesser.sign_in().status_code == 303


def test_failures_add_up_across_addresses_and_across_emails(app, visitor, monkeypatch):
    monkeypatch.setattr(sign_in, "FAILURES_PER_EMAIL_OR_ADDRESS", 2)
    by_address = [visitor(app, f"192.0.2.{n}").sign_in(password="wrong").status_code for n in (2, 3, 4)]
    by_email = [visitor(app).sign_in(f"{n}@example.com").status_code for n in (2, 3, 4)]
    assert by_address == by_email == [422, 422, 429]


def test_signing_out_ends_a_copy_of_the_cookie_too(app, ana, visitor):
    copy = visitor(app)
    copy.client.set_cookie("importer_session", ana.client.get_cookie("importer_session").value)
    assert copy.is_signed_in()
    ana.submit("/logout", page="/account")
    assert not ana.is_signed_in()
    assert not copy.is_signed_in()


def test_a_session_ends_after_two_weeks(app, ana):
    backdate(app, tokens, days=13)
    assert ana.is_signed_in()
    backdate(app, tokens, days=15)
    assert not ana.is_signed_in()


def test_no_form_works_without_its_csrf_token(app, ana, visitor):
    fields = NEW_ADMIN | {"current": "ana's password"}
    for path in (
        "/logout",
        "/admins",
        "/admins/1/remove",
        "/account",
        "/account/tokens",
        "/account/tokens/1/revoke",
    ):
        assert ana.client.post(path, data=fields).status_code == 400, path
    credentials = {"email": "ana@example.com", "password": "ana's password"}
    assert visitor(app).client.post("/login", data=credentials).status_code == 400
