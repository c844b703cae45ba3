"""A resource's scope, carried over to a table that it refers to.

A tenant's column is named alike across tables, and a reference must never cross tenants by default.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import BindParameter, Column, ColumnClause, ColumnElement, TextClause
from sqlalchemy.sql import operators, visitors

from importer.errors import SetupError
from importer.schema.context import Context
from importer.schema.scope import parts_of, scope_for
from importer.schema.shapes import Shape


@dataclass(frozen=True)
class Inheritance:
    owner: Shape | None
    related: Shape
    # Our foreign key, and the column that it refers to. A filter on the one holds for the other.
    ends: tuple[Column[Any], Column[Any]] | None = None
    on_gap: Callable[[], None] = lambda: None  # called for a filter that cannot be carried over

    def of(self, declared: Any) -> list[Any]:
        """A scope for the related table."""
        parts: list[Any] = []
        for part in parts_of(declared):
            if callable(part):
                parts.append(lambda context, part=part: self.of(part(context)))
            elif isinstance(part, Mapping):
                parts.append(
                    {name: each for name, each in part.items() if self.related.find(name) is not None}
                )
            else:
                parts += [each for clause in _clauses(part) for each in self._carried(clause)]
        return parts

    def insisting(self, declared: Any, gap: str) -> list[Any]:
        """As `of`, but raises SetupError where a part that depends on the context comes to nothing."""

        def checked(part: Any, context: Context) -> list[Any]:
            assert self.owner is not None
            carried = self.of(given := part(context))
            if (
                scope_for(given, self.owner, context).conditions
                and not scope_for(carried, self.related, context).conditions
            ):
                raise SetupError(gap)
            return carried

        parts: list[Any] = []
        for part in parts_of(declared):
            varying = (
                [name for name, each in part.items() if callable(each)] if isinstance(part, Mapping) else []
            )
            if varying and all(self.related.find(name) is None for name in varying):
                raise SetupError(gap)
            parts += [partial(checked, part)] if callable(part) else self.of(part)
        return parts

    def _carried(self, clause: Any) -> list[Any]:
        elements = list(visitors.iterate(clause))
        twins = {each: self._twin(each) for each in elements if self._is_ours(each)}
        is_same_table = self.owner is not None and self.owner.source is self.related.source
        is_opaque = any(
            isinstance(each, TextClause) or getattr(each, "is_literal", False) for each in elements
        )
        if not is_same_table and (is_opaque or any(twin is None for twin in twins.values())):
            self.on_gap()
            return []
        if is_opaque:
            return [clause]
        is_equality = getattr(clause, "operator", None) is operators.eq
        if is_equality and isinstance(clause.right, BindParameter) and clause.left in twins:
            twin = twins[clause.left]
            if twin is not None and not twin.primary_key:
                return [
                    {twin.name: clause.right.effective_value}
                ]  # which a new related record is stamped with
        return [visitors.replacement_traverse(clause, {}, lambda element, **_: twins.get(element))]

    def _is_ours(self, element: Any) -> bool:
        if not isinstance(element, ColumnClause) or element.is_literal:
            return False
        return self.owner is None or element.table is None or element.table in set(self.owner.tables)

    def _twin(self, column: Any) -> Column[Any] | None:
        if (
            self.ends
            and column in {self.ends[0]}
            and self.owner
            and self.owner.table is not self.related.table
        ):
            return self.ends[1]
        twin = self.related.find(column.name)
        if twin is None or column.table is None:
            return twin
        # Every table has an id of its own, and PostgreSQL will not compare one enum with another.
        is_own_id = (
            self.owner is not None and set(self.owner.primary_key) == {column} and not column.foreign_keys
        )
        kinds = {(each.type._type_affinity, getattr(each.type, "name", None)) for each in (column, twin)}
        return None if is_own_id or len(kinds) > 1 else twin


def _clauses(condition: Any) -> Iterator[Any]:
    condition = condition.__clause_element__() if hasattr(condition, "__clause_element__") else condition
    if getattr(condition, "operator", None) is operators.and_:
        for each in condition.clauses:
            yield from _clauses(each)
    else:
        yield condition


def tenant_filters(declared: Any, owner: Shape, parent: Shape, context: Context) -> list[ColumnElement[bool]]:
    """What a plain foreign key may refer to: the records that a lookup could, and those that are nobody's.

    In its own table only what depends on the context counts: a fixed scope there is a kind, not a tenant.
    """
    parts = parts_of(declared)
    if parent.table in owner.tables:
        parts = [
            {name: each for name, each in part.items() if callable(each)}
            if isinstance(part, Mapping)
            else part
            for part in parts
            if callable(part) or isinstance(part, Mapping)
        ]
    scope = scope_for(Inheritance(owner, parent).of(parts), parent, context)
    return [(column == value) | column.is_(None) for column, value in scope.stamps.items()] + scope.filters
