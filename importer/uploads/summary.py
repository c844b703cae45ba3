"""Summarise an upload in words and figures, for the pages, the API and the command line."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from importer.formats import read_as
from importer.i18n.messages import Message, counted, joined
from importer.mapping.option_parsing import REPEATABLE_OPTIONS
from importer.mapping.options import UNUSED, Question, column_title
from importer.mapping.row_rules import why_left_out
from importer.privacy.summaries import for_summary
from importer.review.rows import describe_problem
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads import visibility
from importer.uploads.acceptance import why_it_waits
from importer.uploads.upload import OUTCOMES, VERDICTS, Upload, in_part

_STATUS_MESSAGES = {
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
    "removed": lambda count: Message("{count:,} removed", count=count),
    "skipped": lambda count: Message("{count:,} skipped", count=count),
    "failed": lambda count: Message("{count:,} failed", count=count),
}
# The argument of the option that answers each kind of question.
_ANSWER_ARGUMENTS = {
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
    "skip_part": "NAME",
    "split": "COLUMN=PATTERN",
    "join": "FIELD=PATTERN",
    "translate": "FIELD:FROM=TO",
    "fill_down": "COLUMN",
    "only": "COLUMN=VALUE",
    "remove_when": "COLUMN=VALUE",
    "unpivot": "COLUMN,COLUMN=FIELD:FIELD",
}


def message(upload: Upload, channel: str = "page") -> str:
    """Describe the upload's status in a sentence or two.

    `channel` decides how to tell a reader to answer a question.
    """
    counts = upload.counts
    if upload.status == "mapping":
        return joined(_with_how_to_answer(question, channel) for question in upload.questions)
    if upload.status == "staged":
        ready = Message("Ready to review: {verdicts}.", verdicts=listed_counts(counts, VERDICTS))
        return joined([upload.message, ready, *describe_left_out(upload), _describe_missing(upload)])
    if upload.status == "undone":
        undone = Message(
            "Undone: {deleted:,} deleted, {restored:,} restored, {kept:,} kept.",
            deleted=upload.deleted,
            restored=upload.restored,
            kept=upload.kept,
        )
        return joined([undone, upload.message]) if upload.message else undone
    if upload.status not in ("processed", "cancelled"):
        return upload.message or _STATUS_MESSAGES[upload.status]
    if upload.display_status == "discarded":
        return joined([Message("Discarded. Nothing was imported."), upload.message])
    names = [name for name in upload.outcomes if counts[name]]
    if len(names) > 1 and "removed" in names and counts["removed"] == upload.retired:
        names.remove("removed")  # the next sentence counts the same records
    outcomes = listed_counts(counts, names)
    if upload.display_status == "fruitless" and counts["failed"]:
        return joined([Message("No row was imported: {outcomes}.", outcomes=outcomes), upload.message])
    if upload.status == "processed":
        return joined(
            [Message("Finished: {outcomes}.", outcomes=outcomes), _describe_missing(upload), upload.message]
        )
    return joined(
        [Message("Cancelled: {outcomes}.", outcomes=outcomes), _describe_missing(upload), upload.message]
    )


def describe_left_out(upload: Upload) -> list[str]:
    """Say how many rows each row rule left out."""
    return [
        counted(
            count,
            "{count:,} row is left out. {reason}",
            "{count:,} rows are left out. {reason}",
            reason=why_left_out(upload.mapping, upload.headers, name),
        )
        for name, count in sorted(upload.tally.left_out_by.items())
    ]


def _describe_missing(upload: Upload) -> str | None:
    if upload.is_bundle and upload.missing:  # its parts may differ in how they remove records
        if not upload.accepted_at:
            return counted(
                upload.missing, "{count:,} record will be removed.", "{count:,} records will be removed."
            )
        return counted(upload.retired, "{count:,} record removed.", "{count:,} records removed.")
    if not upload.deletes:
        return _describe_retired(upload) if upload.missing else None
    return joined([_describe_deleted(upload) if upload.missing else None, describe_in_use(upload)])


def describe_in_use(upload: Upload) -> str | None:
    """Say how many records are missing from the file, but stay because others refer to them."""
    if not (upload.tally.missing and upload.tally.missing.in_use):
        return None
    return counted(
        upload.tally.missing.in_use,
        "{count:,} record is not deleted, because another refers to it.",
        "{count:,} records are not deleted, because others refer to them.",
    )


def _describe_deleted(upload: Upload) -> str:
    if not upload.accepted_at:
        return counted(
            upload.missing, "{count:,} record will be deleted.", "{count:,} records will be deleted."
        )
    if upload.retired == upload.missing:
        return counted(upload.retired, "{count:,} record deleted.", "{count:,} records deleted.")
    return counted(
        upload.missing,
        "{deleted:,} of {count:,} record deleted.",
        "{deleted:,} of {count:,} records deleted.",
        deleted=upload.retired,
    )


def _describe_retired(upload: Upload) -> str:
    if not upload.accepted_at and upload.mapping.has_row_rules:
        return counted(
            upload.missing, "{count:,} record will be retired.", "{count:,} records will be retired."
        )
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
    """List the outcomes of the rows that the import has tried and committed."""
    counts = {name: getattr(upload, name) for name in OUTCOMES}
    return listed_counts(counts, [name for name in OUTCOMES if counts[name]])


def listed_counts(counts: dict[str, int], names: Iterable[str]) -> str:
    """Write the named counts as a list, such as "3 created, 1 failed"."""
    return joined((_COUNTED[name](counts[name]) for name in names), ", ")


def _with_how_to_answer(question: Question, channel: str) -> str:
    """Add to a question the flag or parameter that answers it."""
    option = "map" if question.option == UNUSED else question.option
    argument = _ANSWER_ARGUMENTS[option]
    if option == "map" and question.field:
        argument = f"COLUMN={question.field}"
    if channel in ("page", "feed"):  # neither has flags
        return question.message
    if option == "skip_part":
        return joined([question.message, _how_to_find_part(question.field, channel)])
    if question.part and option in (*REPEATABLE_OPTIONS, "sheet", "header_row"):
        argument = f"{question.part}{'=' if option == 'sheet' else ':'}{argument}"
    if channel == "command":
        hint = Message(
            "Settle it with --{flag} {argument}.", flag=option.replace("_", "-"), argument=argument
        )
    else:
        hint = Message("Settle it with the parameter {option}: {argument}.", option=option, argument=argument)
    return joined([question.message, hint])


def _how_to_find_part(part: str, channel: str) -> str:
    if channel == "command":
        return Message("Settle it with --sheet {part}=SHEET, or --skip-part {part}.", part=part)
    return Message("Settle it with the parameter sheet: {part}=SHEET, or skip_part: {part}.", part=part)


def how_it_was_read(upload: Upload) -> str:
    layout = upload.layout
    if layout is None or upload.is_bundle:
        return ""
    way = read_as(layout)
    if layout.headerless:
        return Message("Read as {way}, with no header.", way=way)
    if layout.format == "json":
        return Message("Read as {way}; the keys are the header.", way=way)
    return Message("Read as {way}; the header is row {row}.", way=way, row=layout.header_row)


def fields_without_column(services: Services, upload: Upload) -> list[str]:
    """List the labels of the fields that have no column, except those that a transform may fill."""
    binding = services.binding_for_upload(upload)
    return [
        field.label
        for name, field in binding.fields.items()
        if name not in upload.mapping.filled_fields and (field.is_virtual or not binding.resource.transform)
    ]


def unknown_columns(upload: Upload) -> list[str]:
    """List the columns that are left out although neither a person nor the profile chose that."""
    return [column_title(upload.headers, column) for column in upload.mapping.unknown]


def notices(services: Services, upload: Upload) -> list[str]:
    """List the remarks about the file as a whole, including that the same file was imported before."""
    messages = list(upload.notices)
    if upload.choices.sync and upload.is_corrections:
        messages.append(Message("These are corrected rows of an earlier file, so no record is retired."))
    if (
        upload.status == "staged"
        and not upload.part
        and (earlier := upload_queries.earlier_import_of(services.connection, upload))
    ):
        when = earlier.accepted_at or earlier.created_at
        messages.insert(
            0,
            Message(
                "This very file was imported before, on {day} at {time} UTC, by {name}.",
                day=when.date(),
                time=f"{when:%H:%M}",
                name=earlier.owner_name,
            ),
        )
    return messages


def warnings(services: Services, upload: Upload) -> list[dict[str, Any]]:
    """List the problems that do not stop their rows, grouped by cause."""
    is_declared = upload.resource in services.resources
    return [
        {
            "message": describe_problem(services, upload, group) if is_declared else group.message,
            "count": group.count,
            "first_row": upload.file_row(group.first),
        }
        for group in upload.tally.groups
        if group.warning
    ]


def summary(services: Services, upload: Upload, channel: str) -> dict[str, Any]:
    """Build the upload's summary, which the API, the commands and `Importer.summary` all return."""
    own: dict[str, Any] = _own_summary(services, upload, channel) | {
        "bundle_id": upload.bundle_id,
        "parts": None,
    }
    if not upload.is_bundle:
        return own
    parts = {
        part.part: summary(services, visibility.as_shown(services, part), channel)
        for part in upload_queries.parts_of(services.connection, upload.id)
    }
    counts = Counter(dict.fromkeys(own["counts"], 0))
    for part in parts.values():
        counts.update(part["counts"])
    return own | {
        "parts": parts,
        "counts": dict(counts),
        "notices": [
            *own["notices"],
            *(in_part(name, text) for name in parts for text in parts[name]["notices"]),
        ],
        "warnings": [
            warning | {"message": in_part(name, warning["message"])}
            for name in parts
            for warning in parts[name]["warnings"]
        ],
    }


def _own_summary(services: Services, upload: Upload, channel: str) -> dict[str, Any]:
    upload = for_summary(services, upload)
    is_declared = upload.resource in services.resources
    return {
        "id": upload.id,
        "resource": upload.resource,
        "status": upload.status,
        "revision": upload.revision,
        "message": joined(
            [message(upload, channel), why_it_waits(services, upload) if is_declared else None]
        ),
        "notices": notices(services, upload),
        "warnings": warnings(services, upload),
        "counts": upload.counts,
        "mode": upload.mode,
        "filename": upload.filename,
        "comment": upload.comment,
        "owner": upload.owner_name,
        "created_at": upload.created_at.isoformat(),
        "deleted_by": upload.deleted_by,
        "columns": upload.headers,
        "feed": upload.feed,
        "sent_back": upload.returned,
        "profile": upload.mapping.profile or None,
        "unknown_columns": unknown_columns(upload),
        "planned": {name: upload.tally.count(name) for name in ("create", "update", "unchanged", "left_out")},
        "undo": {"deleted": upload.deleted, "restored": upload.restored, "kept": upload.kept},
        "sync": bool(upload.tally.missing and upload.tally.missing.is_sync)
        if upload.total
        else upload.choices.sync,
        "missing": {"found": upload.missing, "retired": upload.retired},
        "rules": _rules(upload),
        "parents": _parents(upload),
    }


def _rules(upload: Upload) -> dict[str, Any] | None:
    """Summarise what the row rules and `missing.delete` do, or return None if the upload uses neither."""
    if not (upload.mapping.has_row_rules or upload.deletes):
        return None
    return {
        "left_out": [
            {"reason": why_left_out(upload.mapping, upload.headers, name), "count": count}
            for name, count in sorted(upload.tally.left_out_by.items())
        ],
        "flagged": upload.tally.count("remove"),
        "deletes": upload.deletes,
        "in_use": upload.tally.missing.in_use if upload.tally.missing else 0,
    }


def _parents(upload: Upload) -> dict[str, Any] | None:
    if (planned := upload.tally.parents) is None:
        return None
    done = ("created", "updated", "deleted", "restored", "kept")
    return {"planned": planned, "kept_because": upload.tally.kept_parents} | {
        name: getattr(upload, f"parents_{name}") for name in done
    }


def refusal_summary(resource: str | None, reason: str) -> dict[str, Any]:
    """Build the summary of a file that was refused before it became an upload."""
    counts = dict.fromkeys(("total", "valid", "invalid", "duplicate", *OUTCOMES), 0)
    return {
        "id": None,
        "resource": resource,
        "status": "failed",
        "revision": 0,
        "message": reason,
        "notices": [],
        "warnings": [],
        "counts": counts,
        "missing": {"found": 0, "retired": 0},
    }
