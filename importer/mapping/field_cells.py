"""Turn a file's cells into each field's cells: filled down, split or joined, and then translated."""

from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from typing import cast

from importer.fields import Field
from importer.fields.base import ColumnFacts
from importer.fields.problems import SPLIT_IN_DOUBT, Problem
from importer.formats.cells import NUMBER, Cell, link_or_cell, text_of, without_link
from importer.i18n.messages import Message
from importer.mapping import transforms
from importer.mapping.options import ColumnMapping, filled_among
from importer.text import quoted, show_unstorable, tidy
from importer.uploads.upload import Upload

Lines = Sequence[Sequence[Cell]]  # the cells of several rows

PATTERN_MISMATCH = "misfit"  # the code of the problem with a cell that does not fit its split pattern
_SEVERAL_CELLS = Message(
    "Each of these rows holds one of the columns that are turned into rows. Clear the others."
)


def field_for(upload: Upload, field: Field, convention: str | None) -> Field:
    """Return a copy of a field that reads cells as this upload's choices and findings say."""
    mapping = upload.mapping
    facts = ColumnFacts(
        mapping.two_digit_years, upload.created_at.year, **mapping.findings.get(field.name, {})
    )
    return field.reading_as(convention).with_column_facts(facts)


def cells_for(mapping: ColumnMapping, name: str, lines: Lines) -> list[Cell]:
    """Return the named field's cell in each row, with all column transforms applied."""
    columns = mapping.sources.get(name)
    if columns is None:
        return [mapping.fixed.get(name, "")] * len(lines)
    if name in mapping.unpivot_fields:
        cells = _unpivoted_cells(mapping, name, lines)
    elif name in mapping.splits:
        cells = transforms.split(
            column_cells(mapping, columns[0], lines), transforms.parse_pattern(mapping.splits[name]), name
        )
    elif around := mapping.texts_around(name):
        parts = zip(*(column_cells(mapping, column, lines) for column in columns), strict=True)
        cells = [transforms.join(row_parts, around, name not in mapping.rigid) for row_parts in parts]
    else:
        cells = column_cells(mapping, columns[0], lines)
    if mapping.linked:
        cells = list(map(link_or_cell if name in mapping.linked else without_link, cells))
    table = mapping.translations.get(name)
    return transforms.translated(cells, table) if table else cells


def _unpivoted_cells(mapping: ColumnMapping, name: str, lines: Lines) -> list[Cell]:
    """Return each row's own unpivoted cell, or for the first of the two fields that cell's header."""
    own = [next(iter(filled_among(mapping.unpivoted, line)), None) for line in lines]
    if name == mapping.unpivot_fields[0]:
        headers: dict[int | None, Cell] = dict(zip(mapping.unpivoted, mapping.unpivot_headers, strict=True))
        return [headers.get(column, "") for column in own]
    cells = ["" if column is None else line[column] for column, line in zip(own, lines, strict=True)]
    return without_null_words(cells, mapping.null)


def column_cells(mapping: ColumnMapping, column: int, lines: Lines) -> list[Cell]:
    """Return a column's cells, filled down and with null words blanked. A short row gives a blank."""
    try:
        cells: list[Cell] = list(map(itemgetter(column), lines))
    except IndexError:
        cells = [line[column] if column < len(line) else "" for line in lines]
    if column in mapping.filled_down:
        cells = list(map(transforms.filled_down_value, cells))
    return without_null_words(cells, mapping.null)


def without_null_words(cells: list[Cell], words: Collection[str]) -> list[Cell]:
    """Blank each cell that is one of the words. Case counts, so that NULL does not blank the name Null."""
    try:
        all_text = "".join(cast(list[str], cells))
    except TypeError:  # some are a workbook's numbers or dates
        all_text = "".join([cell if isinstance(cell, str) else cell[1] for cell in cells])
    if not any(word in all_text or not word.isascii() for word in words):
        return cells
    blanks = set(map(tidy, words)) - {""}
    return ["" if tidy(text_of(cell)) in blanks else cell for cell in cells]


def split_problems(
    mapping: ColumnMapping, lines: Lines, key: Collection[str]
) -> Iterator[tuple[int, Problem]]:
    """Yield the position and the problem of each cell that does not split cleanly.

    A cell gets one problem, however many fields it fills. The problem goes to a key field if the cell fills
    any.
    """
    yield from _unpivot_problems(mapping, lines)
    by_column: dict[int, str] = {}
    for name in sorted(mapping.splits, key=lambda name: name not in key):
        by_column.setdefault(mapping.sources[name][0], name)
    for column, name in by_column.items():
        pattern = transforms.parse_pattern(mapping.splits[name])
        for position, cell in enumerate(column_cells(mapping, column, lines)):
            if not (text := tidy(text_of(cell))) or transforms.is_error(cell):
                continue
            if (parts := pattern.split_text(text)) is None:
                message = Message(
                    "{text} does not fit the pattern {pattern}. Write it that way.",
                    text=quoted(text),
                    pattern=quoted(str(pattern)),
                )
                yield position, Problem(PATTERN_MISMATCH, message, name, show_unstorable(text))
            elif pattern.is_ambiguous_split(parts):
                message = Message(
                    "{text} can be split in more than one way, and was split into {parts}.",
                    text=quoted(text),
                    parts=", ".join(map(quoted, parts)),
                )
                yield position, Problem(SPLIT_IN_DOUBT, message, name, show_unstorable(text), warning=True)


def _unpivot_problems(mapping: ColumnMapping, lines: Lines) -> Iterator[tuple[int, Problem]]:
    """Yield the rows in which an edit has filled a second unpivoted cell, which would be lost."""
    for name in [name for name in mapping.unpivot_fields if name in mapping.sources][-1:]:
        for position, line in enumerate(lines):
            if len(filled_among(mapping.unpivoted, line)) > 1:
                yield position, Problem("several_cells", _SEVERAL_CELLS, name)


def explains_blank(mapping: ColumnMapping, problem: Problem, name: str) -> bool:
    """Say whether a problem already explains why the named field is blank.

    A cell that does not fit its pattern leaves all of its fields blank.
    """
    if problem.code == PATTERN_MISMATCH:
        return mapping.sources[problem.field] == mapping.sources.get(name)
    return problem.field == name and problem.code != SPLIT_IN_DOUBT


def cell_texts_for_value(
    mapping: ColumnMapping, name: str, text: str, line: Sequence[Cell]
) -> dict[int, str] | None:
    """Return the texts, by column, that a row must hold for the field to get this text.

    Return None if the field's pattern cannot give the text.
    """
    if name in mapping.unpivot_fields:  # no cell holds the header
        return None if name == mapping.unpivot_fields[0] else {mapping.columns_in(name, line)[0]: text}
    columns = mapping.sources[name]
    text = tidy(text) if mapping.has_pattern(name) else text
    if name in mapping.splits:
        pattern = transforms.parse_pattern(mapping.splits[name])
        (cell,) = column_cells(mapping, columns[0], [line])
        # When no row is given, a placeholder character stands for any text in the other parts.
        parts = pattern.split_text(text_of(cell)) or ["" if line else "\ufffc"] * len(pattern.names)
        parts[pattern.names.index(name)] = text
        whole = pattern.filled(parts).strip() if any(parts) else ""
        return {columns[0]: whole} if line or pattern.split_text(whole) == parts else None
    first_only = [text, *[""] * (len(columns) - 1)]
    around = mapping.texts_around(name)
    if not around or transforms.join(first_only, around, name not in mapping.rigid) == text.strip():
        return dict(zip(columns, first_only, strict=True))
    joined_parts = transforms.Pattern((), tuple(around)).split_text(text) if all(around[1:-1]) else None
    return dict(zip(columns, joined_parts, strict=True)) if joined_parts else None


def text_to_edit(mapping: ColumnMapping, column: int, cells: Sequence[Cell]) -> str:
    """Return a cell's text as a person would type it in that column.

    A workbook's number is stored with a decimal point, even in a column that is read with a decimal comma.
    """
    cell = cells[column] if column < len(cells) else ""
    is_number = not isinstance(cell, str) and cell[0] == NUMBER
    if is_number and "comma" in map(mapping.conventions.get, mapping.fields_of(column)):
        return text_of(cell).replace(".", ",")
    return text_of(cell)
