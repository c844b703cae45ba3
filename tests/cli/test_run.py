import csv
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import openpyxl
import pytest

from tests.support.commands import run_sql
from tests.support.processes import spawn

CLEAN = "email,name\nana@example.com,Ana\nbo@example.com,Bo\n"
MIXED = CLEAN + "not an address,=Cy\nANA@example.com,Ana again\n"
COUNTS = {"total", "valid", "invalid", "duplicate", "created", "updated", "unchanged", "skipped", "failed"}
SUMMARY = {"id", "resource", "status", "revision", "message", "notices", "counts"}

HANDLED = """
import time
from pathlib import Path
from importer import Resource, Text

def greet(values, context):
    print("Hello,", values["name"])
    Path("started").touch()
    time.sleep(0.01)

def explode(rows, context):
    raise RuntimeError("secret detail")

resources = [
    Resource("greetings", handler=greet, fields=[Text("name")], chunk_size=5),
    Resource("broken", handler=greet, fields=[Text("name")], check=explode, max_attempts=1),
]
"""


def nonzero(summary):
    return {name: count for name, count in summary["counts"].items() if count}


def test_a_file_goes_the_whole_way_on_a_new_database(cli, database_url):
    result = cli("run", "users", "-", "--json", "--allow-invalid", input=MIXED, DATABASE_URL=database_url)
    summary = json.loads(result.stdout) | {"exit": result.exit_code}
    assert summary.keys() >= SUMMARY
    assert summary["counts"].keys() == COUNTS
    assert [summary[name] for name in ("exit", "id", "resource", "status")] == [0, 1, "users", "processed"]
    assert nonzero(summary) == {
        "total": 4,
        "valid": 2,
        "invalid": 1,
        "duplicate": 1,
        "created": 2,
        "skipped": 1,
        "failed": 1,
    }
    assert run_sql(database_url, "SELECT name FROM sample_users ORDER BY email") == [("Ana",), ("Bo",)]


def test_without_json_it_speaks_in_words(cli):
    result = cli("run", "users", "-", "--allow-invalid", input=MIXED)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("Upload 1 (users): processed\n")
    assert "4 total, 2 valid, 1 invalid, 1 duplicate" in result.stdout
    assert "Row 4: Email: 'not an address' is not an email address." in result.stdout


@pytest.mark.parametrize(
    ("content", "flags", "code"),
    [
        (CLEAN, ["--dry-run"], 0),
        (MIXED, ["--dry-run", "--allow-invalid"], 0),
        (MIXED, ["--dry-run"], 1),
        (MIXED, [], 1),
    ],
)
def test_a_dry_run_or_invalid_rows_stop_at_staged(run, sql, content, flags, code):
    summary = run("users", content, *flags)
    assert (summary["status"], summary["exit"]) == ("staged", code)
    assert ("--allow-invalid" in summary["message"]) == bool(code)
    assert sql("SELECT * FROM sample_users") == []


@pytest.mark.parametrize(
    ("resource", "content", "flags", "environ", "cause"),
    [
        ("users", "", [], {}, "empty"),
        ("users", "email,name\n", [], {}, "no data rows"),
        ("users", b"%PDF-1.7\n\x00\x01", [], {}, "PDF"),
        ("users", CLEAN, [], {"IMPORTER_MAX_FILE_BYTES": "10"}, "larger"),
        ("users", CLEAN, ["--param", "team=1"], {}, "no parameter 'team'"),
        ("invitations", CLEAN, ["--param", "job_id=99"], {}, "no job 99"),
        ("users", CLEAN, [], {"IMPORTER_RESOURCES": "absent.toml"}, "absent.toml"),
        ("users", CLEAN, [], {"DATABASE_URL": "sqlite:///no/folder/shop.db"}, "Cannot use the database"),
    ],
)
def test_a_refusal_is_still_a_summary_with_no_id(run, resource, content, flags, environ, cause):
    summary = run(resource, content, *flags, **environ)
    assert (summary["exit"], summary["id"], summary["resource"]) == (1, None, resource)
    assert summary.keys() >= SUMMARY
    assert summary["counts"] == dict.fromkeys(COUNTS, 0)
    assert cause in summary["message"]


def test_wrong_usage_exits_2_and_makes_no_upload(cli, sql):
    Path("a.csv").write_text(CLEAN)
    for arguments, named in [
        ("users absent.csv", "absent.csv"),
        ("people a.csv", "Choose from: users"),
        ("locations a.csv --mode upsert", "no mode 'upsert'"),
        ("users a.csv --mode replace", "replace"),
        ("users a.csv --map email", "COLUMN=FIELD"),
        ("users a.csv --map email=password", "password"),
        ("users a.csv --param job", "NAME=VALUE"),
        ("users a.csv --header-row -1", "whole number"),
        ("users a.csv --encoding runes", "runes"),
        ("users a.csv --delimiter xy", "delimiter"),
        ("users a.csv --date-order later", "dmy or mdy"),
        ("users a.csv --decimal dot", "point or comma"),
        ("users a.csv --chunk-size many", "whole number"),
        ("users a.csv --errors no/folder.csv", "no folder"),
        ("users a.csv --errors a.csv", "overwrite"),
    ]:
        result = cli("run", *arguments.split(), "--json")
        assert (result.exit_code, result.stdout) == (2, ""), arguments
        assert named in result.stderr, arguments
    assert sql("SELECT id FROM importer_uploads") == []


@pytest.mark.parametrize(
    ("resource", "content", "flags", "column", "value"),
    [
        (
            "users",
            "email,name,joined_on\na@example.com,A,01/02/2024\n",
            ["--date-order", "dmy"],
            "joined_on",
            "2024-02-01",
        ),
        (
            "users",
            "email,name,Joined\na@example.com,A,01/02/2024\n",
            ["--date-order", "Joined=mdy"],
            "joined_on",
            "2024-01-02",
        ),
        ("products", "sku;name;stock\nA;Nail;1.000\n", ["--decimal", "comma"], "stock", 1000),
        ("products", "sku;name;stock\nA;Nail;1.000\n", ["--decimal", "stock=point"], "stock", 1),
        ("users", "email,a=b\na@example.com,Ana\n", ["--map", "a=b=name"], "name", "Ana"),
        (
            "users",
            "email,name,name\na@example.com,Ana,Bo\n",
            ["--map", "#3=name", "--map", "#2="],
            "name",
            "Bo",
        ),
    ],
)
def test_a_doubt_names_the_flag_that_settles_it(run, sql, resource, content, flags, column, value):
    asked = run(resource, content)
    assert (asked["exit"], asked["status"]) == (1, "mapping")
    assert flags[0] in asked["message"]
    assert run(resource, content, *flags)["exit"] == 0
    assert sql(f"SELECT {column} FROM sample_{resource}") == [(value,)]


def test_flags_say_how_a_text_file_is_laid_out(run, sql):
    content = "Staff\nemail|name\nzoe@example.com|Зоя\n".encode("cp1251")
    flags = ["--encoding", "cp1251", "--delimiter", "pipe", "--header-row", "2", "--fixed", "role=admin"]
    assert run("users", content, *flags)["exit"] == 0
    assert sql("SELECT name, role FROM sample_users") == [("Зоя", "admin")]


def test_a_sheet_is_chosen_by_name(run, sql):
    book = openpyxl.Workbook()
    for name in ("Old", "New"):
        sheet = book.create_sheet(name)
        sheet.append(["email", "name"])
        sheet.append(["a@example.com", name])
    book.save("book.xlsx")
    content = Path("book.xlsx").read_bytes()
    absent = run("users", content, "--sheet", "Other")
    assert (absent["exit"], "Other" in absent["message"]) == (1, True)
    assert run("users", content, "--sheet", "New")["exit"] == 0
    assert sql("SELECT name FROM sample_users") == [("New",)]


def test_the_upload_keeps_who_ran_it_and_how(run, sql):
    run("users", CLEAN)
    flags = "--mode upsert --actor 7 --tenant acme --comment Nightly"
    flags += " --chunk-size 1 --concurrency 64 --max-attempts 2"
    assert nonzero(run("users", CLEAN.replace("Bo", "Bob"), *flags.split())) == {
        "total": 2,
        "valid": 2,
        "updated": 1,
        "unchanged": 1,
    }
    kept = "owner_id, tenant, comment, chunk_size, concurrency, max_attempts"
    assert sql(f"SELECT {kept} FROM importer_uploads WHERE id = 2") == [("7", "acme", "Nightly", 1, 4, 2)]


@pytest.mark.parametrize("flags", [[], ["--allow-invalid"], ["--dry-run"]])
def test_the_error_report_is_written_wherever_the_run_stops(run, flags):
    run("users", MIXED, "--errors", "out.csv", *flags)
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    header, row = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert header == ["import_row", "import_status", "import_problems", "email", "name"]
    assert (row[0], row[3:]) == ("4", ["not an address", "'=Cy"])


def test_the_error_report_may_be_a_workbook(run):
    run("users", MIXED, "--errors", "out.xlsx")
    assert [row[3] for row in openpyxl.load_workbook("out.xlsx").active.values] == ["email", "not an address"]


def test_a_files_text_cannot_drive_the_terminal(cli):
    result = cli("run", "users", "-", input="email,name,\x1b]0;title\x07\na@example.com,A,x\n")
    assert "title" in result.stdout + result.stderr
    assert not {"\x1b", "\x07"} & set(result.stdout + result.stderr)


@pytest.fixture
def handled(tmp_path):
    (tmp_path / "handled.py").write_text(HANDLED)
    return {"IMPORTER_RESOURCES": "handled:resources"}


def test_what_a_handler_prints_stays_out_of_the_json(shell, handled):
    result = shell("importer", "run", "greetings", "-", "--json", input="name\nAna\n", **handled)
    assert json.loads(result.stdout)["counts"]["created"] == 1
    assert "Hello, Ana" in result.stderr


def test_a_failure_exits_1(run, handled):
    summary = run("broken", "name\nAna\n", IMPORTER_BACKOFF_SECONDS="0", **handled)
    assert (summary["exit"], summary["status"]) == (1, "failed")
    assert "secret detail" not in summary["message"]


def test_ctrl_c_cancels_and_accounts_for_every_row(environ, handled, tmp_path):
    (tmp_path / "names.csv").write_text("name\n" + "Ana\n" * 20_000)
    command = ["importer", "run", "greetings", "names.csv", "--json"]
    with spawn(command, tmp_path / "log", env=environ | handled, cwd=tmp_path) as process:
        process.wait_for((tmp_path / "started").exists, "the first row")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
        [summary] = [json.loads(line) for line in process.output().splitlines() if line.startswith("{")]
        assert summary["status"] == "cancelled"
        assert summary["counts"]["created"] == process.output().count("Hello") > 0
        assert summary["counts"]["created"] + summary["counts"]["skipped"] == 20_000


def test_a_terminal_gets_a_progress_bar(environ, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    screen, terminal = pty.openpty()
    command = ["importer", "run", "users", "a.csv", "--json"]
    result = subprocess.run(command, env=environ, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal)
    os.write(terminal, b"end")
    shown = os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert json.loads(result.stdout)["status"] == "processed"
    assert b"of 2 rows" in shown
