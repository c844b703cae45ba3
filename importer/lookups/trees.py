"""Import the rows of a tree, parents first.

Where the parent is part of the key, a record cannot be written now and linked later, because it would have
another key in between. So a batch is written level by level, and a row whose parent is in another batch waits
for the next pass.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, func, select, text

from importer.db import problems
from importer.db.row_types import WAITING
from importer.db.tables import OWN_OUTCOME, rows
from importer.i18n.messages import Message
from importer.lookups.related import Unresolved
from importer.pipeline.recheck import OutcomeOverride, OutcomeOverrides, Write
from importer.uploads.context import UploadContext

PARENT_NOT_IMPORTED = Message("The row that it names was not imported.")

Need = tuple[str, str]  # a lookup, and the folded name of a parent that does not exist yet


def parents_first(
    ctx: UploadContext, writes: Sequence[Write], overrides: OutcomeOverrides
) -> Iterator[Sequence[Write]]:
    """Yield the writes in levels. Write each level before asking for the next.

    Rows whose parent never appears are added to `overrides`. A resource that is not a tree has one level.
    """
    if not (lookups := ctx.binding.tree_lookups):
        yield writes
        return
    needs = _missing_parents(ctx, writes)
    children: defaultdict[Need, list[Write]] = defaultdict(list)
    for write, wanted in needs.items():
        for need in wanted:
            children[need].append(write)
    level = [write for write in writes if not needs[write]]
    while level:
        yield level
        parents, level = level, []
        for name, by in lookups.items():
            related = ctx.related[name]
            parent_names = dict.fromkeys(related.fold(write.row.values.get(by)) for write in parents)
            waiting = [child for folded in parent_names for child in children.pop((name, folded), ())]
            ids = related.find_newest({child.values[name].given for child in waiting}) if waiting else {}
            for child in waiting:
                if not isinstance(id := ids[child.values[name].given], Unresolved):
                    needs[child].remove((name, child.values[name].folded))
                    child.values[name] = child.row.values[name] = id
                    if not needs[child]:
                        level.append(child)
    if left_over := [write.row.number for write, wanted in needs.items() if wanted]:
        is_stuck = _has_stalled(ctx.connection, ctx.upload.id, ctx.upload.pass_number)
        override = OutcomeOverride("failed" if is_stuck else WAITING, PARENT_NOT_IMPORTED)
        overrides.update(dict.fromkeys(left_over, override))


def _missing_parents(ctx: UploadContext, writes: Sequence[Write]) -> dict[Write, set[Need]]:
    """Return the parents that each write waits for, without those that Review said a lookup will create."""
    needs = {
        write: {
            (name, parent.folded)
            for name in ctx.binding.tree_lookups
            if isinstance(parent := write.values.get(name), Unresolved)
        }
        for write in writes
    }
    if any(ctx.related[name].relation.lookup.create for name in ctx.binding.tree_lookups):
        shown = problems.problems_of_rows(
            ctx.connection, ctx.upload.id, [write.row.number for write in writes if needs[write]]
        )
        for write, wanted in needs.items():
            created = {
                problem.field for problem in shown.get(write.row.number, ()) if problem.code == "will_create"
            }
            wanted -= {need for need in wanted if need[0] in created}
    return needs


def _has_stalled(connection: Connection, upload_id: int, pass_number: int) -> bool:
    """Say whether a whole pass has created nothing, so that the waiting rows' parents will never come.

    A row's `attempts` is the last pass that it took part in. The first pass stores no outcome for the rows
    that it creates.
    """
    has_outcome = (rows.c.upload_id == upload_id, text(OWN_OUTCOME))
    last_pass = connection.scalar(
        select(func.min(rows.c.attempts)).where(*has_outcome, rows.c.outcome == WAITING)
    )
    # A row that missed the previous pass has come back through Retry, and may be the parent of the others.
    if (last_pass or 0) < max(2, pass_number - 1):
        return False
    created = select(rows.c.number).where(
        *has_outcome, rows.c.outcome == "created", rows.c.attempts >= last_pass
    )
    return connection.scalar(created.limit(1)) is None
