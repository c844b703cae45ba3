import io
from dataclasses import replace

import openpyxl
import pytest

from importer import Integer, Param
from importer.uploads import deletion


def test_corrected_rows_are_read_like_their_source_even_with_columns_moved(pages):
    pages.upload("Post;Day;Sum\nana@example.com;31/01/2003;1,5\nbo;01/02/2003;1.000\n")
    chosen = {"column-1": "email", "column-2": "born", "column-3": "pay", "fixed-name": "Guest"}
    pages.post("/uploads/1/columns", confirm="1", **chosen).post("/uploads/1/accept", allow_invalid="on")
    book = openpyxl.load_workbook(io.BytesIO(pages.get("/uploads/1/errors.xlsx").response.data))
    book.active["D2"] = "bo@example.com"
    book.active.move_range("D1:D2", cols=3)
    book.active.delete_cols(4)
    book.save(mended := io.BytesIO())
    pages.upload(mended.getvalue(), "mended.xlsx", "?parent=1").post("/uploads/2/accept")
    assert pages.records()[1] == ("bo@example.com", "Guest", "2003-02-01", 1000)
    assert "Corrected in mended.xlsx" in pages.get("/uploads/1").text
    assert "empty" in pages.upload("", query="?parent=1").text


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_export_and_a_template_come_back_as_uploads(pages, suffix):
    pages.upload("email,name,born,pay\nana@example.com,=Ana,2003-01-02,1.5\n").post("/uploads/1/accept")
    exported = pages.get(f"/resources/people/export.{suffix}").response.data
    assert "0 will be updated 1 unchanged" in pages.upload(exported, mode="upsert").text
    assert (
        "no data rows" in pages.upload(pages.get(f"/resources/people/template.{suffix}").response.data).text
    )


def test_records_and_export_can_be_turned_off(pages_with):
    pages = pages_with(show_records=False, export=False)
    for path in ("records", "export.csv", "example.csv"):
        assert pages.get(f"/resources/people/{path}").response.status_code == 404
    assert "records" not in pages.get("/").text.lower()


def test_records_scoped_by_a_parameter_ask_for_it_and_link_to_the_host(pages_with):
    pages = pages_with(
        fields=["email"],
        params=[Param(Integer("grade"))],
        scope={"pay": lambda context: context.params["grade"]},
        record_url=lambda id: f"/people/{id}",
    )
    assert "Grade (grade): This is required" in pages.upload("email\nana\n").text
    assert (
        'href="/people/1"'
        in pages.upload("email\nana\n", **{"param.grade": "3"}).post("/uploads/1/accept").html
    )
    assert "1 record" in pages.follow("See the records").text
    assert "0 records" in pages.get("/resources/people/records?param.grade=4").text
    assert "Show the records" in pages.get("/resources/people/records").text
    assert pages.get("/resources/people/records?param.grade=x").response.status_code == 422


def test_a_failure_says_what_to_do_and_shows_no_internals(pages_with):
    broken = [True]

    def check(rows, context):
        if broken:
            raise KeyError("SELECT secret")

    pages = pages_with(check=check).upload("email\nana@example.com\n")
    assert ("Nothing is lost" in pages.text, "KeyError" in pages.text, "secret" in pages.text) == (
        True,
        False,
        False,
    )
    broken.clear()
    assert "Review 1 row" in pages.post("/uploads/1/retry").text
    assert "quote" in pages.upload('email\nana@example.com\n"bo\n').text


def test_a_500_and_a_413_get_helpful_pages_through_htmx_too(pages_with):
    pages = pages_with(record_url=lambda id: 1 / 0)
    pages.host.app.config["PROPAGATE_EXCEPTIONS"] = False
    pages.upload("email\nana@example.com\n").post("/uploads/1/accept")
    services = pages.host.services
    services.settings = replace(services.settings, limits=replace(services.settings.limits, file_bytes=10))
    too_much = {"data": b"x" * 5_000_000, "content_type": "multipart/form-data; boundary=b", "method": "POST"}
    for path, options, code, words in (
        ("/uploads/1", {}, 500, "Nothing is lost"),
        ("/resources/people", too_much, 413, "Split it"),
    ):
        for headers in ({}, {"HX-Request": "true"}):
            response = pages.client.open(f"/imports{path}", headers=headers, **options)
            assert (response.status_code, words in response.text, "Zero" in response.text) == (
                code,
                True,
                False,
            )
            assert ("<html" in response.text) != bool(headers)


def test_past_retention_the_counts_remain(pages):
    pages.upload("email\nana@example.com\nbo\n").post("/uploads/1/accept", allow_invalid="on")
    deletion.purge(
        replace(pages.host.services, settings=replace(pages.host.services.settings, retention_days=0))
    )
    assert "1 created, 1 failed" in pages.get("/uploads/1").text
    assert "cannot be undone" in pages.text
    for path in ("undo", "errors.csv"):
        assert pages.get(f"/uploads/1/{path}").response.status_code == 409
    assert "Delete this upload" not in pages.get("/uploads/1/details").text
    assert len(pages.records()) == 1
