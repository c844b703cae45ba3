"""`/metrics` agrees with the summaries, is the same in every process, and is for operators only."""

import re
import time
from collections import Counter
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from importer import Actor, Bundle, Resource, Text
from importer.monitoring import queries
from importer.uploads import actions
from importer.uploads.upload import OUTCOMES
from importer.worker.runners.inline import work_until_idle
from tests.support.feeds import drop, run_feed, skus, with_feed
from tests.support.host import Host, current_actor
from tests.support.processes import free_port
from tests.support.real_tables import ITEMS, mount, refuse_at_import
from tests.support.workbooks import workbook

OPERATOR = Actor("olu", "Olu", sees_all=True)
WAIT = "importer_oldest_waiting_chunk_age_seconds"


def scrape(host):
    """Each sample's value, by its name followed by its labels' values."""
    response = host.client(OPERATOR).get("/imports/metrics")
    assert (response.status_code, response.mimetype) == (200, "text/plain")
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def test_uploads_and_rows_add_up_to_the_summaries_in_every_process(host, database_url, monkeypatch):
    monkeypatch.setattr(queries, "_RANGE", 2)
    refuse_at_import(mount(host, ITEMS), "NEW.stock = 13")
    nothing_yet = scrape(host)
    assert nothing_yet["importer_uploads failed"] == nothing_yet["importer_rows created"] == 0
    uploads = [
        host.run("sku,stock\nA,1\nA,2\nB,x\nC,13\nD,4\n"),
        host.run("sku,stock\nA,1\nD,5\n", mode="upsert"),
        host.stage("sku,stock\nE,1\nF,x\n"),
    ]

    def rows_in_summaries():
        summaries = [Counter(host.importer.summary(upload.id)["counts"]) for upload in uploads]
        return [sum(counts[outcome] for counts in summaries) for outcome in OUTCOMES]

    def rows_in(samples):
        return [samples[f"importer_rows {outcome}"] for outcome in OUTCOMES]

    before = scrape(host)
    assert (before["importer_uploads processed"], before["importer_uploads staged"]) == (2, 1)
    assert rows_in(before) == rows_in_summaries() == [2, 1, 1, 1, 2]
    actions.cancel(host.services, uploads[2], uploads[2].actor)
    after = scrape(host)
    assert rows_in(after) == rows_in_summaries() == [2, 1, 1, 2, 3]
    assert after.keys() == nothing_yet.keys()  # so no label holds a user's text
    with Host(database_url) as other:
        other.mount(Resource("items", table="items", fields=["sku"]))
        assert scrape(other) == after


def test_only_work_that_a_worker_could_do_counts_as_waiting(host):
    mount(host, ITEMS, chunk_size=1)

    def minutes_waited_an_hour_on():
        host.sql("UPDATE importer_uploads SET moved_at = '2020-01-01 00:00:00'")
        host.sql("UPDATE importer_chunks SET not_before = :then", then=time.time() - 3600)
        return round(scrape(host)[WAIT] / 60)

    upload = host.receive(skus("ABC"))
    assert scrape(host)[WAIT] < 60
    assert minutes_waited_an_hour_on() == 60
    host.work(upload)
    assert minutes_waited_an_hour_on() == 0  # it waits for a person
    actions.accept(host.services, upload, upload.actor)
    assert minutes_waited_an_hour_on() > 60  # it has no chunks until a worker plans them
    work_until_idle(
        host.services, upload.id, stopping=lambda: host.services.load_upload(upload.id).created > 0
    )
    assert minutes_waited_an_hour_on() == 60
    running = "UPDATE importer_chunks SET state = 'running', token = '1-a', lease_until = :until"
    host.sql(running, until=time.time() + 600)
    assert minutes_waited_an_hour_on() == 0
    host.sql(running, until=time.time() - 1200)
    assert minutes_waited_an_hour_on() == 20  # since its worker went silent
    host.sql("UPDATE importer_uploads SET status = 'paused'")
    assert minutes_waited_an_hour_on() == 0


def test_a_bundle_counts_once_and_its_parts_wait_as_one(sqlite_host):
    host = sqlite_host
    parts = [Resource(name, handler=lambda *_: None, fields=[Text("a")], chunk_size=1) for name in "xy"]
    host.mount(Bundle("both", parts={"X": "x", "Y": "y"}), *parts)
    bundle = host.stage(workbook(X=[["a"], [1], [2]], Y=[["a"], [3]]), resource="both")
    actions.accept(host.services, bundle, bundle.actor)
    work_until_idle(
        host.services, bundle.id, stopping=lambda: host.services.load_upload(bundle.id).created > 0
    )
    host.sql("UPDATE importer_uploads SET moved_at = '2020-01-01 00:00:00' WHERE resource = 'y'")
    assert scrape(host)[WAIT] < 60  # the first part has just advanced
    actions.pause(host.services, host.services.load_upload(bundle.id), bundle.actor)
    assert host.work(bundle).status == "paused"
    samples = scrape(host)
    assert (samples[WAIT], samples["importer_uploads paused"]) == (0, 1)
    assert samples["importer_rows created"] == host.importer.summary(bundle.id)["counts"]["created"] > 0


def test_feeds_and_notifications(database_url, tmp_path):
    nobody_listens = {
        "IMPORTER_WEBHOOK_URL": f"http://127.0.0.1:{free_port()}/",
        "IMPORTER_WEBHOOK_SECRET": "whsec_" + "a" * 32,
    }
    with Host(database_url, **nobody_listens) as host:
        with_feed(host, tmp_path / "inbox", accept="valid")
        success = "importer_feed_last_success_timestamp_seconds hr"
        run_feed(host, exit_code=1)
        samples = scrape(host)
        assert (samples[success], samples["importer_feed_unreadable hr"]) == (0, 1)
        assert samples["importer_undelivered_notifications webhook waiting"] == 1
        drop(tmp_path / "inbox" / "1.csv", skus("AB"))
        run_feed(host)
        host.sql("UPDATE importer_deliveries SET state = 'failed' WHERE id = 1")
        samples = scrape(host)
        assert abs(samples[success] - time.time()) < 600
        assert samples["importer_feed_unreadable hr"] == 0
        assert samples["importer_undelivered_notifications webhook failed"] == 1
        drop(tmp_path / "inbox" / "2.csv", "sku,stock\nC,x\n")
        run_feed(host)
        assert scrape(host)[success] == samples[success]


def test_workers_and_redis_and_the_manuals_alerts(sqlite_url, redis_server, tmp_path):
    with Host(sqlite_url, REDIS_URL=redis_server.url) as host:
        with_feed(host, tmp_path)
        for name in ("one", "two"):
            host.app.extensions["importer"].jobs.broker.register_worker(name)
        samples = scrape(host)
        assert (samples["importer_live_workers"], samples["importer_redis_up"]) == (2, 1)
        manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
        assert set(re.findall(r"\bimporter_\w+", manual)) == {name.split()[0] for name in samples}
        redis_server.stop()
        samples = scrape(host)
        assert (samples["importer_live_workers"], samples["importer_redis_up"]) == (0, 0)


def test_only_an_actor_who_sees_all_and_has_no_tenant_may_read_them(sqlite_host):
    sqlite_host.mount(current_actor=current_actor, dispatch=print)
    actors = [
        None,
        Actor("ana", "Ana"),
        Actor("bo", "Bo", "east", sees_all=True),
        Actor("cy", "Cy", 0, sees_all=True),
    ]
    assert [sqlite_host.client(actor).get("/imports/metrics").status_code for actor in actors] == [
        401,
        403,
        403,
        403,
    ]
    assert "importer_live_workers" not in scrape(sqlite_host)  # those of a host's own queue cannot be seen
