"""Define `Url`, the field for a web address."""

import re
from typing import Any, Unpack
from urllib.parse import urlsplit

from importer.errors import Invalid
from importer.fields.base import Field, FieldOptions, checks_option_types, lower_of
from importer.fields.column_types import Storage
from importer.formats.links import LONGEST_ADDRESS
from importer.i18n.messages import Message
from importer.text import quoted

# Browsers and libraries disagree about what an address with any of these means.
_UNSAFE_CHARACTER = re.compile(r'[\s\\<>"]')
_HOST_NAME = re.compile(r"(?:[^.!-,/:-@\[-^`{-~]++\.?)++")  # no empty part, and no punctuation but - and _
_WITHOUT_SCHEME = re.compile(r"(?://)?((?:[\w-]++\.)++[^\W\d_]{2,}(?:[/?#].*)?)")


class Url(Field):
    """An http or https address. Only its form is checked, and nothing is fetched.

    In a workbook or a web page, it is read from the cell's link if the cell has one.
    """

    _fingerprint_name = "Url"

    is_text = True
    reads_links = True
    input_type = "url"
    _column_kinds = ("text",)

    @checks_option_types
    def __init__(self, name: str, *, max_length: int | None = None, **options: Unpack[FieldOptions]) -> None:
        super().__init__(name, **options)
        self.max_length = max_length

    def parse(self, text: str) -> Any:
        if len(text) > LONGEST_ADDRESS:
            raise Invalid(
                Message("{text} is too long for a web address.", text=quoted(text)), code="too_long"
            )
        if _is_web_address(text):
            return text
        bare = _WITHOUT_SCHEME.fullmatch(text)
        suggestion = f"https://{bare[1]}" if bare and _is_web_address(f"https://{bare[1]}") else ""
        advice = (
            Message("Did you mean {near}?", near=suggestion)
            if suggestion
            else Message("Write it like https://example.com/page, with no spaces.")
        )
        message = Message("{text} is not a web address. {cure}", text=quoted(text), cure=advice)
        raise Invalid(message, code="url", suggestion=suggestion)

    def describe(self) -> str:
        return Message("A web address, such as https://example.com/page")

    def _apply_column_limits(self, storage: Storage) -> None:
        self.max_length = lower_of(self.max_length, storage.length)


def _is_web_address(text: str) -> bool:
    if _UNSAFE_CHARACTER.search(text) or not text.isprintable():
        return False
    try:
        parts = urlsplit(text)
        host, port = parts.hostname or "", parts.port  # either raises ValueError if it is malformed
    except ValueError:
        return False
    is_ipv6 = ":" in host  # `urlsplit` has checked it
    return parts.scheme in ("http", "https") and port != 0 and bool(is_ipv6 or _HOST_NAME.fullmatch(host))
