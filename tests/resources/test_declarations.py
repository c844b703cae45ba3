import pytest

from importer import Inferred, Integer, List, Lookup, Missing, Resource, SetupError, Text
from importer.standalone.toml import read_resources
from tests.support.orders import LINES, ORDERS, mount_related
from tests.support.real_tables import create

TABLES = (
    ORDERS,
    LINES.replace("quantity INTEGER,", "quantity INTEGER, custom JSON, gift_id INTEGER REFERENCES orders,"),
)


def order(**options):
    return Lookup("order", **{"by": "number", "create": True, "fields": ["customer"]} | options)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        (
            lambda: [order(fields=["custmer"])],
            "in lookup 'order', fields names 'custmer'.*Did you mean 'customer'",
        ),
        (lambda: [order(fields=["note"])], "orders requires customer.*Add it to the lookup's fields"),
        (lambda: [order(fields=["number", "customer"])], "'number' in both by and fields"),
        (lambda: [order(fields=["customer", "customer"])], "lists 'customer' twice"),
        (lambda: [order(fields=())], "also needs customer.*list it in the lookup's fields"),
        (lambda: [order(by=["number", "nte"])], "Did you mean 'note'"),
        (lambda: [order(separator=",")], "has a separator, so it takes one column"),
        (lambda: [order(into="custom")], "Remove its into"),
        (lambda: [order(), Lookup("gift", by="number", fields=["note"])], "A row has one parent"),
        (lambda: [order(), Text("x", into="custm")], "Did you mean 'custom'"),
        (lambda: [order(), Text("x", into="quantity")], "not a JSON column"),
        (lambda: [order(), Text("x", into="custom"), "custom"], "other fields go into it"),
        (lambda: [order(), Text("x", into="custom", virtual=True)], "Keep one"),
        (lambda: [order(), List("quantity")], "declared as List, but its column holds integer"),
        (lambda: [order(), List("custom", of="integer")], "of is 'integer'. Give a Field"),
    ],
)
def test_a_mistake_is_named_at_start_with_its_cure(sqlite_host, fields, said):
    with pytest.raises(SetupError, match=said):
        mount_related(sqlite_host, *TABLES, table="order_lines", key=["sku"], fields=["sku", *fields()])


def test_a_key_needs_a_column(sqlite_host):
    fields = [order(), "sku", Integer("x", into="custom")]
    with pytest.raises(SetupError, match="key names 'x', which has no column"):
        mount_related(sqlite_host, *TABLES, table="order_lines", key=["x"], fields=fields)


def test_a_handler_has_no_column_to_put_a_field_into(sqlite_host):
    with pytest.raises(SetupError, match="Remove into"):
        sqlite_host.mount(Resource("x", handler=print, fields=[Inferred("x", into="custom")]))


def test_toml_says_all_that_is_plain_data(sqlite_host, tmp_path):
    (path := tmp_path / "resources.toml").write_text("""
        [order_lines]
        fields = ["order", "sku", "sizes", "grades", "state", "comment"]
        field.sizes = { type = "list", of = "integer", separator = ";", into = "custom" }
        field.grades = { type = "list", of = { type = "choice", choices = ["a", "b"] }, into = "custom" }
        field.state = { into = "custom", translate = { "In stock" = "live" } }
        field.comment = { virtual = true, max_length = 3 }
        [order_lines.field.order]
        type = "lookup"
        by = ["note", "number"]
        create = true
        plural = "bookings"
        fields = ["customer"]
        field.customer = { type = "email", aliases = ["Buyer"] }
    """)
    create(sqlite_host, *TABLES)
    host = sqlite_host.mount(*read_resources(path))
    file = "order.note,order.number,Buyer,sku,sizes,grades,state,comment\nx,N1,A@X.com,A,1;2,B,in stock,ok\n"
    upload = host.stage(file + "x,N2,b@x.com,A,,,,ok\nx,N3,c@x.com,A,,,,too long\n")
    assert "Import 2 bookings with 2 lines" in host.client().get(f"/imports/uploads/{upload.id}").text
    host.accept(upload)
    assert host.sql("SELECT note, customer, custom FROM orders JOIN order_lines ON order_id = orders.id")[
        0
    ] == (
        *("x", "a@x.com"),
        '{"grades": ["b"], "sizes": [1, 2], "state": "live"}',
    )


def test_a_custom_field_cannot_have_the_name_of_a_column_that_a_sync_writes(sqlite_host):
    fields, missing = [order(), "sku", Text("quantity", into="custom")], Missing({"quantity": 0})
    with pytest.raises(SetupError, match="another field has that name"):
        mount_related(sqlite_host, *TABLES, table="order_lines", key=["sku"], fields=fields, missing=missing)
