"""Decide which part of a bundle is worked on next, and keep the bundle's status in step with its parts.

The bundle's upload makes the same transitions as any other, when its parts have made them.
"""

from collections.abc import Sequence
from dataclasses import replace

from importer.bundles import parts as bundle_parts
from importer.bundles.order import refers_to
from importer.errors import Refused
from importer.i18n.messages import Message, joined
from importer.privacy.summaries import for_summary
from importer.services import Services
from importer.uploads import queries as upload_queries
from importer.uploads import revisions
from importer.uploads.acceptance import accept_automatically
from importer.uploads.context import UploadContext
from importer.uploads.lifecycle import transition
from importer.uploads.upload import Upload, in_part
from importer.worker import chunks, planning

_STOPPED_WITH_BUNDLE = Message("It was stopped, because another part failed.")


def current_part(bundle: Upload, parts: Sequence[Upload]) -> Upload | None:
    """Return the part whose turn it is: the first that has work, or in an undo the last."""
    working = [part for part in parts if part.working] if bundle.working else []
    return working[-1 if bundle.status == "undoing" else 0] if working else None


def advance(services: Services, bundle_id: int) -> Upload | None:
    """Make every transition of a bundle that is due, and return the part that workers may work on now.

    The caller has a write transaction open. Like `worker.planning.advance`, this may be called at any time.
    """
    bundle = upload_queries.find(services.connection, bundle_id, lock=True)
    if bundle is None or not bundle.working or bundle.status in ("pending", "uploading"):
        return None
    transitions = _BundleTransitions(services, bundle)
    if bundle.status == "uploaded":
        transitions.change_status("stage")
    if transitions.bundle.status == "accepted":
        transitions.start()
    if transitions.bundle.status == "staging" and not transitions.fail_if_a_part_failed():
        transitions.stage()
    if transitions.bundle.status == "accepted":  # it has just been accepted automatically
        transitions.start()
    if (
        transitions.bundle.accepted_at
        and transitions.bundle.working
        and not transitions.fail_if_a_part_failed()
    ):
        transitions.import_or_undo()
    upload_queries.add_up_parts(services.connection, bundle_id)
    parts = transitions.parts
    # Only in an atomic bundle has a later part been planned. Its search must come before the one transaction.
    searching = [part for part in parts if chunks.count_open(services.connection, part.id).has("similar")]
    return current_part(transitions.bundle, searching) or current_part(transitions.bundle, parts)


def revisions_before(services: Services, part: Upload) -> int:
    """Add up the revisions of the earlier parts that a part refers to. Any change raises the sum."""
    binding = services.binding_for_upload(part)
    return sum(
        other.revision
        for other in upload_queries.parts_of(services.connection, part.whole_id, skipped_too=True)
        if other.id < part.id and refers_to(binding, services.binding_for_upload(other))
    )


class _BundleTransitions:
    """The transitions of one locked bundle."""

    def __init__(self, services: Services, bundle: Upload) -> None:
        self._services, self._connection = services, services.connection
        self.bundle = bundle

    @property
    def parts(self) -> list[Upload]:
        return upload_queries.parts_of(self._connection, self.bundle.id)

    def _message_of(self, part: Upload) -> str:
        return in_part(part.part, for_summary(self._services, part).message)

    def change_status(self, name: str, **values: object) -> None:
        upload_queries.add_up_parts(self._connection, self.bundle.id)
        transition(self._connection, self.bundle.id, name, **values)  # type: ignore[arg-type]
        self.bundle = self._services.load_upload(self.bundle.id)

    def fail_if_a_part_failed(self) -> bool:
        """Stop the whole bundle at a part that has failed. Retry then takes up all the stopped parts."""
        # A part that an undo had nothing to do for keeps the status in which the import left it.
        is_undoing = self.bundle.status == "undoing"
        failed = [
            part
            for part in self.parts
            if part.status == "failed" and is_undoing == (part.failed_step == "undo")
        ]
        if not failed:
            return False
        at_fault = next((part for part in failed if part.message), failed[0])
        self._fail(self._message_of(at_fault), at_fault.failed_step)
        return True

    def _fail(self, message: str, step: str | None) -> None:
        for part in self.parts:
            transition(self._connection, part.id, "fail", message=_STOPPED_WITH_BUNDLE, failed_step=step)
        self.change_status("fail", message=message, failed_step=step)

    def stage(self) -> None:
        """Have each part staged after those that it refers to. Then go to Review, or ask their questions."""
        services, connection = self._services, self._connection
        if not (self.parts or self._add_parts()):
            return
        for part in (parts := self.parts):
            earlier = revisions_before(services, part)
            if part.earlier_revisions is None or (
                part.status == "staged" and part.earlier_revisions != earlier
            ):
                upload_queries.change(connection, part.id, earlier_revisions=earlier)
                if part.status == "staged":
                    revisions.restage(connection, part, None, {"phase": "validate"})
                    return
            if part.working:
                return
        questions = [
            replace(question, message=in_part(part.part, question.message), part=part.part or "")
            for part in parts
            if part.status == "mapping"
            for question in for_summary(services, part).questions
        ]
        if questions:
            self.change_status("ask", questions=questions)
            return
        bundle_parts.save_profile(services, self.bundle, parts)
        because = next((part.message for part in parts if part.message), "")
        self.change_status(
            "finish_staging", message=because, revision=self.bundle.revision + 1, questions=None
        )
        if self.bundle.auto_accept:
            accept_automatically(services, connection, self.bundle)
            self.bundle = services.load_upload(self.bundle.id)

    def _add_parts(self) -> bool:
        try:
            if not (questions := bundle_parts.add_parts(self._services, self.bundle)):
                self.bundle = self._services.load_upload(self.bundle.id)
                return True
            self.change_status("ask", questions=questions)
        except Refused as refusal:
            self._fail(str(refusal), "reading")
        return False

    def start(self) -> None:
        """Start the import, unless a deployment has changed what any part would do since Review."""
        ctx = UploadContext(self._services, self.bundle)
        if not self.bundle.pass_number and revisions.needs_new_review(ctx):
            revisions.return_to_review(ctx, self._connection, None)
            self.bundle = self._services.load_upload(self.bundle.id)
        else:
            self.change_status("start", pass_number=1)

    def import_or_undo(self) -> None:
        """Start the part whose turn has come, or end the step once no part has work."""
        status, parts = self.bundle.status, self.parts
        if status == "processing":
            self._start_next_parts(parts)
            parts = self.parts
        if status == "pausing":
            if not any(part.status in ("processing", "pausing") for part in parts):
                self.change_status("finish_pausing")
        elif current_part(self.bundle, parts) is None:
            ended_as = "undone" if status == "undoing" else "processed"
            remarks = joined(
                in_part(part.part, part.message) for part in parts if part.status == ended_as and part.message
            )
            if status == "undoing":
                self.change_status("finish_undoing", message=remarks)
            elif all(part.status == "processed" for part in parts) or status == "processing":
                self.change_status("finish", message=remarks)
            else:
                self.change_status("finish_cancelling")

    def _start_next_parts(self, parts: Sequence[Upload]) -> None:
        """Start the next part. In an atomic bundle start all, since the first one's chunk imports all."""
        services, working = self._services, [part for part in parts if part.working]
        is_atomic = services.resources[self.bundle.resource].atomic
        for part in working if is_atomic else working[:1]:
            transition(self._connection, part.id, "start")
            if is_atomic and not part.pass_number:
                planning.advance(UploadContext(services, revisions.lock_upload(self._connection, part)))
