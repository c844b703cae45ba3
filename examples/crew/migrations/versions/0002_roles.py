"""The staff's roles, and people's tax codes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("staff", sa.Column("role", sa.String(20), nullable=False, server_default="manager"))
    op.add_column("person", sa.Column("tax_code", sa.String(20)))


def downgrade() -> None:
    op.drop_column("person", "tax_code")
    op.drop_column("staff", "role")
