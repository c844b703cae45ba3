"""Compare keys as they will be stored, and build the conditions that find them in a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, TypeDecorator, func

from importer.db.backends.catalog import is_text, lower_ascii
from importer.db.backends.facts import Comparison, IndexFacts
from importer.db.backends.lists import Condition
from importer.db.backends.stored_values import Stored, plain
from importer.fields import Field
from importer.lookups.declaration import Lookup
from importer.targets.numeric_codes import NUMBER_STARTS, NumericCodes, with_other_zeros
from importer.targets.scoped import Scoped
from importer.targets.spellings import Fold, Spellings, holds_text, normalize, normalize_all

Key = tuple[Any, ...]


def key_texts(
    fields: Sequence[Field], keys: Sequence[Key], folds: Sequence[Sequence[Fold]] | None = None
) -> list[str | None]:
    """Return one text for each key, equal exactly when the keys are. A wholly blank key gets None.

    `folds` lists, for each field, the functions that remove differences which do not count, such as case.
    Without it, as for a resource that has no table, text fields ignore spacing and Unicode form.
    """
    if folds is None:
        folds = [[normalize_all] if field.is_text else [] for field in fields]
    columns = [
        _folded(field, folds[position], list(map(itemgetter(position), keys)))
        for position, field in enumerate(fields)
    ]
    if len(columns) == 1 and all(columns[0]):
        return list(columns[0])
    if len(columns) == 1:
        return [None if value is None else text for (value,), text in zip(keys, columns[0], strict=True)]
    return [orjson.dumps(parts).decode() if any(parts) else None for parts in zip(*columns, strict=True)]


def _folded(field: Field, folds: Sequence[Fold], values: list[Any]) -> list[str]:
    texts = field._key_texts(values)
    for fold in folds:
        texts = fold(texts)
    return texts


def _lower_all(texts: list[str]) -> list[str]:
    return [text.lower() for text in texts]


class Keys:
    """Compares fields' values with some columns of a table, and finds the rows that hold them.

    Values are compared as the database compares them, which is what a foreign key needs.
    """

    def __init__(self, scoped: Scoped, fields: Sequence[Field], columns: Sequence[Column[Any]]) -> None:
        self._scoped = scoped
        self._fields = fields
        self._columns = columns
        self._comparisons = [scoped.backend.comparison(column) for column in columns]
        self._folds: list[list[Fold]] = [self._folds_of(comparison) for comparison in self._comparisons]
        self._round_trips = [round_trip(column, scoped.backend.dialect) for column in columns]

    def _folds_of(self, comparison: Comparison) -> list[Fold]:
        fold, session = comparison.fold, self._scoped.session
        return [lambda texts: fold(session.connection(), texts)] if fold else []

    def as_stored(self, keys: Sequence[Key]) -> Sequence[Key]:
        """Return a file's keys as they would be read back, once the columns' types have rewritten them."""
        if not any(self._round_trips):
            return keys
        return [
            tuple([read(part) if read else part for read, part in zip(self._round_trips, key, strict=True)])
            for key in keys
        ]

    def texts(self, keys: Sequence[Key]) -> list[str | None]:
        """Return `key_texts` for keys that come from a file."""
        return key_texts(self._fields, self.as_stored(keys), self._folds)

    def stored_texts(self, keys: Iterable[Sequence[Any]]) -> list[str | None]:
        """Return `key_texts` for keys that were read from the table."""
        stored = list(map(tuple, keys))
        if Stored in set(map(type, chain.from_iterable(stored))):
            stored = [tuple(map(plain, key)) for key in stored]
        return key_texts(self._fields, stored, self._folds)

    def conditions(self, keys: Sequence[Key]) -> Iterator[Condition]:
        """Yield conditions that together find these keys. Blank equals blank, and empty text is blank."""
        spellers = [self._speller(position, keys) for position in range(len(self._columns))]
        if any(spellers):
            keys = [
                spelt
                for key in keys
                for spelt in product(
                    *(spell(part) if spell else (part,) for spell, part in zip(spellers, key, strict=True))
                )
            ]
        probes = [comparison.probe for comparison in self._comparisons]
        takes_text = {
            id(probe) for probe, column in zip(probes, self._columns, strict=True) if is_text(column)
        }

        def is_blank(probe: ColumnElement[Any]) -> Condition:
            return probe.is_(None) | (probe == "") if id(probe) in takes_text else probe.is_(None)

        return self._scoped.backend.matching(
            probes, list(dict.fromkeys(keys)) if probes[1:] else keys, is_blank
        )

    def _speller(self, position: int, keys: Sequence[Key]) -> Callable[[Any], Iterable[Any]] | None:
        """Return a function from a key's part to the values to search for, or None if the part suffices."""
        if (spellings := self._comparisons[position].spellings) is None:
            return None
        return lambda value: (None,) if value is None else spellings(value)


class RecordKeys(Keys):
    """Compares a resource's own key, whose text matches whatever its spacing and Unicode form.

    Case is ignored too where the field ignores it, or where a unique index on lower(column) does.
    """

    def __init__(
        self,
        scoped: Scoped,
        fields: Sequence[Field],
        columns: Sequence[Column[Any]],
        indexes: Sequence[IndexFacts],
    ) -> None:
        super().__init__(scoped, fields, columns)
        self._spellings: dict[int, Spellings] = {}
        self._codes: dict[int, NumericCodes] = {}
        self._asked_in_lower_case: set[int] = set()
        self._lowered_by_index: set[int] = set()
        for position, (field, column) in enumerate(zip(fields, columns, strict=True)):
            # A lookup's value is the id of a record that has been found already.
            if holds_text(column, scoped.backend.dialect) and not isinstance(field, Lookup):
                self._match_text(position, [index for index in indexes if column.name in index.lowered])

    def _match_text(self, position: int, lowercase_indexes: Sequence[IndexFacts]) -> None:
        """Set up the loose matching of the text column at this position in the key."""
        field, column, folds = self._fields[position], self._columns[position], self._folds[position]
        ignores_case = field.ignores_case or any(index.unique for index in lowercase_indexes)
        if ignores_case and not any(len(set(fold(["É", "é"]))) == 1 for fold in folds):
            self._asked_in_lower_case.add(position)
            if lowercase_indexes:
                self._lowered_by_index.add(position)
                self._comparisons[position] = Comparison(func.lower(column, type_=column.type))
            if not field.ignores_case:
                folds.append(_lower_all)
        folds.insert(0, normalize_all)
        lowers = position in self._asked_in_lower_case
        self._spellings[position] = Spellings(
            self._scoped,
            column,
            partial(_folded, field, folds),
            lambda stored: stored != normalize(stored.lower() if lowers else stored),
            capitals=lowers and not lowercase_indexes,
        )
        self._codes[position] = NumericCodes(self._scoped, column)

    def _speller(self, position: int, keys: Sequence[Key]) -> Callable[[Any], Iterable[Any]] | None:
        if position not in self._spellings:
            return super()._speller(position, keys)
        originals = [
            value or ""
            for value in map(itemgetter(position), keys)
            if value is None or isinstance(value, str)
        ]
        asked = _lower_all(originals) if position in self._asked_in_lower_case else originals
        normal = normalize_all(asked)
        stored_spellings = self._spellings[position].of(normal)
        if normal == originals and not stored_spellings:
            return None
        if position in self._lowered_by_index:  # the database's lower() may know only ASCII
            stored_spellings = {
                text: [*map(str.lower, stored), *map(lower_ascii, stored)]
                for text, stored in stored_spellings.items()
            }
        spellings = {
            value: {lowered or None, text or None, *stored_spellings.get(text, ())}
            for value, lowered, text in zip(originals, asked, normal, strict=True)
        }
        return lambda value: {value, *spellings[value or ""]} if isinstance(value, str | None) else (value,)

    def has_irregular_spellings(self) -> bool:
        """Say whether `conditions` has stored spellings to ask for, besides the keys themselves."""
        return any(spellings.exist() for spellings in self._spellings.values())

    def exact_text(self, key: Sequence[Any], text: str) -> str:
        """Return a text that tells one stored key from the others that share its `stored_texts`."""
        parts = [str(plain(part)) for part in key]
        exact = parts[0] if len(parts) == 1 else orjson.dumps(parts).decode()
        return f"\t={exact}" if exact == text else exact

    def with_zeros(self, keys: Mapping[int, Key]) -> Iterator[tuple[int, Key]]:
        """Yield, by position, what these keys may have been before a program changed their zeros."""
        numeric = {
            position: key
            for part_index in self._codes
            for position, key in keys.items()
            if isinstance(part := key[part_index], str) and part[:1] in NUMBER_STARTS
        }
        columns = list(map(self._codes.get, range(len(self._columns))))
        for position, key in numeric.items():
            yield from ((position, guess) for guess in with_other_zeros(key, columns))


def round_trip(column: Column[Any], dialect: sa.Dialect) -> Callable[[Any], Any] | None:
    """Return a function that predicts how a value reads back after a host's column type has stored it.

    Returns None if the type changes nothing.
    """
    layers: list[TypeDecorator[Any]] = []
    kind = column.type
    while isinstance(kind, TypeDecorator):
        layers.append(kind)
        kind = kind.load_dialect_impl(dialect)
    writes = [layer.process_bind_param for layer in layers if _overrides(layer, "process_bind_param")]
    reads = [
        layer.process_result_value for layer in layers[::-1] if _overrides(layer, "process_result_value")
    ]
    if not (writes or reads):
        return None

    def read_back(value: Any) -> Any:
        stored = value
        try:
            for step in (*writes, *reads) if value is not None else ():
                stored = step(stored, dialect)
        except Exception:  # a host's type may refuse a value in any way, and the write will report that
            return value
        return stored

    return read_back


def _overrides(kind: TypeDecorator[Any], method: str) -> bool:
    return getattr(type(kind), method) is not getattr(TypeDecorator, method)
