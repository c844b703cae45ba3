"""Counts objects by their brackets alone, so that too many are refused without being parsed."""

from collections.abc import Iterable
from itertools import accumulate

_OTHER_BYTES = bytes(set(range(256)) - set(b'"{}[]'))
_STEPS = {**dict.fromkeys(b"{[", 1), **dict.fromkeys(b"}]", -1)}


def has_more_objects_than(most: int, blocks: Iterable[str]) -> bool:
    """`blocks` start between the items of a list, or between lines, and may run on past the list's end."""
    count = depth = 0
    carried = b""
    for text in blocks:
        data = carried + text.encode()
        if b"\\" in data:
            data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
        # Between the quotes that are left, the pieces are in turn outside a string and inside one.
        pieces = data.translate(None, _OTHER_BYTES).replace(b'""', b"").split(b'"')
        carried = b'"' * (len(pieces) % 2 == 0) + b"\\" * data.endswith(b"\\")
        depths = list(accumulate(map(_STEPS.__getitem__, b"".join(pieces[::2])), initial=depth))
        depth = depths[-1]
        end = depths.index(-1) if -1 in depths else None
        count += depths[1:end].count(0)
        if count > most or end:
            break
    return count > most
