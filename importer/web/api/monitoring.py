"""Serve `/health` and `/metrics`, for a load balancer or a monitor."""

from typing import Any

from flask import Response
from sqlalchemy.exc import SQLAlchemyError

from importer.db import migrate
from importer.errors import Forbidden, SetupError
from importer.i18n.messages import Message
from importer.mount import mount
from importer.web.access import actor
from importer.web.api.route import Answer, Route, json_answer
from importer.web.api.schemas import reference
from importer.web.permissions import needs


@needs()
def health() -> tuple[dict[str, Any], int]:
    """Report on the database, Redis and the workers.

    This needs no sign-in, so it reveals nothing about uploads. Only a database fault gives a 503. Without
    Redis or a worker, the pages still work and imports wait.
    """
    try:
        database = "ok" if migrate.is_upgraded(mount().services.connection) else "not upgraded"
    except SQLAlchemyError:
        database = "down"
    except SetupError:
        database = "too old"
    jobs = mount().jobs.state()
    redis = "unused"
    if jobs.runner == "rq":
        redis = "ok" if jobs.reachable else "down"
    status = "down"
    if database == "ok":
        status = "ok" if jobs.workers or jobs.runner == "host" else "degraded"
    report = {
        "status": status,
        "database": database,
        "redis": redis,
        "workers": len(jobs.workers),
        "queued": jobs.queued,
    }
    return report, 503 if status == "down" else 200


@needs()
def metrics() -> Response:
    """Give the figures of the whole installation, in Prometheus's text format.

    They count every tenant's uploads, so the caller must see all uploads and have no tenant.
    """
    if not actor().sees_all or actor().tenant is not None:
        raise Forbidden(
            Message("The metrics are only for an account that sees all uploads, and has no tenant.")
        )
    from importer.monitoring.metrics import CONTENT_TYPE, metrics_text  # most processes are never asked

    return Response(metrics_text(mount().services, mount().jobs.state()), content_type=CONTENT_TYPE)


ROUTES = [
    Route(
        "GET",
        "/health",
        health,
        json_answer("The database can be used.", reference("Health")),
        is_public=True,
        other_answers=[
            Answer("The database cannot be used.", {"application/json": reference("Health")}, 503)
        ],
    ),
    Route("GET", "/metrics", metrics, Answer("The metrics.", {"text/plain": {"type": "string"}})),
]
