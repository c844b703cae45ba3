"""Columns: how the file is read, and which column feeds which field."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Conflict, Refused
from importer.messages import Message
from importer.mount import mount
from importer.reading import DELIMITERS, text_of
from importer.schema.binding import Binding
from importer.schema.conventions import OPTIONS
from importer.schema.mapping import Question, Reading, column_title
from importer.schema.similarity import fold
from importer.steps.actions import controls
from importer.steps.actions.column_preview import SHOWN_VALUES, ColumnsPreview, confirmed, preview, proposal
from importer.steps.intake.options import LAYOUT_OPTIONS, parse_reading
from importer.store.upload_state import Upload
from importer.web.access import actor, find_upload
from importer.web.errors import status_of
from importer.web.pages.encoding import encoding_choices
from importer.web.pages.layout import upload_facts
from importer.web.pages.sight import seen_by_form

_UNCLAIMED = "-"  # a column past the header, whose cells are problems
# Columns times fields. Past this, the columns share one list of fields to type from, in place of one each.
_MOST_OPTIONS = 10_000


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=columns)
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=choose_columns, methods=["POST"])


def columns(upload_id: int) -> ResponseReturnValue:
    upload = find_upload(upload_id)
    if "reading" not in controls.offered(mount().site, upload):
        return redirect(url_for(".upload", upload_id=upload.id))
    return render(upload, None)


def render(upload: Upload, refusal: Refused | None) -> str:
    return _page(upload, proposal(mount().site, upload, upload.reading), refusal)


def choose_columns(upload_id: int) -> ResponseReturnValue:
    """Confirm the choices, or just show the file as they would read it."""
    site, upload = mount().site, find_upload(upload_id)
    if "reading" not in controls.offered(site, upload):
        raise Conflict(Message("This upload has moved on, so its columns can no longer be changed."))
    shown, as_seen = _as_posted(upload)
    if "confirm" not in request.form:
        return _page(upload, shown, None)
    try:
        if not as_seen:
            raise Refused(
                Message("Read this way, the file has other columns. Look them over, then continue.")
            )
        controls.choose_reading(site, upload, actor(), confirmed(shown), seen_by_form())
    except Refused as refusal:
        return _page(find_upload(upload_id), shown, refusal), status_of(refusal), {"HX-Push-Url": "false"}
    return redirect(url_for(".upload", upload_id=upload.id), 303)


def _as_posted(upload: Upload) -> tuple[ColumnsPreview, bool]:
    """Columns are chosen by position, so those choices hold only for the header that they were made for."""
    site, form = mount().site, request.form
    given = {name: form.get(name) for name in LAYOUT_OPTIONS}
    layout_only = parse_reading(given | {"delimiter": form.get("other_delimiter") or given["delimiter"]})
    typed, unknown = _typed_columns(site.binding(upload.resource), form)
    shown = preview(site, upload, _with_columns(layout_only, {**form, **typed}))
    shown.questions = [*unknown.values(), *shown.questions]
    shown.mistyped = {position: form[f"typed-{position}"] for position in unknown}
    if shown.layout is None or _fingerprint(shown) == form.get("header"):
        return shown, True
    return proposal(site, upload, layout_only), False


def _typed_columns(binding: Binding, form: Mapping[str, str]) -> tuple[dict[str, str], dict[str, Question]]:
    """What was typed for each column as if it had been picked, and by position what names no field."""
    fields = {fold(text): name for name, field in binding.fields.items() for text in (field.label, name)}
    picked, unknown = {}, {}
    for key, text in form.items():
        prefix, _, position = key.partition("-")
        if prefix == "typed" and (text.strip() or f"column-{position}" not in form):
            picked[f"column-{position}"] = fields.get(fold(text), "")
            if text.strip() and fold(text) not in fields:
                message = Message(
                    "There is no field '{text}'. Pick one from the list, or clear the box.", text=text[:80]
                )
                unknown[position] = Question(message, "map")
    return picked, unknown


def _with_columns(reading: Reading, form: Mapping[str, str]) -> Reading:
    def named(prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in form.items() if name.startswith(prefix)}

    chosen = {f"#{position}": name for position, name in named("column-").items() if name != _UNCLAIMED}
    fixed = {
        name: text for name, text in named("fixed-").items() if text.strip() and name not in chosen.values()
    }
    ways = {f"#{position}": way for position, way in named("way-").items()}
    by_convention = {
        convention: {position: way for position, way in ways.items() if way in options}
        for convention, options in OPTIONS.items()
    }
    return replace(reading, columns=chosen, fixed=fixed, confirmed=True, **by_convention)  # type: ignore[arg-type]


def _fingerprint(shown: ColumnsPreview) -> str:
    return hashlib.sha256(ascii(shown.layout and shown.layout.headers).encode()).hexdigest()[:16]


def _page(upload: Upload, shown: ColumnsPreview, refusal: Refused | None) -> str:
    headers = shown.layout.headers if shown.layout else []
    samples = [
        [text for _, cells in shown.rows if column < len(cells) and (text := text_of(cells[column]).strip())]
        for column in range(shown.width)
    ]
    facts = upload_facts(upload, refusal)
    return render_template(
        "importer/columns.html",
        **facts,
        by_typing=shown.width * len(facts["binding"].fields) > _MOST_OPTIONS,
        refusal=refusal,
        shown=shown,
        fingerprint=_fingerprint(shown),
        titles=[column_title(headers, column) for column in range(shown.width)],
        samples=[texts[:SHOWN_VALUES] for texts in samples],
        delimiters=DELIMITERS,
        encodings=encoding_choices(shown.layout),
    )
