"""The page that moves a customer's data in works as it is written."""

import csv
import shlex

from tests.support.commands import run_sql
from tests.support.manual import blocks
from tests.support.workbooks import workbook

PAGE = "docs/how-to/move-a-customer.md"


def test_the_second_weeks_workbook_updates_what_the_first_made(cli, tmp_path):
    url = f"sqlite:///{tmp_path / 'crm.db'}"
    run_sql(url, *blocks(PAGE, "sql")[0].split(";")[:-1])
    sheets = [list(csv.reader(text.splitlines())) for text in blocks(PAGE, "csv")]
    for week, (companies, contacts) in enumerate([sheets[:2], sheets[2:]], 1):
        (tmp_path / f"week-{week}.xlsx").write_bytes(workbook(Companies=companies, Contacts=contacts))
    scaffold, *imports = (shlex.split(command)[1:] for command in blocks(PAGE, "sh"))
    (tmp_path / scaffold[-1]).write_text(cli(*scaffold[:-2], DATABASE_URL=url).stdout)
    for words in imports:
        result = cli(*words, DATABASE_URL=url, IMPORTER_RESOURCES="resources.toml")
        assert result.exit_code == 0, result.output
    pairs = "SELECT p.name, c.name FROM contacts p JOIN companies c ON c.id = company_id ORDER BY 1"
    assert run_sql(url, pairs) == [
        ("Ana Silva", "Bolt & Nut"),
        ("Bo Chen", "Bolt & Nut"),
        ("Zoë Müller", "Anvil Group"),
    ]
