"""Select the staged rows of a Review tab, a problem group or a search.

Pages are found by row number, and not by offset, so the last page costs no more than the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, repeat
from operator import attrgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ColumnElement, Connection, Select, and_, or_, select, text, true

from importer.db import blocks, problems
from importer.db import rows as row_store
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.db.blocks import Block
from importer.db.column_types import encoding_of
from importer.db.row_types import BUCKET_OF_PLAN, PAST_LAST_ROW, REJECTED, WAITING, StagedRow, current_cells
from importer.db.tables import OWN_OUTCOME, UNUSUAL_BUCKET, rows
from importer.formats.cells import text_of
from importer.text import without_accents
from importer.uploads.upload import VALID_BUCKETS, ProblemGroup, Upload
from importer.worker import chunks

Condition = ColumnElement[bool]

OUTCOME_OF_BUCKET = {"create": "created", "update": "updated", "unchanged": "unchanged"}
# The buckets of each tab. A tab omits the rows that the admin left out, and a "verdict:" view includes them.
TABS = {"valid": (*VALID_BUCKETS, "remove")} | {
    name: (name,) for name in (*VALID_BUCKETS, "invalid", "duplicate", "left_out", "remove")
}
_LETTER_OF_BUCKET: dict[str, str] = {
    bucket: blocks.LETTER_OF_PLAN[plan] for plan, bucket in BUCKET_OF_PLAN.items()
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
    """A part of a view, and the range of row numbers in which its rows lie."""

    condition: Condition  # selects its loose rows
    first: int = 0
    last: int = PAST_LAST_ROW
    letters: str = ""  # the plans of its rows that are in blocks
    spans: Sequence[Sequence[int]] = ((0, PAST_LAST_ROW),)  # and where those rows lie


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
    subsets = [] if selection.group else _subsets_of_view(connection, upload, selection.view)
    in_blocks = _candidates_in_blocks(connection, upload, selection, subsets, first, last, limit, backwards)
    if len(in_blocks) == limit:  # no loose row beyond these is needed
        first, last = (in_blocks[-1], last) if backwards else (first, in_blocks[-1])
    matching = _may_contain(backend_of(connection), selection.search) if selection.search else true()
    query = nearest_first(select(*_ROW_COLUMNS).where(rows.c.upload_id == upload.id, matching), rows.c.number)
    # One query for each subset lets each use its own index. SQLite uses only one range of a column, so the
    # page's range and the subset's are merged into one.
    conditions = [
        subset.condition & rows.c.number.between(max(first, subset.first), min(last, subset.last))
        for subset in subsets
    ]
    loose: dict[int, StagedRow] = {}
    with backend_of(connection).in_index_order():
        if selection.group:
            members: Any = problems.select_group_rows(upload.id, selection.group, first, last)
            if not selection.search:
                members = connection.scalars(nearest_first(members, members.selected_columns[0])).all()
                first, last = min(members, default=0), max(members, default=0)
            conditions = [rows.c.number.between(first, last) & rows.c.number.in_(members)]
        for condition in conditions:
            loose |= {row.number: StagedRow._make(row) for row in connection.execute(query.where(condition))}
    nearest = set(sorted({*in_blocks, *loose}, reverse=backwards)[:limit])
    found = row_store.rows_by_number(connection, upload.id, nearest - loose.keys())
    found += [row for number, row in loose.items() if number in nearest]
    return sorted(found, key=attrgetter("number"), reverse=backwards)


def _candidates_in_blocks(
    connection: Connection,
    upload: Upload,
    selection: Selection,
    subsets: Sequence[_Subset],
    first: int,
    last: int,
    limit: int,
    backwards: bool,
) -> list[int]:
    """Return the numbers of the candidates that are not loose, nearest first."""
    group, subsets = selection.group, [subset for subset in subsets if subset.letters]
    if not (ranges := [group] if group else subsets):
        return []
    first, last = max(first, min(part.first for part in ranges)), min(last, max(part.last for part in ranges))
    parts = ["problems"] * bool(group) + ["cells"] * bool(selection.search)
    letters = None if group else "".join(subset.letters for subset in subsets)
    numbers: list[int] = []
    held = blocks.scan(
        connection,
        upload.id,
        *parts,
        first=first,
        last=last,
        letters=letters,
        with_part="problems" if group else None,
        backwards=backwards,
    )
    for block, cells in blocks.with_texts(held) if selection.search else zip(held, repeat(b"")):
        hits = _numbers_that_may_contain(block, cells, selection.search) if selection.search else None
        if hits == set():
            continue
        members = (
            problems.group_rows_in(block, group, first, last)
            if group
            else _members(block, subsets, first, last)
        )
        numbers += sorted(members if hits is None else hits.intersection(members), reverse=backwards)
        if len(numbers) >= limit:
            break
    return numbers[:limit]


def _members(block: Block, subsets: Sequence[_Subset], first: int, last: int) -> set[int]:
    """Return the numbers of a block's rows, from `first` to `last`, that are in any of the subsets."""
    return {
        number
        for subset in subsets
        for start, end in subset.spans
        for number in block.numbers_at(block.positions(subset.letters, max(first, start), min(last, end)))
    }


def _in_buckets(upload: Upload, *buckets: str) -> list[_Subset]:
    return [
        _Subset(
            and_(rows.c.bucket == bucket, true() if bucket == "create" else text(UNUSUAL_BUCKET)),
            upload.tally.buckets[bucket][1],
            upload.tally.buckets[bucket][2],
            _LETTER_OF_BUCKET.get(bucket, ""),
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
            # In a block, a row is left out only by a rule, and that finds no fault with it.
            subset._replace(
                condition=subset.condition & _VERDICT[name], letters=subset.letters * (name == "valid")
            )
            for subset in _in_buckets(upload, "left_out")
        ]
    if name == "report":
        return _subsets_of_view(connection, upload, "verdict:invalid") + _with_outcome("failed", REJECTED)
    if name == "edited":
        return [_Subset(rows.c.edits.is_not(None))]
    if name == "kept":
        return [_Subset(rows.c.kept_because.is_not(None))] if upload.kept else []
    return [_Subset(true(), letters=blocks.IN_BLOCK)] if name == "all" else _in_buckets(upload, *TABS[name])


def _by_outcome(connection: Connection, upload: Upload, outcome: str) -> list[_Subset]:
    """Return the subsets of rows that have this outcome.

    A row that did as Review planned stores no outcome. It has its planned outcome once its chunk has
    committed.
    """
    if outcome == "failed":
        return _in_buckets(upload, "invalid") + _with_outcome("failed", REJECTED)
    if outcome == "removed":
        return _with_outcome(outcome)
    reached, unreached = chunks.reached_spans(connection, upload.id, upload.last_row or 0)

    def as_planned(spans: list[list[int]], *buckets: str) -> list[_Subset]:
        if not spans:
            return []
        # "+ 0" hides these ranges from the index, so the query planner uses the one range around them all.
        position = (rows.c.group_start if upload.has_parents else rows.c.number) + 0
        within = or_(*(position.between(first, last) for first, last in spans))
        end = PAST_LAST_ROW if upload.has_parents else spans[-1][1]
        planned = rows.c.outcome.is_(None) & within
        return [
            _Subset(condition & planned, max(first, spans[0][0]), min(last, end), letters, spans)
            for condition, first, last, letters, _ in _in_buckets(upload, *buckets)
        ]

    if outcome != "skipped":
        bucket = next(bucket for bucket, planned in OUTCOME_OF_BUCKET.items() if planned == outcome)
        return _with_outcome(outcome) + as_planned(reached, bucket)
    skipped = _with_outcome("skipped") + _in_buckets(upload, "duplicate", "left_out")
    if upload.unreached_are_skipped:
        skipped += _with_outcome(WAITING) + as_planned(unreached, *VALID_BUCKETS)
        skipped += [
            subset._replace(condition=subset.condition & rows.c.outcome.is_(None))
            for subset in _in_buckets(upload, "remove")
        ]
    return skipped


def _may_contain(backend: Backend, wanted: str) -> Condition:
    """Return a condition that lets the database skip loose rows that cannot match. `_contains` then decides.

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


def _numbers_that_may_contain(block: Block, text: bytes, wanted: str) -> set[int]:
    """Return the numbers of the rows in a block that a search cannot rule out. `_contains` then decides."""
    plain = _as_json(without_accents(wanted))
    # Most blocks are ruled out whole. Only the lines that are not ASCII need the slow kind of folding.
    if (
        plain.encode() not in text.lower()
        and (b"\\" not in text or b"\\u" not in text)  # one byte is found much faster than two
        and (text.isascii() or plain not in without_accents("\n".join(filterfalse(str.isascii, block.cells))))
    ):
        return set()
    return {
        number
        for number, cells in zip(block.numbers, block.cells, strict=True)
        if "\\u" in cells or plain in without_accents(cells)
    }


def _as_json(text: str) -> str:
    return orjson.dumps(text).decode()[1:-1]


def _contains(row: StagedRow, wanted: str) -> bool:
    wanted = without_accents(wanted)
    if not row.edits and "\\u" not in row.cells and _as_json(wanted) not in without_accents(row.cells):
        return False
    cells = orjson.loads(row.cells) + (current_cells(row.cells, row.edits) if row.edits else [])
    return any(wanted in without_accents(text_of(cell)) for cell in cells)
