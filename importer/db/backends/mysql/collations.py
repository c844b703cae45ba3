"""Ask a MySQL server which characters a character set holds, and which texts a collation treats as equal."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy import Connection

from importer.db.backends.mysql.statements import in_packets

_PRINTABLE = [chr(code) for code in range(32, 127)]
_ASTRAL = "\U00010000-\U0010ffff"
_WEIGHED_AT_ONCE = 500

# Answers are cached by dialect, because each engine, and so each server, has its own dialect object.
_cache: WeakKeyDictionary[sa.Dialect, dict[tuple[str, ...], Any]] = WeakKeyDictionary()


def _cached(connection: Connection, learn: Callable[..., Any], *names: str) -> Any:
    known = _cache.setdefault(connection.dialect, {})
    if names not in known:
        known[names] = learn(connection, *names)
    return known[names]


def lacking(connection: Connection, charset: str) -> re.Pattern[str] | None:
    """Return a pattern that finds a character which the set lacks, or None if it has them all."""
    if charset in ("utf8mb4", "binary"):
        return None
    pattern: re.Pattern[str] = _cached(connection, _learn_lacking, charset)
    return pattern


def _learn_lacking(connection: Connection, charset: str) -> re.Pattern[str]:
    sent = "".join(chr(code) for code in range(1, 0x10001) if not 0xD800 <= code <= 0xDFFF)
    query = f"SELECT CONVERT(CONVERT(%s USING {charset}) USING utf8mb4)"
    back = connection.exec_driver_sql(query, (sent,)).scalar_one()
    kept = "".join(character for character, returned in zip(sent, back, strict=True) if character == returned)
    return re.compile(f"[^\0{re.escape(kept)}{_ASTRAL if sent[-1] == back[-1] else ''}]")


def collation_named(connection: Connection, charset: str, name: str) -> "Collation":
    collation: Collation = _cached(connection, Collation, charset, name)
    return collation


class Collation:
    """Folds texts as a collation does, which treats two texts as equal when their sort weights are equal.

    Most collations weigh printable ASCII a character at a time. Such text is then folded in Python, and the
    weights of other text are spelt in the same letters, so that 'CAFÉ' and 'cafe' come out alike.
    """

    def __init__(self, connection: Connection, charset: str, name: str) -> None:
        self._typed = f"CONVERT(%s USING {charset}) COLLATE {name}"
        self._is_binary = name.endswith("_bin")
        self._pads = connection.exec_driver_sql(f"SELECT {self._typed} = 'a'", ("a ",)).scalar_one()
        pairs = "".join(map("".join, product(_PRINTABLE, repeat=2)))
        *alone, together = self._weigh(connection, [*_PRINTABLE, pairs])
        weights = dict(zip(_PRINTABLE, alone, strict=True))
        self._width = len(weights["a"])
        is_simple = {len(weight) for weight in alone} == {self._width} and together == b"".join(
            map(weights.__getitem__, pairs)
        )
        self._weights = weights if is_simple else {}
        self._letters = {weight: letter for letter, weight in self._weights.items()}

    @cached_property
    def _fold_ascii(self) -> Callable[[str], str]:
        table = {ord(letter): self._letters[weight] for letter, weight in self._weights.items()}
        printable = "".join(_PRINTABLE)
        return str.lower if printable.translate(table) == printable.lower() else lambda t: t.translate(table)

    def fold(self, connection: Connection, texts: list[str]) -> list[str]:
        """Return texts that are equal exactly when the collation treats the originals as equal."""
        if self._pads:
            texts = [text.rstrip(" ") for text in texts]
        if self._is_binary:
            return texts
        asked = list(
            {text for text in texts if not (self._letters and text.isascii() and text.isprintable())}
        )
        spelt = dict(zip(asked, map(self._spell, self._weigh(connection, asked)), strict=True))
        return [text and (spelt[text] if text in spelt else self._fold_ascii(text)) for text in texts]

    def _spell(self, weights: bytes) -> str:
        """Write weights as text, using the ASCII letter that has the same weight where there is one."""
        if not self._letters:
            return weights.hex()
        units = (weights[start : start + self._width] for start in range(0, len(weights), self._width))
        spelt = "".join([self._letters.get(unit) or f"\t{unit.hex()}" for unit in units])
        return spelt.rstrip(" ") if self._pads else spelt

    def _weigh(self, connection: Connection, texts: Sequence[str]) -> list[bytes]:
        weights: list[bytes] = []
        for batch in in_packets(texts, len, _WEIGHED_AT_ONCE):
            query = "SELECT " + ", ".join([f"WEIGHT_STRING({self._typed}) w"] * len(batch))
            weights += connection.exec_driver_sql(query, tuple(batch)).one()
        return weights
