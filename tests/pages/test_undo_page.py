"""The Undo page names what it will keep, restore and bring back."""

import re

from importer import Missing, Resource
from importer.i18n.messages import Message
from tests.support.real_tables import create

TABLE = "CREATE TABLE items (id $id, sku VARCHAR(20) UNIQUE, stock INTEGER, note VARCHAR(20), gone INTEGER)"
STORED = "INSERT INTO items (sku, stock) VALUES ('Apple', 1), ('Bean', 1), ('Carrot', 1), ('Date', 1)"


def synced(host, **options):
    """Apple and Bean are updated, and Carrot and Date retired. Somebody then edits Apple and Date."""
    create(host, TABLE, STORED)
    declared = {"key": ["sku"], "fields": ["sku", "stock"], "modes": ["upsert"]}
    host.mount(
        Resource("items", table="items", missing=Missing({"gone": 1}, max_share=1), **declared, **options)
    )
    upload = host.run("sku,stock\nApple,2\nBean,2\n", sync=True)
    host.sql("UPDATE items SET note = 'secret' WHERE sku = 'Apple'")
    host.sql("UPDATE items SET gone = NULL WHERE sku = 'Date'")
    return f"/imports/uploads/{upload.id}", upload


def table(page, name):
    return re.search(f'id="{name}".*?</table>', page, re.DOTALL)[0]


def test_it_names_the_records_edited_in_other_fields_and_those_that_it_brings_back(sqlite_host):
    address, _ = synced(sqlite_host)
    page = sqlite_host.client().get(f"{address}/undo").text
    edited = table(page, "to-be-edited")
    assert "Apple" in edited and "Edited since the import: Note." in edited and "Bean" not in edited
    assert "Carrot" in table(page, "to-be-brought-back")
    assert "Date" in table(page, "missing-list")
    assert "stay retired" not in page


def test_an_undo_that_kept_a_record_is_offered_again(sqlite_host):
    address, upload = synced(sqlite_host)
    sqlite_host.undo(upload)
    client = sqlite_host.client()
    assert "Undo what was kept…" in client.get(address).text
    assert "Still retired" not in client.get(f"{address}/missing").text
    page = client.get(f"{address}/undo").text
    assert "Date" in page and "Carrot" not in page
    assert sqlite_host.api("POST", f"/{upload.id}/undo").json["status"] == "undoing"


def test_no_stored_value_shows_where_records_may_not_be_shown(sqlite_host):
    address, upload = synced(sqlite_host, show_records=False)
    client = sqlite_host.client()
    listed = sqlite_host.api("GET", f"/{upload.id}/missing")
    shown = client.get(f"{address}/undo").text + client.get(f"{address}/missing").text + listed.text
    assert len(listed.json) == 2 and "Edited since the import: Gone." in shown
    assert not re.search("Carrot|Date<|secret", shown)


def test_a_referring_table_is_named_in_the_readers_language(sqlite_host):
    notes = "CREATE TABLE shop_notes (id $id, item_id INTEGER, FOREIGN KEY (item_id) REFERENCES items (id))"
    create(sqlite_host, TABLE, notes)
    sqlite_host.mount(
        Resource("items", table="items", fields=["sku"]),
        Resource("notes", table="shop_notes", fields=["item_id"], label=Message("Products")),
    )
    upload = sqlite_host.run("sku\nApple\n", resource="items")
    sqlite_host.sql("INSERT INTO shop_notes (item_id) VALUES (1)")
    page = sqlite_host.client().get(f"/imports/uploads/{upload.id}/undo", headers={"Accept-Language": "de"})
    assert "Produkte" in table(page.text, "to-be-kept")
