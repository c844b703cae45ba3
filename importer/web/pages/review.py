"""Review: what the import would do, row by row, before anything is written."""

from dataclasses import dataclass
from typing import Any

from flask import render_template, request

from importer.errors import Refused
from importer.mapping.field_cells import text_to_edit
from importer.mount import mount
from importer.pipeline.convert import KEEP
from importer.pipeline.stray_lines import KEEPABLE
from importer.review import rows as shown_rows
from importer.review.group_fixes import actions_for, can_stand
from importer.review.queries import TABS
from importer.review.rows import sentence
from importer.uploads import history, summary
from importer.uploads.acceptance import why_it_waits
from importer.uploads.context import UploadContext
from importer.uploads.parameters import lost_choices
from importer.uploads.upload import Group, Upload
from importer.web.errors import is_htmx
from importer.web.pages import missing
from importer.web.pages.encoding import spellings_of
from importer.web.pages.grid import Grid
from importer.web.pages.inputs import number_argument
from importer.web.pages.upload_frame import unseen_changes, upload_facts

_MOST_GROUPS = 60
_MOST_OPTIONS = 200
# The name of each pair of radio buttons: its attribute of `Choices`, and the values for False and True.
_SWITCHES = {
    "wins": ("last_wins", ("first", "last")),
    "total": ("keep_total", ("hold", "keep")),
    "sync": ("sync", ("no", "yes")),
}


@dataclass
class ShownGroup:
    group: Group
    sentence: str
    actions: list[str]
    options: list[str]
    can_stand: bool  # for later files too


def render(upload: Upload, refusal: Refused | None) -> str:
    services, tally, facts = mount().services, upload.tally, upload_facts(upload, refusal)
    counts = {tab: tally.count(*buckets) for tab, buckets in TABS.items()}
    counts |= {"all": upload.total, "edited": tally.edited}
    first_tab = next((tab for tab in ("invalid", "valid", "duplicate") if counts[tab]), "all")
    binding, changed_row, ctx = facts["binding"], number_argument("changed"), UploadContext(services, upload)
    if request.method == "GET":
        unseen_changes(upload).record_first_visit(facts["seen_line"])
    refused_cell = _cell(f"{request.form.get('number')}-{request.form.get('column')}")
    # A refused edit stays open, with what was typed. The script does that itself, and keeps the focus.
    editing = None if is_htmx() else refused_cell or _cell(request.args.get("edit", ""))
    grid = Grid(upload, counts, first_tab)
    if editing and all(each.row.number != editing[0] for each in grid.rows):
        grid = Grid(upload, counts, first_tab, editing[0])  # someone has moved the row to another tab
    return render_template(
        "importer/review.html",
        **facts,
        refusal=refusal,
        grid=grid,
        counts=counts,
        how_read=summary.how_it_was_read(upload),
        notices=summary.notices(services, upload),
        unfed=summary.fields_without_column(services, upload),
        groups=_groups(ctx),
        returned=_why_returned(upload),
        lost_choices=lost_choices(ctx),
        held=why_it_waits(services, upload) if upload.feed and upload.returned is None else None,
        sync=missing.in_review(upload),
        clearable=[
            name for name in upload.mapping.sources if name in binding.fields and binding.can_clear(name)
        ],
        has_total_row=upload.choices.keep_total or any(each.code in KEEPABLE for each in tally.groups),
        keepable=KEEPABLE,
        spellings=spellings_of(upload),
        fixed=number_argument("fixed"),
        editing=editing,
        refused_cell_text=_text_of(upload, *refused_cell) if refused_cell else None,
        ticked_boxes=ticked_boxes(upload),
        focus=_focus(grid, changed_row),
        changed=shown_rows.one(services, upload, changed_row) if changed_row else None,
    )


def _why_returned(upload: Upload) -> str | None:
    """The upload keeps that sentence in English. Its line in the history has the wording too."""
    lines = history.of(mount().services.connection, upload.id) if upload.returned else []
    return next((line.detail for line in lines if line.detail == upload.returned), upload.returned)


def _groups(ctx: UploadContext) -> list[ShownGroup]:
    shown = []
    for group in ctx.upload.tally.groups[:_MOST_GROUPS]:
        field = ctx.binding.fields.get(group.field)
        options = field.options if field and len(field.options) <= _MOST_OPTIONS else []
        said = sentence(ctx.services, ctx.upload, group)
        actions = actions_for(ctx, group)
        if group.count > 1 and ctx.binding.key == [group.field]:
            actions = [action for action in actions if action != "replace"]  # it would make them all repeats
        # "Always do this" cannot keep a doubtful value, so it does not stand beside that button.
        offers_always = actions != ["leave_out"] and KEEP not in actions and can_stand(ctx, group)
        shown.append(ShownGroup(group, said, actions, options, offers_always))
    return shown


def _cell(place: str) -> tuple[int, int] | None:
    """A row's number and a column's position, written as 14-2."""
    number, _, column = place[:20].partition("-")
    return (int(number), int(column)) if number.isdecimal() and column.isdecimal() else None


def _text_of(upload: Upload, number: int, column: int) -> str | None:
    row = shown_rows.one(mount().services, upload, number)
    return text_to_edit(upload.mapping, column, row.typed_cells) if row else None


def _focus(grid: Grid, changed_row: int | None) -> tuple[int, int] | None:
    """After a change the focus stays where it was, or if its row has gone, moves to the next bad cell."""
    cell = _cell(request.args.get("at", ""))
    for each in grid.rows if cell or changed_row else ():
        number = each.row.number
        if cell and number == cell[0]:
            return cell
        if number >= (cell[0] if cell else changed_row or 0):
            return (number, next((at for at, one in enumerate(each.cells) if one.bad), 0) if cell else -1)
    return None


def ticked_boxes(upload: Upload) -> list[str]:
    """List the boxes that Review shows ticked, as `name=value`. The form sends them back as `shown`."""
    choices = upload.choices
    return [
        f"mode={upload.mode}",
        *(f"{name}={values[getattr(choices, option)]}" for name, (option, values) in _SWITCHES.items()),
        *(f"blanks_clear={field}" for field in choices.blanks_clear),
    ]


def changed_options(upload: Upload) -> dict[str, Any]:
    """Give the options that the person has changed on their page, as arguments for `Review.choose`.

    A box that they left as it was shown is no choice of theirs, so it never undoes a colleague's.
    """
    form, shown = request.form, request.form.getlist("shown")
    changed: dict[str, Any] = {}
    if "mode" in form and f"mode={form['mode']}" not in shown:
        changed["mode"] = form["mode"]
    for name, (option, values) in _SWITCHES.items():
        if name in form and f"{name}={form[name]}" not in shown:
            changed[option] = form[name] == values[True]
    if "blanks" in form:
        ticked, stored = form.getlist("blanks_clear"), upload.choices.blanks_clear
        added = [field for field in ticked if f"blanks_clear={field}" not in shown and field not in stored]
        removed = [field for field in stored if f"blanks_clear={field}" in shown and field not in ticked]
        changed["blanks_clear"] = [field for field in stored if field not in removed] + added
    current = vars(upload.choices) | {"mode": upload.mode}
    return {option: value for option, value in changed.items() if value != current[option]}
