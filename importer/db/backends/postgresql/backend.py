"""Support PostgreSQL, through psycopg 3 or psycopg2."""

import codecs
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from types import NoneType
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, Engine, Subquery, Table, func
from sqlalchemy.exc import DataError, DBAPIError, DisconnectionError, OperationalError
from sqlalchemy.pool import ConnectionPoolEntry
from sqlalchemy.types import TypeEngine

from importer.db.backends.base import Backend
from importer.db.backends.facts import ColumnFacts, ErrorKind, Refusal
from importer.db.backends.lists import TEXT_TYPES, Columns, Condition, Rows, Tuples, update_statement
from importer.db.backends.postgresql.catalog import Named, PostgreSQLCatalog
from importer.db.backends.postgresql.copies import PostgreSQLRowCopier
from importer.db.backends.stored_values import JsonText, Lenient, underlying_type
from importer.db.column_types import note_encoding
from importer.errors import SetupError
from importer.logs import log

DRIVERS = ("psycopg", "psycopg2")
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
_LINES_AT_ONCE = 500  # so that the server starts work while we format the rest
_POOLER_CHECKED = "importer_asked_about_a_pooler"


_LOCK_NAMESPACE = 0x696D70
# By the start of an error's SQLSTATE.
_ERROR_KINDS = {
    ErrorKind.IDLE: ("25P03",),
    ErrorKind.LOST: ("08", "57P", "53300"),
    ErrorKind.CONTENTION: ("40", "55P03"),
    ErrorKind.TOO_SLOW: ("57014",),
    # Bad data, a constraint, a view's check, a value too large for an index, or a trigger's exception.
    ErrorKind.REFUSAL: ("22", "23", "44", "54000", "P0", "38"),
}
_REFUSALS: dict[str, Any] = {
    "23505": "unique",
    "23502": "blank",
    "23503": "reference",
    "23514": "rule",
    "23P01": "rule",
    "22P05": "character",
    "22": "value",
    "54": "value",
}
# A trigger may raise any code, and a policy raises the same code as a missing grant. So these two are
# recognised by the server function that raised the error.
_REFUSALS_BY_FUNCTION: dict[str | None, Any] = {
    "exec_stmt_raise": "trigger",
    "ExecWithCheckOptions": "policy",
}


class PostgreSQL(PostgreSQLCatalog, Backend):
    title = "PostgreSQL"
    oldest = (14,)

    @classmethod
    def prepare(cls, engine: Engine) -> None:
        if engine.driver not in DRIVERS:
            raise SetupError(
                f"Importer needs psycopg 3 or psycopg2, not {engine.driver}. "
                "Start the URL with postgresql+psycopg://."
            )
        sa.event.listen(engine, "engine_connect", _note_encoding)
        if engine.driver == "psycopg":
            sa.event.listen(engine, "checkout", _disable_prepare_behind_pooler)

    @classmethod
    def before_forking(cls) -> None:
        _disable_gss_on_macos()

    @staticmethod
    def clock() -> ColumnElement[float]:
        return sa.literal_column("extract(epoch FROM clock_timestamp())::float8", sa.Double())

    def moment(self) -> Any:
        return sa.literal_column("(clock_timestamp() AT TIME ZONE 'UTC')")

    def has_written(self) -> bool:
        return self.connection.scalar(sa.select(func.txid_current_if_assigned())) is not None

    def limit_idle_time(self, idle_seconds: float) -> None:
        settings = {
            "idle_in_transaction_session_timeout": str(int(idle_seconds * 1000)),
            "client_connection_check_interval": "1000",
            "tcp_keepalives_idle": "10",
            "tcp_keepalives_interval": "3",
            "tcp_keepalives_count": "3",
            # A plan cached while a table was small would scan all of it once it has grown.
            "plan_cache_mode": "force_custom_plan",
            "jit": "off",
        }
        self.connection.exec_driver_sql(
            "; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())
        )

    @contextmanager
    def holding_liveness_lock(self, liveness_lock: int) -> Iterator[None]:
        if self._has_own_session():
            self.connection.exec_driver_sql(f"SELECT pg_advisory_lock({liveness_lock})")
        yield

    def is_liveness_lock_released(self, liveness_lock: int) -> bool:
        attempt = f"SELECT pg_try_advisory_xact_lock_shared({liveness_lock})"
        return self._has_own_session() and bool(self.connection.exec_driver_sql(attempt).scalar())

    def _has_own_session(self) -> bool:
        """Say whether there is no pooler, behind which a session's lock would outlive the worker.

        A pooler is recognised by the process id that it makes up.
        """
        driver: Any = self.connection.connection.dbapi_connection
        return bool(self.connection.scalar(sa.select(func.pg_backend_pid())) == driver.info.backend_pid)

    def lock_table(self, table: Table, *, exclusive: bool) -> None:
        lock = func.pg_advisory_xact_lock if exclusive else func.pg_advisory_xact_lock_shared
        self.connection.execute(sa.select(lock(_LOCK_NAMESPACE, zlib.crc32(table.name.encode()) >> 1)))

    def lock_schema(self) -> None:
        self.connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('importer_upgrade'))")

    def check_deferred_constraints(self) -> None:
        self.connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")

    @contextmanager
    def in_index_order(self) -> Iterator[None]:
        """Forbid sorting, because the planner may expect a few rows, and sort a million to return fifty."""
        self.connection.exec_driver_sql("SET LOCAL enable_sort = off; SET LOCAL jit = off")
        yield
        self.connection.exec_driver_sql("SET LOCAL enable_sort TO DEFAULT")

    def covering_numbers(self, column: ColumnElement[int], numbers: Sequence[int]) -> Condition:
        return column.between(min(numbers), max(numbers))

    def may_contain(self, column: ColumnElement[str], text: str) -> Condition:
        """Search in the C collation, because in any other lower() decodes every character."""
        return func.strpos(func.lower(column.collate("C")), text) > 0

    def travels_as_json(self, kind: TypeEngine[Any]) -> bool:
        return super().travels_as_json(kind) or isinstance(kind, sa.Numeric | sa.Float | sa.CHAR)

    def unpack(self, document: str, kinds: Sequence[TypeEngine[Any]]) -> Subquery:
        columns: list[ColumnElement[Any]] = []
        for position, kind in enumerate(kinds):
            value: ColumnElement[Any] = sa.literal_column(f"(value ->> {position})" if kinds[1:] else "value")
            # A cast to a length would cut text short, and one to a width would refuse to look a number up.
            if isinstance(kind, sa.CHAR | sa.Integer):
                value = sa.cast(value, Named("bpchar" if isinstance(kind, sa.CHAR) else "int8"))
            elif type(underlying_type(kind, self.dialect)) not in TEXT_TYPES:
                value = sa.cast(value, kind)
            columns.append(value.label(f"c{position}"))
        unnest = func.jsonb_array_elements if kinds[1:] else func.jsonb_array_elements_text
        elements = unnest(sa.literal(document, sa.Text).cast(Named("JSONB"))).table_valued("value")
        return sa.select(*columns).select_from(elements).subquery()

    def pack(self, columns: Columns) -> ColumnElement[str]:
        exact = [
            sa.cast(column, sa.Text) if isinstance(column.type, sa.Numeric) else column for column in columns
        ]
        return sa.cast(func.json_agg(func.json_build_array(*exact)), sa.Text)

    def update_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> int:
        if (source := self.as_table([*by, *changed], tuples)) is None:
            return super().update_rows(table, by, changed, tuples, *conditions)
        statement = update_statement(table, by, changed, list(source.c)).where(*conditions)
        return self.connection.execute(statement).rowcount

    def insert(
        self, statement: sa.Insert, rows: Rows | None, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        """Insert with plan caching on, so that foreign keys and triggers are planned once for the batch.

        Importer otherwise forces custom plans, which would plan them anew for each row.
        """
        self.connection.exec_driver_sql("DISCARD PLANS; SET LOCAL plan_cache_mode = auto")
        stored = super().insert(statement, rows, identity, given)
        self.connection.exec_driver_sql("SET LOCAL plan_cache_mode = force_custom_plan")
        return stored

    def update_new_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> None:
        """Forbid nested loops. The planner expects one row, and would read the whole list again for each."""
        self.connection.exec_driver_sql("SET LOCAL enable_nestloop = off")
        self.update_rows(table, by, changed, tuples, *conditions)
        self.connection.exec_driver_sql("SET LOCAL enable_nestloop TO DEFAULT")

    def load_rows(self, target: str, columns: Sequence[Sequence[Any]]) -> None:
        _load(self.connection, target, columns)

    def as_stored(self, column: ColumnElement[Any]) -> Columns:
        kind, text = underlying_type(column.type, self.dialect), sa.cast(column, sa.Text)
        if isinstance(kind, sa.JSON):
            return [sa.type_coerce(text, JsonText(column.type))]
        if isinstance(kind, sa.String | sa.Integer | sa.Boolean | sa.Uuid | sa.LargeBinary):
            return [sa.type_coerce(column, Lenient(column.type))]
        bare = sa.type_coerce(column, sa.types.NullType())
        fits: Condition
        if isinstance(kind, sa.Date | sa.DateTime):
            # A day short of each end, which a time zone could cross.
            fits = bare.between(sa.literal_column("'0001-01-02'"), sa.literal_column("'9999-12-30'"))
        elif isinstance(kind, sa.Time):
            fits = bare < sa.literal_column("'24:00'")
        elif isinstance(kind, sa.Float) or (isinstance(kind, sa.Numeric) and kind.asdecimal):
            fits = text.not_in(["NaN", "Infinity", "-Infinity"])
        else:
            return [sa.type_coerce(column, Lenient(column.type)), text]
        return [sa.type_coerce(sa.case((fits, column)), Lenient(column.type)), sa.case((~fits, text))]

    def as_text(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[str]:
        # An instant's own text follows the session's time zone.
        return sa.cast(func.timezone("UTC", column) if facts.kind == "instant" else column, sa.Text)

    def row_copier(self, table: Table) -> PostgreSQLRowCopier:
        return PostgreSQLRowCopier(self, table)

    def has_non_ascii(self, column: ColumnElement[Any]) -> Condition:
        return sa.cast(column, sa.Text).collate("C").regexp_match("[^ -~]")

    def has_irregular_text(self, column: ColumnElement[str]) -> Condition:
        return super().has_irregular_text(sa.cast(column, sa.Text).collate("C"))

    def has_capitals(self, column: ColumnElement[Any]) -> Condition:
        text = sa.cast(column, sa.Text).collate("C")
        return text != func.lower(text)

    def ids_rise(self, column: Column[Any]) -> bool:
        sequence = self.sequence_facts(column)
        return bool(sequence and sequence.rises and not sequence.cycles) and not self.is_set_by_trigger(
            column
        )

    def sequence_of(self, column: Column[Any]) -> Any:
        sequence = self.sequence_facts(column)
        if sequence and not sequence.settable:
            log.warning(
                "Imported values of %s will not move its sequence, so the next insert may fail. "
                "Grant UPDATE on the sequence.",
                column,
            )
        return sequence if sequence and sequence.settable else None

    def advance_sequence(self, sequence: Any, values: Sequence[int]) -> None:
        if reachable := [value for value in values if sequence.least <= value <= sequence.most]:
            name = sa.cast(sa.cast(sequence.id, Named("oid")), Named("regclass"))
            furthest = sa.literal((max if sequence.rises else min)(reachable), sa.BigInteger)
            # An unused sequence reports no last value, so take its first.
            last = func.coalesce(func.pg_sequence_last_value(name), func.nextval(name))
            is_behind = last < furthest if sequence.rises else last > furthest
            self.connection.execute(sa.select(func.setval(name, furthest)).where(is_behind))

    @staticmethod
    def error_kind(error: DBAPIError) -> ErrorKind | None:
        if (details := getattr(error.orig, "diag", None)) is None:
            return None
        if not (state := details.sqlstate):  # the driver's own
            is_lost, is_bad_value = isinstance(error, OperationalError), isinstance(error, DataError)
            return ErrorKind.LOST if is_lost else ErrorKind.REFUSAL if is_bad_value else None
        kind = next((kind for kind, starts in _ERROR_KINDS.items() if state.startswith(starts)), None)
        return kind or (ErrorKind.REFUSAL if details.source_function in _REFUSALS_BY_FUNCTION else None)

    @staticmethod
    def refusal(error: DBAPIError) -> Refusal:
        details: Any = getattr(error.orig, "diag", None)
        if details is None:
            return Refusal("other")
        state = details.sqlstate or "22"
        kind = (
            _REFUSALS_BY_FUNCTION.get(details.source_function)
            or _REFUSALS.get(state)
            or _REFUSALS.get(state[:2])
        )
        keyed = re.match(r"[^(]*\(([^()]+)\)=", details.message_detail or "")
        columns = keyed[1].replace('"', "").split(", ") if keyed else filter(None, [details.column_name])
        message = details.message_primary or ""
        return Refusal(kind or "trigger", details.constraint_name or "", list(columns), message)


def _note_encoding(connection: Connection) -> None:
    """Remember an encoding other than Unicode. The driver knows it without asking the server."""
    driver: Any = connection.connection.driver_connection
    for side in ("client_encoding", "server_encoding"):
        name = driver.info.parameter_status(side) or "UTF8"
        if name not in ("UTF8", "SQL_ASCII"):
            with suppress(LookupError):
                note_encoding(connection.dialect, codecs.lookup(name.replace("WIN", "cp")).name)


def _load(connection: Connection, target: str, columns: Sequence[Sequence[Any]]) -> None:
    """Load rows with COPY. SQLAlchemy has no COPY, so the driver's errors are wrapped here as it would."""
    driver: Any = connection.connection.driver_connection
    base_error = connection.dialect.loaded_dbapi.Error
    try:
        with driver.cursor() as cursor:
            if connection.dialect.driver == "psycopg2":
                from psycopg2.extras import execute_values

                # Its COPY takes only ready-made text, and is refused under gevent's wait callback.
                tuples = zip(*columns, strict=True)
                execute_values(cursor, f"INSERT INTO {target} VALUES %s", tuples, page_size=1000)
            else:
                lines = map("\t".join, zip(*map(_copy_texts, columns), strict=True))
                with cursor.copy(f"COPY {target} FROM STDIN") as rows:
                    while batch := list(islice(lines, _LINES_AT_ONCE)):
                        rows.write("\n".join(batch) + "\n")
    except base_error as error:
        if lost := bool(driver.closed):
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, base_error, connection_invalidated=lost) from error


def _copy_texts(values: Sequence[Any]) -> Iterable[str]:
    """Format a column of texts, integers or flags for COPY. The driver takes far longer, a row at a time."""
    kinds = set(map(type, values))
    if kinds <= {int, bool}:
        return map(str, values)
    texts = values if kinds == {str} else ["" if value is None else str(value) for value in values]
    joined = "".join(texts)
    for character, escape in _ESCAPES.items():
        if character in joined:
            texts = [text.replace(character, escape) for text in texts]
    if NoneType in kinds:
        return [r"\N" if value is None else text for value, text in zip(values, texts, strict=True)]
    return texts


def _disable_prepare_behind_pooler(driver: Any, record: ConnectionPoolEntry, _: Any) -> None:
    """Turn off prepared statements behind a pooler, where they would collide with other clients'.

    A pooler is recognised by the process id that it makes up. This runs at checkout, since the host may have
    filled the pool before it mounted Importer.
    """
    if record.info.get(_POOLER_CHECKED):
        return
    try:
        process = driver.execute("SELECT pg_backend_pid()", prepare=False).fetchone()[0]
        driver.rollback()
    except driver.OperationalError as error:
        raise DisconnectionError from error  # the pool then opens another
    if process != driver.info.backend_pid:
        driver.prepare_threshold = None
    record.info[_POOLER_CHECKED] = True


def _disable_gss_on_macos() -> None:
    """Stop libpq's search for Kerberos tickets, which crashes a forked child on macOS.

    A gssencmode in the URL still wins.
    """
    if sys.platform == "darwin":
        os.environ.setdefault("PGGSSENCMODE", "disable")
