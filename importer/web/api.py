"""Serve the JSON API. It calls the same upload actions as the pages do."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict
from typing import Any, BinaryIO, cast
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from importer.errors import Refused, TooLarge
from importer.i18n.messages import Message, joined
from importer.mapping.option_parsing import (
    REPEATABLE_OPTIONS,
    UPLOAD_OPTION_NAMES,
    parse_text,
    parse_upload_options,
    parse_whole_number,
)
from importer.mount import mount
from importer.resources.resource import TUNING_LIMITS
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import RecordIds, id_for_json
from importer.sync import missing_records
from importer.uploads import actions, deletion, summary
from importer.uploads import queries as upload_queries
from importer.uploads.lifecycle import STATUSES
from importer.uploads.receive import Submission, check_resource, receive
from importer.uploads.revisions import Seen
from importer.uploads.upload import OUTCOMES, VERDICTS
from importer.web.access import actor, find_upload, visible_uploads
from importer.web.downloads import all_rows, error_report
from importer.web.guards import FORM_BYTES, limit_body

Json = dict[str, Any]

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False, "none": False, "": False}
# The API's name for each `allow_` argument of `actions.accept`.
_ALLOW_PARAMETERS = {"allow_invalid": "allow_invalid_data", "allow_missing": "allow_missing"}
_PAGE_SIZE, _MAX_PAGE_SIZE = 100, 1000
# The query parameters that each view takes. A view that is not listed takes none.
_QUERY_PARAMETERS = {
    "index": ("status", "resource_type", "limit", "before"),
    "rows": ("verdict", "outcome", "undo", "limit", "after"),
    "missing": ("limit", "after"),
}


def register(blueprint: Blueprint) -> None:
    upload_path = "/<int:upload_id>"
    routes: list[tuple[str, str, Any]] = [
        ("POST", "", create),
        ("GET", "", index),
        ("GET", upload_path, show),
        ("PATCH", upload_path, accept),
        ("DELETE", upload_path, delete),
        ("GET", f"{upload_path}/status", status),
        ("GET", f"{upload_path}/rows", rows),
        ("GET", f"{upload_path}/rows.csv", rows_csv),
        ("GET", f"{upload_path}/missing", missing),
        ("GET", f"{upload_path}/errors.<any(csv, xlsx):suffix>", errors),
        ("POST", f"{upload_path}/reading", reading),
        ("POST", f"{upload_path}/send_back", send_back),
        ("POST", f"{upload_path}/<any({', '.join(actions.BY_NAME)}):name>", move),
    ]
    for method, path, view in routes:
        checked = _with_checked_query(view, _QUERY_PARAMETERS.get(view.__name__, ()))
        blueprint.add_url_rule(f"/api/bulk_uploads{path}", f"api_{view.__name__}", checked, methods=[method])


def _with_checked_query(view: Callable[..., Any], known: Collection[str]) -> Callable[..., Any]:
    """Make a view refuse the query parameters that it would ignore."""

    def checked_view(**arguments: Any) -> Any:
        if request.args and not known:
            name = repr(next(iter(request.args)))
            raise Refused(
                Message(
                    "This route takes nothing in its query string, so {name} is not understood.", name=name
                )
            )
        _refuse_unknown(request.args, known)
        for name, values in request.args.lists():
            if len(set(values)) > 1:
                raise Refused(Message("Give {name} only once.", name=name))
        return view(**arguments)

    return checked_view


def create() -> ResponseReturnValue:
    """Receive a file as a new upload."""
    services, form = mount().services, _form()
    check_resource(services, resource := form.get("resource_type", ""), actor())
    if len(request.files.getlist("file")) != 1:
        raise Refused(Message("Send one file, as the multipart field 'file'."))
    file = request.files["file"]
    params = {name.removeprefix("param."): form.pop(name) for name in list(form) if name.startswith("param.")}
    _refuse_unknown(
        form, ["resource_type", "comment", "mode", "sync", "param.NAME", *UPLOAD_OPTION_NAMES, *TUNING_LIMITS]
    )
    submission = Submission(
        resource,
        actor(),
        file.filename or "",
        channel="api",
        comment=form.get("comment", ""),
        mode=form.get("mode"),
        params=params,
        reading=parse_upload_options({name: form[name] for name in UPLOAD_OPTION_NAMES if name in form}),
        tuning=form,
        sync=_boolean(form, "sync"),
    )
    upload = receive(services, submission, cast(BinaryIO, file.stream))
    return (
        summary.summary(services, upload, "api"),
        201,
        {"Location": url_for(".api_show", upload_id=upload.id)},
    )


def index() -> Json:
    """List the actor's uploads, newest first, a page at a time."""
    services, limit = mount().services, _number(request.args, "limit", _PAGE_SIZE, 1, _MAX_PAGE_SIZE)
    requested = {"status": request.args.get("status"), "resource": request.args.get("resource_type")}
    filters = {name: value for name, value in requested.items() if value}
    if "status" in filters and filters["status"] not in STATUSES:
        raise _not_one_of("status", STATUSES)
    if "resource" in filters:
        check_resource(services, filters["resource"], actor())
    before = _number(request.args, "before", upload_queries.LARGEST_ID)
    uploads = upload_queries.newest(
        services.connection, visible_uploads(), before=before, limit=limit + 1, **filters
    )
    next_url = _url_with(before=uploads[limit - 1].id) if len(uploads) > limit else None
    return {
        "items": [summary.summary(services, upload, "api") for upload in uploads[:limit]],
        "next": next_url,
    }


def show(upload_id: int) -> Json:
    """Return an upload's summary."""
    return summary.summary(mount().services, find_upload(upload_id), "api")


def status(upload_id: int) -> Json:
    """Return an upload's status and progress alone, for a client that polls."""
    upload = find_upload(upload_id)
    return {
        "status": upload.status,
        "message": summary.message(upload, "api"),
        "processed": upload.done,
        "total": upload.goal,
    }


def rows(upload_id: int) -> Json:
    """List an upload's rows with their problems and changes, a page at a time."""
    upload = find_upload(upload_id)
    window = {
        "after": _number(request.args, "after", 0),
        "limit": _number(request.args, "limit", _PAGE_SIZE, 1, _MAX_PAGE_SIZE),
    }
    page = shown_rows.page(mount().services, upload, Selection(_row_filter()), **window)
    ids = RecordIds(mount().services, upload).for_rows(page.rows)
    items = [
        {
            "number": row.number,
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
    return {"items": items, "next": _url_with(after=page.rows[-1].number) if page.has_next else None}


def rows_csv(upload_id: int) -> Response:
    return all_rows(find_upload(upload_id))


def missing(upload_id: int) -> Json:
    """List the records that a sync's file lacks, a page at a time."""
    after, limit = (
        _number(request.args, "after", 0),
        _number(request.args, "limit", _PAGE_SIZE, 1, _MAX_PAGE_SIZE),
    )
    records = missing_records.page(mount().services, find_upload(upload_id), after, limit + 1)
    next_url = _url_with(after=records[limit - 1].number) if len(records) > limit else None
    return {"items": [asdict(record) for record in records[:limit]], "next": next_url}


def _row_filter() -> str:
    """Turn the `verdict`, `outcome` or `undo` query parameter into the name of a `Selection`'s tab."""
    known = {"verdict": VERDICTS, "outcome": OUTCOMES, "undo": ("kept",)}
    requested = {kind: request.args[kind] for kind in known if request.args.get(kind)}
    if len(requested) > 1:
        raise Refused(Message("Give only one of {names}.", names=", ".join(requested)))
    for kind, name in requested.items():
        if name not in known[kind]:
            raise _not_one_of(kind, known[kind])
        return name if kind == "undo" else f"{kind}:{name}"
    return "all"


def errors(upload_id: int, suffix: str) -> Response:
    """Download the error report."""
    return error_report(find_upload(upload_id), suffix)


def accept(upload_id: int) -> Json:
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, [*_ALLOW_PARAMETERS.values(), "revision", *TUNING_LIMITS])
    allowed = {option: _boolean(body, name) for option, name in _ALLOW_PARAMETERS.items()}
    try:
        actions.accept(mount().services, upload, actor(), seen=_seen_revision(body), tuning=body, **allowed)
    except Refused as refusal:
        if name := _ALLOW_PARAMETERS.get(refusal.field):
            hint = Message("The parameter for that is {name}.", name=name)
            raise Refused(joined([str(refusal), hint])) from None
        raise
    return show(upload_id)


def reading(upload_id: int) -> Json:
    """Change how an upload's file is read. That also answers its open questions."""
    upload, body = find_upload(upload_id), _body()
    chosen = parse_upload_options(
        {name: value for name, value in body.items() if name != "revision"}, upload.reading, upload.headers
    )
    chosen.confirmed = True
    actions.choose_reading(mount().services, upload, actor(), chosen, _seen_revision(body))
    return show(upload_id)


def send_back(upload_id: int) -> Json:
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, ["comment", "revision"])
    actions.send_back(
        mount().services, upload, actor(), parse_text(body.get("comment"), "comment"), _seen_revision(body)
    )
    return show(upload_id)


def move(upload_id: int, name: str) -> Json:
    """Run the action of `actions.BY_NAME` that the URL names, such as pause or retry."""
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, ["revision", *(TUNING_LIMITS if name == "retry" else ())])
    actions.perform_action(name, mount().services, upload, actor(), body, _seen_revision(body))
    return show(upload_id)


def delete(upload_id: int) -> ResponseReturnValue:
    deletion.remove(mount().services, find_upload(upload_id), actor())
    return "", 204


def _form() -> Json:
    """Return the request's form as options. A name may have hyphens, as the command's flag does."""
    form: Json = {}
    for name, values in request.form.lists():
        option = name if name.startswith("param.") else name.replace("-", "_")
        form[option] = values if option in REPEATABLE_OPTIONS else values[-1]
    form.pop("csrf_token", None)
    return form


def _body() -> Json:
    """Return the options in the request's body, which is JSON or a form.

    JSON is accepted under any content type, because `curl -d` labels it as a form.
    """
    limit_body(FORM_BYTES)
    try:
        content = request.get_data().strip()
    except RequestEntityTooLarge:
        raise TooLarge(
            Message("This request takes a few options, and its body is too large for that.")
        ) from None
    if not content or ("form" in request.mimetype and not content.startswith(b"{")):
        return _form()
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused(Message("The body must be a JSON object."))
    return {name.replace("-", "_"): value for name, value in body.items()}


def _refuse_unknown(options: Json, known: Collection[str]) -> None:
    """Refuse any unknown option, so that a client never believes that a misspelt one took effect."""
    for name in options.keys() - known:
        raise Refused(
            Message(
                "There is no option {name} here. Choose from: {known}.",
                name=repr(name),
                known=", ".join(known),
            )
        )


def _not_one_of(name: str, known: Collection[str]) -> Refused:
    return Refused(Message("{name} must be one of: {known}.", name=name, known=", ".join(known)))


def _boolean(options: Json, name: str) -> bool:
    if (is_on := _BOOLEANS.get(str(options.get(name)).lower())) is None:
        raise Refused(Message("{name} must be true or false.", name=name))
    return is_on


def _seen_revision(body: Json) -> Seen:
    """Return the revision that the client says it has seen, if it gave one."""
    return Seen(
        None
        if body.get("revision") is None
        else parse_whole_number(body["revision"], "revision", upload_queries.LARGEST_ID, 0)
    )


def _number(
    options: Any, name: str, default: int, minimum: int = 0, maximum: int = upload_queries.LARGEST_ID
) -> int:
    return parse_whole_number(options[name], name, maximum, minimum) if name in options else default


def _url_with(**changes: int) -> str:
    """Return this request's URL with some query parameters changed."""
    return f"{quote(request.script_root + request.path)}?{urlencode({**request.args.to_dict(), **changes})}"
