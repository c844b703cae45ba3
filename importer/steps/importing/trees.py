"""Write the rows of a tree parents first.

Where the parent is part of the key, a record cannot be written now and linked later: it would have another
key meanwhile. So a batch goes in level by level, and a row whose parent is elsewhere waits for the next pass.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from importer.messages import Message
from importer.steps.importing.recheck import Upset, Write
from importer.steps.runtime.upload_work import Run
from importer.store import problems, trees
from importer.store.rows import WAITING
from importer.targets.related import Unresolved

PARENT_NOT_IMPORTED = Message("The row that it names was not imported.")

Need = tuple[str, str]  # a lookup, and the folded name of a parent that does not exist yet


def parents_first(run: Run, writes: Sequence[Write], upsets: dict[int, Upset]) -> Iterator[Sequence[Write]]:
    """Give the writes in levels. Write each level before asking for the next.

    The rows that are left over are entered in `upsets`. A resource that is no tree has one level.
    """
    if not (lookups := run.binding.tree_lookups):
        yield writes
        return
    needs = _needs(run, writes)
    children: defaultdict[Need, list[Write]] = defaultdict(list)
    for write, wanted in needs.items():
        for need in wanted:
            children[need].append(write)
    level = [write for write in writes if not needs[write]]
    while level:
        yield level
        parents, level = level, []
        for name, by in lookups.items():
            related = run.related[name]
            given = dict.fromkeys(related.fold(write.row.values.get(by)) for write in parents)
            waiting = [child for folded in given for child in children.pop((name, folded), ())]
            ids = related.find_newest({child.values[name].given for child in waiting}) if waiting else {}
            for child in waiting:
                if not isinstance(id := ids[child.values[name].given], Unresolved):
                    needs[child].remove((name, child.values[name].folded))
                    child.values[name] = child.row.values[name] = id
                    level += [] if needs[child] else [child]
    if left_over := [write.row.number for write, wanted in needs.items() if wanted]:
        is_stuck = trees.is_stuck(run.connection, run.upload.id, run.upload.pass_number)
        outcome = "failed" if is_stuck else WAITING
        upsets |= dict.fromkeys(left_over, (outcome, PARENT_NOT_IMPORTED))


def _needs(run: Run, writes: Sequence[Write]) -> dict[Write, set[Need]]:
    """Give the parents that each write waits for. Those that Review said a lookup will create are not."""
    needs = {
        write: {
            (name, parent.folded)
            for name in run.binding.tree_lookups
            if isinstance(parent := write.values.get(name), Unresolved)
        }
        for write in writes
    }
    if any(run.related[name].relation.lookup.create for name in run.binding.tree_lookups):
        shown = problems.of(
            run.connection, run.upload.id, [each.row.number for each in writes if needs[each]]
        )
        for write, wanted in needs.items():
            created = {each.field for each in shown.get(write.row.number, ()) if each.code == "will_create"}
            wanted -= {need for need in wanted if need[0] in created}
    return needs
