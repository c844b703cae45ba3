"""The records that a Lookup names: finding them, suggesting near ones, and creating missing ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import func

from importer.messages import Message, lowered
from importer.schema.context import Context
from importer.schema.matching import nearest
from importer.schema.relations import Relation
from importer.schema.scope import scope_for
from importer.store.backends.lists import Condition
from importer.store.backends.stored import plain
from importer.targets.bulk import BulkWriter
from importer.targets.codecs import Codec, codec_for
from importer.targets.faults import RowRefused
from importer.targets.model import ModelWriter
from importer.targets.reader import Reader, comparable, format_stored
from importer.targets.references import Referrers
from importer.targets.scoped import Scoped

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
        self._scoped = Scoped(
            relation.shape, scope_for(relation.scope, relation.shape, context), context.session
        )
        self._suggested: dict[str, str] = {}

    @cached_property
    def codec(self) -> Codec:
        return codec_for(self.relation.id.type, self._scoped.backend.dialect)

    def _read(self, conditions: Iterable[Condition], limit: int | None = None) -> list[tuple[Any, Any]]:
        """The id and name of each record."""
        reader = Reader(self._scoped.backend, [self.relation.id, self.relation.by])
        query = self._scoped.select(*reader.selected)
        if limit:
            query = query.order_by(self.relation.id).limit(limit)
        return [(plain(id), plain(name)) for id, name in reader.values(self._scoped.read(query, conditions))]

    def fold(self, value: Any) -> str:
        return self.relation.by_field.key_text(value).strip().lower()

    def find(self, names: Collection[str]) -> dict[str, Any]:
        """Each name's id, or an Unresolved. One query."""
        names = list(names)
        values = names if self.relation.by_field.is_text else self.relation.by_field.convert(names)[0]
        unholdable = self._scoped.backend.unholdable(self.relation.by)
        wanted = [each for each in values if each is not None and not (unholdable and unholdable(str(each)))]
        ids: dict[str, list[Any]] = {}
        for id, stored in dict(self._read(self._named(wanted))).items():
            ids.setdefault(self.fold(stored), []).append(id)
        found = {}
        for name, value in zip(names, values, strict=True):
            folded = name.lower() if value is None else self.fold(value)
            matches = ids.get(folded, [])
            found[name] = matches[0] if len(matches) == 1 else Unresolved(folded, name, tuple(matches))
        return found

    def _named(self, values: list[Any]) -> Iterator[Condition]:
        by, backend = self.relation.by, self._scoped.backend
        if not self.relation.by_field.is_text:
            yield from backend.matching([by], list(zip(values)))
            return
        yield from backend.matching([func.lower(by, type_=by.type)], [(value.lower(),) for value in values])
        if not "".join(values).isascii():
            yield backend.has_non_ascii(by)

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        """A record that the scope hides has no name here."""
        found = self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids))))
        return {id: format_stored(self.relation.by_field, name) for id, name in found}

    def display(self, values: Sequence[Any]) -> list[str]:
        """Ids, or lists of them, as a file would name them. One query."""
        lists = [
            value if isinstance(value, list) else [] if value is None else [plain(value)] for value in values
        ]
        names = self.names_of({id for ids in lists for id in ids if not isinstance(id, Unresolved)})
        join = f"{self.relation.lookup.separator} ".join
        return [
            join(id.name if isinstance(id, Unresolved) else names.get(id, "") for id in ids) for ids in lists
        ]

    @cached_property
    def known_names(self) -> list[str]:
        found = self._read([self.relation.by.is_not(None)], SUGGESTED_FROM)
        return [format_stored(self.relation.by_field, name) for _, name in found]

    def nearest(self, name: str) -> str:
        # A file of nothing but unknown names has the wrong column, and suggestions would only slow it.
        if name not in self._suggested and len(self._suggested) < SUGGESTIONS_A_JOB:
            self._suggested[name] = next(iter(nearest(name, self.known_names, 1)), "")
        return self._suggested.get(name, "")

    def create(self, names: Collection[str], use_orm: bool) -> tuple[dict[str, Any], list[tuple[Any, str]]]:
        """Each name's id, and the (id, name) of the records that had to be made."""
        relation, scoped, stamps = self.relation, self._scoped, self._scoped.scope.stamps
        scoped.backend.take_turn(relation.shape.table, alone=True)
        found = self.find(names)
        missing = [each.name for each in dict.fromkeys(found.values()) if isinstance(each, Unresolved)]
        if not missing:
            return found, []
        mapper = relation.shape.mapper if use_orm else None
        writer = (
            ModelWriter(scoped, mapper, relation.shape.primary_key) if mapper else BulkWriter(scoped, [], [])
        )
        tuples = [(*stamps.values(), value) for value in relation.by_field.convert(missing)[0]]
        writer.create([*stamps, relation.by], tuples, kept_blank=stamps)
        found = self.find(names)
        if any(isinstance(each, Unresolved) for each in found.values()):
            label = lowered(relation.lookup.label)
            raise RowRefused(Message("A new {label} could not be created under this name.", label=label))
        return found, list(self.names_of([found[name] for name in missing]).items())

    @cached_property
    def _referrers(self) -> Referrers:
        return Referrers(self._scoped, [self.relation.id], [self.relation.id])

    def unused(self, made: dict[Any, str]) -> list[tuple[Any, ...]]:
        """Of records made under these names, those still so named that nothing refers to. Locks them."""
        column, ids = self.relation.id, list(zip(made))
        self._scoped.read_among(self._scoped.select(column).with_for_update(), [column], ids)
        named = [(id,) for id, name in self.names_of(made).items() if made[id] == name]
        held = {hold.record for hold in self._referrers.holds(named)}
        return [id for id in named if comparable(id) not in held]

    def delete(self, ids: Sequence[tuple[Any, ...]]) -> None:
        with self._referrers.refusing_cascades(len(ids)):
            self._scoped.delete([self.relation.id], ids)
