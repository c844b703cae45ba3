import json
import sys

import pytest
import sqlalchemy as sa

from importer.standalone.samples import resources
from tests.support.commands import run_sql
from tests.support.real_tables import only_on


@pytest.fixture
def run(cli, database_url, tmp_path, upgraded):
    def run(resource, text, *flags):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return json.loads(
            cli("run", resource, "file.csv", "--json", *flags, DATABASE_URL=database_url).stdout
        )

    return run


@pytest.fixture
def query(database_url):
    def query(sql):
        with sa.create_engine(database_url, poolclass=sa.NullPool).connect() as connection:
            return connection.execute(sa.text(sql)).all()

    return query


def verdicts(summary):
    return [summary["counts"][name] for name in ("valid", "invalid", "duplicate")]


@pytest.mark.parametrize(
    ("resource", "expected"), [("users", [8, 4, 2]), ("locations", [8, 2, 2]), ("products", [6, 4, 1])]
)
def test_an_example_has_bad_and_repeated_rows_and_imports_once(run, query, resource, expected):
    example = getattr(resources, resource.upper())
    assert verdicts(run(resource, example, "--allow-invalid")) == expected
    assert run(resource, example, "--allow-invalid")["counts"]["created"] == 0
    assert query(f"SELECT count(*) FROM sample_{resource}") == [(expected[0],)]


def test_a_user_needs_only_an_email_and_a_name(run, query):
    run("users", "email,name\nAna@example.com,Ana\n")
    assert query("SELECT email, name, role FROM sample_users") == [("ana@example.com", "Ana", "member")]


def test_an_upsert_moves_a_product_to_another_category(run, query):
    run("products", "sku,name,category\nA1,Kettle,Garden\n")
    counts = run("products", "sku,name,category\nA1,Kettle,kitchen\nA2,Ball,Toys\n", "--mode", "upsert")[
        "counts"
    ]
    assert (counts["updated"], counts["created"]) == (1, 1)
    categories = (
        "SELECT c.name FROM sample_products p JOIN sample_categories c ON c.id = category_id ORDER BY sku"
    )
    assert query(categories) == [("Kitchen",), ("Toys",)]


@only_on("sqlite")
def test_the_products_and_prices_show_the_row_rules_on_an_earlier_releases_table(run, query, database_url):
    columns = "id INTEGER PRIMARY KEY, sku TEXT UNIQUE, name TEXT, price NUMERIC, stock INT, active BOOLEAN"
    run_sql(database_url, f"CREATE TABLE sample_products ({columns}, category_id INT)")
    run("products", resources.PRODUCTS, "--allow-invalid")
    changes = "sku,price,Action\nKIT-001,42,\nKIT-002,185,\nGAR-001,,D\n"
    counts = run("products", changes, "--mode", "update", "--remove-when", "Action=D", "--allow-invalid")[
        "counts"
    ]
    assert [counts[name] for name in ("updated", "invalid", "removed")] == [1, 1, 1]
    assert query("SELECT margin FROM sample_products WHERE sku IN ('KIT-001', 'GAR-001')") == [(21,)]
    unpivot = ("--unpivot", "EUR,USD,GBP=currency:amount", "--allow-invalid")
    assert run("prices", resources.PRICES, *unpivot)["counts"]["created"] == 10
    assert run("prices", "sku,EUR,USD,GBP\nKIT-001,40,44,\n", "--sync", *unpivot)["missing"]["retired"] == 1


def test_invitations_need_a_real_job_and_a_clean_file(run, query):
    assert verdicts(run("invitations", resources.INVITATIONS, "--param", "job_id=1", "--allow-invalid")) == [
        5,
        2,
        1,
    ]
    file = "email\nana@example.com\n"
    assert "Job" in run("invitations", file)["message"]
    assert "There is no job 99" in run("invitations", file, "--param", "job_id=99")["message"]
    assert query("SELECT * FROM sample_invitations") == []
    for job in (1, 2, 2):
        run("invitations", file, "--param", f"job_id={job}")
    assert query("SELECT job_id FROM sample_invitations ORDER BY id") == [(1,), (2,)]


def test_flask_db_upgrade_makes_every_table(shell, query, database_url):
    result = shell("flask", "--app", "importer.standalone", "db", "upgrade", DATABASE_URL=database_url)
    assert result.returncode == 0, result.stderr
    assert query("SELECT count(*) FROM importer_admins") == [(0,)]
    assert query("SELECT id FROM sample_jobs ORDER BY id") == [(1,), (2,), (3,)]


def test_run_on_a_current_database_loads_nothing_that_it_does_not_need(cli, shell, tmp_path):
    cli("upgrade")
    (tmp_path / "users.csv").write_text("email,name\nana@example.com,Ana\n")
    script = "import sys; from importer.standalone.cli import main; main(standalone_mode=False); "
    result = shell(sys.executable, "-c", script + "print(*sys.modules)", "run", "users", "users.csv")
    assert "1 created" in result.stdout, result.stderr
    loaded = set(result.stdout.splitlines()[-1].split())
    libraries = "alembic flask_migrate wtforms gunicorn rq redis openpyxl dns smtplib multiprocessing"
    ours = "web cli.scaffold worker.sweep feeds.poll db.backends.mysql db.backends.postgresql formats.xlsx"
    assert "importer.db.backends.sqlite" in loaded
    assert not loaded & {*libraries.split(), *(f"importer.{name}" for name in ours.split())}


def test_the_command_loads_nothing_large_before_it_can_pause_the_garbage_collector(shell):
    result = shell(sys.executable, "-c", "import sys, importer.standalone.cli; print(*sys.modules)")
    loaded = set(result.stdout.split())
    assert "click" in loaded
    assert not loaded & {"flask", "sqlalchemy"}
