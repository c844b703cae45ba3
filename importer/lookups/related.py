"""The records that a Lookup names: finding them, suggesting near ones, and creating missing ones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import orjson
from sqlalchemy import Column, ColumnElement, func

from importer.db.backends.catalog import lower_ascii
from importer.db.backends.lists import Columns, Condition
from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message, lowered
from importer.lookups.relations import Part, Relation
from importer.resources.context import Context
from importer.targets.bulk import BulkWriter
from importer.targets.codecs import Codec, codec_for
from importer.targets.errors import RowRefused
from importer.targets.keys import round_trip
from importer.targets.model import ModelWriter
from importer.targets.scoped import Reader, Scoped, comparable, format_stored
from importer.targets.soft_deletes import hidden_among
from importer.targets.spellings import Spellings, ZeroPadding, holds_text, is_spelled_as, normalize
from importer.text import nearest, tidy
from importer.undo.references import Referrers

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


def _tidied(name: Name) -> Name:
    return tidy(name) if isinstance(name, str) else tuple(map(tidy, name))


def _fold_all(texts: list[str]) -> list[str]:
    return [normalize(text).lower() for text in texts]


def _is_missed_by_lower(stored: str) -> bool:
    """Say whether `lower(column) = name` could miss the value. The database's lower() may know only ASCII."""
    return lower_ascii(stored) != normalize(stored).lower()


def _shown(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))


class Related:
    def __init__(self, relation: Relation, context: Context) -> None:
        self.relation = relation
        self._scoped = Scoped.declared(relation.shape, relation.scope, context)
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
        """Give a text that is equal for names in a file that differ only in case, spacing or Unicode form."""
        return self._fold_stored(self._as_stored(values))

    def fold_name(self, text: str) -> str:
        """Give `fold` for the cell of a lookup that has one column."""
        (value,) = self._sought(self.relation.parts[0], [text])
        return normalize(text).lower() if value is _NOWHERE else self.fold(value)

    def _fold_stored(self, values: Sequence[Any]) -> str:
        texts = [
            "" if value is None else normalize(part.typed.key_text(value)).lower()
            for part, value in zip(self.relation.parts, values, strict=True)
        ]
        return texts[0] if len(texts) == 1 else orjson.dumps(texts).decode()

    @cached_property
    def _round_trips(self) -> list[Callable[[Any], Any] | None]:
        return [round_trip(part.column, self._scoped.backend.dialect) for part in self.relation.parts]

    def _as_stored(self, values: Sequence[Any]) -> Sequence[Any]:
        if not any(self._round_trips):
            return values
        return [read(value) if read else value for read, value in zip(self._round_trips, values, strict=True)]

    def typed(self, names: Sequence[Name]) -> list[tuple[Any, ...]]:
        """As the columns would hold them. A part that its column cannot hold is None."""
        by_part = zip(self.relation.parts, zip(*map(_parts, names), strict=True), strict=False)
        return list(zip(*(part.typed.convert(texts)[0] for part, texts in by_part), strict=True))

    def find(self, names: Collection[Name]) -> dict[Name, Any]:
        """Give each name's id, or an Unresolved. Of several records, one that is spelled exactly so wins.

        The exact spellings are asked for first, since an index on the name can answer that.
        """
        names = list(names)
        values = [
            self._sought(part, [_parts(name)[at] for name in names])
            for at, part in enumerate(self.relation.parts)
        ]
        sought = dict(zip(names, zip(*values, strict=True), strict=True))
        wanted = {name: each for name, each in sought.items() if _NOWHERE not in each}
        folded = {name: self.fold(*values) for name, values in wanted.items()}
        found: dict[Name, Any] = {}
        candidates: dict[str, dict[Any, Sequence[Any]]] = {}
        for search in (self._spelled_so, self._named):
            if not (rest := [name for name in wanted if name not in found]):
                break
            for text, records in self._by_name(search([wanted[name] for name in rest])).items():
                candidates.setdefault(text, {}).update(records)
            for name in rest:
                if len(exact := self._exactly(wanted[name], candidates.get(folded[name], {}))) == 1:
                    found[name] = exact[0]
        for name in [name for name in names if name not in found]:
            matches = tuple(candidates.get(folded[name], ())) if name in wanted else ()
            text = folded[name] if name in wanted else normalize(_shown(_parts(name))).lower()
            found[name] = matches[0] if len(matches) == 1 else Unresolved(text, _tidied(name), matches)
        return found

    def _by_name(self, conditions: Iterable[Condition]) -> dict[str, dict[Any, Sequence[Any]]]:
        """Group the records by folded name, leaving out those that the host hides from its own queries."""
        records = self._read(conditions)
        hidden = hidden_among(self._scoped, [self.relation.id], list(zip(records)))
        grouped: dict[str, dict[Any, Sequence[Any]]] = {}
        for id, stored in records.items():
            if (id,) not in hidden:
                grouped.setdefault(self._fold_stored(stored), {})[id] = stored
        return grouped

    def _exactly(self, values: Sequence[Any], records: dict[Any, Sequence[Any]]) -> list[Any]:
        """Give the ids of those of the matching records that are spelled exactly as these values."""
        parts, given = self.relation.parts, self._as_stored(values) if records else ()
        return [
            id
            for id, stored in records.items()
            if all(
                not part.typed.is_text or is_spelled_as(theirs, ours, part.column)
                for part, theirs, ours in zip(parts, stored, given, strict=True)
            )
        ]

    @cached_property
    def _paddings(self) -> list[ZeroPadding]:
        return [ZeroPadding(self._scoped, part.column) for part in self.relation.parts]

    def find_with_zeros(self, names: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
        """Give the names that would match a record with leading zeros, each with that spelling."""
        guesses = {
            padded: name
            for name in names
            if any(map(str.isdigit, name))
            for padded in islice(
                product(*([text, *each.of(text)] for each, text in zip(self._paddings, name, strict=True))),
                1,
                None,
            )
        }
        found = self.find(guesses)
        return {
            name: padded
            for padded, name in guesses.items()
            if not isinstance(found[padded], Unresolved) or found[padded].candidates
        }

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

    @cached_property
    def _spellings(self) -> dict[int, Spellings]:
        return {
            at: Spellings(self._scoped, part.column, _fold_all, _is_missed_by_lower)
            for at, part in enumerate(self.relation.parts)
            if part.typed.is_text and holds_text(part.column, self._scoped.backend.dialect)
        }

    def _matching(self, probes: Columns, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        parts = self.relation.parts
        texts = {id(probe) for probe, each in zip(probes, parts, strict=True) if each.typed.is_text}
        return self._scoped.backend.matching(
            probes,
            list(dict.fromkeys(names)),
            lambda probe: probe.is_(None) | (probe == "") if id(probe) in texts else probe.is_(None),
        )

    @cached_property
    def _exact_probes(self) -> Columns:
        return [self._scoped.backend.comparison(part.column).probe for part in self.relation.parts]

    def _spelled_so(self, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        return self._matching(self._exact_probes, names)

    def _named(self, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        """Choose the records that have these names in any case, spacing or Unicode form."""
        asked = [[[value] for value in name] for name in names]
        for at, part in enumerate(self.relation.parts):
            if not part.typed.is_text:
                continue
            texts = _fold_all([name[at] or "" for name in names])
            others = self._spellings[at].of(texts) if at in self._spellings else {}
            for values, text in zip(asked, texts, strict=True):
                stored = others.get(text, ())
                values[at] = list({text or None, *map(str.lower, stored), *map(lower_ascii, stored)})
        yield from self._matching(self._probes, [each for values in asked for each in product(*values)])
        if any(self._round_trips):  # a type that changes case would undo the lowering
            tidy_names = [tuple([normalize(v) if isinstance(v, str) else v for v in name]) for name in names]
            yield from self._spelled_so(tidy_names)

    def _texts(self, found: dict[Any, Sequence[Any]]) -> dict[Any, tuple[str, ...]]:
        typed = [part.typed for part in self.relation.parts]
        return {id: tuple(map(format_stored, typed, values)) for id, values in found.items()}

    def parts_of(self, ids: Collection[Any]) -> dict[Any, tuple[str, ...]]:
        """The cells that would name each record. One that the scope hides has none."""
        return self._texts(self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids)))))

    def folded_names(self, ids: Collection[Any]) -> dict[Any, str]:
        """Give what each record's Unresolved would be, if the record were not there.

        Records whose names differ only in spelling are told apart by their ids.
        """
        found = self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids))))
        namesakes = self._by_name(self._named(list(map(tuple, found.values())))) if found else {}
        folded = {id: self._fold_stored(values) for id, values in found.items()}
        return {
            id: f"{name}\t{id}" if len(namesakes.get(name, ())) > 1 else name for id, name in folded.items()
        }

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        return {id: _shown(parts) for id, parts in self.parts_of(ids).items()}

    def display(self, values: Sequence[Any]) -> list[str]:
        """Ids, or lists of them, as a file would name them. One query."""
        lists = [
            value if isinstance(value, list) else [] if value is None else [plain(value)] for value in values
        ]
        names = self.names_of({id for ids in lists for id in ids if not isinstance(id, Unresolved)})
        cell = self.relation.lookup.format
        return [
            cell([id.name if isinstance(id, Unresolved) else names.get(id, "") for id in ids])
            for ids in lists
        ]

    @cached_property
    def _known(self) -> dict[str, tuple[str, ...]]:
        found = self._texts(self._read([self.relation.by.is_not(None)], SUGGESTED_FROM))
        hidden = hidden_among(self._scoped, [self.relation.id], list(zip(found)))
        return {_shown(parts): parts for id, parts in found.items() if (id,) not in hidden}

    def nearest_parts(self, name: str) -> tuple[str, ...]:
        # A file of nothing but unknown names has the wrong column, and suggestions would only slow it.
        if name not in self._suggested and len(self._suggested) < SUGGESTIONS_A_JOB:
            self._suggested[name] = next((self._known[each] for each in nearest(name, self._known, 1)), ())
        return self._suggested.get(name, ())

    def nearest(self, name: str) -> str:
        return _shown(self.nearest_parts(name))

    def find_newest(self, names: Collection[Name]) -> dict[Name, Any]:
        """Do as `find` does, for names whose records may have been created while this job ran."""
        for spellings in self._spellings.values():
            spellings.expire()
        return self.find(names)

    def find_again(self, missing: Collection[Unresolved]) -> dict[Unresolved, Any]:
        """No other import can make one of them from now until the transaction ends."""
        self._scoped.backend.lock_table(self.relation.shape.table, alone=True)
        found = self.find_newest([each.given for each in missing])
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
        mapper = relation.shape.mapper if use_orm or len(relation.shape.tables) > 1 else None
        writer = (
            ModelWriter(scoped, mapper, relation.shape.primary_key) if mapper else BulkWriter(scoped, [], [])
        )
        columns = [*stamps, *(part.column for part in relation.parts)]
        tuples = [(*stamps.values(), *values) for values in self.typed([each.given for each in missing])]
        writer.create(columns, tuples, kept_blank=columns)
        made = self.find_newest([each.given for each in missing])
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
            scoped, shape = self._scoped, self.relation.shape
            if shape.mapper is None or len(shape.tables) == 1:
                scoped.delete([self.relation.id], ids)
                return
            # With joined inheritance a record is a row in each of several tables, which the ORM knows.
            found = scoped.read_among(scoped.select(*shape.primary_key), [self.relation.id], ids)
            ModelWriter(scoped, shape.mapper, shape.primary_key).delete(list(map(tuple, found)))
