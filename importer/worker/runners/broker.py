"""Wake workers and event streams through Redis.

Losing Redis delays an import and loses nothing, so no call raises when Redis is unreachable.
"""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer

from importer.errors import SetupError
from importer.logs import log
from importer.settings import Settings
from importer.worker.change_events import Changes

Result = TypeVar("Result")

_SECONDS_BETWEEN_TRIES = 1.0


def connect(url: str) -> Redis:
    """Build a Redis client with short timeouts, or raise SetupError for a URL that could never work."""
    # One retry replaces a connection that a restart has closed. More would hold up a page.
    timeouts: dict[str, Any] = {
        "socket_connect_timeout": 1,
        "socket_timeout": 2,
        "retry": Retry(NoBackoff(), 1),
    }
    try:
        client = Redis.from_url(url, health_check_interval=15, **timeouts)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # opens nothing, but tries the URL's options
    except (TypeError, ValueError, RedisError) as error:
        # A port that is no number may be part of a password.
        cause = "Its port or an option's value is wrong" if isinstance(error, ValueError) else error
        raise SetupError(
            f"redis-py cannot use REDIS_URL: {cause}. Mend it, or set IMPORTER_REDIS_URL."
        ) from None
    return client


def run_job(upload_id: int) -> None:
    """Work on an upload. RQ calls this in a worker.

    A queued job names this function by its path. After a move such a job fails, and the sweep queues another.
    """
    Broker.job_handler(upload_id)


class Broker:
    """The RQ queue, the register of live workers, and the pub/sub channel of changes."""

    job_handler: ClassVar[Callable[[int], None]]  # a worker process sets it when it starts

    def __init__(self, url: str, settings: Settings) -> None:
        self._redis: Any = connect(url)
        self._queue = Queue(settings.queue, connection=self._redis, serializer=JSONSerializer)
        self._channel = f"importer:{settings.queue}:changes"
        self._workers_key = f"importer:{settings.queue}:workers"
        self._alive_seconds = 3 * settings.sweep_seconds + 5
        self._down_since: float | None = None
        self._may_use_pubsub = True

    def _try(self, call: Callable[[], Result]) -> Result | None:
        """Make a Redis call, or return None if Redis is down. An outage is logged once."""
        if self._down_since and time.monotonic() - self._down_since < _SECONDS_BETWEEN_TRIES:
            return None
        try:
            result = call()
        except RedisError as error:
            if not self._down_since:
                log.warning("Redis is not answering, so imports wait until it does: %s", error)
            self._down_since = time.monotonic()
            return None
        self._down_since = None
        return result

    def enqueue(self, upload_id: int, workers: int, *, at_front: bool = False) -> None:
        """Top the queue up to this many jobs for the upload. A surplus job finds no chunk, and ends."""

        def top_up() -> None:
            for _ in range(workers - self._queued_upload_ids().count(str(upload_id))):
                job_id = f"upload-{upload_id}-{uuid.uuid4().hex}"
                lifetimes = {"result_ttl": 0, "failure_ttl": 3600}
                self._queue.enqueue(
                    run_job, upload_id, job_id=job_id, job_timeout=-1, at_front=at_front, **lifetimes
                )

        self._try(top_up)

    def _queued_upload_ids(self) -> list[str]:
        return [job_id.removeprefix("upload-").partition("-")[0] for job_id in self._queue.get_job_ids()]

    def others_waiting(self, upload_id: int) -> bool:
        """Say whether the queue holds a job for any other upload."""
        return any(queued != str(upload_id) for queued in self._try(self._queued_upload_ids) or ())

    def depth(self) -> int | None:
        """Count the queued jobs, or return None if Redis is down."""
        return self._try(lambda: self._queue.count)

    def register_worker(self, worker: str) -> None:
        """Record that a worker is alive.

        RQ's own register is not used, because it keeps a killed worker for minutes, and forgets a live worker
        when Redis is flushed.
        """

        def sign() -> None:
            now = self._redis.time()[0]
            self._redis.zadd(self._workers_key, {worker: now})
            self._redis.zremrangebyscore(self._workers_key, 0, now - self._alive_seconds)

        self._try(sign)

    def unregister_worker(self, worker: str) -> None:
        self._try(lambda: self._redis.zrem(self._workers_key, worker))

    def workers(self) -> list[str] | None:
        """Return the names of the live workers, or None if Redis is down."""

        def alive() -> list[str]:
            since = self._redis.time()[0] - self._alive_seconds
            return sorted(
                name.decode() for name in self._redis.zrangebyscore(self._workers_key, since, "+inf")
            )

        return self._try(alive)

    @contextmanager
    def _tolerating_forbidden_pubsub(self) -> Iterator[None]:
        """Stop using pub/sub if an ACL forbids it. That is no outage: the queue works, and streams poll."""
        try:
            yield
        except NoPermissionError:
            self._may_use_pubsub = False
            log.warning(
                "This Redis user may not use pub/sub on %s, so progress shows up to a second late.",
                self._channel,
            )

    def publish(self, upload_id: int) -> None:
        """Tell every web process that an upload has changed."""

        def signal() -> None:
            with self._tolerating_forbidden_pubsub():
                self._redis.publish(self._channel, upload_id)

        if self._may_use_pubsub:
            self._try(signal)

    def listen(self, changes: Changes) -> None:
        """Pass published changes to this process's streams until `changes` is closed."""
        while self._may_use_pubsub and not changes.closed:
            try:
                with self._tolerating_forbidden_pubsub(), self._redis.pubsub() as subscription:
                    subscription.subscribe(self._channel)
                    while not changes.closed:
                        if message := subscription.get_message(timeout=1):
                            # On subscribing, streams catch up on whatever they have missed.
                            changes.live = True
                            changes.wake_streams(
                                int(message["data"]) if message["type"] == "message" else None
                            )
            except RedisError:
                changes.live = False
                changes.wake_streams()
                time.sleep(_SECONDS_BETWEEN_TRIES)
