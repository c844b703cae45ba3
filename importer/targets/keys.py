"""Telling keys apart as the database does, and asking it for them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from operator import itemgetter
from typing import Any

import orjson
from sqlalchemy import Column, ColumnElement

from importer.schema.fields import Field
from importer.store.backends.catalog import is_text
from importer.store.backends.facts import Comparison, IndexFacts
from importer.store.backends.lists import Condition
from importer.store.backends.stored import Stored, plain
from importer.targets.scoped import Scoped
from importer.targets.spellings import Spellings

Key = tuple[Any, ...]
Fold = Callable[[list[str]], list[str]]


def key_texts(
    fields: Sequence[Field], keys: Sequence[Key], folds: Sequence[Sequence[Fold]] = ()
) -> list[str | None]:
    """One text for each key, equal exactly when the keys are. A wholly blank key has none."""
    columns = []
    for at, field in enumerate(fields):
        texts = field._key_texts(list(map(itemgetter(at), keys)))
        for fold in folds[at] if folds else ():
            texts = fold(texts)
        columns.append(texts)
    if len(columns) == 1 and all(columns[0]):
        return list(columns[0])
    if len(columns) == 1:
        return [None if value is None else text for (value,), text in zip(keys, columns[0], strict=True)]
    return [orjson.dumps(each).decode() if any(each) else None for each in zip(*columns, strict=True)]


class Keys:
    """Some columns of a table, and the fields whose values are looked for in them."""

    def __init__(self, scoped: Scoped, fields: Sequence[Field], columns: Sequence[Column[Any]]) -> None:
        self._scoped = scoped
        self._fields = fields
        self._columns = columns
        self._comparisons = [scoped.backend.comparison(column) for column in columns]
        self._folds: list[list[Fold]] = [self._folds_of(each) for each in self._comparisons]
        self._spellings: dict[int, Spellings] = {}

    def _folds_of(self, comparison: Comparison) -> list[Fold]:
        fold, session = comparison.fold, self._scoped.session
        return [lambda texts: fold(session.connection(), texts)] if fold else []

    def ignore_case_as_declared(self, indexes: Sequence[IndexFacts]) -> None:
        """Where a field ignores case, or a unique index on lower(column) does, and the column does not."""
        for at, (field, column) in enumerate(zip(self._fields, self._columns, strict=True)):
            lowering = [index for index in indexes if column.name in index.lowered]
            if not (field.ignores_case or any(index.unique for index in lowering)):
                continue
            if any(len(set(fold(["É", "é"]))) == 1 for fold in self._folds[at]):
                continue
            self._spellings[at] = spellings = Spellings(self._scoped, column, bool(lowering))
            if lowering:
                self._comparisons[at] = Comparison(spellings.lowered)
            if not field.ignores_case:
                self._folds[at].append(lambda texts: [text.lower() for text in texts])

    def texts(self, keys: Sequence[Key]) -> list[str | None]:
        return key_texts(self._fields, keys, self._folds)

    def stored_texts(self, keys: Iterable[Sequence[Any]]) -> list[str | None]:
        found = list(map(tuple, keys))
        has_stored = Stored in set(map(type, chain.from_iterable(found)))
        return self.texts([tuple(map(plain, key)) for key in found] if has_stored else found)

    def conditions(self, keys: Sequence[Key]) -> Iterator[Condition]:
        """Blank equals blank here, and empty text is blank."""
        spellers = [self._speller(at, keys) for at in range(len(self._columns))]
        if any(spellers):
            keys = [
                spelt
                for key in keys
                for spelt in product(
                    *(
                        spell(part) if spell and part is not None else (part,)
                        for spell, part in zip(spellers, key, strict=True)
                    )
                )
            ]
        probes = [each.probe for each in self._comparisons]
        takes_text = {
            id(probe) for probe, column in zip(probes, self._columns, strict=True) if is_text(column)
        }

        def is_blank(probe: ColumnElement[Any]) -> Condition:
            return probe.is_(None) | (probe == "") if id(probe) in takes_text else probe.is_(None)

        return self._scoped.backend.matching(
            probes, list(dict.fromkeys(keys)) if probes[1:] else keys, is_blank
        )

    def _speller(self, at: int, keys: Sequence[Key]) -> Callable[[Any], Iterable[Any]] | None:
        if at not in self._spellings:
            return self._comparisons[at].spellings
        values = [value for value in map(itemgetter(at), keys) if value is not None]
        is_lower = (whole := "".join(values)).lower() == whole
        lowered = set(values) if is_lower else {value.lower() for value in values}
        others = self._spellings[at].of(lowered)
        if is_lower and others.keys().isdisjoint(lowered):
            return None
        return lambda value: {value.lower(), *others.get(value.lower(), ())}
