"""The names under which a profile remembers columns, and finding those columns in a later file."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from importer.schema.similarity import fold


def signatures(headers: Sequence[str]) -> list[str]:
    """They survive a change of order or spelling."""
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[fold(header)] += 1
        names.append(f"{fold(header)}#{seen[fold(header)]}")
    return names


def signatures_among(known: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Each header's signature among the `known` headers, or one that none of those has.

    Folding drops symbols, though "Bonus %" is not "Bonus $".
    """
    names = signatures([*known, *headers])
    found = names[len(known) :]
    alike: dict[str, tuple[dict[int, str], dict[int, str]]] = defaultdict(lambda: ({}, {}))
    for side, texts in enumerate((known, headers)):
        for position, text in enumerate(texts):
            alike[fold(text)][side][position] = text
    for old, new in alike.values():
        # Of equal headers only the order is known. A profile from release 0.1 has only folded
        # headers, and their symbols cannot be recovered.
        tests = _LIKENESSES if len(set(old.values())) > 1 else _LIKENESSES[-1:]
        for is_like in tests:
            for position, text in list(new.items()):
                if (match := next((at for at in old if is_like(old[at], text)), None)) is not None:
                    found[position] = names[match]
                    del old[match], new[position]
    return found


def _symbols(header: str) -> list[str]:
    return [each for each in header if each in "%#" or unicodedata.category(each) in ("Sc", "Sm")]


_LIKENESSES: list[Callable[[str, str], bool]] = [
    lambda old, new: old == new,
    lambda old, new: _symbols(old) == _symbols(new),
    lambda old, new: _symbols(old) == _symbols(new) or not (_symbols(old) and _symbols(new)),
]
