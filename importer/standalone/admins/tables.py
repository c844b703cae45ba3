from datetime import UTC, datetime

import sqlalchemy as sa

metadata = sa.MetaData()


def now() -> datetime:
    """UTC with no zone attached, which every database stores alike."""
    return datetime.now(UTC).replace(tzinfo=None)


admins = sa.Table(
    "importer_admins",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("email", sa.String(254), nullable=False),
    sa.Column("password_hash", sa.Text, nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
    sa.UniqueConstraint("email", name="uq_importer_admins_email"),
    # Uploads name their owner by id, so a removed admin's id is never given out again.
    sqlite_autoincrement=True,
)

tokens = sa.Table(
    "importer_admin_tokens",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("admin_id", sa.ForeignKey(admins.c.id, ondelete="CASCADE"), nullable=False),
    sa.Column("kind", sa.String(10), nullable=False),
    sa.Column("digest", sa.String(64), nullable=False),
    sa.Column("name", sa.String(100), nullable=False),
    sa.Column("ending", sa.String(4), nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
    sa.UniqueConstraint("digest", name="uq_importer_admin_tokens_digest"),
    sqlite_autoincrement=True,
)

attempts = sa.Table(
    "importer_sign_in_attempts",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("email_digest", sa.String(64), nullable=False),
    sa.Column("address_digest", sa.String(64), nullable=False),
    sa.Column("created_at", sa.DateTime, nullable=False, default=now),
)
