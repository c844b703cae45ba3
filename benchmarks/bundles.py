"""A bundle of five parts, beside the same parts imported one by one."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import files
from benchmarks.rig import Measured, Rig
from benchmarks.speed import Line, compare_times

ROWS = 500_000
Sheets = dict[str, list[list[str]]]  # each with its header first, in import order


def customer_data(rows: int, week: int = 1) -> Sheets:
    """Make the sheets of the sample bundle, with `rows` rows in all. Each refers to rows all over the others.

    Later weeks rename a third of the companies, and move a third of the contacts to another company.
    """
    companies, contacts, tags, deals = rows // 10, rows * 3 // 10, rows // 100, rows // 5
    lines = rows - companies - contacts - tags - deals

    def change(number: int) -> int:
        return 0 if number % 3 else week - 1

    return {
        "Companies": [
            ["Id", "Name", "City", "Employees"],
            *([f"C-{n}", f"Company {n}{'*' * change(n)}", "Leeds", str(n % 500)] for n in range(companies)),
        ],
        "Contacts": [
            ["Id", "Name", "Email", "Company Id"],
            *(
                [f"P-{n}", f"Contact {n}", f"c{n}@example.com", f"C-{(n * 7919 + change(n)) % companies}"]
                for n in range(contacts)
            ),
        ],
        "Tags": [["Id", "Name"], *([f"T-{n}", f"Tag {n}"] for n in range(tags))],
        "Deals": [
            ["Id", "Title", "Company Id", "Contact Id", "Tags"],
            *(
                [
                    f"D-{n}",
                    f"Deal {n}",
                    f"C-{n * 31 % companies}",
                    f"P-{n * 7919 % contacts}",
                    f"T-{n % tags}",
                ]
                for n in range(deals)
            ),
        ],
        "Deal lines": [
            ["Deal Id", "Item", "Price"],
            *([f"D-{n % deals}", f"Item {n}", f"{n % 9000 / 100:.2f}"] for n in range(lines)),
        ],
    }


def write_parts(folder: Path, sheets: Sheets) -> tuple[Path, dict[str, Path]]:
    """Write a CSV file for each sheet, and an archive of them all. Return it, and the files by resource."""
    folder.mkdir(exist_ok=True)
    parts = {
        name.lower().replace(" ", "-"): files.write_csv(folder / f"{name}.csv", header, rows)
        for name, (header, *rows) in sheets.items()
    }
    with zipfile.ZipFile(whole := folder / "crm.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in parts.values():
            archive.write(file, file.name)
    return whole, parts


def bundle(rig: Rig) -> Iterator[Line]:
    rows = rig.scaled(ROWS)
    whole, parts = write_parts(rig.folder / "bundle", customer_data(rows))
    tenth, _ = write_parts(rig.folder / "tenth", customer_data(rows // 10))

    def as_one(kind: str, file: Path = whole, created: int = rows) -> Measured:
        with rig.install(kind) as install:
            return install.run("crm", file, created=created)

    def one_by_one(kind: str) -> float:
        with rig.install(kind) as install:
            return sum(install.run(name, file, failed=0).seconds for name, file in parts.items())

    def measure(kind: str) -> Iterator[Line]:
        peaks = []

        def seconds_as_one() -> float:
            peaks.append((done := as_one(kind)).megabytes)
            return done.seconds

        ratio, apart, together = compare_times(lambda: one_by_one(kind), seconds_as_one)
        small = as_one(kind, tenth, rows // 10)
        yield (
            f"A bundle of five parts and {rows:,} rows, on {kind}",
            f"{ratio:.0%} of the rate of its parts one by one ({together:.0f} s against {apart:.0f} s), "
            f"in {max(peaks):.0f} MB",
        )
        yield f"A tenth of it, on {kind}", f"{small.seconds:.1f} s, in {small.megabytes:.0f} MB"

    for kind in rig.databases:
        yield from measure(kind)
