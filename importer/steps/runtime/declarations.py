"""Review binds: an upload is imported only under the declaration that judged it."""

from typing import Any

from sqlalchemy import Connection

from importer.messages import Message
from importer.schema.declaration import digest
from importer.steps.runtime.revisions import restage
from importer.steps.runtime.upload_work import Run

CHANGED = Message(
    "How this kind of file is imported has changed since it was checked, so nothing was imported. "
    "The rows have been checked again. Look them over, and accept again."
)
CHANGED_MIDWAY = Message(
    "How this kind of file is imported has changed since it was reviewed, so the import has stopped. "
    "The rows imported so far stay. Upload the file again for the rest, or undo."
)


def present(run: Run) -> dict[str, Any]:
    """The declaration and its table as this process sees them, to store with the rows that it judges."""
    declared = run.site.bindings.declaration(run.binding)
    return {
        "verdicts": digest(declared.verdicts, _table_rules(run)),
        "key": declared.key,
        "values": declared.values,
        "doubted": (run.upload.declaration or {}).get("doubted"),
    }


def _table_rules(run: Run) -> list[Any]:
    """What the database says of the fields' columns and the unique indexes, whatever is declared.

    Stored uploads hold a digest of this list, so its items and their order must not change.
    """
    rules: list[Any] = []
    for table in run.binding.shape.tables if run.binding.shape else ():
        filled = {column.name for column in run.binding.columns.values() if column.table is table}
        rules += [
            (
                facts.name,
                facts.type,
                facts.nullable,
                facts.has_default,
                facts.generated,
                facts.kind,
                facts.counts_up,
            )
            for facts in run.backend.columns(table)
            if facts.name in filled
        ]
        unique = [each for each in run.backend.indexes(table) if each.unique]
        rules += sorted((sorted(each.columns), sorted(each.lowered)) for each in unique)
    return rules


def values_hold(run: Run) -> bool:
    """Whether each cell still gives the value that Review showed, for the same record and column."""
    upload, judged, now = (
        run.upload,
        run.upload.declaration,
        run.site.bindings.declaration(run.binding),
    )
    if upload.mode not in run.resource.modes or not now.values.keys() >= set(upload.mapping.fed):
        return False
    return judged is None or (
        judged["key"] == now.key
        and all(judged["values"].get(name) == now.values.get(name) for name in {*run.fed, *run.written})
        and bool(upload.tally.missing) == bool(run.retirement)
    )


def verdicts_hold(run: Run) -> bool:
    """Say whether Review's verdicts still hold.

    Release 0.1 stored no fingerprint, and the code that judged its uploads is gone, so for them it is False.
    """
    judged = run.upload.declaration
    return judged is not None and judged["verdicts"] == present(run)["verdicts"] and values_hold(run)


def needs_new_review(run: Run) -> bool:
    return not (verdicts_hold(run) if run.upload.declaration else values_hold(run))


def was_doubted_here(run: Run) -> bool:
    """Web and workers may differ until both are restarted. Judging again and again would not settle that."""
    return bool((run.upload.declaration or {}).get("doubted") == present(run)["verdicts"])


def send_back(run: Run, connection: Connection, by: str | None) -> None:
    """Have the rows judged again, edits and all. The upload's row is held, and no record has been written."""
    upload, modes = run.upload, run.resource.modes
    doubted = {"doubted": present(run)["verdicts"]}
    restage(
        *(connection, upload, by, {"phase": "read", "because": CHANGED}),
        mode=upload.mode if upload.mode in modes else modes[0],
        declaration=(upload.declaration or present(run)) | doubted,
        accepted_at=None,
    )
