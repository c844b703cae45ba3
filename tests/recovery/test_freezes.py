"""Workers that are not dead, only stopped, and that come back after others have taken their place."""

import time

from importer.worker.chunks import QUIET_SECONDS
from tests.recovery.cluster import csv, items
from tests.recovery.traps import HOG_SECONDS
from tests.support.processes import wait_until

ROWS = items(40)


def test_a_worker_frozen_past_its_lease_can_commit_nothing(cluster):
    cluster.start(2, lease=1)
    upload = cluster.stage(ROWS)
    cluster.traps.lay("step", "freeze", after=1)
    cluster.move("accept", upload)
    frozen = cluster.traps.sprung("step")
    cluster.assert_imported_once(upload, ROWS)
    cluster.thaw(frozen)
    cluster.assert_imported_once(upload, ROWS)
    assert sum(lost for (lost,) in cluster.chunks("lost")) >= 1


def test_a_replaced_stager_can_store_nothing(cluster):
    cluster.start(2, lease=1)
    cluster.traps.lay("step", "freeze")
    upload = cluster.host.receive(csv(ROWS))
    frozen = cluster.traps.sprung("step")
    staged = cluster.wait(upload, "staged")
    cluster.thaw(frozen)
    assert cluster.reload(upload) == staged
    cluster.assert_imported_once(cluster.move("accept", upload), ROWS)


def test_a_worker_frozen_inside_its_transaction_blocks_no_other_and_is_cut_off(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(2, lease=1, config={"IMPORTER_IDLE_TRANSACTION_SECONDS": 3})
    cluster.traps.lay("written", "freeze")
    upload = cluster.begin(ROWS)
    frozen = cluster.traps.sprung("written")
    cluster.assert_imported_once(upload, ROWS)
    cluster.thaw(frozen)
    cluster.assert_imported_once(upload, ROWS)


def test_a_slow_worker_keeps_its_chunk_past_the_lease(cluster):
    cluster.start(2, lease=1)
    cluster.traps.lay("written", "hold")
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("written")
    wait_until(lambda: cluster.chunks("id", f"state = 'running' AND lease_until + 1.5 < {time.time()}"))
    cluster.traps.release("written")
    cluster.assert_imported_once(upload, ROWS)
    assert cluster.chunks("attempts") == [(1,)] * 4


def test_a_worker_too_busy_to_renew_its_lease_is_not_taken_for_dead(cluster):
    assert HOG_SECONDS >= 2 * QUIET_SECONDS
    cluster.start(2, lease=600)
    cluster.traps.lay("step", "hog")
    upload = cluster.stage(ROWS)
    cluster.assert_imported_once(cluster.move("accept", upload), ROWS)
    assert cluster.traps.noted("sprung step")
    assert cluster.chunks("attempts", "kind = 'stage'") == [(1,)]


def test_a_worker_that_loses_only_its_presence_keeps_its_chunk(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(2, lease=600)
    cluster.traps.lay("step", "hold")
    upload = cluster.host.receive(csv(ROWS))
    cluster.traps.sprung("step")
    here = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    present = f"FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND {here}"
    ((cut, _),) = cluster.sql(f"SELECT pid, pg_terminate_backend(pid) {present}")
    wait_until(lambda: cluster.sql(f"SELECT 1 {present} AND pid <> {cut}"), "its presence to be back")
    cluster.traps.release("step")
    cluster.wait(upload, "staged")
    assert cluster.chunks("attempts", "kind = 'stage'") == [(1,)]


def test_a_commit_whose_acknowledgement_is_lost_is_not_replayed(postgres_cluster):
    cluster = postgres_cluster
    cluster.start()
    cluster.traps.lay("after import", "lose the acknowledgement", after=1)
    cluster.assert_imported_once(cluster.begin(ROWS), ROWS)
    assert cluster.traps.noted("sprung after import")
    assert cluster.chunks("attempts") == [(1,)] * 4
