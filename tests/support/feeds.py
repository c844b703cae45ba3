"""A table with a feed, run as a worker would or by the command."""

import json
import os
import time

from importer import Feed, Missing
from importer.feeds import schedule
from importer.feeds.poll import poll_feed
from tests.support.commands import STDERR_APART
from tests.support.real_tables import mount

STAFF = (
    "CREATE TABLE items (id $id, sku VARCHAR(9), name VARCHAR(40), stock INTEGER, live BOOLEAN DEFAULT TRUE)"
)
RETIRING = Missing({"live": False}, restore={"live": True}, max_share=0.5)


def with_feed(host, source, resource=(), table=STAFF, **options):
    feed = Feed("hr", str(source), **{"accept": "clean", "mode": "upsert"} | options)
    return mount(host, table, feeds=[feed], missing=RETIRING, **dict(resource))


def drop(path, content, age=60):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (time.time() - age,) * 2)


def skus(letters):
    return "sku,stock\n" + "".join(f"{letter},1\n" for letter in letters)


def command(host, *words):
    host.db.session.rollback()
    return host.app.test_cli_runner(**STDERR_APART).invoke(args=["importer", *words], catch_exceptions=False)


def run_feed(host, exit_code=0):
    """Each file that the command took, and its status."""
    result = host.last_command = command(host, "feed", "run", "hr", "--json")
    assert result.exit_code == exit_code, (result.stdout, result.stderr)
    return [(upload["filename"], upload["status"]) for upload in json.loads(result.stdout)]


def sweep(host):
    """Do what is due, until nothing is. Gives the uploads made."""
    made = []
    while schedule.due(host.services):
        if upload := poll_feed(host.services, "hr").upload:
            made.append(host.work(upload))
    return made
