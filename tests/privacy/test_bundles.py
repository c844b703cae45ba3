"""A bundle's one file, and its parts' rows, are scrubbed and erased together."""

from importer import Actor, Text
from importer.uploads import queries as upload_queries
from tests.bundles.test_bundles import SIZES, book, mount
from tests.support.markers import holding

COMPANIES = [
    ["Id", "Name", "Note"],
    [3, "Mark Anvils", "mark note"],
    [1, "Mark Bolts", None],
    [2, "Mark Cogs", None],
]
FILES = "SELECT DISTINCT upload_id FROM importer_file_parts"


def test_a_sensitive_part_takes_the_file_with_it(sqlite_host):
    host = mount(sqlite_host, companies={"fields": [Text("name", sensitive=True)]})
    bundle = host.run(book(Companies=COMPANIES))
    assert (host.sql(SIZES), host.sql(FILES), holding(host, "mark ")) == ([(3, 3, 2)], [], {})
    (entry,) = host.client().get("/imports/api/records/contacts/1/history").json
    assert (
        host.client().get(f"/imports/uploads/{entry['upload_id']}?row=2", follow_redirects=True).status_code
        == 200
    )
    host.undo(bundle)
    assert host.sql(SIZES) == [(0, 0, 0)]


def test_a_colleague_cannot_read_a_sensitive_sheet_through_another_part(sqlite_host):
    host = mount(sqlite_host, companies={"fields": [Text("name", sensitive=True)]})
    bundle = host.stage(book(Companies=COMPANIES))
    *_, last = upload_queries.parts_of(host.services.connection, bundle.id)
    for actor, status in ((bundle.actor, 200), (Actor("bo", "Bo", sees_all=True), 403)):
        assert host.client(actor).get(f"/imports/uploads/{last.id}/columns").status_code == status


def test_a_part_that_was_staged_before_another_failed_is_scrubbed(sqlite_host):
    host = mount(sqlite_host, companies={"fields": [Text("name", sensitive=True)]})
    deals = [["Title", "Contact"], *[["First", 1]] * 3000, ["x" * 30_000] * 2]
    object.__setattr__(host.services.settings.limits, "cell_characters", 1000)
    bundle = host.stage(book(Companies=COMPANIES, Deals=deals))
    statuses = [part.status for part in upload_queries.parts_of(host.services.connection, bundle.id)]
    assert (bundle.status, statuses[0]) == ("failed", "staged")
    assert (host.sql(FILES), holding(host, "mark ")) == ([], {})


def test_a_row_is_erased_from_an_imported_bundle_and_from_one_in_review(sqlite_host):
    host = mount(sqlite_host)
    imported = host.run(book(Companies=COMPANIES))
    waiting = host.stage(book(Companies=[*COMPANIES, [4, "Dies", None]]))
    assert host.importer.erase("mark cogs", yes=True)["rows"] == 2
    assert (host.sql(FILES), holding(host, "mark cogs")) == ([], {})
    current = host.services.load_upload(waiting.id)
    assert (current.status, current.revision > waiting.revision) == ("staged", True)
    assert host.undo(host.accept(current, allow_invalid=False)).deleted == 1
    assert (host.undo(imported).kept, host.sql(SIZES)) == (1, [(1, 0, 0)])
