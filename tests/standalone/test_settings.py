import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from importer import SetupError
from importer.standalone.settings import Settings


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+pg8000", "postgresql+psycopg"])
def test_every_spelling_of_postgresql_uses_psycopg(scheme):
    url = Settings(
        {"DATABASE_URL": f"{scheme}://me:p%40ss@db.example.com/shop?sslmode=require"}
    ).database_url()
    assert (url.drivername, url.password, url.query) == ("postgresql+psycopg", "p@ss", {"sslmode": "require"})


def test_psycopg2_is_used_where_it_is_named_and_installed(monkeypatch):
    settings = Settings({"DATABASE_URL": "postgresql+psycopg2:///shop"})
    assert settings.database_url().drivername == "postgresql+psycopg2"
    monkeypatch.setitem(sys.modules, "psycopg2", None)
    assert settings.database_url().drivername == "postgresql+psycopg"


def test_a_connection_option_in_the_url_beats_the_default():
    config = Settings({"DATABASE_URL": "postgresql:///shop?connect_timeout=3"}).flask_config()
    options = config["SQLALCHEMY_ENGINE_OPTIONS"]["connect_args"]
    assert "connect_timeout" not in options
    assert options["keepalives"] == 1


def test_a_relative_sqlite_path_starts_where_the_user_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Settings({"DATABASE_URL": "sqlite:///shop.db"}).database_url().database == str(
        tmp_path / "shop.db"
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("DATABASE_URL", "oracle://me:hunter2@db.example.com/shop", "names oracle"),
        ("DATABASE_URL", "me:hunter2", "not a database URL"),
        ("DATABASE_URL", "sqlite://", "must name a file"),
        ("DATABASE_URL", "sqlite:///no/such/folder/shop.db", "unable to open"),
        ("REDIS_URL", "hunter2:6379", "must start with redis://"),
        ("IMPORTER_POOL_SIZE", "many", "IMPORTER_POOL_SIZE must be a whole number"),
        ("IMPORTER_RESOURCES", "absent.toml", "absent.toml: Cannot read"),
        ("IMPORTER_RESOURCES", "absent:resources", "no module 'absent'"),
        ("IMPORTER_RESOURCES", "json:loads", "needs a list of resources"),
    ],
)
def test_a_bad_setting_gets_one_line(cli, name, value, message):
    result = cli("upgrade", **{name: value})
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert "hunter2" not in result.stdout + result.stderr


def test_racing_processes_agree_on_one_private_secret(tmp_path):
    settings = Settings({"IMPORTER_HOME": str(tmp_path / "home")})
    with ThreadPoolExecutor(8) as pool:
        secrets = set(pool.map(lambda _: settings.secret_key(), range(8)))
    [file] = settings.home.iterdir()
    assert secrets == {file.read_text()}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_production_names_every_missing_setting():
    with pytest.raises(SetupError, match="Set REDIS_URL, SECRET_KEY, IMPORTER_RESOURCES in"):
        Settings({"DATABASE_URL": "postgresql:///shop", "SECRET_KEY": ""}).require_production()
