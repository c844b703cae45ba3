"""Keep a sync from retiring records that the file names by keys that the host rewrites."""

from importer.messages import Message
from importer.steps.runtime.upload_work import Run
from importer.store import missing

_UNCERTAIN = Message(
    "The application changes some of this file's keys as it stores them, so the file may name this record."
)


def stop_retiring(run: Run) -> int:
    """Spare every missing record once a row's key has turned into a stored one. Give how many are spared.

    Review matched the keys as the file has them, so its list of missing records cannot be trusted.
    """
    if run.target and run.retirement and run.target.rewritten_keys.met_a_record():
        return missing.spare_all(run.connection, run.upload.id, _UNCERTAIN)
    return 0
