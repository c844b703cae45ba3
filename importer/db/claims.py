"""Encode the unique values that a staged row takes and frees, as the text in its `claims`.

The text's first character is the plan that the row had before a conflict made it invalid, or a dot. A slot of
fixed width follows for each unique index, so that SQL can find the digests that occur twice.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

DIGEST_WIDTH = 16
SLOT_WIDTH = 1 + 2 * DIGEST_WIDTH
NO_DIGEST = "." * DIGEST_WIDTH
HELD = "h"  # starts a slot whose value a stored record has; no digest contains this letter
EMPTY_SLOT = "." * SLOT_WIDTH


class Slot(NamedTuple):
    """A `table_rules.Claim` as it is stored, with digests in place of values."""

    takes: str | None
    is_held: bool
    frees: str | None


def slot(index: str, takes: str | None, is_held: bool, frees: str | None) -> str:
    """Encode one row's claim on one index."""

    def digest(entry: str | None) -> str:
        if entry is None:
            return NO_DIGEST
        return hashlib.blake2b(f"{index} {entry}".encode(), digest_size=DIGEST_WIDTH // 2).hexdigest()

    return (HELD if is_held else ".") + digest(takes) + digest(frees)


def dump(slots: Sequence[str]) -> str | None:
    """Join a row's slots into its `claims` text, or return None if all of them are empty."""
    return "." + "".join(slots) if slots.count(EMPTY_SLOT) < len(slots) else None


def load(claims: str) -> list[Slot]:
    slots = []
    for start in range(1, len(claims), SLOT_WIDTH):
        takes, frees = (
            claims[start + 1 : start + 1 + DIGEST_WIDTH],
            claims[start + 1 + DIGEST_WIDTH : start + SLOT_WIDTH],
        )
        slots.append(
            Slot(
                None if takes == NO_DIGEST else takes,
                claims[start] == HELD,
                None if frees == NO_DIGEST else frees,
            )
        )
    return slots


def digest_offsets(slots: int) -> list[int]:
    """Return where each digest starts, counting from 0, in a text with this many slots."""
    return [2 + position * SLOT_WIDTH + half * DIGEST_WIDTH for position in range(slots) for half in (0, 1)]
