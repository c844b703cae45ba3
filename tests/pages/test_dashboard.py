import re
import unicodedata
from urllib.parse import urlencode

from importer.uploads import available_actions
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import STATUSES
from importer.web.pages import words

FILE = "email\nana@example.com\n"


def listed(pages, **filters):
    return [
        int(id) for id in re.findall(r'id="upload-(\d+)"', pages.get(f"/dashboard?{urlencode(filters)}").html)
    ]


def test_search_takes_text_as_text_in_any_case_and_composition(pages):
    for name in (unicodedata.normalize("NFD", "Élèves (1).csv"), "ΟΔΟΣ_100%.csv", "a[b]+c^$.csv"):
        pages.upload(FILE, name, comment="March")
    for search, expected in {
        "élÈves": [1],
        "(1) ana march": [1],
        "οδος": [2],
        "%": [2],
        "_": [2],
        "[b]+c^$": [3],
        ".*": [],
        "\\": [],
        "\0": [],
        "é" * 5000: [],
        "a " * 5000: [3, 2, 1],
        " ": [3, 2, 1],
    }.items():
        assert listed(pages, search=search) == expected, search


def test_days_include_both_ends_and_a_bad_one_is_said_to_be_unused(pages):
    pages.upload(FILE).host.sql("UPDATE importer_uploads SET created_at = '2025-03-03 23:59:59.000000'")
    day = {"from": "2025-03-03", "to": "2025-03-03"}
    assert (
        listed(pages, **day)
        == listed(pages, **day, zone="../nowhere")
        == listed(pages, **day, zone="Asia")
        == [1]
    )
    assert listed(pages, **day, zone="Asia/Tokyo") == listed(pages, to="2025-03-02") == []
    for mistake in ({"from": "soon"}, {"to": "9999-12-31"}, {"from": "2025-03-05", "to": "2025-03-04"}):
        assert listed(pages, **mistake) == [1]
        assert "the dates were not used" in pages.text
    assert listed(pages, status="unheard-of", resource="gone") == []


def test_every_standing_is_the_same_in_sql_as_in_python_and_has_words(pages):
    host = pages.upload(FILE).host
    for status in STATUSES:
        for accepted_at, created in (("NULL", 0), ("created_at", 0), ("created_at", 1)):
            host.sql(
                "UPDATE importer_uploads "
                f"SET status = '{status}', accepted_at = {accepted_at}, created = {created}"
            )
            upload = host.services.load_upload(1)
            status_facet = upload_queries.facets(needing_approval=[])["status"]
            assert upload_queries.count_by(host.services.connection, status_facet) == {
                upload.display_status: 1
            }
            assert words.status(upload)
            assert (
                available_actions.why_unavailable(host.services.connection, upload, "undo").count(". ") == 1
            )
