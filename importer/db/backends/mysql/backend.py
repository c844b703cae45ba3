"""Support MySQL and MariaDB.

Lists are sent as plain values, because JSON_TABLE would alter some values and leave gaps in ids.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, groupby
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Engine, Table, func
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine

from importer.db.backends.base import Backend, like_pattern
from importer.db.backends.facts import ColumnFacts, ErrorKind, Refusal
from importer.db.backends.lists import Columns, Condition, Rows, Tuples, unpacked
from importer.db.backends.mysql import errors, sessions, statements, timestamps, values
from importer.db.backends.mysql.catalog import MariaDBCatalog, MySQLCatalog
from importer.db.backends.mysql.copies import MySQLRowCopier
from importer.db.backends.mysql.statements import Insert
from importer.db.backends.stored_values import bind_processor_of
from importer.errors import SetupError

_UPDATED_AT_ONCE = 100
_PACKED_BYTES = 4 * 1024**2
# Whatever the server's own mode: nothing is cut to fit, an id of 0 is kept, and a zero date can be put back.
_SQL_MODE = (
    "CONCAT('STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,', REGEXP_REPLACE(@@SESSION.sql_mode, "
    "'(NO_ZERO_DATE|NO_ZERO_IN_DATE|TRADITIONAL|EMPTY_STRING_IS_NULL),?', ''))"
)
_SCHEMA_LOCK = "CONCAT('importer upgrade ', CRC32(DATABASE()))"


class MySQL(MySQLCatalog, Backend):
    title = "MySQL"
    oldest: ClassVar[tuple[int, ...]] = (8, 0, 19)
    exact_collation = "utf8mb4_0900_bin"  # utf8mb4_bin ignores spaces at the end

    @classmethod
    def prepare(cls, engine: Engine) -> None:
        if engine.driver not in ("pymysql", "mysqldb"):
            raise SetupError(
                f"Importer needs PyMySQL or mysqlclient, not {engine.driver}. "
                "Start the URL with mysql+pymysql://."
            )
        sessions.watch(engine)
        statements.watch(engine)

    def check_version(self) -> None:
        super().check_version()
        charset = self.connection.exec_driver_sql("SELECT @@character_set_client").scalar()
        if charset != "utf8mb4":
            raise SetupError(
                f"The connection to {self.title} is in {charset}, which lacks characters that files have. "
                "Put charset=utf8mb4 in the database's URL. The tables may stay as they are."
            )

    @staticmethod
    def clock() -> ColumnElement[float]:
        since = "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) / 1e6)"
        return sa.literal_column(since, sa.Double())

    def moment(self) -> Any:
        return sa.literal_column("UTC_TIMESTAMP(6)")

    def begin_writing(self) -> None:
        """Switch to READ COMMITTED. Under REPEATABLE READ, a read after waiting for a lock would be stale."""
        if not (self.has_written() or self.connection.in_nested_transaction()):
            # A hook of the host's may have read something, and the level is fixed from then on.
            self.connection.connection.rollback()
            self.connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        sessions.set_variables(self.connection, sql_mode=_SQL_MODE, group_concat_max_len=str(_PACKED_BYTES))

    def has_written(self) -> bool:
        return sessions.has_written(self.connection)

    def limit_idle_time(self, idle_seconds: float) -> None:
        seconds = math.ceil(idle_seconds)
        sessions.set_variables(self.connection, wait_timeout=str(seconds), net_write_timeout=str(seconds))
        sessions.state_of(self.connection).idle_seconds = seconds

    @contextmanager
    def holding_liveness_lock(self, liveness_lock: int) -> Iterator[None]:
        self.connection.exec_driver_sql(f"DO GET_LOCK('importer worker {liveness_lock}', 0)")
        yield

    def is_liveness_lock_released(self, liveness_lock: int) -> bool:
        return bool(
            self.connection.exec_driver_sql(
                f"SELECT IS_FREE_LOCK('importer worker {liveness_lock}')"
            ).scalar()
        )

    def lock_table(self, table: Table, *, exclusive: bool) -> None:
        """Lock a row that stands for the table.

        An INSERT locks the row that it collides with: exclusively if it would update the row, or else shared.
        """
        into = f"INTO importer_turns (id) VALUES ({zlib.crc32(table.name.encode()) >> 1})"
        self.connection.exec_driver_sql(
            f"INSERT {into} ON DUPLICATE KEY UPDATE id = id" if exclusive else f"INSERT IGNORE {into}"
        )

    def locking(self, query: sa.Select[Any], identity: Columns) -> sa.Select[Any]:
        """Lock without ORDER BY.

        InnoDB locks rows as it reads them, and to sort it may read the whole table.
        """
        return query.with_for_update()

    def lock_schema(self) -> None:
        sessions.state_of(self.connection).locks.add(_SCHEMA_LOCK)
        while not self.connection.exec_driver_sql(f"SELECT GET_LOCK({_SCHEMA_LOCK}, 60)").scalar():
            pass

    def adapt_migrations(self) -> None:
        from importer.db.backends.mysql import migrations  # it imports Alembic, which is slow

        migrations.adapt_migrations(self.connection, self.exact_collation)

    def sortable(self, column: ColumnElement[str]) -> ColumnElement[Any]:
        """Sort by a hash.

        A sort looks at the first 1,024 bytes only, and reserves that many for every row.
        """
        return sa.cast(func.unhex(func.sha2(column, 256)), sa.BINARY(16))

    def may_contain(self, column: ColumnElement[str], text: str) -> Condition:
        """Treat the text as Latin-1, so that its bytes are compared without being decoded."""
        bytewise = f"CONVERT(CAST({column} AS BINARY) USING latin1) COLLATE latin1_general_ci"
        return sa.literal_column(bytewise, sa.Text()).like(like_pattern(text), escape="/")

    def travels_as_json(self, kind: TypeEngine[Any]) -> bool:
        return False

    def pack(self, columns: Columns) -> ColumnElement[str]:
        """Build the JSON with GROUP_CONCAT.

        A result that grows too long is cut short, with only a warning. It is then invalid JSON, or lacks
        rows.
        """
        # Unconverted, a ZEROFILL number would be invalid JSON, and a JSON column would not come as text.
        plain = [
            column + sa.literal_column("0")
            if isinstance(column.type, sa.Integer)
            else sa.cast(column, sa.CHAR)
            for column in columns
        ]
        return func.concat("[", func.group_concat(func.json_array(*plain)), "]", type_=sa.Text)

    def read_in_order(self, query: sa.Select[Any]) -> Sequence[Any]:
        """Fetch the rows as one JSON document.

        PyMySQL takes longer over a value than the server over a row.
        """
        source = query.subquery()
        count, document = self.connection.execute(sa.select(func.count(), self.pack(list(source.c)))).one()
        if len(rows := unpacked([document])) != count:
            return super().read_in_order(query)
        return sorted(rows)

    def is_in(self, column: ColumnElement[Any], values: list[Any]) -> Condition:
        """Bind texts as one tuple. The drivers expand it far faster than SQLAlchemy names each value."""
        if set(map(type, values)) != {str} or bind_processor_of(column.type, self.dialect):
            return super().is_in(column, values)
        return column.bool_op("IN")(sa.literal(tuple(values), sa.types.NullType()))

    def session_zone_positions(self, columns: Columns) -> list[int]:
        return [
            position
            for position, column in enumerate(columns)
            if timestamps.is_timestamp(column, self.dialect)
        ]

    @contextmanager
    def in_session_zone(self, columns: Columns, tuples: Tuples) -> Iterator[Tuples]:
        if not (positions := self.session_zone_positions(columns)):
            yield tuples
            return
        with timestamps.in_session_zone(self.connection, positions, tuples) as local:
            yield local

    def local_times(self, values: Sequence[Any], unclear: Any) -> list[Any]:
        return timestamps.local_times(self.connection, values, unclear)

    def as_instant(self, value: Any) -> Any:
        is_local = isinstance(value, datetime) and value.tzinfo is None
        return timestamps.as_instant(self.connection, value) if is_local else value

    def check_utc_columns(self, columns: Sequence[Column[Any]]) -> None:
        """Refuse a TIMESTAMP that is declared as another type, because its values would not be converted."""
        undeclared = [
            column
            for column in columns
            if isinstance(column.type, sa.DateTime) and not timestamps.is_timestamp(column, self.dialect)
        ]
        if not undeclared or timestamps.is_session_in_utc(self.connection):
            return
        for column in undeclared:
            if any(
                facts.name == column.name and facts.kind == "instant" for facts in self.columns(column.table)
            ):
                raise SetupError(
                    f"The column {column.name} of {column.table.name} is a TIMESTAMP, and the server is not "
                    "in UTC, so its times would be shifted. Declare it as sqlalchemy.TIMESTAMP."
                )

    def _among(self, columns: Columns, tuples: Tuples) -> Iterator[Condition]:
        if positions := self.session_zone_positions(columns):
            return timestamps.matching(self.connection, columns, positions, tuples, super()._among)
        return super()._among(columns, tuples)

    def update_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> int:
        with self.in_session_zone([*by, *changed], tuples) as local:
            return self._update_rows(table, by, changed, local, *conditions)

    def _update_rows(
        self, table: Table, by: Columns, changed: Columns, tuples: Tuples, *conditions: Condition
    ) -> int:
        # Assignments are made from left to right, so a changed key would mislead the later ones.
        if len(tuples) == 1 or not by or not set(by).isdisjoint(changed):
            return super().update_rows(table, by, changed, tuples, *conditions)
        columns = zip([*by, *changed], zip(*tuples, strict=True), strict=True)
        kinds = [self._parameter_type(column.type, parameters) for column, parameters in columns]
        touched = 0
        for size, packets in groupby(
            statements.in_packets(tuples, statements.text_size, _UPDATED_AT_ONCE), len
        ):
            rows = [
                [sa.bindparam(f"new{row}_{position}", type_=kind) for position, kind in enumerate(kinds)]
                for row in range(size)
            ]
            statement = statements.update_together(table, by, changed, rows).where(*conditions)
            names = [parameter.key for parameter in chain.from_iterable(rows)]
            column_values = [dict(zip(names, chain.from_iterable(batch), strict=True)) for batch in packets]
            touched += self.connection.execute(statement, column_values).rowcount
        return touched

    def load_rows(self, target: str, columns: Sequence[Sequence[Any]]) -> None:
        statements.insert_columns(self.connection, target, columns)

    def as_stored(self, column: ColumnElement[Any]) -> Columns:
        return [values.as_stored(column, self.dialect)]

    def as_text(self, column: ColumnElement[Any], facts: ColumnFacts) -> ColumnElement[str]:
        if facts.kind == "instant":  # its own text follows the session's time zone
            column = func.unix_timestamp(column)
        elif facts.type.startswith("float"):
            column = values.as_double(column)
        text = func.concat(column, type_=sa.Text)
        return func.hex(text, type_=sa.Text) if facts.kind == "other" else text

    def row_copier(self, table: Table) -> MySQLRowCopier:
        return MySQLRowCopier(self, table)

    def has_non_ascii(self, column: ColumnElement[Any]) -> Condition:
        return func.length(sa.cast(column, sa.CHAR)) != func.char_length(column)

    def has_capitals(self, column: ColumnElement[Any]) -> Condition:
        return func.hex(column) != func.hex(func.lower(column))

    def insert(
        self, statement: sa.Insert, rows: Rows | None, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        assert rows is not None, "no list travels as JSON"
        zoned = [given[position] for position in self.session_zone_positions(given)]
        if not zoned:
            return self._insert(statement, rows, identity, given)
        keys = [str(column.key) for column in zoned]
        with self.in_session_zone(zoned, [[row[key] for key in keys] for row in rows]) as local:
            rows = [row | dict(zip(keys, times, strict=True)) for row, times in zip(rows, local, strict=True)]
            stored = self._insert(statement, rows, identity, given)
            if positions := self.session_zone_positions(identity):  # a predicted identity has local times
                stored = [
                    tuple(
                        self.as_instant(part) if position in positions else part
                        for position, part in enumerate(stored_row)
                    )
                    for stored_row in stored
                ]
            return stored

    def _insert(
        self, statement: sa.Insert, rows: Rows, identity: Sequence[Column[Any]], given: Columns
    ) -> Tuples:
        insert = Insert(self, statement, identity)
        if insert.can_predict_identities(rows):
            return insert.insert_and_predict(rows)
        if not self.dialect.insert_returning:
            return insert.insert_and_look_up(rows)
        packets = statements.in_packets(rows, lambda row: statements.text_size(list(row.values())))
        return [
            stored_row
            for batch in packets
            for stored_row in Backend.insert(self, statement, batch, identity, given)
        ]

    def insert_via_driver(
        self, table: Table, columns: Sequence[Column[Any]], tuples: Tuples, identity: Sequence[Column[Any]]
    ) -> Tuples | None:
        with self.in_session_zone(columns, tuples) as local:
            return Insert(self, table.insert(), identity).via_driver(columns, local)

    def ids_rise(self, column: Column[Any]) -> bool:
        return not self.is_set_by_trigger(column)

    @staticmethod
    def error_kind(error: DBAPIError) -> ErrorKind | None:
        return errors.error_kind(error.orig)

    @staticmethod
    def refusal(error: DBAPIError) -> Refusal:
        return errors.refusal(error.orig)


class MariaDB(MariaDBCatalog, MySQL):
    title = "MariaDB"
    oldest = (10, 6)
    exact_collation = "utf8mb4_nopad_bin"
