"""Complete what release 0.1 stored, so that the application needs no special cases for it.

The JSON documents themselves are upgraded as they are read. This covers what involves other columns.
"""

import json
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

MATCHED_AS_BEFORE = "The columns were matched as confirmed for an earlier file."
LONGEST_NAME = 50
ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "␀"}


def upgrade() -> None:
    _name_and_date_profiles()
    _turn_from_memory_into_notice()
    _free_chunks_with_old_tokens()


def downgrade() -> None:
    """Do nothing: the schema is the same, and revision 0005 reads the completed data."""


def _parse(text: str | None, kind: type) -> Any:
    """Parse a JSON column. A damaged one reads as empty, so that it cannot stop the upgrade."""
    try:
        value = json.loads(text or "null")
    except ValueError:
        return kind()
    return value if isinstance(value, kind) else kind()


def _name_and_date_profiles() -> None:
    """Name each nameless profile after its first headers, and date each undated one before all others."""
    connection = op.get_bind()
    columns = (*map(sa.column, ("id", "name", "memory")), sa.column("changed_at", sa.DateTime))
    profiles = sa.table("importer_mappings", *columns)
    nameless = sa.select(profiles.c.id, sa.cast(profiles.c.memory, sa.Text)).where(profiles.c.name.is_(None))
    for profile_id, memory in connection.execute(nameless).all():
        name = f"{_first_headers(_parse(memory, dict))} ({profile_id})"
        connection.execute(profiles.update().where(profiles.c.id == profile_id).values(name=name))
    undated = profiles.update().where(profiles.c.changed_at.is_(None))
    connection.execute(undated.values(changed_at=datetime(1970, 1, 1)))


def _first_headers(profile: dict[str, Any]) -> str:
    headers = profile.get("headers") or [key.rpartition("#")[0] for key in profile.get("columns") or ()]
    text = ", ".join([header for header in headers if header][:3])
    if len(text) > LONGEST_NAME:
        text = text[: LONGEST_NAME - 1] + "…"
    return "".join(c if c.isprintable() else ESCAPES.get(c, f"\\u{ord(c):04x}") for c in text)


def _turn_from_memory_into_notice() -> None:
    """Say in a notice that an upload's columns were matched from memory, where nobody confirmed them."""
    connection = op.get_bind()
    columns = (*map(sa.column, ("id", "declaration", "mapping", "reading")), sa.column("notices", sa.JSON))
    uploads = sa.table("importer_uploads", *columns)
    mapping, reading, notices = (
        sa.cast(uploads.c[name], sa.Text) for name in ("mapping", "reading", "notices")
    )
    from_first_release = sa.select(uploads.c.id, mapping, reading, notices).where(
        uploads.c.declaration.is_(None)
    )
    last_id = 0
    while rows := connection.execute(
        from_first_release.where(uploads.c.id > last_id).order_by(uploads.c.id).limit(500)
    ).all():
        for last_id, stored_mapping, stored_reading, stored_notices in rows:
            is_confirmed, listed = _parse(stored_reading, dict).get("confirmed"), _parse(stored_notices, list)
            if _parse(stored_mapping, dict).get("from_memory") and not is_confirmed:
                listed = [MATCHED_AS_BEFORE, *(notice for notice in listed if notice != MATCHED_AS_BEFORE)]
                connection.execute(uploads.update().where(uploads.c.id == last_id).values(notices=listed))


def _free_chunks_with_old_tokens() -> None:
    """Free the chunks that workers of 0.1 held. Their tokens lack the prefix that names a worker's lock."""
    chunks = sa.table("importer_chunks", sa.column("state"), sa.column("token", sa.String))
    held = chunks.update().where(chunks.c.state == "running", chunks.c.token.not_like("%-%"))
    op.get_bind().execute(held.values(state="waiting", token=None))
