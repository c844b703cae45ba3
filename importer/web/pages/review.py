"""Serve the Review page, which shows what the import would do to each row before anything is written."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from flask import render_template, request

from importer.errors import Refused
from importer.mapping.field_cells import text_to_edit
from importer.mount import mount
from importer.pipeline.convert import KEEP
from importer.pipeline.stray_lines import KEEPABLE_CODES
from importer.privacy.host_messages import WITHHELD
from importer.privacy.summaries import message_of_cause
from importer.review import rows as shown_rows
from importer.review.group_fixes import actions_for, can_always_apply
from importer.review.queries import TABS
from importer.review.rows import describe_problem
from importer.similar import choices as similar_choices
from importer.source_ids.declaration import SOURCE_ID
from importer.uploads import summary
from importer.uploads.acceptance import why_it_waits
from importer.uploads.context import UploadContext
from importer.uploads.parameters import describe_withdrawn_choices
from importer.uploads.upload import ProblemGroup, Upload
from importer.web.errors import is_htmx
from importer.web.pages import missing
from importer.web.pages.encoding import spellings_of
from importer.web.pages.grid import Grid
from importer.web.pages.inputs import number_argument
from importer.web.pages.upload_frame import frame_context, unseen_changes, why_returned
from importer.web.permissions import viewer_can_change

_MAX_GROUPS = 60
_MAX_OPTIONS = 200
# For each pair of radio buttons, by name: the attribute of `ReviewChoices` that it sets, and its values for
# False and True.
_RADIO_PAIRS = {
    "wins": ("last_wins", ("first", "last")),
    "total": ("keep_total", ("hold", "keep")),
    "sync": ("sync", ("no", "yes")),
}


@dataclass
class ShownGroup:
    """A group of rows with the same problem, and the fixes that Review offers for it."""

    group: ProblemGroup
    sentence: str
    actions: list[str]
    options: list[str]
    offers_always: bool  # whether the fix can be saved in the profile, for later files too


def render(upload: Upload, refusal: Refused | None) -> str:
    services, tally, context = mount().services, upload.tally, frame_context(upload, refusal)
    counts = {tab: tally.count(*buckets) for tab, buckets in TABS.items()}
    counts |= {"all": upload.total, "edited": tally.edited}
    first_tab = next((tab for tab in ("invalid", "valid", "duplicate") if counts[tab]), "all")
    binding, ctx = context["binding"], UploadContext(services, upload)
    changed_row = number_argument("changed")
    if request.method == "GET":
        unseen_changes(upload).record_first_visit(context["seen_line"])
    refused_cell = _parse_cell(f"{request.form.get('number')}-{request.form.get('column')}")
    # A refused edit stays open with the typed text. With JavaScript, the script does that itself, and keeps
    # the focus.
    may_edit = viewer_can_change(upload)
    editing = None if is_htmx() or not may_edit else refused_cell or _parse_cell(request.args.get("edit", ""))
    grid = Grid(upload, counts, first_tab)
    if editing and all(grid_row.row.number != editing[0] for grid_row in grid.rows):
        grid = Grid(upload, counts, first_tab, editing[0])  # someone has moved the row to another tab
    return render_template(
        "importer/review.html",
        **context,
        refusal=refusal,
        grid=grid,
        counts=counts,
        how_read=summary.how_it_was_read(upload),
        notices=summary.notices(services, upload),
        unmapped_fields=summary.fields_without_column(services, upload),
        groups=_groups(ctx),
        returned=why_returned(upload),
        lost_choices=describe_withdrawn_choices(ctx),
        why_waiting=why_it_waits(services, upload) if upload.feed and upload.returned is None else None,
        sync=missing.in_review(upload),
        left_out_by=summary.describe_left_out(upload),
        near_duplicates=similar_choices.in_review(
            ctx, number_argument("similar_after") or 0, decided=request.args.get("similar") == "decided"
        ),
        clearable=[
            name for name in upload.mapping.sources if name in binding.fields and binding.can_clear(name)
        ],
        has_total_row=upload.choices.keep_total
        or any(group.code in KEEPABLE_CODES for group in tally.groups),
        keepable=KEEPABLE_CODES if may_edit else (),
        spellings=spellings_of(upload) if "reading" in context["offered"] else [],
        fixed=number_argument("fixed"),
        editing=editing,
        refused_cell_text=_cell_text(upload, *refused_cell) if refused_cell else None,
        ticked_boxes=ticked_boxes(upload),
        focus=_focus(grid, changed_row),
        changed=shown_rows.find_row(services, upload, changed_row) if changed_row else None,
    )


def _groups(ctx: UploadContext) -> list[ShownGroup]:
    shown, may_edit = [], viewer_can_change(ctx.upload)
    for group in _with_hosts_messages(ctx, ctx.upload.tally.groups[:_MAX_GROUPS]):
        field = ctx.binding.fields.get(group.field)
        options = field.options if field and len(field.options) <= _MAX_OPTIONS else []
        description = describe_problem(ctx.services, ctx.upload, group)
        actions = actions_for(ctx, group) if may_edit else []
        is_source_id = ctx.resource.source_id and group.field == SOURCE_ID
        if group.count > 1 and (is_source_id or ctx.binding.key == [group.field]):
            # One value in the key would make all these rows duplicates.
            actions = [action for action in actions if action != "replace"]
        # "Always do this" cannot keep a doubtful value, so it is not offered beside the Keep button.
        offers_always = (
            actions not in ([], ["leave_out"])
            and KEEP not in actions
            and ctx.services.viewer_can("profiles", ctx.resource.name)
            and can_always_apply(ctx, group)
        )
        shown.append(ShownGroup(group, description, actions, options, offers_always))
    return shown


def _with_hosts_messages(ctx: UploadContext, groups: list[ProblemGroup]) -> Iterator[ProblemGroup]:
    """Replace each message that the tally withholds by what the viewer may read in the group's first row."""
    numbers = sorted({group.first for group in groups if WITHHELD in group.message})
    problems = {row.number: row.problems for row in shown_rows.numbered(ctx.services, ctx.upload, numbers)}
    for group in groups:
        if WITHHELD in group.message:
            yield replace(group, message=message_of_cause(group, problems.get(group.first, ())))
        else:
            yield group


def _parse_cell(place: str) -> tuple[int, int] | None:
    """Parse a row number and a column position, written like "14-2"."""
    number, _, column = place[:20].partition("-")
    return (int(number), int(column)) if number.isdecimal() and column.isdecimal() else None


def _cell_text(upload: Upload, number: int, column: int) -> str | None:
    row = shown_rows.find_row(mount().services, upload, number)
    return text_to_edit(upload.mapping, column, row.typed_cells) if row else None


def _focus(grid: Grid, changed_row: int | None) -> tuple[int, int] | None:
    """Choose the (row number, column) to focus after a change. Column -1 is the row's button.

    The focus stays where it was. If its row has left the page, it moves to the next row's first bad cell.
    """
    cell = _parse_cell(request.args.get("at", ""))
    if not (cell or changed_row):
        return None
    for grid_row in grid.rows:
        number = grid_row.row.number
        if cell and number == cell[0]:
            return cell
        if number >= (cell[0] if cell else changed_row or 0):
            first_bad = next((column for column, shown in enumerate(grid_row.cells) if shown.bad), 0)
            return number, first_bad if cell else -1
    return None


def ticked_boxes(upload: Upload) -> list[str]:
    """List the boxes that Review shows ticked, as `name=value`. The form sends them back as `shown`."""
    choices = upload.choices
    return [
        f"mode={upload.mode}",
        *(f"{name}={values[getattr(choices, option)]}" for name, (option, values) in _RADIO_PAIRS.items()),
        *(f"blanks_clear={field}" for field in choices.blanks_clear),
    ]


def changed_options(upload: Upload) -> dict[str, Any]:
    """Return the options that the person has changed on their page, as arguments for `Review.choose`.

    A box that they left as it was shown is not their choice, so it never undoes a colleague's change.
    """
    form, shown = request.form, request.form.getlist("shown")
    changed: dict[str, Any] = {}
    if "mode" in form and f"mode={form['mode']}" not in shown:
        changed["mode"] = form["mode"]
    for name, (option, values) in _RADIO_PAIRS.items():
        if name in form and f"{name}={form[name]}" not in shown:
            changed[option] = form[name] == values[True]
    if "blanks" in form:
        ticked, stored = form.getlist("blanks_clear"), upload.choices.blanks_clear
        added = [field for field in ticked if f"blanks_clear={field}" not in shown and field not in stored]
        removed = [field for field in stored if f"blanks_clear={field}" in shown and field not in ticked]
        changed["blanks_clear"] = [field for field in stored if field not in removed] + added
    current = vars(upload.choices) | {"mode": upload.mode}
    return {option: value for option, value in changed.items() if value != current[option]}
