"""Store staged rows in compressed blocks, and compress files.

The rows that earlier releases staged stay where they are: each is a loose row, which needs no block.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

PACKED = ("problems", "digests", "messages", "results", "review_results", "cells")


def upgrade() -> None:
    op.create_table(
        "importer_blocks",
        sa.Column("upload_id", sa.Integer, primary_key=True),
        sa.Column("last_row", sa.Integer, primary_key=True),
        sa.Column("first_row", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("runs", "summary", "plans")),
        *(sa.Column(name, sa.LargeBinary, nullable=name != "cells") for name in PACKED),
    )
    op.add_column("importer_rows", sa.Column("checksum", sa.BigInteger))
    op.add_column(
        "importer_file_parts",
        sa.Column("is_compressed", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    if op.get_bind().dialect.name == "postgresql":  # or it would spend time on compressing these again
        for table, names in (("blocks", PACKED), ("file_parts", ["content"]), ("ledgers", ["content"])):
            for name in names:
                op.execute(f"ALTER TABLE importer_{table} ALTER COLUMN {name} SET STORAGE EXTERNAL")


def downgrade() -> None:
    op.drop_column("importer_file_parts", "is_compressed")
    op.drop_column("importer_rows", "checksum")
    op.drop_table("importer_blocks")
