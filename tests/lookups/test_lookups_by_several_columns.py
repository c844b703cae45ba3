import pytest

from importer import Lookup
from tests.support.orders import comes_back_unchanged, mount_related, problems
from tests.support.real_tables import BY_TENANT, EAST, WEST, reasons

HEADER = "sku,category.dept,category.name\n"
ITEMS = "SELECT sku, dept, name FROM items LEFT JOIN categories ON categories.id = category_id ORDER BY sku"


@pytest.fixture
def shop(host, bulk):
    def mount(create=False, **options):
        return mount_related(
            host,
            "CREATE TABLE categories (id $id, tenant VARCHAR(9), dept VARCHAR(9), name VARCHAR(9) NOT NULL)",
            "CREATE TABLE items (id $id, tenant VARCHAR(9), sku VARCHAR(9), category_id INTEGER, "
            "FOREIGN KEY (category_id) REFERENCES categories (id))",
            "INSERT INTO categories (tenant, dept, name) VALUES ('east', 'Men', 'Shoes'), "
            "('east', 'Women', 'Shoes'), ('east', NULL, 'Gifts'), ('east', 'Été', 'Hats'), "
            "('west', 'Kids', 'Toys')",
            table="items",
            bulk=bulk,
            fields=["sku", Lookup("category", by=["dept", "name"], create=create)],
            **{"key": ["sku"], "scope": BY_TENANT} | options,
        )

    return mount


def test_all_the_columns_name_the_record_and_the_suggestion_goes_to_the_cell_at_fault(shop):
    host = shop()
    rows = "A,women,SHOES\nB,,Gifts\nC,ÉTÉ,hats\nD,,\nE,Wmen,Shoes\nF,Men,Shoos\nG,Kids,Toys\n"
    upload = host.stage(HEADER + rows, actor=EAST)
    found = {
        n: (row.problems[0].field, row.problems[0].suggestion)
        for n, row in host.rows(upload, "invalid").items()
    }
    assert found == {6: ("category.dept", "Women"), 7: ("category", "Shoes"), 8: ("category", "")}
    assert reasons(host, upload)[7] == "There is no category 'Men, Shoos'. Did you mean Men, Shoes?"
    group = next(each for each in upload.tally.groups if each.first == 6)
    host.review(upload).fix_group(group.id, "replace", group.suggestion)
    host.accept(host.services.load_upload(upload.id))
    assert host.sql(ITEMS) == [
        *[("A", "Women", "Shoes"), ("B", None, "Gifts"), ("C", "Été", "Hats")],
        *[("D", None, None), ("E", "Women", "Shoes")],
    ]
    assert comes_back_unchanged(host, actor=EAST) == 5
    upload = host.stage(HEADER + "A,Men,Shoes\n", actor=EAST, mode="update")
    assert host.rows(upload)[2].changes == {"category": ("Women, Shoes", "Men, Shoes")}


def test_missing_ones_are_made_once_in_the_scope_and_undone(shop):
    host = shop(create=True, key=["category", "sku"], chunk_size=2)
    rows = "A,Men,Shoes\nB,Men,Hats\nC,MEN,hats\nb,men,shoes\nD,Men,\nE,Far too long,Hats\nA,men,shoes\n"
    upload = host.run(HEADER + rows, actor=WEST)
    assert [problems(host, upload)[n][-1] for n in (2, 6, 7, 8)] == [
        "will_create",
        "required",
        "too_long",
        "repeats",
    ]
    made = "SELECT tenant, dept, name FROM categories WHERE id > 5 ORDER BY name"
    assert (upload.created, host.sql(made)) == (4, [("west", "Men", "Hats"), ("west", "Men", "Shoes")])
    host.undo(upload)
    assert host.sql(made) == []


def test_a_file_needs_every_column_of_the_name_and_a_flag_may_give_one(shop):
    host = shop()
    assert [each.field for each in host.stage("sku,category\nA,Shoes\n", actor=EAST).questions] == [
        "category.dept"
    ]
    host.run(
        "sku,Kind\nA,Shoes\n",
        actor=EAST,
        reading={"map": ["Kind=category.name"], "fixed": ["category.dept=Men"]},
    )
    assert host.sql(ITEMS) == [("A", "Men", "Shoes")]


def test_a_fixed_part_alone_names_nothing(shop):
    host = shop(create=True)
    host.run("sku,category\nA,\n", actor=EAST, reading={"fixed": ["category.dept=Men"]})
    assert host.sql(ITEMS) == [("A", None, None)]
