"""Add the checkpoint of removing sensitive values, and the index that finds a record's history.

Neither needs filling. An upload with no checkpoint has not been scrubbed yet, and an undo log with no index
is read whole.
"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "importer_scrubs",
        sa.Column("upload_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("fields", sa.Text, nullable=False),
        sa.Column("is_final", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("step", sa.String(20)),
        sa.Column("position", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "importer_record_index",
        sa.Column("undo_log_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("upload_id", sa.Integer, nullable=False),
        sa.Column("written_at", sa.DateTime, nullable=False),
        sa.Column("lowest_id", sa.BigInteger),
        sa.Column("highest_id", sa.BigInteger),
        sa.Column("hashes", sa.LargeBinary),
    )
    op.create_index("importer_record_index_upload", "importer_record_index", ["upload_id"])
    if op.get_bind().dialect.name == "postgresql":  # hashes do not compress
        op.execute("ALTER TABLE importer_record_index ALTER COLUMN hashes SET STORAGE EXTERNAL")


def downgrade() -> None:
    op.drop_table("importer_record_index")
    op.drop_table("importer_scrubs")
