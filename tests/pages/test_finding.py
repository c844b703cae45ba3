"""Searching rows and uploads, and what the lists say of approval."""

import pytest

from importer import Actor
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.uploads import actions
from tests.support.real_tables import ITEMS, mount

ANA, ZOE = Actor(1, "Ana", sees_all=True), Actor(2, "Zoë Strauß", sees_all=True)


def test_a_search_of_rows_ignores_accents_on_either_side(host):
    names = ["Zoë", "Zoe\u0308 B", "ZOE", "Zoo", "Łódź", "Strauß", "ガス"]
    upload = mount(host, ITEMS).stage("sku,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names)))

    def found(search):
        return [row.cells[1] for row in shown_rows.page(host.services, upload, Selection(search=search)).rows]

    assert found("Zoe") == found("zoë") == names[:3]
    assert found("lodz") == ["Łódź"]
    assert found("strauss") == ["Strauß"]
    assert (found("ガス"), found("カス")) == (["ガス"], [])


def test_the_dashboard_finds_an_upload_by_anyone_who_worked_on_it(host):
    upload = mount(host, ITEMS).stage("sku\nA\n", actor=ANA)
    host.stage("sku\nB\n", actor=ANA)
    actions.accept(host.services, upload, ZOE)
    for search in ("zoe", "ZOË strauss", "Strauß"):
        page = host.client(ANA).get("/imports/dashboard", query_string={"search": search}).text
        assert ('id="upload-1"' in page, 'id="upload-2"' in page) == (True, False), search


@pytest.mark.parametrize(
    ("status", "badge"), [("awaiting_approval", "Waiting for approval"), ("sent_back", "Sent back")]
)
def test_lists_say_which_uploads_wait_for_approval_or_were_sent_back(host, status, badge):
    mount(host, ITEMS, approval=True).stage("sku\nA\n", actor=ANA)
    actions.send_back(host.services, host.stage("sku\nB\n", actor=ANA), ZOE, "Wrong week.")
    assert f">{badge}</span>" in host.client(ANA).get("/imports/").text
    narrowed = host.client(ANA).get(f"/imports/dashboard?status={status}").text
    assert narrowed.count('<a id="upload-') == narrowed.count(f'warning">{badge}</span>') == 1
