"""The `keep` option in a profile and a feed. It reaches no file that it was not meant for."""

import io

import pytest

from importer import Feed, Resource, SetupError
from importer.profiles.saving import options_for_corrections
from importer.review import error_report
from importer.uploads.receive import receive
from importer.uploads.submission import Submission
from tests.support.feeds import drop, run_feed, with_feed
from tests.support.host import ANA
from tests.support.real_tables import ITEMS, mount

ROUNDED = "sku,name\nA,4.00638E+12\n"
KEEP = {"keep": ["name=lost_digits"]}


def test_a_profile_that_is_saved_by_name_keeps_the_doubt_in_later_files(sqlite_host):
    host = mount(sqlite_host, ITEMS)
    host.run(ROUNDED, reading=KEEP | {"save_profile": "shop"})
    later = host.run("sku,name\nB,5.1E+12\n5.2E+12,Bolt\n", reading={"profile": "shop"})
    assert (later.created, later.counts["invalid"]) == (1, 1)


def test_a_profile_does_not_lend_its_keep_to_a_file_with_other_columns(sqlite_host):
    host = mount(sqlite_host, ITEMS)
    host.run("sku,ean\nA,4.00638E+12\n", reading=KEEP | {"map": ["ean=name"], "save_profile": "shop"})
    other = host.stage("sku,ean,stock\nB,5.1E+12,1\n", channel="page")
    assert (other.mapping.sources["name"], other.mapping.keep) == ([1], [])


def test_corrected_rows_are_kept_as_their_first_upload_was(sqlite_host):
    host = mount(sqlite_host, ITEMS)
    first = host.run("sku,name,stock\nA,4.00638E+12,many\nB,Bolt,1\n", reading=KEEP)
    corrected = b"".join(error_report.as_csv(host.services, first)).replace(b",many", b",7")
    reading = options_for_corrections(host.services, first, io.BytesIO(corrected))
    submission = Submission("items", ANA, "fixed.csv", "page", reading=reading, parent_id=first.id)
    assert host.accept(host.work(receive(host.services, submission, io.BytesIO(corrected)))).created == 1


@pytest.mark.parametrize(("keep", "status"), [([], "staged"), (["name=lost_digits"], "processed")])
def test_a_feed_waits_on_a_doubt_unless_it_keeps_it(sqlite_host, tmp_path, keep, status):
    host = with_feed(sqlite_host, file := tmp_path / "staff.csv", keep=keep)
    drop(file, ROUNDED)
    assert run_feed(host, exit_code=int(not keep)) == [("staff.csv", status)]


@pytest.mark.parametrize(
    ("keep", "message"), [("rounded", "Choose from lost_digits"), ("ean=lost_digits", "about 'ean'")]
)
def test_a_feed_that_keeps_something_unknown_is_refused_at_start(keep, message):
    with pytest.raises(SetupError, match=message):
        Resource("items", table="items", fields=["sku"], feeds=[Feed("shop", "inbox", keep=keep)])
