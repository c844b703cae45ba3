"""Lay out a page of an upload's rows as a table, with each problem at its cell."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from flask import request, url_for

from importer.db.column_types import storable
from importer.db.row_types import PAST_LAST_ROW
from importer.fields.problems import Problem
from importer.i18n.messages import Message, joined
from importer.mapping.field_cells import text_to_edit
from importer.mapping.options import column_title
from importer.mount import mount
from importer.pipeline.stray_lines import named_width
from importer.review import rows as shown_rows
from importer.review import stored_values
from importer.review.queries import Selection
from importer.review.rows import Page, ShownRow, describe_problem, record_urls
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload
from importer.web.language import request_language
from importer.web.pages.inputs import number_argument

# A wide file gets fewer rows on a page, to keep the number of cells down.
_MAX_ROWS, _MIN_ROWS, _MAX_CELLS = 50, 10, 3000
# The query parameters that say which rows the grid shows.
POSITION_ARGUMENTS = ("tab", "group", "search", "row", "after", "before", "rows")


@dataclass
class GridColumn:
    title: str
    name: str | None  # the name of the field that the column fills
    label: str


@dataclass
class GridCell:
    text: str
    original: str | None  # the file's own text, if the cell was edited
    remark: str | None  # says what would be stored, where that differs from the text
    problems: list[Problem] = field(default_factory=list)
    change: tuple[str | None, str] | None = None

    @property
    def bad(self) -> bool:
        return any(not problem.warning for problem in self.problems)


@dataclass
class GridRow:
    row: ShownRow
    cells: list[GridCell]
    notes: list[Problem]  # problems and changes that belong to no single cell
    bad_labels: list[str]  # labels of the bad cells, which may be scrolled out of sight
    record_url: str | None


class Grid:
    """One page of rows, chosen by the query string: a tab, a problem group, a search and a row to start from.

    With `rows=2,5,9` the grid shows exactly those rows, whatever their verdicts have become. Review's script
    asks for that, so that no row moves while somebody types.
    """

    def __init__(
        self,
        upload: Upload,
        tabs: Collection[str],
        first_tab: str,
        row: int | None = None,
    ) -> None:
        services, arguments = mount().services, request.args
        self._upload = upload
        self._binding = services.binding_for_upload(upload)
        self._fields = self._binding.fields
        self.search = storable(arguments.get("search", "").strip()[:200])
        self.wanted_row = upload.file_row(row) if row else number_argument("row")
        self.group = next(
            (group for group in upload.tally.groups if group.id == arguments.get("group")), None
        )
        self.tab = arguments["tab"] if arguments.get("tab") in tabs else first_tab
        after, before = number_argument("after") or 0, number_argument("before")
        if self.wanted_row and (row or (after == 0 and before is None)):
            self.tab, self.group, self.search = "all", None, ""
            after, before = (row or self.wanted_row * upload.mapping.numbers_per_row) - 1, None
        selection = Selection(self.tab, self.group, self.search)
        limit = max(_MIN_ROWS, min(_MAX_ROWS, _MAX_CELLS // max(1, len(upload.headers))))
        pinned_page = self._pinned_page(selection)
        self.is_pinned = pinned_page is not None
        page = pinned_page or shown_rows.page(
            services, upload, selection, after=after, before=before, limit=limit
        )
        if not page.rows and (after or before):  # its rows were mended, or the number is past the end
            after, before = 0, PAST_LAST_ROW if after else None
            page = shown_rows.page(services, upload, selection, before=before, limit=limit)
        self.has_previous, self.has_next = page.has_previous, page.has_next
        self._filters: dict[str, Any] = {
            "tab": self.tab,
            "group": self.group and self.group.id,
            "search": self.search or None,
        }
        self.place: dict[str, Any] = self._filters | {"after": after or None, "before": before}
        width = max([len(upload.headers), *(len(row.typed_cells) for row in page.rows)])
        self.columns = [self._column(column) for column in range(width)]
        urls = record_urls(services, upload, page.rows)
        in_review = upload.status == "staged"
        self._remarks = stored_values.remarks(UploadContext(services, upload), page.rows) if in_review else {}
        self.rows = [self._row(row, urls.get(row.number)) for row in page.rows]

    def url(self, **changes: Any) -> str:
        """Return the URL of the first page of these rows.

        `changes` replaces query parameters, such as the tab.
        """
        return url_for(".upload", upload_id=self._upload.id, **self._filters | changes)

    def action(self, endpoint: str, **arguments: Any) -> str:
        """Return the URL of `endpoint` with this page's position, so that its view can lead back here."""
        return url_for(endpoint, upload_id=self._upload.id, **self.place | arguments)

    @property
    def last_url(self) -> str:
        return self.url(before=PAST_LAST_ROW)

    def _pinned_page(self, selection: Selection) -> Page | None:
        """Return exactly the rows that the `rows` query parameter lists, or None if it lists none."""
        services, upload = mount().services, self._upload
        texts = request.args.get("rows", "").split(",")[:_MAX_ROWS]
        numbers = [min(int(text[:10]), PAST_LAST_ROW) for text in texts if text.isdecimal()]
        if not (rows := shown_rows.numbered(services, upload, numbers)):
            return None
        earlier = shown_rows.page(services, upload, selection, before=rows[0].number, limit=1)
        later = shown_rows.page(services, upload, selection, after=rows[-1].number, limit=1)
        return Page(rows, bool(earlier.rows), bool(later.rows))

    def _column(self, column: int) -> GridColumn:
        names = self._upload.mapping.fields_of(column)
        label = request_language().text(
            joined((self._fields[name].label for name in names if name in self._fields), ", ")
        )
        title = request_language().text(column_title(self._upload.headers, column))
        return GridColumn(
            title, next(iter(names[::-1] if column in self._upload.mapping.unpivoted else names), None), label
        )

    def _row(self, row: ShownRow, record_url: str | None) -> GridRow:
        services, upload = mount().services, self._upload
        texts = [text_to_edit(upload.mapping, column, row.typed_cells) for column in range(len(self.columns))]
        cells = [
            GridCell(text, row.originals.get(column), self._remarks.get((row.number, column)))
            for column, text in enumerate(texts)
        ]
        notes, bad_labels = [], []
        for problem in row.problems:
            columns = upload.mapping.columns_in(problem.field, row.typed_cells)[:1]
            if problem.code == "stray_cell":
                past_header = range(named_width(upload.headers), len(texts))
                columns = [column for column in past_header if texts[column].strip()][:1]
            if columns and columns[0] < len(cells):
                cells[columns[0]].problems.append(problem)
                if not problem.warning:
                    bad_labels.append(self.columns[columns[0]].label or self.columns[columns[0]].title)
            else:
                notes.append(problem._replace(message=describe_problem(services, upload, problem)))
        changes = row.changes if row.bucket in ("create", "update") else {}
        for name, (old, new) in changes.items():
            columns = upload.mapping.columns_in(name, row.typed_cells)
            if columns and columns[0] < len(cells) and name not in upload.mapping.splits:
                cells[columns[0]].change = (old, new)
            elif name in self._binding.changeable_fields:
                label, blank = self._binding.field(name).label, Message("blank")
                message = Message("{label}: {old} → {new}", label=label, old=old or blank, new=new or blank)
                if old is None:  # the resource hides its records
                    message = Message("{label} changes to {new}", label=label, new=new or blank)
                notes.append(Problem("change", message, warning=True))
        if derived := self._remarks.get((row.number, None)):
            notes.append(Problem("change", derived, warning=True))
        return GridRow(row, cells, notes, list(dict.fromkeys(bad_labels)), record_url)
