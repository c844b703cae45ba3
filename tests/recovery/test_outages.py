"""Jobs, Redis and the database go missing, and workers are told to stop."""

import os
import signal

import redis
from rq import Queue
from rq.serializers import JSONSerializer

from tests.recovery.cluster import csv, items
from tests.support.processes import wait_until

ROWS = items(40)


def held_at_second_chunk(cluster):
    cluster.traps.lay("written", "hold", after=1)
    upload = cluster.begin(ROWS)
    return upload, cluster.traps.sprung("written")


def accepted_with_no_worker(cluster):
    cluster.start(0)
    return cluster.move("accept", cluster.host.stage(csv(ROWS)))


def test_a_job_delivered_many_times_imports_once(cluster):
    upload = accepted_with_no_worker(cluster)
    cluster.jobs.broker.enqueue(upload.id, 6)
    assert cluster.jobs.state().queued == 6
    cluster.add_workers(3)
    cluster.assert_imported_once(upload, ROWS)
    cluster.jobs.broker.enqueue(upload.id, 2)
    wait_until(lambda: not cluster.jobs.state().queued)
    cluster.assert_imported_once(upload, ROWS)


def test_a_lost_job_is_queued_again(cluster):
    upload = accepted_with_no_worker(cluster)
    with redis.Redis.from_url(cluster.redis.url) as connection:
        connection.flushall()
    assert cluster.jobs.state().queued == 0
    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)


def test_a_job_that_names_a_function_which_has_moved_is_queued_again(sqlite_cluster):
    cluster = sqlite_cluster
    upload = accepted_with_no_worker(cluster)
    with redis.Redis.from_url(cluster.redis.url) as connection:
        connection.flushall()
        queue = Queue(cluster.services.settings.queue, connection=connection, serializer=JSONSerializer)
        job = queue.enqueue(
            "importer.worker.runners.rq_worker.work_on", upload.id, job_id=f"upload-{upload.id}-old"
        )
        (worker,) = cluster.add_workers()
        cluster.assert_imported_once(upload, ROWS)
        assert job.get_status() == "failed"
    assert worker.is_alive()


def test_work_accepted_while_redis_is_down_resumes_when_it_returns_empty(cluster):
    (worker,) = cluster.start()
    upload = cluster.stage(ROWS)
    cluster.redis.stop()
    assert cluster.move("accept", upload).working
    assert not cluster.jobs.state().reachable
    wait_until(lambda: "Redis is not answering" in cluster.log())
    cluster.redis.start()
    cluster.assert_imported_once(upload, ROWS)
    assert wait_until(lambda: cluster.jobs.state().workers)[0].endswith(f":{worker.pid}")


def test_redis_restarts_empty_in_the_middle(cluster):
    cluster.start()
    upload, _ = held_at_second_chunk(cluster)
    cluster.redis.stop()
    cluster.redis.start()
    cluster.traps.release("written")
    cluster.assert_imported_once(upload, ROWS)


def test_the_database_restarts_in_the_middle_and_no_row_is_blamed(postgres_cluster, postgres):
    cluster = postgres_cluster
    cluster.start(handler=True, max_attempts=1)
    cluster.traps.lay("row c00015", "hold")
    upload = cluster.begin(ROWS)
    cluster.traps.sprung("row c00015")
    cluster.host.db.engine.dispose()
    postgres.stop()
    cluster.traps.release("row c00015")
    wait_until(lambda: "lost its connection" in cluster.log())
    postgres.start()
    cluster.assert_imported_once(upload, ROWS)


def test_on_sigterm_a_worker_ends_its_chunk_and_another_carries_on(cluster):
    (first,) = cluster.start(lease=600)
    upload, horse = held_at_second_chunk(cluster)
    first.terminate()
    os.kill(horse, signal.SIGTERM)  # as the worker is about to, so that the release cannot outrun it
    cluster.traps.release("written")
    assert cluster.exit_code(first) == 0
    assert cluster.records() == ROWS[:20]
    assert cluster.jobs.state().workers == []
    cluster.add_workers()
    cluster.assert_imported_once(upload, ROWS)
    assert cluster.chunks("attempts") == [(1,)] * 4


def test_an_idle_worker_stops_on_sigterm_even_without_redis(sqlite_cluster):
    (worker,) = sqlite_cluster.start()
    sqlite_cluster.redis.stop()
    wait_until(lambda: "Redis is not answering" in sqlite_cluster.log())
    worker.terminate()
    assert sqlite_cluster.exit_code(worker) == 0
    assert "Traceback" not in sqlite_cluster.log()
