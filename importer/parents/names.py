"""Name the parent of a line: for matching it with the rows of a file, and in sentences."""

from collections.abc import Sequence

from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message, lowered
from importer.parents.queries import parent_key
from importer.targets.records import Record
from importer.uploads.context import Run


def parents_of(run: Run, records: Sequence[Record]) -> list[str | None]:
    """Name each record's parent as the file's rows do, or give None for one that has no parent."""
    if not (run.parent and run.binding.parent):
        return [None] * len(records)
    lookup = run.binding.parent.lookup
    ids = [plain(record.values[lookup]) for record in records]
    names = run.related[lookup].folded_names(set(ids) - {None})
    return [parent_key(names[id]) if id in names else None for id in ids]


def parent_noun(run: Run) -> str:
    """Give the word for the rows' parent, such as "order", for use inside a sentence."""
    parent = run.binding.parent
    return lowered(run.binding.relations[parent.lookup].lookup.label) if parent else Message("record")


def parent_refused(run: Run) -> str:
    return Message(
        "Its {label} is in the file but is not imported, so it keeps its lines.", label=parent_noun(run)
    )
