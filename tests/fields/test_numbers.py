from decimal import Decimal

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from importer.fields import Integer, Number
from tests.support.values import column_of, problem_of, seeded, value_of

SPELLINGS = {
    "1234.5": [
        "1,234.50",
        "1.234,50",
        "1 234,5",
        "1\u202f234,5",
        "1’234.50",
        "$1,234.50",
        "1.234,50 €",
        "+1234.5",
    ],
    "-5.25": ["-5.25", "−5,25", "(5.25)", "5.25-", "-$5.25", "$-5.25", "($5.25)", "$ (5.25)", "EUR -5,25"],
    "1234567": ["12,34,567", "1.234.567", "1,234,567", "₹12,34,567.00", "1.234567E6", "Rs. 1234567"],
    "12": ["12,-", "Fr. 12.–", "12 kr", "012", "１２", "١٢", "12.", "12 usd", "R$ 12,00"],
    "0.125": ["0.125", "0,125", ".125", "1.25e-1"],
}


@pytest.mark.parametrize(("number", "spellings"), SPELLINGS.items())
def test_spellings_that_leave_no_doubt(number, spellings):
    assert Number("x").convert(spellings) == ([Decimal(number)] * len(spellings), {})


def test_what_is_not_a_number_is_refused():
    junk = ["NaN", "inf", "1_000", "1,23,4", "1.2.3", "12 34", "--5", "(5", "-5-", "5k", "1½", "2²", "-", "$"]
    junk += ["2024-01-31", "5 kg", "0x10", "1,234 567", "9" * 100_000, "1e999999999999", "1e-99999", "5 CR"]
    values, problems = Number("x").convert(junk)
    assert values == [None] * len(junk)
    assert len(problems) == len(junk)


def test_one_mark_before_three_digits_needs_a_convention():
    field = Number("x")
    assert problem_of(field, "1.000").code == "ambiguous"
    assert value_of(field.reading_as("point"), "1.000") == 1
    assert value_of(field.reading_as("comma"), "1.000") == 1000
    assert problem_of(field.reading_as("comma"), "1.5").code == "decimal"


@pytest.mark.parametrize("option", [None, "point", "comma"])
def test_a_workbook_number_follows_no_convention(option):
    assert value_of(Number("x").reading_as(option), ["number", "1.234"]) == Decimal("1.234")


def test_a_percentage_is_read_only_as_declared():
    assert "15 or 0.15" in problem_of(Number("x"), "15%").message
    assert value_of(Number("x", percent="fraction"), "15 %") == Decimal("0.15")
    assert value_of(Number("x", percent="points"), "15%") == 15


def test_an_integer_loses_nothing():
    assert Integer("x").convert(["3.0", "1e3", "0", "-7"]) == ([3, 1000, 0, -7], {})
    assert problem_of(Integer("x"), "2.5").code == "not_whole"
    assert problem_of(Integer("x").reading_as("point"), "1.200").suggestion == "1200"
    _, doubts = Integer("x").convert(["4.00638E+12", "1E+15"])
    assert [each.code for each in doubts.values()] == ["lost_digits", "lost_digits"]


@pytest.mark.parametrize(
    ("field", "type_", "dialect", "fits", "too_much"),
    [
        (Integer("x"), sa.Integer(), "postgresql", "2147483647", "2147483648"),
        (Integer("x"), sa.SmallInteger(), "postgresql", "-32768", "-32769"),
        (Integer("x"), sa.Integer(), "sqlite", "9223372036854775807", "9223372036854775808"),
        (Integer("x", maximum=10**12), sa.Integer(), "postgresql", "5", "3000000000"),
        (Integer("x", minimum=1), sa.Integer(), "sqlite", "1", "0"),
        (Integer("x"), sa.Numeric(5, 2), "sqlite", "999", "1000"),
        (Number("x"), sa.Integer(), "sqlite", "2.0", "2.5"),
        (Number("x"), sa.Numeric(5, 2), "sqlite", "999.9900", "1000"),
        (Number("x", scale=4, precision=20), sa.Numeric(5, 2), "sqlite", "0.01", "0.001"),
        (Number("x", scale=1), sa.Numeric(5, 2), "postgresql", "999.9", "1000"),
        (Number("x"), sa.Numeric(30, 2), "sqlite", "1234567890123.45", "12345678901234567.89"),
        (Number("x"), sa.Float(), "sqlite", "1e308", "1e309"),
        (Number("x"), sa.Float(), "sqlite", "0.10000000000000001", "1e-400"),
        (Number("x"), sa.REAL(), "postgresql", "16777216", "16777217"),
        (Number("x"), sa.REAL(), "postgresql", "0.1", "1e39"),
        (Integer("x"), sa.String(3), "sqlite", "999", "1000"),
    ],
)
def test_what_does_not_fit_the_column_is_a_problem(field, type_, dialect, fits, too_much):
    fitted = field.fit(column_of(type_), dialect)
    assert type(value_of(fitted, fits)) is (float if isinstance(type_, sa.Float) else type_.python_type)
    assert too_much in problem_of(fitted, too_much).message


def test_equal_numbers_are_one_key():
    field = Number("x")
    assert len({field.key_text(value) for value in (Decimal("1.50"), 1.5, Decimal("15e-1"))}) == 1
    assert field.key_text(Decimal("1e2")) == field.key_text(100) != field.key_text(1)
    assert field.key_text(Decimal("1" * 40)) != field.key_text(Decimal("1" * 39 + "2"))
    assert field.same(0.1, Decimal("0.10"))
    assert not field.same(0, None)
    assert Number("x").fit(column_of(sa.REAL()), "postgresql").same(0.10000000149011612, 0.1)


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_any_float_survives_an_export(number):
    field = Number("x").fit(column_of(sa.Float()), "sqlite").reading_as("point")
    assert value_of(field, field.format(number)) == number


@seeded
@given(
    st.decimals(-(10**12), 10**12, places=2),
    st.sampled_from([",.", ".,", " ,", "\xa0.", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
    st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
)
def test_any_amount_is_read_in_any_dress(number, marks, currency, negative):
    text = currency.format(f"{abs(number):,f}".translate(str.maketrans(",.", marks)))
    assert value_of(Number("x"), negative.format(text) if number < 0 else text) == number


@pytest.mark.parametrize("reading", [None, "point", "comma"])
def test_an_accounting_dash_is_zero_and_a_bare_one_is_asked_about(reading):
    for field in (Number("x").reading_as(reading), Integer("x").reading_as(reading)):
        zeros = [" $-   ", "$ -", " -   € ", "£–", "CHF -.--", " -   ", " - "]
        assert field.convert(zeros) == ([0] * len(zeros), {})
        assert problem_of(field, "-").suggestion == "0"
        assert len(field.convert(["$", "--", "$--5", "-%", "n-a"])[1]) == 5


@pytest.mark.parametrize("reading", [None, "point", "comma"])
@pytest.mark.parametrize("type_", [sa.Numeric(5, 2), sa.Numeric(4, 1), sa.Numeric(), sa.Float(53), sa.REAL()])
@pytest.mark.parametrize("limits", [{}, {"minimum": 1.5, "maximum": 20}, {"precision": 3}])
def test_the_short_cut_for_plain_decimals_agrees_with_the_long_way(reading, type_, limits):
    texts = [
        "0",
        "0.00",
        "007",
        "1.5",
        "1,5",
        "1.25",
        "1,25",
        "1.250",
        "20.01",
        "999.99",
        "1000",
        "9" * 13 + ".99",
    ]
    short, long = (
        Number("x", validators=validators, **limits)
        .fit(sa.Column("x", type_), "postgresql")
        .reading_as(reading)
        for validators in ([], [lambda value: None])
    )
    assert repr(short.convert(texts)) == repr(long.convert(texts))
