"""What depends on a row's stored record: `max_change`, a transform's `stored`, and a check's."""

from decimal import Decimal
from unittest.mock import patch

import pytest

from importer import Inferred, Number, SetupError
from importer.pipeline.recheck import Recheck
from importer.resources.quoting import unquoted
from tests.support.orders import LINES, ORDERS, mount_orders, outcomes, problems
from tests.support.real_tables import mount

TABLE = (
    "CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9), "
    "price NUMERIC(9, 2), cost NUMERIC(9, 2), margin NUMERIC(9, 2))"
)
THREE = "INSERT INTO items (sku, price, cost) VALUES ('A', 10, 7), ('B', 10, 7), ('C', 10, 7)"


def mount_prices(host, *statements, price=(), **options):
    fields = ["sku", "name", Inferred("price", **dict(price)), "cost"]
    return mount(host, TABLE, THREE, *statements, fields=fields, modes=["upsert"], **options)


def column(host, name):
    return [value and Decimal(str(value)) for (value,) in host.sql(f"SELECT {name} FROM items ORDER BY sku")]


def test_a_move_beyond_max_change_is_invalid_until_it_is_kept(host):
    more = "INSERT INTO items (sku, price) VALUES ('D', 0), ('E', NULL), ('F', -10), ('G', 10)"
    mount_prices(host, more, price={"max_change": 0.3})
    file = "sku,price\nA,13\nB,13.01\nC,6.99\nD,1\nE,900\nF,-7\nG,\nH,900\n"
    upload = host.stage(file)
    assert problems(host, upload) == {3: ["max_change"], 4: ["max_change"], 5: ["max_change"]}
    (group,) = [group for group in upload.tally.groups if group.value == "13.01"]
    assert group.message.startswith("The change from 10.00 to 13.01 is more than 30%.")
    assert "10" not in unquoted(group.message)

    host.review(upload).fix_group(group.id, "keep")
    host.sql("UPDATE items SET price = 1 WHERE sku = 'A'")
    assert outcomes(host, host.accept(host.work(upload)))[:3] == ["failed", "updated", "failed"]
    assert column(host, "price")[:3] == [1, Decimal("13.01"), 10]
    assert host.run(file, reading={"keep": ["price=max_change"]}).counts["invalid"] == 0


def test_max_change_quotes_no_sensitive_value_and_binds_a_transforms_result(sqlite_host):
    host = mount_prices(
        sqlite_host,
        price={"max_change": 0.5, "sensitive": True},
        transform=lambda values, context: values | {"price": values["cost"] * 2},
    )
    (group,) = host.stage("sku,cost\nA,7\nB,8\n").tally.groups
    assert (group.first, group.count) == (3, 1)
    assert group.message.startswith("This changes the stored value by more than 50%.")


def test_max_change_guards_a_parents_field(sqlite_host):
    host = mount_orders(
        sqlite_host,
        *(ORDERS, LINES, "INSERT INTO orders (number, customer, paid) VALUES ('N1', 'Ann', 100)"),
        lookup={"fields": ["customer", Inferred("paid", max_change=0.1)]},
    )
    assert problems(host, host.stage("order,order.paid,sku\nN1,111,A\n", mode="upsert")) == {
        2: ["max_change"]
    }


def test_a_max_change_that_cannot_work_is_refused(sqlite_host):
    with pytest.raises(SetupError, match="0 or more"):
        Number("price", max_change=-1)
    with pytest.raises(SetupError, match="no stored value"):
        mount(sqlite_host, TABLE, fields=["sku", Number("x", virtual=True, max_change=1)]).stage("sku\nA\n")


def with_margin(values, context, stored):
    known = (stored or {}) | {name: value for name, value in values.items() if value is not None}
    return values | {"sku": values["sku"].upper(), "margin": known["price"] - known.get("cost", 0)}


def test_a_transform_computes_from_the_record_as_review_saw_it_or_writes_nothing(host, bulk):
    upload = mount_prices(host, transform=with_margin, bulk=bulk).stage("sku,price\na,14\nB,14\nC,14\nD,14\n")
    host.sql("UPDATE items SET cost = 8 WHERE sku = 'B'")
    host.sql("UPDATE items SET name = 'Cog' WHERE sku = 'C'")
    done = host.accept(upload)
    assert outcomes(host, done) == ["updated", "failed", "updated", "created"]
    assert "someone else edited" in host.rows(done)[3].problems[0].message
    assert column(host, "margin") == [7, None, 7, 14]


def test_a_record_that_changes_between_the_transform_and_the_lock_fails_its_row(sqlite_host):
    host = mount_prices(sqlite_host, transform=with_margin)
    upload, convert = host.stage("sku,price\nA,14\nB,14\n"), Recheck.__init__

    def convert_and_be_overtaken(*arguments):
        convert(*arguments)
        host.sql("UPDATE items SET cost = 8 WHERE sku = 'A'")

    with patch.object(Recheck, "__init__", convert_and_be_overtaken):
        assert outcomes(host, host.accept(upload)) == ["failed", "updated"]


def test_a_transforms_own_third_parameter_keeps_its_default(sqlite_host):
    host = mount_prices(sqlite_host, transform=lambda values, context, rate=2: values | {"price": 5 * rate})
    assert host.run("sku\nZ\n").created == 1
    assert column(host, "price")[-1] == 10


def test_a_check_sees_the_stored_record_and_is_asked_again_if_that_changes(host):
    seen = []

    def check(rows, context):
        for row in rows:
            seen.append(row.stored)
            if row.stored and row["price"] < row.stored["cost"]:
                row.reject("Below cost.")

    upload = mount_prices(host, check=check).stage("sku,price\nA,6\nB,8\nC,8\nD,1\n")
    assert (seen[0], seen[3]) == ({"sku": "A", "name": None, "price": 10, "cost": 7}, None)
    host.sql("UPDATE items SET cost = 9 WHERE sku = 'B'")
    host.sql("UPDATE items SET cost = 8 WHERE sku = 'C'")
    done = host.accept(upload)
    assert outcomes(host, done) == ["failed", "failed", "updated", "created"]
    assert host.rows(done)[3].problems[0].message == "Below cost."
