"""Define the base of the HTML parsers, and find the elements around each table."""

from collections.abc import Sequence
from html.parser import HTMLParser

from importer.formats.html.visibility import Names, names_of

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
ENDED_BY_A_SIBLING = {"p", "li", "dt", "dd", "tr", "td", "th", "option"}

_DEEPEST = 100


class Markup(HTMLParser):
    """Python's HTML parser, made to accept what spreadsheet programs write."""

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        # Excel writes <![if ...]>, which is a comment to a browser. Some Pythons fail on others of the kind.
        return self.parse_bogus_comment(i)


def ancestors_at(head: bytes, starts: Sequence[int]) -> list[list[Names]]:
    """Return the elements that are open at each of these rising offsets, from the outermost inwards.

    A selector such as `#report .key` may name an element around a table. An offset past the end of `head`
    gets the elements that are open at its end.
    """
    parser, ancestors = _OpenElements(), []
    for start, end in zip([0, *starts], starts, strict=False):
        # No name needs a character reference, and the parser fails on a very long one.
        parser.feed(head[start:end].decode(errors="replace").replace("&", " "))
        parser.reset()  # drops a tag that never closes, which would be parsed again for every table
        ancestors.append(parser.names.copy())
    return ancestors


class _OpenElements(Markup):
    """Tracks which elements are open at the end of the text fed so far."""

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
