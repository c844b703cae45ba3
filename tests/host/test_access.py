"""Every route in the URL map, so that a new one cannot be left open."""

import pytest
import sqlalchemy as sa
from flask_wtf import CSRFProtect

from importer import Actor, Feed, Resource
from tests.support.routes import readable, requests_for

OWNER = Actor("ana", "Ana", tenant="acme")
OUTSIDERS = {
    "another owner": Actor("bo", "Bo", tenant="acme"),
    "another tenant": Actor("ana", "Ana", tenant="other", sees_all=True),
    "no tenant": Actor("ana", "Ana", sees_all=True),
}
# Records and profiles belong to the tenant, and uploads to their owner.
OF_THE_TENANT = {"records", "export", "resource", "send", "profiles", "profile", "save_profile"}


@pytest.fixture
def mounted(sqlite_host):
    host = sqlite_host
    columns = (
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("tenant", sa.Text),
        sa.Column("name", sa.Text),
    )
    shared = {"table": host.db.Table("people", *columns), "fields": ["name"], "example": "name\nx\n"}
    shared["scope"] = {"tenant": lambda context: context.tenant}
    host.app.config["WTF_CSRF_ENABLED"] = False
    host.mount(
        Resource("people", **shared, feeds=[Feed("people", "Secret", tenant="acme", profile="Secret")]),
        Resource(
            "private",
            **shared,
            feeds=[Feed("private", "inbox", tenant="acme")],
            allow=lambda actor: actor == OWNER,
        ),
        login_url="/login",
    )
    host.run("name\nSecret\n", actor=OWNER, comment="Secret", reading={"save_profile": "Secret"})
    host.stage("name\nSecret\n", actor=OWNER, comment="Secret")
    return host


def state(host):
    return host.sql("SELECT id, status, revision FROM importer_uploads"), host.sql("SELECT * FROM people")


def test_a_stranger_is_sent_to_sign_in_from_everywhere(mounted):
    client, before, walked = mounted.client(None), state(mounted), list(requests_for(mounted.app))
    assert len(walked) > 45
    for _, method, path in walked:
        plain, through_htmx = (
            client.open(path, method=method, headers=each) for each in ({}, {"HX-Request": "true"})
        )
        if "/api/" in path or path.endswith("/metrics"):
            assert (plain.status_code, through_htmx.status_code) == (401, 401), path
        else:
            assert plain.location.startswith("/login?next="), path
            assert through_htmx.headers["HX-Redirect"].startswith("/login?next="), path
    assert state(mounted) == before


@pytest.mark.parametrize("who", OUTSIDERS)
def test_no_route_shows_or_changes_anothers_upload(mounted, who):
    client, before = mounted.client(OUTSIDERS[who]), state(mounted)
    for upload_id in (1, 2):
        for rule, method, path in requests_for(mounted.app, upload_id):
            response = client.open(path, method=method)
            if "upload_id" in rule.arguments:
                assert response.status_code == 404, path
            is_shared = who == "another owner" and rule.endpoint.removeprefix("importer.") in OF_THE_TENANT
            assert is_shared or "Secret" not in readable(response), path
            if "feed_name" in rule.arguments or ("profile_id" in rule.arguments and who != "another owner"):
                assert response.status_code == 404, path
    assert ("Secret" in client.get("/imports/resources/people/records").text) == (who == "another owner")
    assert client.get("/imports/resources/people?parent=1").status_code == 404
    assert state(mounted) == before


def test_the_owner_and_a_colleague_who_sees_all_get_every_page(mounted):
    for actor in (OWNER, Actor("cy", "Cy", tenant="acme", sees_all=True)):
        for _, method, path in requests_for(mounted.app):
            if method == "GET" and not path.endswith("/metrics"):  # which no tenant may read
                assert mounted.client(actor).get(path, follow_redirects=True).status_code == 200, path


def test_a_resource_can_choose_its_actors(mounted):
    client = mounted.client(Actor("cy", "Cy", tenant="acme", sees_all=True))
    upload = mounted.stage("name\nSecret\n", actor=OWNER, resource="private")
    for rule, method, path in requests_for(mounted.app, upload.id, "private"):
        response = client.open(path, method=method)
        assert response.status_code == 404 if rule.arguments else "rivate" not in readable(response), path


@pytest.mark.parametrize("host_protects", [False, True])
def test_every_write_needs_the_csrf_token(mounted, host_protects):
    mounted.app.config["WTF_CSRF_ENABLED"] = True
    if host_protects:
        CSRFProtect(mounted.app)
    client, before = mounted.client(OWNER), state(mounted)
    for _, method, path in requests_for(mounted.app, 2):
        if method != "GET":
            assert client.open(path, method=method).status_code == 400, path
    assert state(mounted) == before
    token = client.get("/imports/uploads/2").text.partition('name="csrf_token" value="')[2].partition('"')[0]
    assert client.patch("/imports/api/bulk_uploads/2", headers={"X-CSRFToken": token}).status_code == 200
