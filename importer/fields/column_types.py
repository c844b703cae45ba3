"""Work out what a database column can hold, from its SQLAlchemy type and its CHECK constraints."""

import datetime as dt
import enum
import re
import uuid
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import registry
from sqlalchemy.types import NullType, TypeDecorator, TypeEngine

_BY_PYTHON_TYPE: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    dt.datetime: "datetime",
    dt.date: "date",
    dt.time: "time",
    uuid.UUID: "uuid",
    dict: "json",
    list: "json",
}
_MYSQL_TEXT_BYTES = {"TINYTEXT": 255, "TEXT": 65_535, "UNICODE_TEXT": 65_535}
YEAR_SPAN = (1901, 2155)  # of MySQL's YEAR, which would store 24 as 2024
# The widest range of MySQL's TIMESTAMP in any version. A server whose range ends in 2038 refuses a later
# value itself.
_TIMESTAMP_SPAN = (dt.datetime.fromtimestamp(1, dt.UTC), dt.datetime.fromtimestamp(2**32 - 1, dt.UTC))
_SAMPLE_STORED_VALUES: dict[str, list[Any]] = {
    "text": ["0" * 32, "{}"],
    "integer": [1],
    "datetime": [dt.datetime(2000, 1, 1)],
    "other": [bytes(16)],
}

_LITERAL = r"'(?:[^']|'')*'|-?\d+"
_CAST_OR_BRACKET = re.compile(rf"({_LITERAL})|::(?:character varying|\w+)|[()\[\]\"`]")


@dataclass(frozen=True)
class Storage:
    """What one database column can hold: the kind of value, and its limits."""

    # text, integer, number, boolean, date, datetime, time, enum, uuid, json, array, untyped or other
    kind: str
    bind_type: type = object  # the Python type of the values that are sent to the database
    length: int | None = None
    bits: int | None = None  # of an integer, or of the float that holds a number
    precision: int | None = None  # a number's digits, or a time's decimals of a second
    scale: int | None = None
    unsigned: bool = False
    flag: bool = False  # an integer that by convention means yes or no, such as TINYINT(1)
    aware: bool = False  # a datetime that has a time zone
    span: tuple[Any, Any] | None = None  # the lowest and highest value, if `bits` does not imply them
    choices: dict[Any, str] = field(default_factory=dict)  # each allowed value, with its stored spelling
    host_converts: bool = False  # the host's TypeDecorator converts values on their way to the database
    item: "Storage | None" = None  # of an array


def storage_of(column: sa.Column[Any], dialect: str) -> Storage:
    """Describe what this column can hold in this database."""
    storage = _storage_of_type(column.type, dialect)
    if storage.kind in ("text", "integer") and not storage.host_converts:
        return replace(storage, choices={value: str(value) for value in _check_constraint_values(column)})
    return storage


def item_column(column: sa.Column[Any], dialect: str) -> sa.Column[Any] | None:
    """Make a stand-in column for one item of an array column, to fit a field to. None if it is no array."""
    type_: Any = getattr(column.type, "_variant_mapping", {}).get(dialect, column.type)
    while isinstance(type_, TypeDecorator) or _is_domain(type_):
        type_ = type_.impl_instance if isinstance(type_, TypeDecorator) else type_.data_type
    return sa.Column(column.name, type_.item_type) if isinstance(type_, sa.ARRAY) else None


def is_required(column: sa.Column[Any]) -> bool:
    """Tell whether an INSERT must give this column a value."""
    if column.nullable or column.default is not None or column.server_default is not None:
        return False
    if _is_domain(column.type) and getattr(column.type, "default", None) is not None:
        return False
    return getattr(column.table, "autoincrement_column", None) is not column


def is_single_on_mysql(type_: sa.Float[Any]) -> bool:
    """Tell whether MySQL stores this float type in 32 bits."""
    has_scale = getattr(type_, "scale", None) is not None  # in FLOAT(30, 2), 30 counts digits and not bits
    return not isinstance(type_, sa.Double | sa.REAL) and (has_scale or (type_.precision or 24) <= 24)


def _is_domain(type_: TypeEngine[Any]) -> bool:
    return getattr(type_, "__visit_name__", "") == "DOMAIN"


def _storage_of_type(type_: Any, dialect: str) -> Storage:
    type_ = getattr(type_, "_variant_mapping", {}).get(dialect, type_)
    storage = _declared_storage(type_, dialect)
    is_mysql_type = dialect in ("mysql", "mariadb") and not isinstance(type_, TypeDecorator)
    return _adjust_for_mysql(storage, type_) if is_mysql_type else storage


def _adjust_for_mysql(storage: Storage, type_: Any) -> Storage:
    """Adjust for MySQL, which has its own types, and rounds silently if a column declares no precision."""
    name, unsigned = type_.__visit_name__.upper(), getattr(type_, "unsigned", False)
    if name == "SET":
        return Storage("other")
    if name == "YEAR":
        return Storage("integer", int, bits=16, unsigned=True, span=YEAR_SPAN)
    if name == "BIT":
        return Storage("integer", int, bits=type_.length or 1, unsigned=True, flag=(type_.length or 1) == 1)
    match storage.kind:
        case "text":
            return replace(storage, length=storage.length or _MYSQL_TEXT_BYTES.get(name))
        case "integer":
            bits = {"TINYINT": 8, "MEDIUMINT": 24}.get(name, storage.bits)
            is_flag = name == "TINYINT" and type_.display_width == 1
            return replace(storage, bits=bits, unsigned=unsigned, flag=is_flag)
        case "number" if isinstance(type_, sa.Float):
            scale = getattr(type_, "scale", None)
            return replace(
                storage, bits=32 if is_single_on_mysql(type_) else 64, unsigned=unsigned, scale=scale
            )
        case "number":
            return replace(
                storage, unsigned=unsigned, precision=storage.precision or 10, scale=storage.scale or 0
            )
        case "datetime" if isinstance(type_, sa.TIMESTAMP):
            return replace(
                storage, precision=getattr(type_, "fsp", None) or 0, aware=True, span=_TIMESTAMP_SPAN
            )
        case "datetime" | "time":
            return replace(storage, precision=getattr(type_, "fsp", None) or 0)
    return storage


def _declared_storage(type_: Any, dialect: str) -> Storage:
    """Describe a SQLAlchemy type as it is declared, before any adjustment for MySQL."""
    sqlite = dialect == "sqlite"
    match type_:
        case sa.Interval() | sa.PickleType():
            return Storage("other")
        case TypeDecorator():
            return _storage_of_decorator(type_, dialect)
        case sa.Enum() if type_.enum_class:
            return _storage_of_enum(type_.enum_class)
        case sa.Enum():
            return Storage("enum", str, choices={value: value for value in type_.enums})
        case sa.String():
            return Storage("text", str, length=type_.length)
        case sa.Boolean():
            return Storage("boolean", bool)
        case sa.Integer():
            wide = sqlite or isinstance(type_, sa.BigInteger)
            return Storage(
                "integer", int, bits=64 if wide else 16 if isinstance(type_, sa.SmallInteger) else 32
            )
        case sa.Float():
            single = not sqlite and (isinstance(type_, sa.REAL) or (type_.precision or 53) <= 24)
            return Storage("number", Decimal if type_.asdecimal else float, bits=32 if single else 64)
        case sa.Numeric():
            return Storage(
                "number",
                Decimal if type_.asdecimal else float,
                bits=64 if sqlite or not type_.asdecimal else None,
                precision=type_.precision,
                scale=(type_.scale or 0) if type_.precision else type_.scale,
            )
        case sa.DateTime():
            digits = getattr(type_, "precision", None)
            return Storage("datetime", dt.datetime, aware=type_.timezone, precision=digits)
        case sa.Date():
            return Storage("date", dt.date)
        case sa.Time(timezone=False):
            return Storage("time", dt.time, precision=getattr(type_, "precision", None))
        case sa.Uuid():
            return Storage("uuid", uuid.UUID if type_.as_uuid else str)
        case sa.JSON():
            return Storage("json")
        case sa.ARRAY():
            return Storage("array", list, item=_storage_of_type(type_.item_type, dialect))
        case NullType():
            return Storage("untyped", str)
    return _storage_of_type(type_.data_type, dialect) if _is_domain(type_) else Storage("other")


def _storage_of_enum(members: type[enum.Enum]) -> Storage:
    return Storage("enum", members, choices={member: member.name for member in members})


def _storage_of_decorator(type_: TypeDecorator[Any], dialect: str) -> Storage:
    """Describe a host's TypeDecorator by the Python values that it takes, which its `impl` may not."""
    database = registry.load(dialect)()
    inner = _storage_of_type(type_.load_dialect_impl(database), dialect)
    if all(
        getattr(type(type_), method) is getattr(TypeDecorator, method)
        for method in ("process_bind_param", "bind_processor")
    ):
        return inner
    sample = _sample_python_value(type_, inner, database)
    binds = type(sample) if sample is not None else _declared_type(type_)
    if issubclass(binds, enum.Enum):
        return _storage_of_enum(binds)
    if isinstance(sample, dt.datetime):
        inner = replace(inner, aware=sample.tzinfo is not None)
    kind = _BY_PYTHON_TYPE.get(binds, inner.kind)
    if kind == "number" and inner.kind == "integer" and sample is not None:
        # For example, money kept in cents. The value of a stored 1 is the smallest step.
        decimals = len(f"{Decimal(str(sample)).normalize():f}".partition(".")[2])
        return Storage(kind, binds, scale=decimals, host_converts=True)
    return (
        replace(inner, host_converts=True) if kind == inner.kind else Storage(kind, binds, host_converts=True)
    )


def _declared_type(type_: TypeDecorator[Any]) -> type:
    try:
        return type_.python_type
    except NotImplementedError:
        return object


def _sample_python_value(type_: TypeDecorator[Any], inner: Storage, database: sa.Dialect) -> Any:
    """Return what the decorator makes of a sample stored value, since few declare a `python_type`."""
    for stored in _SAMPLE_STORED_VALUES.get(inner.kind, []):
        try:
            value = type_.process_result_value(stored, database)
        except Exception:  # the host's code may refuse a sample in any way
            continue
        if value is not None and not isinstance(value, str | bytes):
            return value
    return None


def _mysql_check_to_standard_sql(sql: str) -> str:
    """Rewrite MySQL's `name`, _utf8mb4'it\\'s' and -(1) as other databases write them."""

    def respelt(part: re.Match[str]) -> str:
        if part[3]:
            return f"-{part[3]}"
        return part[2] or "'" + re.sub(r"\\(.)", r"\1", part[1]).replace("'", "''") + "'"

    return re.sub(r"(?:\b_\w+)?'((?:\\.|[^'\\])*)'|`([^`]+)`|-\((\d+)\)", respelt, sql)


def _check_constraint_values(column: sa.Column[Any]) -> list[str | int]:
    """Return the values that a plain CHECK (column IN (...)) allows, also in PostgreSQL's rewritten form."""
    name = re.escape(column.name)
    listing = re.compile(
        rf"\s*(?:\w+\s*\.\s*)?{name}\s*(?:IN|=\s*ANY\s*ARRAY)\s*((?:{_LITERAL})(?:\s*,\s*(?:{_LITERAL}))*)\s*",
        re.IGNORECASE,
    )
    for constraint in [*column.constraints, *getattr(column.table, "constraints", ())]:
        if not isinstance(constraint, sa.CheckConstraint):
            continue
        try:
            sql = str(constraint.sqltext.compile(compile_kwargs={"literal_binds": True}))
        except sa.exc.SQLAlchemyError:
            continue
        sql = _mysql_check_to_standard_sql(sql) if "`" in sql else sql
        if match := listing.fullmatch(_CAST_OR_BRACKET.sub(lambda part: part[1] or " ", sql)):
            literals = re.findall(_LITERAL, match[1])
            return [text[1:-1].replace("''", "'") if text[0] == "'" else int(text) for text in literals]
    return []
