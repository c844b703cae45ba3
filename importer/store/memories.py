"""Confirmed mappings, kept for each resource and tenant."""

from typing import Any

from sqlalchemy import Connection, select

from importer.store.tables import memories

KEPT = 20


def _stored(connection: Connection, resource: str, tenant: str | None) -> list[tuple[int, dict[str, Any]]]:
    query = select(memories.c.id, memories.c.memory).filter_by(resource=resource, tenant=tenant)
    return [(id, memory) for id, memory in connection.execute(query.order_by(memories.c.id.desc()))]


def of(connection: Connection, resource: str, tenant: str | None) -> list[dict[str, Any]]:
    """Newest first."""
    return [memory for _, memory in _stored(connection, resource, tenant)]


def keep(connection: Connection, resource: str, tenant: str | None, memory: dict[str, Any]) -> None:
    """Remember a mapping, in place of any that would have been used for the same file."""
    outdated = [
        id
        for age, (id, old) in enumerate(_stored(connection, resource, tenant), start=2)
        if age > KEPT or all(name in memory["columns"] for name, field in old["columns"].items() if field)
    ]
    connection.execute(memories.delete().where(memories.c.id.in_(outdated)))
    connection.execute(memories.insert(), {"resource": resource, "tenant": tenant, "memory": memory})
