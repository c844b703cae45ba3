"""Compare keys as they will be stored, and build the conditions that find them in a table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, product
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
from importer.targets.scoped import Scoped
from importer.targets.spellings import Fold, Spellings, ZeroPadding, holds_text, normalize, normalize_all

Key = tuple[Any, ...]


def key_texts(
    fields: Sequence[Field], keys: Sequence[Key], folds: Sequence[Sequence[Fold]] | None = None
) -> list[str | None]:
    """Give one text for each key, equal exactly when the keys are. A wholly blank key has none.

    Without `folds`, as for a resource that has no table, text fields ignore spacing and Unicode form.
    """
    if folds is None:
        folds = [[normalize_all] if field.is_text else [] for field in fields]
    columns = [_folded(field, folds[at], list(map(itemgetter(at), keys))) for at, field in enumerate(fields)]
    if len(columns) == 1 and all(columns[0]):
        return list(columns[0])
    if len(columns) == 1:
        return [None if value is None else text for (value,), text in zip(keys, columns[0], strict=True)]
    return [orjson.dumps(each).decode() if any(each) else None for each in zip(*columns, strict=True)]


def _folded(field: Field, folds: Sequence[Fold], values: list[Any]) -> list[str]:
    texts = field._key_texts(values)
    for fold in folds:
        texts = fold(texts)
    return texts


def _lower_all(texts: list[str]) -> list[str]:
    return [text.lower() for text in texts]


class Keys:
    """Some columns of a table, and the fields whose values are looked for in them.

    Values are compared as the database compares them, which is what a foreign key needs.
    """

    def __init__(self, scoped: Scoped, fields: Sequence[Field], columns: Sequence[Column[Any]]) -> None:
        self._scoped = scoped
        self._fields = fields
        self._columns = columns
        self._comparisons = [scoped.backend.comparison(column) for column in columns]
        self._folds: list[list[Fold]] = [self._folds_of(each) for each in self._comparisons]
        self._round_trips = [round_trip(column, scoped.backend.dialect) for column in columns]

    def _folds_of(self, comparison: Comparison) -> list[Fold]:
        fold, session = comparison.fold, self._scoped.session
        return [lambda texts: fold(session.connection(), texts)] if fold else []

    def as_stored(self, keys: Sequence[Key]) -> Sequence[Key]:
        """Give a file's keys as they would be read back, once the columns' types have rewritten them."""
        if not any(self._round_trips):
            return keys
        return [
            tuple([read(part) if read else part for read, part in zip(self._round_trips, key, strict=True)])
            for key in keys
        ]

    def texts(self, keys: Sequence[Key]) -> list[str | None]:
        """Give `key_texts` for keys that come from a file."""
        return key_texts(self._fields, self.as_stored(keys), self._folds)

    def stored_texts(self, keys: Iterable[Sequence[Any]]) -> list[str | None]:
        """Give `key_texts` for keys that were read from the table."""
        found = list(map(tuple, keys))
        if Stored in set(map(type, chain.from_iterable(found))):
            found = [tuple(map(plain, key)) for key in found]
        return key_texts(self._fields, found, self._folds)

    def conditions(self, keys: Sequence[Key]) -> Iterator[Condition]:
        """Give conditions that together find these keys. Blank equals blank, and empty text is blank."""
        spellers = [self._speller(at, keys) for at in range(len(self._columns))]
        if any(spellers):
            keys = [
                spelt
                for key in keys
                for spelt in product(
                    *(spell(part) if spell else (part,) for spell, part in zip(spellers, key, strict=True))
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
        """Give a function from one part of a key to the values to ask for. None asks for the part itself."""
        if (spellings := self._comparisons[at].spellings) is None:
            return None
        return lambda value: (None,) if value is None else spellings(value)


class RecordKeys(Keys):
    """A resource's own key. Its text matches whatever its spacing and Unicode form.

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
        self._paddings: dict[int, ZeroPadding] = {}
        self._asked_in_lower_case: set[int] = set()
        self._lowered_by_index: set[int] = set()
        for at, (field, column) in enumerate(zip(fields, columns, strict=True)):
            # A lookup's value is the id of a record that has been found already.
            if holds_text(column, scoped.backend.dialect) and not isinstance(field, Lookup):
                self._match_text(at, [index for index in indexes if column.name in index.lowered])

    def _match_text(self, at: int, lowering: Sequence[IndexFacts]) -> None:
        field, column, folds = self._fields[at], self._columns[at], self._folds[at]
        ignores_case = field.ignores_case or any(index.unique for index in lowering)
        if ignores_case and not any(len(set(fold(["É", "é"]))) == 1 for fold in folds):
            self._asked_in_lower_case.add(at)
            if lowering:
                self._lowered_by_index.add(at)
                self._comparisons[at] = Comparison(func.lower(column, type_=column.type))
            if not field.ignores_case:
                folds.append(_lower_all)
        folds.insert(0, normalize_all)
        lowers = at in self._asked_in_lower_case
        self._spellings[at] = Spellings(
            self._scoped,
            column,
            partial(_folded, field, folds),
            lambda stored: stored != normalize(stored.lower() if lowers else stored),
            capitals=lowers and not lowering,
        )
        self._paddings[at] = ZeroPadding(self._scoped, column)

    def _speller(self, at: int, keys: Sequence[Key]) -> Callable[[Any], Iterable[Any]] | None:
        if at not in self._spellings:
            return super()._speller(at, keys)
        given = [
            value or "" for value in map(itemgetter(at), keys) if value is None or isinstance(value, str)
        ]
        asked = _lower_all(given) if at in self._asked_in_lower_case else given
        normal = normalize_all(asked)
        others = self._spellings[at].of(normal)
        if normal == given and not others:
            return None
        if at in self._lowered_by_index:  # the database's lower() may know only ASCII
            others = {text: [*map(str.lower, each), *map(lower_ascii, each)] for text, each in others.items()}
        spellings = {
            value: {lowered or None, text or None, *others.get(text, ())}
            for value, lowered, text in zip(given, asked, normal, strict=True)
        }
        return lambda value: {value, *spellings[value or ""]} if isinstance(value, str | None) else (value,)

    def exact_text(self, key: Sequence[Any], text: str) -> str:
        """Give a text for one stored key that tells it from the others that share its `stored_texts`."""
        parts = [str(plain(part)) for part in key]
        exact = parts[0] if len(parts) == 1 else orjson.dumps(parts).decode()
        return f"\t={exact}" if exact == text else exact

    def with_zeros(self, keys: Mapping[int, Key]) -> Iterator[tuple[int, Key]]:
        """Give, by position, what these keys may have been before a spreadsheet dropped leading zeros."""
        paddings = self._paddings
        numeric = {
            position: key
            for at in paddings
            for position, key in keys.items()
            if isinstance(part := key[at], str) and part.isdigit()
        }
        for position, key in numeric.items():
            parts = [
                [part, *paddings[at].of(part)] if at in paddings else [part] for at, part in enumerate(key)
            ]
            yield from ((position, padded) for padded in islice(product(*parts), 1, None))


def round_trip(column: Column[Any], dialect: sa.Dialect) -> Callable[[Any], Any] | None:
    """Give a function from a value to what is read back once it is stored. None if that is the same."""
    layers: list[TypeDecorator[Any]] = []
    kind = column.type
    while isinstance(kind, TypeDecorator):
        layers.append(kind)
        kind = kind.load_dialect_impl(dialect)
    writes = [each.process_bind_param for each in layers if _overrides(each, "process_bind_param")]
    reads = [each.process_result_value for each in layers[::-1] if _overrides(each, "process_result_value")]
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
