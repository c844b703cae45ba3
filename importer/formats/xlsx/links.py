"""Read the links of an XLSX sheet.

The sheet lists its linked cells after its rows, in any order. Their addresses are in another part of the zip.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from importer.formats.byte_ranges import Span, sections
from importer.formats.grid import Merge
from importer.formats.links import LinkedArea, scratch_database, with_fragment
from importer.formats.xml_stream import Attributes, XmlParser, without_prefixes


def linked_areas(
    sheet: Span, relations: Span, area_of: Callable[[str], Merge | None]
) -> Iterator[LinkedArea]:
    """Yield the ranges that link to an address, from the top. `area_of` reads a range such as "B2:B9"."""
    with scratch_database() as scratch:
        scratch.execute("CREATE TABLE targets (id PRIMARY KEY, address) WITHOUT ROWID")
        scratch.execute("CREATE TABLE areas (top, first_column, bottom, last_column, id, fragment)")
        scratch.executemany(
            "INSERT OR IGNORE INTO targets VALUES (?, ?)",
            (
                (relation["Id"], relation["Target"])
                for relation in _elements(relations, "Relationship")
                if relation["Type"].endswith("/hyperlink")
            ),
        )
        for _, listing in islice(sections(sheet, "hyperlinks"), 1):
            scratch.executemany(
                "INSERT INTO areas VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (*area, link.get("id"), link.get("location"))
                    for link in _elements(listing, "hyperlink")
                    if (area := area_of(_as_range(link.get("ref", ""))))
                ),
            )
        for top, left, bottom, right, address, fragment in scratch.execute(
            "SELECT top, first_column, bottom, last_column, address, fragment "
            "FROM areas JOIN targets USING (id) ORDER BY top, areas.rowid"
        ):
            yield LinkedArea(top, left, bottom, right, with_fragment(address, fragment))


def _as_range(reference: str) -> str:
    return reference if ":" in reference else f"{reference}:{reference}"


def _elements(span: Span, name: str) -> Iterator[Attributes]:
    """Yield the attributes of each element of this name, without holding them all."""
    pending: list[Attributes] = []
    for _ in XmlParser({name: pending.append}, {}, None).parse(span.blocks()):
        yield from map(without_prefixes, pending)
        pending.clear()
