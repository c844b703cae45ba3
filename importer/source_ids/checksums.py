"""Tell a linked record from another that was given its id after it was deleted.

SQLite does that to the highest id of a table without AUTOINCREMENT, and any database does it once a table is
emptied and its ids restart. So a link keeps checksums of its record: the first of the columns that name it,
and one for each of a few other columns.
"""

import zlib
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Column

from importer.db.backends.facts import ColumnFacts
from importer.lookups.foreign_keys import naming_columns
from importer.resources.table_shape import is_sensitive
from importer.targets.scoped import Scoped
from importer.targets.unmapped_columns import auto_updated_columns

MOST_OTHER_COLUMNS = 5
_WIDTH = 8
_BLANK = "." * _WIDTH

Likeness = Literal["same_name", "some", "none"]


def choose_columns(scoped: Scoped, facts: Sequence[ColumnFacts]) -> tuple[list[str], list[str]]:
    """Choose the columns that name the table's records, and some others. With no name, all stand for it."""
    shape = scoped.shape
    table = shape.primary_key[0].table
    constant: list[Column[Any]] = [*shape.primary_key, *scoped.scope.stamps, *auto_updated_columns(shape)]
    # So short a checksum would give a sensitive value away.
    unsuitable = {column.name for column in (*constant, *filter(is_sensitive, table.c))}
    names = [column.name for column in facts if not (column.generated or column.name in unsuitable)]
    naming = [column.name for column in naming_columns(table, shape.primary_key) if column.name in names]
    others = [name for name in names if name not in naming]
    return naming or others, others[:MOST_OTHER_COLUMNS]


def checksums_of(naming: Sequence[str | None], others: Sequence[str | None]) -> str:
    """Write the checksums of a record, given the texts of its columns."""
    return "".join(
        [
            f"{zlib.crc32(text.encode(errors='replace')):08x}" if text else _BLANK
            for text in ("\t".join([text or "" for text in naming]), *others)
        ]
    )


def likeness(linked: str, current: str) -> Likeness:
    """Say what a record has in common with the record that was linked."""
    if linked[:_WIDTH] == current[:_WIDTH]:
        return "same_name"
    spans = (slice(start, start + _WIDTH) for start in range(_WIDTH, len(linked), _WIDTH))
    return "some" if any(linked[span] == current[span] != _BLANK for span in spans) else "none"
