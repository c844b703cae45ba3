"""Support SQLite, which has one writer at a time, and columns that hold whatever they are given."""

import math
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from types import NoneType
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Engine, Subquery, Table, func
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine

from importer.db.backends.base import Backend, like_pattern
from importer.db.backends.catalog import MissingIndex, is_text
from importer.db.backends.facts import (
    ColumnFacts,
    Comparison,
    ErrorKind,
    IndexFacts,
    Refusal,
    index_facts,
    indexes_from_rows,
)
from importer.db.backends.lists import DAYS_REMEMBERED, ColumnReader, Columns, Condition, Rows, Tuples
from importer.db.backends.sqlite.catalog import missing_indexes
from importer.db.backends.sqlite.constraints import SQLiteConstraints
from importer.db.backends.sqlite.copies import SQLiteRowCopier
from importer.db.backends.stored_values import Lenient, Processor, Stored, bind_processor_of, underlying_type

_STALE_LOCK_SECONDS = 3600  # until then, a dead worker's lock file may still be needed to free its chunk


_ROWS_PER_STATEMENT, _MOST_VARIABLES = 50, 32_766
_FEWEST_FOR_DRIVER = 200  # with fewer rows, compiling the statement afresh costs more than it saves
_HIGHEST_ROWID = 2**63 - 1
_REFUSALS: dict[str, Any] = {
    "UNIQUE": "unique",
    "NOT NULL": "blank",
    "FOREIGN KEY": "reference",
    "CHECK": "rule",
}

# The Inspector leaves out an index on an expression, such as lower(email).
_INDEXES = """
SELECT list.name, master.sql, list."unique" AND NOT list.partial, info.name
FROM pragma_index_list(:name) list JOIN pragma_index_info(list.name) info
LEFT JOIN sqlite_master master ON master.name = list.name ORDER BY list.seq, info.seqno
"""
_INDEX_IGNORES_CASE = """
SELECT 1 FROM pragma_index_list(:name) list JOIN pragma_index_xinfo(list.name) info
WHERE list."unique" AND info.name = :column AND upper(info.coll) = 'NOCASE'
"""
_ROWIDS = """
SELECT EXISTS (SELECT 1 FROM pragma_table_info(:name) WHERE name = :id AND pk)
    AND NOT EXISTS (SELECT 1 FROM pragma_index_list(:name) WHERE origin = 'pk'),
  EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name LIKE :name),
  EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'table' AND name LIKE :name
    AND sql NOT LIKE '%WITHOUT%ROWID%')
"""
_HAS_REFERENCE_OR_CONFLICT_CLAUSE = """
SELECT 1 FROM sqlite_master WHERE name LIKE ? AND (sql LIKE '%REFERENCES%' OR sql LIKE '%CONFLICT%')
"""


class SQLite(Backend):
    title = "SQLite"
    oldest = (3, 35)
    allows_concurrent_writers = False
    chunk_size = 8000  # each commit writes most pages of an index again, and no second chunk is in memory
    packs_decimals = False  # it keeps them as floats

    @staticmethod
    def tune(engine: Engine) -> None:
        """Set the pragmas that make SQLite safe and quick for imports, on each new connection."""

        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, _: Any) -> None:
            connection.execute("PRAGMA page_size=8192")  # for a new file: half the reads and writes
            # With WAL, NORMAL survives any crash. A power cut may undo whole commits, never half of one.
            for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
                connection.execute(f"PRAGMA {pragma}")
            # A chunk writes all over the target's indexes: keep those pages, and copy the log back seldom.
            for pragma in ("cache_size=-8000", "wal_autocheckpoint=6000", "journal_size_limit=67108864"):
                connection.execute(f"PRAGMA {pragma}")

    @staticmethod
    def clock() -> ColumnElement[float]:
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400.0)", sa.Double())

    def moment(self) -> datetime:
        return datetime.now(UTC)  # the database is in this process

    def begin_writing(self) -> None:
        """Take the write lock now: a read followed by a write fails if another writer came between."""
        if self.has_written():  # or the host's engine has said BEGIN itself
            self.connection.exec_driver_sql("UPDATE importer_uploads SET revision = 0 WHERE 0")
        self.lock_schema()

    def has_written(self) -> bool:
        driver: Any = self.connection.connection.driver_connection
        return bool(driver.in_transaction)

    def lock_schema(self) -> None:
        if not self.has_written():
            self.connection.exec_driver_sql("BEGIN IMMEDIATE")

    def holding_liveness_lock(self, liveness_lock: int) -> AbstractContextManager[None]:
        return _holding_lock_file(file, liveness_lock) if (file := self._file()) else nullcontext()

    def is_liveness_lock_released(self, liveness_lock: int) -> bool:
        return _is_unlocked(_lock_path(file, liveness_lock)) if (file := self._file()) else False

    def _file(self) -> str:
        return str(self.connection.exec_driver_sql("PRAGMA database_list").all()[0].file)

    def lock_table(self, table: Table, *, exclusive: bool) -> None:
        """Do nothing, because SQLite's write lock already makes every other writer wait."""

    def checks_foreign_keys_late(self, table: Table) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%INITIALLY DEFERRED%'"
        return self.connection.exec_driver_sql(query, (table.name,)).first() is not None

    def reuses_ids(self, table: Table) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%AUTOINCREMENT%'"
        return self.connection.exec_driver_sql(query, (table.name,)).first() is None

    def perhaps_repeated(self, column: ColumnElement[Any], within: Condition) -> Condition:
        """Narrow with GROUP BY first, because SQLite groups quickly but runs window functions slowly."""
        return column.in_(
            sa.select(column).where(within).group_by(column).having(func.count() > 1).correlate(None)
        )

    def may_contain(self, column: ColumnElement[str], text: str) -> Condition:
        ignores_case = self.connection.exec_driver_sql("SELECT 'a' LIKE 'A'").scalar()  # a pragma may stop it
        return column.like(like_pattern(text), escape="/") if ignores_case else sa.true()

    def travels_as_json(self, kind: TypeEngine[Any]) -> bool:
        """Allow any string but no float, which SQLite may read differently from Python in the last bit."""
        return super().travels_as_json(kind) or isinstance(kind, sa.String)

    def unpack(self, document: str, kinds: Sequence[TypeEngine[Any]]) -> Subquery:
        picked = (
            [f"json_extract(value, '$[{position}]')" for position in range(len(kinds))]
            if kinds[1:]
            else ["value"]
        )
        columns: Columns = [
            sa.literal_column(sql).label(f"c{position}") for position, sql in enumerate(picked)
        ]
        elements = func.json_each(sa.literal(document, sa.Text)).table_valued("value")
        return sa.select(*columns).select_from(elements).subquery()

    def pack(self, columns: Columns) -> ColumnElement[str]:
        return func.json_group_array(func.json_array(*columns))

    def load_rows(self, target: str, columns: Sequence[Sequence[Any]]) -> None:
        self._insert_in_groups(f"INSERT INTO {target}", columns, _ROWS_PER_STATEMENT)

    def _insert_in_groups(self, start: str, columns: Sequence[Sequence[Any]], size: int) -> int:
        """Run an INSERT that begins with `start` for every `size` rows, and count the rows stored."""
        width, flat = len(columns), tuple(chain.from_iterable(zip(*columns, strict=True)))
        step, stored = min(size, _MOST_VARIABLES // width) * width, 0
        for length, groups in groupby((flat[at : at + step] for at in range(0, len(flat), step)), len):
            statement = f"{start} VALUES {', '.join([_placeholders(width)] * (length // width))}"
            stored += self.connection.exec_driver_sql(statement, list(groups)).rowcount
        return stored

    def execute_for_each(self, statement: sa.Update, names: Sequence[str], tuples: Tuples) -> int:
        """Run the UPDATE through the driver, because SQLAlchemy takes longer over each row than SQLite does.

        A statement to which SQLAlchemy has something to add, such as an `onupdate`, is left to it.
        """
        if len(tuples) < _FEWEST_FOR_DRIVER or self.connection.get_execution_options().get(
            "schema_translate_map"
        ):
            return super().execute_for_each(statement, names, tuples)
        compiled = statement.compile(dialect=self.dialect)
        assert isinstance(compiled, SQLCompiler)
        if (
            compiled.prefetch
            or compiled.post_compile_params
            or compiled.literal_execute_params
            or not compiled.positiontup
        ):
            return super().execute_for_each(statement, names, tuples)
        by_name, columns = dict(zip(names, zip(*tuples, strict=True), strict=True)), []
        try:
            for name in compiled.positiontup:
                parameter = compiled.binds[name]
                values = by_name.get(name) or (parameter.effective_value,) * len(tuples)
                process = bind_processor_of(parameter.type, self.dialect)
                columns.append(tuple(map(process, values)) if process else values)
        except Exception:  # SQLAlchemy will meet it too, and raise it as a row's fault
            return super().execute_for_each(statement, names, tuples)
        return self.connection.exec_driver_sql(compiled.string, list(zip(*columns, strict=True))).rowcount

    def constraints(self, table: Table) -> SQLiteConstraints:
        return SQLiteConstraints(self.connection, table)

    def indexes(self, table: Table) -> list[IndexFacts]:
        indexes = indexes_from_rows(self.connection.execute(sa.text(_INDEXES), {"name": table.name}))
        if table.primary_key.columns:  # a rowid key has no index of its own
            indexes.append(index_facts("", [column.name for column in table.primary_key], "", True))
        return indexes

    def missing_indexes(self, table: Table) -> list[MissingIndex]:
        return list(missing_indexes(self, table))

    def comparison(self, column: Column[Any]) -> Comparison:
        if isinstance(underlying_type(column.type, self.dialect), sa.DateTime | sa.Time):
            write = bind_processor_of(column.type, self.dialect) or str
            return Comparison(column, spellings=lambda value: map(Stored, _time_spellings(write(value))))
        named = {"name": column.table.name, "column": column.name}
        if is_text(column) and self.connection.scalar(sa.text(_INDEX_IGNORES_CASE), named):
            probe = sa.type_coerce(column.collate("NOCASE"), sa.Text)
            return Comparison(probe, fold=self.fold_like(probe))
        return super().comparison(column)

    def as_stored(self, column: ColumnElement[Any]) -> Columns:
        return [sa.type_coerce(column, _Verified(column.type))]

    def column_reader(self, column: ColumnElement[Any]) -> ColumnReader | None:
        if not isinstance(kind := self.exactly(column)[0].type, _Verified):
            return None
        read_one = kind.result_processor(self.dialect, None) or (lambda raw: raw)
        column_type = column.type.dialect_impl(self.dialect)
        is_plain = not (
            column_type.bind_processor(self.dialect) or column_type.result_processor(self.dialect, None)
        )
        is_date = type(column.type) in (sa.Date, sa.DATE) and self._is_iso_date(column.type)

        def read(raws: Sequence[Any]) -> Sequence[Any]:
            kinds = set(map(type, raws))
            if is_plain and kinds <= {str, int, NoneType}:
                return raws
            if kinds <= {str, NoneType} and (is_date or type(column.type) is sa.Enum):
                if is_date:
                    with suppress(ValueError):
                        return list(map(_iso_date, raws))
                return list(map({raw: read_one(raw) for raw in set(raws)}.get, raws))
            return list(map(read_one, raws))

        return read

    def as_text(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[str]:
        return func.nullif(func.quote(column), sa.literal_column("'NULL'"), type_=sa.Text)

    def row_copier(self, table: Table) -> SQLiteRowCopier:
        return SQLiteRowCopier(self, table)

    def has_non_ascii(self, column: ColumnElement[Any]) -> Condition:
        return func.length(sa.cast(column, sa.LargeBinary)) != func.length(column)

    def has_irregular_text(self, column: ColumnElement[str]) -> Condition:
        """Count the bytes of the text as JSON, which escapes control characters. GLOB takes twice as long."""
        padded = sa.literal(" ").concat(column).concat(" ")
        as_json = sa.cast(func.json_quote(padded), sa.LargeBinary)
        return (func.length(as_json) != func.length(column) + len('"  "')) | (func.instr(padded, "  ") > 0)

    def joined_as_bytes(self, column: ColumnElement[Any]) -> ColumnElement[bytes]:
        return sa.cast(func.group_concat(column, sa.literal_column("' '")), sa.LargeBinary)

    def has_capitals(self, column: ColumnElement[Any]) -> Condition:
        return column.collate("BINARY") != func.lower(column)

    def insert(
        self, statement: sa.Insert, rows: Rows | None, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        """Insert, and find the identities through rowids where that is safer or quicker than RETURNING."""
        table: Any = statement.table
        if not identity or table.schema:
            return super().insert(statement, rows, identity, given)
        id_is_rowid, has_trigger, has_rowid = self._rowid_facts(table, identity[0])
        if has_trigger and has_rowid:
            # A trigger rewrites a key after the INSERT has returned it.
            rowid = sa.literal_column("_rowid_", sa.Integer())
            rowids = self.connection.scalars(statement.returning(rowid), rows).all()
            query = sa.select(rowid, *(self.exactly(column)[0] for column in identity))
            conditions = self.matching([rowid], list(zip(rowids)))
            by_rowid = {
                row[0]: row[1:]
                for condition in conditions
                for row in self.connection.execute(query.where(condition))
            }
            return [by_rowid[stored_rowid] for stored_rowid in rowids if stored_rowid in by_rowid]
        if rows is None and id_is_rowid and identity[0] not in set(given):
            result = self.connection.execute(statement.execution_options(preserve_rowcount=True))
            return list(zip(range(result.lastrowid - result.rowcount + 1, result.lastrowid + 1)))
        return super().insert(statement, rows, identity, given)

    def insert_via_driver(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples, identity: Sequence[Column[Any]]
    ) -> Tuples | None:
        """Insert many rows with each statement, if SQLite need not be able to take a statement back.

        For that it would first copy each changed page. OR FAIL leaves it to the caller's savepoint, but does
        not cover foreign keys, and would override the table's own ON CONFLICT.
        """
        if not identity or table.schema:
            return None
        id_is_rowid, has_trigger, _ = self._rowid_facts(table, identity[0])
        if has_trigger or not id_is_rowid or identity[0] in set(columns):
            return None
        if (ready := self.prepare_driver_insert(table, columns, tuples)) is None:
            return None
        target, values = ready
        if self.connection.exec_driver_sql(_HAS_REFERENCE_OR_CONFLICT_CLAUSE, (table.name,)).first():
            stored = self._insert_in_groups(f"INSERT INTO {target}", values, 1)
        else:
            stored = self._insert_in_groups(f"INSERT OR FAIL INTO {target}", values, _ROWS_PER_STATEMENT)
        last = self.connection.exec_driver_sql("SELECT last_insert_rowid()").scalar_one()
        return list(zip(range(last - stored + 1, last + 1)))

    def next_ids(self, column: ColumnElement[Any], count: int) -> Sequence[int]:
        """Count on from the highest rowid. This transaction has the write lock, so nobody else can insert."""
        if not isinstance(column, Column) or column.table.schema or column.default or not self.has_written():
            return ()
        id_is_rowid, has_trigger, _ = self._rowid_facts(column.table, column)
        if has_trigger or not id_is_rowid or not isinstance(column.type, sa.Integer):
            return ()
        last = self.connection.scalar(sa.select(func.max(column))) or 0
        # A table with AUTOINCREMENT counts on from the highest id that it has ever had.
        execute = self.connection.exec_driver_sql
        if execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'").first():
            highest_ever = "SELECT seq FROM sqlite_sequence WHERE name = ? COLLATE NOCASE"
            last = max([last, *execute(highest_ever, (column.table.name,)).scalars()])
        return range(last + 1, last + 1 + count) if 0 <= last < _HIGHEST_ROWID - count else ()

    def may_rewrite_rows(self, table: Table) -> bool:
        return bool(self._rowid_facts(table, next(iter(table.c)))[1])

    def _rowid_facts(self, table: Table, id: Column[Any]) -> Sequence[bool]:
        """Say whether the id is the rowid, whether the table has a trigger, and whether it has a rowid."""
        return self.connection.execute(sa.text(_ROWIDS), {"name": table.name, "id": id.name}).one()

    @staticmethod
    def error_kind(error: DBAPIError) -> ErrorKind | None:
        name = getattr(error.orig, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return ErrorKind.CONTENTION
        is_refusal = name.startswith(("SQLITE_CONSTRAINT", "SQLITE_MISMATCH", "SQLITE_TOOBIG"))
        # A CHECK, an index or a trigger could not be evaluated for this row.
        is_unworkable = name == "SQLITE_ERROR" and str(error.orig) in ("malformed JSON", "integer overflow")
        return ErrorKind.REFUSAL if is_refusal or is_unworkable else None

    @staticmethod
    def refusal(error: DBAPIError) -> Refusal:
        message = str(error.orig)
        if getattr(error.orig, "sqlite_errorname", "") == "SQLITE_CONSTRAINT_TRIGGER":
            return Refusal("trigger", message=message)
        kind, _, constraint = message.partition(" constraint failed")
        constraint = constraint.removeprefix(": ").removeprefix("index '").removesuffix("'")
        return Refusal(_REFUSALS.get(kind, "value"), constraint, re.findall(r"\w+\.([^,]+)", constraint))


def _placeholders(count: int) -> str:
    return f"({', '.join('?' * count)})"


class _Verified(Lenient):
    """Reads a value as a Stored unless writing it back would store exactly what was read."""

    cache_ok = True

    def reader(self, read: Processor | None, dialect: sa.Dialect) -> Processor:
        write = bind_processor_of(self.kind, dialect)
        is_json = isinstance(underlying_type(self.kind, dialect), sa.JSON)
        takes_bytes = isinstance(underlying_type(self.kind, dialect), sa.LargeBinary)
        # SQLAlchemy would round a NUMERIC that states no scale to ten decimals.
        has_free_scale = isinstance(self.kind, sa.Numeric) and self.kind.scale is None

        def verified(raw: Any) -> Any:
            if raw is None:
                return read(None) if read else None
            value = read(raw) if read else raw
            if (type(raw) is bytes and not takes_bytes) or (type(raw) is float and not math.isfinite(raw)):
                return Stored(raw)
            if has_free_scale and type(value) is Decimal:
                value = Decimal(str(raw))
            is_exact = not is_json and (write(value) if write else value) == raw
            return value if is_exact else Stored(raw, value)

        return verified if read or write else lambda raw: raw if type(raw) in (str, int) else verified(raw)


@lru_cache(maxsize=DAYS_REMEMBERED)
def _iso_date(text: str | None) -> date | None:
    """Read a date, or raise ValueError if it is not in SQLAlchemy's format."""
    if text is None:
        return None
    if (day := date.fromisoformat(text)).isoformat() != text:
        raise ValueError(text)
    return day


def _time_spellings(text: str) -> list[str]:
    """List the ways in which other programs store the time that SQLAlchemy stores as `text`."""
    forms = [text]
    for zeros in ("000", ".000", ":00", " 00:00"):
        if not forms[-1].endswith(zeros):
            break
        forms.append(forms[-1].removesuffix(zeros))
    timed = [form for form in forms if " " in form]
    return [*forms, *(form.replace(" ", "T") + zone for form in timed for zone in ("", "Z"))]


@contextmanager
def _holding_lock_file(database: str, liveness_lock: int) -> Iterator[None]:
    """Show that a worker is alive by locking a file beside the database. SQLite has no sessions to watch."""
    path = _lock_path(database, liveness_lock)
    with ExitStack() as stack:
        with suppress(OSError):  # without the lock, others wait for the lease to expire
            file = stack.enter_context(path.open("wb"))
            stack.callback(path.unlink, missing_ok=True)
            _lock(file.fileno(), exclusive=True)
            _delete_stale_lock_files(path)
        yield


def _lock_path(database: str, liveness_lock: int) -> Path:
    return Path(f"{database}-worker-{liveness_lock}")


def _is_unlocked(path: Path) -> bool:
    """Say whether a lock file is known to be free. A file that cannot be found or tested proves nothing."""
    with suppress(OSError), path.open("rb") as file:
        _lock(file.fileno(), exclusive=False)
        return True
    return False


def _lock(descriptor: int, exclusive: bool) -> None:
    if sys.platform == "win32":
        raise OSError("There is no flock.")
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH | fcntl.LOCK_NB)


def _delete_stale_lock_files(own_path: Path) -> None:
    prefix = own_path.name.rstrip("0123456789")
    for path in [path for path in own_path.parent.iterdir() if path.name.startswith(prefix)]:
        if _is_unlocked(path) and time.time() - path.stat().st_mtime > _STALE_LOCK_SECONDS:
            path.unlink()
