"""Sentences for admins: English text that also knows its template and parameters, so it can be translated."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import Context
from datetime import date
from typing import Any, ClassVar, Self

from markupsafe import escape

Wording = dict[str, Any]  # a message's id and parameters, as JSON
Reader = Callable[[str], str]  # gives a text in one person's language

# The ids of messages that no catalogue has.
HOSTS_TEXT, LOWERED, SPOKEN_DAY = "{hosts_text}", "{lowered}", "{spoken_day}"


class Message(str):
    """`Message("There is no {label} '{name}'.", label=..., name=...)`.

    The id is the English template, which must be a literal: users' text goes in the parameters. A parameter
    is a text, a number or another Message. Anything else is kept as its text. One named `count` chooses the
    plural form, and a number with a format, as in `{count:,}`, is written in the reader's way.
    """

    __slots__ = ("id", "params", "source")
    id: str
    params: dict[str, Any]
    source: Any  # not stored: the plural that `counted` chose, or a host's lazy string

    reader: ClassVar[Callable[[], Reader | None]] = lambda: None  # of the page that is being drawn

    def __new__(cls, id: str, /, **params: Any) -> Self:
        return cls._of(id.format_map(params), id, params)

    @classmethod
    def _of(cls, text: str, id: str, params: dict[str, Any], source: Any = None) -> Self:
        message = super().__new__(cls, text)
        message.id, message.params, message.source = id, params, source
        return message

    @property
    def english(self) -> str | None:
        """The template that gave its text, if that is still known."""
        template: str = self.source or self.id
        return template if template.format_map(self.params) == self else None

    @property
    def __html__(self) -> Callable[[], str]:
        """So `{{ message }}` translates, in a host's template too. Off our pages it is plain text."""
        if (read := Message.reader()) is None:
            raise AttributeError("__html__")
        return lambda: escape(read(self))

    def __bool__(self) -> bool:
        return len(self) > 0 or self.id == HOSTS_TEXT  # which may be blank only off the pages

    def __str__(self) -> str:
        return self  # so that it survives str(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self[:], self.id, self.params)


def counted(count: int, one: str, other: str, /, **params: Any) -> Message:
    """`counted(n, "{count:,} row is invalid.", "{count:,} rows are invalid.")`. Its id is the first form."""
    params = {"count": count, **params}
    template = one if count == 1 else other
    return Message._of(template.format_map(params), one, params, template)


def joined(parts: Iterable[str | None], separator: str = " ") -> Message:
    """Sentences one after another, or with ", " a list. Blank parts are dropped."""
    params = {f"p{position}": part for position, part in enumerate(filter(None, parts))}
    return Message(separator.join(f"{{{name}}}" for name in params), **params)


def lowered(label: str) -> Message:
    """A label within a sentence. Only English lowers it: a German noun keeps its capital."""
    return Message._of(label[:] if label[1:2].isupper() else label.lower(), LOWERED, {"lowered": label})


def spoken_day(day: date, english: str) -> Message:
    """A day with its month by name, which no order of the numbers can confuse."""
    return Message._of(english, SPOKEN_DAY, {"spoken_day": day.isoformat()})


_lazy_texts: dict[str, object] = {}  # by their fixed text, which is all that a stored sentence has of them


def hosts_text(given: object, otherwise: str = "") -> str:
    """A label or a help text, which may be a lazy string.

    Files, fingerprints and the API must not depend on who asks, so a lazy one is fixed as it reads outside
    any app or request. Only a page evaluates it again.
    """
    if given is None or isinstance(given, str):
        return given or otherwise
    try:
        fixed = Context().run(str, given)[:] or otherwise
    except Exception:  # it needs a request
        fixed = otherwise
    if fixed:
        _lazy_texts[fixed] = given
    return Message._of(fixed, HOSTS_TEXT, {"hosts_text": fixed}, given)


def any_lazy_text() -> bool:
    return bool(_lazy_texts)


def evaluated(text: Message) -> str:
    """What `hosts_text` was given, as it reads now."""
    with suppress(Exception):  # it may need the database, on the page that says that is away
        return str(_lazy_texts[text] if text.source is None else text.source)[:]
    return text[:]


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
