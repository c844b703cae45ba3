import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from importer.standalone.admins.accounts import Refused, add_admin, all_admins, metadata, remove_admin
from importer.standalone.database import db

BO = {"email": "bo@example.com", "password": "bo's password"}


def add_bo(ana, **changes):
    fields = BO | changes
    return ana.submit("/admins", **fields, confirm=fields["password"])


def new_token(admin):
    page = admin.submit("/account/tokens", page="/account", name="<nightly>").text
    return re.search(r'id="new-token">(\w+)<', page)[1]


def api_status(client, token):
    return client.get("/api/bulk_uploads", headers={"Authorization": f"Bearer {token}"}).status_code


def test_a_removed_admin_loses_their_session_and_tokens(app, ana, visitor):
    add_bo(ana)
    bo = visitor(app)
    bo.sign_in(**BO)
    token = new_token(bo)
    assert api_status(app.test_client(), token) == 200
    assert ana.submit("/admins/2/remove").status_code == 303
    assert not bo.is_signed_in()
    assert api_status(app.test_client(), token) == 401
    add_bo(ana)
    with app.app_context():
        assert [admin.id for admin in all_admins()] == [1, 3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"email": "ANA@example.com"}, "already an admin"),
        ({"email": "bo"}, "Enter an email address"),
        ({"password": "short"}, "at least 8 characters."),
    ],
)
def test_a_bad_new_admin_is_refused_with_the_reason(ana, changes, message):
    response = add_bo(ana, **changes)
    assert response.status_code == 422
    assert message in response.text


def test_the_last_admin_stays(ana):
    assert "last admin cannot be removed" in ana.submit("/admins/1/remove").text
    assert ana.is_signed_in()


def test_admins_removing_each_other_at_once_leave_one(make_app, database_url):
    app = make_app(DATABASE_URL=database_url)
    with app.app_context():
        admins = [add_admin(f"{number}@example.com", "a password") for number in range(4)]

    def remove(admin):
        with app.app_context(), suppress(Refused):
            remove_admin(admin)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(remove, admins))
    with app.app_context():
        assert len(all_admins()) == 1


def test_changing_the_password_ends_the_other_sessions(app, ana, visitor):
    laptop = visitor(app)
    laptop.sign_in()
    change = {"password": "cafe\u0301 au lait", "confirm": "cafe\u0301 au lait"}
    assert "not your current password" in ana.submit("/account", current="wrong", **change).text
    assert laptop.is_signed_in()
    ana.submit("/account", current="ana's password", **change)
    assert (ana.is_signed_in(), laptop.is_signed_in()) == (True, False)
    assert laptop.sign_in().status_code == 422
    assert laptop.sign_in(password="café au lait").status_code == 303


def test_a_token_works_until_its_owner_revokes_it(app, ana, visitor):
    token = new_token(ana)
    page = ana.get("/account").text
    assert "&lt;nightly&gt;" in page
    assert token not in page
    revoke = re.search(r"/account/tokens/\d+/revoke", page)[0]
    add_bo(ana)
    bo = visitor(app)
    bo.sign_in(**BO)
    bo.submit(revoke, page="/account")
    assert api_status(app.test_client(), token) == 200
    ana.submit(revoke, page="/account")
    assert api_status(app.test_client(), token) == 401


def test_a_bad_token_does_not_fall_back_on_the_cookie(ana):
    assert ana.get("/api/bulk_uploads").status_code == 200
    assert {api_status(ana.client, token) for token in ("wrong", "", "a=b")} == {401}


def test_a_token_cannot_manage_admins(app, ana):
    response = app.test_client().get("/admins", headers={"Authorization": f"Bearer {new_token(ana)}"})
    assert response.location.startswith("/login")


def test_no_password_or_token_is_stored_as_it_is(app, ana, visitor):
    token = new_token(ana)
    visitor(app).sign_in(email="ana's password")
    with app.app_context():
        stored = str([db.session.execute(table.select()).all() for table in metadata.sorted_tables])
    assert "ana@example.com" in stored
    assert token not in stored
    assert "s password" not in stored


def test_the_commands_make_an_admin_a_token_and_a_new_password(cli, make_app, visitor):
    assert cli("admin", "add", "bo@example.com", "--password-stdin", input=" first one \r\n").exit_code == 0
    [token] = cli("admin", "token", "BO@example.com").stdout.splitlines()
    app = make_app()
    bo = visitor(app)
    assert api_status(app.test_client(), token) == 200
    assert bo.sign_in("bo@example.com", " first one ").status_code == 303

    forgetful = visitor(app)
    assert [forgetful.sign_in(**BO).status_code for _ in range(6)][-1] == 429
    assert cli("admin", "reset-password", "bo@example.com", input="bo's password\n" * 2).exit_code == 0
    assert not bo.is_signed_in()
    assert forgetful.sign_in(**BO).status_code == 303


def test_a_token_for_nobody_is_an_error_with_nothing_on_standard_output(cli):
    result = cli("admin", "token", "nobody@example.com")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "is not an admin" in result.stderr
