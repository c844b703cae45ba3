"""Find the staged rows that repeat another row's key."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, compress, count

from sqlalchemy import ColumnElement, Connection, false, func, select

from importer.db import blocks, digests
from importer.db import rows as row_store
from importer.db.backends import backend_of
from importer.db.tables import rows
from importer.uploads.upload import VALID_BUCKETS

_NO_ROW = 0


def rows_that_share(connection: Connection, upload_id: int, batch_size: int) -> Iterator[list[int]]:
    """Yield, in batches, the rows in blocks that may share a key or a unique value with any other row.

    Some may be loose already. Once all are, SQL can compare the rows that matter without reading any block.
    """
    in_blocks = (
        block.packed_digests for block in blocks.scan(connection, upload_id, "digests", with_part="digests")
    )
    if (first := next(in_blocks, None)) is None:
        return
    numbers, loose = array("i"), map(digests.pack, _loose_entries(connection, upload_id))
    for part in digests.sharing_rows_across(chain([first], in_blocks, loose)):
        numbers.extend(part - {_NO_ROW})
    is_sharing = bytearray(max(numbers, default=0) + 1)  # sorting the numbers would take ten times the memory
    for number in numbers:
        is_sharing[number] = True
    ordered = array("i", compress(count(), is_sharing))
    yield from (list(ordered[start : start + batch_size]) for start in range(0, len(ordered), batch_size))


def rows_that_share_with(connection: Connection, upload_id: int, keys: Collection[str]) -> list[int]:
    """Do as `rows_that_share`, after a change to only the loose rows that have these keys."""
    hashes = {
        digests.hash_of(entry)
        for entries in _loose_entries(connection, upload_id, rows.c.key.in_(keys))
        for entry in entries
    }
    held = blocks.scan(connection, upload_id, "digests", with_part="digests") if hashes else ()
    return sorted({number for block in held for number in digests.rows_with(block.digests, hashes)})


def _loose_entries(
    connection: Connection, upload_id: int, *conditions: ColumnElement[bool]
) -> Iterator[list[int]]:
    """Yield the distinct digests of the loose rows, in sorted batches, without their row numbers."""
    query = select(rows.c.key, rows.c.claims).where(rows.c.upload_id == upload_id, *conditions)
    with connection.execute(query.execution_options(yield_per=10_000)) as result:
        for batch in result.partitions():
            keys, claims = zip(*batch, strict=True)
            yield list(dict.fromkeys(digests.of_rows([_NO_ROW] * len(batch), keys, claims)))


def find_outdated_repeats(
    connection: Connection, upload_id: int, last_wins: bool, keys: Collection[str] | None = None
) -> tuple[Sequence[int], Sequence[int]]:
    """Return the numbers of the rows whose `repeats` is wrong, in order, and the row that wins each key.

    Only loose rows are read, so loosen the `rows_that_share` first. One sort finds the repeated keys: an
    index on the key would be written at random all through staging. Give `keys` to look at only those keys.
    """
    backend = backend_of(connection)
    winner = (func.max if last_wins else func.min)(rows.c.number).over(
        partition_by=backend.sortable(rows.c.key)
    )
    candidates = select(rows.c.number, rows.c.repeats, winner.label("winner")).where(
        rows.c.upload_id == upload_id,
        rows.c.key.is_not(None) if keys is None else rows.c.key.in_(keys),
        rows.c.plan.in_(VALID_BUCKETS),
        rows.c.left_out == false(),
        rows.c.blocked == false(),
    )
    if keys is None:
        shared = backend.perhaps_repeated(rows.c.key, rows.c.upload_id == upload_id)
        candidates = candidates.where(rows.c.repeats.is_not(None) | shared)
    ranked = candidates.subquery().c
    query = select(ranked.number, ranked.winner).where(
        func.coalesce(ranked.repeats, ranked.number) != ranked.winner
    )
    numbers, winners = array("i"), array("i")
    for number, winning_number in connection.execute(
        query.order_by(ranked.number).execution_options(yield_per=10_000)
    ):
        numbers.append(number)
        winners.append(winning_number)
    return numbers, winners


def set_repeats(
    connection: Connection, upload_id: int, numbers: Sequence[int], winners: Sequence[int]
) -> None:
    """Point each row at the row that wins its key. A row that is its own winner repeats nothing."""
    repeats = [
        (number, None if winner == number else winner)
        for number, winner in zip(numbers, winners, strict=True)
    ]
    row_store.update(connection, upload_id, ["repeats"], repeats)
    row_store.update_buckets(connection, upload_id, numbers)
