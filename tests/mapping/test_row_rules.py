"""Row rules filter and unpivot a file's rows, and a profile carries them to the next file."""

import io
import random
import re

import openpyxl
import pytest

from importer import Missing, Refused
from importer.review import error_report
from importer.uploads.summary import summary
from tests.support.feeds import command
from tests.support.host import counts
from tests.support.many_workers import stage_on_many_workers
from tests.support.real_tables import ITEMS, mount, reasons

PRICES = "CREATE TABLE prices (id $id, sku TEXT NOT NULL, currency TEXT NOT NULL, amount NUMERIC(7, 2))"
UNPIVOT = {"unpivot": "EUR,USD=currency:amount"}


@pytest.fixture
def prices(sqlite_host):
    return mount(
        sqlite_host, PRICES, table="prices", key=["sku", "currency"], fields=["sku", "currency", "amount"]
    )


def stored_prices(host):
    return [
        " ".join(map(str, row)) for row in host.sql("SELECT sku, currency, amount FROM prices ORDER BY 1, 2")
    ]


def workbook(*rows, hidden=()):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save(out)
    return out.getvalue()


def test_other_rows_are_left_out_unchecked_and_counted_by_rule(host):
    mount(host, ITEMS)
    file = "sku,stock,Status,Region\nA,1, ACTIVE ,EU\nB,2,New,EU\nA,bad,Ended,EU\nD,bad,Active,US\nE,5,,EU\n"
    upload = host.stage(file, reading={"only": ["status=Active", "status=new", "Region=EU"]})
    assert summary(host.services, upload, "api")["rules"]["left_out"] == [
        {"reason": "Status is not 'Active' or 'new'.", "count": 2},
        {"reason": "Region is not 'EU'.", "count": 1},
    ]
    assert (list(host.rows(upload, "left_out")), host.rows(upload, "report"), upload.notices) == (
        [4, 5, 6],
        {},
        [],
    )
    host.review(upload).edit_cell(6, 2, "New")
    host.review(upload).edit_cell(3, 3, "US")
    upload = host.accept(host.services.load_upload(upload.id))
    assert counts(upload) == {"total": 5, "valid": 5, "created": 2, "skipped": 3}
    assert list(host.rows(upload, "outcome:skipped")) == [3, 4, 5]
    assert host.sql("SELECT sku FROM items ORDER BY 1") == [("A",), ("E",)]


def test_a_row_that_a_rule_cannot_read_is_invalid_so_that_a_sync_does_not_take_its_record(sqlite_host):
    stored = "INSERT INTO items (sku) VALUES ('A'), ('B')"
    host = mount(sqlite_host, ITEMS, stored, missing=Missing(delete=True, max_share=1))
    shifted = "sku,name,Status\nA,Anvil,Active\nB,Bolt, large,Active\nC,Cog,Active\n"
    error = workbook(["sku", "Status"], ["A", "Active"], ["B", "#N/A"])
    for file in (shifted, error):
        upload = host.stage(file, sync=True, reading={"only": "Status=Active"})
        assert (list(reasons(host, upload)), upload.missing) == ([3], 0)


def test_rows_that_are_left_out_do_not_decide_how_a_column_is_read(prices):
    file = "sku;currency;amount\nA;EUR;1,5\nB;USD;$2.5\nC;USD;$3.5\nD;EUR;1,25\n"
    prices.run(file, reading={"only": "currency=EUR"})
    assert stored_prices(prices) == ["A EUR 1.5", "D EUR 1.25"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_unpivoted_files_report_names_its_own_cells_and_can_be_uploaded_again(prices, suffix):
    file = "sku,EUR,USD\nA,10,12\nB,,\nC,5,lots\nsku,EUR,USD\nD,few,n/a\nA,11,\n"
    upload = prices.run(file, reading=UNPIVOT | {"null": "n/a"})
    assert stored_prices(prices) == ["A EUR 10", "A USD 12", "C EUR 5"]
    assert upload.tally.left_out_by == {"blank": 2}
    assert [row.problems[0].message for row in prices.rows(upload, "duplicate").values()] == [
        "Repeats row 2."
    ]
    report = b"".join(error_report.as_csv(prices.services, upload)).decode("utf-8-sig").splitlines()
    assert [line[:10] + line[-7:] for line in (report[1], report[3])] == [
        "4,invalid,C,,lots",
        "6,invalid,,D,few,",
    ]
    assert "Column USD: 'lots'" in report[1]
    mended = "\n".join(report).replace(",lots", ",7").replace(",few,", ",8,9")
    if suffix == "xlsx":
        error_report.as_xlsx(prices.services, upload, out := io.BytesIO())
        rows = openpyxl.load_workbook(out).active.iter_rows(values_only=True)
        mended = workbook(*([{"lots": 7, "few": 8}.get(cell, cell) for cell in row] for row in rows))
    assert prices.run(mended).parent_id == upload.id  # with no options: the report finds its upload's rules
    assert stored_prices(prices)[3:5] == ["C USD 7", "D EUR 8"]


def test_the_home_page_and_history_number_an_unpivoted_row_as_its_file_does(prices):
    prices.run("sku,EUR,USD\nA,1,2\nB,3,4\n", reading=UNPIVOT)
    prices.run("sku,EUR,USD\nC,,\nD,,lots\n", reading=UNPIVOT)
    assert re.search(r"[Rr]ow 3: [^<]*lots", prices.client().get("/imports/").text)
    (entry,) = prices.client().get("/imports/api/records/prices/4/history").json
    assert entry["row"] == 3


def test_unpivoted_rows_are_mended_in_their_own_cells(prices):
    upload = prices.stage("sku,EUR,USD\nA,lots,2\nB,3,lots\n", reading=UNPIVOT)
    prices.review(upload).fix_group(upload.tally.groups[0].id, "replace", "9")
    first = next(iter(prices.rows(upload)))
    prices.review(upload).edit_cell(first, 2, "5")
    assert "Clear the others" in reasons(prices, upload)[first]
    prices.review(upload).edit_cell(first, 2, None)
    prices.accept(prices.services.load_upload(upload.id))
    assert stored_prices(prices) == ["A EUR 9", "A USD 2", "B EUR 3", "B USD 9"]


def test_unpivoting_follows_filling_down_and_hidden_rows_in_any_batches(prices):
    rows = [["sku", "EUR", "USD"], ["A"], [None, 1, 2], ["B", 3, 4], ["C", None, 5], ["Total", 4, 11]]
    reading = UNPIVOT | {"fill_down": "sku", "hidden_rows": "skip"}
    upload = stage_on_many_workers(
        prices, workbook(*rows, hidden=[4]), random.Random(1), batch_rows=1, reading=reading
    )
    prices.accept(upload)
    assert stored_prices(prices) == ["A EUR 1", "A USD 2", "C USD 5"]


def test_other_unpivoted_columns_read_the_file_again(prices):
    upload = prices.stage("sku,EUR,USD,GBP\nA,1,2,3\n", reading=UNPIVOT)
    prices.accept(prices.confirm(upload, unpivot="USD,GBP,#2=currency:amount"))
    assert stored_prices(prices) == ["A EUR 1", "A GBP 3", "A USD 2"]


def test_a_profile_carries_the_rules_and_stops_a_file_that_lacks_their_column(sqlite_host):
    options = {"key": ["sku", "currency"], "fields": ["sku", "currency", "amount"], "modes": ["upsert"]}
    host = mount(sqlite_host, PRICES, table="prices", missing=Missing(delete=True, max_share=1), **options)
    rules = UNPIVOT | {"only": {"Shop": ["North"]}, "remove_when": "Do=D", "save_profile": "Acme"}
    host.run("sku,Shop,Do,EUR,USD\nA,North,,1,2\nB,South,,3,4\n", reading=rules)
    upload = host.run(
        "USD,EUR,Do,Shop,sku\nx,,D,North,A\n,,D,North,A\n5,6,,North,C\n7,8,,South,D\n",
        reading={"profile": "Acme"},
    )
    assert stored_prices(host) == ["A EUR 1", "C EUR 6", "C USD 5"]
    assert "lacks the key to find it by" in "".join(reasons(host, upload).values())
    lacking = host.stage("sku,Do,EUR,USD\nE,,1,2\n", reading={"profile": "Acme"})
    assert [question.option for question in lacking.questions] == ["only"]


def test_a_rule_that_cannot_be_followed_is_refused_or_asked_about(prices):
    refused = {
        "cannot remove records": {"remove_when": "sku=A"},
        "takes NAME=VALUE": {"only": "Active"},
        "takes COLUMN,COLUMN=FIELD:FIELD": {"unpivot": "EUR,USD=amount"},
        "two different fields": {"unpivot": "EUR=amount:amount"},
        "no field 'price'": {"unpivot": "EUR=currency:price"},
    }
    for message, reading in refused.items():
        with pytest.raises(Refused, match=message):
            prices.stage("sku,EUR,USD\nA,1,2\n", reading=reading)
    asked = {
        "No column is called 'Status'": {"only": "Status=Active"},
        "No column is called '#9'": {"only": "#9="},
        "no other rule can use it": {"only": "EUR=1"},
        "filled in two ways": {"map": "sku=amount"},
    }
    for message, reading in asked.items():
        upload = prices.stage("sku,EUR,USD\nA,1,2\n", reading=UNPIVOT | reading)
        assert message in summary(prices.services, upload, "command")["message"]


def test_the_commands_count_removed_rows_once_and_name_a_kept_row_as_the_file_does(sqlite_host, tmp_path):
    fields, missing = ["sku", "currency", "amount"], Missing(delete=True, max_share=1)
    host = mount(
        sqlite_host, PRICES, table="prices", key=fields[:2], fields=fields, modes=["upsert"], missing=missing
    )
    host.sql("INSERT INTO prices (sku, currency, amount) VALUES ('A', 'EUR', 1)")
    (file := tmp_path / "prices.csv").write_text("sku,Action,EUR,USD\nB,,2,3\nA,D,1,\n")
    rules = ("--unpivot", UNPIVOT["unpivot"], "--remove-when", "Action=D")
    printed = command(host, "run", *host.services.resources, str(file), *rules).output
    assert "2 created, 0 updated, 0 unchanged, 0 skipped, 0 failed, 1 removed" in printed
    assert "Finished: 2 created. 1 record deleted." in printed

    host.sql("UPDATE prices SET amount = 4 WHERE currency = 'USD'")
    assert "Row 2 is kept." in command(host, "undo", "1").output
