"""The JSON API, on the same steps as the pages."""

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
    READING_OPTIONS,
    REPEATABLE_OPTIONS,
    one_text,
    parse_reading,
    whole_number,
)
from importer.mount import mount
from importer.resources.resource import TUNING_LIMITS
from importer.review import rows as shown_rows
from importer.review.queries import Selection
from importer.review.rows import RecordIds, as_plain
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

_SWITCHES = {"true": True, "1": True, "false": False, "0": False, "none": False, "": False}
_ALLOWANCES = {"allow_invalid": "allow_invalid_data", "allow_missing": "allow_missing"}
_PAGE, _LARGEST_PAGE = 100, 1000
# By view. Any other view takes no query parameters.
_QUERY_PARAMETERS = {
    "index": ("status", "resource_type", "limit", "before"),
    "rows": ("verdict", "outcome", "undo", "limit", "after"),
    "missing": ("limit", "after"),
}


def register(blueprint: Blueprint) -> None:
    one = "/<int:upload_id>"
    routes: list[tuple[str, str, Any]] = [
        ("POST", "", create),
        ("GET", "", index),
        ("GET", one, show),
        ("PATCH", one, accept),
        ("DELETE", one, delete),
        ("GET", f"{one}/status", status),
        ("GET", f"{one}/rows", rows),
        ("GET", f"{one}/rows.csv", rows_csv),
        ("GET", f"{one}/missing", missing),
        ("GET", f"{one}/errors.<any(csv, xlsx):suffix>", errors),
        ("POST", f"{one}/reading", reading),
        ("POST", f"{one}/send_back", send_back),
        ("POST", f"{one}/<any({', '.join(actions.BY_NAME)}):name>", move),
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
    services, form = mount().services, _form()
    check_resource(services, resource := form.get("resource_type", ""), actor())
    if len(request.files.getlist("file")) != 1:
        raise Refused(Message("Send one file, as the multipart field 'file'."))
    file = request.files["file"]
    params = {name.removeprefix("param."): form.pop(name) for name in list(form) if name.startswith("param.")}
    _refuse_unknown(
        form, ["resource_type", "comment", "mode", "sync", "param.NAME", *READING_OPTIONS, *TUNING_LIMITS]
    )
    submission = Submission(
        resource,
        actor(),
        file.filename or "",
        channel="api",
        comment=form.get("comment", ""),
        mode=form.get("mode"),
        params=params,
        reading=parse_reading({name: form[name] for name in READING_OPTIONS if name in form}),
        tuning=form,
        sync=_switch(form, "sync"),
    )
    upload = receive(services, submission, cast(BinaryIO, file.stream))
    return (
        summary.summary(services, upload, "api"),
        201,
        {"Location": url_for(".api_show", upload_id=upload.id)},
    )


def index() -> Json:
    services, limit = mount().services, _number(request.args, "limit", _PAGE, 1, _LARGEST_PAGE)
    asked = {"status": request.args.get("status"), "resource": request.args.get("resource_type")}
    equal = {name: value for name, value in asked.items() if value}
    if "status" in equal and equal["status"] not in STATUSES:
        raise _not_among("status", STATUSES)
    if "resource" in equal:
        check_resource(services, equal["resource"], actor())
    before = _number(request.args, "before", upload_queries.LARGEST_ID)
    found = upload_queries.newest(
        services.connection, visible_uploads(), before=before, limit=limit + 1, **equal
    )
    following = _same_url(before=found[limit - 1].id) if len(found) > limit else None
    return {
        "items": [summary.summary(services, upload, "api") for upload in found[:limit]],
        "next": following,
    }


def show(upload_id: int) -> Json:
    return summary.summary(mount().services, find_upload(upload_id), "api")


def status(upload_id: int) -> Json:
    upload = find_upload(upload_id)
    return {
        "status": upload.status,
        "message": summary.message(upload, "api"),
        "processed": upload.done,
        "total": upload.goal,
    }


def rows(upload_id: int) -> Json:
    upload = find_upload(upload_id)
    window = {
        "after": _number(request.args, "after", 0),
        "limit": _number(request.args, "limit", _PAGE, 1, _LARGEST_PAGE),
    }
    page = shown_rows.page(mount().services, upload, Selection(_view()), **window)
    ids = RecordIds(mount().services, upload).of(page.rows)
    items = [
        {
            "number": row.number,
            "verdict": row.verdict,
            "outcome": row.outcome,
            "record_id": as_plain(ids.get(row.number)),
            "cells": row.cells + [""] * (len(upload.headers) - len(row.cells)),
            "problems": [problem._asdict() for problem in row.problems],
            "changes": {name: {"old": old, "new": new} for name, (old, new) in row.changes.items()},
            "attempts": row.attempts,
            "kept_because": row.kept_because,
        }
        for row in page.rows
    ]
    return {"items": items, "next": _same_url(after=page.rows[-1].number) if page.has_next else None}


def rows_csv(upload_id: int) -> Response:
    return all_rows(find_upload(upload_id))


def missing(upload_id: int) -> Json:
    after, limit = _number(request.args, "after", 0), _number(request.args, "limit", _PAGE, 1, _LARGEST_PAGE)
    found = missing_records.page(mount().services, find_upload(upload_id), after, limit + 1)
    following = _same_url(after=found[limit - 1].number) if len(found) > limit else None
    return {"items": [asdict(each) for each in found[:limit]], "next": following}


def _view() -> str:
    known = {"verdict": VERDICTS, "outcome": OUTCOMES, "undo": ("kept",)}
    asked = {kind: request.args[kind] for kind in known if request.args.get(kind)}
    if len(asked) > 1:
        raise Refused(Message("Give only one of {names}.", names=", ".join(asked)))
    for kind, name in asked.items():
        if name not in known[kind]:
            raise _not_among(kind, known[kind])
        return name if kind == "undo" else f"{kind}:{name}"
    return "all"


def errors(upload_id: int, suffix: str) -> Response:
    return error_report(find_upload(upload_id), suffix)


def accept(upload_id: int) -> Json:
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, [*_ALLOWANCES.values(), "revision", *TUNING_LIMITS])
    allowed = {option: _switch(body, name) for option, name in _ALLOWANCES.items()}
    try:
        actions.accept(mount().services, upload, actor(), seen=_seen(body), tuning=body, **allowed)
    except Refused as refusal:
        if name := _ALLOWANCES.get(refusal.field):
            cure = Message("The parameter for that is {name}.", name=name)
            raise Refused(joined([str(refusal), cure])) from None
        raise
    return show(upload_id)


def reading(upload_id: int) -> Json:
    upload, body = find_upload(upload_id), _body()
    chosen = parse_reading(
        {name: value for name, value in body.items() if name != "revision"}, upload.reading, upload.headers
    )
    chosen.confirmed = True
    actions.choose_reading(mount().services, upload, actor(), chosen, _seen(body))
    return show(upload_id)


def send_back(upload_id: int) -> Json:
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, ["comment", "revision"])
    actions.send_back(
        mount().services, upload, actor(), one_text(body.get("comment"), "comment"), _seen(body)
    )
    return show(upload_id)


def move(upload_id: int, name: str) -> Json:
    upload, body = find_upload(upload_id), _body()
    _refuse_unknown(body, ["revision", *(TUNING_LIMITS if name == "retry" else ())])
    actions.make(name, mount().services, upload, actor(), body, _seen(body))
    return show(upload_id)


def delete(upload_id: int) -> ResponseReturnValue:
    deletion.remove(mount().services, find_upload(upload_id), actor())
    return "", 204


def _form() -> Json:
    """An option may be spelt as its flag is, with a hyphen."""
    form: Json = {}
    for name, values in request.form.lists():
        option = name if name.startswith("param.") else name.replace("-", "_")
        form[option] = values if option in REPEATABLE_OPTIONS else values[-1]
    form.pop("csrf_token", None)
    return form


def _body() -> Json:
    """JSON under any content type, since `curl -d` calls it a form; or else a real form."""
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


def _refuse_unknown(given: Json, known: Collection[str]) -> None:
    """A misspelt option must not pass for one that was heeded."""
    for name in given.keys() - known:
        raise Refused(
            Message(
                "There is no option {name} here. Choose from: {known}.",
                name=repr(name),
                known=", ".join(known),
            )
        )


def _not_among(name: str, known: Collection[str]) -> Refused:
    return Refused(Message("{name} must be one of: {known}.", name=name, known=", ".join(known)))


def _switch(given: Json, name: str) -> bool:
    if (is_on := _SWITCHES.get(str(given.get(name)).lower())) is None:
        raise Refused(Message("{name} must be true or false.", name=name))
    return is_on


def _seen(body: Json) -> Seen:
    return Seen(
        None
        if body.get("revision") is None
        else whole_number(body["revision"], "revision", upload_queries.LARGEST_ID, 0)
    )


def _number(
    given: Any, name: str, default: int, least: int = 0, most: int = upload_queries.LARGEST_ID
) -> int:
    return whole_number(given[name], name, most, least) if name in given else default


def _same_url(**changes: int) -> str:
    return f"{quote(request.script_root + request.path)}?{urlencode({**request.args.to_dict(), **changes})}"
