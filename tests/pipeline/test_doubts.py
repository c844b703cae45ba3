"""A value that is probably not what was meant is never stored until somebody keeps it."""

import datetime as dt
import io

import openpyxl
import pytest
import sqlalchemy as sa

from importer import Boolean, Doubtful, Integer, Json, List, Number, Resource, Text
from importer.errors import Refused
from importer.review import error_report
from tests.support.orders import problems
from tests.support.real_tables import create, mount, only_on
from tests.support.values import problem_of, value_of

ITEMS = (
    "CREATE TABLE items (id $id, sku VARCHAR(20) NOT NULL UNIQUE, code VARCHAR(40), price NUMERIC(9, 2), "
    "born DATE, sizes JSON, fragile BOOLEAN)"
)


@pytest.fixture
def items(sqlite_host):
    def mounted(*declared, **options):
        fields = {name: name for name in ("sku", "code", "price", "born", "fragile")}
        fields |= {field.name: field for field in declared}
        return mount(sqlite_host, ITEMS, fields=list(fields.values()), **options)

    return mounted


def book(header, *cells):
    """Build a workbook with a sku and one more column. A cell is a value, or a value and its format."""
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["sku", header])
    for number, cell in enumerate(cells, 2):
        value, shown = cell if isinstance(cell, tuple) else (cell, None)
        workbook.active.append([f"S{number}", value])
        if shown:
            workbook.active.cell(number, 2).number_format = shown
    workbook.save(file)
    return file.getvalue()


def column(header, *cells):
    return f"sku,{header}\n" + "".join(f'S{number},"{cell}"\n' for number, cell in enumerate(cells, 2))


def stored(host, name):
    return [value for (value,) in host.sql(f"SELECT {name} FROM items ORDER BY id")]


def keep(host, upload, value):
    group = next(each for each in upload.tally.groups if each.value == value)
    host.review(upload).fix_group(group.id, "keep")
    return host.work(upload)


def test_a_rounded_barcode_does_not_overwrite_the_whole_one(items):
    host = items()
    host.run(column("code", "4006381333931"))
    upload = host.run(column("code", "4.00638E+12"), mode="upsert")
    assert problems(host, upload) == {2: ["lost_digits"]}
    assert stored(host, "code") == ["4006381333931"]


def test_keeping_one_value_in_review_imports_only_that_value(items):
    host = items()
    upload = keep(host, host.stage(column("code", "4.00638E+12", "5.1E+12", "4.00638E+12")), "4.00638E+12")
    host.accept(upload)
    assert stored(host, "code") == ["4.00638E+12", "4.00638E+12"]


def test_keeping_the_rest_of_many_values_is_one_action(items):
    host = items()
    upload = host.stage(column("code", "9E+12", "9E+12", *(f"4.{digits}E+12" for digits in range(11, 23))))
    assert host.accept(keep(host, upload, None)).created == 12


def test_taking_a_keep_back_also_blocks_a_row_that_was_given_the_value_later(items):
    host = items()
    upload = keep(host, host.stage(column("code", "4.00638E+12", "17")), "4.00638E+12")
    host.review(upload).edit_cell(3, 1, "4.00638E+12")
    host.review(upload).take_back(upload.fixes[0].revision)
    assert host.work(upload).counts["invalid"] == 2


def test_a_value_that_is_simply_wrong_cannot_be_kept(items):
    host = items()
    with pytest.raises(Refused, match="cannot be done"):
        keep(host, host.stage(column("price", "many")), "many")


@pytest.mark.parametrize(
    ("option", "created"), [("lost_digits", 2), ("code=lost_digits", 1), ("lost_zeros", 0)]
)
def test_a_script_keeps_a_doubt_in_every_field_or_in_one(items, option, created):
    upload = items().run("sku,code\nA,4.00638E+12\n4.00638E+12,B\n", reading={"keep": [option]})
    assert upload.created == created


@pytest.mark.parametrize(
    ("field", "cell"),
    [
        (Text("x"), "4,00638E+12"),
        (Text("x"), "4.006381333931e+12"),
        (Text("x"), "1.23E+05"),
        (Text("x"), "4.00638E+012"),
        (Text("x"), "+4.47911E+11"),
        (Number("x"), "4.00638E+12"),
        (Number("x").fit(sa.Column("x", sa.Numeric()), "postgresql"), "4.1E+12"),
        (Text("x"), ["number", "12345678901234500000"]),
        (Integer("x"), ["number", "1234567890123450000"]),
        (Number("x", scale=0), "4.00638E+12"),
        (List("x"), "4006381333931, 4.00638E+12"),
    ],
)
def test_a_damaged_code_is_noticed_in_any_field_that_could_hold_one(field, cell):
    assert field.convert([cell])[1][0].code == "lost_digits"


def test_ordinary_codes_and_measurements_raise_no_doubt():
    assert Text("x").convert(["12E34", "2E10", "E+11", "1.5E3"])[1] == {}
    assert value_of(Number("x"), "6.022E+23") == 6022 * 10**20
    assert Number("x").convert(["3.5E+12", "4.00638e+12", "1.23456E+25"])[1] == {}


def test_a_validators_warning_does_not_hide_a_doubt(items):
    def unusual(_):
        raise Doubtful("Unusual.")

    host = items(Text("code", validators=[unusual]))
    host.run(column("code", "4.00638E+12", "17"))
    assert stored(host, "code") == ["17"]


MARCH_4 = dt.date(2025, 3, 4)


@pytest.mark.parametrize(
    ("cells", "doubtful"),
    [
        (["13-14", MARCH_4, MARCH_4], [3, 4]),
        ([MARCH_4, "XL"], [2]),
        ([(MARCH_4, "d-mmm"), (MARCH_4, "mmm-yy")], [2, 3]),
        ([MARCH_4, MARCH_4, "unknown", "2025-04-01"], []),
    ],
)
def test_a_date_in_a_text_column_is_doubted_unless_the_column_holds_dates(items, cells, doubtful):
    host = items()
    assert problems(host, host.stage(book("code", *cells))) == {row: ["date_in_text"] for row in doubtful}


@pytest.mark.parametrize(
    ("cells", "doubtful"),
    [
        (["TP53", "2-Sep", "1-Mar"], [3, 4]),
        (["XL", "Mar-01"], [3]),
        (["13-14", "04. Mrz", "06-mai"], [3, 4]),
        (["Jan-24", "Feb-24", "unknown"], []),
        (["A-1", "MAR-01", "2-set", "6-Pin", "Box-12"], []),
    ],
)
def test_a_code_that_was_saved_as_a_date_in_a_text_file_is_doubted(items, cells, doubtful):
    host = items()
    assert problems(host, host.stage(column("code", *cells))) == {row: ["date_in_text"] for row in doubtful}


def test_a_date_is_doubted_when_the_codes_come_in_a_later_batch_and_in_its_corrections(items, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)
    host = items()
    upload = host.run(column("code", "2-Sep", "1-Mar", *["TP53"] * 50))
    assert set(stored(host, "code")) == {"TP53"}
    report = b"".join(error_report.as_csv(host.services, upload)).replace(b"S3,1-Mar", b"S3,")
    assert problems(host, host.stage(report, parent_id=upload.id)) == {2: ["date_in_text"]}


def test_a_date_among_codes_is_doubted_again_if_the_corrections_leave_it(host):
    mount(host, ITEMS, fields=["sku", "code"])
    upload = host.run(book("code", "13-14", MARCH_4, dt.date(2025, 5, 6)))
    report = b"".join(error_report.as_csv(host.services, upload)).replace(b"S4,2025-05-06", b"S4,5-6")
    host.run(report, parent_id=upload.id)
    assert stored(host, "code") == ["13-14", "5-6"]


def test_one_barcode_cannot_replace_all_those_that_were_rounded_alike(items):
    host = items()
    upload = host.stage(column("code", "4.00638E+12", "4.00638E+12"))
    with pytest.raises(Refused, match="cannot be done"):
        host.review(upload).fix_group(upload.tally.groups[0].id, "replace", "4006381333931")


@pytest.mark.parametrize(
    ("cells", "doubtful"),
    [
        (["¥900", "$7", "$8", "9"], [2]),
        (["$7", "8 €"], [2, 3]),
        (["$7", "$8", "US$9", "CAD 10"], [4, 5]),
        (["$7", "8 USD", "US$ 9", "10"], []),
        (["7 €", "EUR 8", "9 euros"], []),
    ],
)
def test_a_column_must_not_mix_currencies(items, cells, doubtful):
    host = items()
    assert problems(host, host.stage(column("price", *cells))) == {
        row: ["mixed_currency"] for row in doubtful
    }


def test_currencies_are_compared_across_batches(items, monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)
    host = items()
    host.run(column("price", "¥900", "¥800", *["$7"] * 50))
    assert set(stored(host, "price")) == {7}


def test_a_currency_that_only_a_format_shows_counts_and_is_in_the_error_report(items):
    host = items()
    upload = host.run(book("price", (7, '"$"0.00'), "$8", (900, "[$¥-411]0")))
    assert stored(host, "price") == [7, 8]
    report = b"".join(error_report.as_csv(host.services, upload))
    assert report.decode().endswith("S4,900 ¥\r\n")
    assert problems(host, host.stage(report, parent_id=upload.id)) == {2: ["mixed_currency"]}


def test_a_field_with_a_currency_refuses_any_other(items):
    host = items(Number("price", currency="EUR"))
    upload = host.run(column("price", "7 €", "$8", "$9", "10"))
    assert problems(host, upload) == {3: ["currency"], 4: ["currency"]}
    assert stored(host, "price") == [7, 10]
    assert value_of(Number("x", currency="XOF"), "500 XOF") == 500
    assert problem_of(Number("x"), "$7 €").code == "number"


@pytest.mark.parametrize(("percent", "value"), [("points", 19), ("fraction", 0.19)])
def test_a_workbooks_percentage_is_read_like_a_typed_one(items, percent, value):
    host = items(Number("price", percent=percent))
    host.run(book("price", (0.19, "0%"), "19%"))
    assert stored(host, "price") == [value, value]


def test_a_workbooks_percentage_waits_when_the_field_does_not_say_what_it_means(items):
    host = items()
    upload = host.stage(book("price", (0.19, "0%"), (0.07, "0%")))
    assert problems(host, upload) == {2: ["percent_format"], 3: ["percent_format"]}
    host.accept(keep(host, upload, ""))
    assert stored(host, "price") == [0.19, 0.07]


@pytest.mark.parametrize(
    ("answer", "years"), [("past", ["1949", "1985", "2012"]), ("future", ["2049", "2085", "2012"])]
)
def test_a_two_digit_year_far_ahead_is_a_question(items, answer, years):
    host, file = items(), column("born", "15/06/49", "20/03/85", "20/03/12")
    (question,) = host.stage(file).questions
    assert question.option == "two_digit_years"
    assert "'15/06/49' in row 2 could be in 1949 or in 2049" in question.message
    host.run(file, reading={"two_digit_years": answer})
    assert [day[:4] for day in stored(host, "born")] == years


def test_a_two_digit_year_that_comes_first_is_asked_about_too(items):
    upload = items().stage(column("born", "49/06/15"), reading={"date_order": ["ymd"]})
    assert [question.option for question in upload.questions] == ["two_digit_years"]


def test_a_two_digit_year_far_ahead_that_is_typed_in_review_is_a_doubt(items):
    host = items()
    upload = host.stage(column("born", "20/03/85", "31/01/28"))
    assert problems(host, upload) == {}
    host.review(upload).edit_cell(2, 1, "15/06/49")
    assert problems(host, upload) == {2: ["two_digit_year"]}


def test_a_dumps_null_mark_and_the_chosen_words_are_blank_in_every_column(items):
    host = items()
    host.run("sku,code,price\nA,\\N,\\N\nB,NULL, NULL\nC,Null,1\n", reading={"null": ["NULL"]})
    assert stored(host, "code") == [None, None, "Null"]
    assert stored(host, "price") == [None, None, 1]


def test_checked_is_yes(items):
    host = items()
    host.run(column("fragile", "Checked", "unchecked"))
    assert stored(host, "fragile") == [True, False]


def test_a_cell_that_splits_in_two_ways_waits_until_it_is_kept(items):
    host = items()
    upload = host.stage("both\nA 1\nB C 2\n", reading={"split": ["both={sku} {code}"]})
    assert problems(host, upload) == {3: ["split_in_doubt"]}
    assert upload.counts["invalid"] == 1
    host.accept(keep(host, upload, "B C 2"))
    assert stored(host, "code") == ["1", "C 2"]


def test_a_thousands_mark_is_not_taken_for_a_lists_separator():
    assert problem_of(List("x", of=Integer), "1,050").code == "list"
    assert value_of(List("x", of=Integer), "100,200") == [100, 200]


@pytest.mark.parametrize("cell", ['{"a": 1, "a": 2}', "[0.12345678901234567]", "[1e-400]"])
def test_json_that_would_lose_something_is_refused(cell):
    assert problem_of(Json("x"), cell).code == "json"


@only_on("postgresql", "mysql")
def test_decimals_that_only_the_declared_column_has_are_not_rounded_away(host):
    create(host, "CREATE TABLE items (id $id, sku VARCHAR(20), price NUMERIC(9, 2))")
    columns = [sa.Column("sku", sa.String(20)), sa.Column("price", sa.Numeric(12, 4))]
    table = sa.Table("items", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *columns)
    host.mount(Resource("items", table=table, fields=["sku", "price"]))
    assert problems(host, host.stage(column("price", "1.25", "1.2567"))) == {3: ["too_precise"]}


@only_on("postgresql", "mysql")
def test_a_declared_column_that_is_finer_in_kind_loses_nothing_either(host):
    single = "REAL" if host.db.engine.dialect.name == "postgresql" else "FLOAT"
    create(host, f"CREATE TABLE items (id $id, sku VARCHAR(20), ratio {single}, seen DATE)")
    columns = [sa.Column("sku", sa.String(20)), sa.Column("ratio", sa.Double), sa.Column("seen", sa.DateTime)]
    table = sa.Table("items", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), *columns)
    host.mount(Resource("items", table=table, fields=["sku", "ratio", "seen"]))
    upload = host.stage("sku,ratio,seen\nA,1.25,2024-01-31\nB,12345678.91,\nC,,2024-01-31 09:30\n")
    assert problems(host, upload) == {3: ["too_precise"], 4: ["time_lost"]}


@only_on("mysql")
def test_a_year_column_takes_only_years_that_it_stores_as_written(host):
    mount(host, "CREATE TABLE items (id $id, sku VARCHAR(20), built YEAR)", fields=["sku", "built"])
    upload = host.run(column("built", "1948", "48", "1900", "2156"))
    assert problems(host, upload) == {row: ["out_of_range"] for row in (3, 4, 5)}
    assert stored(host, "built") == [1948]


def test_a_validator_that_returns_false_refuses_the_value():
    assert problem_of(Integer("x", validators=[lambda count: count > 0]), "0").code == "invalid"
    assert value_of(Boolean("x", validators=[lambda flag: flag]), "no") is False


def test_a_translation_to_none_is_a_blank():
    assert Text("x", translate={"n/a": None}).convert(["N/A"]) == ([None], {})
