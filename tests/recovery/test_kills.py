"""SIGKILL at the worst moments. The resource has no key, so only the checkpoint stops a double write."""

import pytest

from tests.recovery.cluster import csv, items
from tests.support.host import counts
from tests.support.processes import wait_until

ROWS = items(40)


@pytest.mark.parametrize(
    ("point", "attempts"), [("after claim", 5), ("before import", 5), ("after import", 4)]
)
def test_another_worker_resumes_after_a_kill(cluster, point, attempts):
    (first,) = cluster.start(lease=1)
    upload = cluster.stage(ROWS)
    cluster.traps.lay(point, "kill both", after=1)
    cluster.move("accept", upload)
    assert cluster.exit_code(first) == -9
    assert cluster.records() == ROWS[: 20 if point == "after import" else 10]

    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)
    assert sum(each for (each,) in cluster.chunks("attempts")) == attempts


@pytest.mark.parametrize("point", ["step", "written"])
def test_a_worker_that_is_killed_with_its_horse_is_not_waited_for_until_its_lease_ends(cluster, point):
    cluster.start(2, lease=600)
    upload = cluster.stage(ROWS)
    cluster.traps.lay(point, "kill both", after=1)
    cluster.assert_imported_once(cluster.move("accept", upload), ROWS)
    assert sum(lost for (lost,) in cluster.chunks("lost")) == 1
    assert "took back 1 chunk(s) from a dead or silent worker" in cluster.log()


def test_a_worker_whose_horse_is_killed_does_not_wait_for_the_lease(cluster):
    cluster.start(lease=600)
    cluster.traps.lay("before import", "kill", after=1)
    cluster.assert_imported_once(cluster.begin(ROWS), ROWS)
    assert cluster.chunks("lost") == [(0,), (1,), (0,), (0,)]
    assert "upload=1 lost its work-horse" in cluster.log()


def test_a_horse_whose_worker_is_killed_stops_after_its_chunk(cluster):
    (first,) = cluster.start()
    cluster.traps.lay("written", "hold", after=1)
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("written")
    first.kill()
    first.join()
    cluster.traps.release("written")
    wait_until(lambda: len(cluster.records()) >= 20)

    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)
    assert [name.endswith(f":{first.pid}") for (name,) in cluster.chunks("worker")] == [1, 1, 0, 0]


def test_a_kill_just_past_the_last_commit_still_finishes(cluster):
    (first,) = cluster.start()
    cluster.traps.lay("after import", "kill both", after=3)
    upload = cluster.begin(ROWS)
    assert cluster.exit_code(first) == -9
    assert (cluster.reload(upload).status, cluster.records()) == ("processing", ROWS)

    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)


def test_staging_resumes_after_kills_on_either_side_of_a_checkpoint(cluster):
    rows = items(11_000)
    (first,) = cluster.start(lease=1, chunk_size=5000, concurrency=1)
    cluster.traps.lay("before stage", "kill", after=1)
    cluster.traps.lay("after stage", "kill both", after=1)
    upload = cluster.host.receive(csv(rows))
    assert cluster.exit_code(first) == -9
    assert cluster.sql("SELECT max(last_row) FROM importer_blocks") == [(10_001,)]

    cluster.add_workers()
    upload = cluster.wait(upload, "staged")
    assert cluster.chunks("attempts", "kind = 'stage'") == [(3,)]
    cluster.assert_imported_once(cluster.move("accept", upload), rows)


def test_two_workers_validate_at_the_same_time(cluster):
    rows = items(16_000)
    cluster.start(2, chunk_size=5000)
    cluster.traps.lay("checking 2", "hold")
    cluster.traps.lay("checking 15002", "hold")
    upload = cluster.host.receive(csv(rows))
    assert cluster.traps.sprung("checking 2") != cluster.traps.sprung("checking 15002")

    cluster.traps.release("checking 15002")
    cluster.traps.release("checking 2")
    cluster.assert_imported_once(cluster.move("accept", cluster.wait(upload, "staged")), rows)


def test_shared_validation_goes_on_through_kills_on_either_side_of_a_commit(cluster):
    rows = items(16_000)
    cluster.start(3, lease=1, chunk_size=5000)
    cluster.traps.lay("checking 2", "kill both")
    cluster.traps.lay("before stage", "kill")
    cluster.traps.lay("after stage", "kill both")
    upload = cluster.stage([*rows, ("bad", "many")])
    assert (upload.tally.verdicts, upload.done) == ({"valid": 16_000, "invalid": 1}, 16_001)
    assert cluster.chunks("attempts", "kind = 'validate' AND first_row = 2")[0] > (1,)
    assert all(cluster.traps.noted(f"sprung {point} stage") for point in ("before", "after"))

    cluster.wait(cluster.move("accept", upload, allow_invalid=True), "processed")
    assert cluster.records() == rows


def test_a_step_that_always_kills_its_worker_fails_and_can_be_retried(sqlite_cluster):
    cluster = sqlite_cluster
    cluster.start()
    cluster.traps.lay("before stage", *["kill"] * 20)
    upload = cluster.wait(cluster.host.receive(csv(ROWS)), "failed")
    assert "stopped its worker several times" in upload.message
    assert len(cluster.traps.noted("sprung before stage")) == 5

    cluster.traps.clear("before stage")
    cluster.wait(cluster.move("retry", upload), "staged")
    cluster.assert_imported_once(cluster.move("accept", upload), ROWS)


def test_a_chunk_that_kills_its_worker_is_narrowed_to_the_row(cluster):
    cluster.start(handler=True, chunk_size=32)
    cluster.traps.lay("row c00017", *["kill"] * 50)
    upload = cluster.wait(cluster.begin(ROWS), "processed")
    assert cluster.records() == ROWS[:17] + ROWS[18:]
    assert counts(upload) == {"total": 40, "valid": 40, "created": 39, "failed": 1}
    (problem,) = cluster.host.rows(upload)[19].problems
    assert "stopped the worker" in problem.message

    cluster.traps.clear("row c00017")
    upload = cluster.wait(cluster.move("retry", upload), "processed")
    assert cluster.records() == ROWS
    assert counts(upload) == {"total": 40, "valid": 40, "created": 40}


def test_a_kill_during_a_long_statement_frees_the_chunk(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(lease=1)
    cluster.traps.lay("written", "long statement")
    upload = cluster.begin(ROWS)
    horse = cluster.traps.sprung("written")
    wait_until(lambda: cluster.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    cluster.kill(horse)
    cluster.assert_imported_once(upload, ROWS)


@pytest.mark.parametrize("point", ["before stage", "before import", "after import"])
def test_the_sweep_takes_up_a_run_command_that_died(cluster, tmp_path, point):
    cluster.start(0, lease=1, concurrency=1)
    (file := tmp_path / "items.csv").write_text(csv(ROWS))
    cluster.traps.lay(point, "kill", after=0 if point == "before stage" else 1)
    assert cluster.exit_code(cluster.command("run", "items", file)) == -9
    assert cluster.reload(1).working

    cluster.add_workers()
    if point == "before stage":  # nobody had accepted it yet
        cluster.move("accept", cluster.wait(1, "staged"))
    cluster.assert_imported_once(1, ROWS)


def test_undo_goes_on_through_kills(cluster):
    (first,) = cluster.start(lease=1)
    cluster.sql("INSERT INTO items (code, amount) VALUES ('before', 7)")
    upload = cluster.wait(cluster.begin(ROWS), "processed")
    cluster.traps.lay("before undo", "kill", after=1)
    cluster.traps.lay("after undo", "kill both", after=1)
    cluster.move("undo", upload)
    assert cluster.exit_code(first) == -9
    assert cluster.records() == [("before", 7), *ROWS[:-20]]

    cluster.add_workers()
    upload = cluster.wait(upload, "undone")
    assert cluster.records() == [("before", 7)]
    assert (upload.deleted, upload.restored, upload.kept, upload.created) == (40, 0, 0, 40)


@pytest.mark.parametrize(
    ("point", "calls"), [("before import", 4), ("after import", 4), ("announcing", 5), ("after announce", 4)]
)
def test_after_commit_runs_at_least_once_and_its_own_writes_once(cluster, point, calls):
    cluster.start(announce=True)
    cluster.traps.lay(point, "kill", after=1)
    cluster.assert_imported_once(cluster.begin(ROWS), ROWS)
    assert cluster.traps.noted(f"sprung {point}")
    codes, told = [code for code, _ in ROWS], cluster.traps.noted("announced")
    assert (len(told), {code for each in told for code in each}) == (calls, set(codes))
    assert cluster.sql("SELECT code FROM announced ORDER BY code") == [(code,) for code in codes]
