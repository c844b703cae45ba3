import datetime as dt

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from importer.errors import SetupError
from importer.fields import Date, DateTime, Time
from tests.support.values import column_of, problem_of, seeded, value_of


def test_spellings_of_one_day():
    spellings = """2024-01-31|2024/1/31|2024.01.31.|20240131|31/01/2024|1/31/24|31.1.2024|31-Jan-24|31JAN2024
        |January 31st, 2024|Wed, 31 Jan 2024|Wednesday the 31st of January 2024|Mittwoch, 31. Januar 2024
        |31 janv. 2024|31 de enero de 2024|31 stycznia 2024 r.|2024年1月31日|45322|2024-01-31 00:00:00
        |1/31/2024 12:00:00 AM|2024-01-31T00:00:00.000Z|2024-Jan-31|Jan 31 '24|31 01 2024"""
    cells = [*spellings.split("|"), ["number", "45322"], ["date", "2024-01-31 00:00:00"]]
    assert Date("x").convert(cells) == ([dt.date(2024, 1, 31)] * len(cells), {})


def test_what_is_not_a_day_is_refused():
    junk = "2024|2023-02-29|13/13/2024|Jan 2024|Jan-24|1/2|2024-W05-3|0000-00-00|12345|31/01/202|99999|soon"
    junk += "|1 jui 2024|Mon 31 Jan 2024|01022024|2024-31-01|1-2-3|31/01/2024?|2024-01-31 25:00|1 2 3 4"
    cells = [*junk.split("|"), "1 " * 50_000 + "1"]
    assert len(Date("x").convert(cells)[1]) == len(cells)


def test_a_time_of_day_is_not_dropped():
    for cell in ("2024-01-31 09:30", ["date", "2024-01-31 09:30:00"], "45322.5"):
        problem = problem_of(Date("x"), cell)
        assert (problem.code, problem.suggestion) == ("time_lost", "2024-01-31")


def test_day_and_month_need_an_order_only_when_they_could_swap():
    field = Date("x")
    assert "3 April 2025 or 4 March 2025" in problem_of(field, "03/04/2025").message
    assert value_of(field, "04/04/2025") == dt.date(2025, 4, 4)
    assert value_of(field, "Thu 03/04/2025") == dt.date(2025, 4, 3)
    assert value_of(field.reading_as("mdy"), "03/04/2025") == dt.date(2025, 3, 4)
    assert value_of(field.reading_as("dmy"), "2025/03/04") == dt.date(2025, 3, 4)
    assert problem_of(field.reading_as("mdy"), "25/04/2025").code == "date_order"


def test_two_digit_years_turn_at_fifty():
    assert [day.year for day in Date("x").convert(["1 Jan 49", "1 Jan 50"])[0]] == [2049, 1950]


MONTHS = """January February March April May June July August September October November December
    Jänner Feber Maerz April Mai Juni Juli August September Oktober November Dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
    januari februari mrt april mei juni juli augustus september oktober november december
    januari februar marts april maj juni juli augusti september oktober november desember
    stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
    styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad grudzień
    января февраля марта апреля мая июня июля августа сентября октября ноября декабря
    ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık"""
WEEKDAYS = """Monday Tuesday Weds Thursday Friday Saturday Sunday
    Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche
    segunda terça quarta quinta sexta sábado domingo
    måndag tirsdag onsdag torsdag fredag lördag söndag
    poniedziałek wtorek środa czwartek piątek sobota niedziela"""


def test_a_month_is_known_by_any_start_of_its_name_that_no_other_month_shares():
    for language in MONTHS.splitlines():
        for month, name in enumerate(language.split(), 1):
            for start in {name[:length] for length in range(3, 13)} - {"jui"}:
                assert value_of(Date("x"), f"2 {start} 2024") == dt.date(2024, month, 2)


def test_a_weekday_is_known_by_any_start_of_its_name():
    for language in WEEKDAYS.splitlines():
        for day, name in enumerate(language.split(), 1):
            for length in range(2, 13):
                assert value_of(Date("x"), f"{name[:length]} {day} Jan 2024") == dt.date(2024, 1, day)


def test_the_year_comes_first_only_when_that_is_chosen():
    field = Date("x").reading_as("ymd")
    for cell in ("25/03/04", "25-3-4", "25.Mar.04", "2025-03-04", "4 March 2025", "Tue 25/03/04"):
        assert value_of(field, cell) == dt.date(2025, 3, 4)
    assert value_of(field, "99/12/31") == dt.date(1999, 12, 31)
    assert problem_of(field, "03/04/2025").code == "date_order"
    assert problem_of(field, "25/13/04").code == "date"
    assert value_of(Date("x"), "25/03/04") == dt.date(2004, 3, 25)


@pytest.mark.parametrize("field", [Date("x"), DateTime("x")])
def test_a_short_year_padded_with_zeros_is_a_problem(field):
    for cell in ("0024-01-31", "0024-01-31 00:00", "31/01/0024", "31 Jan 0099"):
        assert "Write the year in full" in problem_of(field, cell).message
    assert [value_of(field, cell).year for cell in ("0001-01-01", "0800-12-25")] == [1, 800]


def test_spellings_of_one_moment():
    spellings = """2024-01-31 21:30|2024-01-31T21:30:00Z|1/31/2024 9:30 PM|31 Jan 2024 at 9:30p.m.
        |2024-02-01T03:00:00+05:30|Wed, 31 Jan 2024 16:30:00 -0500|31.01.2024, 21:30 Uhr|20240131T213000Z
        |45322.8958333333|Wed Jan 31 21:30:00 UTC 2024|Wed Jan 31 2024 22:30:00 GMT+0100 (CET)
        |2024-01-31 21:30:00.000000000+00"""
    moment = dt.datetime(2024, 1, 31, 21, 30, tzinfo=dt.UTC)
    assert DateTime("x").convert(spellings.split("|")) == ([moment] * 12, {})


def test_a_column_without_a_zone_holds_utc_unless_told():
    column = column_of(sa.DateTime())
    field = DateTime("x", timezone="Europe/Berlin").fit(column, "sqlite")
    assert value_of(field, "2024-07-01 12:00") == dt.datetime(2024, 7, 1, 10)
    assert field.format(dt.datetime(2024, 7, 1, 10)) == "2024-07-01 12:00:00"
    local = DateTime("x", timezone="Europe/Berlin", stored_timezone="Europe/Berlin").fit(column, "sqlite")
    assert value_of(local, "2024-07-01 10:00Z") == dt.datetime(2024, 7, 1, 12)


def test_a_moment_that_is_not_certain_is_refused():
    field = DateTime("x", timezone="Europe/Berlin")
    assert "never came" in problem_of(field, "2024-03-31 02:30").message
    assert "came twice" in problem_of(field, "2024-10-27 02:30").message
    assert problem_of(field, "2024-01-31 09:30 CST").code == "time_zone"
    assert problem_of(field, "2024-01-31 09:30:00.1234567").code == "too_precise"
    assert problem_of(field, "0001-01-01 00:00+05:00").field == "x"


def test_the_same_instant_is_unchanged():
    field = DateTime("x").fit(column_of(sa.DateTime(timezone=True)), "sqlite")
    value = value_of(field, "2024-01-31 10:30+01:00")
    assert field.same(dt.datetime(2024, 1, 31, 9, 30), value)
    assert not field.same(dt.datetime(2024, 1, 31, 10, 30), value)


def test_an_unknown_zone_is_a_setup_mistake():
    with pytest.raises(SetupError, match="Europe/Berlin"):
        DateTime("x", timezone="Mars")


def test_times_of_day():
    assert Time("x").convert(["12:05 am", "12 PM", "9h30"]) == (
        [dt.time(0, 5), dt.time(12), dt.time(9, 30)],
        {},
    )
    assert len(Time("x").convert(["9", "24:30", "13:00 am", "09:30+01:00"])[1]) == 4


@seeded
@given(
    st.dates(dt.date(1950, 1, 1), dt.date(2035, 12, 31)),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%m-%d-%Y", "%m/%d/%y", "%A, %B %d, %Y", "%d-%b-%y", "%Y%m%d"]),
)
def test_any_day_is_read_in_any_spelling(day, spelling):
    field = Date("x").reading_as("mdy" if spelling.startswith("%m") else "dmy")
    assert value_of(field, day.strftime(spelling)) == day
    assert value_of(field, field.format(day)) == day


@seeded
@given(
    st.datetimes(dt.datetime(1950, 1, 1), dt.datetime(2100, 1, 1))
    | st.datetimes(dt.datetime(2024, 10, 27), dt.datetime(2024, 10, 27, 2)),
    st.sampled_from(["UTC", "Europe/Berlin", "America/St_Johns"]),
)
def test_any_moment_survives_an_export(moment, zone):
    field = DateTime("x", timezone=zone).fit(column_of(sa.DateTime()), "postgresql")
    assert value_of(field, field.format(moment)) == moment
