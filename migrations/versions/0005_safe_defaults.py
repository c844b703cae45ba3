"""Safe defaults: orders that stay whole, deleted uploads that keep their history, and no draft profiles."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ADDED = [
    ("importer_missing", "parent", sa.String(64)),
    ("importer_uploads", "deleted_by", sa.Text),
    ("importer_rows", "claims", sa.Text),
    ("importer_uploads", "feed_path", sa.Text),
    ("importer_uploads", "feed_modified", sa.Double),
]


def upgrade() -> None:
    for table, name, kind in ADDED:
        op.add_column(table, sa.Column(name, kind))
    op.add_column("importer_feeds", sa.Column("queued", sa.Integer, nullable=False, server_default="0"))
    op.create_index("importer_missing_parent", "importer_missing", ["upload_id", "parent"])
    op.create_table(
        "importer_reviewers",
        sa.Column("upload_id", sa.Integer, primary_key=True),
        sa.Column("actor_hash", sa.String(64), primary_key=True),
        sa.Column("history_id", sa.BigInteger, nullable=False),
    )


def downgrade() -> None:
    op.drop_table("importer_reviewers")
    op.drop_column("importer_feeds", "queued")
    op.drop_index("importer_missing_parent", "importer_missing")
    for table, name, _ in ADDED:
        op.drop_column(table, name)
