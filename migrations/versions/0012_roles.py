"""Give admins roles and an identity at a provider, and record which fields each upload fills."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

ADMIN_COLUMNS = {
    "roles": sa.Text(),
    "provider_roles": sa.Text(),
    "identity": sa.String(64),
    "admitted_at": sa.DateTime(),
}


def upgrade() -> None:
    for name, column_type in ADMIN_COLUMNS.items():
        op.add_column("importer_admins", sa.Column(name, column_type))
    op.create_index("importer_admins_identity", "importer_admins", ["identity"], unique=True)
    admins = sa.table("importer_admins", sa.column("roles", sa.Text))
    op.execute(admins.update().values(roles='["owner"]'))  # until now, every admin could manage admins
    op.add_column("importer_uploads", sa.Column("filled_fields", sa.Text))
    _record_filled_fields()


def downgrade() -> None:
    op.drop_column("importer_uploads", "filled_fields")
    op.drop_index("importer_admins_identity", "importer_admins")
    for name in ADMIN_COLUMNS:
        op.drop_column("importer_admins", name)


def _record_filled_fields() -> None:
    connection = op.get_bind()
    uploads = sa.table("importer_uploads", *map(sa.column, ("id", "mapping", "filled_fields")))
    mappings = sa.select(uploads.c.id, sa.cast(uploads.c.mapping, sa.Text)).order_by(uploads.c.id).limit(500)
    record = uploads.update().where(uploads.c.id == sa.bindparam("upload_id"))
    last_id = 0
    while rows := connection.execute(mappings.where(uploads.c.id > last_id)).all():
        filled = [{"upload_id": upload_id, "filled_fields": _filled_by(text)} for upload_id, text in rows]
        connection.execute(record, filled)
        last_id = rows[-1][0]


def _filled_by(stored_mapping: str | None) -> str | None:
    """List a mapping's fields as JSON. A missing or damaged mapping has none, and stops no upgrade."""
    try:
        mapping = json.loads(stored_mapping or "")
        return json.dumps(sorted({*mapping.get("sources", ()), *mapping.get("fixed", ())}))
    except (ValueError, TypeError, AttributeError):
        return None
