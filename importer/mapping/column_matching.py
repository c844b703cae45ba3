"""Matching a file's headers to fields."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from importer.fields import Field
from importer.text import LONGEST_NAME, fold, resembles


class Matches(NamedTuple):
    exact: dict[int, str]
    suggested: dict[int, str]
    contested: dict[str, list[int]]


def header_scorer(fields: Iterable[Field]) -> Callable[[Sequence[str]], int]:
    """A function that counts the fields which a row names."""
    named = _namer(list(fields))
    return lambda row: len({named(text) for text in row} - {None})


def match_columns(headers: Mapping[int, str], fields: Iterable[Field]) -> Matches:
    fields = list(fields)
    named = _namer(fields)
    claims: dict[str, list[int]] = {}
    spare: dict[int, str] = {}
    for index, header in headers.items():
        if name := named(header):
            claims.setdefault(name, []).append(index)
        elif len(header) <= LONGEST_NAME and fold(header):
            spare[index] = header
    near = [
        (index, field.name)
        for field in fields
        if field.name not in claims
        for index, header in spare.items()
        if any(resembles(header, name) for name in {field.name, field.label, *field.aliases})
    ]
    per_column, per_field = Counter(index for index, _ in near), Counter(name for _, name in near)
    return Matches(
        exact={indexes[0]: name for name, indexes in claims.items() if len(indexes) == 1},
        suggested={index: name for index, name in near if per_column[index] == per_field[name] == 1},
        contested={name: indexes for name, indexes in claims.items() if len(indexes) > 1},
    )


def _namer(fields: Sequence[Field]) -> Callable[[str], str | None]:
    """Finds a header's field. The closer spelling wins, and then a name beats a label or an alias."""
    tiers: list[tuple[Callable[[str], str], dict[str, set[str]]]] = []
    for spelled in (_literal, fold):
        owners: dict[str, set[str]] = {}
        for names in (
            [(field.name, field) for field in fields],
            [(field.label, field) for field in fields],
            [(alias, field) for field in fields for alias in field.aliases],
        ):
            taken = {"", *owners}
            for name, field in names:
                if spelled(name) not in taken:
                    owners.setdefault(spelled(name), set()).add(field.name)
        tiers.append((spelled, owners))

    def named(header: str) -> str | None:
        if len(header) <= LONGEST_NAME:
            for spelled, owners in tiers:
                if len(found := owners.get(spelled(header), ())) == 1:
                    return next(iter(found))
        return None

    return named


def _literal(text: str) -> str:
    return text.strip().casefold()
