"""A workbook's hidden rows, from the question on the Columns page to the records."""

import io

import openpyxl
import pytest


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


def filtered(*emails):
    """Return a workbook of people whose second person is hidden."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in [("email", "name"), *((email, "Somebody") for email in emails)]:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(out)
    return out.getvalue()


def choose(pages, answer):
    form = {"hidden_rows": answer, "column-1": "email", "column-2": "name"}
    pages.post("/uploads/1/columns", confirm="1", **form)


def emails(pages):
    return [email for email, *_ in pages.records()]


@pytest.mark.parametrize(
    ("answer", "imported"), [("skip", ["a@x.org", "c@x.org"]), ("keep", ["a@x.org", "b@x.org", "c@x.org"])]
)
def test_the_answer_decides_which_rows_are_imported(pages, answer, imported):
    pages.upload(filtered("a@x.org", "b@x.org", "c@x.org"), "people.xlsx")
    assert "hidden or filtered out, starting with row 3" in pages.text
    choose(pages, answer)
    assert emails(pages.post("/uploads/1/accept")) == imported


def test_the_next_file_of_that_layout_gets_the_same_answer(pages):
    pages.upload(filtered("a@x.org", "b@x.org"), "people.xlsx")
    choose(pages, "skip")
    pages.post("/uploads/1/accept")

    pages.upload(filtered("c@x.org", "d@x.org"), "people.xlsx")
    assert "hidden or filtered out in the file are left out" in pages.text
    assert emails(pages.post("/uploads/2/accept")) == ["a@x.org", "c@x.org"]
