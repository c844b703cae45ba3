"""Every route in the URL map with each action refused, so that a new route cannot be left open."""

import html
import re
from dataclasses import replace
from itertools import product

import pytest
import sqlalchemy as sa

from importer import Actor, Bundle, Lookup, Resource
from importer.resources.permissions import ACTIONS
from importer.uploads import actions
from importer.uploads import queries as upload_queries
from tests.support.routes import readable, requests_for
from tests.support.workbooks import workbook

MANAGER = Actor(
    "mo", "Mo", sees_all=True, roles=ACTIONS
)  # each role is named after the action that it allows
FILE = """badge,name,team,site_id,salary
B1,New name,,1,
B2,Two,Marketing Z,,
77123,Short,,,
B3,Three,,x,
B4,Wolfgang Amadeus Mozart Z,,,
B5,,,,10
"""
STORED = "Zq|0077123|765,?432"
# What each action guards, by endpoint. The moves, such as pause, are in the test.
GUARDED = {
    "upload": "send api_create columns choose_columns api_reading edit_cell leave_out fix_group choose "
    "take_back choose_encoding choose_similar run_feed",
    "accept": "accept api_accept send_back api_send_back",
    "undo": "preview_undo",
    "delete": "delete api_delete",
    "records": "records export record_history api_record_history",
    "export": "export",
    "reveal": "",
    "profiles": "profiles profile save_profile forget_profile",
}
READABLE = "index dashboard resource upload details errors rows_csv missing api_index api_show api_rows"


def without(*refused):
    return Actor("vi", "Vi", sees_all=True, roles=set(ACTIONS) - set(refused))


@pytest.fixture
def mounted(sqlite_host, staff_on):
    """The manager's uploads, in each state that offers other actions, are `mounted.uploads`."""
    host = staff_on(sqlite_host, similar=["name"], can={action: [action] for action in ACTIONS})

    host.sql(
        "INSERT INTO people (badge, name, salary, active) VALUES ('B5', 'Zq', 765432, TRUE), "
        "('M', 'Wolfgang Amadeus Mozart Zq', NULL, TRUE)"
    )

    def stage(content=FILE, **options):
        return host.stage(content, actor=MANAGER, **options)

    def stopped(upload, status, step=None):
        with host.services.write_transaction() as connection:
            upload_queries.change(connection, upload.id, status=status, failed_step=step, message="Stopped.")
        return upload

    staged, paused = stage(sync=True, reading={"save_profile": "Weekly"}), stage()
    (bad_site,) = [group for group in staged.tally.groups if group.field == "site_id"]
    host.review(staged).fix_group(bad_site.id, "leave_out")  # so that there is a fix to take back
    actions.accept(host.services, paused, MANAGER, allow_invalid=True)
    host.uploads = {
        "staged": staged,
        "paused": stopped(paused, "paused"),
        "mapping": stage("who,what\nB1,x\n", channel="page"),
        "failed reading": stopped(stage(), "failed", "staging"),
        "processed": host.accept(stage(FILE.replace("77123", "B6"), sync=True)),
        "failed import": stopped(host.accept(stage("badge\nB8\n")), "failed", "import"),
        "failed undo": stopped(host.accept(stage("badge\nB9\n")), "failed", "undo"),
    }
    return host


def state(host):
    tables = ("importer_uploads", "importer_history", "importer_mappings", "importer_feeds", "people")
    return [host.sql(f"SELECT * FROM {table}") for table in tables]


def walk(host, actor, upload, *, only=lambda method: True):
    """Yield each route's name, method, path and response. A route with no upload comes with the first."""
    client = host.client(actor)
    for rule, method, path in requests_for(host.app, upload.id):
        is_repeat = "upload_id" not in rule.arguments and upload is not host.uploads["staged"]
        if only(method) and not is_repeat and not path.endswith("/stream"):  # it sends what /live does
            form = {"resource_type": "people"} if rule.endpoint == "importer.api_create" else None
            name = path.rpartition("/")[2] if "name" in rule.arguments else rule.endpoint.partition(".")[2]
            yield name, method, path, client.open(path, method=method, data=form)


def test_a_view_that_does_not_say_what_it_needs_is_refused(mounted, monkeypatch):
    views = mounted.app.view_functions
    walked = {rule.endpoint for rule, _, _ in requests_for(mounted.app)}
    assert [endpoint for endpoint in walked if not hasattr(views[endpoint], "check_permission")] == []
    monkeypatch.setitem(views, "importer.dashboard", lambda: "Open to all")
    response = mounted.client(MANAGER).get("/imports/dashboard")
    assert response.status_code == 503
    assert "Mark it with @needs" in response.text


def test_with_every_action_refused_nothing_changes_and_no_stored_value_shows(mounted):
    before = state(mounted)
    for upload in mounted.uploads.values():
        for name, method, path, response in walk(mounted, without(*ACTIONS), upload):
            assert not re.search(STORED, readable(response)), path
            if method != "GET" and name != "confirm_changes":  # which only notes what one has read
                assert response.status_code == 403, path
            elif name in READABLE.split() and upload.total:
                assert response.status_code == 200, path
    assert state(mounted) == before
    for viewer, sees in ((MANAGER, True), (without("records"), False)):
        review = mounted.client(viewer).get(f"/imports/uploads/{mounted.uploads['staged'].id}?tab=all").text
        for stored in (
            "Zq old name",
            "Zq missing",
            "Marketing Zq",
            "Zq site",
            "0077123",
            "Mozart Zq",
            "765,?432",
        ):
            assert bool(re.search(stored, review)) == sees, stored
    assert "Check the spelling, or create it first." in review
    in_german = mounted.client(MANAGER).get("/imports/uploads/1", headers={"Accept-Language": "de"}).text
    assert ("Marketing Zq" in in_german, "Did you mean" in in_german) == (True, False)


def test_someone_who_may_do_all_but_see_records_sees_none(mounted):
    for upload in mounted.uploads.values():
        for _, _, path, response in walk(mounted, without("records"), upload, only="GET".__eq__):
            assert not re.search(STORED, readable(response)), path
    undo = f"/imports/uploads/{mounted.uploads['processed'].id}/undo"
    assert "Zq missing" in mounted.client(MANAGER).get(undo).text


def test_a_refused_action_closes_its_routes_and_hides_its_buttons(mounted, monkeypatch):
    """Writes are stopped after the guard, so that each upload stays as it is for the next request."""
    for rule, method, _ in requests_for(mounted.app):
        if method != "GET":

            def allowed(**arguments):
                return "Allowed"

            allowed.check_permission = mounted.app.view_functions[rule.endpoint].check_permission
            monkeypatch.setitem(mounted.app.view_functions, rule.endpoint, allowed)
    listed = {name for names in (*GUARDED.values(), READABLE) for name in names.split()}
    refused = {action: set() for action in ACTIONS}
    for action, (status, upload) in product(ACTIONS, mounted.uploads.items()):
        is_accepted = status in ("paused", "processed", "failed import", "failed undo")
        moves = {"pause": "accept", "resume": "accept", "undo": "undo", "ask_again": "upload"}
        moves["cancel"] = "accept" if is_accepted else "either upload or accept"
        moves["retry"] = "undo" if status == "failed undo" else "accept" if is_accepted else "upload"
        answers = list(walk(mounted, without(action), upload))
        for name, _, path, response in answers:
            if name in moves or name in listed:
                is_guarded = moves.get(name) == action or name in GUARDED[action].split()
                assert (response.status_code == 403) == is_guarded, (action, status, path)
        refused[action] |= {
            (method, path) for _, method, path, response in answers if response.status_code == 403
        }
        for _, _, path, response in answers:
            if response.status_code == 200 and response.mimetype == "text/html":
                assert not refused[action] & offered_by(response.text), (action, status, path)


def offered_by(page):
    """Return the method and path of each link on a page, and of each form that has a button."""
    offered = {("GET", link) for link in re.findall(r'<a [^>]*href="([^"?#]+)', page)}
    for attributes, inside in re.findall(r"<form([^>]*)>(.*?)</form>", page, re.DOTALL):
        form_id = re.search(r' id="([^"]+)"', attributes)
        has_button = "<button" in inside or (
            form_id and re.search(rf'<button (?![^>]*formaction)[^>]*form="{form_id[1]}"', page)
        )
        if has_button and 'method="post"' in attributes:
            offered.add(("POST", html.unescape(re.search(r' action="([^"?]+)', attributes)[1])))
    return offered


def test_one_parts_refusals_close_a_bundle_through_every_parts_routes(sqlite_host):
    host = sqlite_host
    for name, *more in (["teams"], ["people", sa.Column("team_id", sa.ForeignKey("teams.id"))]):
        texts = (sa.Column(column, sa.Text) for column in ("code", "name"))
        host.db.Table(name, sa.Column("id", sa.Integer, primary_key=True), *texts, *more)
    shared, only_by_role = {"key": "code", "modes": "upsert"}, {action: [action] for action in ACTIONS}
    host.app.config["WTF_CSRF_ENABLED"] = False
    host.mount(
        Bundle("both", parts={"Teams": "teams", "People": "people"}),
        Resource("teams", table="teams", fields=["code", "name"], **shared),
        Resource(
            "people",
            table="people",
            fields=["code", "name", Lookup("team", by="name", create=True)],
            can=only_by_role,
            **shared,
        ),
    )
    host.sql("INSERT INTO teams (code, name) VALUES ('T0', 'Marketing Zq')")
    host.sql("INSERT INTO people (code, name) VALUES ('P1', 'Zq old name')")
    people = [["code", "name", "team"], ["P1", "New", "Marketing Z"]]
    book = workbook(Teams=[["code", "name"], ["T1", "Sales"]], People=people)
    host.stage(book, resource="both", actor=MANAGER)
    host.run(book, resource="both", actor=MANAGER)
    before, client = state(host), host.client(without(*ACTIONS))
    ids = [upload_id for (upload_id,) in host.sql("SELECT id FROM importer_uploads")]
    assert "Zq old name" in "".join(host.client(MANAGER).get(f"/imports/uploads/{id}").text for id in ids)
    for upload_id in ids:
        for rule, method, path in requests_for(host.app, upload_id, "both"):
            if "feed_name" not in rule.arguments and not path.endswith("/stream"):
                response = client.open(path, method=method, data={"resource_type": "both"})
                assert "Zq" not in readable(response), path
                assert method == "GET" or response.status_code == 403 or path.endswith("/changes"), path
                if method == "GET" and response.mimetype == "text/html":
                    assert not [offer for offer in offered_by(response.text) if offer[0] == "POST"], path
    assert state(host) == before


def test_a_customers_staff_are_not_shown_the_machinery(sqlite_host, staff_on, monkeypatch):
    host = staff_on(sqlite_host, scope={})
    state = replace(host.services.listener.state(), runner="rq", reachable=False)
    monkeypatch.setattr(host.services.listener, "state", lambda: state)
    machinery = {"/dashboard": "Redis", "/uploads/{done}/details": "Chunks", "/uploads/{waiting}": "Redis"}
    for actor in (Actor("op", "Op"), Actor("cu", "Cu", tenant="acme", sees_all=True)):
        ids = {"done": host.run("badge\nB7\n", actor=actor).id, "waiting": host.receive(FILE, actor=actor).id}
        host.sql("UPDATE importer_uploads SET moved_at = '2020-01-01 00:00:00'")
        for path, word in machinery.items():
            page = host.client(actor).get("/imports" + path.format(**ids)).text
            assert (word in page) == (actor.tenant is None), path
            assert actor.tenant is None or not re.search("Redis|Chunks|Passes|Workers", page), path
    assert "It is held up." in page
