"""The chunks of an undo."""

from importer.steps.runtime.upload_work import Run
from importer.store import chunks, ledgers, missing


def plan_undo(run: Run) -> None:
    connection, upload = run.connection, run.upload
    written = ledgers.listed(connection, upload.id)
    spans = [(each, (each.first_row, each.last_row, {"ledger": each.id})) for each in written]
    chunks.add(connection, upload.id, "restore", [span for each, span in spans if each.updated])
    chunks.add(connection, upload.id, "delete", [span for each, span in spans if each.created])
    if upload.retired:
        chunks.add(connection, upload.id, "reinstate", missing.spans(upload.missing, run.chunk_size))
    chunks.add(connection, upload.id, "tidy", [(0, 0, {})])
    if upload.parents_created or upload.parents_updated:
        chunks.add(connection, upload.id, "parents", [span for _, span in spans])
