"""Parents with their lines, and the record that a row matches."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ADDED = [
    ("importer_rows", "record", sa.Text),
    ("importer_rows", "parent", sa.String(64)),
    ("importer_rows", "leader", sa.Integer),
]
COUNTERS = [f"parents_{name}" for name in ("created", "updated", "deleted", "restored", "kept")]


def upgrade() -> None:
    for table, name, kind in ADDED:
        op.add_column(table, sa.Column(name, kind))
    for name in COUNTERS:
        op.add_column("importer_uploads", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    led = sa.text("leader IS NOT NULL")
    op.create_index(
        "importer_rows_leader",
        "importer_rows",
        ["upload_id", "leader", "number"],
        sqlite_where=led,
        postgresql_where=led,
    )


def downgrade() -> None:
    op.drop_index("importer_rows_leader", "importer_rows")
    for name in COUNTERS:
        op.drop_column("importer_uploads", name)
    for table, name, _ in ADDED:
        op.drop_column(table, name)
