"""How fast a record's history answers in a large table, and what keeping its index costs an import."""

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks import files
from benchmarks.rig import Installation, Rig, Server
from benchmarks.speed import ROWS, Line
from importer.record_history import index
from importer.standalone.app import build_app
from importer.standalone.database import db
from importer.standalone.settings import Settings
from importer.undo.log import UndoLog
from tests.support.commands import run_sql

UPLOADS, UPDATES, ASKED = 100, 5, 40


def answers(rig: Rig) -> Iterator[Line]:
    """Every record is really imported. Updates in random order follow, so that logs' ranges overlap."""
    each, chance = rig.scaled(10_000), random.Random(0)
    total = each * UPLOADS
    often = chance.sample(range(total), ASKED)
    for kind in rig.databases:
        with rig.install(kind, samples=False) as install, install.served() as server:
            for first in range(0, total, each):
                _import(rig, server, range(first, first + each), "created")
            for week in range(UPDATES):
                numbers = list({*often, *chance.sample(range(total), each)})
                _import(rig, server, chance.sample(numbers, len(numbers)), f"week {week}")
            often_ids = run_sql(
                install.url, f"SELECT id FROM members WHERE code IN {tuple(f'M{n}' for n in often)}"
            )
            times = []
            for (record_id,) in often_ids:
                began = time.perf_counter()
                entries = json.loads(server.get(f"/api/records/members/{record_id}/history"))
                times.append((time.perf_counter() - began) * 1000)
                assert [entry["outcome"] for entry in entries] == ["updated"] * UPDATES + ["created"], entries
        yield (
            f"A history of {UPDATES + 1} imports, among {total:,} records from {UPLOADS} uploads, on {kind}",
            f"{median(times):.0f} ms; slowest of {ASKED}, {max(times):.0f} ms",
        )


def _import(rig: Rig, server: Server, numbers: Sequence[int], name: str) -> None:
    file = files.write_csv(rig.folder / "members.csv", ["code", "name"], ([f"M{n}", name] for n in numbers))
    server.wait(upload := server.upload("members", file, mode="upsert"), "staged")
    server.accept(upload)
    counts = server.wait(upload, "processed")["counts"]
    assert counts["created"] + counts["updated"] == len(numbers), counts


def cost(rig: Rig) -> Iterator[Line]:
    """The index's own calls are timed within the import, since whole runs vary by more than that."""
    rows = rig.scaled(ROWS)
    cases = (("creating", rig.users(rows)), ("updating half of", rig.users(rows, rename_one_in=2)))
    for kind in rig.databases:
        with rig.install(kind) as install:
            for doing, file in cases:
                yield (
                    f"History's share of the CPU time of {doing} {rows:,} users, on {kind}",
                    f"{_share_of_index(install, file):.1%}",
                )


def _share_of_index(install: Installation, file: Path) -> float:
    """Import in this process, so that start-up does not make the share look smaller."""
    spent = []

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            began = time.thread_time()
            result = function(*arguments)
            spent.append(time.thread_time() - began)
            return result

        return call

    app = build_app(Settings(install.environ), pages=False)
    listing = property(timed(vars(UndoLog)["identities"].fget))
    with patch.object(index, "add", timed(index.add)), patch.object(UndoLog, "identities", listing):
        began = time.process_time()
        words = ["importer", "run", "users", str(file), "--mode", "upsert", "--allow-invalid"]
        result = app.test_cli_runner().invoke(args=words)
        whole = time.process_time() - began
    assert result.exit_code == 0 and spent, result.output
    with app.app_context():
        db.engine.dispose()
    return sum(spent) / whole
