"""Query PostgreSQL's own catalog, for facts that the Inspector omits or reports by an ambiguous name."""

from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Table

from importer.db.backends.catalog import Catalog, IndexLayout, MissingIndex, is_text
from importer.db.backends.facts import (
    ColumnFacts,
    Comparison,
    IndexFacts,
    Reference,
    indexes_from_rows,
    names_domain,
)
from importer.db.backends.postgresql import domains
from importer.db.backends.postgresql.constraints import PostgreSQLConstraints
from importer.db.column_types import encoding_of

# The Inspector calls an index unique even if its building failed, and it enforces nothing.
_INDEXES = """
SELECT class.relname, pg_get_indexdef(indexrelid), indisunique AND indisvalid AND indpred IS NULL, attname
FROM pg_index JOIN pg_class class ON class.oid = indexrelid
CROSS JOIN generate_series(0, indnkeyatts - 1) place
LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
WHERE indrelid = to_regclass(:table) ORDER BY class.relname, place
"""
_COLUMNS = f"""
SELECT {domains.MAY_HAVE_DOMAIN},
  attname, format_type(atttypid, atttypmod), NOT attnotnull, atthasdef OR attidentity <> '',
  attidentity = 'a' OR attgenerated <> '',
  CASE WHEN base = 'timestamptz'::regtype THEN 'instant' WHEN typcategory = 'D' THEN 'moment'
    WHEN base IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN 'integer'
    WHEN base = 'uuid'::regtype THEN 'uuid' ELSE 'other' END
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid, coalesce(nullif(typbasetype, 0), atttypid) base
WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
  AND has_column_privilege(attrelid, attnum, 'SELECT')
ORDER BY attnum
"""
_BASE_TYPE = """
SELECT format_type(coalesce(nullif(typbasetype, 0), atttypid), -1), typcategory = 'S'
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = to_regclass(:table) AND attname = :column
"""
# A record can be referred to through the table itself, a partition of it, its parents, or what a view shows.
_REFERENCES = """
WITH RECURSIVE below(id, shown) AS (
    SELECT CAST(to_regclass(:table) AS oid), false
  UNION
    SELECT inner_id, shown OR viewed FROM below JOIN (
      SELECT inhparent, inhrelid, false FROM pg_inherits
      UNION ALL
      SELECT ev_class, refobjid, true FROM pg_rewrite JOIN pg_depend ON objid = pg_rewrite.oid
      WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class
        AND ev_type = '1'
    ) edges(outer_id, inner_id, viewed) ON outer_id = id
), family AS (SELECT * FROM below UNION SELECT relid, false FROM pg_partition_ancestors(to_regclass(:table)))
SELECT nspname, relname,
  ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY part(number, place)
    JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place),
  ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY part(number, place)
    JOIN pg_attribute ON attrelid = confrelid AND attnum = number ORDER BY place),
  conrelid = confrelid OR conrelid IN (SELECT id FROM family WHERE NOT shown),
  NOT shown AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(conrelid, 'SELECT'),
  row_security_active(conrelid), confdeltype NOT IN ('a', 'r'), conrelid::int8
FROM pg_constraint JOIN family ON family.id = confrelid
JOIN pg_class ON pg_class.oid = conrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE contype = 'f' AND conparentid = 0
"""
# The tables that hold a table's rows: itself, or its partitions.
_LEAVES = """
SELECT oid FROM pg_class WHERE relkind = 'r' AND oid IN (
  SELECT coalesce(relid, own.oid) FROM pg_class own JOIN pg_namespace ON pg_namespace.oid = relnamespace
  LEFT JOIN pg_partition_tree(own.oid) ON true WHERE nspname = :schema AND relname = :name
)
"""
# A BRIN index only narrows a search to ranges of pages.
_INDEX_LAYOUTS = f"""
SELECT leaf.oid, ARRAY(
    SELECT attname::text FROM generate_series(0, indnkeyatts - 1) place
    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
      AND attcollation = indcollation[place]
    ORDER BY place
  ), pg_get_expr(indpred, indrelid)
FROM ({_LEAVES}) leaf LEFT JOIN pg_index ON indrelid = leaf.oid AND indisvalid AND NOT EXISTS (
  SELECT FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE pg_class.oid = indexrelid AND amname = 'brin'
)
"""
_BYTES = f"SELECT sum(pg_relation_size(oid))::int8 FROM ({_LEAVES}) leaf"
_BYTES_IN_A_NARROW_ROW = 50
_ROWS_CHANGED = """
SELECT CASE WHEN current_setting('track_counts')::bool
  THEN sum(pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid))::int8 END
FROM pg_class WHERE oid IN (
  SELECT coalesce(relid::oid, id::oid)
  FROM unnest(CAST(:tables AS int8[])) id LEFT JOIN pg_partition_tree(id::oid) ON true
)
"""
_INSERT_TRIGGERS = """
SELECT prosrc FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
WHERE tgrelid = to_regclass(:table) AND tgtype & 7 = 7 AND tgenabled <> 'D'
"""
# The column's default must be the sequence's next value, and nothing made of it.
_SEQUENCE = """
SELECT seqrelid::int8 AS id, seqincrement > 0 AS rises, seqcycle AS cycles, seqmin AS least, seqmax AS most,
  has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT, USAGE') AS settable
FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
JOIN pg_sequence ON seqrelid = to_regclass(:declared)
  OR pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', seqrelid::regclass)
  OR (attidentity <> '' AND seqrelid = to_regclass(pg_get_serial_sequence(attrelid::regclass::text, attname)))
WHERE attrelid = to_regclass(:table) AND attname = :column
"""


class Named(sa.types.UserDefinedType[Any]):
    """A type that we know only by the database's name for it."""

    cache_ok = True
    travels_as_json = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


class PostgreSQLCatalog(Catalog):
    def _name_of(self, table: Table) -> str:
        return self.dialect.identifier_preparer.format_table(table).replace("%%", "%")

    def _ask(self, query: str, table: Table, **named: Any) -> Sequence[Any]:
        return self.connection.execute(sa.text(query), {"table": self._name_of(table), **named}).all()

    def constraints(self, table: Table) -> PostgreSQLConstraints:
        return PostgreSQLConstraints(self.connection, table)

    def correct_types(self, table: Table) -> None:
        by_column = domains.domains_of(self.connection, self._name_of(table))
        for column in [column for column in table.columns if column.name in by_column]:
            domains.replace_type(column, by_column[column.name], self.dialect)

    def complete_domains(self, table: Table) -> None:
        by_column = domains.domains_of(self.connection, self._name_of(table))
        for column in [
            column for column in table.columns if column.name in by_column and names_domain(column)
        ]:
            domains.complete_type(column, by_column[column.name], self.dialect)

    def indexes(self, table: Table) -> list[IndexFacts]:
        return indexes_from_rows(self._ask(_INDEXES, table))

    def columns(self, table: Table) -> list[ColumnFacts]:
        """Describe each column, with a domain's plain type in place of its name."""
        columns = self._ask(_COLUMNS, table)
        is_worth_asking = any(may_have_domain for may_have_domain, *_ in columns)
        by_column = domains.domains_of(self.connection, self._name_of(table)) if is_worth_asking else {}
        plain = {name: domain.base + "[]" * domain.is_array for name, domain in by_column.items()}
        return [ColumnFacts(name, plain.get(name, kind), *rest) for _, name, kind, *rest in columns]

    def can_read(self, table: Table) -> bool:
        return bool(self._ask("SELECT has_any_column_privilege(to_regclass(:table), 'SELECT')", table)[0][0])

    def insert_triggers(self, table: Table) -> list[str]:
        return [code for (code,) in self._ask(_INSERT_TRIGGERS, table)]

    def references_to(self, table: Table) -> list[Reference]:
        references = []
        for schema, name, columns, referred, *facts in self._ask(_REFERENCES, table):
            is_own, readable, has_policy, cascades, table_id = facts
            blind_spot = table_id if cascades and (has_policy or not readable) else None
            references.append(
                Reference(schema, name, tuple(columns), tuple(referred), is_own, readable, blind_spot)
            )
        return references

    def missing_indexes(self, table: Table) -> list[MissingIndex]:
        missing = []
        for reference in self.references_to(table):
            if not self._is_indexed(reference, table):
                source = self.quoted(reference.schema, reference.table)
                columns = ", ".join(map(self.quoted, reference.columns))
                missing.append(MissingIndex(reference, f"CREATE INDEX ON {source} ({columns});"))
        return missing

    def _is_indexed(self, reference: Reference, table: Table) -> bool:
        """Say whether the referring table, or else each of its partitions, has an index for the key."""
        source = {"schema": reference.schema, "name": reference.table}
        layouts = self.connection.execute(sa.text(_INDEX_LAYOUTS), source).all()
        indexed = {
            leaf for leaf, *layout in layouts if self.finds_referrers(IndexLayout(*layout), reference, table)
        }
        return all(leaf in indexed for leaf, *_ in layouts)

    def estimate_referring_rows(self, reference: Reference) -> int:
        """Judge by the table's size. That needs no grant, and the statistics lag behind an import."""
        source = {"schema": reference.schema, "name": reference.table}
        return (self.connection.scalar(sa.text(_BYTES), source) or 0) // _BYTES_IN_A_NARROW_ROW

    def rows_changed(self, references: Sequence[Reference]) -> int | None:
        """Read the statistics, which count a cascade's changes even to rows that we may not see."""
        tables = [reference.blind_spot for reference in references]
        count: int | None = self.connection.scalar(sa.text(_ROWS_CHANGED), {"tables": tables})
        return count

    def comparison(self, column: Column[Any]) -> Comparison:
        if not is_text(column):
            return Comparison(column)
        for name, holds_text in self._ask(_BASE_TYPE, column.table, column=column.name):
            if holds_text:
                # Values are cast to the column's real type: compared with plain text, citext would mind case.
                return Comparison(sa.type_coerce(column, Named(name)), fold=self.fold_like(column))
        return Comparison(column)

    def unstorable_text_test(self, column: sa.ColumnElement[Any]) -> Callable[[str], bool] | None:
        if encoding := encoding_of(self.dialect):
            return lambda text: text.encode(encoding, "ignore").decode(encoding) != text
        return None

    def sequence_facts(self, column: Column[Any]) -> Any:
        """Describe the sequence that numbers the column, or return None if no sequence does."""
        declared = None
        if isinstance(column.default, sa.Sequence):
            declared = self.dialect.identifier_preparer.format_sequence(column.default)
        return next(iter(self._ask(_SEQUENCE, column.table, column=column.name, declared=declared)), None)
