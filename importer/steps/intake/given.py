"""Texts and numbers, from whatever form a flag, a request or a call gave them in."""

from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from importer.errors import Refused
from importer.messages import Message
from importer.schema.fields.strings import UNSTORABLE


def whole_number(given: Any, name: str, most: int, least: int = 1) -> int:
    text = str(given).strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise Refused(
            Message(
                "{name} must be a whole number from {least} to {most:,}.", name=name, least=least, most=most
            ),
            name,
        )
    return int(text)


def one_text(value: Any, option: str) -> str:
    """One value as a person would type it."""
    if isinstance(value, Mapping | list | tuple | set | bytes):
        raise Refused(
            Message("{option} takes text or a number here, not a list or an object.", option=option), option
        )
    if isinstance(value, float | Decimal):
        return format(Decimal(str(value)), "f")
    text = "" if value is None else value.name if isinstance(value, Enum) else str(value)
    if UNSTORABLE.search(text):
        raise Refused(
            Message("{option} has a hidden character that cannot be stored. Type it again.", option=option),
            option,
        )
    return text


def words_of(given: Any, option: str) -> list[str]:
    words = [given] if isinstance(given, str) else [] if given is None else given
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise Refused(Message("{option} takes text, a list of texts, or an object.", option=option), option)
    return [one_text(word, option) for word in words if word]


def named_values(given: Any, option: str) -> dict[str, str]:
    """From a mapping, or from words of the form NAME=VALUE."""
    if isinstance(given, Mapping):
        return {one_text(name, option): one_text(value, option) for name, value in given.items()}
    for word in (words := words_of(given, option)):
        if "=" not in word[1:]:
            raise Refused(
                Message("{option} takes NAME=VALUE, not {word}.", option=option, word=repr(word)), option
            )
    return {word.partition("=")[0]: word.partition("=")[2] for word in words}
