"""List an upload's near-duplicates side by side for a person, and record what they choose."""

from collections.abc import Sequence
from dataclasses import dataclass

from importer.errors import Refused
from importer.formats.cells import Cell, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for
from importer.mapping.options import NO_PROFILE
from importer.pipeline.convert import display_texts
from importer.privacy.masks import MASK
from importer.privacy.viewing import hidden_fields
from importer.profiles.saving import can_save_profile
from importer.review import rows as shown_rows
from importer.similar import queries
from importer.similar.queries import NEW, SAME, NearDuplicate
from importer.similar.rows import load_records, takes_all_as_new
from importer.uploads.context import UploadContext

UNDECIDED = "undecided"  # takes a choice back
CHOICES = (SAME, NEW, UNDECIDED)
_PAIRS_IN_REVIEW = 10

Texts = dict[str, str]  # by field


@dataclass
class ShownPair:
    """A near-duplicate as a page or the API shows it."""

    number: int  # by which a choice names it. It differs from `row` only in an unpivoted file
    row: int
    row_values: Texts
    earlier_row: int | None  # None if the lookalike is a stored record
    other_values: Texts | None  # None if the record has gone, or the viewer may not see records
    choice: str | None
    remember: bool


def page(ctx: UploadContext, after: int, limit: int, *, decided: bool | None = None) -> list[ShownPair]:
    """Return the near-duplicates after a row number: all, or only the decided or the undecided ones."""
    upload = ctx.upload
    if upload.purged_at or not ctx.resource.similar:
        return []
    found = queries.listed(ctx.connection, upload.id, after, limit, decided=decided)
    numbers = {number for pair in found for number in (pair.number, pair.earlier_row) if number}
    rows = {
        row.number: _texts_of_row(ctx, row.typed_cells)
        for row in shown_rows.numbered(ctx.services, upload, sorted(numbers))
    }
    with ctx.as_step():
        records = _texts_of_records(ctx, found)
    return [
        ShownPair(
            pair.number,
            upload.file_row(pair.number),
            rows[pair.number],
            pair.earlier_row and upload.file_row(pair.earlier_row),
            rows[pair.earlier_row] if pair.earlier_row else records.get(pair.record or ""),
            pair.choice if pair.choice in CHOICES else None,
            pair.remember,
        )
        for pair in found
    ]


def shown_fields(ctx: UploadContext) -> list[str]:
    """List the fields to show of a pair: the key, those that were compared, and the file's others."""
    filled = [name for name in ctx.binding.stored_fields if name in ctx.upload.mapping.filled_fields]
    return list(dict.fromkeys([*ctx.binding.key, *ctx.resource.similar, *filled]))


def _texts_of_row(ctx: UploadContext, cells: Sequence[Cell]) -> Texts:
    mapping = ctx.upload.mapping
    return {name: text_of(cells_for(mapping, name, [cells])[0]).strip() for name in shown_fields(ctx)}


def _texts_of_records(ctx: UploadContext, found: Sequence[NearDuplicate]) -> dict[str, Texts]:
    """Return what the viewer may see of each stored lookalike."""
    services, resource, names = ctx.services, ctx.upload.resource, shown_fields(ctx)
    if not services.shows_records(resource):
        return {}
    records = load_records(ctx, {pair.record for pair in found if pair.record}, names)
    hidden, columns = hidden_fields(services, ctx.binding), list[list[str]]()
    for name in names:
        if name in hidden:
            columns.append([MASK] * len(records))
        else:
            columns.append(display_texts(ctx, name, [record.values.get(name) for record in records.values()]))
    return {
        reference: dict(zip(names, texts, strict=True))
        for reference, *texts in zip(records, *columns, strict=True)
    }


def can_remember(ctx: UploadContext) -> bool:
    """Say whether the upload's profile can remember choices. It takes no digest of a sensitive value."""
    upload, known_by = ctx.upload, [*ctx.binding.key_fields, *ctx.resource.similar]
    return (
        can_save_profile(upload)
        and upload.reading.profile != NO_PROFILE
        and upload.reading.remember is not False
        and not any(ctx.binding.fields[name].sensitive for name in known_by)
    )


def save_choice(ctx: UploadContext, numbers: Sequence[int], choice: str, *, remember: bool) -> None:
    """Store a choice for these rows. The caller then validates them again."""
    found = queries.of_rows(ctx.connection, ctx.upload.id, numbers)
    if others := set(numbers) - found.keys():
        first = ctx.upload.file_row(min(others))
        raise Refused(Message("Row {number} does not look like another record.", number=first))
    if remember and not can_remember(ctx):
        raise Refused(Message("No profile can remember a choice about this file."), "remember")
    is_choice = choice != UNDECIDED
    changed = [
        pair._replace(choice=choice if is_choice else None, remember=remember and is_choice)
        for pair in found.values()
    ]
    queries.replace(ctx.connection, ctx.upload.id, numbers, changed)


@dataclass
class InReview:
    """What the Review page shows of an upload's near-duplicates."""

    undecided: int
    decided: int
    shows_decided: bool
    after: int
    pairs: list[ShownPair]
    has_more: bool
    fields: list[str]
    are_kept: bool  # the `keep` option takes the undecided ones as new
    can_remember: bool
    shows_records: bool


def in_review(ctx: UploadContext, after: int, *, decided: bool) -> InReview | None:
    """Return one page of the decided or the undecided near-duplicates, or None if the upload has none."""
    if not ctx.resource.similar or not any(counts := queries.counts(ctx.connection, ctx.upload.id)):
        return None
    _, decided_count = counts
    decided, limit = decided and decided_count > 0, _PAIRS_IN_REVIEW
    if not (pairs := page(ctx, after, limit + 1, decided=decided)) and after:
        after, pairs = 0, page(ctx, 0, limit + 1, decided=decided)
    return InReview(
        *counts,
        shows_decided=decided,
        after=after,
        pairs=pairs[:limit],
        has_more=len(pairs) > limit,
        fields=shown_fields(ctx),
        are_kept=takes_all_as_new(ctx),
        can_remember=can_remember(ctx),
        shows_records=ctx.services.shows_records(ctx.upload.resource),
    )
