"""The progress of a tree's import, in which a row waits for a later pass until its parent exists."""

from sqlalchemy import Connection, func, select, text

from importer.store.rows import WAITING
from importer.store.tables import OWN_OUTCOME, rows


def is_stuck(connection: Connection, upload_id: int, pass_number: int) -> bool:
    """Say whether a whole pass has created nothing, so that the waiting rows' parents will never come.

    A row's `attempts` is the last pass that it took part in. The first pass does not note its created rows.
    """
    noted = (rows.c.upload_id == upload_id, text(OWN_OUTCOME))
    passes = connection.scalar(select(func.min(rows.c.attempts)).where(*noted, rows.c.outcome == WAITING))
    # A row that sat out the previous pass is back through Retry, and may be the parent of the others.
    if (passes or 0) < max(2, pass_number - 1):
        return False
    created = select(rows.c.number).where(*noted, rows.c.outcome == "created", rows.c.attempts >= passes)
    return connection.scalar(created.limit(1)) is None
