"""Declarations and wordings, what undo has learnt, profiles, syncs, feeds, approval and deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ADDED = [
    ("importer_uploads", "declaration", sa.JSON),
    ("importer_uploads", "wording", sa.Text),
    ("importer_uploads", "param_labels", sa.JSON),
    ("importer_uploads", "fixes", sa.JSON),
    ("importer_uploads", "feed", sa.String(100)),
    ("importer_uploads", "returned", sa.Text),
    ("importer_history", "wording", sa.Text),
    ("importer_history", "actor_id", sa.Text),
    ("importer_history", "revision", sa.Integer),
    ("importer_rows", "fixes", sa.Text),
    ("importer_problems", "wording", sa.Text),
    ("importer_rows", "parsed", sa.Integer),
    ("importer_rows", "error_wording", sa.Text),
    ("importer_rows", "kept_wording", sa.Text),
    ("importer_mappings", "name", sa.Text),
    ("importer_mappings", "upload_id", sa.Integer),
    ("importer_mappings", "changed_at", sa.DateTime),
]
COUNTERS = ["retired", "spared"]


def upgrade() -> None:
    for table, name, kind in ADDED:
        op.add_column(table, sa.Column(name, kind))
    op.create_table(
        "importer_bookkeeping_columns",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("table_name", sa.Text, nullable=False),
        sa.Column("column_name", sa.Text, nullable=False),
    )
    op.create_table("importer_turns", sa.Column("id", sa.Integer, primary_key=True, autoincrement=False))
    for name in COUNTERS:
        op.add_column("importer_uploads", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "importer_missing",
        sa.Column("upload_id", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("digest", sa.Integer, nullable=False),
        sa.Column("shown", sa.Text, nullable=False),
        sa.Column("outcome", sa.String(10)),
        *(sa.Column(name, sa.Text) for name in ("reason", "wording", "written")),
        sqlite_with_rowid=False,
    )
    _create_feeds_and_deliveries()
    # Retention used to leave these, and they may quote cells.
    op.execute(
        "UPDATE importer_history SET detail = '' WHERE action = 'fail' "
        "AND upload_id IN (SELECT id FROM importer_uploads WHERE purged_at IS NOT NULL)"
    )
    op.execute(
        "UPDATE importer_uploads SET message = 'It failed. The reason was deleted with its file and rows.' "
        "WHERE purged_at IS NOT NULL AND status = 'failed'"
    )


def _create_feeds_and_deliveries() -> None:
    op.create_table(
        "importer_feeds",
        sa.Column("name", sa.String(100), primary_key=True),
        *(sa.Column(name, sa.Text) for name in ("timetable", "message", "wording")),
        *(sa.Column(name, sa.Double) for name in ("due_at", "again_at", "lease_until")),
        *(sa.Column(name, sa.DateTime) for name in ("run_at", "file_at", "told_at")),
        sa.Column("token", sa.String(32)),
        sa.Column("trouble", sa.String(20)),
    )
    op.create_table(
        "importer_feed_files",
        sa.Column("feed", sa.String(100), primary_key=True),
        sa.Column("name_hash", sa.String(64), primary_key=True),
        sa.Column("file_hash", sa.String(64), nullable=False),
        sa.Column("stamp", sa.Text),
    )
    op.create_table(
        "importer_deliveries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("upload_id", sa.Integer),
        *(sa.Column(name, sa.String(10), nullable=False) for name in ("kind", "state")),
        *(sa.Column(name, sa.String(40), nullable=False) for name in ("event", "message_id")),
        *(sa.Column(name, sa.Text) for name in ("recipient", "subject", "error")),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("not_before", sa.Double, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("importer_deliveries_due", "importer_deliveries", ["state", "not_before"])
    op.create_index("importer_deliveries_upload", "importer_deliveries", ["upload_id"])


def downgrade() -> None:
    for table in ("importer_deliveries", "importer_feed_files", "importer_feeds"):
        op.drop_table(table)
    op.drop_table("importer_turns")
    op.drop_table("importer_missing")
    for name in COUNTERS:
        op.drop_column("importer_uploads", name)
    op.drop_table("importer_bookkeeping_columns")
    for table, name, _ in ADDED:
        op.drop_column(table, name)
