"""Serve a bundle's overview: its questions, and its Review. A part's tab is that part's own page."""

from dataclasses import dataclass

from flask import render_template, request

from importer.bundles.options import parse_options_for
from importer.errors import Refused
from importer.fields.problems import OTHER_PART
from importer.i18n.messages import Message
from importer.mount import mount
from importer.uploads import acceptance, actions, summary
from importer.uploads.context import UploadContext
from importer.uploads.parameters import describe_withdrawn_choices
from importer.uploads.upload import Upload
from importer.web.access import actor
from importer.web.pages.inputs import seen_by_form
from importer.web.pages.upload_frame import frame_context, unseen_changes, why_returned


@dataclass
class PartPlan:
    """What accepting would do with one part."""

    upload: Upload
    label: str
    held_back: int  # of its invalid rows, about how many only name a row of another part
    too_many_missing: str | None


def render_questions(upload: Upload, refusal: Refused | None) -> str:
    """Show which parts have no sheet, or else which have a question about their columns."""
    return render_template(
        "importer/bundle/questions.html",
        **frame_context(upload, refusal),
        refusal=refusal,
        without_sheet=[question for question in upload.questions if question.option == "skip_part"],
    )


def render_review(upload: Upload, refusal: Refused | None) -> str:
    services, context = mount().services, frame_context(upload, refusal)
    if request.method == "GET":
        unseen_changes(upload).record_first_visit(context["seen_line"])
    overruled = acceptance.refusal_to_accept(services, upload, allow_invalid=True, allow_missing=True)
    return render_template(
        "importer/bundle/review.html",
        **context,
        refusal=refusal,
        plans=list(map(_plan, context["bundle_parts"])),
        obstacle=describe_withdrawn_choices(UploadContext(services, upload)) or str(overruled or ""),
        notices=summary.notices(services, upload),
        returned=why_returned(upload),
        why_waiting=acceptance.why_it_waits(services, upload)
        if upload.feed and upload.returned is None
        else None,
    )


def _plan(part: Upload) -> PartPlan:
    services = mount().services
    held_back = sum(group.count for group in part.tally.groups if group.code == OTHER_PART)
    return PartPlan(
        part,
        services.resources[part.resource].label,
        min(held_back, part.tally.count("invalid")),
        acceptance.too_many_missing(services, part),
    )


def choose_sheets(upload: Upload) -> None:
    """Apply the form that gives each part its sheet, or skips it."""
    services, form = mount().services, request.form
    if not upload.is_bundle:
        raise Refused(
            Message("{label} has no parts to skip.", label=services.resources[upload.resource].label)
        )
    # The value of a sheet's choice starts with "=", so that no sheet's name can be taken for "skip".
    chosen = {name.removeprefix("part-"): value for name, value in form.items() if name.startswith("part-")}
    options = {
        "sheet": [part + value for part, value in chosen.items() if value.startswith("=")],
        "skip_part": [part for part, value in chosen.items() if value == "skip"],
        "save_profile": form.get("save_profile", "").strip(),
    }
    reading = parse_options_for(services.resources[upload.resource], options, upload.reading)
    actions.choose_reading(services, upload, actor(), reading, seen_by_form())
