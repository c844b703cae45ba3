"""The host app that these tests and their workers share. Its own hooks and events are the traps' points.

step            a chunk is claimed, and nothing is locked yet
row CODE        a handler has been given this row
checking N      `check` has been given a batch that starts at row N
written         records are written, in a transaction that is still open
announcing      inside after_commit
before X        X is about to commit: a claim, stage (one validated batch), import, retire, announce or undo,
                or for a feed a part of a file, or its take
after X         X has committed
"""

import os
import threading
import time
from contextlib import contextmanager

import sqlalchemy as sa

from importer import Importer, Integer, Resource, Text
from importer.cli import commands
from tests.recovery.traps import Traps
from tests.support.host import Host, current_actor

_COMMITS = {
    "INSERT INTO importer_ledgers": "import",
    "INSERT INTO announced": "announce",
    "DELETE FROM items": "undo",
    "INSERT INTO importer_file_parts": "part",
    "INSERT INTO importer_feed_files": "take",
    "UPDATE importer_missing": "retire",
}


def declare(host, traps, *, handler=False, unique=False, announce=False, nap=0, **options):
    """Give the resource and the options of its Importer. With no unique index, a double write shows."""
    db, local, checked = host.db, threading.local(), threading.Event()

    class Item(db.Model):
        __tablename__ = "items"
        id = sa.Column(sa.Integer, primary_key=True)
        code = sa.Column(sa.String(20), nullable=False, index=True, unique=unique)
        amount = sa.Column(sa.Integer)

    announced = db.Table("announced", sa.Column("code", sa.String(20)))

    def handle(values, context):
        traps.note("handled", values["code"])
        traps.reach(f"row {values['code']}")
        time.sleep(nap)
        context.session.add(Item(**values))

    def check(rows, context):
        checked.set()
        traps.reach(f"checking {rows[0].number}")

    def after_commit(rows, context):
        traps.note("announced", [row.values["code"] for row in rows])
        context.session.execute(announced.insert(), [{"code": row.values["code"]} for row in rows])
        traps.reach("announcing")

    @contextmanager
    def around_step(context):
        checked.clear()
        if traps.reach("step") == "raise":
            raise RuntimeError("The host is broken.")
        yield

    @sa.event.listens_for(db.engine, "after_cursor_execute")
    def watch(connection, cursor, statement, *_):
        for start, name in _COMMITS.items():
            if statement.startswith(start):
                local.commit = name
        if statement.startswith("UPDATE importer_chunks") and "worker=" in statement:
            local.commit = "claim"
        if statement.startswith("UPDATE importer_uploads") and checked.is_set():
            checked.clear()
            local.commit = "stage"
        if (
            statement.startswith("INSERT INTO importer_ledgers")
            and traps.reach("written") == "long statement"
        ):
            connection.exec_driver_sql("SELECT pg_sleep(600)")

    sa.event.listen(db.engine, "rollback", lambda _: vars(local).pop("commit", None))

    def do_commit(connection):
        name = vars(local).pop("commit", None)
        traps.reach(f"before {name}")
        connection.commit()
        if traps.reach(f"after {name}") == "lose the acknowledgement":
            connection.driver_connection.close()
            connection.cursor().execute("SELECT 1")  # raises as the driver does for a lost connection

    db.engine.dialect.do_commit = do_commit
    target = {"handler": handle} if handler else {"model": Item, "bulk": True}
    resource = Resource(
        "items",
        fields=[Text("code"), Integer("amount")],
        check=check,
        after_commit=after_commit if announce else None,
        **target | {"chunk_size": 10} | options,
    )
    return resource, {"around_step": around_step}


def run_command(words, folder, database_url, config, options):
    """`flask importer WORDS`, in a process and a session of its own."""
    os.setsid()
    log = os.open(f"{folder}/log {os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(log, stream)
    traps = Traps(folder)
    os.register_at_fork(after_in_child=lambda: traps.note("horses", os.getpid()))
    host = Host(database_url, **config)
    resource, mounting = declare(host, traps, **options)
    Importer(host.app, host.db, resources=[resource], current_actor=current_actor, pages=False, **mounting)
    commands.main(words)
