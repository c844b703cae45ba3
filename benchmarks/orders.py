"""Orders with their lines, beside as many flat rows."""

import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks import files
from benchmarks.rig import Rig
from benchmarks.speed import ROWS, Line, compare_times, create

HEADER = ["order", "order.customer", "order.placed_on", "sku", "quantity", "price"]
LINES = 4  # of each order


def write_orders(rig: Rig, rows: int, *, shuffled: bool = False) -> Path:
    numbers = list(range(rows))
    if shuffled:
        random.Random(0).shuffle(numbers)
    lines = (
        [
            f"N{order:07}",
            f"Customer {order % 997}",
            f"2024-03-{order % 28 + 1:02}",
            f"S{line}",
            line + 1,
            f"{(order * 7 + line) % 9000 / 100:.2f}",
        ]
        for order, line in (divmod(number, LINES) for number in numbers)
    )
    return files.write_csv(rig.folder / f"orders-{rows}-{shuffled}.csv", HEADER, lines)


def orders(rig: Rig) -> Iterator[Line]:
    def imported(kind: str, file: Path, rows: int = ROWS) -> tuple[float, float]:
        with rig.install(kind) as install:
            done = install.run("orders", file, created=rows)
        assert done.summary["parents"]["created"] == rows // LINES
        return done.seconds, done.megabytes

    def compare(kind: str, name: str, file: Path) -> Line:
        ratio, flat, own = compare_times(lambda: create(rig, kind), lambda: imported(kind, file)[0])
        return (
            f"100,000 {name}, on {kind}",
            f"{ratio:.0%} of the flat rate ({own:.1f} s against {flat:.1f} s)",
        )

    file, first = write_orders(rig, ROWS), rig.databases[0]
    yield from (compare(kind, "lines of 25,000 orders", file) for kind in rig.databases)
    yield compare(first, "such lines in random order", write_orders(rig, ROWS, shuffled=True))
    (_, small), (seconds, large) = (
        imported(first, file),
        imported(first, write_orders(rig, 10 * ROWS), 10 * ROWS),
    )
    yield (
        f"1,000,000 lines, on {first}",
        f"{seconds:.0f} s in {large:.0f} MB, against {small:.0f} MB for a tenth",
    )
