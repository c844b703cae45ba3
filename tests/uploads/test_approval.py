"""With `approval`, no route imports what only its uploader, or somebody who changed it, has accepted."""

import pytest

from importer import Actor, Refused
from importer.errors import Forbidden
from importer.review.edits import Review
from importer.testing import import_rows
from importer.uploads import actions, history
from tests.support.feeds import command, drop, run_feed, with_feed
from tests.support.real_tables import ITEMS, mount

ANA, BO, CY = (
    Actor(number, f"{name}@example.com", sees_all=True) for number, name in enumerate(["ana", "bo", "cy"])
)
FILE = "sku,name,stock\nA,Anvil,1\nB,Anvil,2\n"


def records(host):
    return host.sql("SELECT count(*) FROM items")[0][0]


def queue(host, actor):
    return "file.csv" in host.client(actor).get("/imports/approvals").text


@pytest.fixture
def shop(sqlite_host):
    sqlite_host.app.config["WTF_CSRF_ENABLED"] = False
    return mount(sqlite_host, ITEMS, approval=True)


def test_a_second_person_approves_a_revision(host):
    upload = mount(host, ITEMS, approval=True).stage(FILE, actor=ANA)
    assert [queue(host, each) for each in (ANA, BO, Actor(9, "Di", "other", True))] == [False, True, False]
    assert (host.api("PATCH", "/1", ANA).status_code, host.api("PATCH", "/1", BO).status_code) == (403, 200)
    assert (host.work(upload).created, queue(host, BO)) == (2, False)
    approvals = [
        line[1:5] for line in history.latest_entries(host.services.connection, 1) if line.action == "approve"
    ]
    assert approvals == [(BO.name, "approve", None, f"Revision {upload.revision}")]


def test_no_route_lets_the_uploader_through(shop):
    shop.stage(FILE, actor=ANA)
    assert shop.client(ANA).post("/imports/uploads/1/accept", data={"revision": 1}).status_code == 403
    for known_as in (str(ANA.id), ANA.name):
        assert "second person" in command(shop, "accept", "1", "--actor", known_as).stderr
    queued = shop.importer.enqueue("items", FILE.encode(), actor=ANA, accept=True, allow_invalid=True)
    assert shop.work(shop.services.load_upload(queued["id"])).status == "staged"
    corrected = shop.stage(FILE, actor=ANA, parent_id=1, auto_accept="partial")
    assert shop.api("PATCH", f"/{corrected.id}", ANA).status_code == 403
    assert "second person" in import_rows("items", [{"sku": "A"}]).message
    assert records(shop) == 0
    assert import_rows("items", [{"sku": "A"}], approver=BO).counts["created"] == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda review: review.edit_cell(2, 2, "9"),
        lambda review: review.leave_out([2]),
        lambda review: review.choose(mode="upsert"),
        None,
    ],
)
def test_whoever_changes_it_cannot_approve_it(shop, change):
    upload = shop.stage(FILE, actor=ANA)
    if change:
        change(Review(shop.services, upload, BO))
    else:
        shop.api("POST", "/1/reading", BO, translate="stock:1=9")
    with pytest.raises(Forbidden, match="you changed it"):
        actions.accept(shop.services, shop.work(upload), BO)
    assert (queue(shop, BO), shop.api("PATCH", "/1", CY).status_code) == (False, 200)


def test_it_is_sent_back_with_a_comment_and_put_forward_again(shop):
    upload = shop.stage(FILE, actor=ANA)
    with pytest.raises(Refused, match="Say why"):
        actions.send_back(shop.services, upload, BO, " ")
    assert shop.api("POST", "/1/send_back", ANA, comment="Mine").status_code == 403
    answer = shop.api("POST", "/1/send_back", BO, comment="<b>B</b> is wrong").json
    assert (answer["status"], answer["sent_back"]) == (
        "staged",
        "bo@example.com sent it back: “<b>B</b> is wrong”",
    )
    shop.review(upload).edit_cell(3, 2, "3")
    assert not queue(shop, BO)
    assert "&lt;b&gt;B&lt;/b&gt; is wrong" in shop.client(ANA).get("/imports/uploads/1").text
    assert shop.api("POST", "/1/ask_again", ANA).json["sent_back"] is None
    assert (queue(shop, BO), shop.api("PATCH", "/1", BO).status_code) == (True, 200)


def test_a_retry_needs_the_second_person_too(shop):
    shop.sql(
        "CREATE TRIGGER no_b BEFORE INSERT ON items WHEN NEW.sku = 'B' BEGIN SELECT RAISE(ABORT, 'No'); END"
    )
    actions.accept(shop.services, upload := shop.stage(FILE, actor=ANA), BO)
    assert shop.work(upload).failed == 1
    shop.sql("DROP TRIGGER no_b")
    assert [shop.api("POST", "/1/retry", each).status_code for each in (ANA, BO)] == [403, 200]
    assert shop.work(upload).created == 2


def test_a_feeds_file_always_waits(sqlite_host, tmp_path):
    drop(tmp_path / "inbox/a.csv", FILE)
    host = with_feed(sqlite_host, tmp_path / "inbox", {"approval": True})
    assert (run_feed(host, exit_code=1), records(host)) == ([("a.csv", "staged")], 0)
    assert (command(host, "accept", "1").exit_code, records(host)) == (0, 2)
