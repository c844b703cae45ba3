"""Work through random kills, and check that nothing was lost or doubled: python -m benchmarks.soak."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

import click

from benchmarks import files
from benchmarks.rig import DATABASES, Rig, Site
from tests.support.commands import run_sql
from tests.support.processes import Process, wait_until
from tests.support.receivers import Webhook, http_server

WORKERS = 3
VICTIMS = ("a child", "the worker", "both")
WEEKS, STAFF, LEAVERS = 40, 3000, 500


def children_of(worker: Process) -> dict[int, str]:
    """A work-horse leads a process group of its own, and an errand does not."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,pgid=,stat="], text=True)
    return {
        int(pid): "job" if group == pid else "errand"
        for pid, parent, group, state in map(str.split, listing.splitlines())
        if int(parent) == worker.pid and state[0] != "Z"
    }


class Killer:
    def __init__(self, site: Site, seed: int) -> None:
        self._site, self._chance, self.made = site, random.Random(seed), Counter[str]()
        self._workers = [site.start_worker() for _ in range(WORKERS)]

    def kill(self, count: int, doing: Callable[[], str]) -> None:
        """`doing` says what is going on, and raises if the work has ended too soon."""
        while self.made.total() < count:
            at, step = self._chance.randrange(WORKERS), doing()
            time.sleep(self._chance.uniform(0, 0.3))
            # Only a worker with something in hand is worth killing.
            if not (children := children_of(self._workers[at])):
                continue
            victim, child = self._chance.choice(VICTIMS), self._chance.choice(list(children))
            if victim != "the worker":
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
            if victim != "a child":
                self._workers[at].kill()
                self._workers[at].wait()
                self._workers[at] = self._site.start("worker")
            self.made[step if children[child] == "job" else "errands"] += 1

    def close(self) -> None:
        for worker in self._workers:
            worker.end()


def one_import(site: Site, kills: int, seed: int, rows: int) -> Iterator[tuple[str, bool]]:
    codes = [f"row {number}" for number in range(rows)]
    file = files.write_csv(site.rig.folder / "soak.csv", ["code"], zip(codes))
    with site.served(0) as server, closing(Killer(site, seed)) as killer:
        upload = server.upload("loose", file)

        def doing() -> str:
            summary = server.summary(upload)
            if (status := str(summary["status"])) == "staged":
                server.accept(upload)
            assert status not in ("processed", "failed"), f"After {killer.made}: {summary['message']}"
            return status

        # On a slow machine, staging would otherwise take every kill.
        killer.kill(kills // 2, doing)
        wait_until(lambda: doing() in ("accepted", "processing"), "the import", timeout=900, interval=0.2)
        killer.kill(kills, doing)
        created = server.wait(upload, "processed")["counts"]["created"]
    yield f"{killer.made.total()} kills: {dict(killer.made)}", True
    yield f"{created:,} created", created == rows
    yield _compared("rows", codes, [code for (code,) in run_sql(site.url, "SELECT code FROM loose")])


def a_feed(site: Site, kills: int, seed: int) -> Iterator[tuple[str, bool]]:
    """Each week, some leave and as many join."""
    (inbox := site.rig.folder / "inbox").mkdir()
    weeks = {f"{week}.csv": range(week * LEAVERS, week * LEAVERS + STAFF) for week in range(WEEKS)}
    for name, codes in weeks.items():
        files.write_csv(inbox / name, ["code"], zip(codes))
    webhook = Webhook()

    def slowly(request: object) -> None:
        time.sleep(0.5)  # so that some kills fall in a delivery
        webhook.answer(request)

    def column(query: str) -> list[object]:
        return [row[0] for row in run_sql(site.url, query)]

    def is_done() -> bool:
        ended = column("SELECT id FROM importer_uploads WHERE status = 'processed'")
        return len(ended) >= WEEKS and not column("SELECT id FROM importer_deliveries WHERE state <> 'sent'")

    def doing() -> str:
        assert not is_done(), f"It was done after {killer.made.total()} kills."
        return str(next(iter(column("SELECT kind FROM importer_chunks WHERE state = 'running'")), "other"))

    with http_server(slowly) as url:
        site.environ |= {
            "IMPORTER_RESOURCES": "benchmarks.resources:with_a_feed",
            "IMPORTER_WEBHOOK_URL": url,
        }
        with closing(Killer(site, seed)) as killer:
            killer.kill(kills, doing)
            wait_until(is_done, "the feed", timeout=900, interval=0.5)
    gone = [str(code) for code in range((WEEKS - 1) * LEAVERS)]
    told = {body["data"].get("filename") for body in webhook.bodies if body["type"] == "upload.processed"}
    yield f"{killer.made.total()} kills: {dict(killer.made)}", True
    yield _compared("files", list(weeks), column("SELECT filename FROM importer_uploads"))
    yield _compared("records", list(map(str, range(len(gone) + STAFF))), column("SELECT code FROM staff"))
    yield _compared("retirements", gone, column("SELECT code FROM staff WHERE NOT active"))
    retired = column("SELECT retired FROM importer_uploads ORDER BY id")
    yield "each upload counted its own retirements", retired == [0, *[LEAVERS] * (WEEKS - 1)]
    yield _compared("endings told", list(weeks), list(told))


def _compared(what: str, wanted: list[str], found: list[object]) -> tuple[str, bool]:
    lost, extra = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    return f"{len(wanted):,} {what}: {lost.total()} lost, {extra.total()} doubled", not (lost or extra)


@click.command(help=__doc__)
@click.option("--feed", is_flag=True, help="Fetch, sync and deliver, in place of one large import.")
@click.option("--database", type=click.Choice(DATABASES), default="PostgreSQL")
@click.option("--rows", default=200_000)
@click.option("--kills", default=50)
@click.option("--seed", default=1)
def main(feed: bool, database: str, rows: int, kills: int, seed: int) -> None:
    with Rig() as rig, rig.site(database, samples=False, IMPORTER_LEASE_SECONDS="3") as site:
        findings = list(a_feed(site, kills, seed) if feed else one_import(site, kills, seed, rows))
        ((again,),) = run_sql(site.url, "SELECT sum(attempts - 1) FROM importer_chunks WHERE attempts > 0")
    for said, is_right in [*findings, (f"{again} chunks were taken over", True)]:
        click.echo(said if is_right else f"WRONG: {said}")
    if not all(is_right for _, is_right in findings):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
