"""Write Importer's log, which never quotes a cell."""

import logging
import traceback

from sqlalchemy.exc import OperationalError, ProgrammingError

from importer.errors import SetupError

log = logging.getLogger("importer")


def log_failure(upload_id: int | None, description: str, error: BaseException) -> None:
    """Log an error's type and traceback.

    Its text may quote a cell, so only texts known to be safe are logged.
    """
    safe_text = str(error) if isinstance(error, SetupError) else ""
    if isinstance(error, OperationalError | ProgrammingError):
        safe_text = str(error.orig).partition("\n")[0]
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("upload=%s %s: %s %s\n%s", upload_id, description, type(error).__name__, safe_text, frames)
