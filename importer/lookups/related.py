"""Find the records that a Lookup names, suggest near matches, and create missing records.

A record's name has one *part* for each of the lookup's `by` columns. A *folded* name ignores case, spacing
and Unicode form.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import orjson
from sqlalchemy import Column, ColumnElement, func

from importer.db.backends.catalog import lower_ascii
from importer.db.backends.lists import Columns, Condition
from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message, lowered
from importer.lookups.relations import LookupColumn, Relation
from importer.resources.context import Context
from importer.targets.bulk import BulkWriter
from importer.targets.codecs import Codec, codec_for
from importer.targets.errors import RowRefused
from importer.targets.keys import round_trip
from importer.targets.model import ModelWriter
from importer.targets.numeric_codes import NumericCodes, with_other_zeros
from importer.targets.scoped import Reader, Scoped, comparable, format_stored
from importer.targets.soft_deletes import hidden_among
from importer.targets.spellings import Spellings, holds_text, is_spelled_as, normalize
from importer.text import closest_spellings, tidy
from importer.undo.references import Referrers

_MAX_RECORDS_TO_SUGGEST_FROM = 5000
MAX_SUGGESTIONS_PER_JOB = 200
_IMPOSSIBLE = object()  # in place of a part that no record can have


Name = str | tuple[str, ...]  # the texts of a lookup's cells. Among several, a blank cell is "".


class Unresolved:
    """A name that matches no record, or several. Two names are equal if they would name the same record.

    `given` is the name as the file has it, and `candidates` are the ids of the records that it matches.
    `is_in_earlier_part` says that it names a row of an earlier part of a bundle, and so is not unknown.
    """

    __slots__ = ("candidates", "folded", "given", "is_in_earlier_part")

    def __init__(self, folded: str, given: Name, candidates: tuple[Any, ...] = ()) -> None:
        self.folded, self.given, self.candidates = folded, given, candidates
        self.is_in_earlier_part = False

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
        return _join_parts(self.parts)


def as_list(value: Any) -> list[Any]:
    """List the ids, or the unresolved names, in a lookup's value."""
    return value if isinstance(value, list) else [] if value is None else [plain(value)]


def _parts(name: Name) -> tuple[str, ...]:
    return (name,) if isinstance(name, str) else name


def _tidied(name: Name) -> Name:
    return tidy(name) if isinstance(name, str) else tuple(map(tidy, name))


def _fold_all(texts: list[str]) -> list[str]:
    return [normalize(text).lower() for text in texts]


def _is_missed_by_lower(stored: str) -> bool:
    """Say whether `lower(column) = name` could miss the value. The database's lower() may know only ASCII."""
    return lower_ascii(stored) != normalize(stored).lower()


def _join_parts(parts: Iterable[str]) -> str:
    return ", ".join(filter(None, parts))


class RelatedRecords:
    """The records of one lookup's table, within the lookup's scope."""

    def __init__(self, relation: Relation, context: Context) -> None:
        self.relation = relation
        self._scoped = Scoped.declared(relation.shape, relation.scope, context)
        self._suggested: dict[str, tuple[str, ...]] = {}

    @cached_property
    def codec(self) -> Codec:
        return codec_for(self.relation.id.type, self._scoped.backend.dialect)

    def _read(self, conditions: Iterable[Condition], limit: int | None = None) -> dict[Any, Sequence[Any]]:
        """Read the parts of each matching record's name, by the record's id."""
        reader = Reader(
            self._scoped.backend, [self.relation.id, *(part.column for part in self.relation.parts)]
        )
        query = self._scoped.select(*reader.selected)
        if limit:
            query = query.order_by(self.relation.id).limit(limit)
        rows = reader.values(self._scoped.read(query, conditions))
        return {plain(row[0]): tuple(map(plain, row[1:])) for row in rows}

    def fold(self, *values: Any) -> str:
        """Return a text that is equal for names that differ only in case, spacing or Unicode form."""
        return self._fold_stored(self._as_stored(values))

    def fold_name(self, text: str) -> str:
        """Return `fold` for the cell of a lookup that has one column."""
        (value,) = self._search_values(self.relation.parts[0], [text])
        return normalize(text).lower() if value is _IMPOSSIBLE else self.fold(value)

    def _fold_stored(self, values: Sequence[Any]) -> str:
        texts = [
            "" if value is None else normalize(part.field.key_text(value)).lower()
            for part, value in zip(self.relation.parts, values, strict=True)
        ]
        return texts[0] if len(texts) == 1 else orjson.dumps(texts).decode()

    @cached_property
    def _round_trips(self) -> list[Callable[[Any], Any] | None]:
        return [round_trip(part.column, self._scoped.backend.dialect) for part in self.relation.parts]

    def _as_stored(self, values: Sequence[Any]) -> Sequence[Any]:
        """Return the values as they would be read back, since a column's type may change them."""
        if not any(self._round_trips):
            return values
        return [read(value) if read else value for read, value in zip(self._round_trips, values, strict=True)]

    def convert_names(self, names: Sequence[Name]) -> list[tuple[Any, ...]]:
        """Convert names to the values that their columns would hold. A part that does not convert is None."""
        by_part = zip(self.relation.parts, zip(*map(_parts, names), strict=True), strict=False)
        return list(zip(*(part.field.convert(texts)[0] for part, texts in by_part), strict=True))

    def find(self, names: Collection[Name]) -> dict[Name, Any]:
        """Return each name's id, or an Unresolved. Of several records, the exactly spelled record wins.

        The exact spellings are queried first, since an index on the name can answer that.
        """
        names = list(names)
        values = [
            self._search_values(part, [_parts(name)[index] for name in names])
            for index, part in enumerate(self.relation.parts)
        ]
        sought = dict(zip(names, zip(*values, strict=True), strict=True))
        wanted = {name: parts for name, parts in sought.items() if _IMPOSSIBLE not in parts}
        folded = {name: self.fold(*values) for name, values in wanted.items()}
        ids: dict[Name, Any] = {}
        candidates: dict[str, dict[Any, Sequence[Any]]] = {}
        for search in (self._exact_conditions, self._folded_conditions):
            if not (remaining := [name for name in wanted if name not in ids]):
                break
            for text, records in self._read_by_folded_name(
                search([wanted[name] for name in remaining])
            ).items():
                candidates.setdefault(text, {}).update(records)
            for name in remaining:
                if (
                    len(exact := self._ids_spelled_exactly(wanted[name], candidates.get(folded[name], {})))
                    == 1
                ):
                    ids[name] = exact[0]
        for name in [name for name in names if name not in ids]:
            matches = tuple(candidates.get(folded[name], ())) if name in wanted else ()
            text = folded[name] if name in wanted else normalize(_join_parts(_parts(name))).lower()
            ids[name] = matches[0] if len(matches) == 1 else Unresolved(text, _tidied(name), matches)
        return ids

    def _read_by_folded_name(self, conditions: Iterable[Condition]) -> dict[str, dict[Any, Sequence[Any]]]:
        """Group the matching records by folded name, except any that the host hides from its own queries."""
        records = self._read(conditions)
        hidden = hidden_among(self._scoped, [self.relation.id], list(zip(records)))
        grouped: dict[str, dict[Any, Sequence[Any]]] = {}
        for id, stored in records.items():
            if (id,) not in hidden:
                grouped.setdefault(self._fold_stored(stored), {})[id] = stored
        return grouped

    def _ids_spelled_exactly(self, values: Sequence[Any], records: dict[Any, Sequence[Any]]) -> list[Any]:
        """Return the ids of the records that are spelled exactly as these values."""
        parts, expected = self.relation.parts, self._as_stored(values) if records else ()
        return [
            id
            for id, stored in records.items()
            if all(
                not part.field.is_text or is_spelled_as(theirs, ours, part.column)
                for part, theirs, ours in zip(parts, stored, expected, strict=True)
            )
        ]

    @cached_property
    def _codes(self) -> list[NumericCodes]:
        return [NumericCodes(self._scoped, part.column) for part in self.relation.parts]

    def find_with_zeros(self, names: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
        """Return the names that would match a record if they had other zeros, each with that spelling."""
        guesses = {guess: name for name in names for guess in with_other_zeros(name, self._codes)}
        ids = self.find(guesses)
        return {
            name: guess
            for guess, name in guesses.items()
            if not isinstance(ids[guess], Unresolved) or ids[guess].candidates
        }

    def _search_values(self, part: LookupColumn, texts: list[str]) -> list[Any]:
        """Convert texts to search values: None for a blank, `_IMPOSSIBLE` if the column cannot hold it."""
        values = texts if part.field.is_text else part.field.convert(texts)[0]
        unholdable = self._scoped.backend.unstorable_text_test(part.column)

        def is_impossible(value: Any) -> bool:
            return value is None or bool(unholdable and unholdable(str(value)))

        return [
            (_IMPOSSIBLE if is_impossible(value) else value) if text else None
            for text, value in zip(texts, values, strict=True)
        ]

    @cached_property
    def _case_blind_probes(self) -> Columns:
        """Return the SQL expression to compare with each lower-cased part of a name."""
        return [
            self._case_blind_probe(part.column) if part.field.is_text else part.column
            for part in self.relation.parts
        ]

    def _case_blind_probe(self, column: Column[Any]) -> ColumnElement[Any]:
        """Return `lower(column)`, unless the column ignores case by itself and so can still use its index."""
        backend = self._scoped.backend
        probe, _, fold = backend.comparison(column)
        if fold and len(set(fold(backend.connection, [ascii_lowercase, ascii_uppercase]))) == 1:
            return probe
        return func.lower(column, type_=column.type)

    @cached_property
    def _spellings(self) -> dict[int, Spellings]:
        """Return, by the part's index, the finder of stored spellings that the database's lower() misses."""
        return {
            index: Spellings(self._scoped, part.column, _fold_all, _is_missed_by_lower)
            for index, part in enumerate(self.relation.parts)
            if part.field.is_text and holds_text(part.column, self._scoped.backend.dialect)
        }

    def _matching(self, probes: Columns, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        """Return the conditions that match these names. A blank text part matches both NULL and ''."""
        parts = self.relation.parts
        texts = {id(probe) for probe, part in zip(probes, parts, strict=True) if part.field.is_text}
        return self._scoped.backend.matching(
            probes,
            list(dict.fromkeys(names)),
            lambda probe: probe.is_(None) | (probe == "") if id(probe) in texts else probe.is_(None),
        )

    @cached_property
    def _exact_probes(self) -> Columns:
        return [self._scoped.backend.comparison(part.column).probe for part in self.relation.parts]

    def _exact_conditions(self, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        return self._matching(self._exact_probes, names)

    def _folded_conditions(self, names: Sequence[tuple[Any, ...]]) -> Iterator[Condition]:
        """Yield the conditions that find these names in any case, spacing or Unicode form."""
        asked = [[[value] for value in name] for name in names]
        for index, part in enumerate(self.relation.parts):
            if not part.field.is_text:
                continue
            texts = _fold_all([name[index] or "" for name in names])
            others = self._spellings[index].of(texts) if index in self._spellings else {}
            for values, text in zip(asked, texts, strict=True):
                stored = others.get(text, ())
                values[index] = list({text or None, *map(str.lower, stored), *map(lower_ascii, stored)})
        yield from self._matching(
            self._case_blind_probes, [combination for values in asked for combination in product(*values)]
        )
        if any(self._round_trips):  # a type that changes case would undo the lowering
            tidy_names = [
                tuple([normalize(part) if isinstance(part, str) else part for part in name]) for name in names
            ]
            yield from self._exact_conditions(tidy_names)

    def _texts(self, records: dict[Any, Sequence[Any]]) -> dict[Any, tuple[str, ...]]:
        fields = [part.field for part in self.relation.parts]
        return {id: tuple(map(format_stored, fields, values)) for id, values in records.items()}

    def parts_of(self, ids: Collection[Any]) -> dict[Any, tuple[str, ...]]:
        """Return the cells that would name each record. A record outside the scope is left out."""
        return self._texts(self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids)))))

    def ids_among(self, ids: Collection[Any]) -> Collection[Any]:
        """Return those of the ids whose records are in the lookup's scope."""
        return self.parts_of(ids)

    def folded_names(self, ids: Collection[Any]) -> dict[Any, str]:
        """Return the folded name that an Unresolved would have for each record, if the record were not there.

        Records whose names differ only in spelling are told apart by their ids.
        """
        records = self._read(self._scoped.backend.matching([self.relation.id], list(zip(ids))))
        namesakes = (
            self._read_by_folded_name(self._folded_conditions(list(map(tuple, records.values()))))
            if records
            else {}
        )
        folded = {id: self._fold_stored(values) for id, values in records.items()}
        return {
            id: f"{name}\t{id}" if len(namesakes.get(name, ())) > 1 else name for id, name in folded.items()
        }

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        return {id: _join_parts(parts) for id, parts in self.parts_of(ids).items()}

    def display(self, values: Sequence[Any]) -> list[str]:
        """Format ids, or lists of ids, as a file would name them. It takes one query."""
        lists = list(map(as_list, values))
        names = self.names_of({id for ids in lists for id in ids if not isinstance(id, Unresolved)})
        format_cell = self.relation.lookup.format
        return [
            format_cell([id.name if isinstance(id, Unresolved) else names.get(id, "") for id in ids])
            for ids in lists
        ]

    @cached_property
    def _suggestion_candidates(self) -> dict[str, tuple[str, ...]]:
        records = self._texts(self._read([self.relation.by.is_not(None)], _MAX_RECORDS_TO_SUGGEST_FROM))
        hidden = hidden_among(self._scoped, [self.relation.id], list(zip(records)))
        return {_join_parts(parts): parts for id, parts in records.items() if (id,) not in hidden}

    def nearest_parts(self, name: str) -> tuple[str, ...]:
        """Return the parts of the existing name that is most like this name, or () if none is close."""
        # A file of nothing but unknown names has the wrong column, and suggestions would only slow it.
        if name not in self._suggested and len(self._suggested) < MAX_SUGGESTIONS_PER_JOB:
            self._suggested[name] = next(
                (
                    self._suggestion_candidates[match]
                    for match in closest_spellings(name, self._suggestion_candidates, 1)
                ),
                (),
            )
        return self._suggested.get(name, ())

    def nearest(self, name: str) -> str:
        return _join_parts(self.nearest_parts(name))

    def find_newest(self, names: Collection[Name]) -> dict[Name, Any]:
        """Do as `find` does, for names whose records may have been created while this job ran."""
        for spellings in self._spellings.values():
            spellings.expire()
        return self.find(names)

    def lock_and_find(self, missing: Collection[Unresolved]) -> dict[Unresolved, Any]:
        """Lock the table and look for missing names again.

        No other import can then create one of these records until the transaction ends.
        """
        self._scoped.backend.lock_table(self.relation.shape.table, exclusive=True)
        ids = self.find_newest([unresolved.given for unresolved in missing])
        return {unresolved: ids[unresolved.given] for unresolved in missing}

    def create(
        self, wanted: Collection[Unresolved], use_orm: bool
    ) -> tuple[dict[Unresolved, Any], list[tuple[Any, str]]]:
        """Create the records that are still missing.

        Return each name's id, and the (id, name) of each record that had to be created.
        """
        relation, scoped, stamps = self.relation, self._scoped, self._scoped.scope.stamps
        ids = self.lock_and_find(wanted)
        missing = [unresolved for unresolved, id in ids.items() if isinstance(id, Unresolved)]
        if not missing:
            return ids, []
        mapper = relation.shape.mapper if use_orm or len(relation.shape.tables) > 1 else None
        writer = (
            ModelWriter(scoped, mapper, relation.shape.primary_key) if mapper else BulkWriter(scoped, [], [])
        )
        columns = [*stamps, *(part.column for part in relation.parts)]
        tuples = [
            (*stamps.values(), *values)
            for values in self.convert_names([unresolved.given for unresolved in missing])
        ]
        writer.create(columns, tuples, kept_blank=columns)
        created = self.find_newest([unresolved.given for unresolved in missing])
        if any(isinstance(unresolved, Unresolved) for unresolved in created.values()):
            label = lowered(relation.lookup.label)
            raise RowRefused(Message("A new {label} could not be created under this name.", label=label))
        ids |= {unresolved: created[unresolved.given] for unresolved in missing}
        return ids, list(self.names_of(created.values()).items())

    @cached_property
    def _referrers(self) -> Referrers:
        return Referrers(self._scoped, [self.relation.id], [self.relation.id])

    def lock_unused(self, created: dict[Any, str]) -> list[tuple[Any, ...]]:
        """Lock these created records, and return the ids of those that are safe to delete.

        `created` gives the name that each record was created with. A record is safe to delete if it still has
        that name and nothing refers to it.
        """
        column, ids = self.relation.id, list(zip(created))
        self._scoped.read_among(self._scoped.select(column).with_for_update(), [column], ids)
        unrenamed = [(id,) for id, name in self.names_of(created).items() if created[id] == name]
        referred_to = {hold.record for hold in self._referrers.incoming_references(unrenamed)}
        return [id for id in unrenamed if comparable(id) not in referred_to]

    def delete(self, ids: Sequence[tuple[Any, ...]]) -> None:
        with self._referrers.refusing_cascades(len(ids)):
            scoped, shape = self._scoped, self.relation.shape
            if shape.mapper is None or len(shape.tables) == 1:
                scoped.delete([self.relation.id], ids)
                return
            # With joined inheritance a record is a row in each of several tables, which the ORM knows.
            primary_keys = scoped.read_among(scoped.select(*shape.primary_key), [self.relation.id], ids)
            ModelWriter(scoped, shape.mapper, shape.primary_key).delete(list(map(tuple, primary_keys)))
