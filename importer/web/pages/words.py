"""Put internal names and figures into an admin's words. Templates reach this module as `words`."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime

from importer.i18n.messages import Message, counted, joined, lowered
from importer.mount import mount
from importer.resources.binding import Binding
from importer.resources.resource import Resource
from importer.review.rows import ShownRow
from importer.text import fold
from importer.uploads.summary import listed_counts
from importer.uploads.upload import OUTCOMES, VERDICTS, Upload
from importer.web.language import for_scripts as for_scripts
from importer.web.language import request_language as request_language
from importer.web.language import say as say

STATUSES = {
    "pending": Message("Arriving"),
    "uploading": Message("Arriving"),
    "uploaded": Message("Waiting to be read"),
    "mapping": Message("Needs an answer"),
    "staging": Message("Checking"),
    "staged": Message("Ready to review"),
    "awaiting_approval": Message("Waiting for approval"),
    "sent_back": Message("Sent back"),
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
    "remove": Message("Removes its record"),
}
# A badge's class and label for each outcome of a record that a sync's file lacks.
MISSING = {
    "retired": ("updated", Message("Retired")),
    "deleted": ("updated", Message("Deleted")),
    "spared": ("warning", Message("Not removed")),
    "in_use": ("plain", Message("In use")),
    "reinstated": ("plain", Message("Brought back by undo")),
    "kept": ("warning", Message("Left as it is by undo")),
}
# The wording of each action in an upload's history.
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
    "undo_again": Message("Asked to undo what was kept"),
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
    "similar_same": Message("Took a near-duplicate as the same record"),
    "similar_new": Message("Took a near-duplicate as a new record"),
    "similar_all_new": Message("Took every near-duplicate as a new record"),
    "similar_undecided": Message("Took back a choice about a near-duplicate"),
    "erase": Message("Erased data from it"),
    "delete": Message("Deleted the file and its rows"),
    "choose": Message("Changed the options"),
}
CHUNK_KINDS = {
    "similar": Message("Look for near-duplicates"),
    "stage": Message("Read and check"),
    "validate": Message("Check"),
    "import": Message("Import"),
    "link": Message("Link rows"),
    "retire": Message("Remove records"),
    "reinstate": Message("Undo: bring back"),
    "announce": Message("After commit"),
    "restore": Message("Undo: restore"),
    "delete": Message("Undo: delete"),
    "tidy": Message("Undo: tidy"),
    "parents": Message("Undo: parent records"),
}
CHUNK_STATES = {
    "waiting": Message("Waiting"),
    "running": Message("Running"),
    "done": Message("Done"),
    "failed": Message("Failed"),
    "split": Message("Split"),
    "dropped": Message("Dropped"),
}
_OUTCOMES = {
    "created": Message("Created"),
    "updated": Message("Updated"),
    "unchanged": Message("Unchanged"),
    "removed": Message("Removed"),
    "skipped": Message("Skipped"),
    "failed": Message("Failed"),
}
# Patterns that turn an English plural into its singular, where there is little doubt. For any other label, a
# resource gives its `singular`.
_SINGULARS = (
    (r"\bpeople$", "person"),
    (r"(?<=[lnrt])(?<!ser)ies$", "y"),
    (r"(?<=ss|sh)es$|(?<=x)es$|(?<=[nrt]ch)es$", ""),
    (r"(?<=[^eisu])(?<!new)s$|(?<=[^hisoxz]e)s$", ""),
)
_PLURALS = ((r"(?<=[^aeiou])y$", "ies"), (r"(?:(?<=[sxz])|(?<=[cs]h))$", "es"), (r"$", "s"))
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
    """Return the label of an upload's status badge."""
    if upload.status == "staged" and mount().services.resources[upload.resource].approval:
        return STATUSES["awaiting_approval" if upload.returned is None else "sent_back"]
    return STATUSES[upload.display_status]


def tone(upload: Upload) -> str:
    """Return the CSS class that colours an upload's status badge."""
    if upload.display_status == "fruitless":
        return "error" if upload.counts["failed"] else "plain"
    if upload.status == "processed":
        return "warning" if upload.counts["failed"] else "good"
    if upload.status == "failed":
        return "error"
    return "active" if upload.working else "plain" if upload.ended else "warning"


def outcome(upload: Upload, row: ShownRow) -> tuple[str, str]:
    """Return the class and label of a row's badge.

    After an undo, they say what became of the row's record.
    """
    name = row.outcome or ""
    if upload.status == "undone" and name in _UNDONE:
        return ("warning", Message("Kept")) if row.kept_because else ("plain", _UNDONE[name])
    return name, _OUTCOMES.get(name, "")


def counts(upload: Upload) -> str:
    """Summarise an upload for a list of uploads, as in "8 created, 2 failed"."""
    names = [name for name in (OUTCOMES if upload.has_outcomes else VERDICTS) if upload.counts[name]]
    sync_count = None
    if upload.retired and upload.deletes:
        sync_count = Message("{count:,} deleted", count=upload.retired)
    elif upload.retired:
        sync_count = Message("{count:,} retired", count=upload.retired)
    elif upload.missing and not upload.has_outcomes:
        sync_count = Message("{count:,} missing", count=upload.missing)
    return listing([listed_counts(upload.counts, names), sync_count])


def row_in_other_part(message: str) -> tuple[str, int] | None:
    """Return the part of a bundle and the row that a problem's message names, if it names any."""
    params = message.params if isinstance(message, Message) else {}
    return (params["part"], params["number"]) if params.keys() >= {"part", "number"} else None


def listing(parts: Iterable[str | None], separator: str = ", ") -> str:
    return joined(parts, separator)


def other_names(aliases: Iterable[str]) -> str:
    """List a field's aliases, leaving out those that column matching treats as the same."""
    return listing({fold(alias): alias for alias in aliases}.values())


def column(position: int) -> str:
    return Message("column {number}", number=position + 1)


def text(message: str) -> str:
    """Translate a message now. A Jinja filter or a comparison would otherwise see its English."""
    return request_language().text(message)


def number(value: float, spec: str = ",.0f") -> str:
    return request_language().number(value, spec)


def day(value: date) -> str:
    return request_language().day(value)


def moment(value: datetime, seconds: bool = False) -> str:
    return request_language().moment(value, seconds)


def count(value: int, noun: str) -> str:
    """Write a number with a noun of `_COUNTED`, as in "3 rows"."""
    return _COUNTED[noun](value)


def noun(value: int, resource: Resource) -> str:
    """Return the noun for `value` records of a resource, such as "user" or "users".

    Only English is inflected, so a catalogue may leave `{noun}` out and use its own word for records.
    """
    label = text(resource.label)
    if not request_language().is_english:
        return label
    plural = label.lower() if label[1:] == label[1:].lower() else label
    regular = next((re.sub(end, one, plural) for end, one in _SINGULARS if re.search(end, plural)), None)
    return (text(resource.singular) or regular or "record") if value == 1 else plural


def parents(value: int, binding: Binding) -> str:
    """Return the noun for `value` parent records, such as "orders" when the rows are order lines."""
    assert binding.parent is not None
    lookup = binding.relations[binding.parent.lookup].lookup
    one, many = text(lowered(lookup.label)), text(lowered(lookup.plural))
    regular = next(re.sub(end, plural, one, count=1) for end, plural in _PLURALS if re.search(end, one))
    return one if value == 1 else many or (regular if request_language().is_english else one)


def records(value: int, resource: Resource) -> str:
    """Write a number of records, as in "9,412 users"."""
    return Message("{count:,} {noun}", count=value, noun=noun(value, resource))


def share(part: float) -> str:
    """Write a fraction as a percentage. Only exactly none or all is shown as 0% or 100%."""
    percent = round(part * 100)
    shown = "<1" if part > 0 and percent == 0 else ">99" if part < 1 and percent == 100 else str(percent)
    return Message("{percent}%", percent=shown)


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else count(round(seconds / 3600), "hour")


def size(length: int) -> str:
    if length < 1024**2:
        return Message("{size:,} KB", size=-(-length // 1024))
    return Message("{size:,g} MB", size=round(length / 1024**2, 1))


def clip(message: str, max_length: int = 160) -> str:
    """Translate a text, and cut it short if it is too long."""
    translated = text(message)
    return translated if len(translated) <= max_length else f"{translated[:max_length]}…"


def clip_middle(name: str, max_length: int) -> str:
    """Shorten a file name in the middle, because its end often has the date that tells it from others."""
    return name if len(name) <= max_length else f"{name[: max_length // 2]}…{name[-max_length // 2 :]}"
