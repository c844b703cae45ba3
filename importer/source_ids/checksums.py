"""Tell a linked record from another that was given its id after it was deleted.

SQLite does that to the highest id of a table without AUTOINCREMENT, and any database does it once a table is
emptied and its ids restart. So a link keeps checksums of its record: one of its name, and then one
for each of a few other columns.
"""

import hashlib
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
    """Choose the columns that name a table's records, and some others. With no name column, all name them."""
    shape = scoped.shape
    table = shape.primary_key[0].table
    constant: list[Column[Any]] = [*shape.primary_key, *scoped.scope.stamps, *auto_updated_columns(shape)]
    unsuitable = {column.name for column in constant}
    names = [column.name for column in facts if not (column.generated or column.name in unsuitable)]
    usual = naming_columns(table, shape.primary_key, sensitive_too=True)
    naming = [column.name for column in usual if column.name in names]
    others = [name for name in names if name not in naming]
    sensitive = {column.name for column in table.c if is_sensitive(column)}
    return naming or others, [name for name in others if name not in sensitive][:MOST_OTHER_COLUMNS]


def checksums_of(naming: Sequence[str | None], others: Sequence[str | None], key: bytes | None) -> str:
    """Write the checksums of a record from its columns' texts. `key` hides its name from guesses."""
    name = "\t".join([text or "" for text in naming])
    if key and name:
        name = hashlib.blake2b(name.encode(errors="replace"), key=key).hexdigest()
    return "".join(
        [f"{zlib.crc32(text.encode(errors='replace')):08x}" if text else _BLANK for text in (name, *others)]
    )


def likeness(linked: str, current: str) -> Likeness:
    """Say what a record has in common with the record that was linked."""
    if linked[:_WIDTH] == current[:_WIDTH]:
        return "same_name"
    spans = (slice(start, start + _WIDTH) for start in range(_WIDTH, len(linked), _WIDTH))
    return "some" if any(linked[span] == current[span] != _BLANK for span in spans) else "none"
