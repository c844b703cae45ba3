"""A bundle that comes by the command, by a feed, or as corrected rows, and two that come at once."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from importer import Feed
from importer.notifications import dispatcher
from importer.testing import import_file
from importer.uploads import actions
from importer.worker.runners.inline import work_until_idle
from tests.support.bundles import BROKEN, CHAINS, CONTACTS, DEALS, SIZES, book, mount
from tests.support.feeds import command, drop, run_feed
from tests.support.host import ANA, Host
from tests.support.workbooks import workbook


def test_the_command_names_each_part_and_writes_a_report_of_them_all(sqlite_host, tmp_path):
    host = mount(sqlite_host)
    (file := tmp_path / "crm.xlsx").write_bytes(book(Companies=BROKEN))
    run = ("run", "crm", str(file), "--allow-invalid", "--errors")
    assert "End it in .xlsx, or in .zip" in command(host, *run, str(tmp_path / "errors.csv")).stderr
    assert host.sql(SIZES) == [(0, 0, 0)]

    result = command(host, *run, str(tmp_path / "errors.zip"))
    assert "Contacts: 1 created, 2 failed" in result.output
    with zipfile.ZipFile(tmp_path / "errors.zip") as report:
        assert report.namelist() == ["Companies.csv", "Contacts.csv", "Deals.csv"]
    assert command(host, "undo", "1").exit_code == 0
    assert host.sql(SIZES) == [(0, 0, 0)]


def test_a_feed_imports_a_clean_workbook_holds_a_broken_one_and_tells_of_each_once(
    sqlite_url, tmp_path, webhook
):
    feed = Feed("hr", str(tmp_path / "inbox"), accept="clean")
    with Host(sqlite_url, IMPORTER_WEBHOOK_URL=webhook.url) as host:
        mount(host, bundle={"feeds": [feed]})
        drop(tmp_path / "inbox/1.xlsx", book(), age=120)
        assert (run_feed(host), len(host.sql(CHAINS))) == ([("1.xlsx", "processed")], 2)
        drop(tmp_path / "inbox/2.xlsx", book(Companies=BROKEN))
        assert run_feed(host, exit_code=1) == [("2.xlsx", "staged")]
        dispatcher.send_due(host.services, "webhook")
    told = [
        (body["type"], body["data"]["resource"], body["data"]["counts"]["total"]) for body in webhook.bodies
    ]
    assert told == [("upload.processed", "crm", 8), ("upload.staged", "crm", 8)]


def test_corrected_rows_are_read_as_the_first_workbook_was(sqlite_host):
    host = mount(sqlite_host)
    odd = book(Companies=None, Firms=[["Ref", *BROKEN[0][1:]], *BROKEN[1:]])
    done = host.run(
        odd, reading={"sheet": "Companies=Firms", "map": "Companies:Ref=source_id", "source": "old"}
    )
    report = openpyxl.load_workbook(io.BytesIO(host.api("GET", f"/{done.id}/errors.xlsx").data))
    report["Companies"]["F2"] = "6"
    report.save(mended := io.BytesIO())
    host.app.config["WTF_CSRF_ENABLED"] = False
    form = {"file": (io.BytesIO(mended.getvalue()), "errors.xlsx")}
    sent = host.client().post(f"/imports/resources/crm?parent={done.id}", data=form)
    corrections = host.work(host.services.load_upload(int(sent.location.rpartition("/")[2])))
    assert (host.accept(corrections).created, len(host.sql(CHAINS))) == (4, 2)
    assert host.run(book(), reading={"source": "old"}).unchanged == 8


def test_a_near_duplicate_holds_back_its_dependents_even_in_an_atomic_bundle(sqlite_host):
    host = mount(sqlite_host, atomic=True, companies={"similar": ["name"], "key": "name"})
    staged = host.stage(book())
    host.sql("INSERT INTO companies (name) VALUES ('Anvils Ltd')")
    assert (host.accept(staged).status, host.sql(SIZES)) == ("failed", [(1, 0, 0)])
    assert host.stage(book()).counts["invalid"] == 3


@pytest.mark.slow
def test_two_workbooks_with_the_same_ids_on_four_workers_make_each_record_once(host):
    mount(host, chunk_size=7)
    sheets = {
        "Companies": [["Id", "Name"], *([number, f"Company {number}"] for number in range(40))],
        "Contacts": [["Id", "Name", "Company"], *([n, f"Contact {n}", 39 - n] for n in range(40))],
        "Deals": [["Title", "Contact"]],
    }
    backwards = {name: [header, *reversed(rows)] for name, (header, *rows) in sheets.items()}
    uploads = [host.stage(book(**sheets)), host.stage(book(**backwards))]
    for upload in uploads:
        actions.accept(host.services, upload, ANA)
    host.db.session.rollback()

    def work(upload):
        with host.app.app_context():
            work_until_idle(host.services, upload.id)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, uploads * 2))
    assert [host.work(upload).status for upload in uploads] == ["processed"] * 2
    pairs = host.sql("SELECT p.name, c.name FROM contacts p JOIN companies c ON c.id = company_id")
    assert len(set(pairs)) == len(pairs) == host.sql(SIZES)[0][1] > 0
    assert set(pairs) <= {(f"Contact {n}", f"Company {39 - n}") for n in range(40)}
    assert host.sql("SELECT count(*), count(DISTINCT name) FROM companies") == [(40, 40)]


def test_a_hosts_test_gets_each_parts_problems_also_from_an_archive_of_workbooks(sqlite_host):
    mount(sqlite_host)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, rows in {"Companies": BROKEN, "Contacts": CONTACTS, "Deals": DEALS}.items():
            archive.writestr(f"export/{name}.xlsx", workbook(Sheet1=rows))
    result = import_file("crm", packed.getvalue())
    assert list(result.problems) == [("Companies", 3), ("Contacts", 3), ("Contacts", 4), ("Deals", 3)]
