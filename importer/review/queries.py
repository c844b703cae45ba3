"""Select the staged rows of a Review tab, a problem group or a search.

Pages are found by row number, and not by offset, so the last page costs no more than the first.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select, text, true

from importer.db import problems
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.db.column_types import encoding_of
from importer.db.rows import REJECTED, WAITING, StagedRow, current_cells
from importer.db.tables import OWN_OUTCOME, UNUSUAL_BUCKET, rows
from importer.formats.cells import text_of
from importer.text import without_accents
from importer.uploads.upload import VALID_BUCKETS, ProblemGroup, Upload
from importer.worker import chunks

Condition = ColumnElement[bool]

PAST_LAST_ROW = 2**31 - 1  # past any row
OUTCOME_OF_BUCKET = {"create": "created", "update": "updated", "unchanged": "unchanged"}
# The buckets of each tab. A tab omits the rows that the admin left out, and a "verdict:" view includes them.
TABS = {"valid": VALID_BUCKETS} | {
    name: (name,) for name in (*VALID_BUCKETS, "invalid", "duplicate", "left_out")
}
_ROW_COLUMNS = [rows.c[name] for name in StagedRow._fields]
_INVALID = (rows.c.plan == "invalid") | rows.c.blocked
_VERDICT = {"invalid": _INVALID, "duplicate": ~_INVALID & (rows.c.plan == "exists")}
_VERDICT["valid"] = ~_INVALID & (rows.c.plan != "exists")


@dataclass(frozen=True)
class Selection:
    """Which of an upload's rows to show."""

    # "all", "report", "kept", "edited", a key of TABS, or a name after "verdict:" or "outcome:".
    view: str = "all"
    group: ProblemGroup | None = None  # in place of the view
    search: str = ""


class _Subset(NamedTuple):
    """A part of a view: a condition, and the range of row numbers in which its rows lie."""

    condition: Condition
    first: int = 0
    last: int = PAST_LAST_ROW

    def narrowed(self, condition: Condition, first: int = 0, last: int = PAST_LAST_ROW) -> "_Subset":
        return _Subset(self.condition & condition, max(self.first, first), min(self.last, last))


def fetch(
    connection: Connection,
    upload: Upload,
    selection: Selection,
    start: int,
    limit: int,
    backwards: bool = False,
) -> list[StagedRow]:
    """Return up to `limit` rows after row `start`, or before it, nearest first."""
    matches: list[StagedRow] = []
    batch = limit
    while True:
        candidates = _candidates(connection, upload, selection, start, batch, backwards)
        matches += [row for row in candidates if not selection.search or _contains(row, selection.search)]
        if len(matches) >= limit or len(candidates) < batch:
            return matches[:limit]
        start, batch = candidates[-1].number, max(limit, upload.batch_limit or 2000)


def _candidates(
    connection: Connection, upload: Upload, selection: Selection, start: int, limit: int, backwards: bool
) -> list[StagedRow]:
    """Return the next rows of the selection. With a search, some of them may turn out not to match."""

    def nearest_first(query: Select[Any], number: Any) -> Select[Any]:
        return query.order_by(number.desc() if backwards else number).limit(limit)

    first, last = (0, start - 1) if backwards else (min(start + 1, PAST_LAST_ROW), PAST_LAST_ROW)
    matching = _may_contain(backend_of(connection), selection.search) if selection.search else true()
    query = nearest_first(select(*_ROW_COLUMNS).where(rows.c.upload_id == upload.id, matching), rows.c.number)
    subsets = [] if selection.group else _subsets_of_view(connection, upload, selection.view)
    with backend_of(connection).in_index_order():
        if selection.group:
            members: Any = problems.select_group_rows(upload.id, selection.group, first, last)
            if not selection.search:
                members = connection.scalars(nearest_first(members, members.selected_columns[0])).all()
                first, last = min(members, default=0), max(members, default=0)
            chosen = rows.c.number.between(first, last) & rows.c.number.in_(members)
            return list(map(StagedRow._make, connection.execute(query.where(chosen))))
        # One query for each subset lets each use its own index. SQLite uses only one range of a column, so
        # the page's range and the subset's are merged into one.
        by_number = {
            row.number: row
            for subset in subsets
            for row in connection.execute(
                query.where(
                    subset.condition, rows.c.number.between(max(first, subset.first), min(last, subset.last))
                )
            )
        }
    return [StagedRow._make(by_number[number]) for number in sorted(by_number, reverse=backwards)[:limit]]


def _in_buckets(upload: Upload, *buckets: str) -> list[_Subset]:
    return [
        _Subset(
            and_(rows.c.bucket == bucket, true() if bucket == "create" else text(UNUSUAL_BUCKET)),
            *upload.tally.buckets[bucket][1:],
        )
        for bucket in buckets
        if upload.tally.count(bucket)
    ]


def _with_outcome(*outcomes: str) -> list[_Subset]:
    return [_Subset(and_(text(OWN_OUTCOME), rows.c.outcome == outcome)) for outcome in outcomes]


def _subsets_of_view(connection: Connection, upload: Upload, view: str) -> list[_Subset]:
    """Return the subsets whose union is the view."""
    kind, _, name = view.rpartition(":")
    if not upload.total:
        return []
    if kind == "outcome":
        return _by_outcome(connection, upload, name) if upload.has_outcomes else []
    if kind == "verdict":
        return _in_buckets(upload, *TABS[name]) + [
            subset.narrowed(_VERDICT[name]) for subset in _in_buckets(upload, "left_out")
        ]
    if name == "report":
        return _subsets_of_view(connection, upload, "verdict:invalid") + _with_outcome("failed", REJECTED)
    if name == "edited":
        return [_Subset(rows.c.edits.is_not(None))]
    if name == "kept":
        return [_Subset(rows.c.kept_because.is_not(None))] if upload.kept else []
    return [_Subset(true())] if name == "all" else _in_buckets(upload, *TABS[name])


def _by_outcome(connection: Connection, upload: Upload, outcome: str) -> list[_Subset]:
    """Return the subsets of rows that have this outcome.

    A row that did as Review planned stores no outcome. It has its planned outcome once its chunk has
    committed.
    """
    if outcome == "failed":
        return _in_buckets(upload, "invalid") + _with_outcome("failed", REJECTED)
    reached, unreached = chunks.reached_spans(connection, upload.id, upload.last_row or 0)

    def as_planned(spans: list[list[int]], *buckets: str) -> list[_Subset]:
        if not spans:
            return []
        # "+ 0" hides these ranges from the index, so the query planner uses the one range around them all.
        position = (rows.c.group_start if upload.has_parents else rows.c.number) + 0
        within = or_(*(position.between(first, last) for first, last in spans))
        end = PAST_LAST_ROW if upload.has_parents else spans[-1][1]
        planned = rows.c.outcome.is_(None) & within
        return [subset.narrowed(planned, spans[0][0], end) for subset in _in_buckets(upload, *buckets)]

    if outcome != "skipped":
        bucket = next(bucket for bucket, planned in OUTCOME_OF_BUCKET.items() if planned == outcome)
        return _with_outcome(outcome) + as_planned(reached, bucket)
    skipped = _with_outcome("skipped") + _in_buckets(upload, "duplicate", "left_out")
    if upload.unreached_are_skipped:
        skipped += _with_outcome(WAITING) + as_planned(unreached, *VALID_BUCKETS)
    return skipped


def _may_contain(backend: Backend, wanted: str) -> Condition:
    """Return a condition that lets the database skip rows that cannot match. `_contains` then decides.

    A database may know only the case of ASCII letters, and no accents. So it rules out only text that is
    ASCII.
    """
    plain = _as_json(without_accents(wanted))

    def may_match(column: ColumnElement[str]) -> Condition:
        unsure = backend.has_non_ascii(column)
        if encoding_of(backend.dialect):  # the characters that this database lacks are stored as escapes
            unsure |= column.contains("\\u", autoescape=True)
        if not plain.isascii():
            return unsure
        return (backend.may_contain(column, plain) & column.icontains(plain, autoescape=True)) | unsure

    return may_match(rows.c.cells) | (rows.c.edits.is_not(None) & may_match(rows.c.edits))


def _as_json(text: str) -> str:
    return orjson.dumps(text).decode()[1:-1]


def _contains(row: StagedRow, wanted: str) -> bool:
    wanted = without_accents(wanted)
    if not row.edits and "\\u" not in row.cells and _as_json(wanted) not in without_accents(row.cells):
        return False
    cells = orjson.loads(row.cells) + (current_cells(row.cells, row.edits) if row.edits else [])
    return any(wanted in without_accents(text_of(cell)) for cell in cells)
