"""Read PostgreSQL's domains, which SQLAlchemy reflects without their length, scale, time zone or NOT NULL."""

import re
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, Connection
from sqlalchemy.types import NullType, TypeEngine

# Whether a row of pg_type is a domain, or an array, whose items may be of one. Few tables have either.
MAY_HAVE_DOMAIN = "typtype = 'd' OR typcategory = 'A'"
# For each column of a domain, or of an array of one: every type on the way down to a plain one.
_LAYERS = """
WITH RECURSIVE layers(name, depth, type, modifier, in_array) AS (
    SELECT attname, 0, atttypid, atttypmod, false FROM pg_attribute
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT name, depth + 1, CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END,
      greatest(modifier, typtypmod), in_array OR typtype <> 'd'
    FROM layers JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd' OR typcategory = 'A'
)
SELECT name, in_array, format_type(type, modifier), typtype = 'd', typname, typnotnull,
  pg_get_expr(typdefaultbin, 0),
  ARRAY(SELECT ARRAY[CAST(conname AS text), pg_get_expr(conbin, 0)] FROM pg_constraint
    WHERE contypid = type AND contype = 'c' ORDER BY conname)
FROM layers JOIN pg_type ON pg_type.oid = type
WHERE name IN (SELECT name FROM layers JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd')
ORDER BY name, depth
"""


@dataclass
class Domain:
    """The combined effect of all the nested domains in a column's type."""

    base: str = ""  # the plain type with its modifiers, such as numeric(9,2)
    is_array: bool = False
    has_domain_items: bool = False
    not_null: bool = False
    default: str | None = None
    # Each check's name, its SQL, and whether it applies to each item of an array.
    checks: list[tuple[str, str, bool]] = field(default_factory=list)


def domains_of(connection: Connection, table_sql: str) -> dict[str, Domain]:
    """Describe the table's columns that involve a domain, by name."""
    domains: dict[str, Domain] = {}
    for name, in_array, kind, is_domain, *rules in connection.execute(sa.text(_LAYERS), {"table": table_sql}):
        domain_name, not_null, default, checks = rules
        domain = domains.setdefault(name, Domain())
        domain.base, domain.is_array = kind, in_array
        domain.has_domain_items |= in_array and is_domain
        domain.checks += [(check, sql, in_array) for check, sql in checks]
        if in_array and not_null:
            domain.checks.append((domain_name, "VALUE IS NOT NULL", True))
        if not in_array:
            domain.not_null |= not_null
            domain.default = domain.default or default
    return domains


class _ArrayOfDomain(sa.ARRAY[Any]):
    """An array of a domain, read as a plain array.

    Drivers do not know its type, and would return its text.
    """

    cache_ok = True

    def column_expression(self, column: Any) -> Any:
        return sa.cast(column, sa.ARRAY(self.item_type))


def complete_type(column: Column[Any], domain: Domain, dialect: Any) -> None:
    """Set the full underlying type of a host's domain column. The domain stays, for the host's migrations."""
    declared: Any = getattr(column.type, "item_type", column.type)
    plain = _plain_type(declared, domain.base, dialect)
    declared.data_type = sa.ARRAY(plain) if domain.is_array and declared is column.type else plain


def replace_type(column: Column[Any], domain: Domain, dialect: Any) -> None:
    """Give a column of one of our own reflected tables its domain's plain type, NOT NULL and default."""
    column.type = _plain_type(column.type, domain.base, dialect)
    if domain.is_array:
        column.type = (_ArrayOfDomain if domain.has_domain_items else sa.ARRAY)(column.type)
    column.nullable = column.nullable and not domain.not_null
    if domain.default and column.server_default is None:
        column.server_default = sa.DefaultClause(sa.text(domain.default.replace(":", r"\:")))


def _plain_type(reflected: Any, base: str, dialect: Any) -> TypeEngine[Any]:
    name = re.sub(r"\(.*\)", "", base)
    numbers = [int(digits) for digits in re.findall(r"(?<=[(,])-?\d+", base)]
    if (kind := dialect.ischema_names.get(name)) is None:  # an enum, which has been reflected whole
        while inner := getattr(reflected, "data_type", None) or getattr(reflected, "item_type", None):
            reflected = inner
        return reflected if isinstance(reflected, sa.Enum) else NullType()
    plain_type: Any
    if name.startswith("time"):
        plain_type = kind(timezone="with time zone" in name, precision=next(iter(numbers), None))
    else:
        plain_type = kind(*numbers) if issubclass(kind, sa.String | sa.Numeric) else kind()
    assert isinstance(plain_type, TypeEngine)
    return plain_type
