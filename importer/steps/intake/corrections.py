"""Reading a file of corrected rows the way that its first upload was read."""

from dataclasses import replace
from typing import BinaryIO

from importer.reading import Unreadable
from importer.schema.lessons import taught
from importer.schema.mapping import NO_PROFILE, Reading, place_of
from importer.schema.profile import Profile
from importer.steps.intake.opening import Sight
from importer.steps.runtime.services import Site
from importer.store.upload_state import Upload


def reading_like(site: Site, parent: Upload, file: BinaryIO) -> Reading:
    """Columns are followed by their headers, since a person may have moved or deleted some."""
    if parent.layout is None:
        return Reading()
    binding, was = site.binding_of(parent), parent.mapping
    first = taught(Profile(), parent.layout, Reading(confirmed=True), was).within(binding.fields)
    hints = Reading(columns={first.header_of(column): "" for column in first.needs}, pinned={})
    # A file with no header is mended as such. Its error report has one all the same, and is known by it.
    hints.header_row = 0 if parent.layout.headerless else None
    try:
        with Sight.of(site, parent, hints).open(file) as (table, _):
            layout = table.layout
    except Unreadable:
        return Reading()  # receiving it gives the cause
    positions = first.positions_in(layout.headers)
    reading = first.choices_at({column: at for column, at in positions.items() if at < len(layout.headers)})
    for name, way in was.conventions.items():
        if way and name in binding.fields and (convention := binding.fields[name].convention):
            for column in (
                column for column, names in first.needs.items() if name in names and column in positions
            ):
                getattr(reading, convention)[f"#{positions[column] + 1}"] = way
    if parent.layout.headerless:
        reading.header_row = layout.header_row
    reading.keep = Profile(keep=was.keep).within(binding.fields).keep
    return replace(reading, profile=NO_PROFILE, seen=None if layout.doubt else place_of(layout))
