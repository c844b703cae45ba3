"""The records that a Lookup names: finding them, suggesting near ones, and creating missing ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import orjson
from sqlalchemy import Column, ColumnElement, func

from importer.messages import Message, lowered
from importer.schema.context import Context
from importer.schema.relations import Part, Relation
from importer.schema.scope import scope_for
from importer.schema.similarity import nearest
from importer.store.backends.lists import Columns, Condition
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
_NOWHERE = object()  # in place of a part that no record can have


Name = str | tuple[str, ...]  # the texts of a lookup's cells. With several, a blank one is "".


class Unresolved:
    """A name that matches no record, or several. Those that would name one record are equal."""

    __slots__ = ("candidates", "folded", "given")

    def __init__(self, folded: str, given: Name, candidates: tuple[Any, ...] = ()) -> None:
        self.folded, self.given, self.candidates = folded, given, candidates

    def __eq__(self, other: object) -> bool:
        return type(other) is Unresolved and other.folded == self.folded

    def __hash__(self) -> int:
        return hash(self.folded)

    def __str__(self) -> str:
        return f"new {self.folded}"

    @property
    def parts(self) -> tuple[str, ...]:
        return _parts(self.given)

    @property
    def name(self) -> str:
        return _shown(self.parts)


def _parts(name: Name) -> tuple[str, ...]:
    return (name,) if isinstance(name, str) else name


def _shown(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))


class Related:
    def __init__(self, relation: Relation, context: Context) -> None:
        self.relation = relation
        self._scoped = Scoped(
            relation.shape, scope_for(relation.scope, relation.shape, context), context.session
        )
        self._suggested: dict[str, tuple[str, ...]] = {}

    @cached_property
    def codec(self) -> Codec:
        return codec_for(self.relation.id.type, self._scoped.backend.dialect)

    def _read(self, conditions: Iterable[Condition], limit: int | None = None) -> dict[Any, Sequence[Any]]:
        """The parts of each record's name, by its id."""
        reader = Reader(
            self._scoped.backend, [self.relation.id, *(each.column for each in self.relation.parts)]
        )
        query = self._scoped.select(*reader.selected)
        if limit:
            query = query.order_by(self.relation.id).limit(limit)
        found = reader.values(self._scoped.read(query, conditions))
        return {plain(row[0]): tuple(map(plain, row[1:])) for row in found}

    def fold(self, *values: Any) -> str:
        """Text that is equal for the names of one record."""
        texts = [
            "" if value is None else part.typed.key_text(value).strip().lower()
            for part, value in zip(self.relation.parts, values, strict=True)
        ]
        return texts[0] if len(texts) == 1 else orjson.dumps(texts).decode()

    def typed(self, names: Sequence[Name]) -> list[tuple[Any, ...]]:
        """As the columns would hold them. A part that its column cannot hold is None."""
        by_part = zip(self.relation.parts, zip(*map(_parts, names), strict=True), strict=False)
        return list(zip(*(part.typed.convert(texts)[0] for part, texts in by_part), strict=True))

    def find(self, names: Collection[Name]) -> dict[Name, Any]:
        """Each name's id, or an Unresolved. One query."""
        names = list(names)
        values = [
            self._sought(part, [_parts(name)[at] for name in names])
            for at, part in enumerate(self.relation.parts)
        ]
        sought = dict(zip(names, zip(*values, strict=True), strict=True))
        wanted = {name: each for name, each in sought.items() if _NOWHERE not in each}
        ids: dict[str, list[Any]] = {}
        for id, stored in self._read(self._named(list(wanted.values()))).items():
            ids.setdefault(self.fold(*stored), []).append(id)
        found = {}
        for name in names:
            folded = self.fold(*wanted[name]) if name in wanted else _shown(_parts(name)).lower()
            matches = ids.get(folded, []) if name in wanted else []
            found[name] = matches[0] if len(matches) == 1 else Unresolved(folded, name, tuple(matches))
        return found

    def _sought(self, part: Part, texts: list[str]) -> list[Any]:
        values = texts if part.typed.is_text else part.typed.convert(texts)[0]
        unholdable = self._scoped.backend.unholdable(part.column)
        return [
            None
            if not text
            else _NOWHERE
            if value is None or (unholdable and unholdable(str(value)))
            else value
            for text, value in zip(texts, values, strict=True)
        ]

    @cached_property
    def _probes(self) -> Columns:
        """What to compare with each part in lower case."""
        return [
            self._in_any_case(each.column) if each.typed.is_text else each.column
            for each in self.relation.parts
        ]

    def _in_any_case(self, column: Column[Any]) -> ColumnElement[Any]:
        """One that ignores case by itself keeps the use of its index."""
        backend = self._scoped.backend
        probe, _, fold = backend.comparison(column)
        if fold and len(set(fold(backend.connection, [ascii_lowercase, ascii_uppercase]))) == 1:
            return probe
        return func.lower(column, type_=column.type)

    def _named(self, names: list[tuple[Any, ...]]) -> Iterator[Condition]:
        parts, backend = self.relation.parts, self._scoped.backend
        probes = self._probes
        texts = {id(probe) for probe, each in zip(probes, parts, strict=True) if each.typed.is_text}
        lowered = [
            tuple(
                [
                    value and value.lower() if each.typed.is_text else value
                    for each, value in zip(parts, name, strict=True)
                ]
            )
            for name in names
        ]
        yield from backend.matching(
            probes,
            lowered,
            lambda probe: probe.is_(None) | (probe == "") if id(probe) in texts else probe.is_(None),
        )
        for at, each in enumerate(parts):
            if each.typed.is_text and not "".join([name[at] or "" for name in names]).isascii():
                yield backend.has_non_ascii(each.column)

    def _texts(self, found: dict[Any, Sequence[Any]]) -> dict[Any, tuple[str, ...]]:
        typed = [part.typed for part in self.relation.parts]
        return {id: tuple(map(format_stored, typed, values)) for id, values in found.items()}

    def parts_of(self, ids: Collection[Any]) -> dict[Any, tuple[str, ...]]:
        """The cells that would name each record. One that the scope hides has none."""
        return self._texts(self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids)))))

    def folded_names(self, ids: Collection[Any]) -> dict[Any, str]:
        """What each record's Unresolved would be, if the record were not there."""
        found = self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids))))
        return {id: self.fold(*values) for id, values in found.items()}

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        return {id: _shown(parts) for id, parts in self.parts_of(ids).items()}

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
    def _known(self) -> dict[str, tuple[str, ...]]:
        found = self._texts(self._read([self.relation.by.is_not(None)], SUGGESTED_FROM))
        return {_shown(parts): parts for parts in found.values()}

    def nearest_parts(self, name: str) -> tuple[str, ...]:
        # A file of nothing but unknown names has the wrong column, and suggestions would only slow it.
        if name not in self._suggested and len(self._suggested) < SUGGESTIONS_A_JOB:
            self._suggested[name] = next((self._known[each] for each in nearest(name, self._known, 1)), ())
        return self._suggested.get(name, ())

    def nearest(self, name: str) -> str:
        return _shown(self.nearest_parts(name))

    def find_again(self, missing: Collection[Unresolved]) -> dict[Unresolved, Any]:
        """No other import can make one of them from now until the transaction ends."""
        self._scoped.backend.take_turn(self.relation.shape.table, alone=True)
        found = self.find([each.given for each in missing])
        return {each: found[each.given] for each in missing}

    def create(
        self, wanted: Collection[Unresolved], use_orm: bool
    ) -> tuple[dict[Unresolved, Any], list[tuple[Any, str]]]:
        """Each one's id, and the (id, name) of the records that had to be made."""
        relation, scoped, stamps = self.relation, self._scoped, self._scoped.scope.stamps
        found = self.find_again(wanted)
        missing = [each for each, id in found.items() if isinstance(id, Unresolved)]
        if not missing:
            return found, []
        mapper = relation.shape.mapper if use_orm else None
        writer = (
            ModelWriter(scoped, mapper, relation.shape.primary_key) if mapper else BulkWriter(scoped, [], [])
        )
        columns = [*stamps, *(part.column for part in relation.parts)]
        tuples = [(*stamps.values(), *values) for values in self.typed([each.given for each in missing])]
        writer.create(columns, tuples, kept_blank=columns)
        made = self.find([each.given for each in missing])
        if any(isinstance(each, Unresolved) for each in made.values()):
            label = lowered(relation.lookup.label)
            raise RowRefused(Message("A new {label} could not be created under this name.", label=label))
        return found | {each: made[each.given] for each in missing}, list(
            self.names_of(made.values()).items()
        )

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
