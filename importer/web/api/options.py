"""Define `Option`, one value that a request may give, and the kinds of option that the API has."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from importer.errors import Refused
from importer.i18n.messages import Message
from importer.mapping.option_parsing import parse_whole_number
from importer.uploads.queries import LARGEST_ID

Json = dict[str, Any]

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False, "none": False, "": False}
_ANY_NAME = "NAME"


@dataclass(frozen=True)
class Option:
    """A value that a request may give in its query string or its body."""

    name: str  # a name such as "param.NAME" stands for every name that starts with "param."
    description: str
    schema: Json  # a JSON Schema
    # Checks and converts the value, or raises Refused. By default that is left to the action which gets the
    # value, and which checks it for the pages and the commands too.
    parse: Callable[[Any], Any] = lambda value: value
    required: bool = False
    repeatable: bool = False  # a form may give it several times, and the value is then a list

    @property
    def prefix(self) -> str | None:
        """Return the start of the names that this option stands for, if it stands for many."""
        return self.name.removesuffix(_ANY_NAME) if self.name.endswith(_ANY_NAME) else None

    def is_named(self, name: str) -> bool:
        return name.startswith(self.prefix) if self.prefix else name == self.name

    def values_in(self, options: Json) -> Json:
        """Return what was given for an option such as "param.NAME", by NAME."""
        prefix = self.prefix or ""
        return {name.removeprefix(prefix): value for name, value in options.items() if self.is_named(name)}


def text(name: str, description: str, *, required: bool = False, **schema: Any) -> Option:
    return Option(name, description, {"type": "string", **schema}, required=required)


def whole_number(
    name: str,
    description: str,
    least: int = 0,
    most: int = LARGEST_ID,
    *,
    default: int | None = None,
    blanks: Sequence[Any] = (None,),
) -> Option:
    """Define an option that takes a whole number. Giving one of `blanks` is like not giving the option."""

    def parse(value: Any) -> int | None:
        return default if value in blanks else parse_whole_number(value, name, most, least)

    schema = {"type": "integer", "minimum": least, "maximum": most}
    return Option(name, description, schema if default is None else schema | {"default": default}, parse)


def switch(name: str, description: str) -> Option:
    """Define an option that is true or false, and false if it is not given."""

    def parse(value: Any) -> bool:
        if (is_on := _BOOLEANS.get(str(value).lower())) is None:
            raise Refused(Message("{name} must be true or false.", name=name))
        return is_on

    return Option(name, description, {"type": "boolean", "default": False}, parse)


def one_of(name: str, description: str, words: Collection[str], *, required: bool = False) -> Option:
    """Define an option that takes one of some words. An empty value is like not giving the option."""

    def parse(value: Any) -> str | None:
        if (value or required) and value not in list(words):
            raise Refused(Message("{name} must be one of: {known}.", name=name, known=", ".join(words)))
        return value or None

    return Option(name, description, {"type": "string", "enum": list(words)}, parse, required)


def parse_options(given: Mapping[str, Any], options: Sequence[Option]) -> Json:
    """Check and convert what a request gave, and fill in the defaults.

    An unknown option is refused, so that a client never believes that a misspelt one took effect.
    """
    parsed = {option.name: option.schema["default"] for option in options if "default" in option.schema}
    for name, value in given.items():
        if (option := next((option for option in options if option.is_named(name)), None)) is None:
            raise Refused(
                Message(
                    "There is no option {name} here. Choose from: {known}.",
                    name=repr(name),
                    known=", ".join(option.name for option in options),
                )
            )
        parsed[name] = option.parse(value)
    for option in options:
        if option.required and option.name not in given:
            option.parse(None)  # which refuses, saying what the option takes
    return parsed
