"""Blinker signals for a host. They are sent after the commit, by whichever process made the change."""

from typing import Any

from blinker import NamedSignal, Namespace

from importer.logs import log_failure
from importer.services import Listener
from importer.uploads.lifecycle import Moved
from importer.uploads.upload import Upload

_signals = Namespace()
status_changed = _signals.signal("status-changed")
progressed = _signals.signal("progressed")


class Signals(Listener):
    def __init__(self, sender: object) -> None:
        self.sender = sender

    def status_changed(self, moved: Moved) -> None:
        self._send(
            status_changed, type=moved.resource, id=moved.id, status=moved.status, message=moved.message
        )

    def progressed(self, upload: Upload) -> None:
        figures = {"processed": upload.done, "total": upload.goal}
        self._send(progressed, type=upload.resource, id=upload.id, status=upload.status, **figures)

    def _send(self, signal: NamedSignal, **facts: Any) -> None:
        # One by one, so that a receiver's error costs neither the import nor the other receivers.
        for receiver in list(signal.receivers_for(self.sender)):
            try:
                receiver(self.sender, **facts)
            except Exception as error:
                log_failure(facts["id"], "a signal's receiver raised", error)
