"""Import through random kills, and check that no row was lost or doubled: python -m benchmarks.soak."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import click

from benchmarks import files
from benchmarks.rig import Rig
from tests.support.commands import run_sql
from tests.support.processes import Process

WORKERS = 3
VICTIMS = ("the work-horse", "the worker", "both")


def horses_of(worker: Process) -> list[int]:
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
    pairs = (map(int, line.split()) for line in listing.splitlines())
    return [pid for pid, parent in pairs if parent == worker.pid]


@click.command(help=__doc__)
@click.option("--rows", default=200_000)
@click.option("--kills", default=50)
@click.option("--seed", default=1)
def main(rows: int, kills: int, seed: int) -> None:
    chance, made = random.Random(seed), Counter[str]()
    with Rig() as rig, rig.site("PostgreSQL", samples=False) as site, site.served(0) as server:
        file = files.write_csv(
            rig.folder / "soak.csv", ["code"], ([f"row {number}"] for number in range(rows))
        )
        workers = [site.start_worker() for _ in range(WORKERS)]
        try:
            began, upload = time.monotonic(), server.upload("loose", file)
            while made.total() < kills:
                status = server.summary(upload)["status"]
                if status == "staged":
                    server.accept(upload)
                assert status not in ("processed", "failed"), f"It was {status} after {made.total()} kills."
                # Only a worker with a job in hand is worth killing.
                at = chance.randrange(WORKERS)
                time.sleep(chance.uniform(0, 0.3))
                if not (horses := horses_of(workers[at])):
                    continue
                victim = chance.choice(VICTIMS)
                if victim != "the work-horse":
                    workers[at].kill()
                    workers[at].wait()
                    workers[at] = site.start("worker")
                if victim != "the worker":
                    with suppress(ProcessLookupError):
                        os.kill(horses[0], signal.SIGKILL)
                made[f"{victim} ({status})"] += 1
            counts = server.wait(upload, "processed")["counts"]
        finally:
            for worker in workers:
                worker.end()
        stored = Counter(code for (code,) in run_sql(site.url, "SELECT code FROM loose"))
        ((taken_over,),) = run_sql(
            site.url, "SELECT sum(attempts - 1) FROM importer_chunks WHERE attempts > 0"
        )
    lost = sum(f"row {number}" not in stored for number in range(rows))
    doubled = stored.total() - len(stored)
    click.echo(f"{made.total()} kills in {time.monotonic() - began:.0f} s: {dict(sorted(made.items()))}")
    click.echo(
        f"{taken_over} chunks taken over; {counts['created']:,} created, {lost} lost, {doubled} doubled"
    )
    if lost or doubled or counts["created"] != rows:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
