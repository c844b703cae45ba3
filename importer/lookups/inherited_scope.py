"""A resource's scope, carried over to a table that it refers to.

A tenant's column is named alike across tables, and a reference must never cross tenants by default.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sqlalchemy import BindParameter, Column, ColumnClause, ColumnElement, TextClause
from sqlalchemy.sql import operators, visitors

from importer.errors import SetupError
from importer.i18n.messages import Message
from importer.logs import log
from importer.resources.context import Context
from importer.resources.scope import clauses_of, parts_of, scope_for
from importer.resources.table_shape import Shape


def _ignore() -> None:
    pass


@dataclass(frozen=True)
class Inheritance:
    owner: Shape | None
    related: Shape
    # Our foreign key, and the column that it refers to. A filter on the one holds for the other.
    ends: tuple[Column[Any], Column[Any]] | None = None
    on_gap: Callable[[], None] = _ignore  # called for a fixed filter that cannot be carried over

    def of(self, declared: Any) -> list[Any]:
        """A scope for the related table."""
        parts: list[Any] = []
        for part in parts_of(declared):
            if callable(part):
                parts.append(lambda context, part=part: replace(self, on_gap=_ignore).of(part(context)))
            elif isinstance(part, Mapping):
                parts.append(
                    {name: each for name, each in part.items() if self.related.find(name) is not None}
                )
            else:
                parts += [each for clause in clauses_of(part) for each in self._carried(clause)]
        return parts

    def insisting(self, declared: Any, gap: str) -> list[Any]:
        """Carry the scope over as `of` does, but raise SetupError if that would let tenants meet.

        For a dict that is often known at once. What a function gives is checked each time that it runs.
        """
        varying = varying_parts(declared)
        if not any(map(callable, varying)):
            found = [self.related.find(name) is not None for part in varying for name in part]
            if all(found):
                return self.of(declared)
            if not any(found):
                raise SetupError(gap)

        def check(context: Context) -> None:
            if not self.keeps_tenants_apart(varying, context):
                raise SetupError(gap)

        return [check, *self.of(declared)]

    def keeps_tenants_apart(self, varying: list[Any], context: Context) -> bool:
        """Say whether the conditions that the related table cannot take are only about something else."""
        kept, lost = self._divide(varying, context)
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
            return self._divide(varying, replace(context, actor=other))[1] == lost
        except Exception:  # the host's function may refuse an unknown tenant in any way
            return False

    def _divide(self, varying: list[Any], context: Context) -> tuple[list[set[str]], list[set[str]]]:
        """Give the values of each condition that is carried over, and of each that is not."""
        quiet = replace(self, on_gap=_ignore)
        kept: list[set[str]] = []
        lost: list[set[str]] = []
        for condition in _conditions(varying, context):
            is_kept = any(not isinstance(part, Mapping) or part for part in quiet.of(condition))
            (kept if is_kept else lost).append(_values_in(condition))
        return kept, lost

    def _carried(self, clause: Any) -> list[Any]:
        elements = list(visitors.iterate(clause))
        twins = {each: self._twin(each) for each in elements if self._is_ours(each)}
        is_same_table = self.owner is not None and self.owner.source is self.related.source
        is_opaque = any(map(_is_opaque, elements))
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


def lookup_scope(
    resource: str, declared: Any, lookup: str, owner: Shape | None, related: Shape, ends: Any
) -> list[Any]:
    """Give a lookup with no scope of its own the resource's, or raise SetupError with the cure."""

    @cache  # so that it is logged once
    def warn() -> None:
        log.warning(
            "Resource '%s': lookup '%s' cannot take over a fixed filter of the resource's scope, which is "
            "not on columns that %s has too. Give the lookup a scope of its own, "
            "or scope={} if that is meant.",
            resource,
            lookup,
            related.table.name,
        )

    gap = Message(
        "The lookup '{lookup}' cannot take over the resource's scope, because {table} lacks its columns, "
        "so it would reach other tenants' records. Give the lookup a scope of its own, "
        "or scope = {empty} if all tenants share that table.",
        lookup=lookup,
        table=related.table.name,
        empty="{}",
    )
    return Inheritance(owner, related, ends, warn).insisting(declared, gap)


def _is_opaque(element: Any) -> bool:
    return isinstance(element, TextClause) or bool(getattr(element, "is_literal", False))


def _conditions(declared: Any, context: Context) -> Iterator[Any]:
    """Work a scope out for a context, as single conditions: dicts of one column, and clauses."""
    for part in parts_of(declared):
        if callable(part):
            yield from _conditions(part(context), context)
        elif isinstance(part, Mapping):
            yield from ({name: each(context) if callable(each) else each} for name, each in part.items())
        else:
            yield from clauses_of(part)


def _values_in(condition: Any) -> set[str]:
    """Collect, as text, the values in a condition that could have come from the context."""
    if isinstance(condition, Mapping):
        values = list(condition.values())
    else:
        elements = list(visitors.iterate(condition))
        values = [str(each) for each in elements if _is_opaque(each)]
        for value in (each.effective_value for each in elements if isinstance(each, BindParameter)):
            values += value if isinstance(value, list | tuple) else [value]
    return {str(value) for value in values if value is not None and not isinstance(value, bool)}


def varying_parts(declared: Any) -> list[Any]:
    """Pick the parts of a scope that depend on the context: functions, and columns that one fills."""
    parts = [
        {name: each for name, each in part.items() if callable(each)} if isinstance(part, Mapping) else part
        for part in parts_of(declared)
        if callable(part) or isinstance(part, Mapping)
    ]
    return [part for part in parts if part]


def tenant_filters(declared: Any, owner: Shape, parent: Shape, context: Context) -> list[ColumnElement[bool]]:
    """What a plain foreign key may refer to: the records that a lookup could, and those that are nobody's.

    In its own table only what depends on the context counts: a fixed scope there is a kind, not a tenant.
    """
    parts = varying_parts(declared) if parent.table in owner.tables else parts_of(declared)
    scope = scope_for(Inheritance(owner, parent).of(parts), parent, context)
    return [(column == value) | column.is_(None) for column, value in scope.stamps.items()] + scope.filters


def refers_within_tenant(declared: Any, owner: Shape, parent: Shape, context: Context) -> bool:
    """Say whether `tenant_filters` is known to keep other tenants' records out.

    A table that lacks the scope's columns may be shared, or may name its tenant in another way.
    """
    if varying := varying_parts(declared):
        return Inheritance(owner, parent).keeps_tenants_apart(varying, context)
    return context.tenant is None or parent.table in owner.tables
