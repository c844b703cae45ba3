"""The log, which never quotes a cell."""

import logging
import traceback

from sqlalchemy.exc import OperationalError, ProgrammingError

from importer.errors import SetupError

log = logging.getLogger("importer")


def log_failure(upload_id: int | None, what: str, error: BaseException) -> None:
    """Log where an error came from. Its text may quote a cell, so only texts known not to are kept."""
    said = str(error) if isinstance(error, SetupError) else ""
    if isinstance(error, OperationalError | ProgrammingError):
        said = str(error.orig).partition("\n")[0]
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("upload=%s %s: %s %s\n%s", upload_id, what, type(error).__name__, said, frames)
