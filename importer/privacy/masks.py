"""Put a mask in place of the values that a message quotes.

Importer's own messages keep users' text in their parameters, so those can be masked one by one. A host's
sentence is plain text, and `host_messages` withholds it whole.
"""

import re
from collections.abc import Callable, Collection, Iterable

from importer.i18n.messages import HOSTS_TEXT, LOWERED, SPOKEN_DAY, Message, with_params
from importer.text import fold, shorten_for_message, tidy

MASK = "••••••"  # the same for every value, so that it does not give away a length

# The parameters of messages that hold words from a resource or a setting, and never from a cell.
_DECLARED_PARAMS = {
    *("label", "labels", "fields", "choices", "example", "low", "high", "currency", "zone", "pattern"),
    *("rule", "table", "resource", "lookup", "empty", "separator", "encoding", "size", "title", "column"),
}
_QUOTED = re.compile(r"'(.*?)'(?!\w)", re.DOTALL)
_LETTER = re.compile(r"[^\W_]")
_LONGEST_MATCHED = 30  # a message shortens a longer value, so only this much of it is looked for

Change = Callable[[str, str], str]  # from a parameter's name and text, to its new text


def with_texts_changed(text: str, change: Change, name: str = "") -> str:
    """Return a message with `change` applied to each text in it. A plain text counts as having no name."""
    if name in _DECLARED_PARAMS or (isinstance(text, Message) and text.id in (HOSTS_TEXT, LOWERED)):
        return text
    if not isinstance(text, Message) or text.id == SPOKEN_DAY:
        return text if (changed := change(name, text[:])) == text else changed
    params = {
        key: with_texts_changed(value, change, key) if isinstance(value, str) else value
        for key, value in text.params.items()
    }
    is_same = all(params[key] is value for key, value in text.params.items())
    return text if is_same else with_params(text, params)


def without_values(text: str, harmless: Collection[str] = ()) -> str:
    """Mask every parameter of a message that may hold a cell, unless its text is one of the `harmless`."""

    def mask(name: str, value: str) -> str:
        if not (name and value) or value in harmless:
            return value
        if value.startswith("'") and not _LETTER.search(_QUOTED.sub("", value)):  # a list of quoted texts
            return _QUOTED.sub(lambda match: match[0] if match[1] in harmless else f"'{MASK}'", value)
        return MASK

    return with_texts_changed(text, mask)


class Secrets:
    """Finds known values in sentences, as whole words, in any case and with any punctuation."""

    def __init__(self, values: Iterable[str]) -> None:
        spellings = {
            spelling
            for value in map(tidy, values)
            for spelling in (value, shorten_for_message(value, len(value)))  # with its line breaks spelt out
        }
        # The longest come first, since a short value may be part of a long one.
        self._values = sorted(filter(fold, spellings), key=len, reverse=True)

    def hide(self, text: str) -> str:
        """Return a message, or a plain text, with each of the values masked."""
        return with_texts_changed(text, self._hide) if self._values else text

    def _hide(self, _: str, text: str) -> str:
        folded = fold(text)
        for value in self._values:
            if fold(value[:_LONGEST_MATCHED]) in folded:  # spares compiling a pattern for every row
                text = _pattern_for(value).sub(MASK, text)
        return text


def _pattern_for(value: str) -> re.Pattern[str]:
    """Match a value as whole words, or else its start and whatever follows, up to an ellipsis."""

    def loosely(text: str) -> str:
        return r"[\W_]{0,3}".join(map(re.escape, _LETTER.findall(text))) or re.escape(text)

    # Scripts that put no spaces between words have no whole words to find.
    before, after = ("(?<![0-9A-Za-zÀ-ӿ])", "(?![0-9A-Za-zÀ-ӿ])")
    whole = loosely(value[:1000]) + after
    shortened = f"|{loosely(value[:_LONGEST_MATCHED])}[^…]*…" if len(value) > _LONGEST_MATCHED else ""
    return re.compile(f"{before}(?:{whole}{shortened})", re.IGNORECASE)
