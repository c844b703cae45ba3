"""Orders and their lines, as tables written in SQL."""

import re

from importer import Lookup, Resource
from tests.support.real_tables import create, reflected

ORDERS = (
    "CREATE TABLE orders (id $id, number VARCHAR(9) NOT NULL UNIQUE, customer VARCHAR(40) NOT NULL, "
    "note VARCHAR(40), paid INTEGER)"
)
LINES = (
    "CREATE TABLE order_lines (id $id, order_id INTEGER NOT NULL, sku VARCHAR(9) NOT NULL, quantity INTEGER, "
    "UNIQUE (order_id, sku), FOREIGN KEY (order_id) REFERENCES orders (id))"
)
HEADER = "order,order.customer,sku,quantity\n"
JOINED = (
    "SELECT number, customer, sku, quantity FROM orders LEFT JOIN order_lines ON order_id = orders.id "
    "ORDER BY number, sku"
)


def mount_related(host, *statements, table, bulk=True, **options):
    """Through the ORM, each table that has a primary key gets a model."""
    create(
        host, *(re.sub(r"\$id( AUTOINCREMENT)?", r"\g<0> NOT NULL", statement) for statement in statements)
    )
    found = reflected(host, table)
    for other in list(host.db.metadata.tables.values()):
        reflected(host, other.name)
    host.models = {
        name: type(name.title(), (host.db.Model,), {"__table__": table})
        for name, table in host.db.metadata.tables.items()
        if table.primary_key.columns and not bulk
    }
    target = {"table": found} if bulk else {"model": host.models[table]}
    return host.mount(Resource(table, **{"modes": ["create", "update", "upsert"]} | target | options))


def mount_orders(host, *statements, lookup=(), **options):
    order = Lookup("order", **{"by": "number", "create": True, "fields": ["customer", "note"]} | dict(lookup))
    usual = {"key": ["order", "sku"], "fields": [order, "sku", "quantity"], "chunk_size": 2}
    return mount_related(host, *(statements or (ORDERS, LINES)), table="order_lines", **usual | options)


def problems(host, upload):
    """The codes of each row that has any."""
    return {
        n: [problem.code for problem in row.problems] for n, row in host.rows(upload).items() if row.problems
    }


def outcomes(host, upload):
    return [row.outcome for row in host.rows(upload).values()]


def exported(host, actor=None, suffix="csv"):
    client, resource = host.client(*[actor] * bool(actor)), next(iter(host.services.resources))
    response = client.get(f"/imports/resources/{resource}/export.{suffix}")
    assert response.status_code == 200
    return response.data


def comes_back_unchanged(host, **options):
    """How many rows each kind of export has, all of which are unchanged."""
    found = set()
    for suffix in ("csv", "xlsx"):
        upload = host.stage(exported(host, options.get("actor"), suffix), mode="upsert", **options)
        assert (upload.status, problems(host, upload), upload.mapping.unknown) == ("staged", {}, [])
        assert host.accept(upload).unchanged == upload.total
        found.add(upload.total)
    (count,) = found
    return count
