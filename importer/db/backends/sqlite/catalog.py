"""Find the foreign keys that SQLite has to check without an index."""

import re
from collections.abc import Iterator
from itertools import count, groupby

import sqlalchemy as sa
from sqlalchemy import Table

from importer.db.backends.catalog import Catalog, IndexLayout, MissingIndex
from importer.db.backends.facts import Reference

# A rowid key has no index of its own, so the last line describes it as one.
_INDEX_COLUMNS = """
SELECT list.name, CASE WHEN list.partial THEN master.sql END, list."unique",
  info.name, upper(info.coll), seqno
FROM pragma_index_list(:name) list JOIN pragma_index_xinfo(list.name) info ON info.key
LEFT JOIN sqlite_master master ON master.name = list.name
UNION ALL SELECT '', NULL, 1, name, 'BINARY', 0 FROM pragma_table_info(:name)
WHERE pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(:name) WHERE origin = 'pk')
ORDER BY 1, 6
"""
_WHERE = re.compile(r"\)\s*WHERE\b", re.IGNORECASE)


def missing_indexes(catalog: Catalog, table: Table) -> Iterator[MissingIndex]:
    """Yield the unindexed foreign keys into the table, unless SQLite is not checking foreign keys."""
    if not catalog.connection.exec_driver_sql("PRAGMA foreign_keys").scalar():
        return
    # A check compares in the collation of the referred column, which is that of its unique index.
    key_collations = {
        column.lower(): collation
        for _, _, is_unique, column, collation, _ in _index_columns(catalog, table.name)
        if is_unique and column
    }
    for reference in catalog.references_to(table):
        if len(reference.referred) != len(reference.columns):
            continue  # SQLite accepts a foreign key into a table with no such key, and no index would help
        collations = {
            column: key_collations.get(referred.lower(), "BINARY")
            for column, referred in zip(reference.columns, reference.referred, strict=True)
        }
        layouts = _layouts(catalog, reference.table, collations)
        if not any(catalog.finds_referrers(layout, reference, table) for layout in layouts):
            yield MissingIndex(reference, _create_index(catalog, reference, collations))


def _index_columns(catalog: Catalog, table_name: str) -> list[tuple[str, str, bool, str, str, int]]:
    return list(map(tuple, catalog.connection.execute(sa.text(_INDEX_COLUMNS), {"name": table_name})))


def _layouts(catalog: Catalog, table_name: str, collations: dict[str, str]) -> Iterator[IndexLayout]:
    """Describe the table's indexes, naming only the columns that they hold in the given collations."""
    for (_, definition), parts in groupby(_index_columns(catalog, table_name), lambda part: part[:2]):
        columns = [
            column if collations.get(column) == collation else None for *_, column, collation, _ in parts
        ]
        yield IndexLayout(columns, definition and _WHERE.split(definition, maxsplit=1)[-1])


def _create_index(catalog: Catalog, reference: Reference, collations: dict[str, str]) -> str:
    taken = set(catalog.connection.exec_driver_sql("SELECT lower(name) FROM sqlite_master").scalars())
    stem = "_".join(("ix", reference.table, *reference.columns)).lower()
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if name not in taken)
    columns = ", ".join(
        catalog.quoted(column) + ("" if collation == "BINARY" else f" COLLATE {collation}")
        for column, collation in collations.items()
    )
    index, source = catalog.quoted(reference.schema, name), catalog.quoted(reference.table)
    return f"CREATE INDEX {index} ON {source} ({columns});"
