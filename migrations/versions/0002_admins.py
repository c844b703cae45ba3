"""The standalone app's admins, their tokens, and failed sign-ins."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "importer_admins",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("email", sa.String(254), nullable=False),
        sa.Column("password_hash", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("email", name="uq_importer_admins_email"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "importer_admin_tokens",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "admin_id", sa.Integer, sa.ForeignKey("importer_admins.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("kind", sa.String(10), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("name", sa.String(100), nullable=False),
        sa.Column("ending", sa.String(4), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("digest", name="uq_importer_admin_tokens_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "importer_sign_in_attempts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("email_digest", sa.String(64), nullable=False),
        sa.Column("address_digest", sa.String(64), nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )


def downgrade() -> None:
    op.drop_table("importer_sign_in_attempts")
    op.drop_table("importer_admin_tokens")
    op.drop_table("importer_admins")
