"""A look at the top of a file under some reading, for a person who is choosing one. It stores nothing."""

from dataclasses import dataclass, field, replace
from itertools import islice

from importer.reading import Layout, Unreadable
from importer.reading.cells import Row
from importer.schema.mapping import Mapper, Mapping, Question, Reading
from importer.steps.column_evidence import ColumnEvidence
from importer.steps.convert import cells_for
from importer.steps.opening import open_file, stored_file
from importer.steps.options import check_reading
from importer.steps.run import Run
from importer.steps.site import Site
from importer.store.upload import Upload

SAMPLE_ROWS = 200
SHOWN_VALUES = 5


@dataclass
class ColumnsPreview:
    layout: Layout | None  # None if the file cannot be read this way; `questions` says why
    sheets: list[str]
    questions: list[Question]
    rows: list[Row] = field(default_factory=list)
    mapping: Mapping = field(default_factory=Mapping)  # its conventions are those that the sample settles
    values: dict[str, list[tuple[str, bool]]] = field(
        default_factory=dict
    )  # field -> (as read, or its problem; ok)

    @property
    def width(self) -> int:
        """Columns past the header count too, so that they can be mapped or ignored."""
        return max([len(self.layout.headers) if self.layout else 0, *(len(cells) for _, cells in self.rows)])


def preview(site: Site, upload: Upload, reading: Reading) -> ColumnsPreview:
    binding = site.binding(upload.resource)
    check_reading(binding, reading)
    try:
        with open_file(site, binding, upload.tenant, reading, stored_file(site, upload)) as (table, memory):
            layout, rows = table.layout, list(islice(table.rows, SAMPLE_ROWS))
    except Unreadable as error:
        return ColumnsPreview(None, error.sheets, [Question(str(error), error.option or "file")])
    mapper = Mapper(binding, layout, reading, memory)
    mapping = mapper.map(upload.mode, can_ask=True)
    run, lines = Run(site, replace(upload, layout=layout, mapping=mapping)), [cells for _, cells in rows]
    evidence = ColumnEvidence(run, {})
    mapping.conventions = evidence.add([number for number, _ in rows], lines)
    doubts = [Question(layout.doubt, layout.doubt_option or "map")] if layout.doubt else []
    shown = ColumnsPreview(
        layout, layout.sheets, doubts + mapper.questions + evidence.questions, rows, mapping
    )
    for name in mapping.fed:
        typed = binding.fields[name].reading_as(mapping.conventions.get(name))
        values, problems = typed.convert(
            [cell for cell in cells_for(mapping, name, lines) if cell][:SHOWN_VALUES]
        )
        shown.values[name] = [
            (problems[at].message, False)
            if at in problems and not problems[at].warning
            else (typed.format(value), True)
            for at, value in enumerate(values)
        ]
    return shown
