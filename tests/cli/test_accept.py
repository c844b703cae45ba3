"""`accept`, `--strict`, and the reasons for failed rows."""

import json

import pytest
import sqlalchemy as sa

from tests.support.commands import run_sql
from tests.support.real_tables import refusing_triggers

ITEMS = """
[items]
table = "items"
key = ["sku"]
fields = [{}]
"""


@pytest.fixture
def items(cli, database_url, tmp_path, upgraded):
    """Runs a command, with a resource that has these fields."""
    run_sql(database_url, "CREATE TABLE items (sku VARCHAR(9) PRIMARY KEY, stock INTEGER)")

    def command(*arguments, fields='"sku", "stock"', input=None):
        (tmp_path / "items.toml").write_text(ITEMS.format(fields))
        return cli(*arguments, input=input, DATABASE_URL=database_url, IMPORTER_RESOURCES="items.toml")

    return command


def test_accept_imports_what_a_dry_run_left_in_review(items, database_url):
    items("run", "items", "-", "--dry-run", input="sku,stock\nA,1\nB,many\n")
    refused = items("accept", 1)
    assert (refused.exit_code, "--allow-invalid" in refused.stdout + refused.stderr) == (1, True)
    assert items("accept", 1, "--allow-invalid", "--tenant", "another").exit_code == 1
    accepted = items("accept", 1, "--allow-invalid", "--strict", "--json")
    assert (accepted.exit_code, json.loads(accepted.stdout)["counts"]["created"]) == (0, 1)
    assert items("accept", 1, "--allow-invalid").exit_code == 1
    assert run_sql(database_url, "SELECT * FROM items") == [("A", 1)]


def test_accept_after_a_deploy_writes_nothing_and_says_why(items, database_url):
    items("run", "items", "-", "--dry-run", input="sku,stock\nA,1\n")
    result = items("accept", 1, "--json", fields='"sku"')
    summary = json.loads(result.stdout)
    assert (result.exit_code, summary["status"], "has changed" in summary["message"]) == (1, "staged", True)
    assert run_sql(database_url, "SELECT * FROM items") == []
    assert items("accept", 1, fields='"sku"').exit_code == 0


def test_accept_refuses_a_revision_that_is_no_longer_the_latest(items, database_url):
    first = json.loads(items("run", "items", "-", "--dry-run", "--json", input="sku,stock\nA,1\n").stdout)
    latest = json.loads(items("accept", 1, "--json", fields='"sku"').stdout)  # checks the rows again
    stale = items("accept", 1, "--revision", first["revision"], fields='"sku"')
    assert (stale.exit_code, "changed since you last saw it" in stale.stdout + stale.stderr) == (1, True)
    assert run_sql(database_url, "SELECT * FROM items") == []
    assert items("accept", 1, "--revision", latest["revision"], fields='"sku"').exit_code == 0


@pytest.mark.parametrize(
    ("flags", "code"), [([], 1), (["--allow-invalid"], 0), (["--allow-invalid", "--strict"], 1)]
)
def test_run_says_why_rows_failed_and_strict_exits_for_them(items, database_url, flags, code):
    run_sql(database_url, *refusing_triggers(sa.make_url(database_url).get_backend_name(), "NEW.stock = 0"))
    result = items("run", "items", "-", *flags, input="sku,stock\nA,1\nB,0\nC,0\n")
    (line,) = [each for each in result.stdout.splitlines() if "Not allowed" in each]
    assert (result.exit_code, "2 rows" in line) == (code, True)
