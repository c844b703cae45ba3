"""Single sign-on against a provider on loopback. Section numbers are those of OpenID Connect Core 1.0."""

import json
import re
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from importer import SetupError
from importer.standalone.admins import accounts, identities, sign_in, sign_ons
from importer.standalone.admins.accounts import add_admin, all_admins, find_admin
from importer.standalone.admins.sign_in import issue_token
from importer.standalone.database import db
from tests.support.processes import free_port
from tests.support.provider import callback_for, encoded, running_provider

BY_CLAIM = {"ROLES_CLAIM": "realm.roles", "ADMIT": "staff, night shift"}


@pytest.fixture(scope="module")
def shared_provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    shared_provider.knows("ana", "Ana@example.com")
    return shared_provider


@pytest.fixture
def sso_app(make_app, provider):
    """`sso_app(**settings)` has single sign-on, and the owner ana@example.com, who has not signed in."""

    def make(environ=(), **settings):
        app = make_app(**provider.settings(**settings), **dict(environ))
        with app.app_context():
            if not find_admin("ana@example.com"):
                add_admin("ana@example.com", None)
        return app

    return make


@pytest.fixture
def arrive(provider, visitor):
    """Sign in as a subject with a new browser, whose `answer` is the response to the callback."""

    def arrive(app, subject, query=""):
        person = visitor(app)
        person.sent = person.get(f"/login/provider{query}").location
        person.callback = callback_for(person.sent, subject)
        person.answer = person.get(person.callback)
        return person

    return arrive


def roles_of(app):
    with app.app_context():
        return {admin.email: admin.roles for admin in all_admins()}


def token_of(app, email):
    with app.app_context():
        return {"Authorization": f"Bearer {issue_token(find_admin(email), 'api')}"}


def works(app, token):
    return app.test_client().get("/api/bulk_uploads", headers=token).status_code == 200


def test_the_request_is_the_code_flow_with_pkce_and_leads_back_to_this_site_only(sso_app, arrive):
    app = sso_app({"IMPORTER_BASE_URL": "http://localhost/"}, SCOPES="groups")
    ana = arrive(app, "ana", "?next=/dashboard%3Fstatus%3Dstaged")
    sent = {name: value for name, (value,) in parse_qs(urlsplit(ana.sent).query).items()}
    assert all(len(sent.pop(name)) >= 20 for name in ("state", "nonce", "code_challenge"))
    assert sent == {
        "response_type": "code",
        "client_id": "importer",
        "redirect_uri": "http://localhost/login/callback",
        "scope": "openid email profile groups",
        "code_challenge_method": "S256",
    }
    assert (ana.answer.location, ana.is_signed_in()) == ("/dashboard?status=staged", True)
    assert ana.get(ana.callback).status_code == 303  # the Back button
    assert arrive(app, "ana", "?next=//other.example/").answer.location == "/"


def test_a_person_is_known_by_subject_and_enters_only_by_an_added_verified_email(
    sso_app, provider, arrive, database_url
):
    app = sso_app({"DATABASE_URL": database_url})
    with app.app_context():
        add_admin("kim@example.com", None, ["clerk"])
    provider.knows("stranger", "stranger@example.com")
    provider.knows("unverified", "ana@example.com", email_verified=False)
    provider.knows("in words", "ana@example.com", email_verified="false")
    provider.knows("kelvin", "\N{KELVIN SIGN}im@example.com")
    for subject in ("stranger", "unverified", "in words", "kelvin", "unknown"):
        person = arrive(app, subject)
        assert (person.answer.status_code, person.is_signed_in()) == (403, False), subject
        assert "may not use Importer" in person.answer.text
    assert arrive(app, "ana").is_signed_in()
    provider.knows("ANA", "ana@example.com")
    assert "linked to another account" in arrive(app, "ANA").answer.text
    provider.knows("ana", "ana.married@example.com")
    assert arrive(app, "ana").get("/admins").status_code == 200
    provider.knows("ana", "kim@example.com")
    assert arrive(app, "ana").get("/admins").status_code == 200
    assert roles_of(app) == {"ana.married@example.com": ("owner",), "kim@example.com": ("clerk",)}


def test_the_same_subject_at_another_issuer_is_another_person_until_unlinked(sso_app, provider, arrive, cli):
    assert arrive(sso_app(), "ana").is_signed_in()
    with running_provider() as other:
        other.knows("ana", "ana@example.com")
        moved = sso_app(ISSUER=other.issuer)
        assert not arrive(moved, "ana").is_signed_in()
        assert cli("admin", "unlink", "ana@example.com").exit_code == 0
        assert arrive(moved, "ana").is_signed_in()


def test_a_role_admits_and_its_loss_ends_sessions_and_tokens(sso_app, provider, arrive):
    app = sso_app(**BY_CLAIM)
    provider.knows("bo", "bo@example.com", realm={"roles": ["night shift", "manager"]})
    provider.knows("cy", "cy@example.com", realm={"roles": ["manager", "owner"]})
    provider.knows("di", "ana@example.com", email_verified=False, realm={"roles": "staff"})
    provider.knows("ana", "ana@example.com", realm={"roles": ["clerk"]})
    bo, cy, di, ana = (arrive(app, subject) for subject in ("bo", "cy", "di", "ana"))
    assert [person.get("/admins").status_code for person in (bo, cy, di, ana)] == [403, 303, 403, 200]
    roles = roles_of(app)
    assert roles.pop("ana@example.com") == ("owner", "clerk")
    assert roles.pop("bo@example.com") == ("night shift", "manager")
    (without_email,) = roles
    assert re.fullmatch(r"ana@example\.com \(\w+\)", without_email)
    token = token_of(app, "bo@example.com")
    assert works(app, token)
    assert not works(sso_app(**BY_CLAIM | {"ADMIT": "staff"}), token)
    provider.knows("bo", "bo@example.com", realm={"roles": ["manager"]})
    assert arrive(app, "bo").answer.status_code == 403
    provider.knows("bo", "bo@example.com", realm={"roles": ["staff"]})
    assert arrive(app, "bo").is_signed_in()
    assert (bo.is_signed_in(), works(app, token)) == (False, False)


def test_tokens_work_only_for_some_days_after_a_sign_on(sso_app, provider, arrive, monkeypatch):
    app, start = sso_app(), accounts.now()

    def go_to_day(day):
        monkeypatch.setattr(sign_ons, "now", lambda: start + timedelta(days=day))

    assert "do not sign in for 30 days" in arrive(app, "ana").get("/account").text
    with app.app_context():
        add_admin("script@example.com", None)
    token, scripts_token = token_of(app, "ana@example.com"), token_of(app, "script@example.com")
    go_to_day(29)
    assert works(app, token)
    go_to_day(31)
    assert not works(app, token)
    assert works(app, scripts_token)
    assert works(sso_app(TOKEN_DAYS="90"), token)
    with app.app_context():
        identities.unlink(find_admin("ana@example.com"))
    assert not works(app, token)
    arrive(app, "ana")
    assert works(app, token)

    with app.app_context():  # release 0.3 noted no sign-on, so the days count from the upgrade
        db.session.execute(accounts.tokens.delete().filter_by(kind="sign_on"))
        db.session.commit()
    for day, is_working in ((100, True), (129, True), (131, False)):
        go_to_day(day)
        assert works(app, token) == is_working, day


def test_claims_that_the_id_token_lacks_come_from_userinfo_of_the_same_subject(sso_app, provider, arrive):
    app = sso_app(ROLES_CLAIM="https://example.com/roles")
    provider.knows("ana", "ana@example.com", **{"https://example.com/roles": ["manager"]})
    provider.id_token = lambda claims: [claims.pop(name) for name in ("email", "https://example.com/roles")]
    provider.userinfo = lambda claims: claims.update(sub="bo")  # 5.3.2
    assert arrive(app, "ana").answer.status_code == 400
    provider.userinfo = lambda claims: claims.pop("email_verified")  # the ID token's vouches for no email
    assert arrive(app, "ana").answer.status_code == 403
    provider.userinfo = lambda claims: None
    assert arrive(app, "ana").is_signed_in()
    assert roles_of(app) == {"ana@example.com": ("owner", "manager")}


def test_an_id_token_that_fails_a_check_signs_nobody_in(sso_app, provider, arrive, caplog):
    provider.configuration = lambda answer: answer["id_token_signing_alg_values_supported"].extend(
        ["none", "HS256"]
    )
    app, sign = sso_app(), provider.sign
    changes = {  # 3.1.3.7
        "issuer": {"iss": f"{provider.issuer}/other"},
        "audience": {"aud": "other", "azp": "importer"},
        "further audience": {"aud": ["importer", "other"], "azp": "importer"},
        "authorized party": {"azp": "other"},
        "expired": {"exp": 1_000_000_000},
        "nonce": {"nonce": "other"},
        "no subject": {"sub": ""},
    }
    faults = {name: lambda claims, change=change: sign(claims | change) for name, change in changes.items()}
    header = {"alg": "RS256", "kid": provider.key.kid}
    faults |= {
        "no nonce": lambda claims: sign({name: claims[name] for name in claims.keys() - {"nonce"}}),
        "another key": lambda claims: jwt.encode(header, claims, RSAKey.generate_key(2048)),
        "shared secret": lambda claims: jwt.encode({"alg": "HS256"}, claims, OctKey.import_key("s" * 32)),
        "unsigned": lambda claims: (
            f"{encoded(json.dumps({'alg': 'none'}).encode())}.{sign(claims).split('.')[1]}."
        ),
        "not a token": lambda claims: "x",
        "absent": lambda claims: None,
    }
    for name, provider.sign in faults.items():
        ana = arrive(app, "ana")
        assert (ana.answer.status_code, ana.is_signed_in()) == (400, False), name
    assert caplog.text.count("Single sign-on failed") == len(faults)
    provider.sign = sign
    assert arrive(app, "ana").is_signed_in()


def test_a_provider_may_change_its_key_and_take_the_secret_in_the_form(sso_app, provider, arrive):
    methods = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    provider.configuration = lambda answer: answer.update(methods)
    assert arrive(app := sso_app(), "ana").is_signed_in()
    provider.rotate_key()
    assert arrive(app, "ana").is_signed_in()
    assert arrive(sso_app(CLIENT_SECRET="wrong"), "ana").answer.status_code == 400


def test_a_callback_counts_only_in_the_browser_that_began_it(sso_app, provider, visitor):
    ana, other = visitor(app := sso_app()), visitor(app)
    denied = callback_for(ana.get("/login/provider").location)
    callback = callback_for(ana.get("/login/provider").location, "ana")
    other.get("/login/provider")
    for person, url in (
        (other, callback),
        (ana, denied),
        (ana, "/login/callback"),
        (ana, f"{callback}&iss=x"),
    ):
        assert (person.get(url).status_code, person.is_signed_in()) == (400, False), url
    assert ana.get(callback).status_code == 303


def test_a_provider_that_is_down_or_unsound_is_reported(sso_app, provider, visitor, caplog):
    def start(**settings):
        return visitor(sso_app(**settings)).get("/login/provider")

    assert "provider cannot be used just now" in start(ISSUER=f"http://127.0.0.1:{free_port()}").text
    assert start(ISSUER=f"{provider.issuer}/").status_code == 302
    provider.configuration = lambda answer: answer.update(issuer=f"{provider.issuer}/other")
    assert (start().status_code, "The provider calls itself" in caplog.text) == (502, True)
    provider.configuration = lambda answer: answer.update(token_endpoint="http://provider.invalid/token")
    assert (start().status_code, "token_endpoint is not an https" in caplog.text) == (502, True)


def test_passwords_are_off_and_the_command_line_still_adds_an_owner(
    app, ana, sso_app, provider, arrive, visitor, cli, monkeypatch
):
    token, cookie = token_of(app, "ana@example.com"), ana.client.get_cookie("importer_session").value
    with_password = visitor(app := sso_app())
    with_password.client.set_cookie("importer_session", cookie)
    assert (with_password.is_signed_in(), works(app, token)) == (False, True)
    assert "password" not in with_password.get("/login").text
    form = {"email": "ana@example.com", "password": "ana's password"}
    assert with_password.client.post("/login", data=form).status_code == 403
    with app.app_context():
        assert with_password.get(f"/setup/{accounts._setup_code()}").status_code == 404
    assert cli("admin", "reset-password", "ana@example.com", **provider.settings()).exit_code == 1
    assert cli("admin", "add", "bo@example.com", **provider.settings()).exit_code == 0
    provider.knows("bo", "bo@example.com")
    ana, bo = arrive(app, "ana"), arrive(app, "bo")
    assert bo.submit("/account", current="ana's password").status_code == 403
    assert bo.submit("/admins/1/remove").status_code == 303
    assert (ana.is_signed_in(), works(app, token), arrive(app, "ana").is_signed_in()) == (False, False, False)
    assert bo.is_signed_in()
    monkeypatch.setattr(sign_in, "now", lambda: accounts.now() + timedelta(hours=13))
    assert not bo.is_signed_in()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ISSUER": ""}, "also needs IMPORTER_OIDC_ISSUER"),
        ({"ISSUER": "http://provider.invalid"}, "https address"),
        ({"ADMIT": "staff"}, "set IMPORTER_OIDC_ROLES_CLAIM"),
        ({"TOKEN_DAYS": "0"}, "TOKEN_DAYS must be a whole number"),
        ({"ROLE_CLAIM": "roles"}, "no setting IMPORTER_OIDC_ROLE_CLAIM"),
    ],
)
def test_a_mistake_in_the_settings_stops_the_start(sso_app, settings, message):
    with pytest.raises(SetupError, match=message):
        sso_app(**settings)
