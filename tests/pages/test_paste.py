import io

import pytest

from tests.pages.conftest import Pages
from tests.support.host import Host

SEND = "/resources/people"


@pytest.fixture
def host(sqlite_host):
    return sqlite_host


def test_pasted_rows_are_imported_like_a_file(pages):
    pages.post(SEND, pasted='email\tname\r\na@example.com\tMuñoz, José\r\nb@example.com\t"Bo\r\nLund"\r\n')
    assert "Pasted rows" in pages.text
    assert [name for _, name, *_ in pages.post("/uploads/1/accept").records()] == ["Muñoz, José", "Bo\nLund"]


def test_the_commas_in_one_pasted_column_divide_nothing(pages):
    pages.post(SEND, pasted="email\r\na@example.com, b@example.com\r\n")
    assert "Give one address" in pages.text
    assert "Review 1 row" in pages.post(SEND, pasted="email,name\r\na@example.com,Ana").text


def test_a_refusal_keeps_what_was_pasted(pages):
    assert "Choose a file first, or paste" in pages.post(SEND, pasted=" \r\n").text
    pages.post(SEND, pasted="email\n<a>@example.com", file=(io.BytesIO(b"email\nb@example.com"), "b.csv"))
    assert ("both a file and pasted text" in pages.text, "&lt;a&gt;@example.com" in pages.html) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    "limit", ["IMPORTER_MAX_FILE_BYTES", "IMPORTER_MAX_ROWS", "IMPORTER_MAX_CELL_CHARACTERS"]
)
def test_pasted_rows_are_under_the_limits_of_a_file(sqlite_url, limit):
    with Host(sqlite_url, **{limit: 10}) as host:
        assert limit in Pages(host).post(SEND, pasted="email\n" + "ana@example.com\n" * 11).text


def test_more_than_a_form_can_hold_is_refused_with_the_cure(pages, monkeypatch):
    monkeypatch.setattr("importer.web.guards.PASTED_BYTES", 1000)
    pages.post(SEND, pasted="a" * 2000, file=(io.BytesIO(), ""))
    assert (pages.response.status_code, "Save it as a file" in pages.text) == (413, True)
