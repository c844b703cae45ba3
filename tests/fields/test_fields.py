import enum
from decimal import Decimal

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from importer.errors import Doubtful
from importer.fields import (
    Boolean,
    Choice,
    Date,
    DateTime,
    Email,
    Field,
    Integer,
    Json,
    Number,
    Text,
    Time,
    Uuid,
)
from importer.fields.problems import Problem
from importer.i18n.messages import Message
from importer.standalone.toml import FIELD_TYPES
from tests.support.values import column_of, problem_of, seeded, value_of


def test_text_is_trimmed_and_composed_and_otherwise_kept():
    cells = ["\xa0Cafe\u0301\u200b ", "NA", "007", "+44 20", "1E5", "a  b\nc", " ", ["number", "00501"]]
    assert Text("x").convert(cells) == (["Café", "NA", "007", "+44 20", "1E5", "a  b\nc", None, "00501"], {})


def test_text_options():
    assert Text("x", empty_words=["n/a"]).convert(["N/A", "na"]) == ([None, "na"], {})
    assert Text("x", strip_formula=True).convert(["= +cmd", "-", "a-b"]) == (["cmd", None, "a-b"], {})
    assert problem_of(Text("x", pattern="[0-9]{5}"), "123456").code == "pattern"
    problem = problem_of(Text("x", max_length=900).fit(column_of(sa.String(3)), "sqlite"), "a\n" * 400 + "a")
    assert (problem.code, len(problem.value)) == ("too_long", 801)
    assert len(problem.message) < 200
    assert problem.message.isprintable()


@pytest.mark.parametrize("cell", ["4.00638E+12", ["number", "4111111111111110"]])
def test_a_code_that_a_spreadsheet_rounded_is_kept_with_a_warning(cell):
    values, problems = Text("x").convert([cell])
    assert values == [problems[0].value]
    assert (problems[0].code, problems[0].warning) == ("lost_digits", True)


@pytest.mark.parametrize("kind", FIELD_TYPES.values())
def test_error_cells_and_nuls_are_problems_in_every_field(kind):
    values, problems = kind("x").convert([["error", "#N/A"], ["error", "#UNSAVED!"], "1\0", "\ud800", ""])
    assert values == [None] * 5
    assert [problems[at].code for at in sorted(problems)] == [
        "cell_error",
        "unsaved_formula",
        "bad_character",
        "bad_character",
    ]
    assert "\0" not in problems[2].value + problems[2].message


def test_stored_text_that_an_export_would_tidy_is_unchanged():
    assert Text("x").same(" Cafe\u0301 ", "Café")
    assert Text("x").same("", None)
    assert not Text("x").same("ann", "Ann")
    assert not Text("x").same("a", None)
    assert Email("x").same("Ann@Example.com", "ann@example.com")


def test_emails_are_lowered():
    cells = ["Ann@Example.COM", "mailto:o'b+x@a.example", "<bo@mail.test>", "Jörg@Bücher.de"]
    addresses = ["ann@example.com", "o'b+x@a.example", "bo@mail.test", "jörg@bücher.de"]
    assert Email("x").convert(cells) == (addresses, {})


def test_what_is_not_an_email_is_refused():
    junk = "ann|a@@b.com|a@b|a b@c.com|a..b@c.com|.a@c.com|a@-c.com|a@c.123|a@b.com;c@d.com|ü@b|a\u200b@b.com"
    cells = [*junk.split("|"), "a" * 65 + "@b.com", "a@" + "b" * 64 + ".com", "a@" + "b-" * 50_000]
    assert len(Email("x").convert(cells)[1]) == len(cells)
    assert problem_of(Email("x"), "Ann <ann@example.com>").suggestion == "ann@example.com"
    assert problem_of(Email("x"), "ann@example,com").suggestion == "ann@example.com"


def test_booleans():
    assert Boolean("x").convert(["FALSE", "Yes", "0", "wahr", ""]) == ([False, True, False, True, None], {})
    assert problem_of(Boolean("x"), "maybe").code == "boolean"


def test_a_mistyped_choice_gets_a_suggestion():
    field = Choice("role", {"mgr": "Manager", "team_lead": "Lead"})
    assert field.convert(["MGR", "manager", "Team Lead"]) == (["mgr", "mgr", "team_lead"], {})
    assert problem_of(field, "Manger") == Problem(
        "choice", "'Manger' is not a role. Did you mean Manager?", "role", "Manger", "Manager"
    )
    assert "one of: Manager, Lead" in problem_of(field, "xyz").message


def test_choices_that_look_alike_are_kept_apart():
    assert Choice("x", ["A+", "A-", "A"]).convert(["a-", "a"]) == (["A-", "A"], {})
    assert problem_of(Choice("x", ["mW", "MW"]), "mw").suggestion == ""
    crossed = Choice("x", {1: "2", 2: "Two", 3: "Same", 4: "Same"})
    assert crossed.convert([crossed.format(value) for value in (1, 2, 3, 4)]) == ([1, 2, 3, 4], {})


def test_choices_take_the_type_of_their_column():
    size = enum.Enum("Size", {"SMALL": "s", "LARGE": "l"})
    assert value_of(Choice("x", size).fit(column_of(sa.String(1)), "sqlite"), "small") == "s"
    assert value_of(Choice("x", {"1": "One"}).fit(column_of(sa.Integer()), "sqlite"), "one") == 1
    narrowed = Choice("x", {"s": "Petite"}).fit(column_of(sa.Enum(size)), "sqlite")
    assert value_of(narrowed, "petite") is size.SMALL
    assert problem_of(narrowed, "l").code == "choice"


def test_validators_refuse_or_warn():
    def doubt_large(value):
        if value > 10:
            raise Doubtful("That is a lot.")

    def refuse_odd(value):
        if value % 2:
            raise ValueError("Make it even.")

    values, problems = Integer("x", validators=[doubt_large, refuse_odd]).convert(["2", "12", "13", ""])
    assert values == [2, 12, None, None]
    assert {at: (found.message, found.warning) for at, found in problems.items()} == {
        1: ("That is a lot.", True),
        2: ("Make it even.", False),
    }


def test_a_subclass_parses_every_cell_and_the_column_limits_its_result():
    class Doubled(Field):
        def parse(self, text):
            return text * 2

    class Dozens(Integer):
        def parse(self, text):
            return super().parse(text) * 12

    doubled = Doubled("x").fit(column_of(sa.String(4)), "sqlite")
    assert value_of(doubled, "ab") == "abab"
    assert problem_of(doubled, "abc").code == "too_long"
    dozens = Dozens("x").fit(column_of(sa.SmallInteger()), "postgresql")
    assert value_of(dozens, "2") == 24
    assert problem_of(dozens, "3000").code == "out_of_range"
    assert value_of(Number("x").fit(column_of(sa.Numeric()), "postgresql"), "0.1") == Decimal("0.1")


PIECES = [
    *"0129-/.,:@ eET%($\0é²",
    "2024-01-31",
    "2024-",
    " 09:30",
    "a@b.com",
    "yes",
    "Jan",
    "24:00",
    "1e999",
]


@seeded
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(), max_size=30))
def test_short_cuts_agree_with_parse_and_nothing_crashes(cells):
    for kind in (Text, Email, Integer, Number, Boolean, Date, DateTime):
        assert kind("x").convert(cells) == kind("x", validators=[lambda value: None]).convert(cells)


@pytest.mark.parametrize(
    "field",
    [
        *(Text("x", max_length=2), Text("x", pattern="a"), Email("x"), Integer("x", maximum=5)),
        *(Number("x", precision=3, scale=1), Boolean("x"), Choice("x", ["a"]), Date("x"), DateTime("x")),
        *(Time("x"), Uuid("x"), Json("x")),
    ],
)
def test_what_a_field_says_can_be_translated(field):
    cells = ["{junk}", "9999", "1,234", "0.55", "5%", "01/02/2003", "a\0", "4.1E+12", ["error", "#N/A"]]
    said = [field.describe(), *(problem.message for problem in field.convert(cells)[1].values())]
    assert len(said) > 3
    assert all(isinstance(each, Message) and "junk" not in each.id for each in said)


def test_json_rounds_no_number_silently():
    values, problems = Json("extra").convert(
        ["[0.10000000000000001, 1.50000000000000000000]", "[0.123456789012345678]"]
    )
    assert (values, list(problems)) == ([[0.1, 1.5], None], [1])
    assert "more digits" in problems[1].message
