"""Define `Message`: English text that also keeps its template and parameters, so that it can be translated.

Throughout, `text[:]` turns a Message into a plain str, which `str(text)` does not.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import Context
from datetime import date
from typing import Any, ClassVar, Self

from markupsafe import escape

Wording = dict[str, Any]  # a message's id and parameters, as JSON
Reader = Callable[[str], str]  # translates a text into one person's language

# The ids of messages that `Language` handles in code, and that are in no catalogue.
HOSTS_TEXT, LOWERED, SPOKEN_DAY, QUOTING = "{hosts_text}", "{lowered}", "{spoken_day}", "{quoting}"

_lazy_texts: dict[str, object] = {}  # by their fixed text, which is all that a stored sentence keeps


class Message(str):
    """A translatable sentence, as in `Message("There is no {label} '{name}'.", label=..., name=...)`.

    The id is the English template, which must be a literal: users' text goes in the parameters. A parameter
    is a text, a number or another Message. Anything else is kept as its text. A parameter named `count`
    chooses the plural form, and a number with a format, as in `{count:,}`, is written in the reader's way.
    """

    __slots__ = ("id", "params", "source")
    id: str
    params: dict[str, Any]
    source: Any  # not stored: the plural that `counted` chose, or a host's lazy string

    reader: ClassVar[Callable[[], Reader | None]] = lambda: None  # set by the web layer, for the current page

    def __new__(cls, id: str, /, **params: Any) -> Self:
        return cls._of(id.format_map(params), id, params)

    @classmethod
    def _of(cls, text: str, id: str, params: dict[str, Any], source: Any = None) -> Self:
        message = super().__new__(cls, text)
        message.id, message.params, message.source = id, params, source
        return message

    @property
    def english(self) -> str | None:
        """Return the English template that produced this text, or None if that is no longer known."""
        template: str = self.source or self.id
        return template if template.format_map(self.params) == self else None

    @property
    def __html__(self) -> Callable[[], str]:
        """Make `{{ message }}` translate, in a host's template too. Outside our pages it is plain text."""
        if (read := Message.reader()) is None:
            raise AttributeError("__html__")
        return lambda: escape(read(self))

    def __bool__(self) -> bool:
        # A host's lazy text may be blank here, and not on a page.
        return len(self) > 0 or self.id == HOSTS_TEXT

    def __str__(self) -> str:
        return self  # so that it survives str(error)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self[:], self.id, self.params)


def counted(count: int, one: str, other: str, /, **params: Any) -> Message:
    """Build a singular or plural message, whose id is the singular form.

    For example: `counted(n, "{count:,} row is invalid.", "{count:,} rows are invalid.")`.
    """
    params = {"count": count, **params}
    template = one if count == 1 else other
    return Message._of(template.format_map(params), one, params, template)


def joined(parts: Iterable[str | None], separator: str = " ") -> Message:
    """Join sentences, or with ", " the items of a list, into one Message. Blank parts are dropped."""
    params = {f"p{position}": part for position, part in enumerate(filter(None, parts))}
    return Message(separator.join(f"{{{name}}}" for name in params), **params)


def with_params(message: Message, params: dict[str, Any]) -> Message:
    """Return a message with other texts as its parameters."""
    with suppress(LookupError, ValueError):
        if template := message.english:
            return Message._of(template.format_map(params), message.id, params, message.source)
    english = message[:]  # a stored plural, or a sentence that has been reworded since
    for name, old in message.params.items():
        if params[name] is not old:
            english = english.replace(old, params[name])
    return Message._of(english, message.id, params)


def lowered(label: str) -> Message:
    """Prepare a label for the middle of a sentence.

    Only English lowers it: a German noun keeps its capital.
    """
    return Message._of(label[:] if label[1:2].isupper() else label.lower(), LOWERED, {"lowered": label})


def spoken_day(day: date, english: str) -> Message:
    """Write a date with its month's name, so that the reader cannot confuse the day and the month."""
    return Message._of(english, SPOKEN_DAY, {"spoken_day": day.isoformat()})


def wrap_host_text(text: object, otherwise: str = "") -> str:
    """Wrap a host's label or help text, which may be a lazy string.

    Files, fingerprints and the API must not depend on who asks, so a lazy string is fixed as it reads outside
    any app or request. Only a page evaluates it again.
    """
    if text is None or isinstance(text, str):
        return text or otherwise
    try:
        fixed = Context().run(str, text)[:] or otherwise
    except Exception:  # it needs a request
        fixed = otherwise
    if fixed:
        _lazy_texts[fixed] = text
    return Message._of(fixed, HOSTS_TEXT, {"hosts_text": fixed}, text)


def any_lazy_text() -> bool:
    """Say whether the host has declared any lazy string."""
    return bool(_lazy_texts)


def evaluate_lazy_text(text: Message) -> str:
    """Evaluate the lazy string behind a result of `wrap_host_text`, in the current request."""
    with suppress(Exception):  # it may need the database, on the page that reports the database down
        return str(_lazy_texts[text] if text.source is None else text.source)[:]
    return text[:]


def wording_of(text: str | None) -> Wording | None:
    """Return a Message's id and parameters, to store beside its English text. A plain str has none."""
    if not isinstance(text, Message):
        return None
    return {"id": text.id, "params": {name: _dump_param(value) for name, value in text.params.items()}}


def _dump_param(value: Any) -> Any:
    if isinstance(value, Message):
        return {"text": value[:], "wording": wording_of(value)}
    return value if type(value) is float or (type(value) is int and abs(value) < 2**63) else str(value)


def restore_message(text: str, wording: Wording | None) -> str:
    """Rebuild a Message from stored text and wording.

    Its English stays as stored, even if the template has changed since.
    """
    if not wording:
        return text
    params = {
        name: restore_message(**value) if isinstance(value, dict) else value
        for name, value in wording["params"].items()
    }
    return Message._of(text, wording["id"], params)
