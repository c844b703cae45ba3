"""Carry a resource's scope over to a table that it refers to.

A reference must never cross tenants by default. A tenant's column usually has the same name in every table,
so conditions are carried over by column name.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import BindParameter, Column, ColumnClause, ColumnElement, TextClause
from sqlalchemy.sql import operators, visitors

from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.resources.context import Context
from importer.resources.scope import clauses_of, evaluate_scope, scope_parts
from importer.resources.table_shape import TableShape

if TYPE_CHECKING:
    from importer.lookups.relations import Relation


def _ignore() -> None:
    pass


@dataclass(frozen=True)
class ScopeInheritance:
    """Carries scopes from the `owner`, which is the resource's table, over to a `related` table."""

    owner: TableShape | None
    related: TableShape
    # The owner's foreign key, and the column that it refers to. A filter on the first holds for the second.
    ends: tuple[Column[Any], Column[Any]] | None = None
    on_lost_filter: Callable[[], None] = _ignore  # called for a fixed filter that cannot be carried over

    def carry(self, declared: Any) -> list[Any]:
        """Return a scope for the related table, from the parts of `declared` that can apply to it."""
        parts: list[Any] = []
        for part in scope_parts(declared):
            if callable(part):
                parts.append(
                    lambda context, part=part: replace(self, on_lost_filter=_ignore).carry(part(context))
                )
            elif isinstance(part, Mapping):
                parts.append(
                    {name: value for name, value in part.items() if self.related.find(name) is not None}
                )
            else:
                parts += [carried for clause in clauses_of(part) for carried in self._carry_clause(clause)]
        return parts

    def carry_or_raise(self, declared: Any, message: str) -> list[Any]:
        """Carry the scope over as `carry` does, but raise SetupError if that would reach other tenants.

        For a dict, that is often known at once. A function's result is checked each time that it runs.
        """
        varying = varying_parts(declared)
        if not any(map(callable, varying)):
            has_column = [self.related.find(name) is not None for part in varying for name in part]
            if all(has_column):
                return self.carry(declared)
            if not any(has_column):
                raise SetupError(message)

        def check(context: Context) -> None:
            if not self.keeps_tenants_apart(varying, context):
                raise SetupError(message)

        return [check, *self.carry(declared)]

    def keeps_tenants_apart(self, varying: list[Any], context: Context) -> bool:
        """Say whether the conditions that the related table cannot take are all unrelated to the tenant."""
        kept, lost = self._kept_and_lost_values(varying, context)
        if not lost:
            return True
        if not kept or context.tenant is None:
            return bool(kept)
        tenant = str(context.tenant)
        if not any(lost):
            return any(kept)
        if not any(tenant in values for values in kept):
            return False
        if not any(tenant in values for values in lost):
            return True
        # In `company_id = 1 AND status = 1`, only another tenant shows which 1 is the tenant.
        if not tenant.isdecimal():
            return False
        other = replace(context.actor, tenant=type(context.tenant)(int(tenant) + 1))
        try:
            return self._kept_and_lost_values(varying, replace(context, actor=other))[1] == lost
        except Exception:  # the host's function may refuse an unknown tenant in any way
            return False

    def _kept_and_lost_values(
        self, varying: list[Any], context: Context
    ) -> tuple[list[set[str]], list[set[str]]]:
        """Return the values of each condition that is carried over, and of each condition that is not."""
        quiet = replace(self, on_lost_filter=_ignore)
        kept: list[set[str]] = []
        lost: list[set[str]] = []
        for condition in _conditions(varying, context):
            is_kept = any(not isinstance(part, Mapping) or part for part in quiet.carry(condition))
            (kept if is_kept else lost).append(_values_in(condition))
        return kept, lost

    def _carry_clause(self, clause: Any) -> list[Any]:
        """Rewrite one SQL clause for the related table. Return an empty list if that is impossible."""
        elements = list(visitors.iterate(clause))
        counterparts = {
            element: self._related_column(element) for element in elements if self._is_owner_column(element)
        }
        is_same_table = self.owner is not None and self.owner.source is self.related.source
        is_opaque = any(map(_is_opaque, elements))
        if not is_same_table and (
            is_opaque or any(counterpart is None for counterpart in counterparts.values())
        ):
            self.on_lost_filter()
            return []
        if is_opaque:
            return [clause]
        is_equality = getattr(clause, "operator", None) is operators.eq
        if is_equality and isinstance(clause.right, BindParameter) and clause.left in counterparts:
            counterpart = counterparts[clause.left]
            if counterpart is not None and not counterpart.primary_key:
                # As a dict, the value is also written to each related record that is created.
                return [{counterpart.name: clause.right.effective_value}]
        return [visitors.replacement_traverse(clause, {}, lambda element, **_: counterparts.get(element))]

    def _is_owner_column(self, element: Any) -> bool:
        if not isinstance(element, ColumnClause) or element.is_literal:
            return False
        return self.owner is None or element.table is None or element.table in set(self.owner.tables)

    def _related_column(self, column: Any) -> Column[Any] | None:
        """Return the related table's counterpart of one of the owner's columns, if it has any."""
        if (
            self.ends
            and column in {self.ends[0]}
            and self.owner
            and self.owner.table is not self.related.table
        ):
            return self.ends[1]
        counterpart = self.related.find(column.name)
        if counterpart is None or column.table is None:
            return counterpart
        # Every table has an id of its own, and PostgreSQL will not compare one enum with another.
        is_own_id = (
            self.owner is not None and set(self.owner.primary_key) == {column} and not column.foreign_keys
        )
        types = {
            (side.type._type_affinity, getattr(side.type, "name", None)) for side in (column, counterpart)
        }
        return None if is_own_id or len(types) > 1 else counterpart


def lookup_scope(
    declared: Any, lookup: str, owner: TableShape | None, related: TableShape, ends: Any
) -> list[Any]:
    """Give a lookup with no scope of its own the resource's, or raise SetupError with the cure."""
    message = Message(
        "The lookup '{lookup}' cannot take over the resource's scope, because {table} lacks its columns, "
        "so it would reach other tenants' records. Give the lookup a scope of its own, "
        "or scope = {empty} if all tenants share that table.",
        lookup=lookup,
        table=related.table.name,
        empty="{}",
    )
    return ScopeInheritance(owner, related, ends).carry_or_raise(declared, message)


def loses_fixed_filter(declared: Any, owner: TableShape | None, relation: "Relation") -> bool:
    """Say whether a lookup inherits the resource's scope without one of its fixed filters."""
    if relation.lookup.scope is not None:
        return False
    lost: list[bool] = []
    ends = None if relation.column is None else (relation.column, relation.id)
    ScopeInheritance(owner, relation.shape, ends, lambda: lost.append(True)).carry(declared)
    return bool(lost)


def _is_opaque(element: Any) -> bool:
    """Say whether an element is raw SQL text, whose columns cannot be seen."""
    return isinstance(element, TextClause) or bool(getattr(element, "is_literal", False))


def _conditions(declared: Any, context: Context) -> Iterator[Any]:
    """Evaluate a scope for a context, and yield its single conditions: dicts of one column, and clauses."""
    for part in scope_parts(declared):
        if callable(part):
            yield from _conditions(part(context), context)
        elif isinstance(part, Mapping):
            yield from ({name: value(context) if callable(value) else value} for name, value in part.items())
        else:
            yield from clauses_of(part)


def _values_in(condition: Any) -> set[str]:
    """Collect, as text, the values in a condition that could have come from the context."""
    if isinstance(condition, Mapping):
        values = list(condition.values())
    else:
        elements = list(visitors.iterate(condition))
        values = [str(element) for element in elements if _is_opaque(element)]
        for value in (element.effective_value for element in elements if isinstance(element, BindParameter)):
            values += value if isinstance(value, list | tuple) else [value]
    return {str(value) for value in values if value is not None and not isinstance(value, bool)}


def varying_parts(declared: Any) -> list[Any]:
    """Pick the parts of a scope that depend on the context: functions, and columns that a function fills."""
    parts = [
        {name: value for name, value in part.items() if callable(value)}
        if isinstance(part, Mapping)
        else part
        for part in scope_parts(declared)
        if callable(part) or isinstance(part, Mapping)
    ]
    return [part for part in parts if part]


def tenant_filters(
    declared: Any, owner: TableShape, parent: TableShape, context: Context
) -> list[ColumnElement[bool]]:
    """Return the filters on what a plain foreign key may refer to.

    It may refer to the records that a lookup could find, and to records that belong to no tenant. Within the
    resource's own table, only the parts of the scope that depend on the context count, because a fixed part
    there selects a kind of record and not a tenant.
    """
    parts = varying_parts(declared) if parent.table in owner.tables else scope_parts(declared)
    scope = evaluate_scope(ScopeInheritance(owner, parent).carry(parts), parent, context)
    return [(column == value) | column.is_(None) for column, value in scope.stamps.items()] + scope.filters


def refers_within_tenant(declared: Any, owner: TableShape, parent: TableShape, context: Context) -> bool:
    """Say whether `tenant_filters` is known to keep other tenants' records out.

    A table that lacks the scope's columns may be shared, or may name its tenant in another way.
    """
    if varying := varying_parts(declared):
        return ScopeInheritance(owner, parent).keeps_tenants_apart(varying, context)
    return context.tenant is None or parent.table in owner.tables
