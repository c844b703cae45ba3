"""How long an import stands still after its worker is killed, at the default settings."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from benchmarks import files
from benchmarks.killer import children_of
from benchmarks.rig import Rig
from benchmarks.speed import ROUNDS, Line
from tests.support.commands import run_sql
from tests.support.processes import wait_until

ROWS = 2000


def resume(rig: Rig) -> Iterator[Line]:
    for kind in rig.databases:
        times = _standstills(rig, kind)
        yield (
            f"Work resumes after a worker is killed, on {kind}",
            f"{median(times):.1f} s; slowest of {ROUNDS}, {max(times):.1f} s",
        )


def _standstills(rig: Rig, kind: str) -> list[float]:
    """From the kill of a worker and its horse until the other worker has claimed their chunk."""
    file = files.write_csv(rig.folder / "naps.csv", ["code"], zip(range(ROWS)))
    running = "SELECT id, worker FROM importer_chunks WHERE state = 'running'"
    with rig.install(kind, samples=False) as install, install.served(0) as server, ExitStack() as stack:
        workers = [install.start_worker() for _ in range(ROUNDS + 1)]
        for worker in workers:
            stack.callback(worker.end)
        server.wait(upload := server.upload("naps", file), "staged")
        server.accept(upload, concurrency=1)
        times = []
        for _ in range(ROUNDS):
            time.sleep(1.2)
            ((_, name),) = wait_until(lambda: run_sql(install.url, running), interval=0.01)
            (victim,) = [worker for worker in workers if name.endswith(f":{worker.pid}")]
            for pid in [victim.pid, *children_of(victim.pid)]:
                os.kill(pid, signal.SIGKILL)
            began, others = time.perf_counter(), f"{running} AND worker <> '{name}'"
            wait_until(lambda: run_sql(install.url, others))  # noqa: B023
            times.append(time.perf_counter() - began)
    return times
