"""Decide from a row's cells whether it is imported, left out, or removes its record; and unpivot rows.

- `only` leaves out the rows that lack some values, and `remove_when` flags those that have some. Values for
  one column are alternatives, and several columns must all match.
- `unpivot` makes a row for each filled cell of some columns. Such a row is the file's row with the other
  unpivoted cells blanked. So it has the file's own columns, in Review and in the error report, and the same
  rule reads that report again. `ColumnMapping.file_row` gives the number that the row has in the file.

`pipeline.row_rules` validates the rows that these rules single out.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from importer.formats.cells import Cell, Row, text_of
from importer.i18n.messages import Message, joined
from importer.mapping.field_cells import Lines, column_cells
from importer.mapping.options import ColumnMapping, column_title, filled_among
from importer.mapping.transforms import is_error, translation_key
from importer.text import list_names, quoted

_MOST_VALUES_NAMED = 8


class Ruling(NamedTuple):
    """What the rules say of a row that is not simply imported."""

    # "filtered": by `only`. "blank": it has nothing to unpivot. "unclear": a rule's cell holds an error.
    # Validation turns "remove" into "no_record" if there is nothing to remove.
    kind: Literal["filtered", "blank", "remove", "no_record", "unclear"]
    column: int | None = None  # the column that decided it

    @property
    def name(self) -> str:
        """Return the text under which rows with this ruling are stored and counted."""
        return self.kind if self.column is None else f"{self.kind}:{self.column}"


def rulings(mapping: ColumnMapping, lines: Lines) -> dict[int, Ruling]:
    """Return the ruling on each of these lines that is not simply imported, by position."""
    found: dict[int, Ruling] = {}
    for key, values in mapping.only.items():
        for position, matches in enumerate(matches_in(mapping, int(key), values, lines)):
            if matches is None:
                found.setdefault(position, Ruling("unclear", int(key)))
            elif not matches and (position not in found or found[position].kind == "unclear"):
                found[position] = Ruling("filtered", int(key))
    columns = list(map(int, mapping.remove_when))
    answers = [matches_in(mapping, int(key), values, lines) for key, values in mapping.remove_when.items()]
    for position, row in enumerate(zip(*answers, strict=True)):
        if False not in row:
            ruling = Ruling("unclear", columns[row.index(None)]) if None in row else Ruling("remove")
            found.setdefault(position, ruling)
    unpivoted = [column_cells(mapping, column, lines) for column in mapping.unpivoted]
    for position, cells in enumerate(zip(*unpivoted, strict=True)):
        if not any(text_of(cell).strip() for cell in cells if cell):
            found.setdefault(position, Ruling("blank"))
    return found


def matches_in(mapping: ColumnMapping, column: int, values: Sequence[str], lines: Lines) -> list[bool | None]:
    """Say whether each line has one of the values in a column. An error, such as #N/A, gives None."""
    wanted = set(map(translation_key, values))
    return [
        translation_key(text_of(cell)) in wanted or (None if is_error(cell) else False)
        for cell in column_cells(mapping, column, lines)
    ]


def rows_to_learn_from(
    mapping: ColumnMapping, key: Sequence[str], numbers: Sequence[int], lines: Lines
) -> tuple[Sequence[int], Lines]:
    """Return the rows that may decide a column's date order, decimal mark or currency, by file row.

    A row that is left out has no say, and of a row that removes its record only the `key` fields have.
    """
    if not mapping.has_row_rules:
        return numbers, lines
    ruled = rulings(mapping, lines)
    unread = {
        column for name, columns in mapping.sources.items() if name not in key for column in columns
    } - {column for name in key for column in mapping.sources.get(name, ())}
    kept = {
        position: _blanked(line, unread) if position in ruled else line
        for position, line in enumerate(lines)
        if position not in ruled or ruled[position].kind == "remove"
    }
    return [mapping.file_row(numbers[position]) for position in kept], list(kept.values())


def _blanked(line: Sequence[Cell], columns: Iterable[int]) -> list[Cell]:
    cells = list(line)
    for column in columns:
        if column < len(cells):
            cells[column] = ""
    return cells


def unpivot(mapping: ColumnMapping, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield a row for each filled cell of the unpivoted columns.

    A row with no such cell stays as it is, and so does a repeated header, so that Review accounts for both.
    """
    index_of = {column: index for index, column in enumerate(mapping.unpivoted)}
    header = list(map(translation_key, mapping.unpivot_headers))
    for number, cells in rows:
        first, filled = number * mapping.numbers_per_row, filled_among(mapping.unpivoted, cells)
        is_header = len(filled) == len(header) and all(
            translation_key(text_of(cells[column])) == name
            for column, name in zip(filled, header, strict=True)
        )
        if is_header or not filled:
            yield first, cells
            continue
        shared = _blanked(cells, filled)
        for column in filled:
            line = shared.copy()
            line[column] = cells[column]
            yield first + index_of[column], line


def describe_values(values: Sequence[str]) -> str:
    """Write a condition's values as alternatives."""
    texts = [quoted(value) if value else Message("blank") for value in values]
    return list_names(texts, _MOST_VALUES_NAMED) if texts[_MOST_VALUES_NAMED:] else joined(texts, " or ")


def describe_conditions(conditions: Mapping[str, Sequence[str]]) -> str:
    """Write conditions, which are keyed by their columns' titles, as in "Status is 'Active' or 'New'"."""
    parts = [
        Message("{column} is {values}", column=title, values=describe_values(values))
        for title, values in conditions.items()
    ]
    return joined(parts, " and ")


def why_left_out(mapping: ColumnMapping, headers: Sequence[str], ruling_name: str) -> str:
    """Say why the rows with this `Ruling.name` are left out."""
    kind, _, column = ruling_name.partition(":")
    if kind == "filtered":
        return Message(
            "{column} is not {values}.",
            column=column_title(headers, int(column)),
            values=describe_values(mapping.only.get(column, [])),
        )
    if kind == "blank":
        titles = [quoted(header) for header in mapping.unpivot_headers]
        return Message("There is no value in {columns}.", columns=list_names(titles, _MOST_VALUES_NAMED))
    return Message("There is no record to remove.")
