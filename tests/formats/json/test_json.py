import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from importer.formats import ERROR, NUMBER, Limits, Unreadable, read_as
from importer.formats.json import scanner, tables


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ('"007"', "007"),
        ("2.50", [NUMBER, "2.50"]),
        ("12345678901234567890123", [NUMBER, "12345678901234567890123"]),
        ("0.1234567890123456789", [NUMBER, "0.1234567890123456789"]),
        ("-1.5E-7", [NUMBER, "-0.00000015"]),
        ("1e999999999", [ERROR, "#NUM!"]),
        pytest.param("9" * 5000, "9" * 5000, id="5,000 digits"),
        ("NaN", [ERROR, "#NUM!"]),
        ("false", "false"),
        (r'"\ud83d\ude00 \ud83d\u0041"', "😀 \ufffdA"),
        ('{"a":[1.10,null,"é"],"b":{}}', '{"a": [1.10, null, "é"], "b": {}}'),
    ],
)
def test_values_are_exact(cells, value, cell):
    assert cells(f'[{{"sku": {value}}}]') == {1: [cell]}


def test_a_row_is_its_position_and_a_late_key_is_a_column(read):
    layout, rows = read(
        json.dumps([{"sku": "A"}, {}, None, *[{"sku": "B"}] * 5000, {"name": "Nut", "sku": None}])
    )
    assert (layout.headers, layout.notices, read_as(layout)) == (["sku", "name"], [], "JSON")
    assert (rows[0], rows[1][0], rows[-1]) == ((1, ["A"]), 4, (5004, ["", "Nut"]))


def test_in_json_lines_a_row_is_its_line(read):
    layout, rows = read('\n{"sku": "A"}\r\n\r\n{"name": "Nut", "sku": "B"}')
    assert (layout.headers, rows) == (["sku", "name"], [(2, ["A"]), (4, ["B", "Nut"])])


@pytest.mark.parametrize("header_row", [None, 0, 2])
def test_the_keys_are_the_header_and_every_object_is_a_row(read, header_row):
    table = [["sku", "name"], ["'007", '="1"'], ["sku", "name"], ["Total", "2 rows"]]
    layout, rows = read(
        json.dumps([{"2024": a, "a@example.com": b} for a, b in table]), header_row=header_row
    )
    assert (layout.headers, layout.doubt, rows) == (
        ["2024", "a@example.com"],
        None,
        list(enumerate(table, 1)),
    )


def test_the_list_inside_an_object_is_chosen_like_a_sheet(read):
    items = [{"sku": "A", "name": "Bolt"}]
    document = {"name": "Stock", "ids": [1, 2], "links": [{"rel": "next"}], "data": {"items": items}}
    layout, rows = read(json.dumps(document))
    assert (read_as(layout), rows) == ("the list 'data.items' of a JSON file", [(1, ["A", "Bolt"])])
    assert layout.notices == ["Only 'data.items' was read, and not 'links'."]
    both = json.dumps({"may": items, "june": [{"sku": "B", "name": "Nut"}]})
    assert read(both)[0].doubt_option == "sheet"
    assert read(both, sheet="June")[1] == [(1, ["B", "Nut"])]


@pytest.mark.parametrize("text", ['[null, {"sku": "A"}]', r'[{"24\"": null}, {"24\"": "A"}]'])
def test_json_is_known_however_its_first_row_starts(cells, text):
    assert cells(text) == {2: ["A"]}


def test_one_line_is_one_row(cells):
    assert cells('{"sku": "A", "parts": [{"size": 4}]}\n') == {1: ["A", '[{"size": 4}]']}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark(cells, encoding):
    assert cells('[{"sku": "é"}]'.encode(encoding)) == {1: ["é"]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[{"sku": "A"}, {"sku": "B', "cut off"),
        ('[{"sku": "A"}, {"sku": "B"}', "cut off"),
        ('{"items": [{"sku": "A"}]', "cut off"),
        ('{"sku": "A"}\n{"sku": "B"}\n{"sku": ', "cut off"),
        ('{"sku": "A"}\n{"sku": B}\n{"sku": "C"}', "Line 2 is not valid JSON, from 'B}'"),
        ('{"sku": "A"}\n{"sku": "B"} {"sku": "C"}', "Line 2"),
        ('[{"sku": "A"},\n]', "Line 2"),
        ('[{"sku": "A"}]\n[{"sku": "B"}]', "Line 2"),
        ('[{"sku": "A"}, "B"]', "Row 2 of this JSON file is not an object"),
        ('[["sku"], ["A"]]', "Row 1 of this JSON file is not an object"),
        ('[{"sku": "A", "name": "x", "sku": "B"}]', "Row 1 has the key 'sku' twice"),
        ('{\n"error": "Sign in"\n}', "no rows"),
        ('{"items": []}', "no rows"),
        ('[{"sku": ' + "[" * 100_000, "Line 1 has lists or objects nested too deeply"),
        ('{"sku": "A"}\n{"sku": ' + '{"a": ' * 5000 + "1" + "}" * 5001, "Line 2 has .* nested too deeply"),
    ],
    ids=range(15),
)
def test_a_fault_stops_the_file_before_its_first_row(opened, text, words):
    with pytest.raises(Unreadable, match=words), opened(text):
        pass


TEXTS = st.text('a},{"]\\\né😀', min_size=1, max_size=5).map("x{}".format)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(
    records=st.lists(
        st.fixed_dictionaries(
            {"name": TEXTS | st.lists(st.fixed_dictionaries({"a": TEXTS})), "sku": st.integers()}
        ),
        min_size=1,
        max_size=8,
    ),
    form=st.sampled_from(["list", "wrapped", "lines"]),
    block=st.sampled_from([3, 17, 64, 4096]),
)
def test_any_records_come_back_wherever_the_blocks_end(cells, records, form, block):
    records = [dict(sorted(each.items())) for each in records]
    text = {
        "list": json.dumps(records, indent=1),
        "wrapped": json.dumps({"total": 12345.678, "rows": records, "more": [{"a": 1}, {"a": 2}]}),
        "lines": "\n".join(json.dumps(each, ensure_ascii=False) for each in records),
    }[form]
    with patch.object(scanner, "_BLOCK_BYTES", block):
        rows = cells(text)
    assert list(rows) == list(range(1, len(records) + 1))
    assert [
        {"name": name if name[0] == "x" else json.loads(name), "sku": int(sku[1])}
        for name, sku in rows.values()
    ] == records


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(
    values=st.lists(
        TEXTS | st.lists(st.fixed_dictionaries({"a": TEXTS}), max_size=3), min_size=3, max_size=8
    ),
    form=st.sampled_from(["[{list}]", '{{"rows": [{list}], "more": [{{}}, {{}}]}}', "{lines}"]),
    block=st.sampled_from([1, 3, 17, 4096]),
)
def test_rows_are_counted_ahead_exactly(cells, refusal, values, form, block):
    records = [json.dumps({"sku": value}) for value in values]

    def text(last):
        return form.format(list=",".join([*records, last]), lines="\n ".join([*records, last]))

    with patch.object(scanner, "_BLOCK_BYTES", block), patch.object(tables, "_ROWS_BEFORE_COUNTING", 1):
        assert len(cells(text('{"sku": 1}'), Limits(rows=len(values) + 1))) == len(values) + 1
        # Parsing would stop at this row for its syntax, before it counted.
        assert "IMPORTER_MAX_ROWS" in str(refusal(text("{not parsed}"), Limits(rows=len(values))))
