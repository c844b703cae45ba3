import json
from importlib.metadata import version

import pytest

from tests.support.commands import run_sql

USERS = "email,name\nana@example.com,Ana\nbo@example.com,Bo\n"


def test_help_lists_every_command_and_touches_nothing(cli, tmp_path):
    listed = {line.split()[0] for line in cli("--help").stdout.partition("Commands:\n")[2].splitlines()}
    assert listed == {
        "serve",
        "worker",
        "upgrade",
        "check",
        "purge",
        "erase",
        "similar",
        "history",
        "run",
        "accept",
        "status",
        "undo",
        "scaffold",
        "feed",
        "profile",
        "admin",
    }
    assert all(cli(name, "--help").exit_code == 0 for name in listed)
    assert version("importer") in cli("--version").stdout
    assert not (tmp_path / "home").exists()


def test_upgrade_can_be_repeated(cli, database_url):
    assert [cli("upgrade", DATABASE_URL=database_url).exit_code for _ in range(2)] == [0, 0]
    assert run_sql(database_url, "SELECT count(*) FROM sample_jobs") == [(3,)]


@pytest.mark.parametrize("arguments", [["status", "1"], ["undo", "1"], ["purge"]])
def test_without_tables_a_command_names_the_upgrade(cli, arguments):
    result = cli(*arguments)
    assert result.exit_code == 1
    assert "Run 'importer upgrade'" in result.stderr


def test_a_worker_needs_redis(cli):
    result = cli("worker")
    assert (result.exit_code, "Set REDIS_URL" in result.stderr) == (1, True)


def test_status_repeats_the_summary_of_the_run(cli, run):
    summary = run("users", USERS)
    assert json.loads(cli("status", 1, "--json").stdout) | {"exit": 0} == summary
    assert "2 created" in cli("status", 1).stdout


@pytest.mark.parametrize("command", ["status", "undo"])
def test_an_unknown_upload_exits_1(cli, run, command):
    run("users", USERS, "--tenant", "acme")
    for arguments in ([2], [10**30], [1, "--tenant", "other"]):
        result = cli(command, *arguments, "--json")
        assert (result.exit_code, json.loads(result.stdout)["id"]) == (1, None)
    assert cli(command, "first").exit_code == 2
    assert cli(command, 1, "--tenant", "acme").exit_code == 0


def test_undo_runs_again_only_if_it_kept_records(cli, run, database_url):
    run("users", USERS, DATABASE_URL=database_url)
    run_sql(database_url, "UPDATE sample_users SET name = 'Bob' WHERE name = 'Bo'")
    first, second = (cli("undo", 1, "--json", "--actor", "7", DATABASE_URL=database_url) for _ in range(2))
    summary = json.loads(first.stdout)
    assert (first.exit_code, summary["status"], summary["counts"]["created"]) == (0, "undone", 2)
    assert summary["undo"] == {"deleted": 1, "restored": 0, "kept": 1}
    assert (second.exit_code, json.loads(second.stdout)["undo"]) == (0, summary["undo"])
    assert run_sql(database_url, "SELECT name FROM sample_users") == [("Bob",)]

    run_sql(database_url, "DELETE FROM sample_users")
    run("users", USERS, DATABASE_URL=database_url)
    first, second = (cli("undo", 2, "--json", DATABASE_URL=database_url) for _ in range(2))
    assert first.exit_code == 0
    assert (second.exit_code, json.loads(second.stdout)["id"]) == (1, 2)


def test_purge_keeps_the_summary_and_the_records(cli, run, sql):
    run("users", USERS)
    assert "of 0 uploads" in cli("purge").stdout
    assert "of 1 upload." in cli("purge", IMPORTER_RETENTION_DAYS="0").stdout
    assert sql("SELECT (SELECT count(*) FROM importer_blocks), (SELECT count(*) FROM sample_users)") == [
        (0, 2)
    ]
    assert "2 created" in cli("status", 1).stdout
    refused = cli("undo", 1)
    assert (refused.exit_code, "past retention" in refused.stderr) == (1, True)
