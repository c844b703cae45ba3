"""A tenant is refused, with the cure, wherever a declaration does not say whose records they may reach."""

import pytest
import sqlalchemy as sa

from importer import Actor, Integer, Lookup, Resource, SetupError
from importer.testing import import_rows
from tests.support.real_tables import BY_TENANT, EAST, ITEMS, create, mount, reflected

SHELVES = "CREATE TABLE shelves (id $id, name VARCHAR(20), status INTEGER)"
OWNED_SHELVES = SHELVES.replace("status INTEGER", "tenant VARCHAR(9)")
SHELVED = (
    "CREATE TABLE items (id $id, tenant VARCHAR(9), status INTEGER, sku VARCHAR(20) UNIQUE,"
    " shelf_id INTEGER REFERENCES shelves (id))",
    "INSERT INTO shelves (id, name) VALUES (1, 'Top')",
)
FIELDS = ["sku", Lookup("shelf", by="name")]
TENANT_ONE = Actor("ana", "Ana", 1)


@pytest.mark.parametrize("path", ["", "/records", "/export.csv", "/export.xlsx"])
def test_no_page_of_an_unscoped_resource_opens_for_a_tenant(sqlite_host, path):
    host = mount(sqlite_host, ITEMS, "INSERT INTO items (sku) VALUES ('SECRET')")
    answer = host.client(EAST).get(f"/imports/resources/items{path}")
    assert answer.status_code == 503
    assert "scope = {}" in answer.text
    assert "SECRET" not in answer.text


def test_a_program_cannot_import_into_an_unscoped_resource_for_a_tenant(sqlite_host):
    host = mount(sqlite_host, ITEMS)
    with pytest.raises(SetupError, match=r"scope = \{\}"):
        import_rows("items", [{"sku": "A"}], actor=EAST)
    with pytest.raises(SetupError, match=r"scope = \{\}"):
        host.receive("sku\nA\n", actor=EAST)
    assert host.sql("SELECT count(*) FROM importer_uploads") == [(0,)]


def test_an_empty_scope_shares_the_records(sqlite_host):
    host = mount(sqlite_host, ITEMS, "INSERT INTO items (sku) VALUES ('A')", scope={})
    assert host.run("sku,stock\nA,1\n", mode="update", actor=EAST).updated == 1


def test_an_upload_that_waits_from_before_can_be_read_but_not_accepted(sqlite_host):
    host = mount(sqlite_host, ITEMS, scope={})
    upload = host.stage("sku\nA\n", actor=EAST)
    host.services.resources["items"].scope = None
    assert host.api("GET", f"/{upload.id}", actor=EAST).json["status"] == "staged"
    with pytest.raises(SetupError, match=r"scope = \{\}"):
        host.accept(upload)


def test_a_handlers_lookup_needs_a_scope_for_a_tenant(sqlite_host):
    create(sqlite_host, SHELVES)
    shelf = Lookup("shelf", by="name", table=reflected(sqlite_host, "shelves"))
    host = sqlite_host.mount(Resource("notes", handler=print, fields=[shelf]))
    with pytest.raises(SetupError, match="Give the lookup a scope"):
        host.receive("shelf\nTop\n", actor=EAST)


def test_a_lookup_that_lacks_the_tenants_column_is_refused_at_start(sqlite_host):
    with pytest.raises(SetupError, match=r"shelves lacks its columns.*scope = {}"):
        mount(sqlite_host, SHELVES, *SHELVED, fields=FIELDS, scope=BY_TENANT)


@pytest.mark.parametrize(
    "scope",
    [
        lambda c: lambda context: {"tenant": context.tenant},
        lambda c: lambda context: (c.tenant == context.tenant) & c.status.is_(None),
        lambda c: lambda context: (c.tenant == context.tenant) & (c.status == 1),
        lambda c: lambda context: sa.text("tenant = :tenant").bindparams(tenant=context.tenant),
        lambda c: BY_TENANT | {"status": lambda context: context.params["status"]},
    ],
    ids=["dict", "filter", "the same number", "text", "only a parameter is inherited"],
)
def test_a_lookup_that_would_inherit_all_but_the_tenant_is_refused(sqlite_host, scope):
    host = mount(sqlite_host, SHELVES, *SHELVED, fields=FIELDS, filter=scope, params=[Integer("status")])
    with pytest.raises(SetupError, match="Give the lookup a scope of its own"):
        host.receive("sku,shelf\nA,Top\n", actor=TENANT_ONE, params={"status": "1"})


def test_a_lookup_that_inherits_the_tenant_may_lack_the_rest(sqlite_host):
    host = mount(
        *(sqlite_host, OWNED_SHELVES, *SHELVED, "UPDATE shelves SET tenant = '1'"),
        fields=FIELDS,
        filter=lambda c: lambda context: (c.tenant == str(context.tenant)) & (c.status == 1),
        defaults={"tenant": "1", "status": 1},
    )
    assert host.run("sku,shelf\nA,Top\n", actor=TENANT_ONE).created == 1


def test_a_lookup_with_an_empty_scope_is_shared(sqlite_host):
    fields = ["sku", Lookup("shelf", by="name", scope={})]
    host = mount(sqlite_host, SHELVES, *SHELVED, fields=fields, scope=BY_TENANT)
    assert host.run("sku,shelf\nA,Top\n", actor=EAST).created == 1
