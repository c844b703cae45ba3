"""For a load balancer or a monitor. It needs no sign-in, and so tells nothing about any upload."""

from typing import Any

from flask import Blueprint
from sqlalchemy.exc import SQLAlchemyError

from importer.db import migrate
from importer.errors import SetupError
from importer.mount import mount


def register(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/health", view_func=health)


def health() -> tuple[dict[str, Any], int]:
    """Only the database is fatal: without Redis or a worker, pages work and imports wait."""
    try:
        database = "ok" if migrate.is_upgraded(mount().services.connection) else "not upgraded"
    except SQLAlchemyError:
        database = "down"
    except SetupError:
        database = "too old"
    jobs = mount().jobs.state()
    redis = "unused" if jobs.runner != "rq" else "ok" if jobs.reachable else "down"
    status = "down" if database != "ok" else "ok" if jobs.workers or jobs.runner == "host" else "degraded"
    facts = {
        "status": status,
        "database": database,
        "redis": redis,
        "workers": len(jobs.workers),
        "queued": jobs.queued,
    }
    return facts, 503 if status == "down" else 200
