"""This checkout's speed beside the baseline's: creating, upserting, and searching in Review."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks import files
from benchmarks.files import valid_users
from benchmarks.releases import CHECKOUT, Release
from benchmarks.rig import Rig, Server
from benchmarks.scale import MILLION
from benchmarks.speed import ROUNDS, ROWS, Line, median_round
from tests.support.commands import run_sql

MODEL_ROWS = 50_000


def in_bulk(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(ROWS)

    def create_and_upsert(kind: str, release: Release) -> list[float]:
        with rig.install(kind, release=release) as install:
            runs = [install.run("users", rig.users(rows), created=valid_users(rows))]
            # Of the 50 rows in 100 that the second file renames, one is a repeat.
            for one_in, updated in ((100, rows // 100), (2, rows * 49 // 100)):
                counts = {"created": 0, "updated": updated, "unchanged": valid_users(rows) - updated}
                runs.append(
                    install.run("users", rig.users(rows, rename_one_in=one_in), "--mode", "upsert", **counts)
                )
        return [run.seconds for run in runs]

    names = [f"Create {rows:,} users", "Upsert them with 1% changed", "Upsert them with half changed"]
    for kind in rig.databases:
        yield from _compare(rig, kind, names, partial(create_and_upsert, kind))


def through_a_model(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(MODEL_ROWS)

    def create(kind: str, release: Release) -> list[float]:
        with rig.install(kind, samples=False, release=release) as install:
            run = install.run("validated_users", rig.users(rows), created=valid_users(rows))
            tidied = "SELECT count(*) FROM validated_users WHERE phone = replace(phone, ' ', '')"
            assert run_sql(install.url, tidied) == [(valid_users(rows),)], "The validator did not run."
        return [run.seconds]

    names = [f"Create {rows:,} users through a model with a validator"]
    for kind in rig.databases:
        yield from _compare(rig, kind, names, partial(create, kind))


def search(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(MILLION)
    first, *_ = next(files.users(1))
    ((late, *_),) = deque(files.users(rows - 1), maxlen=1)  # the email of the last row but one
    searches = {"nowhere": [], f"{rows - 2}@": [late]}

    def timed(staged: dict[Release, tuple[Server, int]], release: Release) -> list[float]:
        server, upload = staged[release]
        times = []
        for text, emails in searches.items():
            began = time.perf_counter()
            page = server.get(f"/uploads/{upload}?tab=all&search={text}")
            times.append(time.perf_counter() - began)
            assert f"Review {rows:,} rows" in page
            assert [email for email in (first, late) if email in page] == emails
        return times

    names = [f"A search of {rows:,} rows that finds {found}" for found in ("nothing", "one near the end")]
    for kind in rig.databases:
        with ExitStack() as stack:
            staged = {}
            for release in (rig.baseline, CHECKOUT):
                server = stack.enter_context(stack.enter_context(rig.install(kind, release=release)).served())
                server.wait(upload := server.upload("users", rig.users(rows)), "staged")
                staged[release] = server, upload
            yield from _compare(rig, kind, names, partial(timed, staged))


def _compare(rig: Rig, kind: str, names: list[str], play: Callable[[Release], list[float]]) -> Iterator[Line]:
    """Play rounds with the two releases in turn. `play` returns one time for each of `names`."""
    rounds = [(play(rig.baseline), play(CHECKOUT)) for _ in range(ROUNDS)]
    for at, name in enumerate(names):
        ratio, theirs, ours = median_round([(theirs[at], ours[at]) for theirs, ours in rounds])
        yield (
            f"{name}, on {kind}",
            f"{ratio:.2f}× as fast as the baseline ({ours:.2f} s against {theirs:.2f} s)",
        )
