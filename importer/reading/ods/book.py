"""A document's sheets. They all lie in one XML file, after the styles."""

import re
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from typing import IO

from importer.reading.limits import Limits
from importer.reading.ods.sheet import Names, OdsSheet
from importer.reading.ods.styles import Styles
from importer.reading.outline import sections
from importer.reading.refusals import Malformed, has_password, parsing
from importer.reading.sheets import MOST_SHEETS, distinct_name
from importer.reading.spans import Span
from importer.reading.xml_stream import attributes_of, elements, local, xml_document
from importer.reading.zip_files import ZIP_SIGNATURES, open_zip, opened_member

_MANIFEST = "META-INF/manifest.xml"
_HEAD_BYTES = 64 * 1024
_CALENDAR_OF_1904 = re.compile(rb"""date-value\s*=\s*["']1904""")


class OdsBook:
    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self.sheets: dict[str, bool] = {}
        self._spans: dict[str, Span] = {}
        self._limits = limits
        with ExitStack() as stack, parsing():
            styles = Styles()
            content = Span.whole(file)
            if content.head(4) in ZIP_SIGNATURES:
                content = self._unzipped(file, styles, stack)
            content = stack.enter_context(xml_document(content))
            self._names = Names(content.head(_HEAD_BYTES))
            self._read_outline(content, styles)
            self._stack = stack.pop_all()

    def source(self, sheet: str) -> OdsSheet:
        return OdsSheet(self._spans[sheet], self._names, self._styles, self._limits)

    def close(self) -> None:
        self._stack.close()

    def _unzipped(self, file: IO[bytes], styles: Styles, stack: ExitStack) -> Span:
        archive = stack.enter_context(open_zip(file, self._limits))
        parts = {
            member.filename: stack.enter_context(opened_member(archive, member))
            for member in map(
                archive.getinfo, {_MANIFEST, "styles.xml", "content.xml"} & {*archive.namelist()}
            )
        }
        if "encrypted-package" in archive.namelist() or (
            _MANIFEST in parts and elements(parts[_MANIFEST], "encryption-data")
        ):
            raise has_password()
        if "styles.xml" in parts:
            styles.read(parts["styles.xml"])
        return parts["content.xml"]

    def _read_outline(self, content: Span, styles: Styles) -> None:
        tables = [
            (local(attributes_of(tag)), span)
            for tag, span in islice(sections(content, "table"), MOST_SHEETS + 1)
        ]
        if not tables:
            raise Malformed
        from_1904 = False
        before = replace(content, end=tables[0][1].start)
        for tag, span in list(sections(before, "styles", "automatic-styles", "null-date")):
            if tag.name == "null-date":
                from_1904 = bool(_CALENDAR_OF_1904.search(tag.text))
            else:
                styles.read(span)
        self._styles = styles.named(from_1904)
        # Beside sheets, a table with no name is what a link to another file last held.
        for attributes, span in [each for each in tables if "name" in each[0]] or tables:
            name = distinct_name(attributes.get("name", "Sheet"), self.sheets)
            self.sheets[name] = attributes.get("style-name") not in styles.hidden_tables
            self._spans[name] = span
