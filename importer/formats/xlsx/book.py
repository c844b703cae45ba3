"""Read an XLSX workbook's structure: its sheets, number formats and calendar.

A *part* is a file in its zip.
"""

import posixpath
from typing import IO
from urllib.parse import unquote

from importer.formats.limits import Limits
from importer.formats.number_formats import Converter, builtin_format, converter_for
from importer.formats.refusals import Malformed, parsing
from importer.formats.xlsx.sheet import Workbook, XlsxSheet, asks_to_be_calculated
from importer.formats.xlsx.strings import SharedStrings, opened_part, unescape
from importer.formats.xml_stream import Attributes, elements
from importer.formats.zip_files import open_zip, path_of

_TRUE = ("1", "true")


class XlsxBook:
    """The `Book` for an XLSX workbook."""

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self.sheets: dict[str, bool] = {}
        self._limits = limits
        self._sheet_paths: dict[str, str] = {}
        self._from_1904 = self._uncalculated = False
        with parsing():
            self._archive = open_zip(file, limits)
            # A part's name may be percent-encoded in the zip, in what refers to it, or in both.
            self._parts = {unquote(path_of(part)).lower(): part for part in self._archive.infolist()}
            path = dict(self._relations("").values()).get("officeDocument", "xl/workbook.xml")
            relations = self._relations(path)
            self._read_sheets(path, relations)
            paths = dict(relations.values())
            plain = converter_for("General", self._from_1904)
            converters = self._read_styles(paths.get("styles", "xl/styles.xml"), plain)
            part = self._parts.get(paths.get("sharedStrings", "xl/sharedstrings.xml"))
            strings = SharedStrings(self._archive, part, limits)
            self._book = Workbook(self._archive, strings, converters, plain, self._uncalculated)

    def source(self, sheet: str) -> XlsxSheet:
        with parsing():
            path = self._sheet_paths[sheet]
            return XlsxSheet(
                self._book, self._parts[path], self._parts.get(_relations_path(path)), self._limits
            )

    def close(self) -> None:
        self._book.strings.close()
        self._archive.close()

    def _elements(self, path: str, *wanted: str) -> list[tuple[str, Attributes]]:
        if path not in self._parts:
            return []
        with opened_part(self._archive, self._parts[path]) as part:
            return elements(part, *wanted)

    def _relations(self, path: str) -> dict[str, tuple[str, str]]:
        """Return the kind and path of each part that the part at `path` refers to, by id."""
        folder, relations = posixpath.dirname(path), {}
        for _, relation in self._elements(_relations_path(path), "Relationship"):
            target = posixpath.join(folder, unquote(relation["Target"]).replace("\\", "/"))
            kind = relation["Type"].rpartition("/")[2]
            relations[relation["Id"]] = kind, posixpath.normpath(target).lstrip("/").lower()
        return relations

    def _read_sheets(self, path: str, relations: dict[str, tuple[str, str]]) -> None:
        entries = self._elements(path, "sheet", "workbookPr", "calcPr")
        if not any(name == "sheet" for name, _ in entries):
            raise Malformed
        for name, attributes in entries:
            if name == "workbookPr":
                self._from_1904 |= attributes.get("date1904") in _TRUE
            elif name == "calcPr":
                self._uncalculated = asks_to_be_calculated(attributes)
            elif attributes.get("id"):  # an old macro module is listed as a sheet with no part
                kind, target = relations[attributes["id"]]
                if kind == "worksheet":
                    title = unescape(attributes["name"]).replace("\0", "")
                    self.sheets[title] = attributes.get("state") not in ("hidden", "veryHidden")
                    self._sheet_paths[title] = target

    def _read_styles(self, path: str, plain: Converter) -> dict[str, Converter]:
        """Return the converter of each cell style that is more than a plain number, by the style's index."""
        codes: dict[int, str] = {}
        format_ids: list[int] = []
        section = ""
        for name, attributes in self._elements(
            path, "numFmts", "cellStyleXfs", "cellXfs", "dxfs", "numFmt", "xf"
        ):
            if name == "numFmt":
                if section == "numFmts":
                    codes[int(attributes["numFmtId"])] = attributes.get("formatCode", "")
            elif name == "xf":
                if section == "cellXfs":
                    format_ids.append(int(attributes.get("numFmtId", 0)))
            else:
                section = name
        converters = (
            converter_for(codes.get(format_id) or builtin_format(format_id), self._from_1904)
            for format_id in format_ids
        )
        return {str(style): converter for style, converter in enumerate(converters) if converter is not plain}


def _relations_path(path: str) -> str:
    """Return the path of the part that lists what the part at `path` refers to."""
    folder, name = posixpath.split(path)
    return posixpath.join(folder, "_rels", f"{name}.rels")
