"""Bytes in, numbered rows of cells out. Knows file formats and nothing else."""

from importer.reading.cells import DATE, ERROR, NUMBER, UNSAVED_FORMULA, Cell, Row, text_of
from importer.reading.formats import check_format, read_as
from importer.reading.layout import DELIMITERS, ENCODINGS, Layout, Options, Score
from importer.reading.limits import Limits
from importer.reading.refusals import Unreadable, too_large
from importer.reading.table import Table, open_table

__all__ = [
    "DATE",
    "DELIMITERS",
    "ENCODINGS",
    "ERROR",
    "NUMBER",
    "UNSAVED_FORMULA",
    "Cell",
    "Layout",
    "Limits",
    "Options",
    "Row",
    "Score",
    "Table",
    "Unreadable",
    "check_format",
    "open_table",
    "read_as",
    "text_of",
    "too_large",
]
