"""Store staged rows a batch at a time, as compressed blocks.

One SQL row for each row of a file would cost more than importing the file, in time and in space. So a row
stays in its block for as long as it is only cells and the result of validating them. `db.rows.loosen` takes
it out when anything else has to be stored for it. It is then a *loose row*, in `importer_rows`, and never
goes back. So code that reads the blocks first, and the loose rows second, cannot miss a row that is moved
meanwhile.

A block has these columns. A *position* is a row's index in its block.

- `runs`: the rows' numbers, as JSON pairs of a first number and a count.
- `plans`: a letter for each position: the row's plan, or that it is not yet validated, or that it is loose.
- `summary`: the totals that Review needs, over the rows that are still in the block.
- `cells`: a line of JSON for each position.
- `results`: the columns of `Validations` that the import needs, each as a JSON list by position.
- `review_results`: the other columns of `Validations`. Both leave out a column that has no values.
- `problems` and `messages`: a JSON list for each column of `StoredProblem`. The long ones are in `messages`.
- `digests`: the rows' keys and unique values, hashed; see `db.digests`. A loose row's may be left in it.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from itertools import chain, compress, pairwise
from operator import not_, sub
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Select, bindparam, false, or_, select

from importer.db import compression, digests
from importer.db.row_types import PAST_LAST_ROW, pick
from importer.db.tables import blocks

LETTER_OF_PLAN = {
    "create": "c",
    "update": "u",
    "unchanged": "n",
    "exists": "e",
    "invalid": "i",
    "skip": "s",
    "remove": "r",
}
UNVALIDATED, LOOSE = "?", "-"
# Nobody is shown a row before it is validated, so any plan will do for it until then.
PLAN_OF_LETTER: dict[str, Any] = {letter: plan for plan, letter in LETTER_OF_PLAN.items()} | {
    UNVALIDATED: "create"
}
IN_BLOCK = "".join(PLAN_OF_LETTER)  # the letters of the rows that are not loose

# The columns that are read only on request, because they are large.
PARTS = ("problems", "digests", "messages", "results", "review_results", "cells")
_LARGEST_PARTS = {"messages", "results", "review_results", "cells"}
_BLOCKS_PER_QUERY = 16  # if none of the largest parts is wanted
_BLOCKS_AHEAD = 2  # that `with_texts` decompresses before they are asked for
_MESSAGE_COLUMNS = ("message", "wording")
_REVIEW_COLUMNS = ("key", "claims", "matched", "effects")


class StoredProblem(NamedTuple):
    """A problem as a block or `importer_problems` holds it. `position` orders the problems of one row."""

    number: int
    position: int
    code: str
    field: str
    message: str
    wording: str | None
    value: str
    suggestion: str
    warning: bool


class Block:
    """One block, with the parts that were read. Each part is unpacked when it is first used."""

    def __init__(self, stored: Mapping[Any, Any]) -> None:
        self._stored = stored
        self.upload_id: int = stored["upload_id"]
        self.first_row: int = stored["first_row"]
        self.last_row: int = stored["last_row"]
        self.plans: str = stored["plans"]

    @cached_property
    def numbers(self) -> Sequence[int]:
        """List the row number at each position."""
        runs = [range(first, first + count) for first, count in orjson.loads(self._stored["runs"])]
        return runs[0] if len(runs) == 1 else list(chain.from_iterable(runs))

    def positions(self, letters: str = IN_BLOCK, first: int = 0, last: int = PAST_LAST_ROW) -> list[int]:
        """List the positions of the rows from `first` to `last` whose plan has one of these letters."""
        start, end = bisect_left(self.numbers, first), bisect_right(self.numbers, last)
        is_wanted = self.plans[start:end].encode().translate(_flags_of(letters))
        return list(compress(range(start, end), is_wanted))

    def positions_of(self, numbers: Sequence[int]) -> list[int]:
        """List the positions of those of these rows that are in the block."""
        if len(numbers) == len(self.numbers) and list(numbers) == list(self.numbers):
            return self.positions()
        candidates = (
            (bisect_left(self.numbers, number), number) for number in numbers if number <= self.last_row
        )
        return [at for at, number in candidates if self.numbers[at] == number and self.plans[at] != LOOSE]

    def numbers_at(self, positions: Sequence[int]) -> list[int]:
        return pick(self.numbers, positions)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Return the number of rows that `matched` a record, and the number that have each `effects`."""
        return dict(orjson.loads(self._stored["summary"]))

    @property
    def text(self) -> bytes:
        """Return the lines of JSON that hold the rows' cells."""
        return compression.decompress(self._stored["cells"])

    @cached_property
    def cells(self) -> list[str]:
        """List each position's cells, as JSON."""
        return _unpack_cells(self._stored["cells"])

    @cached_property
    def results(self) -> dict[str, list[Any]]:
        return _unpack_results(self._stored.get("results")) | _unpack(self._stored.get("review_results"))

    def result(self, name: str) -> list[Any]:
        """List one column of `Validations`, by position."""
        return self.results.get(name) or [None] * len(self.plans)

    def results_at(self, name: str, positions: Sequence[int]) -> list[Any]:
        return pick(self.results[name], positions) if name in self.results else [None] * len(positions)

    def cells_at(self, positions: Sequence[int]) -> list[str]:
        return pick(self.cells, positions)

    def plans_at(self, positions: Sequence[int]) -> list[Any]:
        return list(map(PLAN_OF_LETTER.__getitem__, pick(self.plans, positions)))

    @property
    def packed_digests(self) -> bytes:
        return bytes(self._stored["digests"] or b"")

    @cached_property
    def digests(self) -> Sequence[int]:
        return digests.unpack(self.packed_digests)

    @cached_property
    def _problem_columns(self) -> dict[str, list[Any]]:
        """Return the columns of the problems that were read, without the problems of loose rows."""
        columns = _unpack(self._stored["problems"]) | _unpack(self._stored.get("messages"))
        if not columns or LOOSE not in self.plans:
            return columns
        loose = {self.numbers[match.start()] for match in re.finditer(LOOSE, self.plans)}
        is_kept = list(map(not_, map(loose.__contains__, columns["number"])))
        return {name: list(compress(values, is_kept)) for name, values in columns.items()}

    def problem_column(self, name: str) -> list[Any]:
        """List one column of `StoredProblem`, in row order."""
        return self._problem_columns[name] if self._problem_columns else []

    def problems_of(self, numbers: Collection[int]) -> list[StoredProblem]:
        """List the problems of these rows. `numbers` should be a set."""
        indexes = [index for index, number in enumerate(self.problem_column("number")) if number in numbers]
        columns = (map(self.problem_column(name).__getitem__, indexes) for name in StoredProblem._fields)
        return list(map(StoredProblem, *columns))


@cache
def _flags_of(letters: str) -> bytes:
    """Return a table for `bytes.translate` that gives 1 for each of these letters, and otherwise 0."""
    return bytes(chr(code) in letters for code in range(256))


def _pack(columns: Mapping[str, Sequence[Any]]) -> bytes | None:
    return compression.compress(orjson.dumps(columns)) if columns else None


def _unpack(packed: bytes | None) -> dict[str, list[Any]]:
    return dict(orjson.loads(compression.decompress(packed))) if packed else {}


# One chunk after another reads the same block, so the last results are kept. They must not be changed.
_unpack_results = lru_cache(maxsize=1)(_unpack)


@lru_cache(maxsize=1)
def _unpack_cells(packed: bytes) -> list[str]:
    return compression.decompress(packed).decode().split("\n")[:-1]


# Reading.

_SMALL_COLUMNS = [column for column in blocks.c if column.name not in PARTS]
_SPANS_REACHING_INTO = select(blocks.c.first_row, blocks.c.last_row).where(
    blocks.c.upload_id == bindparam("upload_id"),
    blocks.c.last_row >= bindparam("first"),
    blocks.c.first_row <= bindparam("last"),
)


def scan(
    connection: Connection,
    upload_id: int,
    *parts: str,
    first: int = 0,
    last: int = PAST_LAST_ROW,
    letters: str | None = None,
    with_part: str | None = None,
    backwards: bool = False,
) -> Iterator[Block]:
    """Yield the blocks that reach into the rows from `first` to `last`, with these parts.

    `letters` skips the blocks in which no plan has one of them. `with_part` skips those in which that part is
    empty.
    """
    query = _SPANS_REACHING_INTO
    if letters is not None:
        query = query.where(or_(false(), *(blocks.c.plans.contains(letter) for letter in letters)))
    if with_part:
        query = query.where(blocks.c[with_part].is_not(None))
    spans = connection.execute(query, {"upload_id": upload_id, "first": first, "last": last})
    return _read(connection, upload_id, sorted((end for _, end in spans), reverse=backwards), parts)


def with_texts(held: Iterable[Block]) -> Iterator[tuple[Block, bytes]]:
    """Yield each block with its `text`. A second thread decompresses ahead, which halves a search's time."""
    with ThreadPoolExecutor(1, "importer-search") as pool:
        ahead: deque[Future[tuple[Block, bytes]]] = deque()
        for block in held:
            ahead.append(pool.submit(lambda block: (block, block.text), block))
            if len(ahead) > _BLOCKS_AHEAD:
                yield ahead.popleft().result()
        yield from map(Future.result, ahead)


def containing(
    connection: Connection, upload_id: int, numbers: Collection[int], *parts: str, lock: bool = False
) -> Iterator[tuple[Block, list[int]]]:
    """Yield each block that has any of these rows, with their positions.

    Pass `lock` in order to change the blocks. They are locked in row order, so that writers cannot deadlock.
    """
    if not (ordered := sorted(set(numbers))):
        return
    spans = connection.execute(
        _SPANS_REACHING_INTO, {"upload_id": upload_id, "first": ordered[0], "last": ordered[-1]}
    )
    wanted = {
        last: inside
        for first, last in sorted(map(tuple, spans))
        if (inside := ordered[bisect_left(ordered, first) : bisect_right(ordered, last)])
    }
    for block in _read(connection, upload_id, list(wanted), parts, lock):
        if positions := block.positions_of(wanted[block.last_row]):
            yield block, positions


def _read(
    connection: Connection, upload_id: int, last_rows: list[int], parts: tuple[str, ...], lock: bool = False
) -> Iterator[Block]:
    """Yield the blocks that end at these rows, in that order. The connection is free between two blocks."""
    step = _BLOCKS_PER_QUERY if _LARGEST_PARTS.isdisjoint(parts) and not lock else 1
    for ends in (last_rows[start : start + step] for start in range(0, len(last_rows), step)):
        result = connection.execute(_select(parts, lock), {"upload_id": upload_id, "ends": ends})
        by_end = {stored["last_row"]: stored for stored in result.mappings()}
        yield from (Block(by_end[end]) for end in ends if end in by_end)


@cache
def _select(parts: tuple[str, ...], lock: bool) -> Select[Any]:
    query = select(*_SMALL_COLUMNS, *(blocks.c[part] for part in parts)).where(
        blocks.c.upload_id == bindparam("upload_id"), blocks.c.last_row.in_(bindparam("ends"))
    )
    return query.with_for_update() if lock else query


# Writing.


def new(upload_id: int, numbers: Sequence[int], cells: bytearray) -> dict[str, Any]:
    """Return the columns of a block of rows that are not yet validated. `cells` has a line of JSON a row."""
    # A run starts at each row that does not directly follow the one before.
    starts = [
        0,
        *compress(range(1, len(numbers)), map((1).__ne__, map(sub, numbers[1:], numbers))),
        len(numbers),
    ]
    runs = [(numbers[start], end - start) for start, end in pairwise(starts)]
    return dict.fromkeys(PARTS) | {
        "upload_id": upload_id,
        "first_row": numbers[0],
        "last_row": numbers[-1],
        "runs": orjson.dumps(runs).decode(),
        "summary": _summary("", {}),
        "plans": UNVALIDATED * len(numbers),
        "cells": compression.compress(cells),
    }


def is_empty(plans: str) -> bool:
    """Say whether all of a block's rows are loose. Such a block is not kept."""
    return not plans.strip(LOOSE)


def insert(connection: Connection, columns: Mapping[str, Any]) -> None:
    if not is_empty(columns["plans"]):
        connection.execute(blocks.insert(), columns)


def update(connection: Connection, block: Block, columns: Mapping[str, Any]) -> None:
    """Store changed columns of a locked block, or delete the block if all of its rows are now loose."""
    this = (blocks.c.upload_id == block.upload_id, blocks.c.last_row == block.last_row)
    if is_empty(columns["plans"]):
        connection.execute(blocks.delete().where(*this))
    else:
        connection.execute(blocks.update().where(*this), columns)


def with_validations(
    block: Block,
    positions: Sequence[int],
    letters: Sequence[str],
    results: Mapping[str, Sequence[Any]],
    problems: Sequence[StoredProblem],
    entries: Sequence[int],
) -> dict[str, Any]:
    """Return the columns that change when the rows at these positions are validated.

    The rows get these plan `letters` and `results`. Their problems and their digests' `entries` are replaced.
    """
    plans = "".join(_replaced(block.plans, positions, letters))
    if is_empty(plans):
        return {"plans": plans}
    if len(positions) < len(plans):
        numbers = set(block.numbers_at(positions))
        problems = sorted([*block.problems_of(set(block.numbers) - numbers), *problems])
        entries = sorted([*digests.without(block.digests, numbers), *entries])
    merged = {name: _replaced(block.result(name), positions, values) for name, values in results.items()}
    merged = {name: values for name, values in merged.items() if any(values) or "" in values}
    summary = _summary(plans, merged)
    for_review = {name: merged.pop(name) for name in _REVIEW_COLUMNS if name in merged}
    by_column = dict(zip(StoredProblem._fields, zip(*problems, strict=True), strict=False))
    messages = {name: by_column.pop(name) for name in _MESSAGE_COLUMNS if name in by_column}
    return {
        "plans": plans,
        "summary": summary,
        "results": _pack(merged),
        "review_results": _pack(for_review),
        "problems": _pack(by_column),
        "messages": _pack(messages),
        "digests": digests.pack(entries) or None,
    }


def with_rows_loosened(block: Block, positions: Sequence[int]) -> dict[str, Any]:
    """Return the columns that change when the rows at these positions become loose."""
    letters = "".join(_replaced(block.plans, positions, LOOSE * len(positions)))
    return {"plans": letters, "summary": _summary(letters, block.results)}


def _replaced(old: Sequence[Any], positions: Sequence[int], new: Sequence[Any]) -> list[Any]:
    """Return a column with new values at these positions, which are in ascending order."""
    if len(positions) == len(old):
        return list(new)
    column = list(old)
    for position, value in zip(positions, new, strict=True):
        column[position] = value
    return column


def _summary(plans: str, results: Mapping[str, Sequence[Any]]) -> str:
    is_inside = plans.encode().translate(_flags_of(IN_BLOCK))
    matched, effects = (compress(results.get(name, ()), is_inside) for name in ("matched", "effects"))
    return orjson.dumps(
        {"matched": sum(filter(None, matched)), "effects": Counter(filter(None, effects))}
    ).decode()
