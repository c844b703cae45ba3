"""Store the links from source ids to records.

A *source* is one table's links for one tenant, under one `--source` name.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from importer.db.backends import backend_of
from importer.db.column_types import as_own_texts, new_id
from importer.db.tables import rows, source_ids, sources


class SourceName(NamedTuple):
    """What a source is kept by."""

    table_name: str
    tenant: str | None
    name: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()


class Source(NamedTuple):
    """A stored source. `source_ids.checksums` explains its columns."""

    id: int
    naming_columns: list[str]
    other_columns: list[str]


class Link(NamedTuple):
    """One source id, and the record that it belongs to."""

    source_id: str
    record: str  # the record's primary key, as JSON
    checksums: str  # of the record when an import last wrote it
    upload_id: int | None  # the upload that made the link; None if an export did
    number: int | None  # of that upload's row


_LINK_COLUMNS = [source_ids.c[name] for name in Link._fields]


def find_source(connection: Connection, name: SourceName) -> Source | None:
    query = select(sources.c.id, sources.c.watched).filter_by(digest=name.digest)
    stored = connection.execute(query).first()
    return Source(stored.id, stored.watched["naming"], stored.watched["other"]) if stored else None


def add_source(connection: Connection, name: SourceName, naming: list[str], other: list[str]) -> Source:
    values = name._asdict() | {"digest": name.digest, "watched": {"naming": naming, "other": other}}
    return Source(new_id(connection.execute(sources.insert(), values)), naming, other)


def names_in_use(connection: Connection, table_names: Collection[str], tenant: str | None) -> list[str]:
    """List the names of the sources from which files have brought records of these tables, oldest first."""
    brought = select(source_ids.c.source).where(
        source_ids.c.source == sources.c.id, source_ids.c.upload_id.is_not(None)
    )
    query = select(sources.c.name).where(
        sources.c.table_name.in_(table_names), sources.c.tenant == tenant, brought.exists()
    )
    return list(dict.fromkeys(connection.scalars(query.order_by(sources.c.id))))


def _among(connection: Connection, column: str, texts: Collection[str]) -> Iterator[ColumnElement[bool]]:
    return backend_of(connection).matching([source_ids.c[column]], list(zip(texts)))


def _read(connection: Connection, source: int, column: str, texts: Collection[str]) -> list[Link]:
    query = select(*_LINK_COLUMNS, source_ids.c.source)
    # Given the source too, a planner may scan all of its links in place of using the index on `record`.
    query = query.filter_by(source=source) if column == "source_id" else query
    with backend_of(connection).in_index_order():
        return [
            Link._make(link)
            for condition in _among(connection, column, texts)
            for *link, of_source in connection.execute(query.where(condition)).all()
            if of_source == source
        ]


def by_source_id(connection: Connection, source: int, wanted: Collection[str]) -> dict[str, Link]:
    """Return the links of these source ids, by the ids as they were given."""
    stored = {link.source_id: link for link in _read(connection, source, "source_id", wanted)}
    spellings = zip(wanted, as_own_texts(connection.dialect, list(wanted)), strict=True)
    return {given: stored[spelling] for given, spelling in spellings if spelling in stored}


def by_record(connection: Connection, source: int, records: Collection[str]) -> list[Link]:
    return _read(connection, source, "record", records)


def highest_first(
    connection: Connection, source: int, upload_id: int | None, skip: int, limit: int
) -> list[Link]:
    """Return some of the links that an upload made to integer ids, from the highest id down."""
    query = select(*_LINK_COLUMNS).filter_by(source=source, upload_id=upload_id)
    query = query.order_by(func.length(source_ids.c.record).desc(), source_ids.c.record.desc())
    return list(map(Link._make, connection.execute(query.offset(skip).limit(limit))))


def add(connection: Connection, source: int, links: Sequence[Link]) -> None:
    if links:
        columns: dict[str, Sequence[Any]] = dict(
            zip(Link._fields, zip(*sorted(links), strict=True), strict=True)
        )
        backend_of(connection).append_rows(source_ids, {"source": [source] * len(links), **columns})


def update(connection: Connection, source: int, links: Sequence[Link]) -> None:
    """Store the record and the checksums of links that exist."""
    if links:
        own = source_ids.c
        changes = [(source, link.source_id, link.record, link.checksums) for link in links]
        backend_of(connection).update_new_rows(
            source_ids, [own.source, own.source_id], [own.record, own.checksums], changes
        )


def delete(connection: Connection, source: int, unwanted: Collection[str]) -> None:
    with backend_of(connection).in_index_order():
        for condition in _among(connection, "source_id", unwanted):
            connection.execute(source_ids.delete().where(source_ids.c.source == source, condition))


def delete_links_to(connection: Connection, table_name: str, records: Collection[str]) -> None:
    """Delete every tenant's links to these primary keys of a table."""
    of_table = set(connection.scalars(select(sources.c.id).filter_by(table_name=table_name)))
    query = select(source_ids.c.source, source_ids.c.source_id)
    stale: dict[int, list[str]] = {}
    with backend_of(connection).in_index_order():
        for condition in _among(connection, "record", records):
            for source, source_id in connection.execute(query.where(condition)).all():
                if source in of_table:
                    stale.setdefault(source, []).append(source_id)
    for source, unwanted in stale.items():
        delete(connection, source, unwanted)


def delete_undone(connection: Connection, source: int, upload_id: int) -> None:
    """Delete the links that an upload made, except those of the rows whose records undo has kept."""
    kept = select(rows.c.number).where(rows.c.upload_id == upload_id, rows.c.kept_because.is_not(None))
    made = (source_ids.c.source == source, source_ids.c.upload_id == upload_id)
    connection.execute(source_ids.delete().where(*made, source_ids.c.number.not_in(kept)))


def erase(connection: Connection, value: str, *of_sources: ColumnElement[bool], dry_run: bool) -> int:
    """Count the source ids that equal `value` in any case, and unless `dry_run` delete them.

    `of_sources` are conditions on `importer_sources`, such as its tenant.
    """
    own, wanted = source_ids.c, value.casefold()
    # A database may know only the case of ASCII letters, so Python compares the other ids.
    may_equal = (func.lower(own.source_id) == wanted) | backend_of(connection).has_non_ascii(own.source_id)
    query = select(own.source, own.source_id).where(
        own.source.in_(select(sources.c.id).where(*of_sources)), may_equal
    )
    with connection.execute(query.execution_options(yield_per=5000)) as result:
        found = [(source, source_id) for source, source_id in result if source_id.casefold() == wanted]
    for source, source_id in () if dry_run else found:
        delete(connection, source, [source_id])
    return len(found)
