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
    few = rig.scaled(ROWS)

    def imported(kind: str, file: Path, rows: int = few) -> tuple[float, float]:
        with rig.install(kind) as install:
            done = install.run("orders", file, created=rows)
        assert done.summary["parents"]["created"] == rows // LINES
        return done.seconds, done.megabytes

    def compare(kind: str, name: str, file: Path) -> Line:
        ratio, flat, own = compare_times(lambda: create(rig, kind, few), lambda: imported(kind, file)[0])
        return (
            f"{few:,} {name}, on {kind}",
            f"{ratio:.0%} of the flat rate ({own:.1f} s against {flat:.1f} s)",
        )

    file, first = write_orders(rig, few), rig.databases[0]
    yield from (compare(kind, f"lines of {few // LINES:,} orders", file) for kind in rig.databases)
    yield compare(first, "such lines in random order", write_orders(rig, few, shuffled=True))
    (_, small), (seconds, large) = (
        imported(first, file),
        imported(first, write_orders(rig, 10 * few), 10 * few),
    )
    yield (
        f"{10 * few:,} lines, on {first}",
        f"{seconds:.0f} s in {large:.0f} MB, against {small:.0f} MB for a tenth",
    )
