"""What a file hides is never imported by a script that did not ask for it."""

from tests.pages.test_hidden_rows import filtered


def test_hidden_rows_stop_an_upload_until_the_option_is_given(sqlite_api):
    book = filtered("a@x.org", "b@x.org", "c@x.org")
    assert "hidden or filtered out" in sqlite_api.get(sqlite_api.stage(book)).json["message"]

    counts = sqlite_api.get(sqlite_api.run(book, hidden_rows="skip")).json["counts"]
    assert (counts["created"], counts["skipped"]) == (2, 1)
    assert sqlite_api.host.sql("SELECT email FROM people ORDER BY id") == [("a@x.org",), ("c@x.org",)]


def test_a_cell_whose_digits_may_be_two_numbers_fails_its_row(sqlite_api):
    page = "<table><tr><th>email<th>name<tr><td>a@x.org<td>Ann<tr><td>b@x.org<td>Room <s>12</s>10</table>"
    path = sqlite_api.run(page)
    assert sqlite_api.host.sql("SELECT name FROM people") == [("Ann",)]
    assert "two numbers side by side" in sqlite_api.get(f"{path}/errors.csv").text
