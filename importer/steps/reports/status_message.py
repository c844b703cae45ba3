"""The sentence that says where an upload stands."""

from collections.abc import Callable, Iterable

from importer.messages import Message, counted, joined
from importer.schema.mapping import UNUSED, Question
from importer.store.upload_state import OUTCOMES, VERDICTS, Upload

_MESSAGES = {
    "pending": Message("Waiting for the file."),
    "uploading": Message("Storing the file."),
    "uploaded": Message("Waiting for a worker to read the file."),
    "staging": Message("Reading and checking the rows."),
    "accepted": Message("Waiting for a worker to start the import."),
    "processing": Message("Importing."),
    "pausing": Message("Pausing, once the rows in hand are imported."),
    "paused": Message("Paused. The rows imported so far stay."),
    "cancelling": Message("Cancelling, once the rows in hand are imported."),
    "undoing": Message("Undoing the import."),
}
_COUNTED: dict[str, Callable[[int], Message]] = {
    "valid": lambda count: Message("{count:,} valid", count=count),
    "invalid": lambda count: Message("{count:,} invalid", count=count),
    "duplicate": lambda count: Message("{count:,} duplicate", count=count),
    "created": lambda count: Message("{count:,} created", count=count),
    "updated": lambda count: Message("{count:,} updated", count=count),
    "unchanged": lambda count: Message("{count:,} unchanged", count=count),
    "skipped": lambda count: Message("{count:,} skipped", count=count),
    "failed": lambda count: Message("{count:,} failed", count=count),
}
# What settles each kind of question, as a flag's name and its argument.
_ANSWERS = {
    "map": "COLUMN=FIELD",
    "fixed": "FIELD=VALUE",
    "sheet": "NAME",
    "header_row": "NUMBER",
    "delimiter": "CHARACTER",
    "encoding": "NAME",
    "quotes": "double",
    "date_order": "dmy|mdy",
    "decimal": "point|comma",
    "hidden_rows": "skip|keep",
    "two_digit_years": "past|future",
    "profile": "NAME",
    "split": "COLUMN=PATTERN",
    "join": "FIELD=PATTERN",
    "fill_down": "COLUMN",
}


def message(upload: Upload, channel: str = "page") -> str:
    counts = upload.counts
    if upload.status == "mapping":
        return joined(_with_answer(question, channel) for question in upload.questions)
    if upload.status == "staged":
        ready = Message("Ready to review: {verdicts}.", verdicts=listed_counts(counts, VERDICTS))
        return joined([upload.message, ready, _of_missing(upload)])
    if upload.status == "undone":
        undone = Message(
            "Undone: {deleted:,} deleted, {restored:,} restored, {kept:,} kept.",
            deleted=upload.deleted,
            restored=upload.restored,
            kept=upload.kept,
        )
        return joined([undone, upload.message]) if upload.message else undone
    if upload.status not in ("processed", "cancelled"):
        return upload.message or _MESSAGES[upload.status]
    if upload.standing == "discarded":
        return joined([Message("Discarded. Nothing was imported."), upload.message])
    outcomes = listed_counts(counts, [name for name in OUTCOMES if counts[name]])
    if upload.standing == "fruitless" and counts["failed"]:
        return joined([Message("No row was imported: {outcomes}.", outcomes=outcomes), upload.message])
    if upload.status == "processed":
        return joined(
            [Message("Finished: {outcomes}.", outcomes=outcomes), _of_missing(upload), upload.message]
        )
    return joined([Message("Cancelled: {outcomes}.", outcomes=outcomes), _of_missing(upload), upload.message])


def _of_missing(upload: Upload) -> str | None:
    if not upload.missing:
        return None
    if not upload.accepted_at:
        return counted(
            upload.missing,
            "{count:,} record is not in the file, and will be retired.",
            "{count:,} records are not in the file, and will be retired.",
        )
    if upload.retired == upload.missing:
        return counted(upload.retired, "{count:,} record retired.", "{count:,} records retired.")
    return counted(
        upload.missing,
        "{retired:,} of {count:,} missing record retired.",
        "{retired:,} of {count:,} missing records retired.",
        retired=upload.retired,
    )


def outcomes_so_far(upload: Upload) -> str:
    """Of the rows that the import has tried and committed."""
    counts = {name: getattr(upload, name) for name in OUTCOMES}
    return listed_counts(counts, [name for name in OUTCOMES if counts[name]])


def listed_counts(counts: dict[str, int], names: Iterable[str]) -> str:
    return joined((_COUNTED[name](counts[name]) for name in names), ", ")


def _with_answer(question: Question, channel: str) -> str:
    option = "map" if question.option == UNUSED else question.option
    argument = _ANSWERS[option]
    if option == "map" and question.field:
        argument = f"COLUMN={question.field}"
    if channel in ("page", "feed"):  # neither has flags
        return question.message
    if channel == "command":
        cure = Message(
            "Settle it with --{flag} {argument}.", flag=option.replace("_", "-"), argument=argument
        )
    else:
        cure = Message("Settle it with the parameter {option}: {argument}.", option=option, argument=argument)
    return joined([question.message, cure])
