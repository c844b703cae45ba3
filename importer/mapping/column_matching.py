"""Match a file's headers to fields, by each field's name, label and aliases."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from importer.fields import Field
from importer.text import LONGEST_NAME, fold, resembles


class Matches(NamedTuple):
    """The result of matching headers to fields."""

    exact: dict[int, str]  # column -> the field that its header names
    suggested: dict[int, str]  # column -> the only field that its header resembles
    contested: dict[str, list[int]]  # field -> the several columns whose headers name it


def header_scorer(fields: Iterable[Field]) -> Callable[[Sequence[str]], int]:
    """Return a function that counts the fields which a row names, to tell how likely it is the header."""
    field_of = _field_finder(list(fields))
    return lambda row: len({field_of(text) for text in row} - {None})


def match_columns(headers: Mapping[int, str], fields: Iterable[Field]) -> Matches:
    """Match headers, given by column index, to fields. A near match is suggested only if it has no rival."""
    fields = list(fields)
    field_of = _field_finder(fields)
    columns_by_field: dict[str, list[int]] = {}
    unmatched: dict[int, str] = {}
    for index, header in headers.items():
        if name := field_of(header):
            columns_by_field.setdefault(name, []).append(index)
        elif len(header) <= LONGEST_NAME and fold(header):
            unmatched[index] = header
    near = [
        (index, field.name)
        for field in fields
        if field.name not in columns_by_field
        for index, header in unmatched.items()
        if any(resembles(header, name) for name in {field.name, field.label, *field.aliases})
    ]
    per_column, per_field = Counter(index for index, _ in near), Counter(name for _, name in near)
    return Matches(
        exact={indexes[0]: name for name, indexes in columns_by_field.items() if len(indexes) == 1},
        suggested={index: name for index, name in near if per_column[index] == per_field[name] == 1},
        contested={name: indexes for name, indexes in columns_by_field.items() if len(indexes) > 1},
    )


def _field_finder(fields: Sequence[Field]) -> Callable[[str], str | None]:
    """Return a function that finds the name of a header's field.

    The closer spelling wins, and then a name beats a label or an alias.
    """
    tiers: list[tuple[Callable[[str], str], dict[str, set[str]]]] = []
    for normalize in (_trimmed_lower_case, fold):
        fields_by_spelling: dict[str, set[str]] = {}
        for names in (
            [(field.name, field) for field in fields],
            [(field.label, field) for field in fields],
            [(alias, field) for field in fields for alias in field.aliases],
        ):
            taken = {"", *fields_by_spelling}
            for name, field in names:
                if normalize(name) not in taken:
                    fields_by_spelling.setdefault(normalize(name), set()).add(field.name)
        tiers.append((normalize, fields_by_spelling))

    def field_of(header: str) -> str | None:
        if len(header) <= LONGEST_NAME:
            for normalize, fields_by_spelling in tiers:
                if len(candidates := fields_by_spelling.get(normalize(header), ())) == 1:
                    return next(iter(candidates))
        return None

    return field_of


def _trimmed_lower_case(text: str) -> str:
    return text.strip().casefold()
