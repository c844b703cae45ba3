"""Recover how a cell was typed, to choose among records whose keys or names differ only in spelling."""

from collections.abc import Sequence
from typing import Any

from importer.schema.fields.strings import tidy
from importer.schema.mapping import Mapping
from importer.steps.converting.field_cells import Lines, cells_for


def as_typed(mapping: Mapping, name: str, lines: Lines, values: Sequence[Any]) -> list[Any]:
    """Give a field's values with the outer spaces and Unicode form that their cells had."""
    if (cells := cells_for(mapping, name, lines)) == values:
        return list(values)
    return [
        cell if isinstance(cell, str) and value and cell != value and tidy(cell) == value else value
        for cell, value in zip(cells, values, strict=True)
    ]
