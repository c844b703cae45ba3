"""Keep source ids, and let an upload be a part of a bundle."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "importer_sources",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("table_name", sa.Text, nullable=False),
        sa.Column("tenant", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("watched", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("importer_sources_digest", "importer_sources", ["digest"], unique=True)
    exact = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "importer_source_ids",
        sa.Column("source", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("source_id", _short(exact), primary_key=True),
        sa.Column("record", exact, nullable=False),
        sa.Column("checksums", sa.String(48), nullable=False),
        sa.Column("upload_id", sa.Integer),
        sa.Column("number", sa.Integer),
        sqlite_with_rowid=False,
    )
    op.create_index("importer_source_ids_record", "importer_source_ids", ["record"])
    op.add_column(
        "importer_uploads", sa.Column("is_bundle", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("importer_uploads", sa.Column("bundle_id", sa.Integer))
    op.add_column("importer_uploads", sa.Column("part", sa.Text))
    op.add_column("importer_uploads", sa.Column("earlier_revisions", sa.Integer))
    op.create_index("importer_uploads_bundle", "importer_uploads", ["bundle_id"])


def _short(text: sa.Text) -> sa.String:
    """Return a type that can be in a primary key, which MySQL's long text cannot."""
    return sa.String(200) if op.get_bind().dialect.name in ("mysql", "mariadb") else text


def downgrade() -> None:
    op.drop_index("importer_uploads_bundle", "importer_uploads")
    for name in ("earlier_revisions", "part", "bundle_id", "is_bundle"):
        op.drop_column("importer_uploads", name)
    op.drop_table("importer_source_ids")
    op.drop_table("importer_sources")
