"""Safe defaults: orders that stay whole, deleted uploads that keep their history, and no draft profiles."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ADDED = [
    ("importer_missing", "parent", sa.String(64)),
    ("importer_uploads", "deleted_by", sa.Text),
    ("importer_rows", "claims", sa.Text),
    ("importer_uploads", "feed_path", sa.Text),
    ("importer_uploads", "feed_modified", sa.Double),
]


def upgrade() -> None:
    for table, name, kind in ADDED:
        op.add_column(table, sa.Column(name, kind))
    op.add_column("importer_feeds", sa.Column("queued", sa.Integer, nullable=False, server_default="0"))
    op.create_index("importer_missing_parent", "importer_missing", ["upload_id", "parent"])
    op.create_table(
        "importer_reviewers",
        sa.Column("upload_id", sa.Integer, primary_key=True),
        sa.Column("actor_hash", sa.String(64), primary_key=True),
        sa.Column("history_id", sa.BigInteger, nullable=False),
    )
    _turn_drafts_into_suggestions()


def _turn_drafts_into_suggestions() -> None:
    """Keep each draft profile as a suggestion, which the Columns page offers and nothing applies unasked."""
    connection = op.get_bind()
    if "upload_id" not in {each["name"] for each in sa.inspect(connection).get_columns("importer_mappings")}:
        return  # on MySQL, an interrupted upgrade had got this far
    names = ("id", "resource", "tenant", "name", "upload_id")
    profiles = sa.table("importer_mappings", *map(sa.column, names), sa.column("memory", sa.JSON))
    uploads = sa.table("importer_uploads", sa.column("id"), sa.column("status"))
    # The draft of a discarded or failed upload never counted.
    live = sa.select(uploads.c.id).where(uploads.c.status.not_in(("cancelled", "failed")))
    connection.execute(
        profiles.delete().where(profiles.c.upload_id.is_not(None), profiles.c.upload_id.not_in(live))
    )
    stored = connection.execute(sa.select(profiles).order_by(profiles.c.id.desc())).all()
    taken = {(row.resource, row.tenant, (row.name or "").casefold()) for row in stored if not row.upload_id}
    for draft in (row for row in stored if row.upload_id):
        name = (draft.resource, draft.tenant, (draft.name or "").casefold())
        values = {"memory": draft.memory | {"suggestion": True, "named": False}, "upload_id": None}
        if name in taken:  # with no name, it is listed by its columns
            values["name"] = None
        taken.add(name)
        connection.execute(profiles.update().where(profiles.c.id == draft.id).values(values))
    op.drop_column("importer_mappings", "upload_id")


def downgrade() -> None:
    op.add_column("importer_mappings", sa.Column("upload_id", sa.Integer))
    op.drop_table("importer_reviewers")
    op.drop_column("importer_feeds", "queued")
    op.drop_index("importer_missing_parent", "importer_missing")
    for table, name, _ in ADDED:
        op.drop_column(table, name)
