"""Locate the templates, static files and migrations: inside a wheel, or beside a checkout's package."""

from pathlib import Path


def asset_directory(name: str) -> Path:
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def migrations_directory() -> str:
    """Return the folder of the Alembic migrations for the importer_* tables."""
    return str(asset_directory("migrations"))
