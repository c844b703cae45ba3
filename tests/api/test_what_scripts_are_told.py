"""A script hears of warnings and of mistakes in its request, and learns nothing that it may not see."""

import json

import pytest

from importer import Doubtful, Inferred
from tests.support.feeds import command
from tests.support.host import ANA
from tests.support.real_tables import ITEMS, mount


@pytest.mark.parametrize(
    ("method", "path", "named"),
    [
        ("GET", "?state=staged", "'state'"),
        ("GET", "/1/rows?verdicts=invalid", "'verdicts'"),
        ("GET", "/1/rows?verdict=valid&verdict=invalid", "verdict only once"),
        ("PATCH", "/1?revision=0", "'revision'"),
        ("DELETE", "/1?dry_run=true", "'dry_run'"),
    ],
)
def test_a_query_parameter_that_would_be_ignored_is_refused(sqlite_api, method, path, named):
    sqlite_api.stage("email,name\nana@example.com,Ana\n")
    response = sqlite_api(method, path)
    assert (response.status_code, named in response.json["message"]) == (422, True)
    assert sqlite_api.get("/1").json["status"] == "staged"


def test_run_prints_warnings_and_the_summary_lists_them(sqlite_host, tmp_path):
    def unusually_many(stock):
        if stock > 100:
            raise Doubtful("That is unusually many.")

    host = mount(sqlite_host, ITEMS, fields=["sku", Inferred("stock", validators=[unusually_many])])
    (file := tmp_path / "items.csv").write_text("sku,stock\nA,1\nB,500\nC,500\n")
    printed = command(host, "run", "items", str(file), "--dry-run").stdout
    assert "Warning: 2 rows, from row 3: Stock: That is unusually many." in printed
    summary = json.loads(command(host, "run", "items", str(file), "--json").stdout)
    assert summary["warnings"] == [{"message": "Stock: That is unusually many.", "count": 2, "first_row": 3}]


def test_hidden_records_show_that_a_field_changes_but_not_from_what(sqlite_host):
    host = mount(
        sqlite_host, ITEMS, "INSERT INTO items (sku, name) VALUES ('A', 'Top secret')", show_records=False
    )
    upload = host.stage("sku,name\nA,Guess\n", mode="upsert")
    [row] = host.api("GET", "/1/rows").json["items"]
    assert row["changes"] == {"name": {"old": None, "new": "Guess"}}
    browser = host.client(ANA)
    review = browser.get("/imports/uploads/1?tab=all").text
    assert ("Changes to" in review, "Top secret" in review) == (True, False)
    host.accept(upload)
    for path in ("?tab=all", "/undo", "/details", "/rows.csv", "/errors.csv"):
        assert "Top secret" not in browser.get(f"/imports/uploads/1{path}").text, path
