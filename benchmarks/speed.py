"""Rates: beside the peer, beside the floor, through the API, and as a file grows."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import psycopg

from benchmarks import files
from benchmarks.files import valid_users
from benchmarks.resources import WIDE_COLUMNS
from benchmarks.rig import Measured, Rig

Line = tuple[str, str]
ROWS, ORM_ROWS, ROUNDS = 100_000, 10_000, 3


def compare_times(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float, float]:
    """Run the two alternately. Return the median ratio of their times, and both times of that round."""
    return median_round([(first(), second()) for _ in range(ROUNDS)])


def median_round(rounds: list[tuple[float, float]]) -> tuple[float, float, float]:
    """Pick the pair of times whose ratio is the median. Return that ratio and both times."""
    return sorted((one / other, one, other) for one, other in rounds)[len(rounds) // 2]


def create(rig: Rig, kind: str, rows: int, suffix: str = "csv", resource: str = "users") -> float:
    with rig.install(kind, samples=resource == "users") as install:
        return install.run(resource, rig.users(rows, suffix), created=valid_users(rows)).seconds


def _beside_the_peer(rig: Rig, kind: str, suffix: str, rows: int, resource: str, mode: str) -> str:
    rows = rig.scaled(rows)
    ratio, theirs, ours = compare_times(
        lambda: rig.peer(rig.users(rows, suffix), kind, mode, valid_users(rows)),
        lambda: create(rig, kind, rows, suffix, resource),
    )
    return f"{ratio:.1f}× ({ours:.1f} s against {theirs:.1f} s)"


def against_the_peer(rig: Rig) -> Iterator[Line]:
    for kind in rig.databases:
        yield (
            f"CSV on {kind}, against the tuned peer",
            _beside_the_peer(rig, kind, "csv", ROWS, "users", "tuned"),
        )


def xlsx_against_the_peer(rig: Rig) -> Iterator[Line]:
    yield (
        "XLSX on SQLite, against the tuned peer",
        _beside_the_peer(rig, "SQLite", "xlsx", ROWS, "users", "tuned"),
    )


def orm_against_the_peer(rig: Rig) -> Iterator[Line]:
    name = f"ORM path, {rig.scaled(ORM_ROWS):,} rows, against the peer's defaults"
    yield name, _beside_the_peer(rig, "SQLite", "csv", ORM_ROWS, "orm_users", "default")


def cores(rig: Rig) -> Iterator[Line]:
    """A database server is left where it is. Holding a process to one core takes Linux's taskset."""
    rows = rig.scaled(ROWS)

    def measured(kind: str, launcher: list[str]) -> Measured:
        with rig.install(kind) as install:
            install.launcher = launcher
            return install.run("users", rig.users(rows), created=valid_users(rows))

    launchers: dict[str, list[str]] = {"every core": []}
    if shutil.which("taskset"):
        launchers["one core"] = ["taskset", "--cpu-list", "0"]
    for kind in rig.databases:
        rounds = [[measured(kind, launcher) for launcher in launchers.values()] for _ in range(ROUNDS)]
        for name, runs in zip(launchers, zip(*rounds, strict=True), strict=True):
            run = sorted(runs, key=lambda run: run.seconds)[ROUNDS // 2]
            yield f"CSV on {kind}, with {name}", f"{run.seconds:.1f} s, and {run.cpu_seconds:.1f} s of CPU"


def floor(rig: Rig) -> Iterator[Line]:
    """The same rows, already parsed, into the same table, with no check, no undo and one commit."""
    rows = list({row[0]: row for row in files.users(rig.scaled(ROWS))}.values())
    target = f"sample_users ({', '.join(files.USER_COLUMNS)})"
    with rig.install() as install, closing(sqlite3.connect(install.url.removeprefix("sqlite:///"))) as sqlite:
        began = time.perf_counter()
        sqlite.executemany(f"INSERT INTO {target} VALUES (?, ?, ?, ?, ?)", rows)
        sqlite.commit()
        yield "Floor: a bare `executemany` on SQLite", f"{time.perf_counter() - began:.2f} s"
    with (
        rig.install("PostgreSQL") as install,
        psycopg.connect(install.url.replace("+psycopg", "")) as postgres,
    ):
        began = time.perf_counter()
        with postgres.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        postgres.commit()
        yield "Floor: a bare COPY on PostgreSQL", f"{time.perf_counter() - began:.2f} s"


def through_the_api(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(ROWS)

    def served(kind: str) -> float:
        with rig.install(kind) as install, install.served() as server:
            began = time.perf_counter()
            server.wait(upload := server.upload("users", rig.users(rows)), "staged")
            server.accept(upload)
            assert server.wait(upload, "processed")["counts"]["created"] == valid_users(rows)
            return time.perf_counter() - began

    def compare(kind: str) -> Line:
        ratio, *_ = compare_times(lambda: served(kind), lambda: create(rig, kind, rows))
        return f"Through the API with one RQ worker, on {kind}", f"{ratio:.0%} of the time of `importer run`"

    yield from map(compare, rig.databases)


def growth(rig: Rig) -> Iterator[Line]:
    """Each kind of file at one size and at four times that."""
    categories = ["Books", "garden", "Kitchen", "OFFICE", "Toys"]
    kinds: list[tuple[str, str, int, str, list[str], Callable[[int], list[object]]]] = [
        ("All rows invalid", "users", 50_000, "failed", ["email", "name"], files.short_invalid),
        ("100 columns", "wide", 10_000, "created", WIDE_COLUMNS, lambda n: [n + at for at in range(100)]),
        (
            "A lookup, by the ORM",
            "plain_products",
            25_000,
            "created",
            ["sku", "name", "category"],
            lambda n: [n, "A", categories[n % 5]],
        ),
    ]
    for name, resource, full_rows, outcome, header, row in kinds:
        rows, seconds = rig.scaled(full_rows), []
        for count in (rows, 4 * rows):
            file = files.write_csv(rig.folder / "growth.csv", header, map(row, range(count)))
            with rig.install(samples=resource != "wide") as install:
                seconds.append(install.run(resource, file, **{outcome: count}).seconds)
        yield name, f"{rows:,} rows in {seconds[0]:.1f} s, {4 * rows:,} in {seconds[1]:.1f} s"
