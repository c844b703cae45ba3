"""Review names the record that a plain foreign key's id points to."""

import re

import pytest

from tests.support.real_tables import BY_TENANT, EAST, mount

TABLES = (
    "CREATE TABLE shelves (id $id, tenant VARCHAR(9), name VARCHAR(20))",
    "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9) UNIQUE, shelf_id INTEGER,"
    " FOREIGN KEY (shelf_id) REFERENCES shelves (id))",
    "INSERT INTO shelves VALUES (1, 'east', 'Top'), (2, 'west', 'Secret'), (3, NULL, '<All>')",
    "INSERT INTO items (tenant, sku, shelf_id) VALUES ('east', 'A', 3)",
)
FILE = "sku,shelf_id\nA,1\nB,2\nC,3\nD,9\nE,\nF,x\n"


def names_in_review(host, **actor):
    upload = host.stage(FILE, mode="upsert", **actor)
    page = host.client(**actor).get(f"/imports/uploads/{upload.id}?tab=all")
    assert page.status_code == 200
    return re.findall("Refers to “(.*?)”", page.text)


def test_new_and_changed_rows_name_their_records(host):
    mount(host, *TABLES, fields=["sku", "shelf_id"])
    assert names_in_review(host) == ["Top", "Secret", "&lt;All&gt;"]


@pytest.mark.parametrize(("column", "names"), [("Title", 3), ("password", 0)])
def test_only_a_column_that_is_called_like_a_name_is_shown(sqlite_host, column, names):
    mount(sqlite_host, TABLES[0].replace("name", column), *TABLES[1:], fields=["sku", "shelf_id"])
    assert len(names_in_review(sqlite_host)) == names


def test_another_tenants_record_is_not_named(sqlite_host):
    mount(sqlite_host, *TABLES, fields=["sku", "shelf_id"], scope=BY_TENANT)
    assert names_in_review(sqlite_host, actor=EAST) == ["Top", "&lt;All&gt;"]


@pytest.mark.parametrize("scope", [BY_TENANT, {}], ids=["by tenant", "shared"])
def test_no_record_is_named_where_its_tenant_cannot_be_told(sqlite_host, scope):
    mount(
        sqlite_host,
        TABLES[0].replace("tenant", "owner"),
        *TABLES[1:],
        fields=["sku", "shelf_id"],
        scope=scope,
    )
    assert names_in_review(sqlite_host, actor=EAST) == []


def test_no_record_is_named_where_records_are_hidden(sqlite_host):
    mount(sqlite_host, *TABLES, fields=["sku", "shelf_id"], show_records=False)
    assert names_in_review(sqlite_host) == []


def test_a_name_that_the_database_user_may_not_read_is_left_out(ordinary_host):
    ordinary_host.admin(TABLES[0].replace("$id", "SERIAL PRIMARY KEY"), TABLES[2])
    ordinary_host.admin("GRANT SELECT (id), REFERENCES ON shelves TO ordinary")
    mount(ordinary_host, TABLES[1], fields=["sku", "shelf_id"])
    assert names_in_review(ordinary_host) == []
