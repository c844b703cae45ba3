"""More workers: for one large file, and for a handler that sleeps."""

import time
from collections.abc import Iterator
from itertools import accumulate

from benchmarks import files
from benchmarks.rig import Rig
from benchmarks.speed import Line
from tests.support.commands import run_sql

ROWS, LARGE = 1000, 400_000


def large_file(rig: Rig) -> Iterator[Line]:
    for workers in (1, 2, 4):
        with rig.install("PostgreSQL") as install, install.served(workers) as server:
            upload, began = server.upload("users", rig.users(LARGE)), time.perf_counter()
            server.wait(upload, "staged")
            staged = time.perf_counter()
            server.accept(upload)
            assert server.wait(upload, "processed")["counts"]["created"] == files.valid_users(LARGE)
            times = f"staging {staged - began:.1f} s, importing {time.perf_counter() - staged:.1f} s"
        yield f"{LARGE:,} rows on PostgreSQL, with {workers} worker{'s' * (workers > 1)}", times


def handler(rig: Rig) -> Iterator[Line]:
    (one, _), (four, most), (_, capped) = _nap(rig, 1), _nap(rig, 4), _nap(rig, 4, concurrency=2)
    assert (most, capped) == (4, 2)
    yield (
        "A 20 ms handler with four workers, against one",
        f"{one / four:.1f}× ({four:.1f} s against {one:.1f} s)",
    )
    yield "Most calls at once with four workers and `concurrency` 2", str(capped)


def _nap(rig: Rig, workers: int, **tuning: int) -> tuple[float, int]:
    """The seconds from accept to the end, and the most calls that overlapped."""
    file = files.write_csv(rig.folder / "naps.csv", ["code"], ([number] for number in range(ROWS)))
    with rig.install("PostgreSQL", samples=False) as install, install.served(workers) as server:
        server.wait(upload := server.upload("naps", file), "staged")
        began = time.perf_counter()
        server.accept(upload, **tuning)
        assert server.wait(upload, "processed")["counts"]["created"] == ROWS
        seconds = time.perf_counter() - began
        edges = run_sql(
            install.url, "SELECT began, 1 FROM naps UNION ALL SELECT ended, -1 FROM naps ORDER BY 1"
        )
    return seconds, max(accumulate(step for _, step in edges))
