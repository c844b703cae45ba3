"""Stage an upload on several workers that take turns at random, all in the test's own thread."""

from dataclasses import replace
from unittest.mock import patch

from importer.uploads.context import UploadContext
from importer.worker import chunks, loop
from importer.worker.session import Caller, WorkerSession


class Crew:
    """Between two batches of the `stage` chunk, the other workers claim chunks, finish them, or die."""

    def __init__(self, host, upload, random):
        self.host, self.upload_id, self.random = host, upload.id, random
        self.holding = []  # each worker that has claimed a chunk and not yet run it, with its claim
        self.count = 0

    def finish(self, batch_rows):
        """Give the upload once it has come to rest."""
        services = self.host.services
        with patch("importer.uploads.context.BATCH_ROWS", batch_rows):
            while self.holding or services.load_upload(self.upload_id).working:
                self._take_turn()
                services.session().rollback()
        return services.load_upload(self.upload_id)

    def _take_turn(self):
        services = self.host.services
        if not self.holding or self.random.random() < 0.5:
            self.count += 1
            ctx = UploadContext(services, services.load_upload(self.upload_id))
            worker = WorkerSession(ctx, Caller(f"worker {self.count}"))
            if claim := loop.claim_next_chunk(worker):
                self.holding.append((worker, claim))
            return
        worker, claim = self.holding.pop(self.random.randrange(len(self.holding)))
        if claim.kind == "stage":
            worker.caller = replace(worker.caller, stopping=self._between_batches)
        elif not claim.lost and self.random.random() < 0.2:
            with services.write_transaction() as connection:
                chunks.expire_worker(connection, worker.caller.name)
            if self.random.random() < 0.5:  # it was only frozen, and wakes later, perhaps replaced
                self.holding.append((worker, replace(claim, lost=1)))
            return
        with patch.object(worker.heartbeat, "start"):
            loop.run_step(worker, claim)

    def _between_batches(self):
        """Let the others have some turns, and sometimes tell the `stage` chunk's worker to stop."""
        for _ in range(self.random.randrange(3)):
            self._take_turn()
        return self.random.random() < 0.15


def stage_on_many_workers(host, content, random, batch_rows=2, **options):
    return Crew(host, host.receive(content, **options), random).finish(batch_rows)
