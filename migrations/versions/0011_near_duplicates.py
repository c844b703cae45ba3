"""Store the near-duplicates that are found in an upload, and what a person chose for each."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "importer_near_duplicates",
        sa.Column("upload_id", sa.Integer, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("record", sa.Text),
        sa.Column("earlier_row", sa.Integer),
        sa.Column("pair", sa.String(32), nullable=False),
        sa.Column("choice", sa.String(10)),
        sa.Column("remember", sa.Boolean, nullable=False, server_default=sa.false()),
        sqlite_with_rowid=False,
    )


def downgrade() -> None:
    op.drop_table("importer_near_duplicates")
