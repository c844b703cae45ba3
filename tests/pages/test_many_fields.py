"""The Columns page of a very wide resource, where a list of fields for each column would be far too large."""

import re

import pytest
import sqlalchemy as sa

from importer import Resource
from tests.pages.conftest import Pages

NAMES = [f"answer_{number}" for number in range(1000)]


@pytest.fixture
def survey(sqlite_host):
    table = sqlite_host.db.Table("survey", *(sa.Column(name, sa.Text) for name in NAMES))
    pages = Pages(sqlite_host, Resource("people", table=table, fields=NAMES))
    return pages.upload(",".join([*NAMES[:-1], "Remarks"]) + "\n" + "yes," * 999 + "none\n")


def test_the_page_is_small_and_a_column_goes_to_the_field_that_is_typed(survey):
    assert len(survey.get("/uploads/1/columns").html) < 1_000_000
    form = dict(re.findall(r'name="(typed-\d+)" list="fields" value="([^"]*)"', survey.html))
    assert len(form) == 1000

    survey.post("/uploads/1/columns", confirm=1, **form | {"typed-1000": "Answer 1000"})
    assert survey.response.status_code == 422
    assert "There is no field 'Answer 1000'" in survey.text

    survey.post("/uploads/1/columns", confirm=1, **form | {"typed-1": "", "typed-1000": "answer 999"})
    survey.post("/uploads/1/accept")
    assert survey.host.sql("SELECT answer_0, answer_1, answer_999 FROM survey") == [(None, "yes", "none")]
