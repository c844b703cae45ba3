"""Validation that is spread over several workers gives what one worker gives."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import pytest

from importer import Integer, Resource
from importer.errors import Conflict
from importer.pipeline import stage, validate_chunk
from importer.pipeline.stage import _Staging
from importer.uploads import actions
from importer.uploads.context import UploadContext
from importer.worker import loop
from importer.worker.session import Caller, WorkerSession, Yielded
from tests.support.host import counts
from tests.support.many_workers import Crew, stage_on_many_workers
from tests.support.real_tables import ITEMS, mount, only_on

STOCK = (
    "CREATE TABLE items (id $id, sku VARCHAR(9) NOT NULL UNIQUE, name VARCHAR(9) UNIQUE, "
    "stock INTEGER, due DATE)"
)
FILE = "sku,stock\n" + "".join(f"K{number},{number}\n" for number in range(20))
# Only rows 2 and 41 share a key, and they are many blocks apart.
REPEATS = "sku,stock\n" + "".join(f"K{number % 39},{number}\n" for number in range(40))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("importer.uploads.context.BATCH_ROWS", 2)


def validate_chunks(host):
    return host.sql("SELECT state FROM importer_chunks WHERE kind = 'validate' ORDER BY id")


def as_reviewed(host, upload):
    """Without the sample of the columns, whose size follows the batch's."""
    return host.rows(upload), replace(upload.tally, columns={}, sampled=0), upload.mapping, upload.notices


@pytest.mark.parametrize("seed", range(3))
def test_the_verdicts_are_those_of_one_worker(host, seed):
    """Only the last date shows that days come first, so every batch is validated twice."""
    mount(host, STOCK, fields=["sku", "name", "stock", "due"]).run(
        "sku,name,stock\nK1,N1,1\nK2,N2,2\nK3,N3,3\n"
    )
    chance = random.Random(seed)
    lines = [
        f"K{chance.randrange(18)},N{chance.randrange(40)},{chance.choice([1, 2, 3, 'many'])},1/2/2020\n"
        for _ in range(21)
    ]
    file = "sku,name,stock,due\n" + "".join(lines) + "K30,,1,25/2/2020\nTotal,,40,\n"
    alone = host.stage(file, mode="upsert")
    assert not validate_chunks(host)
    assert {"valid", "invalid", "duplicate"} == alone.tally.verdicts.keys()

    shared = stage_on_many_workers(host, file, chance, mode="upsert")
    assert len(validate_chunks(host)) > 4
    assert as_reviewed(host, shared) == as_reviewed(host, alone)
    assert shared.done == shared.goal == len(lines) + 2


def test_a_change_of_mode_is_validated_on_every_worker_and_keeps_the_edits(host, small_batches):
    mount(host, ITEMS).run("sku,stock\nK0,0\nK1,9\n")
    upload = host.stage(FILE)
    host.review(upload).edit_cell(6, 1, "many")
    before = len(validate_chunks(host))
    host.review(upload).choose(mode="upsert")
    upload = Crew(host, upload, random.Random(0)).finish(batch_rows=2)
    assert len(validate_chunks(host)) > before
    buckets = {name: count for name, (count, *_) in upload.tally.buckets.items()}
    assert buckets == {"unchanged": 1, "update": 1, "invalid": 1, "create": 17}


def test_a_concurrency_of_one_keeps_validation_on_one_worker(host, small_batches):
    assert mount(host, ITEMS, concurrency=1).stage(REPEATS).total == 40
    assert not validate_chunks(host)


def test_a_check_that_fails_in_a_helper_fails_the_upload_until_it_is_retried(host, small_batches):
    broken = {"K0"}

    def check(rows, context):
        if broken.intersection(row["sku"] for row in rows):
            raise RuntimeError("The price list is down.")

    upload = mount(host, ITEMS, check=check).stage(FILE)
    assert (upload.status, validate_chunks(host)) == ("failed", [("failed",), ("waiting",)])
    broken.clear()
    assert counts(host.accept(host.retry(upload))) == {"total": 20, "valid": 20, "created": 20}


def claim_next(host, upload, stopping=lambda: False):
    worker = WorkerSession(UploadContext(host.services, upload), Caller("test", stopping))
    host.callback(worker.heartbeat.stop)
    return worker, loop.claim_next_chunk(worker)


def helper_holding_a_chunk(host, upload):
    """The `stage` chunk has handed over its first batch, and has then been told to stop."""
    loop.run_step(*claim_next(host, upload, stopping=lambda: True))
    worker, claim = claim_next(host, upload)
    assert claim.kind == "validate"
    return worker, claim


def test_a_helper_saves_nothing_once_the_upload_is_discarded(host, small_batches):
    upload = mount(host, ITEMS).receive(FILE)
    helper = helper_holding_a_chunk(host, upload)
    actions.cancel(host.services, upload, upload.actor)
    loop.run_step(*helper)
    assert host.sql("SELECT plans FROM importer_blocks") == [("??",)]
    assert loop.work(host.services, upload.id, Caller("test")) is False
    assert validate_chunks(host) == [("dropped",)]


@only_on("postgresql", "mysql")
@pytest.mark.parametrize(
    ("helper", "last_chunk"),
    [("absent", "dropped"), ("quick", "done"), ("frozen", "dropped"), ("committing", "done")],
)
def test_repeats_are_found_whatever_becomes_of_the_rows_offered_to_a_helper(
    host, small_batches, monkeypatch, helper, last_chunk
):
    upload = mount(host, ITEMS).receive(REPEATS)
    loosen_rows, save_progress, frozen = stage.loosen_rows, validate_chunk.save_progress, []
    has_loosened = threading.Event()

    def work_as_helper():
        with host.services.own_session():
            worker, claim = claim_next(host, upload)
            assert claim.task["loosen"] == [41]
            frozen.append((worker, claim)) if helper == "frozen" else loop.run_step(worker, claim)

    def linger(*arguments):
        has_loosened.set()
        time.sleep(0.3)
        save_progress(*arguments)

    def let_the_helper_go_first(*arguments):
        monkeypatch.setattr(stage, "loosen_rows", loosen_rows)
        if helper == "committing":
            monkeypatch.setattr(validate_chunk, "save_progress", linger)
            pool.submit(work_as_helper)
            assert has_loosened.wait(30)
        elif helper != "absent":
            pool.submit(work_as_helper).result()
        loosen_rows(*arguments)

    monkeypatch.setattr(stage, "loosen_rows", let_the_helper_go_first)
    with ThreadPoolExecutor(1) as pool:
        upload = host.work(upload)
    for worker, claim in frozen:
        loop.run_step(worker, claim)
    assert validate_chunks(host)[-1] == (last_chunk,)
    assert host.sql("SELECT number, repeats FROM importer_rows ORDER BY 1") == [(2, None), (41, 2)]
    assert (upload.status, upload.tally.verdicts) == ("staged", {"valid": 39, "duplicate": 1})


@pytest.fixture
def failing_helper(host, small_batches):
    """Give a function that makes a helper fail the upload, which a retry then validates."""
    broken = []

    def check(rows, context):
        if broken:
            raise RuntimeError(broken.pop())

    def fail(upload):
        broken.append("The price list is down.")
        loop.run_step(*claim_next(host, upload))
        assert host.services.load_upload(upload.id).status == "failed"

    mount(host, STOCK, fields=["sku", "stock", "due"], check=check)
    return fail


def test_a_question_that_comes_just_after_a_helper_has_failed_is_asked_after_the_retry(host, failing_helper):
    upload = host.receive("sku,due\nA,1/2/2020\nB,1/2/2020\nC,1/2/2020\n")
    ask = _Staging.ask
    with patch.object(_Staging, "ask", lambda *arguments: (failing_helper(upload), ask(*arguments))):
        assert host.work(upload).status == "failed"
    actions.retry(host.services, upload, upload.actor)
    loop.work(host.services, upload.id, Caller("test"))
    assert host.services.load_upload(upload.id).status == "mapping"


def test_a_failed_batch_that_is_retried_at_once_is_still_waited_for(host, failing_helper):
    upload = host.receive("sku,stock\nA,many\n" + "".join(f"K{number},1\n" for number in range(50)))
    wait = _Staging._wait_for_helpers

    def wait_between_a_failure_and_its_retry(staging):
        patching.stop()
        loop.run_step(*claim_next(host, upload))
        failing_helper(upload)
        with pytest.raises(Yielded):
            wait(staging)
        actions.retry(host.services, upload, upload.actor)
        wait(staging)

    (patching := patch.object(_Staging, "_wait_for_helpers", wait_between_a_failure_and_its_retry)).start()
    assert host.work(upload).tally.verdicts == {"valid": 50, "invalid": 1}


def test_rows_that_no_helper_reached_before_a_question_are_validated_after_it(host, small_batches):
    mount(host, STOCK, fields=["sku", "due"])
    upload = host.stage("sku,due\nA,never\n" + "".join(f"K{number},1/2/2020\n" for number in range(7)))
    assert (upload.status, validate_chunks(host)) == ("mapping", [("dropped",), ("dropped",)])
    upload = host.confirm(upload, date_order="dmy")
    assert upload.tally.verdicts == {"valid": 7, "invalid": 1}


def test_rows_that_a_helper_with_other_rules_validated_are_validated_again(sqlite_host, small_batches):
    host = mount(sqlite_host, ITEMS)
    upload = host.receive("sku,stock\n" + "".join(f"K{number},{number}\n" for number in range(50)))
    worker, claim = helper_holding_a_chunk(host, upload)
    with type(host)(str(host.db.engine.url)) as deployed:
        table = host.services.resources["items"].table
        deployed.mount(
            Resource("items", table=table, key=["sku"], fields=["sku", "name", Integer("stock", minimum=5)])
        )
        other = WorkerSession(UploadContext(deployed.services, worker.ctx.upload), worker.caller)
        host.callback(other.heartbeat.stop)
        loop.run_step(other, claim)
    upload = host.work(upload)
    assert upload.counts["invalid"] == 2
    with pytest.raises(Conflict, match="has changed since it was checked"):
        host.accept(upload)
    assert host.accept(host.work(upload)).created == 50
