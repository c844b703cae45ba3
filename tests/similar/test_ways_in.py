"""Near-duplicates through the API, the command line, a feed and a bundle."""

import json

from importer import Actor, Bundle, Lookup, Resource
from importer.uploads import queries as upload_queries
from tests.support.feeds import command, drop, run_feed, with_feed
from tests.support.real_tables import ITEMS, create, mount, reflected
from tests.support.workbooks import workbook

ACME = "INSERT INTO items (sku, name, stock) VALUES ('A', 'Acme Anvils Ltd', 1)"
FILE = "sku,name,stock\nB,ACME Anvils,5\nC,Brass Bolts,6\nD,Brass Boltz,7\n"
STOCK = "SELECT sku, stock FROM items ORDER BY sku"


def test_the_api_lists_and_settles_pairs_and_hides_records_from_a_clerk(sqlite_host):
    clerk, boss = Actor("cy", "Cy"), Actor("bo", "Bo", sees_all=True, roles=["boss"])
    host = mount(sqlite_host, ITEMS, ACME, similar=["name"], can={"records": ["boss"], "profiles": ["boss"]})
    upload = host.stage(FILE, mode="upsert", actor=clerk)
    path = f"/{upload.id}/similar"
    first = host.api("GET", f"{path}?limit=1", boss).json
    assert first["items"][0]["other_values"]["name"] == "Acme Anvils Ltd"
    assert first["next"].endswith("after=2")

    urls = [f"/api/bulk_uploads/{upload.id}{end}" for end in ("", "/similar", "/rows", "/errors.csv")]
    for url in [*urls, f"/uploads/{upload.id}"]:
        answer = host.client(clerk).get(f"/imports{url}")
        assert answer.status_code == 200
        assert "Anvils Ltd" not in answer.text, url

    assert host.api("POST", path, clerk, numbers=[2], choice="same", remember=True).status_code == 403
    assert host.api("POST", path, clerk, numbers=[3], choice="same").status_code == 422
    assert host.api("POST", path, clerk, numbers=[2, 4], choice="new").json["counts"]["valid"] == 3


def test_a_feed_waits_until_the_command_settles_its_pairs_and_then_remembers(sqlite_host, tmp_path):
    host = with_feed(sqlite_host, tmp_path / "in" / "*.csv", {"similar": ["name"]})
    host.sql(ACME)
    drop(tmp_path / "in" / "1.csv", FILE, age=120)
    assert run_feed(host, exit_code=1) == [("1.csv", "staged")]
    assert "  A | Acme Anvils Ltd | 1" in command(host, "similar", "1").stdout.splitlines()
    assert command(host, "similar", "1", "--same", "3").exit_code == 1

    settled = command(host, "similar", "1", "--same", "2", "--new", "4", "--remember", "--json")
    assert [pair["choice"] for pair in json.loads(settled.stdout)] == ["same", "new"]
    assert command(host, "accept", "1").exit_code == 0
    drop(tmp_path / "in" / "2.csv", FILE.replace(",5", ",50"))
    assert run_feed(host) == [("2.csv", "processed")]
    assert host.sql(STOCK) == [("A", 50), ("C", 6), ("D", 7)]


def test_in_a_bundle_other_parts_follow_the_record_that_was_chosen(sqlite_host):
    host, shared = sqlite_host, {"source_id": True, "modes": ["upsert"]}
    create(
        host, ITEMS, ACME, "CREATE TABLE notes (id $id, body TEXT, item_id INTEGER NOT NULL REFERENCES items)"
    )
    items, notes = reflected(host, "items"), reflected(host, "notes")
    host.mount(
        Bundle("shop", parts={"Items": "items", "Notes": "notes"}),
        Resource("items", table=items, fields=["sku", "name"], similar=["name"], **shared),
        Resource("notes", table=notes, fields=["body", Lookup("item", by="source_id")], **shared),
    )
    sheets = {
        "Items": [["Id", "sku", "name"], ["x", "A", "Acme Anvils"]],
        "Notes": [["Id", "body", "item"], [1, "Hi", "x"]],
    }
    bundle = host.stage(workbook(**sheets), resource="shop")
    assert bundle.counts["invalid"] == 2

    (part_id,) = host.sql("SELECT id FROM importer_uploads WHERE resource = 'items'")[0]
    host.review(upload_queries.find(host.services.connection, part_id)).choose_similar([2], "same")
    host.accept(host.work(bundle))
    assert host.sql("SELECT name, body FROM items JOIN notes ON item_id = items.id") == [
        ("Acme Anvils", "Hi")
    ]
