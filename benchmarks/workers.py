"""More workers: for one large file, and for a handler that sleeps."""

import time
from collections.abc import Iterator
from itertools import accumulate

import psycopg

from benchmarks import files
from benchmarks.rig import Installation, Rig
from benchmarks.speed import Line, compare_times
from tests.support.commands import run_sql
from tests.support.processes import wait_until

ROWS, LARGE = 1000, 400_000


def staging(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(LARGE)

    def seconds(workers: int) -> float:
        with rig.install("PostgreSQL") as install, install.served(workers) as server:
            upload = server.upload("users", rig.users(rows))
            taken = _seconds_until(install, "staged")
            counts = {"valid": files.valid_users(rows), "invalid": rows // 50, "duplicate": rows // 100}
            assert counts.items() <= server.summary(upload)["counts"].items()
        return taken

    ratio, one, two = compare_times(lambda: seconds(1), lambda: seconds(2))
    yield (
        f"Staging {rows:,} rows on PostgreSQL with two workers, against one",
        f"{ratio:.2f}× as fast ({two:.1f} s against {one:.1f} s)",
    )


def importing(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(LARGE)

    def seconds(workers: int) -> float:
        with rig.install("PostgreSQL") as install, install.served(workers) as server:
            server.wait(upload := server.upload("users", rig.users(rows)), "staged")
            server.accept(upload)
            taken = _seconds_until(install, "processed")
            assert server.summary(upload)["counts"]["created"] == files.valid_users(rows)
        return taken

    one, two = seconds(1), seconds(2)
    yield (
        f"Importing {rows:,} rows on PostgreSQL with two workers, against one",
        f"{one / two:.2f}× as fast ({two:.1f} s against {one:.1f} s)",
    )


def _seconds_until(install: Installation, status: str) -> float:
    """Time the only upload's way to a status. It polls the database, so that the web process takes no CPU."""
    began = time.perf_counter()
    with psycopg.connect(install.url.replace("+psycopg", ""), autocommit=True) as connection:

        def has_arrived() -> bool:
            ((current, message),) = connection.execute("SELECT status, message FROM importer_uploads")
            assert current not in ("failed", "mapping"), message
            return bool(current == status)

        wait_until(has_arrived, status, timeout=900, interval=0.05)
    return time.perf_counter() - began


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
