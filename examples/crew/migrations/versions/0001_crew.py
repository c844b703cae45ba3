"""Companies, their staff, teams and people."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "company",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(100), nullable=False, unique=True),
    )
    for name, *parts in (
        (
            "staff",
            sa.Column("email", sa.String(254), nullable=False, unique=True),
            sa.Column("password_hash", sa.String(200), nullable=False),
        ),
        (
            "team",
            sa.Column("name", sa.String(100), nullable=False),
            sa.UniqueConstraint("company_id", "name"),
        ),
        (
            "person",
            sa.Column("email", sa.String(254), nullable=False),
            sa.Column("name", sa.String(100), nullable=False),
            sa.Column("added_by", sa.String(254), nullable=False),
            sa.Column("team_id", sa.Integer, sa.ForeignKey("team.id")),
            sa.UniqueConstraint("company_id", "email"),
        ),
    ):
        company = sa.Column("company_id", sa.Integer, sa.ForeignKey("company.id"), nullable=False)
        op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), company, *parts)


def downgrade() -> None:
    for name in ("person", "team", "staff", "company"):
        op.drop_table(name)
