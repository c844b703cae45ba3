"""Serve a resource's upload page: the upload form, the fields that it expects, and its template files."""

import io
from typing import BinaryIO, cast

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from importer.bundles import workbooks
from importer.errors import Forbidden, Refused
from importer.formats import DELIMITERS
from importer.formats.writers import template_csv, template_xlsx
from importer.i18n.messages import Message
from importer.mapping.option_parsing import parse_upload_options
from importer.mapping.options import UploadOptions
from importer.mount import mount
from importer.privacy.viewing import may_correct
from importer.profiles.saving import options_for_corrections
from importer.resources import permissions
from importer.resources.resource import Resource
from importer.review.export import template_columns
from importer.uploads.receive import receive
from importer.uploads.submission import LONGEST_COMMENT, Submission
from importer.uploads.upload import Upload
from importer.web.access import actor, find_resource, find_upload
from importer.web.downloads import csv_download, xlsx_download, zip_download
from importer.web.errors import is_htmx, status_of
from importer.web.language import request_language
from importer.web.pages.inputs import number_argument, param_inputs, param_texts
from importer.web.pages.profiles import profiles_of
from importer.web.permissions import needs

_HEAD_BYTES = 64 * 1024


def register(blueprint: Blueprint) -> None:
    path = "/resources/<resource_name>"
    blueprint.add_url_rule(path, view_func=resource)
    blueprint.add_url_rule(path, view_func=send, methods=["POST"])
    blueprint.add_url_rule(f"{path}/template.<any(csv, xlsx):suffix>", view_func=template)
    blueprint.add_url_rule(f"{path}/example.csv", view_func=example)


@needs()
def resource(resource_name: str, refusal: Refused | None = None) -> str:
    services, declared = mount().services, find_resource(resource_name)
    binding, parent = services.binding_for_actor(declared.name, actor()), _parent(declared)
    texts = param_texts(request.values) or (parent.param_texts if parent else {})
    profiles = [] if parent else profiles_of(declared)
    # A blank mode lets the file's profile choose the mode.
    by_profile = any(profile.mode not in (None, declared.modes[0]) for profile in profiles)
    default_mode = parent.mode if parent else "" if by_profile else declared.modes[0]
    return render_template(
        "importer/resource.html",
        resource=declared,
        binding=binding,
        parent=parent,
        params=param_inputs(binding, texts),
        mode=request.form.get("mode") or default_mode,
        by_profile=by_profile,
        limits=services.settings.limits,
        longest_comment=LONGEST_COMMENT,
        refusal=refusal,
        profiles=profiles,
        has_example=workbooks.has_example(binding),
    )


@needs("upload")
def send(resource_name: str) -> ResponseReturnValue:
    """Receive the upload form, and lead to the new upload."""
    declared = find_resource(resource_name)
    try:
        upload = _receive(declared, _parent(declared))
    except Refused as refusal:
        if is_htmx():
            raise  # htmx shows the message above the form, so the chosen file stays in the form
        return resource(resource_name, refusal), status_of(refusal)
    return redirect(url_for(".upload", upload_id=upload.id), 303)


def _receive(resource: Resource, parent: Upload | None) -> Upload:
    services, (stream, filename, reading) = mount().services, _submitted_file()
    submission = Submission(
        resource.name,
        actor(),
        filename,
        channel="page",
        comment=request.form.get("comment", ""),
        mode=request.form.get("mode"),
        params=param_texts(request.form),
        reading=parse_upload_options({"profile": request.form.get("profile")}, reading),
        sync=request.form.get("sync") == "yes",
        language=f"{request_language().code}_{request_language().region}".rstrip("_"),
    )
    submission.reading.mode_from_profile = not submission.mode
    if parent:
        submission.parent_id = parent.id
        if not parent.is_bundle:  # a bundle's parts are each read as the part that they correct
            submission.reading = options_for_corrections(services, parent, stream)
    return receive(services, submission, stream)


def _submitted_file() -> tuple[BinaryIO, str, UploadOptions]:
    """Return the chosen file or the pasted rows, with a file name and the options for reading them.

    upload.js sends pasted rows as a file too, so that they are streamed.
    """
    file, pasted = request.files.get("file"), request.files.get("pasted")
    # A browser sends each line break of a text area as CRLF.
    text = request.form.get("pasted", "").replace("\r\n", "\n")
    if file and (pasted or text.strip()):
        raise Refused(Message("There is both a file and pasted text. Clear one of them."), "file")
    if file and file.filename:
        return cast(BinaryIO, file.stream), file.filename, UploadOptions()
    if not (pasted or text.strip()):
        raise Refused(Message("Choose a file first, or paste some rows."), "file")
    stream = cast(BinaryIO, pasted.stream) if pasted else io.BytesIO(text.encode())
    return (
        stream,
        request_language().text(Message("Pasted rows")),
        UploadOptions(encoding="utf-8", delimiter=_pasted_delimiter(stream)),
    )


def _pasted_delimiter(stream: BinaryIO) -> str | None:
    """Return a tab if pasted text has one column, or None to have its delimiter detected.

    A spreadsheet puts tabs between the cells that it copies, so commas within a single column are not
    delimiters.
    """
    first_line = stream.read(_HEAD_BYTES).decode(errors="ignore").strip().partition("\n")[0]
    return None if any(marker in first_line for marker in (*DELIMITERS, "```", "sep=")) else "\t"


def _parent(resource: Resource) -> Upload | None:
    """Return the upload whose rows the new upload corrects, if the URL names one."""
    if (parent_id := number_argument("parent")) is None:
        return None
    parent = find_upload(parent_id)
    if parent.resource != resource.name:
        abort(404)
    if not may_correct(mount().services, parent):
        raise Forbidden(permissions.refusal("reveal", resource.label))
    return parent


@needs()
def template(resource_name: str, suffix: str) -> Response:
    binding = mount().services.binding_for_actor(find_resource(resource_name).name, actor())
    name = f"{resource_name}-template"
    sheets = {part: template_columns(own) for part, own in (binding.parts or {"Data": binding}).items()}
    if suffix == "xlsx":
        return xlsx_download(lambda out: out.write(template_xlsx(sheets, request_language().text)), name)
    if binding.parts:
        return zip_download({part: [template_csv(columns)] for part, columns in sheets.items()}, name)
    return csv_download(iter([template_csv(sheets["Data"])]), name)


@needs()
def example(resource_name: str) -> Response:
    binding = mount().services.binding_for_actor(find_resource(resource_name).name, actor())
    if workbooks.has_example(binding):
        return xlsx_download(lambda out: workbooks.write_example(binding, out), f"{resource_name}-example")
    text = binding.resource.example or abort(404)
    return csv_download(iter([text.encode("utf-8-sig")]), f"{resource_name}-example")
