"""Name the parent of a record: as a key that matches the file's rows, and as a word in messages."""

from collections.abc import Sequence

from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message, lowered
from importer.parents.queries import parent_key
from importer.targets.records import Record
from importer.uploads.context import UploadContext


def parent_keys_of(ctx: UploadContext, records: Sequence[Record]) -> list[str | None]:
    """Return the `parent_key` of each record's parent, or None for a record that has no parent."""
    if not (ctx.parent and ctx.binding.parent):
        return [None] * len(records)
    lookup = ctx.binding.parent.lookup
    ids = [plain(record.values[lookup]) for record in records]
    names = ctx.related[lookup].folded_names(set(ids) - {None})
    return [parent_key(names[id]) if id in names else None for id in ids]


def parent_noun(ctx: UploadContext) -> str:
    """Return the word for the rows' parent, such as "order", for use inside a sentence."""
    parent = ctx.binding.parent
    return lowered(ctx.binding.relations[parent.lookup].lookup.label) if parent else Message("record")


def parent_refused_message(ctx: UploadContext) -> str:
    """Return why a sync spares a missing record whose parent's rows were not imported."""
    return Message(
        "Its {label} is in the file but is not imported, so it keeps its lines.", label=parent_noun(ctx)
    )
