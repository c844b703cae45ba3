import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from importer import Choice, Date, Integer, List, Number, Text
from importer.text import UNSTORABLE, tidy
from tests.support.orders import comes_back_unchanged, mount_related, problems
from tests.support.real_tables import only_on


@pytest.mark.parametrize(
    ("field", "cell", "value"),
    [
        (List("x"), " red,green , ,blue, ", ["red", "green", "blue"]),
        (List("x"), '"Berg, Ana", 5" nail, "say ""hi"""', ["Berg, Ana", '5" nail', 'say "hi"']),
        (List("x"), '["a, b", 7, null]', ["a, b", "7", None]),
        (List("x"), "[draft], [old]", ["[draft]", "[old]"]),
        (List("x"), "[]", []),
        (List("x", separator="\n"), "one\ntwo, three", ["one", "two, three"]),
        (List("x", separator=" "), 'a "b c"  d', ["a", "b c", "d"]),
        (List("x", separator="||"), "a|b || c", ["a|b", "c"]),
        (List("x", of=Number), "1.500, 2", [Decimal("1.5"), 2]),
        (List("x", of=Integer), ["n", "38"], [38]),
        (List("x", of=Choice("y", ["s", "m"], translate={"small": "s"})), "Small, M", ["s", "m"]),
        (Text("x", translate={"In stock": "live", "n/a": ""}), " IN STOCK ", "live"),
        (Integer("x", translate={"n/a": ""}), "N/A", None),
    ],
)
def test_a_cell_as_people_type_it(field, cell, value):
    assert field.convert([cell]) == ([value], {})


@pytest.mark.parametrize(
    ("field", "cell", "code", "value"),
    [
        (List("x", of=Integer), "38, big", "number", "big"),
        (List("x", of=Date), "2024-01-02, 03/04/2024", "ambiguous", "03/04/2024"),
        (List("x", of=Text("y", max_length=2)), "ab, abc", "too_long", "abc"),
        (List("x", of=Number), "1,200.50, 3", "list", "1,200.50, 3"),
        (List("x"), ", ,", "empty_list", ", ,"),
        (List("x"), "{a,b}", "list", "{a,b}"),
        (List("x"), '[["a"]]', "list", '[["a"]]'),
    ],
)
def test_a_problem_names_the_item(field, cell, code, value):
    (problem,) = field.convert([cell])[1].values()
    assert (problem.field, problem.code, problem.value) == ("x", code, value)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.text('ab ,;|"[]{}\n1', min_size=1), max_size=4),
    st.sampled_from([",", ";", " ", "\n", "||", ", "]),
)
def test_any_list_is_read_back_from_its_text(items, separator):
    items = [text for each in items if (text := tidy(each)) and not UNSTORABLE.search(text)]
    field = List("x", separator=separator)
    assert field.convert([field.format(items)]) == ([items], {})


def test_into_json_with_one_decimal_mark_for_the_column_and_a_fix_for_one_item(host, bulk):
    mount_related(
        host,
        "CREATE TABLE items (id $id, sku VARCHAR(9), sizes JSON)",
        table="items",
        bulk=bulk,
        key=["sku"],
        fields=["sku", List("sizes", of=Number, separator=";")],
    )
    upload = host.stage("sku|sizes\nA|1,500; 2\nB|2,5; big\nC|\n")
    host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "9")
    created = host.accept(host.services.load_upload(upload.id))

    def sizes():
        return [
            text and json.loads(text)
            for (text,) in host.sql("SELECT CAST(sizes AS TEXT) FROM items ORDER BY sku")
        ]

    assert sizes() == [[1.5, 2], [2.5, 9], None]
    assert comes_back_unchanged(host) == 3
    updated = host.run("sku|sizes\nA|2; 1,5\n", mode="update")
    assert host.rows(updated)[2].changes == {"sizes": ("1.5; 2", "2; 1.5")}
    host.undo(updated)
    assert (sizes()[0], host.undo(created).deleted) == ([1.5, 2], 3)


@only_on("postgresql")
def test_array_columns_are_inferred_and_each_item_is_held_to_the_columns_type(host, bulk):
    mount_related(
        host,
        "CREATE TYPE mood AS ENUM ('good', 'bad')",
        "CREATE TABLE items (id $id, sku TEXT, tags VARCHAR(5)[], sizes SMALLINT[], days DATE[], "
        "prices NUMERIC(5, 2)[], moods mood[])",
        table="items",
        bulk=bulk,
        key=["sku"],
        fields=["sku", "tags", "sizes", "days", "prices", "moods"],
    )
    header = "sku;tags;sizes;days;prices;moods\n"
    created = host.run(
        header + "A;a, NULL;1, 2;2024-01-31;1.5;Good\nB;too long;99999;never;1.555;sad\nC;;;;;\n"
    )
    assert problems(host, created) == {3: ["too_long", "out_of_range", "date", "too_precise", "choice"]}
    stored = "SELECT tags, sizes, days, prices, CAST(moods AS TEXT) FROM items WHERE sku = 'A'"
    first = [(["a", "NULL"], [1, 2], [date(2024, 1, 31)], [Decimal("1.50")], "{good}")]
    assert host.sql(stored) == first
    host.sql("""INSERT INTO items (sku, tags, sizes) VALUES ('D', '{"a,b", NULL, "{"}', '{}')""")
    assert comes_back_unchanged(host) == 3
    updated = host.run(header + "A;b;3;2025-01-31;2;bad, good\n", mode="update")
    assert host.sql(stored)[0][-1] == "{bad,good}"
    assert (host.undo(updated).restored, host.sql(stored)) == (1, first)
    assert host.undo(created).deleted == 2


@pytest.mark.parametrize("cell", ['[1, "x", 3]', '1, "x", 3', "1,x,3"])
def test_one_item_is_replaced_or_cleared_however_the_list_is_spelt(cell):
    field = List("x", of=Integer)
    assert (field.replacing(cell, "x", "2"), field.replacing(cell, "x", "")) == ("1, 2, 3", "1, 3")
