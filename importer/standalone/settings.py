"""Check the environment's variables, and turn them into Flask settings."""

import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from importer import SetupError

SAMPLES = "samples"
REQUIRED_IN_PRODUCTION = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "IMPORTER_RESOURCES")

# A connection to a machine that has vanished is given up in about 25 seconds, not two hours.
POSTGRESQL_OPTIONS = {
    "connect_timeout": 10,
    "keepalives": 1,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}


class Settings:
    """The standalone app's settings, read from environment variables. An empty variable counts as unset."""

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self._values = {name: value for name, value in environ.items() if value.strip()}
        self.home = Path(self._values.get("IMPORTER_HOME", "instance")).expanduser().absolute()
        self.resources = self._values.get("IMPORTER_RESOURCES", SAMPLES)
        self.redis_url = self._values.get("REDIS_URL")

    def require_production(self) -> None:
        if missing := [name for name in REQUIRED_IN_PRODUCTION if name not in self._values]:
            raise SetupError(
                f"Set {', '.join(missing)} in the environment: the production web process has no "
                "defaults. To try Importer without any settings, run 'importer serve'."
            )

    def require_existing_database(self) -> None:
        """Raise SetupError if the database is a SQLite file that is not there. Connecting would create it."""
        path = self.home / "importer.sqlite3"
        if "DATABASE_URL" in self._values:
            url = self.database_url()
            if url.get_backend_name() != "sqlite" or "uri" in url.query:
                return
            path = Path(str(url.database))
        if not path.exists():
            raise SetupError(f"There is no database at {path} yet. Run 'importer upgrade'.")

    def number(self, name: str, default: int, *, least: int = 0) -> int:
        text = self._values.get(name, str(default)).strip()
        if not text.isdecimal() or int(text) < least:
            raise SetupError(f"{name} must be a whole number, {least} or more, not {text!r}.")
        return int(text)

    def flag(self, name: str, default: bool) -> bool:
        text = self._values.get(name, str(default)).strip().lower()
        if text not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
            raise SetupError(f"{name} must be true or false, not {text!r}.")
        return text in ("true", "yes", "on", "1")

    def log_level(self) -> str:
        level = self._values.get("IMPORTER_LOG_LEVEL", "info").strip().lower()
        if level not in ("debug", "info", "warning", "error"):
            raise SetupError(f"IMPORTER_LOG_LEVEL must be debug, info, warning or error, not {level!r}.")
        return level.upper()

    def flask_config(self) -> dict[str, Any]:
        url = self.database_url()
        engine_options: dict[str, Any] = {
            "pool_size": self.number("IMPORTER_POOL_SIZE", 10, least=2),
            "max_overflow": self.number("IMPORTER_POOL_OVERFLOW", 10),
            "hide_parameters": True,  # Parameters hold cells and password hashes, and errors get logged.
        }
        if url.get_backend_name() == "postgresql":
            unset = {name: value for name, value in POSTGRESQL_OPTIONS.items() if name not in url.query}
            engine_options |= {"pool_pre_ping": True, "connect_args": unset}
        elif url.get_backend_name() == "mysql":
            engine_options |= {"pool_pre_ping": True, "isolation_level": "READ COMMITTED"}
        return {
            **{name: value for name, value in self._values.items() if name.startswith("IMPORTER_")},
            "IMPORTER_RESOURCES": self.resources,
            "REDIS_URL": self.redis_url,
            "SQLALCHEMY_DATABASE_URI": url,
            "SQLALCHEMY_ENGINE_OPTIONS": engine_options,
        }

    def database_url(self) -> sa.URL:
        """Return DATABASE_URL with the right driver, or else a SQLite file in the home folder."""
        if "DATABASE_URL" not in self._values:
            return sa.URL.create("sqlite", database=str(self._in_home("importer.sqlite3")))
        try:
            url = sa.make_url(self._values["DATABASE_URL"].strip())
        except (sa.exc.ArgumentError, ValueError):
            # The message does not quote the URL, which may hold a password.
            raise SetupError(
                "DATABASE_URL is not a database URL. Write it like "
                "postgresql://user:password@host/name or sqlite:///path/to/file.db."
            ) from None
        backend = url.get_backend_name()
        if url.drivername == "postgresql+psycopg2" and find_spec("psycopg2"):
            return url
        if backend in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if backend in ("mysql", "mariadb"):
            return url.set(drivername="mysql+pymysql").update_query_dict({"charset": "utf8mb4"})
        if backend != "sqlite":
            raise SetupError(
                f"DATABASE_URL names {backend}. Importer works with PostgreSQL, MySQL, MariaDB and SQLite."
            )
        if not url.database or url.database == ":memory:":
            raise SetupError("DATABASE_URL must name a file: jobs cannot reach a database held in memory.")
        if "uri" in url.query:
            return url
        # Flask-SQLAlchemy would look for a relative path in the home folder, not where the user is.
        return url.set(drivername="sqlite", database=str(Path(url.database).expanduser().absolute()))

    def secret_key(self) -> str:
        """Return SECRET_KEY, or else a secret that is generated once and kept in the home folder."""
        if secret := self._values.get("SECRET_KEY"):
            return secret
        path = self._in_home("secret_key")
        try:
            if not path.exists():
                _write_once(path, secrets.token_hex(32))
            secret = path.read_text().strip()
        except OSError as error:
            raise SetupError(f"Cannot keep a secret in {path}: {error.strerror}. Set SECRET_KEY.") from None
        if not secret:
            raise SetupError(f"{path} is empty. Delete it to have a new secret made, or set SECRET_KEY.")
        return secret

    def _in_home(self, name: str) -> Path:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"Cannot make the folder {self.home}: {error.strerror}. Set IMPORTER_HOME to another."
            ) from None
        return self.home / name


def _write_once(path: Path, text: str) -> None:
    """Create a file that only its owner can read. It appears whole, and if writers race, the first wins."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
