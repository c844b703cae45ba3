"""Everything that is written differently for SQLite and for PostgreSQL."""

from importer.store.dialect.batches import (
    among,
    append_rows,
    as_table,
    fetch_for_json,
    has_non_ascii,
    insert_counted,
    may_differ_in_case,
    update_rows,
)
from importer.store.dialect.catalog import IndexFacts, declared_indexes, stored_indexes
from importer.store.dialect.errors import (
    explain_refusal,
    is_contention,
    is_passing,
    is_refusal,
    timed_out_idle,
)
from importer.store.dialect.transactions import (
    SUPPORTED,
    begin_writing,
    check_deferred_constraints,
    clock,
    defers_foreign_keys,
    guard_work,
    has_one_connection,
    has_one_writer,
    in_index_order,
    lock_table,
    sqlite_engine_setup,
)

__all__ = [
    "SUPPORTED",
    "IndexFacts",
    "among",
    "append_rows",
    "as_table",
    "begin_writing",
    "check_deferred_constraints",
    "clock",
    "declared_indexes",
    "defers_foreign_keys",
    "explain_refusal",
    "fetch_for_json",
    "guard_work",
    "has_non_ascii",
    "has_one_connection",
    "has_one_writer",
    "in_index_order",
    "insert_counted",
    "is_contention",
    "is_passing",
    "is_refusal",
    "lock_table",
    "may_differ_in_case",
    "sqlite_engine_setup",
    "stored_indexes",
    "timed_out_idle",
    "update_rows",
]
