"""A many-to-many cell is read and exported as a list is."""

from importer import Lookup, Resource
from tests.support.orders import comes_back_unchanged, exported, problems
from tests.support.real_tables import create

TABLES = (
    "CREATE TABLE tags (id $id, name VARCHAR(40) NOT NULL UNIQUE)",
    "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL UNIQUE)",
    "CREATE TABLE item_tags (item_id INTEGER NOT NULL, tag_id INTEGER NOT NULL, "
    "PRIMARY KEY (item_id, tag_id), "
    "FOREIGN KEY (item_id) REFERENCES items (id), FOREIGN KEY (tag_id) REFERENCES tags (id))",
    "INSERT INTO tags (name) VALUES ('Nuts, bolts'), ('Steel'), ('[7]'), ('\"Ace\"')",
)
LINKED = "SELECT name FROM item_tags JOIN tags ON tags.id = tag_id ORDER BY tags.id"


def mount_tags(host):
    create(host, *TABLES)
    tags = Lookup("tags", by="name", table="tags", through="item_tags", separator=",")
    host.mount(Resource("items", table="items", key=["sku"], fields=["sku", tags], modes=["upsert"]))


def test_a_name_in_quotes_keeps_its_separator_and_is_exported_in_quotes(sqlite_host):
    mount_tags(sqlite_host)
    sqlite_host.run('sku,tags\nA,"""Nuts, bolts"", Steel"\n')
    assert sqlite_host.sql(LINKED) == [("Nuts, bolts",), ("Steel",)]
    assert '"""Nuts, bolts"", Steel"' in exported(sqlite_host).decode()


def test_a_json_list_names_records_and_an_empty_one_unlinks_them(sqlite_host):
    mount_tags(sqlite_host)
    sqlite_host.run(r'[{"sku": "A", "tags": ["[7]", null, "\"Ace\""]}]')
    assert sqlite_host.sql(LINKED) == [("[7]",), ('"Ace"',)]
    assert comes_back_unchanged(sqlite_host) == 1
    sqlite_host.run("sku,tags\nA,[]\n", mode="upsert")
    assert sqlite_host.sql(LINKED) == []


def test_replacing_one_name_leaves_a_quoted_one_whole(sqlite_host):
    mount_tags(sqlite_host)
    upload = sqlite_host.stage('sku,tags\nA,"""Nuts, bolts"", Stele"\n')
    assert problems(sqlite_host, upload) == {2: ["not_found"]}
    sqlite_host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "Steel")
    sqlite_host.accept(sqlite_host.work(upload))
    assert sqlite_host.sql(LINKED) == [("Nuts, bolts",), ("Steel",)]
