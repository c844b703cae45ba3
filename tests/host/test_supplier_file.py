"""The page that takes a supplier's file from raw to unattended works as it is written."""

import os
import shlex

from tests.support.commands import run_sql
from tests.support.manual import blocks

PAGE = "docs/how-to/supplier-file.md"


def test_the_first_file_makes_the_profiles_and_the_feeds_take_the_next(cli, tmp_path):
    url = f"sqlite:///{tmp_path / 'shop.db'}"
    run_sql(url, *blocks(PAGE, "sql")[0].split(";")[:-1])
    (tmp_path / "resources.toml").write_text(blocks(PAGE, "toml")[0])
    (tmp_path / "inbox").mkdir()

    def add_file(name, text):
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (moment := (tmp_path / name).stat().st_mtime - 60, moment))

    def run(command):
        return cli(*shlex.split(command)[1:], DATABASE_URL=url, IMPORTER_RESOURCES="resources.toml")

    for name, text, commands in zip(
        ("acme-01.csv", "inbox/acme-02.csv"), blocks(PAGE, "csv"), blocks(PAGE, "sh"), strict=True
    ):
        add_file(name, text)
        for result in map(run, commands.splitlines()):
            assert result.exit_code == 0, result.output
    assert run_sql(url, "SELECT sku FROM products ORDER BY 1") == [("A1",), ("B2",), ("C3",)]
    assert run_sql(url, "SELECT sku, sum(amount) FROM prices GROUP BY 1") == [
        ("A1", 220),
        ("B2", 5),
        ("C3", 17),
    ]
    add_file("inbox/acme-03.csv", text.replace("Active", "Live"))
    assert "leave out every row" in run("importer feed run catalogue").output
