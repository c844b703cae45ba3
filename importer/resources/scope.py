"""Evaluate a resource's `scope` and `defaults` for one upload."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import Column, ColumnElement
from sqlalchemy.sql import operators

from importer.errors import Rejected
from importer.i18n.messages import Message
from importer.resources.context import Context
from importer.resources.table_shape import TableShape


@dataclass(frozen=True)
class Scope:
    """The records that an upload may read and write."""

    stamps: dict[Column[Any], Any]  # the values that records must have, which new records are given
    filters: list[ColumnElement[bool]]  # further conditions that records must meet

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        return [column == value for column, value in self.stamps.items()] + self.filters


def scope_parts(declared: Any) -> list[Any]:
    """Return a declared scope as a list of its parts.

    A scope is a dict of columns, an SQL filter, a function that returns either, or a list of these.
    """
    if declared is None:
        return []
    return list(declared) if isinstance(declared, list | tuple) else [declared]


def clauses_of(condition: Any) -> Iterator[Any]:
    """Split a filter at each AND."""
    condition = condition.__clause_element__() if hasattr(condition, "__clause_element__") else condition
    if getattr(condition, "operator", None) is operators.and_:
        for clause in condition.clauses:
            yield from clauses_of(clause)
    else:
        yield condition


def evaluate_scope(declared: Any, shape: TableShape, context: Context) -> Scope:
    """Evaluate a declared scope, calling its functions with this context."""
    scope = Scope({}, [])
    for part in scope_parts(declared):
        if callable(part):
            inner = evaluate_scope(part(context), shape, context)
            scope.stamps.update(inner.stamps)
            scope.filters.extend(inner.filters)
        elif isinstance(part, Mapping):
            for name, value in part.items():
                column = shape.column(name, "scope")
                scope.stamps[column] = as_type_of(column, value(context) if callable(value) else value)
        else:
            scope.filters.append(part)
    return scope


def as_type_of(column: Column[Any], value: Any) -> Any:
    """Convert a tenant or an id to the column's type, since it may arrive as text from the command line."""
    try:
        python_type = column.type.python_type
    except NotImplementedError:
        return value
    if (
        python_type in (int, str, UUID, Decimal)
        and type(value) in (int, str, UUID)
        and type(value) is not python_type
    ):
        try:
            return python_type(str(value))
        except (ValueError, ArithmeticError):
            raise Rejected(
                Message("'{value}' cannot be a {column}.", value=value, column=column.name.replace("_", " "))
            ) from None
    return value


def default_maker(default: Any, context: Context) -> Callable[[dict[str, Any]], Any]:
    """Return a function that gives a default from a row's values.

    A default is declared as a value, or as a function of nothing, of the context, or of (values, context).
    """
    if not callable(default):
        return lambda values: default
    try:
        parameters = list(inspect.signature(default).parameters.values())
    except ValueError:  # a built-in such as dict
        parameters = []
    needed = [
        parameter
        for parameter in parameters
        if parameter.default is parameter.empty and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    ]
    if len(needed) == 2:
        return lambda values: default(values, context)
    call = partial(default, context) if needed else default
    return lambda values: call()
