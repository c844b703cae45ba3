"""All or nothing, with real workers."""

from tests.recovery.cluster import items
from tests.support.host import counts

ROWS = items(40)


def test_a_kill_leaves_the_table_untouched_and_the_import_starts_again(cluster):
    (first,) = cluster.start(lease=1, atomic=True)
    cluster.traps.lay("written", "kill both", after=2)
    upload = cluster.begin(ROWS)
    assert cluster.exit_code(first) == -9
    assert cluster.records() == []
    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)


def test_on_postgresql_progress_shows_and_cancel_takes_all_back(postgres_cluster):
    cluster = postgres_cluster
    cluster.start(atomic=True, announce=True)
    cluster.traps.lay("written", "hold", after=2)
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("written")
    assert (cluster.reload(upload).done, cluster.records()) == (20, [])
    cluster.move("cancel", upload)
    cluster.traps.release("written")
    assert counts(cluster.wait(upload, "cancelled")) == {"total": 40, "valid": 40, "skipped": 40}
    assert cluster.records() == cluster.traps.noted("announced") == []


def test_a_failure_names_its_row_and_can_be_retried(cluster):
    cluster.start(atomic=True, unique=True, announce=True)
    staged = cluster.stage(ROWS)
    cluster.sql("INSERT INTO items (code, amount) VALUES ('c00025', 0)")  # too late for Review to see
    upload = cluster.wait(cluster.move("accept", staged), "failed")
    assert "row 27 failed" in upload.message
    assert counts(upload) == {"total": 40, "valid": 40, "failed": 1, "skipped": 39}
    assert (cluster.records(), cluster.traps.noted("announced")) == ([("c00025", 0)], [])
    cluster.sql("DELETE FROM items")
    cluster.assert_imported_once(cluster.move("retry", upload), ROWS)
    assert sum(map(len, cluster.traps.noted("announced"))) == 40
