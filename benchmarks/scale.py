"""A million rows: rate, memory, and Review's pages."""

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
    large = rig.users(MILLION)
    for kind in rig.databases:
        before = create(rig, kind)
        with rig.install(kind) as install:
            whole = install.run(
                "users", large, "--errors", rig.folder / "errors.csv", created=valid_users(MILLION)
            )
            added = median(_added(install, MILLION + at * ROWS) for at in range(ROUNDS))
        small = median([before, create(rig, kind), create(rig, kind)])
        share = small * MILLION / ROWS / whole.seconds
        yield f"1,000,000 rows on {kind}", f"{whole.seconds:.0f} s, {share:.0%} of the rate at 100,000"
        yield (
            f"100,000 into a table of 970,000, on {kind}",
            f"{small / added:.0%} of the rate into an empty one",
        )
        yield f"Peak memory, 1,000,000-row CSV and its error report, on {kind}", f"{whole.megabytes:.0f} MB"


def _added(install: Installation, first: int) -> float:
    """The table is then as it was."""
    ((newest,),) = run_sql(install.url, "SELECT max(id) FROM sample_users")
    added = install.run("users", install.rig.users(ROWS, first=first), created=valid_users(ROWS))
    run_sql(install.url, f"DELETE FROM sample_users WHERE id > {newest}")
    return added.seconds


def million_xlsx(rig: Rig) -> Iterator[Line]:
    with rig.install() as install:
        whole = install.run("users", rig.users(MILLION, "xlsx"), created=valid_users(MILLION))
    yield (
        "Peak memory, 1,000,000-row XLSX with shared strings",
        f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s",
    )


def million_in_other_formats(rig: Rig) -> Iterator[Line]:
    for suffix, name in (("ods", "ODS"), ("json", "JSON"), ("gz", "gzipped CSV")):
        with rig.install() as install:
            small = install.run("users", rig.users(ROWS, suffix), created=valid_users(ROWS))
        with rig.install() as install:
            whole = install.run("users", rig.users(MILLION, suffix), created=valid_users(MILLION))
        yield (
            f"Peak memory, 1,000,000-row {name}",
            f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s; at 100,000 rows, {small.megabytes:.0f} MB",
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

    small, whole = synced(ROWS), synced(MILLION)
    yield (
        "Peak memory, a sync of 1,000,000 records that retires a tenth",
        f"{whole.megabytes:.0f} MB, in {whole.seconds:.0f} s; at 100,000 records, {small.megabytes:.0f} MB",
    )


def review_pages(rig: Rig) -> Iterator[Line]:
    for kind in rig.databases:
        with rig.install(kind) as install, install.served() as server:
            server.wait(upload := server.upload("users", rig.users(MILLION)), "staged")
            page = f"/uploads/{upload}"
            firsts = [f"{page}?tab={tab}" for tab in ("valid", "invalid", "duplicate", "all")]
            groups = map(html.unescape, re.findall(r'id="group-\w+" href="([^"]+)"', server.get(page)))
            paths = [
                url + place
                for url in (*firsts, *groups)
                for place in ("", "&after=500000", "&before=2000000")
            ]
            slowest = max(_milliseconds(server, path) for path in [*paths, f"{page}?row=777777"])
            yield f"Slowest Review page of 1,000,000 rows, on {kind}", f"{slowest:.0f} ms"
            search = _milliseconds(server, f"{page}?tab=all&search=nowhere")
            yield f"A search of those rows that finds nothing, on {kind}", f"{search:.0f} ms"


def _milliseconds(server: Server, path: str) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        assert "Review 1,000,000 rows" in server.get(path)
        times.append(time.perf_counter() - began)
    return median(times) * 1000
