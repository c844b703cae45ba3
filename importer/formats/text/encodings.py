"""Choose a text file's encoding, and decode the file strictly.

chardet ranks the encodings. Where several are likely and read the file differently, a person is asked.
"""

import codecs
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from importer.formats.layout import ENCODINGS, Options, encoding_name, is_unicode
from importer.formats.limits import Limits
from importer.formats.refusals import Unreadable
from importer.i18n.messages import Message, joined

SAMPLE_BYTES = 2 * 1024**2
CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127])

# Python counts these as text encodings, but no file is saved in them.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}

# An encoding with this share of the best one's confidence counts as likely too. When chardet is wrong, the
# right encoding is usually within this margin.
_LIKELY_SHARE = 0.85
_NOT_ASCII = bytes(range(128, 256))
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,12}+[\x80-\xff][@-\xff]{0,20}")
_CHOOSE = Message("Choose the encoding that it was saved in.")

_MOST_WORDS = 6
_MOST_LOOKED_AT = 20_000
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f]{1,12}")
_LETTERS_BEFORE = re.compile(r"[A-Za-z]*\Z")
_REST_OF_WORD = re.compile(r"(?:[A-Za-z]|[^\x00-\x7f]){0,8}")  # a range up to U+10FFFF is slow to compile


class EncodingChoice(NamedTuple):
    """The encoding to read a file in, and the question to ask first, if there is one."""

    encoding: str
    doubt: str | None = None


def choose_encoding(
    sample: bytes,
    options: Options,
    limits: Limits,
    label: str | None = None,
    blocks: Callable[[], Iterable[bytes]] | None = None,
) -> EncodingChoice:
    """Choose the encoding of a file that starts with `sample`.

    `label` is the encoding that the file itself names. `blocks` gives the whole file, in which two encodings
    may differ though they read the sample alike.
    """
    if options.encoding:
        return EncodingChoice(codec_named(options.encoding))
    usual = codec_named(options.usual_encoding) if options.usual_encoding else None
    if label and usual in (None, label):
        return _by_label(sample, label, limits)
    likely = likely_encodings(sample, limits.encodings, usual) or ["utf-8"]
    best = likely[0]
    if is_unicode(best):
        return EncodingChoice(best)
    if usual and not is_unicode(usual):
        return _by_profile(sample, usual, likely)
    readings = _first_difference([sample], best, likely[1:])
    if not readings and blocks and len(sample) == SAMPLE_BYTES:
        # The sample is no evidence against an encoding that reads it alike, so the rest must not differ.
        text = sample.decode(best, "replace")
        others = [
            name for name in offered_encodings(limits.encodings) if name != best and not is_unicode(name)
        ]
        alike = [name for name in others if sample.decode(name, "replace") == text]
        readings = _first_difference(blocks() if alike else (), best, alike)
    if not readings:
        return EncodingChoice(best)
    doubt = Message("The file's encoding is unclear: it reads {first} or {second}.", **readings)
    return EncodingChoice(best, joined([doubt, _CHOOSE]))


def _first_difference(blocks: Iterable[bytes], best: str, rivals: Sequence[str]) -> dict[str, Message]:
    differences = (
        _describe_difference(block, best, rival)
        for block in blocks
        if not block.isascii()
        for rival in rivals
    )
    return next(filter(None, differences), {})


def likely_encodings(sample: bytes, allowed: Sequence[str] = (), also: str | None = None) -> list[str]:
    """Return chardet's best encoding, and then those that rank nearly as high. For binary data, none."""
    if not allowed and sample.isascii() and sample.translate(None, CONTROLS) == sample:
        return ["utf-8"]  # all the usual encodings agree on it, and chardet is slow to load and to say so
    import chardet
    from chardet.registry import lookup_encoding

    if not is_wide_or_binary(sample):
        # A stray NUL, or a last character cut in half, would count as evidence against UTF-8.
        sample = sample.rstrip(_NOT_ASCII) if len(sample) == SAMPLE_BYTES else sample
        sample = sample.translate(None, CONTROLS)
    extra = [also] if also and lookup_encoding(also) else []
    ranking = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=max(1, len(sample)),
        include_encodings=[*offered_encodings(allowed), *extra, "utf-8-sig", "ascii"],
        no_match_encoding=allowed[0] if allowed else "cp1252",
        compat_names=False,
        prefer_superset=False,
    )
    least = _LIKELY_SHARE * ranking[0]["confidence"]
    names = [result["encoding"] for result in ranking if result["confidence"] >= least]
    # A sample in plain ASCII says nothing of the rest, which UTF-8 will either read or refuse.
    return ["utf-8" if name == "ascii" else codec_named(name) for name in names if name]


def _by_profile(sample: bytes, usual: str, likely: list[str]) -> EncodingChoice:
    """Keep a profile's encoding, and ask unless it reads the file as one of the likeliest encodings does."""
    differences = [_describe_difference(sample, usual, encoding) for encoding in likely]
    if not differences[0] or not all(differences):
        return EncodingChoice(usual)
    doubt = Message(
        "This file seems to be in another encoding than earlier ones: it reads {first}, but {second}.",
        **differences[0],
    )
    can_read = "\ufffd" not in sample.decode(usual, "replace")[:-1]
    return EncodingChoice(usual if can_read else likely[0], joined([doubt, _CHOOSE]))


def _by_label(sample: bytes, label: str, limits: Limits) -> EncodingChoice:
    """Use the encoding that a page names, unless its template put that label on data in UTF-8."""
    if is_unicode(label) or sample.isascii() or likely_encodings(sample, limits.encodings)[:1] != ["utf-8"]:
        return EncodingChoice(label)
    if not (readings := _describe_difference(sample, label, "utf-8")):
        return EncodingChoice(label)
    doubt = Message(
        "This page seems to be in another encoding than it says: it reads {first}, but {second}.", **readings
    )
    return EncodingChoice("utf-8", joined([doubt, _CHOOSE]))


def _describe_difference(data: bytes, first: str, second: str) -> dict[str, Message]:
    """Describe the first word that two encodings read differently. Return nothing if they agree."""
    if data.decode(first, "replace") == data.decode(second, "replace"):
        return {}
    words = (match[0] for match in _ACCENTED_WORD.finditer(data))
    word = next(
        (word for word in words if word.decode(first, "replace") != word.decode(second, "replace")), data[:20]
    )
    return {
        place: Message(
            "'{word}' in {encoding}", word=word.decode(name, "replace"), encoding=encoding_name(name)
        )
        for place, name in (("first", first), ("second", second))
    }


class Undecodable(Exception):
    """The text so far was valid in its encoding, and the next bytes are not."""


def is_wide_or_binary(sample: bytes) -> bool:
    """Tell whether bytes are UTF-16, UTF-32 or not text at all, by their many control characters.

    A few stray control characters are only a fault in a cell.
    """
    controls = len(sample) - len(sample.translate(None, CONTROLS))
    return controls > max(3, len(sample) // 20) or sample.startswith((b"\xff\xfe", b"\xfe\xff"))


def offered_encodings(allowed: Sequence[str]) -> list[str]:
    """List the Unicode encodings, and then those that the operator allows, or else all the usual ones."""
    return list(dict.fromkeys([*filter(is_unicode, ENCODINGS), *(allowed or ENCODINGS)]))


def codec_named(name: str) -> str:
    """Return Python's name for an encoding. Raise Unreadable if it is not an encoding for text files."""
    try:
        codec = codecs.lookup(name).name
        if codec not in _NOT_FOR_FILES:
            "".encode(codec)  # refuses codecs that are not for text, such as zlib
            return "utf-8" if codec == "utf-8-sig" else codec
    except (LookupError, ValueError):
        pass
    message = Message("{name} is not a known encoding. Choose one such as utf-8 or cp1252.", name=repr(name))
    raise Unreadable(message, "encoding")


def undecodable_row(encoding: str, row: int) -> Unreadable:
    message = Message(
        "Row {row} has characters that are not valid in the encoding {encoding}. "
        "Choose the encoding that the file was saved in, or save it again as CSV UTF-8.",
        row=row,
        encoding=encoding_name(encoding),
    )
    return Unreadable(message, "encoding")


class Decoder:
    """Reads a file as text. It keeps its own position, so that several decoders can share one stream."""

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._failed = False
        self.position = 0
        self.ended = False

    def read(self, size: int) -> str:
        """Decode the next `size` bytes.

        At a bad byte, return the text before it, and raise on the next call.
        """
        if self._failed:
            raise Undecodable
        self._file.seek(self.position)
        data = self._file.read(size)
        state = self._decoder.getstate()
        try:
            text = self._decoder.decode(data, final=not data)
            text.encode()  # a few codecs let half of a surrogate pair through
            self.ended = not data
        except UnicodeError:
            self._failed = True
            self._decoder.setstate(state)
            text = self._decodable_start(data)
        if not self.position:
            text = text.lstrip("\ufeff")
        self.position += len(data)
        return text

    def _decodable_start(self, data: bytes) -> str:
        """Decode up to the bad byte. The rows before it are still read, so the error names the right row."""
        good = bytearray()
        try:
            for index in range(len(data)):
                good += self._decoder.decode(data[index : index + 1]).encode()
        except UnicodeError:
            pass
        return good.decode()


def accented_words(sample: bytes, encoding: str) -> list[str]:
    """Pick a few words by which a person can tell whether the encoding is right.

    Each word has a character that the words before it lack, since two encodings may differ in only one.
    """
    if is_unicode(encoding):
        return []
    text = sample.decode(encoding, "ignore")
    words: list[str] = []
    seen: set[str] = set()
    for count, match in enumerate(_NON_ASCII_RUN.finditer(text)):
        if len(words) == _MOST_WORDS or count == _MOST_LOOKED_AT:
            break
        if not seen.issuperset(match[0]):
            before = _LETTERS_BEFORE.search(text[max(0, match.start() - 12) : match.start()])
            after = _REST_OF_WORD.match(text, match.end())
            assert before and after  # both match the empty string
            words.append(before[0] + match[0] + after[0])
            seen.update(words[-1])
    return words


def redecode(texts: Sequence[str], original_encoding: str, encoding: str) -> list[str] | None:
    """Decode the texts' original bytes in another encoding. None if that encoding cannot read them."""
    with suppress(UnicodeError, LookupError):
        return [text.encode(original_encoding).decode(encoding) for text in texts]
    return None


def other_readings(
    words: Sequence[str], original_encoding: str, encodings: Iterable[str]
) -> dict[str, list[str]]:
    """Return each different way that the words could read, under the first encoding that gives it.

    Readings that are all letters come first.
    """
    readings: dict[str, list[str]] = {}
    for encoding in encodings:
        decoded = None if is_unicode(encoding) else redecode(words, original_encoding, encoding)
        if decoded and decoded != list(words) and decoded not in readings.values():
            readings[encoding] = decoded
    return dict(sorted(readings.items(), key=lambda item: sum(not word.isalpha() for word in item[1])))
