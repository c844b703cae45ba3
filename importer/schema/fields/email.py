"""Email addresses, checked for their form alone and stored in lower case."""

import re
from types import NoneType
from typing import Any, Unpack

from importer.errors import Invalid
from importer.messages import Message
from importer.schema.fields.base import Field, FieldOptions, checks_option_types, lower_of
from importer.schema.fields.storage import Storage
from importer.schema.fields.strings import quoted, tidy

_ATOM = r"[a-z0-9!#$%&'*+/=?^_`{|}~-]++"
_LABEL = r"[a-z0-9][a-z0-9-]*+(?<!-)"
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*+@(?:{_LABEL}\.)++(?:[a-z]{{2,}}|xn--{_LABEL})")
_LONGEST, _LONGEST_NAME, _LONGEST_LABEL = 254, 64, 63


class Email(Field):
    _fingerprint_name = "Email"

    is_text = True
    ignores_case = True
    input_type = "email"
    _kinds = ("text",)

    @checks_option_types
    def __init__(self, name: str, *, max_length: int | None = None, **options: Unpack[FieldOptions]) -> None:
        super().__init__(name, **options)
        self.max_length = max_length

    def parse(self, text: str) -> Any:
        address = text.lower().removeprefix("mailto:")
        if address.startswith("<") and address.endswith(">"):
            address = address[1:-1]
        if len(address) > _LONGEST:
            raise Invalid(
                Message("{text} is too long for an email address.", text=quoted(text)), code="too_long"
            )
        if valid := _valid(address):
            return valid
        mended = _mended(address)
        cure = Message("Did you mean {near}?", near=mended) if mended else _cure(address)
        message = Message("{text} is not an email address. {cure}", text=quoted(text), cure=cure)
        raise Invalid(message, code="email", suggestion=mended)

    def describe(self) -> str:
        return Message("An email address, such as ann@example.com")

    def key_text(self, value: Any) -> str:
        return "" if value is None else str(value).lower()

    def _key_texts(self, values: list[Any]) -> list[str]:
        if type(self).key_text is Email.key_text and set(map(type, values)) <= {str, NoneType}:
            return [value.lower() if value else "" for value in values]
        return super()._key_texts(values)

    def _fit(self, storage: Storage) -> None:
        self.max_length = lower_of(self.max_length, storage.length)

    def _read_plain(self, texts: list[str]) -> list[Any]:
        limit, matches = lower_of(self.max_length, _LONGEST_NAME), _ADDRESS.fullmatch
        return [text if len(text) <= limit and matches(text) else None for text in map(str.lower, texts)]


def _valid(address: str) -> str:
    """The address as it is stored, or "" when it is none."""
    name, _, domain = address.partition("@")
    if address.isascii():
        fits = len(name) <= _LONGEST_NAME and max(map(len, domain.split("."))) <= _LONGEST_LABEL
        return address if fits and _ADDRESS.fullmatch(address) else ""
    from email_validator import EmailNotValidError, validate_email

    try:
        checked = validate_email(address, check_deliverability=False, test_environment=True)
    except EmailNotValidError:
        return ""
    return tidy(checked.normalized.lower()) if "." in checked.domain else ""


def _mended(address: str) -> str:
    """A suggestion for the slips that have one evident cure."""
    if named := re.fullmatch(r"[^<>@]*<([^<>]+)>", address):
        return _valid(named[1])
    name, _, domain = address.strip(".,;'\"").partition("@")
    mended = f"{name.strip()}@{domain.strip('@ ').replace(',', '.')}".replace("..", ".")
    return _valid(mended) if mended != address else ""


def _cure(address: str) -> str:
    if "@" not in address:
        return Message("It needs an @, as in ann@example.com.")
    if address.count("@") > 1:
        return Message("Give one address, with one @.")
    if any(map(str.isspace, address)):
        return Message("Take out the space.")
    if "." not in address.partition("@")[2]:
        return Message("It needs an ending such as .com.")
    return Message("Write it like ann@example.com.")
