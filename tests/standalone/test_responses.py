import pytest

from importer.standalone.admins.accounts import add_admin
from importer.standalone.database import db

FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/imports"}


def session_cookie(app, **options):
    with app.app_context():
        add_admin("ana@example.com", "ana's password")
    return app.test_client().get("/login", **options).headers["Set-Cookie"]


def test_pages_carry_a_strict_policy_and_a_guarded_cookie(app):
    headers = app.test_client().get("/login").headers
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "HttpOnly" in headers["Set-Cookie"]
    assert "SameSite=Lax" in headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("environ", "secure"),
    [({}, False), ({"IMPORTER_PROXIES": "1"}, True), ({"IMPORTER_SECURE_COOKIES": "true"}, True)],
)
def test_the_cookie_is_secure_behind_a_trusted_https_proxy_or_by_setting(make_app, environ, secure):
    assert ("Secure" in session_cookie(make_app(**environ), headers=FORWARDED)) == secure


def test_links_keep_a_trusted_proxys_prefix(make_app):
    response = make_app(IMPORTER_PROXIES="1").test_client().get("/admins", headers=FORWARDED)
    assert response.location == "/imports/login?next=/imports/admins"


def test_errors_are_pages_for_browsers_and_json_for_scripts(app):
    client = app.test_client()
    page, api, wrong_method = client.get("/nowhere"), client.get("/api/nowhere"), client.get("/logout")
    assert (page.status_code, "Page not found" in page.text) == (404, True)
    assert (api.status_code, list(api.json)) == (404, ["message"])
    assert (wrong_method.status_code, "POST" in wrong_method.allow) == (405, True)
    assert client.post("/login", data={"email": "a" * 100_000}).status_code == 413


def test_a_crash_shows_no_detail(make_app):
    app = make_app()
    app.add_url_rule("/crash", view_func=lambda: 1 / 0)
    response = app.test_client().get("/crash")
    assert (response.status_code, "Something went wrong" in response.text) == (500, True)
    assert "ZeroDivision" not in response.text


def test_pages_say_when_the_database_is_away_and_recover_with_it(make_app, visitor, postgres, postgres_url):
    app = make_app(DATABASE_URL=postgres_url)
    with app.app_context():
        add_admin("ana@example.com", "ana's password")
        db.session.close()
    ana = visitor(app)
    ana.sign_in()
    postgres.stop()
    for response in map(ana.get, ("/account", "/", "/uploads/1")):
        assert (response.status_code, "out of reach" in response.text) == (503, True)
    postgres.start()
    assert ana.is_signed_in()
