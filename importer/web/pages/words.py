"""Our names and figures in an admin's words. Templates reach this module as `words`."""

import re
from collections.abc import Callable

from importer.messages import Message, counted
from importer.schema.resource import Resource
from importer.steps.reports.shown_rows import ShownRow
from importer.store.upload_state import Upload

STATUSES = {
    "pending": Message("Arriving"),
    "uploading": Message("Arriving"),
    "uploaded": Message("Waiting to be read"),
    "mapping": Message("Needs an answer"),
    "staging": Message("Checking"),
    "staged": Message("Ready to review"),
    "accepted": Message("Waiting to import"),
    "processing": Message("Importing"),
    "pausing": Message("Pausing"),
    "paused": Message("Paused"),
    "cancelling": Message("Cancelling"),
    "cancelled": Message("Cancelled"),
    "discarded": Message("Discarded"),
    "processed": Message("Finished"),
    "fruitless": Message("Nothing imported"),
    "failed": Message("Failed"),
    "undoing": Message("Undoing"),
    "undone": Message("Undone"),
}
MODES = {
    "create": (Message("Add new records"), Message("A row whose record exists already is skipped.")),
    "update": (Message("Update existing records"), Message("A row that matches no record is invalid.")),
    "upsert": (
        Message("Add new and update existing"),
        Message("Each row updates its record, or adds one if there is none."),
    ),
}
BUCKETS = {
    "create": Message("New"),
    "update": Message("Changes"),
    "unchanged": Message("No change"),
    "invalid": Message("Invalid"),
    "duplicate": Message("Duplicate"),
    "left_out": Message("Left out"),
}
MISSING = {
    "retired": ("updated", Message("Retired")),
    "spared": ("warning", Message("Not retired")),
    "reinstated": ("plain", Message("Brought back by undo")),
    "kept": ("warning", Message("Still retired")),
}
ACTIONS = {
    "receive": Message("Uploaded the file"),
    "store": Message("The file was stored"),
    "stage": Message("Reading began"),
    "ask": Message("A question came up"),
    "reconsider": Message("Sent back to review"),
    "restage": Message("Had the rows checked again"),
    "finish_staging": Message("The rows were checked"),
    "send_back": Message("Sent it back"),
    "ask_again": Message("Asked for approval again"),
    "approve": Message("Approved"),
    "accept": Message("Accepted the import"),
    "start": Message("The import began"),
    "finish": Message("The import finished"),
    "pause": Message("Asked to pause"),
    "finish_pausing": Message("The import paused"),
    "resume": Message("Resumed the import"),
    "cancel": Message("Asked to cancel"),
    "finish_cancelling": Message("The import stopped"),
    "discard": Message("Discarded the upload"),
    "fail": Message("The upload failed"),
    "retry_staging": Message("Tried the reading again"),
    "retry_import": Message("Tried the import again"),
    "retry_undo": Message("Tried the undo again"),
    "retry_rows": Message("Tried the failed rows again"),
    "undo": Message("Asked to undo"),
    "finish_undoing": Message("The undo finished"),
    "edit_cell": Message("Edited a cell"),
    "restore_cell": Message("Restored a cell"),
    "leave_out": Message("Left rows out"),
    "bring_back": Message("Brought rows back"),
    "bring_all_back": Message("Brought every row back"),
    "take_back": Message("Took back a change to a group"),
    "choose_reading": Message("Changed the columns, or how the file is read"),
    "fix_replace": Message("Replaced a value"),
    "fix_clear": Message("Cleared a value"),
    "fix_leave_out": Message("Left a group of rows out"),
    "after_commit_failed": Message("The application's follow-up failed"),
    "purge": Message("The file and its rows were deleted"),
    "choose": Message("Changed the options"),
}
CHUNK_KINDS = {
    "stage": Message("Read and check"),
    "import": Message("Import"),
    "link": Message("Link rows"),
    "retire": Message("Retire missing records"),
    "reinstate": Message("Undo: bring back"),
    "announce": Message("After commit"),
    "restore": Message("Undo: restore"),
    "delete": Message("Undo: delete"),
    "tidy": Message("Undo: tidy"),
}
# The English plurals that leave little doubt. For any other label, a resource gives its `singular`.
_SINGULARS = (
    (r"\bpeople$", "person"),
    (r"(?<=[lnrt])(?<!ser)ies$", "y"),
    (r"(?<=ss|sh)es$|(?<=x)es$|(?<=[nrt]ch)es$", ""),
    (r"(?<=[^eisu])(?<!new)s$|(?<=[^hisoxz]e)s$", ""),
)
_UNDONE = {"created": Message("Deleted by undo"), "updated": Message("Restored by undo")}
_COUNTED: dict[str, Callable[[int], Message]] = {
    "row": lambda n: counted(n, "{count:,} row", "{count:,} rows"),
    "invalid row": lambda n: counted(n, "{count:,} invalid row", "{count:,} invalid rows"),
    "record": lambda n: counted(n, "{count:,} record", "{count:,} records"),
    "existing record": lambda n: counted(n, "{count:,} existing record", "{count:,} existing records"),
    "more cause": lambda n: counted(n, "{count:,} more cause", "{count:,} more causes"),
    "upload": lambda n: counted(n, "{count:,} upload", "{count:,} uploads"),
    "worker": lambda n: counted(n, "{count:,} worker", "{count:,} workers"),
    "job": lambda n: counted(n, "{count:,} job", "{count:,} jobs"),
    "second": lambda n: counted(n, "{count:,} second", "{count:,} seconds"),
    "minute": lambda n: counted(n, "{count:,} minute", "{count:,} minutes"),
    "hour": lambda n: counted(n, "{count:,} hour", "{count:,} hours"),
}


def status(upload: Upload) -> str:
    return STATUSES[upload.standing]


def tone(upload: Upload) -> str:
    if upload.standing == "fruitless":
        return "error" if upload.counts["failed"] else "plain"
    if upload.status == "processed":
        return "warning" if upload.counts["failed"] else "good"
    if upload.status == "failed":
        return "error"
    return "active" if upload.working else "plain" if upload.ended else "warning"


def outcome(upload: Upload, row: ShownRow) -> tuple[str, str]:
    """A badge's class and label. Once an import is undone, they tell what became of the row's record."""
    name = row.outcome or ""
    if upload.status == "undone" and name in _UNDONE:
        return ("warning", Message("Kept")) if row.kept_because else ("plain", _UNDONE[name])
    return name, name.capitalize()


def number(value: float) -> str:
    return f"{value:,.0f}"


def count(value: int, noun: str) -> str:
    return _COUNTED[noun](value)


def noun(value: int, resource: Resource) -> str:
    """What this many of a resource's records are called."""
    plural = resource.label.lower() if resource.label[1:] == resource.label[1:].lower() else resource.label
    regular = next((re.sub(end, one, plural) for end, one in _SINGULARS if re.search(end, plural)), None)
    singular = resource.singular or regular or Message("record")
    return counted(value, "{singular}", "{plural}", singular=singular, plural=plural)


def records(value: int, resource: Resource) -> str:
    """As in "9,412 users"."""
    return Message("{count:,} {noun}", count=value, noun=noun(value, resource))


def share(part: float) -> str:
    """Never rounded to none or all."""
    percent = round(part * 100)
    return "<1%" if part > 0 and percent == 0 else ">99%" if part < 1 and percent == 100 else f"{percent}%"


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else count(round(seconds / 3600), "hour")


def size(length: int) -> str:
    if length < 1024**2:
        return f"{-(-length // 1024):,} KB"
    return f"{length / 1024**2:,.1f} MB".replace(".0 ", " ")


def clip(text: str, most: int = 160) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def clip_middle(text: str, most: int) -> str:
    """For a file's name, whose end often has the date that tells it from others."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"
