"""A command says what to do next, or why it did less than it was asked to."""

from importer import Bundle, Missing, Resource
from tests.support.feeds import command, drop, skus
from tests.support.real_tables import BY_TENANT, ITEMS, create, mount
from tests.support.workbooks import workbook


def test_a_missing_tenant_names_the_flag(sqlite_host, tmp_path):
    table = "CREATE TABLE items (id $id, tenant TEXT NOT NULL, sku TEXT, name TEXT, stock INTEGER)"
    mount(sqlite_host, table, scope=BY_TENANT)
    drop(tmp_path / "file.csv", skus("A"))
    refused = command(sqlite_host, "run", "items", str(tmp_path / "file.csv"))
    assert (refused.exit_code, "--tenant" in refused.stderr) == (1, True)


def test_undo_says_why_each_record_was_kept(sqlite_host):
    host = mount(sqlite_host, ITEMS, missing=Missing({"stock": 0}, max_share=1))
    host.run(skus("AB"))
    sync = host.run(skus("BC"), sync=True)
    host.sql("UPDATE items SET stock = 5")
    lines = command(host, "undo", str(sync.id)).stdout.splitlines()
    (reason,) = (row.kept_because for row in host.rows(sync, "kept").values())
    assert lines[-3] == f"Row 3 is kept. {reason}"
    assert lines[-2] == "A is not brought back. Edited since the import: Stock."

    many = host.run(skus("DEFGHIJKLMNO"))
    host.sql("UPDATE items SET stock = 6")
    lines = command(host, "undo", str(many.id)).stdout.splitlines()
    assert sum(line.startswith("Row ") for line in lines) == 10
    assert lines[-2].startswith("2 more kept.")


def test_the_undo_of_a_bundle_names_the_part_of_a_kept_record(sqlite_host):
    create(host := sqlite_host, ITEMS)
    items = Resource("items", table="items", fields=["sku", "stock"])
    host.mount(Bundle("all", parts={"Items": "items"}), items)
    bundle = host.run(workbook(Items=[["sku", "stock"], ["A", 1]]), resource="all")
    host.sql("UPDATE items SET stock = 5")
    assert command(host, "undo", str(bundle.id)).stdout.splitlines()[-2].startswith("Items: Row 2 is kept. ")
