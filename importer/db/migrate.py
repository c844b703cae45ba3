"""Install and upgrade the importer_* tables, and keep them out of a host's migrations."""

from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, inspect, text

from importer.assets import migrations_directory
from importer.db.backends import backend_of
from importer.db.tables import metadata

VERSION_TABLE = "importer_alembic_version"
# By name and not by prefix, since a host may have an importer_profiles of its own.
OWN_TABLES = frozenset(
    [*metadata.tables, VERSION_TABLE, "importer_admins", "importer_admin_tokens", "importer_sign_in_attempts"]
)


@cache
def _head() -> str:
    """Read the newest revision from the migrations' file names, which avoids the slow import of Alembic."""
    return max(
        path.name.partition("_")[0] for path in Path(migrations_directory(), "versions").glob("[0-9]*.py")
    )


def is_upgraded(connection: Connection) -> bool:
    """Say whether our tables are up to date. Raise SetupError if the database server is too old.

    The server is checked here because every command, worker and page calls this first.
    """
    backend_of(connection).check_version()
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    return (connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or "") >= _head()


def upgrade(engine: Engine) -> None:
    with engine.connect() as connection:
        if is_upgraded(connection):
            return
    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        backend_of(connection).lock_schema()
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", migrations_directory().replace("%", "%%"))
        command.upgrade(config, "head")


def include_name(name: str | None, type_: str, parent_names: Any) -> bool:
    """Filter our tables out of a host's Alembic autogenerate, which would otherwise propose to drop them."""
    return not (type_ == "table" and name in OWN_TABLES)


def hide_from_autogenerate(arguments: dict[str, Any], env_script: str) -> bool:
    """Add a filter to the arguments that a host's env.py gives Alembic, keeping the host's own filter.

    An argument that env.py sets itself must be left alone, or Alembic would be given it twice. Returns False
    if env.py sets both filter arguments.
    """
    if "include_name" not in env_script:
        by_name = arguments.get("include_name") or (lambda *_: True)
        arguments["include_name"] = lambda *named: include_name(*named) and by_name(*named)
    elif "include_object" not in env_script:
        by_object = arguments.get("include_object") or (lambda *_: True)
        arguments["include_object"] = lambda item, name, type_, *more: (
            include_name(name, type_, {}) and by_object(item, name, type_, *more)
        )
    else:
        return False
    return True
