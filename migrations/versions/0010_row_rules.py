"""Add what a row that removes its record needs, and the copy from which undo puts a deleted record back."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    _add("importer_uploads", sa.Column("removed", sa.Integer, nullable=False, server_default="0"))
    _add("importer_missing", sa.Column("removed_by", sa.Integer))
    _add("importer_missing", sa.Column("copy", sa.Text))


def downgrade() -> None:
    op.drop_column("importer_missing", "copy")
    op.drop_column("importer_missing", "removed_by")
    op.drop_column("importer_uploads", "removed")


def _add(table: str, column: sa.Column[Any]) -> None:
    """Add a column, unless an interrupted upgrade has done so: MySQL commits each DDL statement."""
    if column.name not in {present["name"] for present in sa.inspect(op.get_bind()).get_columns(table)}:
        op.add_column(table, column)
