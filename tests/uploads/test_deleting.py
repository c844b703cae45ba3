"""Deleting an upload removes its file and rows, and leaves the record of who did what."""

import pytest

from importer import Actor
from importer.uploads import actions, history
from importer.worker.runners.inline import work_until_idle
from tests.support.feeds import command
from tests.support.real_tables import ITEMS, mount

ANA = Actor(1, "ana@example.com", sees_all=True, email="ana@example.com")
BO = Actor(2, "bo@example.com", sees_all=True, email="bo@example.com")
FILE = "sku,name\nA,Anvil\nB,Bolt\n"


def approved(host):
    host.app.config["WTF_CSRF_ENABLED"] = False
    upload = mount(host, ITEMS, approval=True).stage(FILE, actor=ANA)
    actions.accept(host.services, upload, BO)
    return host.work(upload)


def test_the_history_still_says_who_uploaded_approved_and_deleted(host):
    upload = approved(host)
    assert host.api("DELETE", "/1", BO).status_code == 204
    host.db.session.rollback()
    people = {
        line.action: line.actor_name for line in history.latest_entries(host.services.connection, upload.id)
    }
    assert (people["receive"], people["approve"], people["delete"]) == (ANA.name, BO.name, BO.name)
    assert host.sql("SELECT count(*) FROM importer_file_parts") == [(0,)]
    for path in ("/", "/uploads/1"):
        assert "bo@example.com deleted its file and rows" in host.client(ANA).get(f"/imports{path}").text


@pytest.mark.parametrize(
    "uploader",
    [
        ANA,
        Actor(7, "ana@example.com", sees_all=True),
        Actor(8, "Ana B.", sees_all=True, email="Ana@Example.com"),
    ],
    ids=["herself", "removed and added again", "renamed too"],
)
def test_the_uploader_alone_can_neither_undo_nor_delete_what_was_approved(sqlite_host, uploader):
    host = sqlite_host
    upload = approved(host)
    assert host.api("POST", "/1/undo", uploader).status_code == 403
    assert host.api("DELETE", "/1", uploader).status_code == 403
    browser = host.client(uploader)
    assert browser.post("/imports/uploads/1/delete").status_code == 403
    assert "Undoing it needs a second person" in browser.get("/imports/uploads/1").text
    assert "Delete this upload" not in browser.get("/imports/uploads/1/details").text
    assert command(host, "undo", "1", "--actor", ANA.name.upper()).exit_code == 1
    assert host.sql("SELECT count(*) FROM items") == [(2,)]
    assert host.api("POST", "/1/undo", BO).status_code == 200
    assert host.work(upload).deleted == 2


def test_an_admin_who_is_added_again_cannot_approve_their_own_upload(sqlite_host):
    mount(sqlite_host, ITEMS, approval=True).stage(FILE, actor=ANA)
    added_again = Actor(7, ANA.name, sees_all=True, email=ANA.email)
    assert sqlite_host.api("PATCH", "/1", added_again).status_code == 403


def test_a_namesake_is_a_second_person(sqlite_host):
    mount(sqlite_host, ITEMS, approval=True).stage(FILE, actor=Actor(1, "Ana", email="ana@example.com"))
    namesake = Actor(2, "Ana", sees_all=True, email="ana.b@example.com")
    assert sqlite_host.api("PATCH", "/1", namesake).status_code == 200


def test_the_uploader_may_delete_a_file_that_nobody_has_approved(sqlite_host):
    mount(sqlite_host, ITEMS, approval=True).stage(FILE, actor=ANA)
    assert sqlite_host.api("DELETE", "/1", ANA).status_code == 204
    assert sqlite_host.api("GET", "/1", BO).json["status"] == "cancelled"


def test_deleting_a_paused_import_says_that_it_cancels_it(sqlite_host):
    host = mount(sqlite_host, ITEMS, chunk_size=1)
    upload = host.stage(FILE, actor=ANA)
    actions.accept(host.services, upload, ANA)
    work_until_idle(
        host.services, upload.id, stopping=lambda: host.services.load_upload(upload.id).created == 1
    )
    actions.pause(host.services, upload, ANA)
    assert host.work(upload).status == "paused"
    assert "This cancels the paused import" in host.client(BO).get("/imports/uploads/1/details").text

    host.api("DELETE", "/1", BO)
    watched = host.client(ANA).get("/imports/uploads/1").text
    assert "It was paused, and deleting it ended it." in watched
    assert "bo@example.com deleted its file and rows" in watched
    assert "retention" not in watched
