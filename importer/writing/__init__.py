"""Files for people to open in a spreadsheet, in which text stays text."""

from importer.writing.csv_file import csv_chunks
from importer.writing.templates import TemplateColumn, template_csv, template_xlsx
from importer.writing.xlsx_file import XLSX_MAX_ROWS, TooBigForXlsx, write_xlsx

__all__ = [
    "XLSX_MAX_ROWS",
    "TemplateColumn",
    "TooBigForXlsx",
    "csv_chunks",
    "template_csv",
    "template_xlsx",
    "write_xlsx",
]
