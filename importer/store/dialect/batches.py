"""Many rows in one statement.

Binding thousands of parameters costs more than the database's own work, so where the columns' types allow
it a batch travels as one JSON parameter.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import chain, groupby
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Subquery, Table
from sqlalchemy.exc import DBAPIError

from importer.store.dialect.transactions import has_one_writer

Columns = Sequence[ColumnElement[Any]]
Processor = Callable[[Any], Any]
Tuples = Sequence[Sequence[Any]]

_ROWS_A_STATEMENT = 50
_MOST_ARGUMENTS = 100  # of an SQL function
_TEXT_TYPES = (sa.String, sa.Text, sa.Unicode, sa.UnicodeText, sa.VARCHAR, sa.TEXT)
_EXACT_IN_JSON = (sa.Integer, sa.Boolean, sa.Date, sa.DateTime, sa.Enum, sa.Uuid)


def _travels_as_json(kind: sa.types.TypeEngine[Any], sqlite: bool) -> bool:
    # SQLite's own text-to-float conversion can differ from Python's in the last bit.
    return (
        type(kind) in _TEXT_TYPES
        or isinstance(kind, _EXACT_IN_JSON)
        or (isinstance(kind, sa.Numeric) and not sqlite)
    )


def as_table(connection: Connection, columns: Columns, tuples: Tuples) -> Subquery | None:
    """The tuples as a subquery with one column for each of `columns`, or None if a type rules that out."""
    sqlite = has_one_writer(connection)
    if not all(_travels_as_json(column.type, sqlite) for column in columns):
        return None
    processors = [_processor(column.type, connection.dialect) for column in columns]
    if tuples and any(processors):
        by_column = zip(processors, zip(*tuples, strict=True), strict=True)
        tuples = list(zip(*(_processed(process, values) for process, values in by_column), strict=True))
    flat = len(columns) == 1
    document = orjson.dumps([each[0] for each in tuples] if flat else tuples, default=str).decode()
    picked: list[ColumnElement[Any]] = []
    for position, column in enumerate(columns):
        element = f"json_extract(value, '$[{position}]')" if sqlite else f"(value ->> {position})"
        value: ColumnElement[Any] = sa.literal_column("value" if flat else element)
        # Text is not cast: a cast to VARCHAR(n) would cut it short where an assignment refuses it.
        plain = sqlite or type(column.type) in _TEXT_TYPES
        picked.append((value if plain else sa.cast(value, column.type)).label(f"c{position}"))
    given: ColumnElement[Any] = sa.literal(document, sa.Text)
    unnest = "json_each" if sqlite else "jsonb_array_elements_text" if flat else "jsonb_array_elements"
    elements = getattr(sa.func, unnest)(given if sqlite else given.cast(_Jsonb()))
    return sa.select(*picked).select_from(elements.table_valued("value")).subquery()


def _processor(kind: sa.types.TypeEngine[Any], dialect: sa.Dialect) -> Processor | None:
    process = kind.dialect_impl(dialect).bind_processor(dialect)
    if process and _is_iso_date(kind, dialect):
        return lambda value: value if type(value) is date else process(value)
    return cache(process) if process and isinstance(kind, sa.Enum) else process


def _is_iso_date(kind: sa.types.TypeEngine[Any], dialect: sa.Dialect) -> bool:
    """JSON writes a date just as SQLite keeps it, unless the host has chosen another format."""
    process = kind.dialect_impl(dialect).bind_processor(dialect) or str
    return isinstance(kind, sa.Date) and process(date(2001, 2, 3)) == "2001-02-03"


def _processed(process: Processor | None, values: Sequence[Any]) -> Iterable[Any]:
    return map(process, values) if process else values


class _Jsonb(sa.types.UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "JSONB"


def insert_counted(connection: Connection, insert: sa.Insert, id: sa.Column[Any]) -> Sequence[int]:
    """Run an INSERT of many rows, and give the ids that the database counted up for them, in order."""
    if has_one_writer(connection) and _counts_in_one_run(connection, id):
        result = connection.execute(insert.execution_options(preserve_rowcount=True))
        return range(result.lastrowid - result.rowcount + 1, result.lastrowid + 1)
    return sorted(connection.scalars(insert.returning(id)).all())


def _counts_in_one_run(connection: Connection, id: sa.Column[Any]) -> bool:
    """Whether the column is SQLite's rowid, in a table with no trigger that could insert between our rows."""
    query = """SELECT EXISTS (SELECT 1 FROM pragma_table_info(:table) WHERE name = :id AND pk)
        AND NOT EXISTS (SELECT 1 FROM pragma_index_list(:table) WHERE origin = 'pk')
        AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name LIKE :table)"""
    named = {"table": id.table.name, "id": id.name}
    return id.table.schema is None and bool(connection.scalar(sa.text(query), named))


def fetch_for_json(connection: Connection, query: sa.Select[Any]) -> Tuples:
    """The query's rows, in any order, for a caller that will dump them. A date may come as its ISO text."""
    columns = query.selected_columns
    if len(columns) > _MOST_ARGUMENTS or not all(
        type(kind) in _TEXT_TYPES
        or isinstance(kind, sa.Integer)
        or (isinstance(kind, sa.Enum) and not kind.enum_class)
        or _is_iso_date(kind, connection.dialect)
        for kind in (column.type for column in columns)
    ):
        return connection.execute(query).all()
    document = (
        sa.func.json_group_array(sa.func.json_array(*columns))
        if has_one_writer(connection)
        else sa.cast(sa.func.json_agg(sa.func.json_build_array(*columns)), sa.Text)
    )
    found: Tuples = orjson.loads(connection.scalar(query.with_only_columns(document)) or "[]")
    return found


def among(connection: Connection, columns: Columns, tuples: Tuples) -> ColumnElement[bool]:
    """Whether the columns hold one of the tuples."""
    if len(columns) == 1 and tuples and type(tuples[0][0]) in (int, str):
        values = [value for (value,) in tuples]
        if (kinds := set(map(type, values))) == {int} and isinstance(columns[0].type, sa.Integer):
            # The ids of records that were created together.
            if max(values) - min(values) + 1 == len(set(values)):
                return columns[0].between(min(values), max(values))
        elif kinds == {str}:
            tuples = list(zip(sorted(values)))  # the index is then read in its own order
    listed = as_table(connection, columns, tuples)
    if len(columns) == 1:
        return columns[0].in_([each[0] for each in tuples] if listed is None else listed.select())
    return sa.tuple_(*columns).in_(tuples if listed is None else listed.select())


def has_non_ascii(connection: Connection, column: ColumnElement[Any]) -> ColumnElement[bool]:
    """The database's lower() may know only ASCII, so such text is compared in Python."""
    size = (
        sa.func.length(sa.cast(column, sa.LargeBinary))
        if has_one_writer(connection)
        else sa.func.octet_length(column)
    )
    return size != sa.func.length(column)


def may_differ_in_case(connection: Connection, column: ColumnElement[Any]) -> ColumnElement[bool]:
    """Whether the text has anything but lower-case ASCII, in the form that each database scans fastest."""
    if has_one_writer(connection):
        return (column != sa.func.lower(column)) | has_non_ascii(connection, column)
    return sa.cast(column, sa.Text).collate("C").regexp_match("[^ -@[-~]")


def append_rows(connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
    """Insert plain values, given by column, into one of our own tables, as fast as the driver can."""
    # A column that only has its default costs as much to send as a full one, and on SQLite more.
    sent = {name: values for name, values in columns.items() if not _all_default(table.c[name], values)}
    target, tuples = f"{table.name} ({', '.join(sent)})", zip(*sent.values(), strict=True)
    if has_one_writer(connection):
        marks, flat = f"({', '.join('?' * len(sent))})", tuple(chain.from_iterable(tuples))
        step = _ROWS_A_STATEMENT * len(sent)
        for size, groups in groupby((flat[at : at + step] for at in range(0, len(flat), step)), len):
            statement = f"INSERT INTO {target} VALUES {', '.join([marks] * (size // len(sent)))}"
            connection.exec_driver_sql(statement, list(groups))
        return
    import psycopg

    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for values in tuples:
                copy.write_row(values)
    except psycopg.Error as error:
        if driver.broken:
            connection.invalidate()
        raise DBAPIError.instance(
            None, None, error, psycopg.Error, connection_invalidated=driver.broken
        ) from error


def _all_default(column: sa.Column[Any], values: Sequence[Any]) -> bool:
    """Our flags default to false, and our nullable columns to NULL."""
    default = False if isinstance(column.type, sa.Boolean) else None
    return values[0] is default and values.count(default) == len(values)


def update_rows(
    connection: Connection,
    table: Table,
    by: Columns,
    changed: Columns,
    tuples: Tuples,
    *conditions: ColumnElement[bool],
) -> None:
    """Each tuple holds a record's `by` columns, then the new values of `changed`."""
    if not tuples:
        return
    columns = [*by, *changed]
    listed = None if has_one_writer(connection) else as_table(connection, columns, tuples)
    values: Columns = (
        [sa.bindparam(f"new{at}", type_=_keeping_null(column.type)) for at, column in enumerate(columns)]
        if listed is None
        else list(listed.c)
    )
    statement = table.update().where(
        *conditions, *(each == value for each, value in zip(by, values, strict=False))
    )
    statement = statement.values(dict(zip(changed, values[len(by) :], strict=True)))
    if listed is None:
        names = [f"new{position}" for position in range(len(columns))]
        connection.execute(statement, [dict(zip(names, each, strict=True)) for each in tuples])
    elif conditions:
        # Fresh rows have no statistics. Expecting one of them, the planner would rescan the list for each.
        connection.exec_driver_sql("SET LOCAL enable_nestloop = off")
        connection.execute(statement)
        connection.exec_driver_sql("SET LOCAL enable_nestloop TO DEFAULT")
    else:
        connection.execute(statement)


def _keeping_null(kind: sa.types.TypeEngine[Any]) -> sa.types.TypeEngine[Any]:
    """JSON would store None as the document 'null'."""
    return type(kind)(none_as_null=True) if isinstance(kind, sa.JSON) else kind
