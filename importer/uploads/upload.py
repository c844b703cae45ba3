"""An upload as it stood when it was read, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from importer.formats import Layout
from importer.i18n.messages import Message
from importer.mapping.options import ColumnMapping, Question, Reading
from importer.resources.context import Actor

WORKING = (
    *("pending", "uploading", "uploaded", "staging", "accepted"),
    *("processing", "pausing", "cancelling", "undoing"),
)
ENDED = ("processed", "cancelled", "failed", "undone")
VERDICTS = ("valid", "invalid", "duplicate")
OUTCOMES = ("created", "updated", "unchanged", "skipped", "failed")
VALID_BUCKETS = ("create", "update", "unchanged")
MOST_NOTICES = 100
DAMAGED = Message(
    "What was stored with this upload cannot be read, so it cannot go on. Upload the file again."
)


@dataclass
class Choices:
    """What the admin decided in Review about the file as a whole."""

    last_wins: bool = False
    keep_total: bool = False
    blanks_clear: list[str] = field(default_factory=list)
    sync: bool = False
    language: str = ""  # of the page that it was uploaded on, for its mails


@dataclass
class Group:
    """Rows with one cause. With no `value`, it is the rest of that cause: every value not in `besides`."""

    id: str
    field: str
    code: str
    value: str | None
    besides: list[str]
    message: str
    suggestion: str
    warning: bool
    count: int
    first: int
    last: int


@dataclass
class MadeFix:
    """A fix to a group of rows, for as long as it can be taken back."""

    revision: int
    action: str
    field: str
    value: str | None
    text: str
    count: int
    first: int
    last: int
    always: bool = False  # once the upload is accepted, its profile makes this fix to later files
    # Keeping doubtful values edits no cell, so these say which problems it covers, as in `Group`.
    code: str = ""
    besides: Sequence[str] = ()


@dataclass
class Absent:
    """What a sync finds."""

    found: int  # records whose key the file lacks
    among: int  # records in scope that are not retired
    keyless: int  # rows whose key cannot be read, so that nobody can tell who is missing
    first_keyless: int | None


@dataclass
class Tally:
    """Review's totals, counted whenever verdicts change so that no page has to."""

    verdicts: dict[str, int] = field(default_factory=dict)
    buckets: dict[str, list[int]] = field(default_factory=dict)  # count, first row, last row
    changed: dict[str, int] = field(default_factory=dict)  # by field
    cleared: dict[str, int] = field(default_factory=dict)
    groups: list[Group] = field(default_factory=list)
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)  # by field: filled, invalid, common
    sampled: int = 0  # the rows that `filled` and `common` were taken from
    absent: int | None = None  # records that the file does not mention
    edited: int = 0
    missing: Absent | None = None
    parents: dict[str, int] | None = None  # total, create and update, where rows are lines
    kept_parents: list[str] = field(default_factory=list)  # why undo kept each, of the first few
    in_order: bool = False  # a row takes a unique value that an earlier row frees, so chunks run in order

    def count(self, *buckets: str) -> int:
        return sum(self.buckets[bucket][0] for bucket in buckets if bucket in self.buckets)


class Progress(NamedTuple):
    done: int
    goal: int


@dataclass
class Upload:
    id: int
    resource: str
    status: str
    revision: int
    message: str
    channel: str  # page, api, command, python or feed
    owner_id: str
    owner_name: str
    tenant: str | None
    actor: Actor
    filename: str
    file_size: int
    file_hash: str
    comment: str
    mode: str
    parent_id: int | None
    params: dict[str, Any]
    param_texts: dict[str, str]
    param_labels: dict[str, str]  # of the choices, as they read when the file was sent
    fixes: list[MadeFix]
    reading: Reading
    layout: Layout | None
    mapping: ColumnMapping
    questions: list[Question]
    notices: list[str]
    choices: Choices
    tally: Tally
    last_row: int | None  # set once every row of the file is stored
    batch_limit: int | None  # fewer rows at a time where they are large
    auto_accept: str | None
    chunk_size: int | None
    concurrency: int | None
    max_attempts: int | None
    pass_number: int
    # What chunks have counted. `counts` adds the rows that never reach a chunk.
    created: int
    updated: int
    unchanged: int
    skipped: int
    failed: int
    deleted: int
    restored: int
    kept: int
    retired: int
    spared: int
    parents_created: int
    parents_updated: int
    parents_deleted: int
    parents_restored: int
    parents_kept: int
    done: int
    goal: int
    done_at_start: int
    failed_step: str | None
    created_at: datetime
    moved_at: datetime
    started_at: datetime | None
    accepted_at: datetime | None
    purged_at: datetime | None
    declaration: dict[str, Any] | None  # None until staging, and from release 0.1, which took no fingerprint
    feed: str | None
    feed_path: str | None
    feed_modified: float | None
    returned: str | None
    deleted_by: str | None
    why_unreadable: str = ""  # set if one of its documents could not be read, and stands blank here

    @property
    def damaged(self) -> bool:
        return bool(self.why_unreadable)

    @property
    def working(self) -> bool:
        return self.status in WORKING

    @property
    def ended(self) -> bool:
        return self.status in ENDED

    @property
    def standing(self) -> str:
        """The status as a person would put it: two endings are told apart from others with their status."""
        if self.status == "cancelled" and not self.accepted_at:
            return "discarded"
        if self.status == "processed" and not self.written + self.unchanged:
            return "fruitless"
        return self.status

    @property
    def headers(self) -> list[str]:
        return self.layout.headers if self.layout else []

    @property
    def total(self) -> int:
        return sum(self.tally.verdicts.values())

    @property
    def missing(self) -> int:
        return self.tally.missing.found if self.tally.missing else 0

    @property
    def written(self) -> int:
        """The records that undo has to look at."""
        return self.created + self.updated + self.retired

    @property
    def has_parents(self) -> bool:
        """As its rows were judged, whatever the resource says now."""
        return self.tally.parents is not None

    @property
    def is_corrections(self) -> bool:
        """It holds some rows of an earlier file, so a record that it lacks is not missing."""
        return self.parent_id is not None or bool(self.layout and self.layout.written_by_us == "report")

    @property
    def has_outcomes(self) -> bool:
        return self.ended or self.accepted_at is not None

    @property
    def unreached_are_skipped(self) -> bool:
        return self.ended or self.status == "undoing"

    @property
    def counts(self) -> dict[str, int]:
        outcomes = {name: getattr(self, name) for name in OUTCOMES}
        if self.has_outcomes:
            outcomes["failed"] += self.tally.count("invalid")
            outcomes["skipped"] += self.tally.count("duplicate", "left_out")
        if self.unreached_are_skipped:
            outcomes["skipped"] += self.total - sum(outcomes.values())
        return (
            {"total": self.total} | {name: self.tally.verdicts.get(name, 0) for name in VERDICTS} | outcomes
        )

    @property
    def passed_over(self) -> int:
        """The rows that an import never tries. Its `done` and `goal` include them from the start."""
        return self.total - self.tally.count(*VALID_BUCKETS)

    @property
    def progress(self) -> Progress:
        """Of the rows that the present step has to work on."""
        unworked = self.passed_over if self.accepted_at and self.status != "undoing" else 0
        return Progress(self.done - unworked, self.goal - unworked)

    @property
    def rate(self) -> float | None:
        """Rows a second since the present step began, or went on after standing still."""
        seconds = (self.moved_at - self.started_at).total_seconds() if self.started_at else 0
        return (
            (self.done - self.done_at_start) / seconds
            if seconds > 0 and self.done > self.done_at_start
            else None
        )

    @property
    def seconds_left(self) -> float | None:
        return (self.goal - self.done) / self.rate if self.rate and self.goal >= self.done else None
