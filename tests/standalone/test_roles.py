"""Admins' roles: who manages people, and how roles reach a resource's `can`."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from importer import Refused
from importer.standalone.admins.accounts import add_admin, all_admins, set_roles
from tests.support.commands import run_sql

BO = {"email": "bo@example.com", "password": "bo's password"}


def test_only_an_owner_manages_people(app, ana, visitor):
    ana.submit("/admins", **BO, confirm=BO["password"], roles=["clerk", " night shift,, clerk"])
    bo = visitor(app)
    bo.sign_in(**BO)
    assert "Your roles: clerk, night shift." in bo.get("/account").text
    assert 'href="/admins"' not in bo.get("/").text
    rules = [rule.rule for rule in app.url_map.iter_rules() if rule.endpoint.startswith("admins.")]
    assert len(rules) == 3
    for path in (rule.replace("<int:admin_id>", "2") for rule in rules):
        assert bo.get(path).status_code == 403
        assert bo.submit(path, page="/account", roles="owner").status_code == 403
    for path in ("/admins/1/roles", "/admins/1/remove"):
        assert "Importer needs an owner." in ana.submit(path).text
    assert "one line of up to" in ana.submit("/admins/2/roles", roles="a\nb").text
    assert ana.submit("/admins/2/roles", roles="owner").location == "/admins"
    assert ana.submit("/admins/1/roles", roles="clerk").location == "/account"
    assert [person.get("/admins").status_code for person in (ana, bo)] == [403, 200]


def test_owners_demoting_each_other_at_once_leave_one(make_app, database_url):
    app = make_app(DATABASE_URL=database_url)
    with app.app_context():
        owners = [add_admin(f"{number}@example.com", None) for number in range(4)]

    def demote(owner):
        with app.app_context(), suppress(Refused):
            set_roles(owner, [])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(demote, owners))
    with app.app_context():
        assert sum(admin.is_owner for admin in all_admins()) == 1


def test_roles_from_the_command_line_apply_to_a_token_at_once(make_app, cli, tmp_path, sqlite_url):
    run_sql(sqlite_url, "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT)")
    (path := tmp_path / "r.toml").write_text('[staff]\nfields = ["badge"]\ncan.upload = ["clerk"]\n')
    settings = {"DATABASE_URL": sqlite_url, "IMPORTER_RESOURCES": str(path)}
    client = make_app(**settings).test_client()

    def admin(*words):
        return cli("admin", *words, input="a long password\n", **settings)

    def upload():
        form = {"resource_type": "staff", "file": (io.BytesIO(b"badge\nB1\n"), "f.csv")}
        headers = {"Authorization": f"Bearer {token}"}
        return client.post("/api/bulk_uploads", data=form, headers=headers).status_code

    admin("add", "ana@example.com", "--password-stdin")
    admin("add", "bo@example.com", "--password-stdin", "--role", "clerk", "--role", "night")
    assert admin("list").stdout == "ana@example.com\towner\nbo@example.com\tclerk, night\n"
    token = admin("token", "bo@example.com").stdout.strip()
    assert upload() == 201
    admin("set-roles", "bo@example.com", "owner")
    assert upload() == 403
    admin("remove", "bo@example.com")
    assert upload() == 401
    assert admin("set-roles", "ana@example.com").exit_code == 1
