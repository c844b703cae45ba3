"""Tell which elements of a web page are hidden, by their attributes and the page's own style sheets.

Only selectors made of tags, classes and ids are understood. Any other rule hides nothing, nor does one
for print or for small screens.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

_STYLE_SHEET = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<script.*?(?:</script|\Z)|<style([^<>]*+)>(.*?)(?:</style|\Z)"
)
_FOR_OTHER_MEDIA = re.compile(r"""(?i)media\s*=\s*+(?!["']?+\s*(?:(?:all|screen)\s*(?:[,"']|$)|["']))""")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->")
_BLOCK_EDGE = re.compile(r"([^{}]*+)([{}]|\Z)")
_DECLARATION = re.compile(r"(?:^|;)\s*+(display|visibility|opacity|font-size)\s*+:([^;!]*+)(!?)")
_COMPOUND = re.compile(r"(?:[\w-]+|\*)?(?:[.#][\w-]+)*+")
_NAME = re.compile(r"[.#]?[\w-]+")
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_MOST_RULES_A_NAME = 50
# A saved page has lost the style sheets that it linked to, where these classes are hidden by convention.
_HIDDEN_CLASSES = frozenset((".sortkey", ".sr-only", ".visually-hidden", ".d-none", ".hidden"))
_SHOWN_WHEN_WIDE = re.compile(r"\.(?:d-(?:sm|md|lg|xx?l)-|(?:sm|md|lg|2?xl):)")

# An element, or a step of a selector: its tag, its ".classes" and its "#id".
Names = frozenset[str]


class Look(NamedTuple):
    """`gone` takes up no room, so a cell's neighbours move over. `unseen` is gone or only invisible."""

    gone: bool
    unseen: bool


_SEEN = Look(False, False)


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
    """The rules of a page that bear on what is shown."""

    def __init__(self, page: str) -> None:
        # Each rule is filed under one name of its last step, so that an element meets few of them.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        sheets = [text for tag, text in _STYLE_SHEET.findall(page) if not _FOR_OTHER_MEDIA.search(tag)]
        for place, (selectors, body) in enumerate(rule for text in sheets for rule in _rules_in(text)):
            for selector in selectors.split(",") if (declarations := _declarations(body)) else ():
                if steps := _steps(selector):
                    marks = [name[0] for step in steps for name in step]
                    weight = marks.count("#"), marks.count("."), len(marks), place
                    if len(filed := self._rules[min(steps[-1])]) < _MOST_RULES_A_NAME:
                        filed.append(_Rule(weight, steps, declarations))

    def look(self, tag: str, attributes: Mapping[str, str | None], ancestors: Sequence[Names]) -> Look:
        """Work out how an element is shown. `ancestors` are those from its table inwards."""
        if not attributes and tag not in self._rules:
            return _SEEN
        names = names_of(tag, attributes)
        by_convention = not names.isdisjoint(_HIDDEN_CLASSES) and not any(map(_SHOWN_WHEN_WIDE.match, names))
        style = {"display": "none"} if by_convention or "hidden" in attributes else {}
        rules = [
            rule
            for name in self._rules.keys() & names
            for rule in self._rules[name]
            if rule.steps[-1] <= names and _lies_within(rule.steps[:-1], ancestors)
        ]
        declarations = [found for rule in sorted(rules, key=lambda rule: rule.weight) for found in rule[2]]
        declarations += _declarations(attributes.get("style") or "")
        for declaration in sorted(declarations, key=lambda declaration: declaration.important):
            style[declaration.name] = declaration.value
        if not style:
            return _SEEN
        gone = style.get("display") == "none"
        invisible = style.get("visibility") in ("hidden", "collapse") or _ZERO.fullmatch(
            style.get("opacity", "")
        )
        # Around other elements, a size of 0 is a trick of layout, and the text inside has its own size.
        tiny = tag == "span" and _ZERO.fullmatch(style.get("font-size", ""))
        return Look(gone, bool(gone or invisible or tiny))


def _rules_in(sheet: str) -> Iterator[tuple[str, str]]:
    """Yield the selectors and the body of each rule that is not inside another, such as @media."""
    depth, selectors = 0, ""
    for text, edge in _BLOCK_EDGE.findall(_COMMENT.sub("", sheet)):
        if edge == "{":
            depth += 1
            selectors = text.rpartition(";")[2] if depth == 1 else ""
        elif edge and depth:
            depth -= 1
            if selectors:
                yield selectors, text


@lru_cache(maxsize=1024)
def _declarations(body: str) -> Sequence[_Declaration]:
    found = _DECLARATION.findall(body.lower())
    return tuple(_Declaration(name, value.strip(), bool(mark)) for name, value, mark in found)


def _steps(selector: str) -> list[Names]:
    """Split a selector into its steps. Return none if it is not understood."""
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
