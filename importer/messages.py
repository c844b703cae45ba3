"""Sentences for admins: English text that also knows its template and parameters, so it can be translated."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Self

Wording = dict[str, Any]  # a message's id and parameters, as JSON


class Message(str):
    """`Message("There is no {label} '{name}'.", label=..., name=...)`.

    The id is the English template, which must be a literal: users' text goes in the parameters. A parameter
    is a text, a number or another Message. Anything else is kept as its text.
    """

    __slots__ = ("id", "params")
    id: str
    params: dict[str, Any]

    def __new__(cls, id: str, /, **params: Any) -> Self:
        return cls._of(id.format_map(params), id, params)

    @classmethod
    def _of(cls, text: str, id: str, params: dict[str, Any]) -> Self:
        message = super().__new__(cls, text)
        message.id, message.params = id, params
        return message

    def __str__(self) -> str:
        return self  # so that it survives str(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self[:], self.id, self.params)


@cache
def _english_plural_form() -> Callable[[float], str]:
    from babel import Locale  # slow to load, and most commands count nothing

    return Locale("en").plural_form


def counted(count: int, one: str, other: str, /, **params: Any) -> Message:
    """`counted(n, "{count:,} row is invalid.", "{count:,} rows are invalid.")`. Its id is the first form."""
    params = {"count": count, **params}
    template = one if _english_plural_form()(count) == "one" else other
    return Message._of(template.format_map(params), one, params)


def joined(parts: Iterable[str | None], separator: str = " ") -> Message:
    """Sentences one after another, or with ", " a list. Blank parts are dropped."""
    params = {f"p{position}": part for position, part in enumerate(filter(None, parts))}
    return Message(separator.join(f"{{{name}}}" for name in params), **params)


def wording_of(text: str | None) -> Wording | None:
    """What is stored beside a sentence's English. A host's own sentence has none."""
    if not isinstance(text, Message):
        return None
    return {"id": text.id, "params": {name: _dump_param(value) for name, value in text.params.items()}}


def _dump_param(value: Any) -> Any:
    if isinstance(value, Message):
        return {"text": value[:], "wording": wording_of(value)}
    return value if type(value) is float or (type(value) is int and abs(value) < 2**63) else str(value)


def worded(text: str, wording: Wording | None) -> str:
    """A stored sentence. It reads as it did when it was stored, whatever its template has become."""
    if not wording:
        return text
    params = {
        name: worded(**value) if isinstance(value, dict) else value
        for name, value in wording["params"].items()
    }
    return Message._of(text, wording["id"], params)
