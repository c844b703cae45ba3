"""Serve the Columns page, where a person chooses how the file is read and which column fills which field."""

import hashlib
from dataclasses import replace

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.errors import Conflict, Refused
from importer.formats import DELIMITERS, read_as, text_of
from importer.formats.layout import is_unicode
from importer.formats.sheets import table_label
from importer.i18n.messages import Message
from importer.mapping.option_parsing import check_profile_name, parse_upload_options
from importer.mapping.options import LAYOUT_OPTIONS, UploadOptions
from importer.mapping.preview import (
    SAMPLE_ROWS,
    SHOWN_VALUES,
    ColumnsPreview,
    changes_nothing,
    confirmed_options,
    preview,
    preview_with_suggestions,
)
from importer.mount import mount
from importer.profiles import actions as profile_actions
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles
from importer.text import quoted
from importer.uploads import actions, available_actions
from importer.uploads.upload import Upload
from importer.web.access import actor, find_upload
from importer.web.errors import status_of
from importer.web.pages import mapping_form
from importer.web.pages.encoding import encoding_choices
from importer.web.pages.inputs import seen_by_form
from importer.web.pages.upload_frame import frame_context, own_change
from importer.web.permissions import needs

_KEEP_URL = {"HX-Replace-Url": "false"}  # only Continue changes the browser's address
# The options in the collapsed section "How the file is read".
_FOLDED_OPTIONS = ("delimiter", "quotes", "encoding", "hidden_rows")


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=columns)
    blueprint.add_url_rule("/uploads/<int:upload_id>/columns", view_func=choose_columns, methods=["POST"])


@needs("upload")
def columns(upload_id: int) -> ResponseReturnValue:
    upload = find_upload(upload_id)
    if not _has_columns_page(upload):
        return redirect(url_for(".upload", upload_id=upload.id))
    return render(upload, None)


def _has_columns_page(upload: Upload) -> bool:
    """Say whether an upload's columns can be changed now. A bundle's are changed part by part."""
    return not upload.is_bundle and "reading" in available_actions.available_now(mount().services, upload)


def render(upload: Upload, refusal: Refused | None) -> str:
    return _render_page(upload, preview_with_suggestions(mount().services, upload, upload.reading), refusal)


@needs("upload")
def choose_columns(upload_id: int) -> ResponseReturnValue:
    """Save the form's choices if Continue was pressed. Otherwise preview the file as they would read it."""
    services, upload = mount().services, find_upload(upload_id)
    if not _has_columns_page(upload):
        raise Conflict(Message("This upload has moved on, so its columns can no longer be changed."))
    shown, form = _preview_posted_form(upload)
    if "confirm" not in request.form:
        return _render_page(upload, shown, None, form), 200, _KEEP_URL
    try:
        if form is None:
            raise Refused(
                Message("Read this way, the file has other columns. Look them over, then continue.")
            )
        reading = _with_profile_choices(upload, confirmed_options(shown))
        reading = actions.within_permission(services, upload, reading)
        if changes_nothing(upload, shown):
            profile_actions.confirm_unchanged(services, upload, reading, seen_by_form())
        else:
            with own_change(upload):
                actions.choose_reading(services, upload, actor(), reading, seen_by_form())
    except Refused as refusal:
        return (
            _render_page(find_upload(upload_id), shown, refusal, form),
            status_of(refusal),
            _KEEP_URL,
        )
    return redirect(url_for(".upload", upload_id=upload.id), 303)


def _preview_posted_form(upload: Upload) -> tuple[ColumnsPreview, mapping_form.Posted | None]:
    """Preview the file with the posted choices, and return the form too if its choices still apply.

    The form names columns by position, so its choices apply only to the header that they were made for. If
    the header has changed, the columns are matched afresh and the form is None.
    """
    services, form = mount().services, request.form
    options = {name: form.get(name) for name in (*LAYOUT_OPTIONS, "profile")}
    options |= {"delimiter": form.get("other_delimiter") or options["delimiter"], "header_row": _header_row()}
    layout_only = parse_upload_options(
        options, UploadOptions(mode_from_profile=upload.reading.mode_from_profile)
    )
    posted = mapping_form.posted(services.binding_for_upload(upload), layout_only)
    shown = preview(services, upload, posted.reading, for_rules=posted.rules.row_rules.in_use)
    shown.questions = [*posted.questions, *shown.questions]
    if shown.layout is None or _header_checksum(shown) == form.get("header"):
        return shown, posted
    return preview_with_suggestions(services, upload, layout_only), None


def _header_row() -> str | None:
    """Return the header row that the form asks for: the one just clicked, or else the one in the box.

    A row that was chosen while another sheet was shown is dropped.
    """
    form = request.form
    typed, clicked = form.get("header_row"), form.get("clicked_row")
    if "shown_sheet" in form and form.get("sheet", "") not in form.getlist("shown_sheet"):
        return None if typed == form.get("shown_typed_row") else typed
    return clicked if clicked and clicked != form.get("shown_row") else typed


def _with_profile_choices(upload: Upload, reading: UploadOptions) -> UploadOptions:
    """Add the form's choices about saving a profile to `reading`."""
    remember = request.form.get("remember") != "no"
    name = request.form.get("save_profile", "").strip() if remember else ""
    if name:
        check_profile_name(name, "save_profile")
    to_replace = _profile_to_replace(upload) if name else None
    if to_replace and not _may_replace(to_replace):
        message = Message(
            "There is a profile {name} already. Choose another name, or tick the box to replace it.",
            name=quoted(to_replace.name),
        )
        raise Refused(message, "save_profile")
    return replace(reading, remember=remember, save_profile=name or None, may_replace=bool(to_replace))


def _profile_to_replace(upload: Upload) -> Profile | None:
    name = request.form.get("save_profile", upload.reading.save_profile or "").strip()
    return Profiles(mount().services.connection, upload.resource, upload.tenant).named(name) if name else None


def _may_replace(profile: Profile | None) -> bool:
    """Tell whether the Replace box is ticked for this profile, and not for a name that was typed earlier."""
    return profile is not None and request.form.get("replace_profile") == str(profile.id)


def _is_reading_in_doubt(shown: ColumnsPreview) -> bool:
    """Tell whether the separator, quotes, encoding or hidden rows need a look, or a person has set any."""
    layout = shown.layout
    if layout is None or any(question.option in _FOLDED_OPTIONS for question in shown.questions):
        return True
    is_guess = layout.accented and not is_unicode(layout.encoding or "utf-8")
    is_undivided = layout.delimiter and shown.width == 1 and not shown.mapping.sources
    return bool(
        is_guess
        or is_undivided
        or any(request.form.get(name) for name in (*_FOLDED_OPTIONS, "other_delimiter"))
    )


def _header_checksum(shown: ColumnsPreview) -> str:
    """Hash the header and the chosen profile, so that a posted form shows whether either has changed."""
    seen = (shown.layout and shown.layout.headers, shown.reading.profile)
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]


def _render_page(
    upload: Upload, shown: ColumnsPreview, refusal: Refused | None, form: mapping_form.Posted | None = None
) -> str:
    services, headers = mount().services, shown.layout.headers if shown.layout else []
    samples = [
        [text for _, cells in shown.rows if column < len(cells) and (text := text_of(cells[column]).strip())]
        for column in range(shown.width)
    ]
    saved_profiles = Profiles(services.connection, upload.resource, upload.tenant).all()
    to_replace = _profile_to_replace(upload)
    return render_template(
        "importer/columns.html",
        **frame_context(upload, refusal),
        **mapping_form.template_context(
            services.binding_for_upload(upload), headers, shown.width, shown.mapping, form, shown.rules
        ),
        refusal=refusal,
        shown=shown,
        fingerprint=_header_checksum(shown),
        blank=Message("Blank")
        if len(shown.rows) < SAMPLE_ROWS
        else Message("Blank in the first {count:,} rows", count=SAMPLE_ROWS),
        samples=[texts[:SHOWN_VALUES] for texts in samples],
        delimiters=DELIMITERS,
        sheet_label=table_label if not shown.layout or shown.layout.format == "html" else str,
        encodings=encoding_choices(shown.layout),
        read_as=read_as(shown.layout) if shown.layout else "",
        reading_in_doubt=_is_reading_in_doubt(shown),
        to_replace=to_replace,
        may_replace=_may_replace(to_replace),
        feeds=profile_actions.feeds_using(services.resources[upload.resource], upload.tenant, to_replace)
        if to_replace
        else [],
        profiles=sorted(
            (profile.name for profile in saved_profiles if not profile.suggestion), key=str.casefold
        ),
    )
