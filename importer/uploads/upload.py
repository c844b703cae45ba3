"""Define `Upload`, a snapshot of an upload's row, and the documents and figures that it holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from importer.formats import Layout
from importer.i18n.messages import Message
from importer.mapping.options import ColumnMapping, Question, UploadOptions
from importer.resources.context import Actor

# The statuses in which the upload advances without a person.
WORKING = (
    *("pending", "uploading", "uploaded", "staging", "accepted"),
    *("processing", "pausing", "cancelling", "undoing"),
)
ENDED = ("processed", "cancelled", "failed", "undone")
VERDICTS = ("valid", "invalid", "duplicate")
OUTCOMES = ("created", "updated", "unchanged", "skipped", "failed")
ROW_OUTCOMES = (*OUTCOMES, "removed")  # only an upload with `remove_when` has the last
VALID_BUCKETS = ("create", "update", "unchanged")
MOST_NOTICES = 100
DAMAGED = Message(
    "What was stored with this upload cannot be read, so it cannot go on. Upload the file again."
)


def in_part(part: str | None, message: str) -> str:
    """Return a message about a part of a bundle, with the part's name in front."""
    return Message("{name}: {value}", name=part, value=message) if part else message


@dataclass
class ReviewChoices:
    """What the admin decided in Review about the file as a whole."""

    last_wins: bool = False
    keep_total: bool = False
    blanks_clear: list[str] = field(default_factory=list)
    sync: bool = False
    language: str = ""  # of the page that it was uploaded on, for its mails


@dataclass
class ProblemGroup:
    """The rows that have one problem in one field, which Review shows and fixes together.

    With a `value`, the group is the rows that have that value. Without one, it is all other rows with that
    problem: those whose value is not in `besides`.
    """

    id: str
    field: str
    code: str
    value: str | None
    besides: list[str]
    message: str
    suggestion: str
    warning: bool
    count: int
    first: int  # row numbers
    last: int


@dataclass
class AppliedFix:
    """A fix that was applied to a group of rows. It is stored for as long as it can be taken back."""

    revision: int
    action: str
    field: str
    value: str | None
    text: str
    count: int
    first: int
    last: int
    always: bool = False  # once the upload is accepted, its profile makes this fix to later files
    # Keeping doubtful values edits no cell, so these say which problems it covers, as in `ProblemGroup`.
    code: str = ""
    besides: Sequence[str] = ()


@dataclass
class MissingCounts:
    """The counts of the records that an upload removes: those that a sync's file lacks, or a row flags."""

    found: int  # records to remove
    among: int  # records in scope that are not retired
    keyless: int  # rows whose key cannot be read, so that nobody can tell who is missing
    first_keyless: int | None
    deletes: bool = False  # the records are deleted, and not retired
    is_sync: bool = True  # False if only flagged rows remove records
    in_use: int = 0  # further records, which are not deleted because others refer to them
    unfilled: Sequence[str] = ()  # the labels of the fields of `missing.within` that have no column


@dataclass
class Tally:
    """Review's totals. They are counted whenever verdicts change, so that no page has to count rows."""

    verdicts: dict[str, int] = field(default_factory=dict)
    buckets: dict[str, list[int]] = field(default_factory=dict)  # count, first row, last row
    changed: dict[str, int] = field(default_factory=dict)  # by field
    cleared: dict[str, int] = field(default_factory=dict)
    groups: list[ProblemGroup] = field(default_factory=list)
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)  # by field: filled, invalid, common
    sampled: int = 0  # the rows that `filled` and `common` were taken from
    absent: int | None = None  # records that the file does not mention
    edited: int = 0
    missing: MissingCounts | None = None
    parents: dict[str, int] | None = None  # total, create and update, where rows are lines
    kept_parents: list[str] = field(default_factory=list)  # why undo kept a parent record, for the first few
    in_order: bool = False  # a row takes a unique value that an earlier row frees, so chunks run in order
    compared_records: int | None = None  # a checksum of the records in which near-duplicates were sought
    left_out_by: dict[str, int] = field(
        default_factory=dict
    )  # the rows that rules left out, by `Ruling.name`

    @classmethod
    def sum_of(cls, tallies: Sequence["Tally"]) -> "Tally":
        """Add up the counts of a bundle's parts. What names a row or a field stays with the part."""
        total = cls(edited=sum(tally.edited for tally in tallies))
        for tally in tallies:
            for name, count in tally.verdicts.items():
                total.verdicts[name] = total.verdicts.get(name, 0) + count
            for name in tally.buckets:
                total.buckets[name] = [total.count(name) + tally.count(name), 0, 0]
        if syncs := [tally.missing for tally in tallies if tally.missing]:
            found, among = sum(sync.found for sync in syncs), sum(sync.among for sync in syncs)
            total.missing = MissingCounts(found, among, sum(sync.keyless for sync in syncs), None)
            total.missing.deletes = any(sync.deletes and sync.found for sync in syncs)
            total.missing.is_sync = any(sync.is_sync for sync in syncs)
        return total

    def count(self, *buckets: str) -> int:
        return sum(self.buckets[bucket][0] for bucket in buckets if bucket in self.buckets)


class Progress(NamedTuple):
    done: int
    goal: int


@dataclass
class Upload:
    """One file on its way into the database: a row of `importer_uploads`, as it was when it was read.

    Changing an attribute stores nothing. Use `uploads.queries.change`, or `uploads.lifecycle` for the status.
    """

    id: int
    resource: str
    status: str
    revision: int  # rises with each change to what the upload would import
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
    parent_id: int | None  # the upload whose rows this file corrects
    params: dict[str, Any]
    param_texts: dict[str, str]
    param_labels: dict[str, str]  # of the choices, as they read when the file was sent
    fixes: list[AppliedFix]
    reading: UploadOptions  # the options that were chosen for reading the file
    layout: Layout | None  # the format, sheet and header that were found
    mapping: ColumnMapping  # which column supplies which field
    questions: list[Question]  # what must be answered before staging can finish
    notices: list[str]
    choices: ReviewChoices
    tally: Tally
    last_row: int | None  # set once every row of the file is stored
    batch_limit: int | None  # fewer rows at a time where they are large
    auto_accept: str | None  # see `Submission.auto_accept`
    chunk_size: int | None
    concurrency: int | None
    max_attempts: int | None
    pass_number: int  # 1 is the import's first pass over the rows; later passes retry
    # What chunks have counted. `counts` adds the rows that never reach a chunk.
    created: int
    updated: int
    unchanged: int
    skipped: int
    failed: int
    # What undo did with the records.
    deleted: int
    restored: int
    kept: int
    # What a sync did with the missing records.
    retired: int
    spared: int
    # What the import and undo did with parent records.
    parents_created: int
    parents_updated: int
    parents_deleted: int
    parents_restored: int
    parents_kept: int
    # The progress of the current step.
    done: int
    goal: int
    done_at_start: int  # `done` at `started_at`
    failed_step: str | None
    created_at: datetime
    moved_at: datetime  # of the last change
    started_at: datetime | None
    accepted_at: datetime | None
    purged_at: datetime | None  # when its file and rows were deleted
    # The resource's fingerprint at staging. None before staging, and for uploads of release 0.1.
    declaration: dict[str, Any] | None
    feed: str | None
    feed_path: str | None
    feed_modified: float | None
    returned: str | None  # why an approver sent it back
    deleted_by: str | None
    is_bundle: bool  # its rows are in the uploads of its parts, and its figures are their sums
    # Set in a part of a bundle.
    bundle_id: int | None
    part: str | None
    earlier_revisions: int | None
    removed: int = 0  # the rows whose record was retired or deleted by a `remove_when` rule
    why_unreadable: str = ""  # set if a stored document could not be read; that attribute is then blank

    @property
    def whole_id(self) -> int:
        """Return the id of the upload that holds the file and is acted on: its bundle's, or its own."""
        return self.bundle_id or self.id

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
    def display_status(self) -> str:
        """Return the status to show.

        It adds "discarded" (cancelled before Accept) and "fruitless" (finished with no row imported).
        """
        if self.status == "cancelled" and not self.accepted_at:
            return "discarded"
        if self.status == "processed" and not self.records_written + self.unchanged:
            return "fruitless"
        return self.status

    @property
    def headers(self) -> list[str]:
        return self.layout.headers if self.layout else []

    def file_row(self, number: int) -> int:
        """Return the number that a staged row has in the file. Show people this, and never `number`."""
        return self.mapping.file_row(number)

    @property
    def total(self) -> int:
        return sum(self.tally.verdicts.values())

    @property
    def missing(self) -> int:
        """Count the records to remove: those that a sync found missing from the file, or that rows flag."""
        return self.tally.missing.found if self.tally.missing else 0

    @property
    def deletes(self) -> bool:
        """Say whether the records that `missing` and `retired` count are deleted."""
        return bool(self.tally.missing and self.tally.missing.deletes)

    @property
    def outcomes(self) -> tuple[str, ...]:
        """List the outcomes that this upload's rows can have."""
        removes = self.mapping.remove_when or self.tally.count("remove")  # a bundle's rules are in its parts
        return (*OUTCOMES[:3], "removed", *OUTCOMES[3:]) if removes else OUTCOMES

    @property
    def records_written(self) -> int:
        """Count the records that the import created, updated or retired, which undo has to look at."""
        return self.created + self.updated + self.retired

    @property
    def has_parents(self) -> bool:
        """Say whether the rows were validated as lines of parent records, whatever the resource says now."""
        return self.tally.parents is not None

    @property
    def is_corrections(self) -> bool:
        """Say whether the file holds corrected rows of an earlier file.

        If so, a record that it lacks is not missing.
        """
        return self.parent_id is not None or bool(self.layout and self.layout.written_by_us == "report")

    @property
    def has_outcomes(self) -> bool:
        return self.ended or self.accepted_at is not None

    @property
    def unreached_are_skipped(self) -> bool:
        """Say whether the import is over, so that the rows that it never reached count as skipped."""
        return self.ended or self.status == "undoing"

    @property
    def counts(self) -> dict[str, int]:
        """Count the rows by verdict and by outcome.

        Invalid rows end as failed; duplicate and left-out rows end as skipped.
        """
        outcomes = {name: getattr(self, name) for name in self.outcomes}
        if self.has_outcomes:
            outcomes["failed"] += self.tally.count("invalid")
            outcomes["skipped"] += self.tally.count("duplicate", "left_out")
        if self.unreached_are_skipped:
            outcomes["skipped"] += self.total - sum(outcomes.values())
        return (
            {"total": self.total} | {name: self.tally.verdicts.get(name, 0) for name in VERDICTS} | outcomes
        )

    @property
    def untried_rows(self) -> int:
        """Count the rows that an import never tries.

        The import's `done` and `goal` include them from the start.
        """
        return self.total - self.tally.count(*VALID_BUCKETS)

    @property
    def progress(self) -> Progress:
        """Return the progress among only the rows that the current step has to work on."""
        unworked = self.untried_rows if self.accepted_at and self.status != "undoing" else 0
        return Progress(self.done - unworked, self.goal - unworked)

    @property
    def rate(self) -> float | None:
        """Return the rows a second since the current step began, or since it resumed after a gap."""
        seconds = (self.moved_at - self.started_at).total_seconds() if self.started_at else 0
        return (
            (self.done - self.done_at_start) / seconds
            if seconds > 0 and self.done > self.done_at_start
            else None
        )

    @property
    def seconds_left(self) -> float | None:
        return (self.goal - self.done) / self.rate if self.rate and self.goal >= self.done else None
