"""The room that Importer's own tables take after an import, against the size of the file."""

from collections.abc import Iterator

import sqlalchemy as sa

from benchmarks import files
from benchmarks.rig import Rig
from benchmarks.speed import ROWS, Line
from tests.support.commands import run_sql

# The bytes of one table, with its indexes and its large values. Nothing is vacuumed or rebuilt first.
_SIZE_STATEMENTS = {
    "SQLite": ["SELECT sum(pgsize) FROM sqlite_master JOIN dbstat USING (name) WHERE tbl_name = '{table}'"],
    "PostgreSQL": ["SELECT pg_total_relation_size('{table}')"],
    "MariaDB": [
        "ANALYZE TABLE {table}",
        "SELECT data_length + index_length FROM information_schema.tables"
        " WHERE table_schema = database() AND table_name = '{table}'",
    ],
}


def own_tables(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(ROWS)
    invalid = files.write_csv(rig.folder / "invalid.csv", files.USER_COLUMNS, files.invalid_users(rows))
    short = files.write_csv(
        rig.folder / "short.csv", ["email", "name"], map(files.short_invalid, range(rows))
    )
    tagged = files.write_csv(rig.folder / "tagged.csv", ["code", "tags"], files.tagged_articles(rows))
    links = sum(len(tags.split(",")) for _, tags in files.tagged_articles(rows))
    cases = [
        ("users", "users", rig.users(rows), {"created": files.valid_users(rows)}, 0),
        ("users with a bad email and date", "users", invalid, {"failed": rows}, 0),
        ("very short invalid rows", "users", short, {"failed": rows}, 0),
        ("short rows with about three tags", "articles", tagged, {"created": rows}, links),
    ]
    for kind in rig.databases:
        for name, resource, file, counts, expected_links in cases:
            with rig.install(kind, samples=resource == "users") as install:
                empty = _size(kind, install.url)
                install.run(resource, file, **counts)
                stored, size = _size(kind, install.url) - empty, file.stat().st_size
                if expected_links:
                    assert run_sql(install.url, "SELECT count(*) FROM article_tags") == [(expected_links,)]
            yield (
                f"Importer's tables after {rows:,} {name}, on {kind}",
                f"{stored / size:.2f}× the file ({stored / 1e6:.2f} MB against {size / 1e6:.2f} MB)",
            )


def _size(kind: str, url: str) -> int:
    """Add up the bytes of every importer_* table."""
    total = 0
    for table in sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names():
        if table.startswith("importer_"):
            ((size,),) = run_sql(
                url, *(statement.format(table=table) for statement in _SIZE_STATEMENTS[kind])
            )
            total += int(size)
    return total
