import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from importer import Resource, Text
from importer.db import migrate, tables
from importer.standalone.admins import accounts
from importer.uploads import history, lifecycle

# Written out again, so that a change to the product's table has to be meant.
NEXT = {
    "pending": {"uploading", "cancelled", "failed"},
    "uploading": {"uploaded", "cancelled", "failed"},
    "uploaded": {"staging", "mapping", "cancelled", "failed"},
    "mapping": {"staging", "cancelled"},
    "staging": {"staged", "mapping", "cancelled", "failed"},
    "staged": {"accepted", "mapping", "staging", "cancelled"},
    "accepted": {"processing", "staging", "cancelled", "failed"},
    "processing": {"processed", "pausing", "cancelling", "failed"},
    "pausing": {"paused", "cancelling", "failed"},
    "paused": {"processing", "cancelling"},
    "cancelling": {"cancelled", "processed", "failed"},
    "processed": {"accepted", "undoing"},
    "cancelled": {"undoing"},
    "failed": {"staging", "processing", "undoing"},
    "undoing": {"undone", "failed"},
    "undone": {"undoing"},
}


def mount(host):
    return host.mount(Resource("notes", handler=print, fields=[Text("name")]))


def test_only_listed_moves_are_made_and_each_leaves_one_line(sqlite_host):
    upload = mount(sqlite_host).receive("name\na\n")
    reached, made = {status: set() for status in lifecycle.STATUSES}, 0
    with sqlite_host.services.write_transaction() as connection:
        before = len(history.latest_entries(connection, upload.id))
        for status in reached:
            for name in lifecycle.TRANSITIONS:
                connection.execute(tables.uploads.update().values(status=status))
                moved = lifecycle.transition(connection, upload.id, name)
                now = connection.scalar(sa.select(tables.uploads.c.status))
                assert moved == (now != status or (status == "staged" and name in ("send_back", "ask_again")))
                reached[status] |= {now} - {status}
                made += moved
        assert len(history.latest_entries(connection, upload.id)) == before + made
    assert reached == NEXT


def test_the_migrations_make_the_tables_that_the_code_declares(host):
    # MySQL gets wider types than are declared, which tests/db/test_mysql.py fills.
    options = {"version_table": migrate.VERSION_TABLE, "compare_type": host.db.engine.name != "mysql"}
    context = MigrationContext.configure(mount(host).services.connection, opts=options)
    assert compare_metadata(context, [tables.metadata, accounts.admins.metadata]) == []
