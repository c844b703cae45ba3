"""Columns: how the file is read, and which column feeds which field."""

import hashlib
from dataclasses import replace

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Conflict, Refused
from importer.messages import Message
from importer.mount import mount
from importer.reading import DELIMITERS, text_of
from importer.schema.mapping import Reading
from importer.steps.actions import controls, offers
from importer.steps.actions.column_preview import SHOWN_VALUES, ColumnsPreview, confirmed, preview, proposal
from importer.steps.intake.reading_options import LAYOUT_OPTIONS, parse_reading
from importer.store.profiles import Profiles
from importer.store.upload_state import Upload
from importer.web.access import actor, find_upload
from importer.web.errors import status_of
from importer.web.pages import matching
from importer.web.pages.encoding import encoding_choices
from importer.web.pages.layout import upload_facts
from importer.web.pages.sight import seen_by_form


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=columns)
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=choose_columns, methods=["POST"])


def columns(upload_id: int) -> ResponseReturnValue:
    upload = find_upload(upload_id)
    if "reading" not in offers.offered(mount().site, upload):
        return redirect(url_for(".upload", upload_id=upload.id))
    return render(upload, None)


def render(upload: Upload, refusal: Refused | None) -> str:
    return _page(upload, proposal(mount().site, upload, upload.reading), refusal)


def choose_columns(upload_id: int) -> ResponseReturnValue:
    """Confirm the choices, or just show the file as they would read it."""
    site, upload = mount().site, find_upload(upload_id)
    if "reading" not in offers.offered(site, upload):
        raise Conflict(Message("This upload has moved on, so its columns can no longer be changed."))
    shown, form = _as_posted(upload)
    if "confirm" not in request.form:
        return _page(upload, shown, None, form)
    try:
        if form is None:
            raise Refused(
                Message("Read this way, the file has other columns. Look them over, then continue.")
            )
        controls.choose_reading(site, upload, actor(), _with_its_future(confirmed(shown)), seen_by_form())
    except Refused as refusal:
        return (
            _page(find_upload(upload_id), shown, refusal, form),
            status_of(refusal),
            {"HX-Push-Url": "false"},
        )
    return redirect(url_for(".upload", upload_id=upload.id), 303)


def _as_posted(upload: Upload) -> tuple[ColumnsPreview, matching.Posted | None]:
    """Columns are chosen by position, so those choices hold only for the header that they were made for."""
    site, form = mount().site, request.form
    given = {name: form.get(name) for name in (*LAYOUT_OPTIONS, "profile")}
    layout_only = parse_reading(given | {"delimiter": form.get("other_delimiter") or given["delimiter"]})
    posted = matching.posted(site.binding_of(upload), layout_only)
    shown = preview(site, upload, posted.reading)
    shown.questions = [*posted.questions, *shown.questions]
    if shown.layout is None or _fingerprint(shown) == form.get("header"):
        return shown, posted
    return proposal(site, upload, layout_only), None


def _with_its_future(reading: Reading) -> Reading:
    remember = request.form.get("remember") != "no"
    name = request.form.get("save_profile", "").strip()
    return replace(reading, remember=remember, save_profile=name if name and remember else None)


def _fingerprint(shown: ColumnsPreview) -> str:
    seen = (shown.layout and shown.layout.headers, shown.reading.profile)
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


def _page(
    upload: Upload, shown: ColumnsPreview, refusal: Refused | None, form: matching.Posted | None = None
) -> str:
    site, headers = mount().site, shown.layout.headers if shown.layout else []
    samples = [
        [text for _, cells in shown.rows if column < len(cells) and (text := text_of(cells[column]).strip())]
        for column in range(shown.width)
    ]
    known = Profiles(site.connection, upload.resource, upload.tenant).all()
    return render_template(
        "importer/columns.html",
        **upload_facts(upload, refusal),
        **matching.facts(site.binding_of(upload), headers, shown.width, shown.mapping, form),
        refusal=refusal,
        shown=shown,
        fingerprint=_fingerprint(shown),
        samples=[texts[:SHOWN_VALUES] for texts in samples],
        delimiters=DELIMITERS,
        encodings=encoding_choices(shown.layout),
        profiles=sorted((each.name for each in known if not each.suggestion), key=str.casefold),
    )
