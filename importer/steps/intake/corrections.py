"""Reading a file of corrected rows the way that its first upload was read."""

from typing import BinaryIO

from importer.reading import Unreadable
from importer.schema.mapping import IGNORED, Reading
from importer.schema.memory import signatures
from importer.steps.intake.opening import open_file
from importer.steps.runtime.services import Site
from importer.store.upload_state import Upload


def reading_like(site: Site, parent: Upload, file: BinaryIO) -> Reading:
    """Columns are followed by their headers, since a person may have moved or deleted some."""
    binding, was = site.binding(parent.resource), parent.mapping
    fields = {name: was.field_of(column) for column, name in enumerate(signatures(parent.headers))}
    by_header = {header: was.field_of(column) for column, header in enumerate(parent.headers)}
    hints = Reading(columns={header: name for header, name in by_header.items() if header and name})
    # A file with no header is mended as such. Its error report has one all the same, and is known by it.
    hints.header_row = 0 if parent.layout and parent.layout.headerless else None
    try:
        with open_file(site, binding, parent.tenant, hints, file) as (table, _):
            layout = table.layout
    except Unreadable:
        return Reading()  # receiving it gives the cause
    reading = Reading(fixed={name: text for name, text in was.fixed.items() if name in binding.fields})
    if not layout.doubt:
        reading = reading.laid_out_as(layout)
    for column, signature in enumerate(signatures(layout.headers)):
        if signature not in fields:
            continue
        name, position = fields[signature] or IGNORED, f"#{column + 1}"
        reading.columns[position] = name if name in binding.fields else IGNORED
        if name in binding.fields and (way := was.conventions.get(name)):
            getattr(reading, binding.fields[name].convention or "")[position] = way
    return reading
