"""Serve `/health`, for a load balancer or a monitor.

It needs no sign-in, so it reveals nothing about uploads.
"""

from typing import Any

from flask import Blueprint
from sqlalchemy.exc import SQLAlchemyError

from importer.db import migrate
from importer.errors import SetupError
from importer.mount import mount


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/health", view_func=health)


def health() -> tuple[dict[str, Any], int]:
    """Report on the database, Redis and the workers.

    Only a database fault gives a 503. Without Redis or a worker, the pages still work and imports wait.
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
