"""Large files: rate, memory, and Review's pages."""

import html
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks import files
from benchmarks.files import valid_users
from benchmarks.rig import Installation, Measured, Rig, Server
from benchmarks.speed import ROUNDS, ROWS, Line, create
from tests.support.commands import run_sql

MILLION = 1_000_000


def million(rig: Rig) -> Iterator[Line]:
    few, many = rig.scaled(ROWS), rig.scaled(MILLION)
    large = rig.users(many)
    for kind in rig.databases:
        before = create(rig, kind, few)
        with rig.install(kind) as install:
            whole = install.run(
                "users", large, "--errors", rig.folder / "errors.csv", created=valid_users(many)
            )
            added = median(_added(install, few, many + at * few) for at in range(ROUNDS))
        small = median([before, create(rig, kind, few), create(rig, kind, few)])
        share = small * many / few / whole.seconds
        yield f"{many:,} rows on {kind}", f"{whole.seconds:.0f} s, {share:.0%} of the rate at {few:,}"
        yield (
            f"{few:,} into a table of {valid_users(many):,}, on {kind}",
            f"{small / added:.0%} of the rate into an empty one",
        )
        yield f"Peak memory, {many:,}-row CSV and its error report, on {kind}", f"{whole.megabytes:.0f} MB"


def _added(install: Installation, rows: int, first: int) -> float:
    """The table is then as it was."""
    ((newest,),) = run_sql(install.url, "SELECT max(id) FROM sample_users")
    added = install.run("users", install.rig.users(rows, first=first), created=valid_users(rows))
    run_sql(install.url, f"DELETE FROM sample_users WHERE id > {newest}")
    return added.seconds


def self_referring(rig: Rig) -> Iterator[Line]:
    for kind in rig.databases:
        for rows in map(rig.scaled, (200_000, 400_000)):
            file = files.write_csv(
                rig.folder / "employees.csv", ["email", "name", "manager"], files.employees(rows)
            )
            with rig.install(kind, samples=False) as install:
                run = install.run("employees", file, created=rows)
                assert run_sql(install.url, "SELECT count(manager_id) FROM employees") == [(rows - 1,)]
            yield (
                f"Peak memory, {rows:,} rows that name their managers' rows, on {kind}",
                f"{run.megabytes:.0f} MB, in {run.seconds:.0f} s",
            )


def million_xlsx(rig: Rig) -> Iterator[Line]:
    many = rig.scaled(MILLION)
    with rig.install() as install:
        whole = install.run("users", rig.users(many, "xlsx"), created=valid_users(many))
    yield (
        f"Peak memory, {many:,}-row XLSX with shared strings",
        f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s",
    )


def million_in_other_formats(rig: Rig) -> Iterator[Line]:
    few, many = rig.scaled(ROWS), rig.scaled(MILLION)
    for suffix, name in (("ods", "ODS"), ("json", "JSON"), ("gz", "gzipped CSV")):
        with rig.install() as install:
            small = install.run("users", rig.users(few, suffix), created=valid_users(few))
        with rig.install() as install:
            whole = install.run("users", rig.users(many, suffix), created=valid_users(many))
        yield (
            f"Peak memory, {many:,}-row {name}",
            f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s; at {few:,} rows, {small.megabytes:.0f} MB",
        )


def million_synced(rig: Rig) -> Iterator[Line]:
    def synced(count: int) -> Measured:
        """The file lacks one record in ten."""
        with rig.install(samples=False) as install:
            with closing(sqlite3.connect(install.url.removeprefix("sqlite:///"))) as sqlite, sqlite:
                sqlite.executemany("INSERT INTO staff (code) VALUES (?)", zip(range(count)))
            file = files.write_csv(rig.folder / "sync.csv", ["code"], ([n] for n in range(count) if n % 10))
            measured = install.run("staff", file, "--sync", unchanged=count - count // 10)
        assert measured.summary["missing"]["retired"] == count // 10, measured.summary
        return measured

    few, many = rig.scaled(ROWS), rig.scaled(MILLION)
    small, whole = synced(few), synced(many)
    yield (
        f"Peak memory, a sync of {many:,} records that retires a tenth",
        f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s; at {few:,} records, {small.megabytes:.0f} MB",
    )


def review_pages(rig: Rig) -> Iterator[Line]:
    many = rig.scaled(MILLION)
    for kind in rig.databases:
        with rig.install(kind) as install, install.served() as server:
            server.wait(upload := server.upload("users", rig.users(many)), "staged")
            page = f"/uploads/{upload}"
            firsts = [f"{page}?tab={tab}" for tab in ("valid", "invalid", "duplicate", "all")]
            groups = map(html.unescape, re.findall(r'id="group-\w+" href="([^"]+)"', server.get(page)))
            paths = [
                url + place
                for url in (*firsts, *groups)
                for place in ("", f"&after={many // 2}", f"&before={many * 2}")
            ]
            slowest = max(
                _milliseconds(server, path, many) for path in [*paths, f"{page}?row={many * 7 // 9}"]
            )
            yield f"Slowest Review page of {many:,} rows, on {kind}", f"{slowest:.0f} ms"


def _milliseconds(server: Server, path: str, rows: int) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        assert f"Review {rows:,} rows" in server.get(path)
        times.append(time.perf_counter() - began)
    return median(times) * 1000
