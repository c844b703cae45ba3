"""Give four columns of Importer's own tables the names that the code uses."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

RENAMES = [
    ("importer_rows", "ties", "dependencies"),
    ("importer_rows", "stranded", "blocked"),
    ("importer_rows", "leader", "group_start"),
    ("importer_feeds", "trouble", "error_kind"),
]


def upgrade() -> None:
    for table, old, new in RENAMES:
        _rename(table, old, new)


def downgrade() -> None:
    for table, old, new in RENAMES:
        _rename(table, new, old)


def _rename(table: str, old: str, new: str) -> None:
    """Rename a column, unless an interrupted upgrade has done so: MySQL commits each DDL statement."""
    if old in {column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)}:
        op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
