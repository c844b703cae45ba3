"""Our names and figures in an admin's words. Templates reach this module as `words`."""

from importer.store.upload_state import Upload

STATUSES = {
    "pending": "Arriving",
    "uploading": "Arriving",
    "uploaded": "Waiting to be read",
    "mapping": "Needs an answer",
    "staging": "Checking",
    "staged": "Ready to review",
    "accepted": "Waiting to import",
    "processing": "Importing",
    "pausing": "Pausing",
    "paused": "Paused",
    "cancelling": "Cancelling",
    "cancelled": "Cancelled",
    "processed": "Finished",
    "failed": "Failed",
    "undoing": "Undoing",
    "undone": "Undone",
}
MODES = {
    "create": ("Add new records", "A row whose record exists already is skipped."),
    "update": ("Update existing records", "A row that matches no record is invalid."),
    "upsert": ("Add new and update existing", "Each row updates its record, or adds one if there is none."),
}
BUCKETS = {
    "create": "New",
    "update": "Changes",
    "unchanged": "No change",
    "invalid": "Invalid",
    "duplicate": "Duplicate",
    "left_out": "Left out",
}
ACTIONS = {
    "receive": "Uploaded the file",
    "store": "The file was stored",
    "stage": "Reading began",
    "ask": "A question came up",
    "restage": "Had the rows checked again",
    "finish_staging": "The rows were checked",
    "accept": "Accepted the import",
    "start": "The import began",
    "finish": "The import finished",
    "pause": "Asked to pause",
    "finish_pausing": "The import paused",
    "resume": "Resumed the import",
    "cancel": "Asked to cancel",
    "finish_cancelling": "The import stopped",
    "discard": "Discarded the upload",
    "fail": "The upload failed",
    "retry_staging": "Tried the reading again",
    "retry_import": "Tried the import again",
    "retry_undo": "Tried the undo again",
    "retry_rows": "Tried the failed rows again",
    "undo": "Asked to undo",
    "finish_undoing": "The undo finished",
    "edit_cell": "Edited a cell",
    "restore_cell": "Restored a cell",
    "leave_out": "Left rows out",
    "bring_back": "Brought rows back",
    "fix_replace": "Replaced a value",
    "fix_clear": "Cleared a value",
    "fix_leave_out": "Left a group of rows out",
    "after_commit_failed": "The application's follow-up failed",
    "purge": "The file and its rows were deleted",
    "choose": "Changed the options",
}
CHUNK_KINDS = {
    "stage": "Read and check",
    "import": "Import",
    "link": "Link rows",
    "announce": "After commit",
    "restore": "Undo: restore",
    "delete": "Undo: delete",
    "tidy": "Undo: tidy",
}


def status(upload: Upload) -> str:
    return "Discarded" if upload.status == "cancelled" and not upload.accepted_at else STATUSES[upload.status]


def tone(upload: Upload) -> str:
    if upload.status == "processed":
        return "warning" if upload.counts["failed"] else "good"
    if upload.status == "failed":
        return "error"
    return "active" if upload.working else "plain" if upload.ended else "warning"


def number(value: float) -> str:
    return f"{value:,.0f}"


def count(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def records(value: int, label: str) -> str:
    """As in "9,412 users". A label is a plural, so one alone is a record."""
    noun = label.lower() if label[1:] == label[1:].lower() else label
    return "1 record" if value == 1 else f"{value:,} {noun}"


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
