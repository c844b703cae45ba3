"""Build rows as people and programs see them: verdict, outcome, cells, reasons and record id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import orjson

from importer.db import problems
from importer.db import rows as row_store
from importer.db.column_types import load_message
from importer.db.row_types import PAST_LAST_ROW, REJECTED, WAITING, StagedRow, current_cells
from importer.db.tallies import LEFT_OUT_BY, verdict_of
from importer.fields.problems import Problem
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.row_rules import why_left_out
from importer.privacy.checksums import checksum_in
from importer.privacy.host_messages import may_quote_record, withheld, withheld_problem
from importer.privacy.masks import MASK
from importer.privacy.sensitive import sensitive_fields
from importer.privacy.staged_rows import ERASED, NO_CELLS
from importer.privacy.summaries import secrets_of_row
from importer.privacy.viewing import hidden_cells, hidden_fields, hides_ids
from importer.resources.quoting import unquoted_problem
from importer.review import queries as review_queries
from importer.review.queries import OUTCOME_OF_BUCKET, Selection
from importer.services import Services
from importer.targets.records import record_id
from importer.text import without_accents
from importer.undo import log as undo_logs
from importer.uploads.context import UploadContext
from importer.uploads.upload import ProblemGroup, Upload
from importer.worker import chunks

_CODES_THAT_NAME_THEIR_FIELD = {"required"}


@dataclass
class ShownRow:
    """A staged row with its edits, problems and outcome worked out, ready for a page, a report or the API."""

    number: int
    file_row: int  # the number to show; it differs where a row of the file was unpivoted into several
    verdict: str
    outcome: str | None  # None until the import has decided the row
    bucket: str
    left_out: bool
    typed_cells: list[Cell]
    originals: dict[int, str]  # of the edited cells, by column
    problems: list[Problem]  # with the reason for a duplicate or a failure, as problems of the whole row
    changes: dict[str, tuple[str | None, str]]  # field -> old text (None if records are hidden), new text
    repeats: int | None
    attempts: int
    kept_because: str | None
    matched: str | None = None  # the identity of its record in Review, as JSON
    unmasked_cells: list[Cell] | None = None  # set if `typed_cells` has masks; never to be shown

    @property
    def cells(self) -> list[str]:
        return [text_of(cell) for cell in self.typed_cells]


@dataclass
class Page:
    rows: list[ShownRow]
    has_previous: bool
    has_next: bool


def page(
    services: Services,
    upload: Upload,
    selection: Selection,
    *,
    after: int = 0,
    before: int | None = None,
    limit: int = 50,
) -> Page:
    """Return the rows after row `after`, or the rows before row `before`."""
    if upload.purged_at:
        return Page([], False, False)
    backwards = before is not None
    start = max(0, min(after if before is None else before, PAST_LAST_ROW))
    stored = _fetch(services, upload, selection, start, limit + 1, backwards)
    has_behind = start not in (0, PAST_LAST_ROW) and bool(
        _fetch(services, upload, selection, start + (-1 if backwards else 1), 1, not backwards)
    )
    rows = _build_shown_rows(services, upload, sorted(stored[:limit], key=lambda row: row.number))
    has_ahead = len(stored) > limit
    if backwards:
        return Page(rows, has_previous=has_ahead, has_next=has_behind)
    return Page(rows, has_previous=has_behind, has_next=has_ahead)


def _fetch(
    services: Services, upload: Upload, selection: Selection, start: int, limit: int, backwards: bool
) -> list[StagedRow]:
    """Do as `review.queries.fetch`, but let no search find the cells that are hidden from the viewer."""
    hidden, wanted = selection.search and hidden_cells(services, upload), without_accents(selection.search)
    found: list[StagedRow] = []
    while True:
        stored = review_queries.fetch(services.connection, upload, selection, start, limit, backwards)
        if not hidden:
            return stored
        for row in stored:
            visible = hidden.replaced(current_cells(row.cells, row.edits), "")
            found += [row] * any(wanted in without_accents(text_of(cell)) for cell in visible)
        if len(found) >= limit or len(stored) < limit:
            return found[:limit]
        start = stored[-1].number


def find_row(services: Services, upload: Upload, number: int) -> ShownRow | None:
    """Return the row that has this number, if there is one."""
    rows = page(services, upload, Selection(), after=number - 1, limit=1).rows
    return rows[0] if rows and rows[0].number == number else None


def numbered(services: Services, upload: Upload, numbers: Sequence[int]) -> list[ShownRow]:
    """Return the rows that have these numbers, in the file's order."""
    return (
        _build_shown_rows(services, upload, row_store.rows_by_number(services.connection, upload.id, numbers))
        if numbers
        else []
    )


def iter_rows(services: Services, upload: Upload, selection: Selection) -> Iterator[ShownRow]:
    """Yield every row of the selection."""
    return chain.from_iterable(batches(services, upload, selection))


def batches(services: Services, upload: Upload, selection: Selection) -> Iterator[list[ShownRow]]:
    """Yield the selection's rows in batches, holding no connection while the caller works."""
    after = 0
    while not upload.purged_at:
        stored = review_queries.fetch(
            services.connection, upload, selection, after, min(upload.batch_limit or 2000, 2000)
        )
        if not stored:
            break
        rows, after = _build_shown_rows(services, upload, stored), stored[-1].number
        services.session().rollback()
        yield rows


def _build_shown_rows(services: Services, upload: Upload, stored: Sequence[StagedRow]) -> list[ShownRow]:
    problems_by_row = (
        problems.problems_of_rows(services.connection, upload.id, [row.number for row in stored])
        if stored
        else {}
    )
    reached = (
        chunks.reached_spans(services.connection, upload.id, 0)[0] if stored and upload.accepted_at else []
    )
    shows_records = services.shows_records(upload.resource)
    shown = []
    for row in stored:
        was_reached = row.bucket in OUTCOME_OF_BUCKET and any(
            first <= (row.group_start or row.number) <= last for first, last in reached
        )
        cells = orjson.loads(row.cells) if row.edits else []
        edited = map(int, orjson.loads(row.edits)) if row.edits else ()
        row_problems = problems_by_row.get(row.number, []) + _reasons(upload, row)
        shown.append(
            ShownRow(
                number=row.number,
                file_row=upload.file_row(row.number),
                verdict=verdict_of(row.plan, row.blocked, row.bucket),
                outcome=_outcome(upload, row, was_reached),
                bucket=row.bucket,
                left_out=row.left_out,
                typed_cells=current_cells(row.cells, row.edits),
                originals={
                    column: text_of(cells[column]) if column < len(cells) else "" for column in edited
                },
                problems=row_problems if shows_records else list(map(unquoted_problem, row_problems)),
                changes={
                    name: (old if shows_records else None, new)
                    for name, (_, old, new) in orjson.loads(row.changes or "{}").items()
                },
                repeats=row.repeats,
                attempts=row.attempts or int(was_reached),
                kept_because=row.kept_because and load_message(row.kept_because, row.kept_wording),
                matched=row.record,
            )
        )
    if upload.resource in services.resources:
        _mask(services, upload, shown, stored)
    return shown


def _mask(services: Services, upload: Upload, shown: list[ShownRow], stored: Sequence[StagedRow]) -> None:
    """Mask the values of these rows that the viewer may not see, or that are no longer kept."""
    binding = services.binding_for_upload(upload)
    if binding.resource.transform_takes_stored and not services.shows_records(upload.resource):
        for row in shown:  # what the file does not supply may have been worked out from stored values
            row.changes |= dict.fromkeys(row.changes.keys() - upload.mapping.filled_fields, (None, MASK))
    if not (sensitive := set(sensitive_fields(binding))):
        return
    hides_stored, hidden = hidden_fields(services, binding), hidden_cells(services, upload)
    for row, stored_row in zip(shown, stored, strict=True):
        for name in sensitive & row.changes.keys():
            old, new = row.changes[name]
            is_removed = not (old or new) and upload.ended
            # A value that the row's own cell does not supply may have been worked out from a stored value.
            hides_new = hidden or is_removed or (hides_stored and name not in upload.mapping.filled_fields)
            hides_old = old is not None and (hides_stored or is_removed)
            row.changes[name] = (MASK if hides_old else old, MASK if hides_new else new)
        if hides_stored:
            has_record = stored_row.plan != "create" or upload.has_parents
            row.kept_because = row.kept_because and withheld(row.kept_because)
            row.problems = [
                withheld_problem(problem)
                if may_quote_record(problem, binding.resource, has_record=has_record)
                else problem
                for problem in row.problems
            ]
        if hidden:
            if row.problems:
                secrets = secrets_of_row(hidden, stored_row)
                row.problems = [hidden.problem(problem, secrets) for problem in row.problems]
            row.unmasked_cells, row.typed_cells = row.typed_cells, hidden.replaced(row.typed_cells, MASK)
            row.originals = {
                at: MASK if text and hidden.covers(at) else text for at, text in row.originals.items()
            }


def _outcome(upload: Upload, row: StagedRow, was_reached: bool) -> str | None:
    """Work out a row's outcome. `was_reached` says that the chunk with this row has committed."""
    if not upload.has_outcomes:
        return None
    if row.outcome not in (None, WAITING):
        return "failed" if row.outcome == REJECTED else str(row.outcome)
    if row.bucket not in (*OUTCOME_OF_BUCKET, "remove"):
        return "failed" if row.bucket == "invalid" else "skipped"
    if was_reached and row.outcome is None:
        return OUTCOME_OF_BUCKET[row.bucket]
    return "skipped" if upload.unreached_are_skipped else None


def _reasons(upload: Upload, row: StagedRow) -> list[Problem]:
    """Return the reason for a failure, a duplicate or a rule's skip, as a problem of the whole row."""
    if row.error:
        failed = row.outcome in ("failed", REJECTED)
        return [
            Problem(
                "failed" if failed else "last_error",
                load_message(row.error, row.error_wording),
                warning=not failed,
            )
        ]
    if row.cells == NO_CELLS and row.plan != "invalid":  # an invalid row's own problems say so
        return [Problem("erased", ERASED, warning=True)]
    if row.plan == "skip":
        reason = why_left_out(upload.mapping, upload.headers, (row.effects or "").removeprefix(LEFT_OUT_BY))
        return [Problem("left_out_by_rule", reason, warning=True)]
    if row.plan == "exists" and row.matched and not row.blocked:
        return [Problem("exists", Message("A record with this key already exists."), warning=True)]
    if row.repeats:
        return [
            Problem(
                "repeats", Message("Repeats row {number}.", number=upload.file_row(row.repeats)), warning=True
            )
        ]
    return []


class RecordIds:
    """Finds the record that each row created, changed or matched.

    Ask in row order. Each undo log is read once, and its entries are dropped as their rows are passed.
    """

    def __init__(self, services: Services, upload: Upload) -> None:
        self._ctx = UploadContext(services, upload)
        self._unread_logs = list(undo_logs.list_summaries(services.connection, upload.id))
        self._identities: dict[int, Sequence[Any]] = {}

    def for_rows(self, rows: Sequence[ShownRow]) -> dict[int, Any]:
        """Return the record ids by row number.

        A failed row has none, nor has a row whose new record undo deleted.
        """
        target, is_undone = self._ctx.target, self._ctx.upload.status in ("undoing", "undone")
        if not rows or target is None or not target.records.identity:
            return {}
        if hides_ids(self._ctx.services, self._ctx.binding):
            return {}
        self._read(rows[0].number, rows[-1].number, len(target.records.identity))
        ids = {}
        for row in rows:
            identity = self._identities.pop(row.number, None) or orjson.loads(row.matched or "[]")
            is_gone = row.outcome == "created" and is_undone and not row.kept_because
            is_gone = is_gone or any(map(checksum_in, identity))  # a sensitive id is not kept
            if identity and not is_gone and row.outcome != "failed" and row.verdict != "invalid":
                ids[row.number] = record_id(target.snapshots.load(identity, ()).identity)
        return ids

    def _read(self, first: int, last: int, width: int) -> None:
        for log_entry in [
            log for log in self._unread_logs if log.first_row <= last and log.last_row >= first
        ]:
            self._unread_logs.remove(log_entry)
            undo_log = undo_logs.read(self._ctx.connection, log_entry.id)
            snapshots = dict(undo_log.created) | {number: taken for number, taken, _ in undo_log.updated}
            self._identities |= {
                number: taken[:width] for number, taken in snapshots.items() if number >= first
            }


def id_for_json(id: Any) -> Any:
    """Convert a record id for JSON: a number, a text, or a list of them for a key of several columns."""
    if isinstance(id, tuple):
        return list(map(id_for_json, id))
    return id if id is None or type(id) in (int, str) else str(id)


def id_as_text(id: Any) -> str:
    """Write a record id for a URL or a cell. An id of several columns is written as a JSON list."""
    converted = id_for_json(id)
    return orjson.dumps(converted).decode() if isinstance(converted, list) else str(converted)


def record_urls(services: Services, upload: Upload, rows: Sequence[ShownRow]) -> dict[int, str]:
    """Return a link to each written row's record, by row number, if the resource has a `record_url`."""
    link = services.resources[upload.resource].record_url
    written = [row for row in rows if row.outcome in ("created", "updated")]
    if not (written and link) or upload.status in ("undoing", "undone"):
        return {}
    return {number: link(id) for number, id in RecordIds(services, upload).for_rows(written).items()}


def describe_problem(services: Services, upload: Upload, problem: Problem | ProblemGroup) -> str:
    """Write a problem so that it makes sense away from its cell, by adding its field's label if needed."""
    field = services.binding_for_upload(upload).fields.get(problem.field)
    if field is None or _names_its_field(problem, field.label):
        return problem.message
    return Message("{label}: {problem}", label=field.label, problem=problem.message)


def _names_its_field(problem: Problem | ProblemGroup, label: str) -> bool:
    if isinstance(problem.message, Message):
        return problem.code in _CODES_THAT_NAME_THEIR_FIELD
    # A host's message is plain text, so only its start can tell. The host's tests compare it whole.
    return problem.message.startswith(label)


def describe_problem_group(services: Services, upload: Upload, group: ProblemGroup) -> str:
    """Write a group's problem with its row numbers, for places that have no table of rows to link to."""
    return with_row_numbers(
        describe_problem(services, upload, group), group.count, upload.file_row(group.first)
    )


def with_row_numbers(problem: str, count: int, first: int) -> str:
    """Put the row's number, or the count and first number of several rows, before a problem."""
    if count == 1:
        return Message("Row {number}: {reason}", number=first, reason=problem)
    return Message("{count:,} rows, from row {first}: {problem}", count=count, first=first, problem=problem)
