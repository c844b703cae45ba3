"""Fetching, retiring and delivering, with several workers and through kills."""

import pytest

from importer import Feed, Missing
from importer.feeds import schedule
from tests.recovery.cluster import csv, items
from tests.support.feeds import drop
from tests.support.processes import wait_until

UPLOADS = "SELECT filename, status, retired FROM importer_uploads ORDER BY id"


def test_each_file_is_taken_and_each_record_retired_once_through_kills(cluster, tmp_path):
    drop(tmp_path / "inbox/1.csv", csv(items(60)))
    drop(tmp_path / "inbox/2.csv", csv(items(30)))
    feed = Feed("hr", tmp_path / "inbox", sync=True, accept="clean")
    retiring = Missing({"amount": -1}, max_share=0.5)
    points = [f"{when} {what}" for what in ("part", "take", "retire") for when in ("before", "after")]
    for point in points:
        cluster.traps.lay(point, "kill")
    cluster.start(3, lease=1, key=["code"], modes=["upsert"], missing=retiring, feeds=[feed])
    schedule.ask_for_a_run(cluster.services, feed)
    wait_until(
        lambda: cluster.sql(UPLOADS) == [("1.csv", "processed", 0), ("2.csv", "processed", 30)], timeout=120
    )
    assert cluster.records() == [(code, amount if amount < 30 else -1) for code, amount in items(60)]
    assert [len(cluster.traps.noted(f"sprung {point}")) for point in points] == [1] * len(points)


@pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)
def test_a_receiver_that_hangs_delays_no_import_and_a_killed_delivery_goes_again(cluster, webhook):
    webhook.gate.clear()
    cluster.start(1, lease=1, config={"IMPORTER_WEBHOOK_URL": webhook.url})
    upload = cluster.stage(items(20))
    wait_until(lambda: webhook.posts)
    cluster.assert_imported_once(cluster.move("accept", upload), items(20))
    assert cluster.sql("SELECT count(*) FROM importer_deliveries WHERE state = 'sent'") == [(0,)]

    cluster.kill_all()
    webhook.gate.set()
    cluster.sql("UPDATE importer_deliveries SET not_before = 0")  # as once its lease has ended
    cluster.add_workers()
    wait_until(lambda: cluster.sql("SELECT state FROM importer_deliveries") == [("sent",)] * 2)
    assert (webhook.events.count("upload.staged") > 1, "upload.processed" in webhook.events) == (True, True)
