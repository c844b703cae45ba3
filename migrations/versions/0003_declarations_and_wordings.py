"""The declaration that judged an upload, the wording beside each sentence, and what undo has learnt."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ADDED = [
    ("importer_uploads", "declaration", sa.JSON),
    ("importer_uploads", "wording", sa.Text),
    ("importer_uploads", "param_labels", sa.JSON),
    ("importer_uploads", "fixes", sa.JSON),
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
    # Retention used to leave these, and they may quote cells.
    op.execute(
        "UPDATE importer_history SET detail = '' WHERE action = 'fail' "
        "AND upload_id IN (SELECT id FROM importer_uploads WHERE purged_at IS NOT NULL)"
    )
    op.execute(
        "UPDATE importer_uploads SET message = 'It failed. The reason was deleted with its file and rows.' "
        "WHERE purged_at IS NOT NULL AND status = 'failed'"
    )


def downgrade() -> None:
    op.drop_table("importer_turns")
    op.drop_table("importer_missing")
    for name in COUNTERS:
        op.drop_column("importer_uploads", name)
    op.drop_table("importer_bookkeeping_columns")
    for table, name, _ in ADDED:
        op.drop_column(table, name)
