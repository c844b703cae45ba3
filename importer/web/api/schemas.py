"""Describe the API's answers as JSON Schemas. A test holds real answers to them, key by key."""

from collections.abc import Iterable

from importer.uploads.lifecycle import STATUSES
from importer.uploads.upload import OUTCOMES, ROW_OUTCOMES, VERDICTS
from importer.web.api.options import Json


def reference(name: str) -> Json:
    """Refer to one of `SCHEMAS`."""
    return {"$ref": f"#/components/schemas/{name}"}


def page_of(name: str) -> Json:
    return _object(
        items=_list(reference(name)), next=_or_null(_text("The URL of the next page, or null on the last."))
    )


def _typed(kind: str | list[str], description: str, **more: object) -> Json:
    return {"type": kind, **({"description": description} if description else {}), **more}


def _text(description: str = "", **more: object) -> Json:
    return _typed("string", description, **more)


def _word(words: Iterable[str], description: str = "") -> Json:
    return _text(description, enum=list(words))


def _count(description: str = "") -> Json:
    return _typed("integer", description, minimum=0)


def _list(items: Json, description: str = "") -> Json:
    return _typed("array", description, items=items)


def _object(about: str = "", /, **properties: Json) -> Json:
    """Describe an object that always has these keys. A later release may add others."""
    return _typed("object", about, properties=properties, required=list(properties))


def _with_optional(schema: Json, **properties: Json) -> Json:
    """Add keys that an object has only sometimes."""
    return schema | {"properties": schema["properties"] | properties}


def _counts(names: Iterable[str], description: str = "") -> Json:
    return _object(description, **{name: _count() for name in names})


def _by_name(values: Json, description: str) -> Json:
    return _typed("object", description, additionalProperties=values)


def _or_null(schema: Json) -> Json:
    nullable = schema | {"type": [schema["type"], "null"]}
    return nullable | {"enum": [*schema["enum"], None]} if "enum" in schema else nullable


_RECORD_ID = _typed(
    ["integer", "string", "array", "null"],
    "The record's primary key, as a list if that has several columns. Null if there is none to show.",
    items={},
)

SCHEMAS: dict[str, Json] = {
    "Error": _object(message=_text("What went wrong, and what to do about it.")),
    "Summary": _object(
        "One upload.",
        id=_count(),
        resource=_text(),
        status=_word(STATUSES),
        revision=_count("Rises with each change to what the upload would import."),
        message=_text("The status in words. While it is `mapping`, it names the option to send."),
        notices=_list(_text(), "Remarks about the file as a whole."),
        warnings=_list(
            _object(message=_text(), count=_count(), first_row=_count()),
            "The problems that do not stop their rows.",
        ),
        counts=_with_optional(
            _counts(
                ("total", *VERDICTS, *OUTCOMES),
                "The rows by verdict, and by outcome. At the end, each set adds up to `total`.",
            ),
            removed=_count("An outcome that only an upload with `remove_when` has."),
        ),
        mode=_text(),
        filename=_text(),
        comment=_text(),
        owner=_text(),
        created_at=_text(format="date-time"),
        deleted_by=_or_null(_text("Who deleted the upload's file and rows.")),
        columns=_list(_text(), "The file's header."),
        feed=_or_null(_text("The feed that took the file.")),
        sent_back=_or_null(_text("Why an approver sent the upload back.")),
        profile=_or_null(_text("The profile that the file was read by.")),
        unknown_columns=_list(_text(), "The columns that are left out although nobody chose that."),
        planned=_counts(("create", "update", "unchanged", "left_out"), "What the rows would do."),
        undo=_counts(("deleted", "restored", "kept"), "What undo did with the records."),
        sync=_typed("boolean", "Whether the file is a complete list."),
        missing=_counts(("found", "retired"), "The records that a sync's file lacks."),
        bundle_id=_or_null(_count("For a part of a bundle, the id of the bundle's upload.")),
        parts=_or_null(
            {
                "type": "object",
                "description": "For a bundle, each part's summary, by name and in import order.",
                "additionalProperties": reference("Summary"),
            }
        ),
        rules=_or_null(
            _object(
                "What the row rules do, if the upload has any.",
                left_out=_list(
                    _object(reason=_text(), count=_count()), "The rows that each rule leaves out."
                ),
                flagged=_count("The rows that remove their record."),
                deletes=_typed("boolean", "Whether the records that `missing` counts are deleted."),
                in_use=_count("The records that stay because others refer to them."),
            )
        ),
        parents=_or_null(
            _object(
                "The parent records, if the rows are their lines.",
                planned=_counts(("total", "create", "update")),
                kept_because=_list(_text(), "Why undo kept a parent, for the first few."),
                **{name: _count() for name in ("created", "updated", "deleted", "restored", "kept")},
            )
        ),
    ),
    "Status": _object(
        status=_word(STATUSES),
        message=_text(),
        processed=_count("How far the current step is. It includes the rows that are not imported."),
        total=_count(),
    ),
    "Row": _object(
        number=_count("The row's number in the file. Unpivoted rows share one."),
        verdict=_word(VERDICTS),
        outcome=_or_null(_word(ROW_OUTCOMES, "Null until the outcome is known.")),
        record_id=_RECORD_ID,
        cells=_list(_text(), "In the order of the summary's `columns`."),
        problems=_list(reference("Problem")),
        changes=_by_name(
            _object(old=_or_null(_text("Null if stored values may not be shown.")), new=_text()),
            "Each field that an update changes.",
        ),
        attempts=_count(),
        kept_because=_or_null(_text("Why undo kept the row's record.")),
    ),
    "Problem": _object(
        code=_text(),
        message=_text(),
        field=_text("Empty if the whole row is meant."),
        value=_text(),
        suggestion=_text(),
        warning=_typed("boolean", "A warning does not stop its row."),
    ),
    "MissingRecord": _object(
        "A record that a sync's file lacks, or that a row flags for removal.",
        number=_count("The record's place in the list."),
        row=_or_null(_count("The row that flags the record, if one does.")),
        record_id=_RECORD_ID,
        values=_by_name(_text(), "The record's key and a few other fields, if stored values may be shown."),
        outcome=_or_null(_text("What the import did with the record. Null until that is known.")),
        reason=_or_null(_text("Why the record was left as it is.")),
    ),
    "NearDuplicate": _object(
        "A new row that looks like a stored record or an earlier row.",
        number=_count("Names it in a choice. It differs from `row` only in an unpivoted file."),
        row=_count("The row's number in the file."),
        row_values=_by_name(_text(), "The row's cells, by field."),
        earlier_row=_or_null(_count("The row that it looks like. Null if it looks like a stored record.")),
        other_values=_or_null(
            _by_name(_text(), "Those of the lookalike. Null if it has gone, or may not be shown.")
        ),
        choice=_or_null(_word(("same", "new"), "Null until somebody chooses.")),
        remember=_typed("boolean", "The profile will remember the choice."),
    ),
    "HistoryEntry": _object(
        "One import's write to a record.",
        upload_id=_count(),
        row=_or_null(_count("The row's number in the file. Null for a record that a sync found missing.")),
        outcome=_word(("created", "updated", "retired", "deleted")),
        at=_text(format="date-time"),
        actor=_text("The name of whoever sent the file."),
        changes=_by_name(
            _object(old=_text(), new=_text()), "Each field that it wrote. A sensitive value is masked."
        ),
        undone=_typed("boolean", "Whether undo has taken the write back."),
    ),
    "Health": _object(
        status=_word(("ok", "degraded", "down")),
        database=_word(("ok", "not upgraded", "too old", "down")),
        redis=_word(("ok", "down", "unused")),
        workers=_count(),
        queued=_count("The jobs in the queue."),
    ),
}
