"""Write the installation's metrics in Prometheus's text format.

Every figure is read from the database or Redis when it is asked for, so every web process gives the same
answer. Labels hold only Importer's own words and the declared names of feeds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from importer.feeds import queries as feed_queries
from importer.monitoring import queries
from importer.notifications.queries import FAILED, MAIL, WAITING, WEBHOOK
from importer.services import Services
from importer.uploads.lifecycle import STATUSES
from importer.uploads.upload import ROW_OUTCOMES
from importer.worker.runners.dispatch import JobsState

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def metrics_text(services: Services, jobs: JobsState) -> bytes:
    registry = CollectorRegistry()  # not the global one, which is the host's
    registry.register(_Installation(services, jobs))
    return generate_latest(registry)


@dataclass(eq=False)
class _Installation(Collector):
    """Collects the metrics. A series is there even when it is zero, so that alerts can rely on it."""

    services: Services
    jobs: JobsState

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._uploads()
        yield from self._workers()
        yield from self._feeds()
        undelivered = queries.undelivered_notifications(self.services.connection)
        yield _gauge(
            "undelivered_notifications",
            "Webhooks and mails that wait to be sent, or have been given up.",
            ["kind", "state"],
            {
                (kind, state): undelivered[kind, state]
                for kind in (WEBHOOK, MAIL)
                for state in (WAITING, FAILED)
            },
        )

    def _uploads(self) -> Iterator[GaugeMetricFamily]:
        uploads = queries.uploads_by_status(self.services.connection)
        yield _gauge(
            "uploads", "Uploads, by status.", ["status"], {(name,): uploads[name] for name in STATUSES}
        )
        rows = queries.rows_by_outcome(self.services.connection)
        # No counter, because a retry takes rows out of "failed".
        yield _gauge(
            "rows",
            "The rows of all uploads, by outcome.",
            ["outcome"],
            {(name,): rows[name] for name in ROW_OUTCOMES},
        )

    def _workers(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily(
            "importer_oldest_waiting_chunk_age_seconds",
            "How long the oldest waiting chunk has waited without its upload advancing.",
            queries.longest_wait(self.services.connection),
        )
        if self.jobs.runner != "host":  # the workers of a host's own queue cannot be seen
            yield GaugeMetricFamily(
                "importer_live_workers", "Workers that are alive.", len(self.jobs.workers)
            )
        if self.jobs.runner == "rq":
            yield GaugeMetricFamily("importer_redis_up", "1 if Redis answers.", self.jobs.reachable)

    def _feeds(self) -> Iterator[GaugeMetricFamily]:
        names, connection = list(self.services.feeds), self.services.connection
        imported = queries.last_feed_imports(connection)
        yield _gauge(
            "feed_last_success_timestamp_seconds",
            "When the feed's latest successful import began, or 0 if it has had none.",
            ["feed"],
            {(name,): _timestamp(imported.get(name)) for name in names},
        )
        states = feed_queries.states(connection, names).values()
        unreadable = {state.name for state in states if state.error_kind == feed_queries.UNREADABLE}
        yield _gauge(
            "feed_unreadable",
            "1 if the feed's latest poll could not read its source.",
            ["feed"],
            {(name,): name in unreadable for name in names},
        )


def _gauge(name: str, about: str, labels: Sequence[str], values: Mapping[Any, float]) -> GaugeMetricFamily:
    """Build a gauge from a value for each tuple of label values."""
    gauge = GaugeMetricFamily(f"importer_{name}", about, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, value)
    return gauge


def _timestamp(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0
