"""Links to later rows of the file: a chunk, added in the transaction of the batch that named them."""

from collections.abc import Sequence
from typing import Any

from importer.steps.runtime.lease import Shift
from importer.steps.runtime.savepoints import split_until_found
from importer.steps.runtime.upload_work import Run
from importer.store import chunks, ledgers, uploads
from importer.store import rows as row_store
from importer.store.chunks import ClaimLost
from importer.targets.related import Unresolved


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
