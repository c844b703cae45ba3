"""Refuse a key whose column type could never find a stored value again."""

from typing import Any

from sqlalchemy import Column, TypeDecorator
from sqlalchemy.dialects import registry

from importer.errors import SetupError

_SAMPLE = "ana@example.com"


def check_findable(column: Column[Any], used_by: str, dialect: str) -> None:
    """Raise SetupError if the column's type stores a value differently each time, as a salted one does."""
    if not isinstance(kind := column.type, TypeDecorator):
        return
    try:
        first, second = (kind.process_bind_param(_SAMPLE, registry.load(dialect)()) for _ in range(2))
    except Exception:  # the type takes no such text, or needs a running app
        return
    if isinstance(first, str | bytes) and first != second:
        raise SetupError(
            f"{used_by} uses the column '{column.name}', whose type stores the same value differently each "
            "time, so no record could be found by it. Use another column, such as a hash of the value."
        )
