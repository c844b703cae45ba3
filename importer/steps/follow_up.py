"""What follows a committed batch: links to later rows of the file, and the host's `after_commit`.

Each is a chunk, added in the batch's own transaction. So it survives a crash, and never follows a rollback.
"""

from collections.abc import Sequence
from typing import Any

from importer.schema.row import Row
from importer.steps.convert import to_rows
from importer.steps.run import Run
from importer.steps.shift import Shift
from importer.steps.splitting import split_until_found
from importer.store import chunks, dialect, ledgers, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost
from importer.store.rows import current_cells
from importer.targets.related import Unresolved
from importer.targets.target import record_id


def link(shift: Shift) -> None:
    run, claim = shift.run, shift.claim
    with shift.transaction() as connection:
        unlinked = link_rows(run, claim.task["ledger"])
        row_store.update(connection, claim.upload_id, ["error"], sorted(unlinked.items()))
        if run.resource.after_commit:
            chunks.add(
                connection, claim.upload_id, "announce", [(claim.first_row, claim.last_row, claim.task)]
            )
        chunks.close(connection, claim)
        upload = uploads.find(
            connection, claim.upload_id, uploads.in_status("processing", "pausing", "cancelling"), lock=True
        )
        if upload is None:
            raise ClaimLost
        notices = [f"Row {number}: {reason}" for number, reason in sorted(unlinked.items())]
        uploads.change(connection, upload.id, notices=[*upload.notices, *notices][:100])


def link_rows(run: Run, ledger_id: int) -> dict[int, str]:
    """Point records at the rows that they named, now that those exist. Gives the rows where that failed."""
    ledger, target = ledgers.read(run.connection, ledger_id), run.target
    if not ledger.links or target is None:
        return {}
    snapshots = {entry[0]: entry[1] for entry in (*ledger.created, *ledger.updated)}
    ids = {
        name: run.related[name].find({text for _, each, text in ledger.links if each == name})
        for name in {each[1] for each in ledger.links}
    }
    unlinked = {}

    def give_up(link: Any, reason: str) -> None:
        unlinked[link[0]] = f"Imported without its {run.binding.fields[link[1]].label.lower()}. {reason}"

    def attempt(links: Sequence[Any]) -> Sequence[Any]:
        identities = [
            target.from_snapshot(snapshots[number], ledger.fields).identity for number, _, _ in links
        ]
        target.update(
            [
                (identity, {name: ids[name][text]})
                for identity, (_, name, text) in zip(identities, links, strict=True)
            ]
        )
        return links

    possible = []
    for each in ledger.links:
        if isinstance(ids[each[1]][each[2]], Unresolved):
            give_up(each, "The row that it names was not imported.")
        else:
            possible.append(each)
    with run.calling_host():
        for links in split_until_found(run, possible, attempt, give_up):
            for number, name, text in links:
                position = len(target.records.identity) + ledger.fields.index(name)
                snapshots[number][position] = target.codecs[name].dump(ids[name][text])
    ledgers.rewrite(run.connection, ledger_id, ledger)
    return unlinked


def announce(shift: Shift) -> None:
    """Call `after_commit`. It holds no lock while it runs, and what it writes commits with the chunk."""
    run, claim = shift.run, shift.claim
    if run.resource.after_commit:
        rows = _committed_rows(run, claim.task["ledger"])
        run.session.commit()
        with run.calling_host():
            run.resource.after_commit(rows, run.context)
    dialect.begin_writing(run.connection)
    chunks.lock(run.connection, claim)
    chunks.close(run.connection, claim)
    uploads.change(run.connection, claim.upload_id)
    run.session.commit()


def _committed_rows(run: Run, ledger_id: int) -> list[Row]:
    ledger = ledgers.read(run.connection, ledger_id)
    entries = {
        entry[0]: (outcome, entry[1])
        for outcome in ("created", "updated")
        for entry in getattr(ledger, outcome)
    }
    if run.target and run.target.records.identity:
        rows = [Row(number, {}) for number in sorted(entries)]
    else:
        stored = row_store.numbered(run.connection, run.upload.id, entries)
        rows = to_rows(
            run, [row.number for row in stored], [current_cells(row.cells, row.edits) for row in stored]
        )
    for row in rows:
        row.outcome, snapshot = entries[row.number]
        if run.target and snapshot:
            identity, row.values = run.target.from_snapshot(snapshot, ledger.fields)
            row.record_id = record_id(identity)
        row.values = dict.fromkeys(run.binding.fields) | row.values
    return rows
