"""Choose a file's encoding from chardet's ranking, and ask where that ranking leaves it open."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from importer.messages import Message, joined
from importer.reading.layout import Options, encoding_name, is_unicode
from importer.reading.limits import Limits
from importer.reading.text.decoding import (
    CONTROLS,
    SAMPLE_BYTES,
    codec_named,
    is_wide_or_binary,
    offered_encodings,
)

# An encoding with this share of the best one's confidence is level with it. Most wrong verdicts lie within.
_LEVEL = 0.85
_NOT_ASCII = bytes(range(128, 256))
_ACCENTED_WORD = re.compile(rb"[A-Za-z]{0,12}+[\x80-\xff][@-\xff]{0,20}")
_CHOOSE = Message("Choose the encoding that it was saved in.")


class Verdict(NamedTuple):
    """The encoding to read a file in, and the question to ask first, if there is one."""

    encoding: str
    doubt: str | None = None


def choose_encoding(
    sample: bytes,
    options: Options,
    limits: Limits,
    label: str | None = None,
    blocks: Callable[[], Iterable[bytes]] | None = None,
) -> Verdict:
    """Choose the encoding of a file that starts with `sample`.

    `label` is the encoding that the file itself names. `blocks` gives the whole file, in which two encodings
    may differ though they read the sample alike.
    """
    if options.encoding:
        return Verdict(codec_named(options.encoding))
    usual = codec_named(options.usual_encoding) if options.usual_encoding else None
    if label and usual in (None, label):
        return _by_label(sample, label, limits)
    level = level_encodings(sample, limits.encodings, usual) or ["utf-8"]
    best = level[0]
    if is_unicode(best):
        return Verdict(best)
    if usual and not is_unicode(usual):
        return _by_profile(sample, usual, level)
    readings = _first_difference([sample], best, level[1:])
    if not readings and blocks and len(sample) == SAMPLE_BYTES:
        # The sample is no evidence against an encoding that reads it alike, so the rest must not differ.
        text = sample.decode(best, "replace")
        others = [
            name for name in offered_encodings(limits.encodings) if name != best and not is_unicode(name)
        ]
        alike = [name for name in others if sample.decode(name, "replace") == text]
        readings = _first_difference(blocks() if alike else (), best, alike)
    if not readings:
        return Verdict(best)
    doubt = Message("The file's encoding is unclear: it reads {first} or {second}.", **readings)
    return Verdict(best, joined([doubt, _CHOOSE]))


def _first_difference(blocks: Iterable[bytes], best: str, rivals: Sequence[str]) -> dict[str, Message]:
    differences = (
        _readings(block, best, rival) for block in blocks if not block.isascii() for rival in rivals
    )
    return next(filter(None, differences), {})


def level_encodings(sample: bytes, allowed: Sequence[str] = (), also: str | None = None) -> list[str]:
    """Return chardet's best encoding, and then those that it ranks level with that. Of binary data, none."""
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
    least = _LEVEL * ranking[0]["confidence"]
    names = [found["encoding"] for found in ranking if found["confidence"] >= least]
    # A sample in plain ASCII says nothing of the rest, which UTF-8 will either read or refuse.
    return ["utf-8" if name == "ascii" else codec_named(name) for name in names if name]


def _by_profile(sample: bytes, usual: str, level: list[str]) -> Verdict:
    """Keep a profile's encoding, and ask unless it reads the file as one of the likeliest encodings does."""
    differences = [_readings(sample, usual, encoding) for encoding in level]
    if not differences[0] or not all(differences):
        return Verdict(usual)
    doubt = Message(
        "This file seems to be in another encoding than earlier ones: it reads {first}, but {second}.",
        **differences[0],
    )
    can_read = "\ufffd" not in sample.decode(usual, "replace")[:-1]
    return Verdict(usual if can_read else level[0], joined([doubt, _CHOOSE]))


def _by_label(sample: bytes, label: str, limits: Limits) -> Verdict:
    """Believe a page's label, unless a template has put it on data in UTF-8, which that would garble."""
    if is_unicode(label) or sample.isascii() or level_encodings(sample, limits.encodings)[:1] != ["utf-8"]:
        return Verdict(label)
    if not (readings := _readings(sample, label, "utf-8")):
        return Verdict(label)
    doubt = Message(
        "This page seems to be in another encoding than it says: it reads {first}, but {second}.", **readings
    )
    return Verdict("utf-8", joined([doubt, _CHOOSE]))


def _readings(data: bytes, first: str, second: str) -> dict[str, Message]:
    """Describe the first word that two encodings read differently. Return nothing if they agree."""
    if data.decode(first, "replace") == data.decode(second, "replace"):
        return {}
    words = (found[0] for found in _ACCENTED_WORD.finditer(data))
    word = next(
        (word for word in words if word.decode(first, "replace") != word.decode(second, "replace")), data[:20]
    )
    return {
        place: Message(
            "'{word}' in {encoding}", word=word.decode(name, "replace"), encoding=encoding_name(name)
        )
        for place, name in (("first", first), ("second", second))
    }
