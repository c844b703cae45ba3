"""Which of a feed's files is the older one, by name and by modification time."""

from datetime import date, timedelta

import pytest

from importer.feeds.file_order import FeedFile, newer_import, oldest_first
from importer.feeds.sources import Entry

HOUR = 3600
YEAR = date.today().year


def is_late(*names, is_sync=False):
    """Say whether the last of the files is late, when each is written an hour after the one before it."""
    *imported, last = [FeedFile(name, at * HOUR) for at, name in enumerate(names)]
    return newer_import(last, imported, is_sync=is_sync) is not None


def in_order(files):
    entries = [Entry(name, name, 1, modified, None) for name, modified in files.items()]
    entries.sort(key=lambda entry: entry.sort_key)
    return [entry.name for entry in oldest_first(entries, [], is_sync=False)]


@pytest.mark.parametrize("is_sync", [False, True])
@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("week-9.csv", "week-10.csv"),
        ("week-1.csv", "week-30.csv"),
        ("week-52.csv", "week-1.csv"),
        ("staff-01.csv", "staff-02.xlsx"),
        ("staff-2026-12-31.csv", "staff-2027-01-01.csv"),
        ("staff-31-12-2026.csv", "staff-01-01-2027.csv"),
        ("staff_12.31.2026.csv", "staff_1.2.2027.csv"),
        ("31122026.csv", "01012027.csv"),
        ("staff20261231235900.csv", "staff20270101000100.csv"),
        ("2026-03-01T06-00.csv", "2026-03-01T18-00.csv"),
        ("Staff 3rd Feb 2026.csv", "Staff 1st April 2026.csv"),
        ("StaffDecember2026.csv", "StaffApril2027.csv"),
        ("März.csv", "April.csv"),
        ("dec.csv", "jan.csv"),
        ("staff-12-2026.csv", "staff-01-2027.csv"),
        ("week-40-2026.csv", "week-2-2027.csv"),
        ("2026-W53.csv", "2027-W01.csv"),
        ("Q4 2026.csv", "Q1 2027.csv"),
        ("2026/12/staff.csv", "2027/01/staff.csv"),
        ("staff-2026-03-01.csv", "staff-2026-03-01-v2.csv"),
        ("Copy of staff-2026-03-01.csv", "staff-2026-03-08.csv"),
        ("staff-1767225600.csv", "staff-1767312000.csv"),
    ],
)
def test_names_say_which_is_older_whatever_the_times(older, newer, is_sync):
    assert is_late(newer, older, is_sync=is_sync)
    assert not is_late(older, newer, is_sync=is_sync)
    assert in_order({older: 0, newer: 0}) == [older, newer]


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y%m%d",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%y%m%d",
        "%d.%m.%y",
        "%d%m%Y",
        "%b %d",
        "%d-%m",
        "%A",
        "week-%V",
        "day-%d",
    ],
)
def test_an_ordinary_daily_feed_never_waits(pattern):
    days = [date(YEAR - 1, 11, 20) + timedelta(days) for days in range(75)]
    names = [f"staff {day:{pattern}}.csv" for day in days]
    assert [
        names[end - 1] for end in range(2, 76) if is_late(*names[max(0, end - 45) : end], is_sync=True)
    ] == []


@pytest.mark.parametrize(
    "names",
    [
        ("north-2026-03-02.csv", "south-2026-03-01.csv"),
        ("store-12-2026-03-01.csv", "store-7-2026-03-01.csv"),
        ("2026-03-01-store-12.csv", "2026-03-01-store-7.csv"),
        ("store-12.csv", "store-7.csv"),
        ("export-83721.csv", "export-10293.csv"),
        ("export-f3a9c1d2.csv", "export-f2a1c1d2.csv"),
        ("staff.csv", "staff.csv"),
    ],
)
def test_files_of_other_series_and_random_names_are_not_late(names):
    assert not is_late(*names)


def test_in_a_sync_every_dated_file_is_of_one_series():
    assert is_late("staff-2026-03-02.csv", "people-2026-03-01.csv", is_sync=True)


def test_a_date_with_two_readings_waits_until_another_name_shows_which():
    assert is_late("09-02-2026.csv", "02-03-2026.csv")
    assert not is_late("26-01-2026.csv", "09-02-2026.csv", "02-03-2026.csv")


@pytest.mark.parametrize("name", ["staff.csv", "export-f3a9c1d2.csv"])
def test_the_time_decides_where_names_do_not(name):
    imported = [FeedFile("staff.csv", 24 * HOUR)]
    assert newer_import(FeedFile(name, 0), imported, is_sync=False) == imported[0]
    assert newer_import(FeedFile(name, None), imported, is_sync=False) is None


def test_accepting_one_late_file_does_not_let_the_next_through():
    assert is_late("week-5.csv", "week-1.csv", "week-2.csv")


def test_a_count_that_a_person_saw_start_again_goes_on():
    assert is_late("export-31.csv", "export-01.csv")
    assert not is_late("export-31.csv", "export-01.csv", "export-02.csv")


def test_a_numbered_file_that_is_always_rewritten_is_asked_about_once():
    assert is_late("till-1.csv", "till-2.csv", "till-1.csv")
    assert not is_late("till-1.csv", "till-2.csv", "till-1.csv", "till-2.csv", "till-1.csv")


def test_a_backlog_goes_by_month_by_time_or_else_by_name():
    months = [f"{date(2026, month, 1):%b}.csv" for month in range(1, 13)]
    assert in_order(dict.fromkeys(months, 0)) == months
    assert in_order({"a.csv": HOUR, "b.csv": 0}) == ["b.csv", "a.csv"]
    assert in_order({"a.csv": 5, "b.csv": 0}) == ["a.csv", "b.csv"]
