"""Serve `/api/bulk_uploads`: receive a file, follow its upload, and act on it."""

from dataclasses import asdict
from typing import BinaryIO, cast

from flask import Response, request, url_for
from flask.typing import ResponseReturnValue

from importer.bundles.options import parse_options_for
from importer.errors import Refused
from importer.i18n.messages import Message, joined
from importer.mapping.option_parsing import UPLOAD_OPTION_NAMES, parse_text
from importer.mount import mount
from importer.resources.resource import MODES, TUNING_LIMITS
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import RecordIds, id_for_json
from importer.sync import missing_records
from importer.uploads import actions, deletion, summary
from importer.uploads.lifecycle import STATUSES
from importer.uploads.receive import check_resource, receive
from importer.uploads.submission import LONGEST_COMMENT, Submission
from importer.uploads.upload import ROW_OUTCOMES, VERDICTS, Upload
from importer.web.access import actor, newest_uploads, visible_uploads
from importer.web.api.common import (
    AFTER,
    LIMIT,
    REVISION,
    SUMMARY,
    UPLOAD,
    UPLOADS,
    current_summary,
    seen_revision,
    url_with,
)
from importer.web.api.options import Json, Option, one_of, switch, text, whole_number
from importer.web.api.route import Answer, Route, json_answer
from importer.web.api.schemas import page_of, reference
from importer.web.api.upload_options import upload_options
from importer.web.downloads import XLSX_MIMETYPE, ZIP_MIMETYPE, all_rows, error_report
from importer.web.permissions import needs, needs_for_move

# The API's name for each `allow_` argument of `actions.accept`.
_ALLOW_PARAMETERS = {"allow_invalid": "allow_invalid_data", "allow_missing": "allow_missing"}


@needs("upload")
def create(options: Json) -> ResponseReturnValue:
    """Receive a file as a new upload.

    The answer comes before the rows are checked. Ask for the upload's status until it is `staged`.
    """
    services = mount().services
    check_resource(services, resource := options.get("resource_type", ""), actor())
    if len(request.files.getlist("file")) != 1:
        raise Refused(Message("Send one file, as the multipart field 'file'."))
    file = request.files["file"]
    submission = Submission(
        resource,
        actor(),
        file.filename or "",
        channel="api",
        comment=options.get("comment", ""),
        mode=options.get("mode"),
        params=_PARAMS.values_in(options),
        reading=parse_options_for(services.resources[resource], _upload_options_in(options)),
        tuning=options,
        sync=options["sync"],
    )
    upload = receive(services, submission, cast(BinaryIO, file.stream))
    return show(upload), 201, {"Location": url_for(".api_show", upload_id=upload.id)}


@needs()
def index(options: Json) -> Json:
    """List the caller's uploads, newest first, a page at a time."""
    services, limit = mount().services, options["limit"]
    requested = {"status": options.get("status"), "resource": options.get("resource_type")}
    filters = {name: value for name, value in requested.items() if value}
    if "resource" in filters:
        check_resource(services, filters["resource"], actor())
    uploads = newest_uploads(visible_uploads(), before=options.get("before"), limit=limit + 1, **filters)
    next_url = url_with(before=uploads[limit - 1].id) if len(uploads) > limit else None
    return {"items": [show(upload) for upload in uploads[:limit]], "next": next_url}


@needs()
def show(upload: Upload) -> Json:
    """Return an upload's summary."""
    return summary.summary(mount().services, upload, "api")


@needs()
def status(upload: Upload) -> Json:
    """Return an upload's status and progress alone, for a client that polls."""
    return {
        "status": upload.status,
        "message": summary.message(upload, "api"),
        "processed": upload.done,
        "total": upload.goal,
    }


@needs()
def rows(upload: Upload, options: Json) -> Json:
    """List an upload's rows with their problems and changes, a page at a time.

    Give at most one of `verdict`, `outcome` and `undo`.
    """
    _refuse_bundle(upload)
    services, selection = mount().services, Selection(_row_filter(options))
    page = shown_rows.page(services, upload, selection, after=options["after"], limit=options["limit"])
    ids = RecordIds(services, upload).for_rows(page.rows)
    items = [
        {
            "number": upload.file_row(row.number),
            "verdict": row.verdict,
            "outcome": row.outcome,
            "record_id": id_for_json(ids.get(row.number)),
            "cells": row.cells + [""] * (len(upload.headers) - len(row.cells)),
            "problems": [problem._asdict() for problem in row.problems],
            "changes": {name: {"old": old, "new": new} for name, (old, new) in row.changes.items()},
            "attempts": row.attempts,
            "kept_because": row.kept_because,
        }
        for row in page.rows
    ]
    return {"items": items, "next": url_with(after=page.rows[-1].number) if page.has_next else None}


def _refuse_bundle(upload: Upload) -> None:
    if upload.is_bundle:
        raise Refused(Message("A bundle's rows are in its parts. Ask by a part's id, which the summary has."))


def _row_filter(options: Json) -> str:
    """Turn the `verdict`, `outcome` or `undo` query parameter into the name of a `Selection`'s tab."""
    requested = {kind: options[kind] for kind in ("verdict", "outcome", "undo") if options.get(kind)}
    if len(requested) > 1:
        raise Refused(Message("Give only one of {names}.", names=", ".join(requested)))
    if not requested:
        return "all"
    kind, name = requested.popitem()
    return str(name) if kind == "undo" else f"{kind}:{name}"


@needs()
def rows_csv(upload: Upload) -> Response:
    """Download every row, with its status and its record's id."""
    return all_rows(upload)


@needs()
def missing(upload: Upload, options: Json) -> Json:
    """List the records that a sync's file lacks, a page at a time."""
    _refuse_bundle(upload)
    limit = options["limit"]
    records = missing_records.page(mount().services, upload, options["after"], limit + 1)
    next_url = url_with(after=records[limit - 1].number) if len(records) > limit else None
    items = [asdict(record) | {"record_id": id_for_json(record.record_id)} for record in records[:limit]]
    return {"items": items, "next": next_url}


@needs()
def errors(upload: Upload, suffix: str) -> Response:
    """Download the error report, which can be corrected and uploaded again."""
    return error_report(upload, suffix)


@needs("accept")
def accept(upload: Upload, options: Json) -> Json:
    """Accept a staged upload, which starts its import."""
    allowed = {argument: options[name] for argument, name in _ALLOW_PARAMETERS.items()}
    try:
        actions.accept(
            mount().services, upload, actor(), seen=seen_revision(options), tuning=options, **allowed
        )
    except Refused as refusal:
        if name := _ALLOW_PARAMETERS.get(refusal.field):
            hint = Message("The parameter for that is {name}.", name=name)
            raise Refused(joined([str(refusal), hint])) from None
        raise
    return current_summary(upload)


@needs("upload")
def reading(upload: Upload, options: Json) -> Json:
    """Change how an upload's file is read. That also answers its open questions."""
    resource = mount().services.resources[upload.resource]
    chosen = parse_options_for(resource, _upload_options_in(options), upload.reading, upload.headers)
    chosen.confirmed = True
    actions.choose_reading(mount().services, upload, actor(), chosen, seen_revision(options))
    return current_summary(upload)


@needs("accept")
def send_back(upload: Upload, options: Json) -> Json:
    """Send an upload that awaits approval back to its owner."""
    comment = parse_text(options.get("comment"), "comment")
    actions.send_back(mount().services, upload, actor(), comment, seen_revision(options))
    return current_summary(upload)


@needs_for_move("name")
def move(upload: Upload, name: str, options: Json) -> Json:
    """Run the action of `actions.BY_NAME` that the URL names, such as pause or retry."""
    actions.perform_action(name, mount().services, upload, actor(), options, seen_revision(options))
    return current_summary(upload)


@needs("delete")
def delete(upload: Upload) -> ResponseReturnValue:
    """Delete an upload's file and rows. Its summary and the imported records stay."""
    deletion.remove(mount().services, upload, actor())
    return "", 204


def _upload_options_in(options: Json) -> Json:
    return {name: options[name] for name in UPLOAD_OPTION_NAMES if name in options}


_CSV = Answer(
    "A CSV file. For a bundle, a zip with one for each part.",
    {"text/csv": {"type": "string"}, ZIP_MIMETYPE: {"type": "string", "format": "binary"}},
)
_XLSX = Answer("A workbook.", {XLSX_MIMETYPE: {"type": "string", "format": "binary"}})

_PARAMS = text("param.NAME", "The value of the resource's parameter NAME.")
_TUNING_DESCRIPTIONS = {
    "chunk_size": "The rows that are imported in one transaction.",
    "concurrency": "The most workers that import at once. It cannot be more than the resource allows.",
    "max_attempts": "How often a row that fails is tried.",
}
_TUNING = [
    whole_number(name, _TUNING_DESCRIPTIONS[name], 1, most, blanks=(None, ""))
    for name, most in TUNING_LIMITS.items()
]
_MOVE_SUMMARIES = {
    "pause": "Pause an import, once the rows in hand are imported.",
    "resume": "Resume a paused import.",
    "cancel": "Stop an import. Before the import begins, this discards the upload.",
    "retry": "Try a failed upload, or an import's failed rows, again.",
    "undo": "Take back what an import wrote, keeping what has been edited since.",
    "ask_again": "Ask again for the approval of an upload that was sent back.",
}

ROUTES = [
    Route(
        "POST",
        UPLOADS,
        create,
        SUMMARY._replace(status=201, headers={"Location": "The upload's URL."}),
        multipart=[
            text("file", "The file to import.", required=True, format="binary"),
            Option("resource_type", "What the file holds.", reference("ResourceName"), required=True),
            text("comment", "A note for whoever reviews the upload.", maxLength=LONGEST_COMMENT),
            text("mode", "One of the resource's modes. By default its first.", enum=list(MODES)),
            switch("sync", "The file is a complete list, so retire the records that it lacks."),
            _PARAMS,
            *upload_options(in_json=False),
            *_TUNING,
        ],
    ),
    Route(
        "GET",
        UPLOADS,
        index,
        json_answer("A page of summaries.", page_of("Summary")),
        query=[
            one_of("status", "Only uploads with this status.", STATUSES),
            Option("resource_type", "Only uploads of this resource.", reference("ResourceName")),
            LIMIT,
            whole_number("before", "Only uploads with a lower id than this."),
        ],
    ),
    Route("GET", UPLOAD, show, SUMMARY),
    Route(
        "PATCH",
        UPLOAD,
        accept,
        SUMMARY,
        body=[
            switch("allow_invalid_data", "Import the valid rows even if some are invalid."),
            switch("allow_missing", "Remove more records than the resource's `max_share`."),
            REVISION,
            *_TUNING,
        ],
    ),
    Route("DELETE", UPLOAD, delete, Answer("The file and rows are deleted.", {}, 204)),
    Route("GET", f"{UPLOAD}/status", status, json_answer("The status.", reference("Status"))),
    Route(
        "GET",
        f"{UPLOAD}/rows",
        rows,
        json_answer("A page of rows.", page_of("Row")),
        query=[
            one_of("verdict", "Only rows with this verdict.", VERDICTS),
            one_of("outcome", "Only rows with this outcome.", ROW_OUTCOMES),
            one_of("undo", "Only rows whose records undo kept.", ["kept"]),
            LIMIT,
            AFTER,
        ],
    ),
    Route("GET", f"{UPLOAD}/rows.csv", rows_csv, _CSV),
    Route(
        "GET",
        f"{UPLOAD}/missing",
        missing,
        json_answer("A page of records.", page_of("MissingRecord")),
        query=[LIMIT, AFTER],
    ),
    Route("GET", f"{UPLOAD}/errors.<any(csv):suffix>", errors, _CSV, name="errors_csv"),
    Route("GET", f"{UPLOAD}/errors.<any(xlsx):suffix>", errors, _XLSX, name="errors_xlsx"),
    Route("POST", f"{UPLOAD}/reading", reading, SUMMARY, body=[*upload_options(in_json=True), REVISION]),
    Route(
        "POST",
        f"{UPLOAD}/send_back",
        send_back,
        SUMMARY,
        body=[text("comment", "What the owner should change."), REVISION],
    ),
    *(
        Route(
            "POST",
            f"{UPLOAD}/<any({name}):name>",
            move,
            SUMMARY,
            body=[REVISION, *(_TUNING if name == "retry" else ())],
            name=name,
            summary=_MOVE_SUMMARIES[name],
        )
        for name in actions.BY_NAME
    ),
]
