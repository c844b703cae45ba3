"""The records that a Lookup names: finding them, suggesting near ones, and creating missing ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from importer.schema.context import Context
from importer.schema.matching import nearest
from importer.schema.relations import Relation
from importer.schema.scope import scope_for
from importer.store import dialect
from importer.targets.model import builder_for
from importer.targets.references import references_to, referrers
from importer.targets.snapshots import Codec, codec_for

SUGGESTED_FROM = 5000
SUGGESTIONS_A_JOB = 200


@dataclass(frozen=True)
class Unresolved:
    """A name that matches no record, or several."""

    folded: str
    name: str = field(compare=False)
    candidates: tuple[Any, ...] = field(compare=False, default=())

    def __str__(self) -> str:
        return f"new {self.folded}"


class Related:
    def __init__(self, relation: Relation, context: Context) -> None:
        self.relation = relation
        self._context = context
        self._scope = scope_for(relation.scope, relation.shape, context)
        self.nearest = lru_cache(maxsize=None)(self._nearest)

    @property
    def _connection(self) -> Connection:
        return self._context.session.connection()

    @cached_property
    def codec(self) -> Codec:
        return codec_for(self.relation.id.type, self._connection.dialect)

    def fold(self, value: Any) -> str:
        return self.relation.by_field.key_text(value).strip().lower()

    def find(self, names: Collection[str]) -> dict[str, Any]:
        """Each name's id, or an Unresolved. One query."""
        names = list(names)
        values = names if self.relation.by_field.is_text else self.relation.by_field.convert(names)[0]
        wanted = [value for value in values if value is not None]
        ids: dict[str, list[Any]] = {}
        if wanted:
            query = select(self.relation.by.label(None), self.relation.id.label(None))
            query = query.select_from(self.relation.shape.source).where(
                *self._scope.conditions, self._named(wanted)
            )
            for stored, id in self._connection.execute(query):
                ids.setdefault(self.fold(stored), []).append(id)
        found = {}
        for name, value in zip(names, values, strict=True):
            folded = name.lower() if value is None else self.fold(value)
            matches = ids.get(folded, [])
            found[name] = matches[0] if len(matches) == 1 else Unresolved(folded, name, tuple(matches))
        return found

    def _named(self, values: list[Any]) -> ColumnElement[bool]:
        by, connection = self.relation.by, self._connection
        if not self.relation.by_field.is_text:
            return dialect.among(connection, [by], [(value,) for value in values])
        lowered = dialect.among(
            connection, [func.lower(by, type_=by.type)], [(value.lower(),) for value in values]
        )
        return lowered if "".join(values).isascii() else lowered | dialect.has_non_ascii(connection, by)

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        if not ids:
            return {}
        query = select(self.relation.id.label(None), self.relation.by.label(None)).select_from(
            self.relation.shape.source
        )
        query = query.where(dialect.among(self._connection, [self.relation.id], [(id,) for id in ids]))
        return {id: self.relation.by_field.format(name) for id, name in self._connection.execute(query)}

    def display(self, values: Sequence[Any]) -> list[str]:
        """Ids, or lists of them, as a file would name them. One query."""
        lists = [value if isinstance(value, list) else [] if value is None else [value] for value in values]
        names = self.names_of({id for ids in lists for id in ids if not isinstance(id, Unresolved)})
        join = f"{self.relation.lookup.separator} ".join
        return [
            join(id.name if isinstance(id, Unresolved) else names.get(id, "") for id in ids) for ids in lists
        ]

    @cached_property
    def known_names(self) -> list[str]:
        query = (
            select(self.relation.by).select_from(self.relation.shape.source).where(*self._scope.conditions)
        )
        stored = self._connection.scalars(query.order_by(self.relation.id).limit(SUGGESTED_FROM))
        return [self.relation.by_field.format(name) for name in stored if name is not None]

    def _nearest(self, name: str) -> str:
        # A file of nothing but unknown names has the wrong column, and suggestions would only slow it.
        if self.nearest.cache_info().currsize >= SUGGESTIONS_A_JOB:
            return ""
        return next(iter(nearest(name, self.known_names, 1)), "")

    def create(self, names: Collection[str], use_orm: bool) -> tuple[dict[str, Any], list[tuple[Any, str]]]:
        """Each name's id, and the (id, name) of the records that had to be made."""
        relation, session = self.relation, self._context.session
        dialect.lock_table(self._connection, relation.shape.table, alone=True)
        found = self.find(names)
        missing = [each.name for each in dict.fromkeys(found.values()) if isinstance(each, Unresolved)]
        if not missing:
            return found, []
        records = [
            self._scope.stamps | {relation.by: value} for value in relation.by_field.convert(missing)[0]
        ]
        if use_orm and relation.shape.mapper:
            build, attribute = builder_for(relation.shape.mapper), relation.shape.attribute
            session.add_all(
                [build({attribute(column): value for column, value in each.items()}) for each in records]
            )
            session.flush()
        else:
            rows = [{column.key: value for column, value in each.items()} for each in records]
            self._connection.execute(relation.shape.table.insert(), rows)
        found = self.find(names)
        if any(isinstance(each, Unresolved) for each in found.values()):
            raise ValueError(f"A new {relation.lookup.label.lower()} could not be created under this name.")
        stored = self.names_of([found[name] for name in missing])
        return found, list(stored.items())

    def unused(self, made: dict[Any, str]) -> list[tuple[Any, ...]]:
        """Of records made under these names, those still so named that nothing refers to. Locks them."""
        connection, shape, id_column = self._connection, self.relation.shape, self.relation.id
        ids = [(id,) for id in made]
        connection.execute(
            select(id_column).where(dialect.among(connection, [id_column], ids)).with_for_update()
        )
        free = {(id,) for id, name in self.names_of(made).items() if made[id] == name}
        for reference in references_to(connection, shape):
            free -= {id for id, _ in referrers(connection, reference, shape, [id_column], ids)}
        return [id for id in ids if id in free]

    def delete(self, ids: Sequence[tuple[Any, ...]]) -> None:
        chosen = dialect.among(self._connection, [self.relation.id], ids)
        self._connection.execute(self.relation.shape.table.delete().where(chosen))
