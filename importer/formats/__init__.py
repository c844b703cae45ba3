"""Read a file's bytes as numbered rows of cells, and write CSV and XLSX files.

This package knows about file formats only, and nothing about resources or databases. Other code calls
`open_table`. Start with `registry.py`, which explains how a file is read and how to add a format.
"""

from importer.formats.cells import DATE, ERROR, NUMBER, UNSAVED_FORMULA, Cell, Row, text_of
from importer.formats.layout import DELIMITERS, ENCODINGS, Layout, Options, Score
from importer.formats.limits import Limits
from importer.formats.refusals import Unreadable, too_large
from importer.formats.registry import check_format, read_as
from importer.formats.table import Table, open_table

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
