"""Several workers, or several people, at one upload or one table."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from importer.errors import Conflict
from importer.uploads import actions
from tests.recovery.cluster import items
from tests.support.host import ANA, counts
from tests.support.processes import wait_until

ROWS = items(40)


def test_of_accepts_at_once_one_is_taken(cluster):
    cluster.start(2)
    upload, together = cluster.stage(ROWS), threading.Barrier(4)

    def accept(_):
        with cluster.services.own_session():
            together.wait()
            try:
                actions.accept(cluster.services, upload, ANA)
            except Conflict:
                return "refused"
            return "taken"

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(accept, range(4))) == ["refused"] * 3 + ["taken"]
    cluster.assert_imported_once(upload, ROWS)
    assert cluster.history(upload).count("accept") == 1


@pytest.mark.parametrize("unique", [False, True])
def test_two_uploads_racing_on_the_same_keys_create_each_once(cluster, unique):
    rows = items(600)
    cluster.start(3, key=["code"], unique=unique, chunk_size=200, concurrency=1)
    # In opposite orders within each chunk, which with a unique index invites a deadlock.
    backwards = [row for start in (0, 200, 400) for row in reversed(rows[start : start + 200])]
    uploads = [cluster.stage(rows), cluster.stage(backwards)]
    cluster.traps.lay("step", "hold", "hold")
    for upload in uploads:
        cluster.move("accept", upload)
    cluster.traps.sprung("step", 2)
    cluster.traps.release("step")
    ended = [cluster.wait(upload, "processed").counts for upload in uploads]
    assert cluster.records() == rows
    assert [sum(each[name] for each in ended) for name in ("created", "skipped", "failed")] == [600, 600, 0]


def test_a_deadlock_costs_no_attempt_and_blames_no_row(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(2, handler=True, unique=True, max_attempts=1, concurrency=1)
    first, second = [("a", 1), ("x", 0), ("b", 2)], [("b", 2), ("y", 0), ("a", 1)]
    uploads = [cluster.stage(first), cluster.stage(second)]
    for upload, point in zip(uploads, ("row x", "row y"), strict=True):
        cluster.traps.lay(point, "hold")
        cluster.move("accept", upload)
        cluster.traps.sprung(point)
    for point in ("row x", "row y"):
        cluster.traps.release(point)
    ended = [cluster.wait(upload, "processed") for upload in uploads]
    assert "met a deadlock" in cluster.log()
    assert cluster.records() == [("a", 1), ("b", 2), ("x", 0), ("y", 0)]
    # The loser's two rows fail for the true reason: the winner has their codes.
    failed = [row for upload in ended for row in cluster.host.rows(upload, "outcome:failed").values()]
    assert [(row.attempts, "already" in row.problems[0].message) for row in failed] == [(1, True)] * 2


def test_concurrency_holds_under_racing_claims_and_expired_leases(postgres_cluster):
    cluster, rows = postgres_cluster, items(100)
    cluster.start(4, lease=1, concurrency=2)
    cluster.traps.lay("written", *["hold"] * 4)
    upload = cluster.begin(rows, concurrency=9)
    cluster.traps.sprung("written", 2)
    cluster.jobs.broker.enqueue(upload.id, 4)
    expired = "state = 'running' AND lease_until + 1 < extract(epoch FROM now())"
    wait_until(lambda: len(cluster.chunks("id", expired)) == 2)
    cluster.jobs.broker.enqueue(upload.id, 4)
    wait_until(lambda: not cluster.jobs.state().queued)
    assert len(cluster.chunks("id", "kind = 'import' AND attempts > 0")) == 2
    cluster.traps.release("written")
    cluster.assert_imported_once(upload, rows)


def test_four_chunks_run_side_by_side_and_end_together_with_one_finish(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(4)
    cluster.traps.lay("written", *["hold"] * 4)
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("written", 4)  # so none holds a lock that the others need
    cluster.traps.release("written")
    cluster.assert_imported_once(upload, ROWS)
    assert len(set(cluster.chunks("worker"))) == 4


@pytest.mark.parametrize(
    ("move", "passing", "resting"), [("cancel", "cancelling", "cancelled"), ("pause", "pausing", "paused")]
)
def test_no_row_lands_after_cancelled_or_paused(postgres_cluster, move, passing, resting):
    cluster = postgres_cluster
    cluster.start(2)
    cluster.traps.lay("written", "hold", "hold")
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("written", 2)
    assert cluster.move(move, upload).status == passing
    cluster.traps.release("written")
    upload = cluster.wait(upload, resting)
    assert (upload.created, cluster.records()) == (20, ROWS[:20])
    if move == "cancel":
        assert counts(upload) == {"total": 40, "valid": 40, "created": 20, "skipped": 20}
        cluster.wait(cluster.move("undo", upload), "undone")
        assert cluster.records() == []
    else:
        cluster.assert_imported_once(cluster.move("resume", upload), ROWS)


def test_on_sqlite_one_chunk_runs_at_a_time_and_no_waiting_worker_loses_a_lease(sqlite_cluster):
    cluster, rows = sqlite_cluster, items(60)
    cluster.start(3, handler=True, nap=0.02, lease=5)
    upload = cluster.begin(rows)
    running = set()
    wait_until(
        lambda: running.add(len(cluster.chunks("id", "state = 'running'"))) or cluster.reload(upload).ended
    )
    assert max(running) == 1
    cluster.assert_imported_once(upload, rows)
    assert cluster.chunks("attempts, lost") == [(1, 0)] * 6


def test_a_small_upload_does_not_wait_behind_a_large_one(cluster):
    cluster.start(handler=True, nap=0.01, config={"IMPORTER_TURN_SECONDS": 0})
    small, large = cluster.stage(items(3, "small")), cluster.stage(items(3000))
    cluster.move("accept", large)
    wait_until(cluster.records)
    cluster.wait(cluster.move("accept", small), "processed")
    assert cluster.reload(large).status == "processing"
