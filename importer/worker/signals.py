"""Send Blinker signals to the host, after the commit, from whichever process made the change."""

from typing import Any

from blinker import NamedSignal, Namespace

from importer.logs import log_failure
from importer.services import Listener
from importer.uploads.lifecycle import StatusChange
from importer.uploads.upload import Upload

_signals = Namespace()
status_changed = _signals.signal("status-changed")
progressed = _signals.signal("progressed")


class Signals(Listener):
    """A listener that forwards changes to the host's signal receivers."""

    def __init__(self, sender: object) -> None:
        self.sender = sender

    def status_changed(self, change: StatusChange) -> None:
        self._send(
            status_changed, type=change.resource, id=change.id, status=change.status, message=change.message
        )

    def progressed(self, upload: Upload) -> None:
        figures = {"processed": upload.done, "total": upload.goal}
        self._send(progressed, type=upload.resource, id=upload.id, status=upload.status, **figures)

    def _send(self, signal: NamedSignal, **payload: Any) -> None:
        # Call each receiver separately, so that its error stops neither the import nor the other receivers.
        for receiver in list(signal.receivers_for(self.sender)):
            try:
                receiver(self.sender, **payload)
            except Exception as error:
                log_failure(payload["id"], "a signal's receiver raised", error)
