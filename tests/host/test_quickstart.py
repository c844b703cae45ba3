"""The quickstart's code and commands, as the docs have them."""

import sys

from tests.support.commands import run_sql
from tests.support.manual import blocks

VISIT = """
from app import app
for user, expected in ((1, 200), (2, 401)):
    client = app.test_client()
    with client.session_transaction() as session:
        session["_user_id"] = str(user)
    assert client.get("/imports/resources/users").status_code == expected
"""


def test_the_host_quickstart_runs_as_written(shell, tmp_path):
    host, ours = blocks("docs/quickstart.md", "python")
    assert len(ours.splitlines()) <= 10
    (tmp_path / "app.py").write_text(f"{host}\n{ours}")
    (tmp_path / "users.csv").write_text("Email,Name,is_admin\nBo@example.com,Bo,true\n")
    url = f"sqlite:///{tmp_path / 'app.sqlite3'}"
    settings = {"FLASK_SECRET_KEY": "test", "FLASK_SQLALCHEMY_DATABASE_URI": url}

    def run(*command):
        result = shell(*command, **settings)
        assert result.returncode == 0, result.stderr

    run(sys.executable, "-c", "from app import app, db\nwith app.app_context(): db.create_all()")
    run_sql(url, "INSERT INTO user VALUES (1, 'ana@example.com', 'Ana', 1)")
    run(*blocks("docs/quickstart.md", "sh")[0].split())
    run("flask", "importer", "run", "users", "users.csv")
    assert run_sql(url, "SELECT * FROM user WHERE id > 1") == [(2, "bo@example.com", "Bo", 0)]
    run(sys.executable, "-c", VISIT)


def test_the_toml_quickstart_runs_as_written(cli, tmp_path):
    url = f"sqlite:///{tmp_path / 'shop.sqlite3'}"
    run_sql(url, "CREATE TABLE cities (geonameid INTEGER PRIMARY KEY, name TEXT, country TEXT)")
    (tmp_path / "resources.toml").write_text(blocks("README.md", "toml")[0])
    (tmp_path / "cities.csv").write_text("name,country,geonameid\nKraków,Poland,3094802\n", encoding="utf-8")
    assert (
        cli("run", "cities", "cities.csv", DATABASE_URL=url, IMPORTER_RESOURCES="resources.toml").exit_code
        == 0
    )
    assert run_sql(url, "SELECT * FROM cities") == [(3094802, "Kraków", "Poland")]
