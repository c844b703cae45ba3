"""Hash the keys and unique values of staged rows, to find the few rows that may share one.

An *entry* is one integer: a value's CRC-32 in the high half, and its row's number in the low half. So sorting
entries brings equal values together. Two different values may have the same hash, which does no harm: it only
means that their rows are compared exactly.
"""

import struct
import sys
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import compress, pairwise, repeat
from operator import and_, eq, is_not, lshift, or_, rshift
from tempfile import SpooledTemporaryFile

from importer.db.claims import DIGEST_WIDTH, NO_DIGEST, SLOT_WIDTH, digest_offsets

_HALF, _LOW_HALF = 32, 2**32 - 1
_ENTRY_BYTES = 8
_PARTITIONS = 32
_PARTITION_STARTS = [index * 2**_HALF // _PARTITIONS for index in range(_PARTITIONS + 1)]
_BYTES_IN_MEMORY = 32 * 1024  # for each partition; the rest is on disk


def of_rows(numbers: Sequence[int], keys: Sequence[str | None], claims: Sequence[str | None]) -> list[int]:
    """Return the sorted entries of these rows' keys, and of the unique values that they take or free."""
    owners = list(compress(numbers, map(is_not, keys, repeat(None))))
    texts = [key for key in keys if key is not None]
    offsets = digest_offsets(max(map(len, filter(None, claims)), default=0) // SLOT_WIDTH)
    for number, claimed in zip(compress(numbers, claims), filter(None, claims), strict=True):
        for offset in offsets:
            if (digest := claimed[offset : offset + DIGEST_WIDTH]) not in (NO_DIGEST, ""):
                owners.append(number)
                texts.append(digest)
    hashes = map(zlib.crc32, map(str.encode, texts))
    return sorted(map(or_, map(lshift, hashes, repeat(_HALF)), owners))


def hash_of(entry: int) -> int:
    return entry >> _HALF


def rows_with(entries: Sequence[int], hashes: Iterable[int]) -> Iterator[int]:
    """Yield the numbers of the rows that have one of these hashes, among sorted entries."""
    for wanted in hashes:
        start, end = (bisect_left(entries, bound << _HALF) for bound in (wanted, wanted + 1))
        yield from (entry & _LOW_HALF for entry in entries[start:end])


def without(entries: Iterable[int], numbers: Collection[int]) -> list[int]:
    """Return the entries that belong to none of these rows."""
    return [entry for entry in entries if entry & _LOW_HALF not in numbers]


def pack(entries: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(entries)}Q", *entries)


def unpack(packed: bytes) -> Sequence[int]:
    return struct.unpack(f"<{len(packed) // _ENTRY_BYTES}Q", packed)


def sharing_rows(entries: Sequence[int]) -> set[int]:
    """Return the numbers of the rows whose hash occurs more than once among these sorted entries."""
    hashes = list(map(rshift, entries, repeat(_HALF)))
    equals_next = list(map(eq, hashes, hashes[1:]))
    shared = [*compress(entries, equals_next), *compress(entries[1:], equals_next)]
    return set(map(and_, shared, repeat(_LOW_HALF)))


def sharing_rows_across(batches: Iterable[bytes]) -> Iterator[set[int]]:
    """Do as `sharing_rows` for many packed batches together, and yield the numbers in parts.

    The entries are divided by hash among temporary files, so that only one part of them is in memory at once.
    """
    with ExitStack() as stack:
        files = [stack.enter_context(SpooledTemporaryFile(_BYTES_IN_MEMORY)) for _ in range(_PARTITIONS)]
        for packed in batches:
            _, hashes = _halves(packed)
            bounds = [_ENTRY_BYTES * bisect_left(hashes, start) for start in _PARTITION_STARTS]
            for file, (start, end) in zip(files, pairwise(bounds), strict=True):
                file.write(packed[start:end])
        for file in files:
            file.seek(0)
            numbers, hashes = _halves(file.read())
            shared = {value for value, count in Counter(hashes).items() if count > 1}
            yield set(compress(numbers, map(shared.__contains__, hashes))) if shared else set()


def _halves(packed: bytes) -> tuple[Sequence[int], Sequence[int]]:
    """Return the row numbers and the hashes of packed entries."""
    halves = array("I", packed)
    if sys.byteorder == "big":
        halves.byteswap()
    return halves[::2], halves[1::2]
