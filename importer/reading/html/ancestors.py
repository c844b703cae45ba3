"""Find the elements around each table of a page, which a selector such as `#report .key` may name."""

from collections.abc import Sequence

from importer.reading.html.markup import ENDED_BY_A_SIBLING, VOID, Markup
from importer.reading.html.visibility import Names, names_of

_DEEPEST = 100


def ancestors_at(head: bytes, starts: Sequence[int]) -> list[list[Names]]:
    """Return the elements that are open at each of these rising offsets, from the outermost inwards.

    An offset past the end of `head` gets those that are open at its end.
    """
    parser, found = _OpenElements(), []
    for start, end in zip([0, *starts], starts, strict=False):
        # No name needs a character reference, and the parser fails on a very long one.
        parser.feed(head[start:end].decode(errors="replace").replace("&", " "))
        parser.reset()  # drops a tag that never closes, which would be parsed again for every table
        found.append(parser.names.copy())
    return found


class _OpenElements(Markup):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[Names] = []
        self._tags: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ENDED_BY_A_SIBLING and self._tags[-1:] == [tag]:
            self.handle_endtag(tag)
        if tag not in VOID and len(self._tags) < _DEEPEST:
            self._tags.append(tag)
            self.names.append(names_of(tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        if tag in self._tags:
            innermost = len(self._tags) - 1 - self._tags[::-1].index(tag)
            del self._tags[innermost:], self.names[innermost:]
