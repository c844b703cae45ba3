"""The base of the HTML parsers."""

from html.parser import HTMLParser

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
ENDED_BY_A_SIBLING = {"p", "li", "dt", "dd", "tr", "td", "th", "option"}


class Markup(HTMLParser):
    """Python's HTML parser, made to accept what spreadsheet programs write."""

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        # Excel writes <![if ...]>, which is a comment to a browser. Some Pythons fail on others of the kind.
        return self.parse_bogus_comment(i)
