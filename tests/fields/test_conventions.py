import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from importer.fields import Date, Integer, Number
from importer.mapping.conventions import ConventionDecision, Evidence, decide_convention
from tests.support.values import seeded


def evidence_of(field, *batches):
    evidence, row = Evidence(), 2
    for cells in batches:
        evidence.add(field, cells, range(row, row + len(cells)))
        evidence, row = Evidence(**json.loads(json.dumps(asdict(evidence)))), row + len(cells)
    return evidence


def test_the_last_row_settles_the_column_against_what_was_remembered():
    field = Date("due")
    settled = decide_convention(
        field, evidence_of(field, ["03/04/2025", "junk"], ["25/04/2025"]), remembered="mdy"
    )
    note = "Due was read with the day first, as '25/04/2025' in row 4 shows: '03/04/2025' is 3 April 2025."
    assert settled == ConventionDecision("dmy", None, note)


@pytest.mark.parametrize(
    ("given_options", "option"),
    [
        ({}, None),
        ({"default": "point"}, "point"),
        ({"default": "point", "remembered": "comma"}, "comma"),
        ({"default": "point", "remembered": "comma", "distrust": True}, None),
        ({"chosen": "point", "remembered": "comma", "distrust": True}, "point"),
    ],
)
def test_who_settles_an_ambiguous_column(given_options, option):
    field = Integer("stock")
    settled = decide_convention(field, evidence_of(field, ["7", "1.000"]), **given_options)
    assert settled.option == option
    assert (settled.question is None) == (option is not None)
    assert option or all(word in settled.question for word in ("row 3", "1000", "decimal", "thousands"))


def test_conflicting_evidence_is_a_doubt():
    field = Date("due")
    doubt = decide_convention(
        field, evidence_of(field, ["25/04/2025", "04/25/2025"]), remembered="dmy"
    ).question
    assert all(word in doubt for word in ("row 2", "row 3", "day", "month"))


def test_junk_and_workbook_cells_are_no_evidence():
    for field, cells in [
        (Date("x"), ["2024-01-31", "31/31/2024", "31/02/2024", "01/01/2024", ["date", "2024-03-04"], ""]),
        (Number("x"), ["12", "1.2.3", "n.a.", "1 000", ["number", "1.234"], "1.0e99999"]),
    ]:
        assert decide_convention(field, evidence_of(field, cells), default="point") == ConventionDecision(
            None
        )


def test_two_digit_years_are_noted():
    field = Date("x")
    assert "1950 to 2049" in decide_convention(field, evidence_of(field, ["31-Jan-24"])).note


@pytest.mark.parametrize(
    ("cells", "remembered", "option"),
    [
        (["24/01/31", "24/02/15"], None, None),
        (["24/01/31", "24/02/15"], "dmy", "dmy"),
        (["24/01/31"], "ymd", "ymd"),
        (["24/01/31", "25/01/2024"], "ymd", "dmy"),
        (["24/01/31", "25/01/87"], "ymd", "dmy"),
        (["31/01/24", "15/02/24"], None, "dmy"),
        (["24/01/31", "24/02/15", "24/03/87"], None, "dmy"),
    ],
)
def test_dates_that_could_start_with_their_year(cells, remembered, option):
    settled = decide_convention(
        Date("x"), evidence_of(Date("x"), cells[:1], cells[1:]), remembered=remembered
    )
    assert settled.option == option
    assert option or "the year may come first" in settled.question


def test_a_subclass_gives_evidence_through_its_own_parse():
    class Weight(Number):
        def parse(self, text):
            return super().parse(text.removesuffix(" kg"))

    field = Weight("x")
    assert decide_convention(field, evidence_of(field, ["1.000 kg"])).question
    assert decide_convention(field, evidence_of(field, ["1.000 kg", "2,5 kg"])).option == "comma"


NUMBERS = st.lists(st.sampled_from(["1", "0", "25", "000", ".", ",", " "]), max_size=5).map("".join)
DATES = st.builds("{}/{}/2024".format, st.integers(1, 15), st.integers(1, 15))


@seeded
@given(st.tuples(st.just(Number("x")), st.lists(NUMBERS)) | st.tuples(st.just(Date("x")), st.lists(DATES)))
def test_settling_changes_no_value_that_was_already_read(column):
    field, cells = column
    evidence = evidence_of(field, cells)
    before, problems = field.convert(cells)
    after, _ = field.reading_as(decide_convention(field, evidence, default="point").option).convert(cells)
    assert all(old is None or old == new for old, new in zip(before, after, strict=True))
    assert bool(evidence.ambiguous) == any(problem.code == "ambiguous" for problem in problems.values())
