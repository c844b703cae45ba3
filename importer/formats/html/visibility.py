"""Tell which elements of a web page are hidden, by their attributes and the page's own style sheets.

The page is taken to be on a desktop screen. Only selectors made of tags, classes and ids are understood.
Any other rule hides nothing, and makes the style sheet incomplete.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

_STYLE_SHEET = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<script.*?(?:</script|\Z)|<style([^<>]*+)>(.*?)(?:</style|\Z)"
)
_MEDIA = re.compile(r"""(?i)media\s*=\s*+(?:"([^"]*)|'([^']*)|(\S*))""")
_WIDTH = re.compile(r"\(\s*(min|max)-width\s*:\s*([0-9]{1,6}(?:\.[0-9]{1,6})?)(px|r?em)\s*\)")
_SCREEN_PIXELS, _PIXELS_AN_EM = 1280, 16
_LINKED_STYLES = re.compile(r"(?i)<link\b[^<>]{0,2000}?stylesheet|@import\b")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_BLOCK_EDGE = re.compile(r"([^{}]*+)([{}]|\Z)")
_DECLARATION = re.compile(
    r"(?:^|;)\s*+(display|visibility|opacity|font-size|color|position|left|top|text-indent|clip|clip-path)"
    r"\s*+:([^;!]*+)(!?)"
)
_FAR_OFF = re.compile(r"-[0-9]{3,}+(?:\.[0-9]++)?[a-z]++")
_CLIPPED_AWAY = re.compile(r"rect\((?:[\s,]*+[01](?:px)?){4}\s*\)|inset\(\s*(?:50|100)%\s*\)")
# `|(?!)` changes no match. Without it, Python before 3.11.5 loses its place after a possessive group.
_COMPOUND = re.compile(r"(?:[\w-]+|\*)?(?:[.#][\w-]+|(?!))*+")
_HIDES_NO_TEXT = re.compile(r"::|:(?:before|after|empty|hover|focus|active)")
_NAME = re.compile(r"[.#]?[\w-]+")
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_MOST_RULES_A_NAME = 50
# A saved page has lost the style sheets that it linked to, where these classes are hidden by convention.
_HIDDEN_CLASSES = frozenset(
    (".sortkey", ".sr-only", ".visually-hidden", ".screen-reader-text", ".d-none", ".hidden")
)
_SHOWN_WHEN_WIDE = re.compile(r"\.(?:d-(?:sm|md|lg|xx?l)-|(?:sm|md|lg|2?xl):)")

# An element, or a step of a selector: its tag, its ".classes" and its "#id".
Names = frozenset[str]


class Appearance(NamedTuple):
    """How an element is shown.

    A `gone` element takes up no room, so a cell's neighbours move over. An `unseen` element is either gone or
    merely invisible.
    """

    gone: bool
    unseen: bool
    is_block: bool = False  # its style gives it a line of its own


_VISIBLE = Appearance(False, False)


class _Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class _Rule(NamedTuple):
    weight: tuple[int, int, int, int]  # ids, classes, tags, and its place in the page
    steps: list[Names]
    declarations: Sequence[_Declaration]


def names_of(tag: str, attributes: Mapping[str, str | None]) -> Names:
    """Return the names by which a selector can refer to an element."""
    return _names(tag, attributes.get("class") or "", attributes.get("id") or "")


@lru_cache(maxsize=1024)
def _names(tag: str, classes: str, identifier: str) -> Names:
    return frozenset((tag, *(f".{name}" for name in classes.split()), f"#{identifier}"))


class StyleSheet:
    """A page's CSS rules, as far as they affect what is shown."""

    def __init__(self, page: str) -> None:
        # Each rule is filed under one name in the last step of its selector, so few are tried for an element.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        # Whether the page has rules that are not followed here, and that might hide something.
        self.is_incomplete = bool(_LINKED_STYLES.search(page))
        self.has_nested_selectors = False
        sheets = [
            text
            for tag, text in _STYLE_SHEET.findall(page)
            if not (media := _MEDIA.search(tag)) or _fits_screen("".join(media.groups("")))
        ]
        for place, (selectors, body) in enumerate(rule for text in sheets for rule in _rules_in(text)):
            for selector in selectors.split(",") if (declarations := _declarations(body)) else ():
                steps = _steps(selector)
                if steps and len(filed := self._rules[min(steps[-1])]) < _MOST_RULES_A_NAME:
                    marks = [name[0] for step in steps for name in step]
                    weight = marks.count("#"), marks.count("."), len(marks), place
                    filed.append(_Rule(weight, steps, declarations))
                    self.has_nested_selectors |= len(steps) > 1
                elif not _HIDES_NO_TEXT.search(selector):
                    self.is_incomplete |= _appearance(
                        "span", {name: value for name, value, _ in declarations}
                    ).unseen

    def appearance(
        self, tag: str, attributes: Mapping[str, str | None], ancestors: Sequence[Names]
    ) -> Appearance:
        """Work out how an element is shown. `ancestors` are those from the outermost inwards."""
        if not attributes and tag not in self._rules:
            return _VISIBLE
        names = names_of(tag, attributes)
        by_convention = not names.isdisjoint(_HIDDEN_CLASSES) and not any(map(_SHOWN_WHEN_WIDE.match, names))
        style = {"display": "none"} if by_convention or "hidden" in attributes else {}
        rules = [
            rule
            for name in self._rules.keys() & names
            for rule in self._rules[name]
            if rule.steps[-1] <= names and _lies_within(rule.steps[:-1], ancestors)
        ]
        declarations = [
            declared for rule in sorted(rules, key=lambda rule: rule.weight) for declared in rule[2]
        ]
        declarations += _declarations(attributes.get("style") or "")
        for declaration in sorted(declarations, key=lambda declaration: declaration.important):
            style[declaration.name] = declaration.value
        return _appearance(tag, style) if style else _VISIBLE


def _appearance(tag: str, style: Mapping[str, str]) -> Appearance:
    """Work out an element's appearance from its computed style."""
    gone = style.get("display") == "none"
    invisible = style.get("visibility") in ("hidden", "collapse") or _ZERO.fullmatch(style.get("opacity", ""))
    out_of_view = _CLIPPED_AWAY.fullmatch(style.get("clip-path", "")) or (
        style.get("position") in ("absolute", "fixed")
        and (
            _CLIPPED_AWAY.fullmatch(style.get("clip", ""))
            or any(_FAR_OFF.fullmatch(style.get(side, "")) for side in ("left", "top"))
        )
    )
    # Around other elements these are tricks of layout, and the text inside has its own size and colour.
    unreadable = tag in ("span", "font") and (
        _ZERO.fullmatch(style.get("font-size", ""))
        or style.get("color") == "transparent"
        or _FAR_OFF.fullmatch(style.get("text-indent", ""))
    )
    is_block = style.get("display") in ("block", "flex", "grid", "list-item")
    return Appearance(gone, bool(gone or invisible or out_of_view or unreadable), is_block)


def _fits_screen(queries: str) -> bool:
    """Tell whether a list of media queries holds on a desktop screen. An unknown query does not hold."""
    for query in queries.lower().split(","):
        bounds = [
            (side, float(size) * (1 if unit == "px" else _PIXELS_AN_EM))
            for side, size, unit in _WIDTH.findall(query)
        ]
        is_understood = set(_WIDTH.sub(" ", query).split()) <= {"only", "all", "screen", "and"}
        if is_understood and all((pixels <= _SCREEN_PIXELS) == (side == "min") for side, pixels in bounds):
            return True
    return False


def _rules_in(sheet: str) -> Iterator[tuple[str, str]]:
    """Yield the selectors and the body of each rule, except those for other media or inside another rule."""
    # For each open block, whether the rules directly inside it apply.
    applies, selectors = [True], ""
    for text, edge in _BLOCK_EDGE.findall(_COMMENT.sub("", sheet)):
        if edge == "{":
            head = text.rpartition(";")[2].strip()
            selectors = head if applies[-1] and not head.startswith("@") else ""
            is_for_screen = head.lower().startswith("@media") and _fits_screen(head[len("@media") :])
            applies.append(applies[-1] and (is_for_screen or head.lower().startswith("@layer")))
        elif edge and len(applies) > 1:
            applies.pop()
            if selectors:
                yield selectors, text
            selectors = ""


@lru_cache(maxsize=1024)
def _declarations(body: str) -> Sequence[_Declaration]:
    matches = _DECLARATION.findall(body.lower())
    return tuple(_Declaration(name, value.strip(), bool(mark)) for name, value, mark in matches)


def _steps(selector: str) -> list[Names]:
    """Split a selector into its steps, outermost first. Return [] if it is not understood."""
    words = [word for word in selector.replace(">", " ").split() if word.lower() not in ("html", "body")]
    if not all(map(_COMPOUND.fullmatch, words)):
        return []
    steps = [
        frozenset(name if name[0] in ".#" else name.lower() for name in _NAME.findall(word)) for word in words
    ]
    return steps if steps and steps[-1] else []


def _lies_within(steps: Sequence[Names], ancestors: Sequence[Names]) -> bool:
    remaining = iter(ancestors)
    return all(any(step <= names for names in remaining) for step in steps)
