"""Stream XML through expat. No elements are built, which makes this several times faster than a tree."""

import codecs
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Generic, NamedTuple, TypeAlias, TypeVar
from xml.parsers import expat

from importer.formats.byte_ranges import LONGEST_TAG, Span, Tag, as_utf8
from importer.formats.refusals import Malformed, Unreadable, damaged
from importer.formats.text.encodings import Undecodable, codec_named

Attributes: TypeAlias = dict[str, str]
Start: TypeAlias = Callable[[Attributes], object]
End: TypeAlias = Callable[[], object]
_Handler = TypeVar("_Handler")

_FEED_BYTES = 32 * 1024
_MOST_NAMES = 10_000
_DEEPEST = 1000
# Sheet lists and styles are read whole on every opening.
_LARGEST_DESCRIPTION = 64 * 1024**2
_MOST_ENTRIES = 500_000
_DECLARED = re.compile(
    rb"""\s*<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf-?(?:8|16|32))([\w.-]+)""", re.IGNORECASE
)


class _ByLocalName(dict[str, _Handler | None], Generic[_Handler]):
    """A cache of handlers by an element's full name, which are looked up without its prefix."""

    def __init__(self, handlers: Mapping[str, _Handler]) -> None:
        self._handlers = handlers

    def __missing__(self, name: str) -> _Handler | None:
        self[name] = handler = self._handlers.get(name.rpartition(":")[2])
        return handler


class FastPath(NamedTuple):
    """A quicker way to read a piece of XML that holds only whole elements of one name.

    `take` reads the entire piece and returns True, or reads none of it and returns False.
    """

    name: str
    take: Callable[[bytes], bool]


class XmlParser:
    """Calls a handler at the start or end of an element, by its name without the prefix.

    Character data is appended to the list `text`. Namespaces are not resolved, so that one element can be
    parsed apart from its document. A DTD is refused, so no entity can be declared.
    """

    def __init__(self, starts: Mapping[str, Start], ends: Mapping[str, End], text: list[str] | None) -> None:
        self.depth = 0
        # In mc:AlternateContent, a reader that knows no extensions skips each Choice and takes the Fallback.
        self._starts = _ByLocalName({"Choice": self.skip, **starts})
        self._ends = _ByLocalName(ends)
        self._text = None if text is None else text.append
        self._skipped_depth = 0
        self._last_end: int | None = None
        self._expat = expat.ParserCreate("utf-8")
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = self._refuse
        self._resume_handlers()

    def parse(self, blocks: Iterable[bytes], fast_path: FastPath | None = None) -> Generator[int, None, None]:
        """Parse the blocks, pausing every few kilobytes to yield how many bytes are done."""
        parser = self._expat
        done = fed = parsed = 0
        is_between_elements = False
        end_tag = self._watch_ends(fast_path.name) if fast_path else b""
        for piece in _pieces(blocks, end_tag):
            done += len(piece)
            if not (fast_path and is_between_elements and piece.endswith(end_tag) and fast_path.take(piece)):
                parser.Parse(piece, False)
                fed += len(piece)
                # From 2.6, expat puts off a long tag until it has twice the bytes, and meanwhile may say -1.
                parsed = max(parsed, parser.CurrentByteIndex)
                if (
                    fed - parsed > 2 * LONGEST_TAG
                    or self.depth > _DEEPEST
                    or len(parser.intern) > _MOST_NAMES
                ):
                    raise Malformed
                # The parser must also have seen the element end here, since the same bytes may be in a
                # comment.
                is_between_elements = piece.endswith(end_tag) and self._last_end == fed - len(end_tag)
            yield done
        parser.Parse(b"", True)
        yield done

    def _watch_ends(self, name: str) -> bytes:
        """Record where each element of this name ends, and return its end tag."""
        handler = self._ends[name]

        def noting() -> None:
            self._last_end = self._expat.CurrentByteIndex
            if handler:
                handler()

        self._ends[name] = noting
        return f"</{name}>".encode()

    def skip(self, attributes: Attributes | None = None) -> None:
        """Pass over the element that has just started, and all that is in it."""
        self._skipped_depth = self.depth
        self._expat.StartElementHandler = self._start_skipped
        self._expat.EndElementHandler = self._end_skipped
        self._expat.CharacterDataHandler = None

    def _resume_handlers(self) -> None:
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text

    def _start(self, name: str, attributes: Attributes) -> None:
        self.depth += 1
        if handler := self._starts[name]:
            handler(attributes)

    def _end(self, name: str) -> None:
        self.depth -= 1
        if handler := self._ends[name]:
            handler()

    def _start_skipped(self, name: str, attributes: Attributes) -> None:
        self.depth += 1

    def _end_skipped(self, name: str) -> None:
        self.depth -= 1
        if self.depth < self._skipped_depth:
            self._resume_handlers()

    def _refuse(self, *declaration: object) -> None:
        raise Malformed


def _pieces(blocks: Iterable[bytes], end_tag: bytes) -> Iterator[bytes]:
    """Cut the blocks into small pieces. A piece that contains `end_tag` is cut just after the last one."""
    rest = b""
    for data in blocks:
        for offset in range(0, len(data), _FEED_BYTES):
            piece = rest + data[offset : offset + _FEED_BYTES]
            cut = position + len(end_tag) if (position := piece.rfind(end_tag)) >= 0 else len(piece)
            yield piece[:cut]
            rest = piece[cut:]
    if rest:
        yield rest


def without_prefixes(attributes: Attributes) -> Attributes:
    """Return the attributes by their names without the namespace prefix."""
    return {name.rpartition(":")[2]: value for name, value in attributes.items()}


def attributes_of(tag: Tag) -> Attributes:
    attributes: Attributes = {}
    alone = tag.text.removesuffix(b">").removesuffix(b"/") + b"/>"
    for _ in XmlParser({tag.name: attributes.update}, {}, None).parse([alone]):
        pass
    return attributes


def elements(span: Span, *names: str, with_text: Sequence[str] = ()) -> list[tuple[str, Attributes]]:
    """List the name and attributes of each element of these names, in order.

    This is for the small XML that describes a workbook. An element named in `with_text` has its text under
    the key "".
    """
    entries: list[tuple[str, Attributes]] = []
    text: list[str] = []

    def start(name: str, attributes: Attributes) -> None:
        text.clear()
        entries.append((name, without_prefixes(attributes)))

    def end() -> None:
        entries[-1][1][""] = "".join(text)

    if span.size > _LARGEST_DESCRIPTION:
        raise Malformed
    starts = {name: partial(start, name) for name in (*names, *with_text)}
    for _ in XmlParser(starts, dict.fromkeys(with_text, end), text if with_text else None).parse(
        span.blocks()
    ):
        if len(entries) > _MOST_ENTRIES:
            raise Malformed
    return entries


@contextmanager
def xml_document(whole: Span) -> Iterator[Span]:
    """Yield the document in UTF-8, whatever encoding it declares."""
    head = whole.head(200)
    with ExitStack() as stack:
        try:
            if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                encoding = "utf-16"
            elif wide := {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}.get(head[:2]):
                encoding = wide
            else:
                declared = _DECLARED.match(head)
                encoding = codec_named(declared[1].decode()) if declared else "utf-8"
            document = stack.enter_context(as_utf8(whole, encoding))
        except (Undecodable, Unreadable):
            raise damaged() from None
        yield document


def int_attribute(attributes: Attributes, name: str, default: int = 1) -> int:
    """Read an attribute that counts or numbers rows or columns. Raise Malformed if it is too low."""
    if name not in attributes:
        return default
    if (count := int(attributes[name])) < min(default, 1):
        raise Malformed
    return count
