"""However chunks and workers fall, each order is made once, and with all its lines."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from importer.uploads import actions
from importer.uploads.context import UploadContext
from importer.worker.planning import advance
from importer.worker.runners.inline import work_until_idle
from tests.support.host import ANA
from tests.support.orders import HEADER, JOINED, LINES, ORDERS, mount_orders, outcomes
from tests.support.real_tables import refuse_at_import

ROWS = [(f"N{order:02}", "North", sku, 1) for order in range(30) for sku in "ABC"]


def shuffled(seed):
    return HEADER + "".join(
        ",".join(map(str, row)) + "\n" for row in random.Random(seed).sample(ROWS, len(ROWS))
    )


@pytest.mark.slow
def test_two_uploads_of_the_same_orders_on_four_workers_and_no_unique_index(host):
    mount_orders(
        host, ORDERS.replace(" UNIQUE", ""), LINES.replace("UNIQUE (order_id, sku), ", ""), chunk_size=7
    )
    uploads = [host.stage(shuffled(seed)) for seed in (1, 2)]
    for upload in uploads:
        actions.accept(host.services, upload, ANA)
    host.db.session.rollback()

    def work(upload):
        with host.app.app_context():
            work_until_idle(host.services, upload.id)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, uploads * 2))
    assert host.sql(JOINED) == ROWS
    assert host.sql("SELECT count(*) FROM orders") == [(30,)]
    ended = [host.services.load_upload(each.id) for each in uploads]
    assert [
        sum(getattr(each, name) for each in ended) for name in ("created", "skipped", "parents_created")
    ] == [90, 90, 30]


def test_a_chunk_that_lost_its_workers_is_split_between_orders(host):
    upload = mount_orders(host, chunk_size=50).stage(shuffled(3))
    actions.accept(host.services, upload, ANA)
    with host.services.write_transaction():
        advance(UploadContext(host.services, host.services.load_upload(upload.id)))
    host.sql("UPDATE importer_chunks SET lost = 2 WHERE kind = 'import'")
    upload = host.work(upload)
    assert host.sql("SELECT count(*) FROM importer_chunks WHERE state = 'split'") == [(2,)]
    assert (host.sql(JOINED), upload.parents_created, set(outcomes(host, upload))) == (ROWS, 30, {"created"})


def test_a_chunk_that_stops_short_over_refusals_ends_between_orders(host, monkeypatch):
    monkeypatch.setattr("importer.pipeline.apply.ISOLATING_SECONDS", -1)
    refuse_at_import(mount_orders(host, chunk_size=50), "NEW.quantity = 13", "order_lines")
    upload = host.run(shuffled(4).replace("N07,North,B,1", "N07,North,B,13"))
    assert (host.sql(JOINED), upload.failed) == ([row for row in ROWS if row[0] != "N07"], 3)
    assert outcomes(host, upload).count("created") == len(host.rows(upload, "outcome:created")) == 87
