"""What `can` means, and how it reaches Python calls, commands, profiles and workers."""

import io
import re
from enum import StrEnum

import pytest

import importer
from importer import Actor, Refused, Resource, SetupError
from importer.i18n.messages import Message
from importer.resources.permissions import ACTIONS, can
from importer.testing import import_rows
from tests.support.commands import run_sql
from tests.support.routes import readable, requests_for

MANAGER = Actor("mo", "Mo", sees_all=True, roles=["manager"])
CLERK = Actor("cy", "Cy", sees_all=True, roles=["clerk"])
TOML = '[staff]\nfields = ["badge"]\n[staff.can]\naccept = ["manager"]\nundo = []\n'


def refused(rule, actor=CLERK):
    resource = Resource("people", table="people", fields=["name"], can=rule)
    return [action for action in ACTIONS if not can(actor, action, resource)]


def test_an_action_that_is_not_listed_is_open_except_reveal():
    assert refused(None) == ["reveal"]
    assert refused({"accept": ["manager"], "export": [], "reveal": ["manager", "clerk"]}) == [
        "accept",
        "export",
    ]
    assert refused({"records": ["manager"], "reveal": ["clerk"]}) == ["records", "export", "reveal"]
    assert refused(lambda actor, action: action != "undo" or "manager" in actor.roles) == ["undo"]


def test_a_mistake_that_would_leave_an_action_open_is_refused():
    async def later(actor, action):
        return False

    with pytest.raises(SetupError, match="can names the action 'acept'"):
        refused({"acept": ["manager"]})
    with pytest.raises(SetupError, match="can"):
        refused({"accept": "manager"})
    with pytest.raises(SetupError, match="True or False"):
        refused(lambda actor, action: later)
    with pytest.raises(SetupError, match="list of names"):
        Actor(1, "Ana", roles=[object()])
    assert Actor(1, "Ana", roles="manager").roles == ("manager",)
    assert Actor(1, "Ana", roles=StrEnum("Role", {"BOSS": "manager"})).roles == ("manager",)


def test_roles_reach_the_workers(sqlite_host, staff_on):
    seen = []
    host = staff_on(sqlite_host, after_commit=lambda rows, context: seen.append(context.actor.roles))
    host.run("badge\nB2\n", actor=MANAGER)
    assert seen == [("manager",)]


def test_python_calls_are_held_to_the_actors_roles(sqlite_host, staff_on):
    host = staff_on(sqlite_host, can={"upload": ["clerk"], "accept": ["manager"]})
    rows = [{"badge": "B2"}]
    with pytest.raises(Refused, match="permission to upload"):
        host.importer.enqueue("people", rows, actor=MANAGER)
    with pytest.raises(Refused, match="permission to start"):
        host.importer.enqueue("people", rows, actor=CLERK, accept=True)
    assert host.sql("SELECT id FROM importer_uploads") == []
    alone = import_rows("people", rows, actor=CLERK)
    assert (alone.status, "permission to start" in alone.message) == ("staged", True)
    assert import_rows("people", rows, actor=CLERK, approver=MANAGER).counts["created"] == 1


def test_a_command_is_held_to_the_roles_that_it_is_given(cli, tmp_path, sqlite_url):
    run_sql(sqlite_url, "CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT)")
    (tmp_path / "r.toml").write_text(TOML)
    (tmp_path / "f.csv").write_text("badge\nB1\n")

    def run(*words):
        return cli(*words, DATABASE_URL=sqlite_url, IMPORTER_RESOURCES="r.toml")

    assert "permission to start" in run("run", "staff", "f.csv", "--role", "clerk").stderr
    assert run("run", "staff", "f.csv", "--role", "clerk", "--dry-run").exit_code == 0
    assert run("accept", 1, "--role", "clerk").exit_code == 1
    assert run("accept", 1, "--role", "clerk", "--role", "manager").exit_code == 0
    assert run("undo", 1, "--role", "manager").exit_code == 1
    assert run_sql(sqlite_url, "SELECT badge FROM staff") == [("B1",)]
    assert run("undo", 1).exit_code == 0
    assert run_sql(sqlite_url, "SELECT badge FROM staff") == []


def test_a_host_loads_resources_from_toml(sqlite_host, tmp_path):
    (path := tmp_path / "r.toml").write_text(TOML)
    sqlite_host.sql("CREATE TABLE staff (id INTEGER PRIMARY KEY, badge TEXT)")
    host = sqlite_host.mount(*importer.load_resources(str(path)))
    upload = host.stage("badge\nB1\n", actor=CLERK)
    assert [host.api("PATCH", f"/{upload.id}", actor).status_code for actor in (CLERK, MANAGER)] == [403, 200]
    path.write_text(TOML.replace("undo", "undoo"))
    with pytest.raises(SetupError, match=r"r\.toml: \[staff\] can names the action 'undoo'"):
        importer.load_resources(path)
    with pytest.raises(SetupError, match=r"none\.toml: Cannot read it: No such file or directory\.$"):
        importer.load_resources(tmp_path / "none.toml")


def test_without_profiles_an_upload_teaches_no_profile(sqlite_host, staff_on):
    host = staff_on(sqlite_host, can={"profiles": ["manager"]})
    client = host.client(CLERK)
    form = {"resource_type": "people", "save_profile": "Mine", "file": (io.BytesIO(b"badge\nB2\n"), "f.csv")}
    assert client.post("/imports/api/bulk_uploads", data=form).status_code == 403
    for actor, profiles in ((CLERK, 0), (MANAGER, 1)):
        upload = host.stage("code,team\nB2,Nowhere\nB3,\n", actor=actor, channel="page")
        assert host.api("POST", f"/{upload.id}/reading", CLERK, save_profile="Mine").status_code == 403
        assert host.api("POST", f"/{upload.id}/reading", actor, map=["code=badge"]).status_code == 200
        upload = host.work(upload)
        fix = {
            "group": upload.tally.groups[0].id,
            "action": "clear",
            "always": "on",
            "revision": upload.revision,
        }
        assert client.post(f"/imports/uploads/{upload.id}/fix", data=fix).status_code == 403
        assert ("Always do this" in host.client(actor).get(f"/imports/uploads/{upload.id}").text) == profiles
        assert host.accept(upload).status == "processed"
        assert len(host.sql("SELECT id FROM importer_mappings")) == profiles


def test_accept_cannot_carry_a_change_by_someone_who_may_not_make_one(sqlite_host, staff_on):
    host = staff_on(sqlite_host, can={"upload": ["clerk"]})
    upload = host.stage("badge\nB2\n", actor=CLERK)
    form = {"revision": upload.revision, "sync": "yes"}
    assert host.client(MANAGER).post(f"/imports/uploads/{upload.id}/accept", data=form).status_code == 403
    assert not host.services.load_upload(upload.id).choices.sync


def test_the_reason_for_a_failed_import_quotes_no_record_to_someone_without_records(sqlite_host, staff_on):
    host = staff_on(sqlite_host, can={"records": ["manager"]}, atomic=True)
    host.sql("CREATE TRIGGER t BEFORE UPDATE OF active ON people BEGIN SELECT RAISE(ABORT, 'No.'); END")
    assert host.run("badge\nB1\n0077123\n", actor=MANAGER, sync=True).status == "failed"
    for path in ("/", "/uploads/1", "/uploads/1/details", "/api/bulk_uploads", "/api/bulk_uploads/1/status"):
        assert "Zq-gone could not be removed" in host.client(MANAGER).get(f"/imports{path}").text, path
        page = readable(host.client(CLERK).get(f"/imports{path}"))
        assert "a record could not be removed" in page, path
        assert "Zq" not in page, path


def test_what_earlier_releases_stored_quotes_no_record_to_someone_without_records(
    sqlite_host, staff_on, monkeypatch
):
    host = staff_on(sqlite_host, can={"records": ["manager"]}, atomic=True)
    host.sql("CREATE TRIGGER t BEFORE UPDATE OF active ON people BEGIN SELECT RAISE(ABORT, 'No.'); END")
    file = "badge,team\nB1,Marketing Z\n"
    # Release 0.2 marked no message, and 0.1 stored only the English.
    monkeypatch.setattr("importer.lookups.problems.quoting", lambda message, otherwise: message)
    failure = "Nothing was imported, because {record} could not be retired: {reason}"
    monkeypatch.setattr(
        "importer.sync.retire._atomic_failure", lambda *_: Message(failure, record="Zq-gone", reason="No.")
    )
    failed, unmarked = host.run("badge\nB1\n", actor=MANAGER, sync=True), host.stage(file, actor=MANAGER)
    monkeypatch.setattr("importer.lookups.problems.joined", " ".join)
    plain = host.stage(file, actor=MANAGER)
    for upload, kept in ((failed, "could not be removed"), (unmarked, "no team"), (plain, "no team")):
        page, api = f"/imports/uploads/{upload.id}", f"/imports/api/bulk_uploads/{upload.id}"
        assert "Zq" in host.client(MANAGER).get(page).text
        assert kept in host.client(CLERK).get(page).text
        for path in (page, f"{page}/details", api, f"{api}/rows", f"{api}/errors.csv"):
            assert "Zq" not in readable(host.client(CLERK).get(path)), path


def test_an_upload_is_seen_only_by_people_who_may_use_all_its_fields(host, staff_on):
    paid_by_id = {"hr"}  # as in a host that looks its users up

    def fields(context):
        if context.actor.id == "left":
            raise LookupError("There is no such user.")
        is_paid = "manager" in context.actor.roles or context.actor.id in paid_by_id
        return ["badge", "name", *(["salary"] if is_paid else [])]

    def listed(actor):
        ids = [item["id"] for item in host.api("GET", "", actor).json["items"]]
        assert re.findall(r'id="upload-(\d+)"', host.client(actor).get("/imports/").text) == list(
            map(str, ids)
        )
        return set(ids)

    staff_on(host, fields=fields, approval=True)
    human_resources, pay = Actor("hr", "Hr"), "badge,salary\nB1,987654\n"
    with_salary = host.stage(pay, actor=MANAGER, comment="987654", reading={"save_profile": "Pay"}).id
    could_have_salary = host.stage("badge,Pay\nB1,987654\n", actor=MANAGER).id
    before_demotion = host.stage(pay, actor=human_resources).id
    plain = host.stage("badge\nB2\n", actor=Actor("bo", "Bo")).id
    paid_by_id.clear()
    assert listed(MANAGER) == {with_salary, could_have_salary, before_demotion, plain}
    assert listed(CLERK) == {plain}
    assert listed(human_resources) == {before_demotion}
    assert listed(Actor("mo", "Mo", roles=["clerk"])) == set()
    assert listed(Actor("left", "Left", sees_all=True)) == set()
    client = host.client(CLERK)
    for rule, method, path in requests_for(host.app, with_salary):
        response = client.open(path, method=method)
        assert "987654" not in readable(response), path
        assert response.status_code == 404 or "upload_id" not in rule.arguments, path
    for upload_id, status in ((could_have_salary, 404), (before_demotion, 404), (plain, 200)):
        assert client.get(f"/imports/uploads/{upload_id}").status_code == status
