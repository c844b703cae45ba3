"""Do an upload's work in the calling process, with no Redis."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from importer.privacy.scrub import may_need_scrubbing, scrub
from importer.services import Services
from importer.uploads.upload import Upload
from importer.worker.loop import work
from importer.worker.planning import concurrency_limit
from importer.worker.runners import forked_import
from importer.worker.session import Caller, process_name

MOST_THREADS = 4  # each needs two connections of the pool
# Two threads keep both Python and the database busy. More help only a handler that waits, and each thread
# holds a batch in memory.
_MOST_WRITING_THREADS = 2


def work_until_idle(
    services: Services, upload_id: int, *, stopping: Callable[[], bool] = lambda: False, threads: int = 1
) -> Upload:
    """Work until the upload ends or waits for a person. Workers elsewhere may take some of its chunks.

    Only a command passes `threads`. Where it can, it gets a forked helper in their place.
    """
    caller = Caller(process_name(), stopping)
    if threads > 1:
        caller = replace(caller, before_claim=forked_import.share_import)

    def work_on_thread() -> None:
        with services.own_session():
            work(services, upload_id, caller)

    upload = services.load_upload(upload_id)
    while upload.working and not stopping():
        count = _useful_threads(services, upload, threads)
        with ThreadPoolExecutor(thread_name_prefix="importer") as pool:
            futures = [pool.submit(work_on_thread) for _ in range(count - 1)]
            work(services, upload_id, caller)
        for future in futures:
            future.result()
        if (upload := services.load_upload(upload_id)).working:
            services.session().rollback()
            time.sleep(0.05)  # wait for a back-off, or for another worker's chunk
            upload = services.load_upload(upload_id)
    if not may_need_scrubbing(upload):
        return upload
    scrub(services, upload_id)  # whatever ended the upload, a command leaves no sensitive value behind
    return services.load_upload(upload_id)


def _useful_threads(services: Services, upload: Upload, most: int) -> int:
    """Return how many threads should work on an upload, the calling one included."""
    if most == 1 or not upload.accepted_at or forked_import.is_possible(services, upload):
        return 1
    useful = most if services.resources[upload.resource].handler else _MOST_WRITING_THREADS
    return min(most, useful, concurrency_limit(services, upload))
