"""Flag the updates that move a number by more than its field's `max_change` allows.

The import need not ask again: it changes a field only from the old value that Review showed.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from importer.db.backends.stored_values import plain
from importer.fields import Number
from importer.fields.problems import MAX_CHANGE, Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined
from importer.mapping.field_cells import cells_for
from importer.pipeline.convert import blocking_unless_kept, display_texts
from importer.pipeline.match import Difference
from importer.resources.quoting import quoting
from importer.resources.resource import Row
from importer.uploads.context import UploadContext

_CURE = Message("Correct it, or keep it as it is.")


def flag_large_changes(
    ctx: UploadContext, rows: Sequence[Row], differences: Mapping[int, Difference]
) -> None:
    """Add a doubt to each row for each number that it moves too far. `differences` is by position."""
    for name, field in ctx.binding.fields.items():
        if not isinstance(field, Number) or field.max_change is None:
            continue
        share = Fraction(field.max_change)
        for position, difference in differences.items():
            if name in difference and _moves_more_than(share, *difference[name]):
                rows[position].problems += (_problem(ctx, field, rows[position], *difference[name]),)


def _moves_more_than(share: Fraction, old: Any, new: Any) -> bool:
    """Say whether a number moves by more than this share. From or to a blank, there is no move to measure."""
    try:
        before, after = (Fraction(Decimal(str(plain(value)))) for value in (old, new))
    except (ArithmeticError, ValueError):  # a blank, or a stored value that is no finite number
        return False
    return abs(after - before) > share * abs(before)


def _problem(ctx: UploadContext, field: Number, row: Row, old: Any, new: Any) -> Problem:
    assert field.max_change is not None
    percent = f"{(field.max_change * 100).normalize():f}"
    message: str = Message("This changes the stored value by more than {high}%.", high=percent)
    old_text, new_text = display_texts(ctx, field.name, [old, new])
    if ctx.resource.show_records and not field.sensitive:
        quoted = Message(
            "The change from {old} to {new} is more than {high}%.",
            old=old_text,
            new=new_text,
            high=percent,
        )
        message = quoting(quoted, otherwise=message)
    (cell,) = cells_for(ctx.upload.mapping, field.name, [row.cells])
    problem = blocking_unless_kept(
        ctx.upload, Problem(MAX_CHANGE, message, field.name, text_of(cell).strip())
    )
    return problem if problem.warning else problem._replace(message=joined([message, _CURE]))
