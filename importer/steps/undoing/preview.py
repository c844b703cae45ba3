"""What undo would do now. It only reads."""

from dataclasses import dataclass

from importer.steps.runtime.services import Site
from importer.steps.runtime.upload_work import Run
from importer.steps.undoing.records import Entry, Reversal
from importer.store import ledgers, missing
from importer.store.upload_state import Upload

PREVIEWED_RECORDS = 20_000


@dataclass
class Preview:
    """What undo would do now. Of a large import only the first records are examined, and `exact` is false."""

    deleted: int
    restored: int
    kept: dict[int, str]  # row number -> reason
    exact: bool
    may_keep_more: bool  # some referrers are hidden from a query, and show only when undo runs
    deleted_rows: list[int]  # of those examined, in order
    restored_rows: list[int]
    reinstated: int  # of the records that a sync retired
    still_retired: dict[int, str]  # by place in the list of missing records


def preview(site: Site, upload: Upload) -> Preview:
    run = Run(site, upload)
    created: list[Entry] = []
    updated: list[Entry] = []
    with run.as_step():
        reversal = Reversal(run)
        for written in ledgers.listed(run.connection, upload.id):
            if len(created) + len(updated) < PREVIEWED_RECORDS:
                new, changed = reversal.entries(ledgers.read(run.connection, written.id))
                created += new
                updated += changed
        unrestored = reversal.not_ours(updated)
        undeleted = reversal.not_ours(created)
        undeleted |= reversal.referred_to(
            [each for each in created if each.number not in undeleted],
            restored=[each for each in updated if each.number not in unrestored],
        )
        listed = missing.after(run.connection, upload.id, 0, PREVIEWED_RECORDS, [missing.RETIRED])
        still_retired = reversal.not_ours(reversal.retirements(listed))
        may_keep_more = bool(created) and reversal.referrers.may_be_hidden
    exact = len(created) + len(updated) + len(listed) == upload.written
    return Preview(
        upload.created - len(undeleted),
        upload.updated - len(unrestored),
        unrestored | undeleted,
        exact,
        may_keep_more,
        sorted(each.number for each in created if each.number not in undeleted),
        sorted(each.number for each in updated if each.number not in unrestored),
        upload.retired - len(still_retired),
        still_retired,
    )
