"""Opening an upload's file as a table, helped by the resource's fields and by remembered mappings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

from importer.messages import Message
from importer.reading import Layout, Options, Table, open_table
from importer.reading.text.accents import read_in
from importer.schema.binding import Binding
from importer.schema.mapping import Reading, position_named
from importer.schema.matching import header_scorer
from importer.schema.memory import encoding_in, recall, signatures
from importer.schema.similarity import fold
from importer.steps.runtime.services import Site
from importer.store import files, memories
from importer.store.upload_state import Upload

NO_ROWS = Message("The file has a header but no data rows.")


def stored_file(site: Site, upload: Upload) -> BinaryIO:
    return files.open_parts(upload.file_size, lambda part: files.read_part(site.connection, upload.id, part))


@contextmanager
def open_file(
    site: Site, binding: Binding, tenant: str | None, reading: Reading, file: BinaryIO
) -> Iterator[tuple[Table, dict[str, Any]]]:
    """The table, and the remembered mapping that fits it, if any."""
    known = memories.of(site.connection, binding.resource.name, tenant)
    by_fields = header_scorer(list(binding.fields.values()))
    remembered = [{name for name, field in memory["columns"].items() if field} for memory in known]
    named = {fold(column) for column in reading.columns if position_named(column) is None}

    def score(cells: Sequence[str]) -> int:
        present = set(signatures(cells)) if remembered else set()
        chosen = len(named.intersection(map(fold, filter(None, cells)))) if named else 0
        return max([by_fields(cells) + chosen, *(len(names) for names in remembered if names <= present)])

    file.seek(0)
    with open_table(file, reading.options, site.settings.limits, score) as table:
        memory = memory_for(known, table.layout, binding)
        options = _as_last_time(reading.options, table.layout, memory)
        if not options.encoding and (encoding := _last_encoding(known, table.layout, binding)):
            options = replace(options, encoding=encoding)
        if options == reading.options:
            yield table, memory
            return
    file.seek(0)
    with open_table(file, options, site.settings.limits, score) as table:
        yield table, memory_for(known, table.layout, binding)


def memory_for(known: Sequence[dict[str, Any]], layout: Layout, binding: Binding) -> dict[str, Any]:
    """An export has the resource's own columns, which no remembered layout may redirect."""
    return {} if layout.written_by_us == "export" else recall(known, layout.headers, binding)


def _as_last_time(options: Options, layout: Layout, memory: dict[str, Any]) -> Options:
    """Last time's choice settles only what this file leaves open."""
    if layout.doubt_option == "sheet" and memory.get("sheet") in layout.sheets:
        options = replace(options, sheet=memory["sheet"])
    if layout.doubt_option in ("header_row", "delimiter") and memory:
        options = replace(options, header_row=layout.header_row, delimiter=layout.delimiter)
    return options


def _last_encoding(known: Sequence[dict[str, Any]], layout: Layout, binding: Binding) -> str | None:
    """The encoding confirmed for this layout, if the guess differs. A guess may garble the header too."""
    if not (layout.encoding and layout.accented):
        return None
    for encoding in dict.fromkeys(filter(None, map(encoding_in, known))):
        headers = read_in(layout.headers, layout.encoding, encoding)
        if headers and encoding_in(recall(known, headers, binding)) == encoding:
            return None if encoding == layout.encoding else encoding
    return None
