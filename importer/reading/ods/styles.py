"""What the styles say of reading: which sheets are hidden, and how numbers are shown."""

from dataclasses import dataclass, field

from importer.reading.spans import Span
from importer.reading.styles import NamedStyles
from importer.reading.xml_stream import Attributes, elements

_NUMBER_FORMATS = ("number-style", "currency-style", "percentage-style", "date-style")
_DATE_PARTS = {"day": "d", "month": "m", "year": "y", "hours": "h"}
_OTHER_FORMATS = ("time-style", "boolean-style", "text-style")
_WITH_TEXT = ("text", "embedded-text", "currency-symbol")
_NOT_WHOLE = ("scientific-number", "fraction")
_MOST_PLACES = 100


@dataclass
class _NumberFormat:
    """Put together as Excel would spell it, so that one rule reads both."""

    is_percentage: bool = False
    tokens: list[str] = field(default_factory=list)
    # Where the digits are among the tokens, how many are always shown, and the text between them.
    place: int | None = None
    digits: int = 0
    embedded: dict[int, str] = field(default_factory=dict)
    # A condition, and the format that then applies.
    alternative: tuple[str, str] | None = None

    def add(self, element: str, attributes: Attributes) -> None:
        literal = "".join(f"\\{character}" for character in attributes.get("", "")[:_MOST_PLACES])
        if element == "text":
            self.tokens.append(literal.replace("\\%", "%") if self.is_percentage else literal)
        elif element in _DATE_PARTS:
            self.tokens.append(_DATE_PARTS[element])
        elif element == "currency-symbol":
            self.tokens.append(f"[${attributes.get('', '')[:_MOST_PLACES]}]")
        elif element == "embedded-text":
            self.embedded[min(int(attributes["position"]), _MOST_PLACES)] = literal
        elif element == "map":
            condition = attributes.get("condition", "").removeprefix("value()")
            self.alternative = self.alternative or (condition, attributes.get("apply-style-name", ""))
        elif element == "number" and self.place is None and _is_whole(attributes):
            self.place = len(self.tokens)
            self.digits = min(int(attributes.get("min-integer-digits", 0)), _MOST_PLACES)
        else:
            self.tokens.append("#." + "0" * min(int(attributes.get("decimal-places", 0)), _MOST_PLACES))

    @property
    def code(self) -> str:
        if self.place is None:
            return "".join(self.tokens) or "General"
        count = max(1, self.digits, *(position + 1 for position in self.embedded))
        places = [("0" if at < self.digits else "#") + self.embedded.get(at, "") for at in range(count)]
        return "".join([*self.tokens[: self.place], *reversed(places), *self.tokens[self.place :]])


def _is_whole(number: Attributes) -> bool:
    return number.get("decimal-places", "0") == "0" and number.get("grouping") != "true"


class Styles:
    def __init__(self) -> None:
        self.hidden_tables: set[str] = set()
        self._formats: dict[str, _NumberFormat] = {}
        self._format_names: dict[str, str] = {}
        self._parents: dict[str, str] = {}

    def read(self, span: Span) -> None:
        names = ("style", "table-properties", "number", "map", *_NUMBER_FORMATS, *_OTHER_FORMATS, *_NOT_WHOLE)
        name, number_format = "", None
        for element, attributes in elements(span, *names, *_DATE_PARTS, with_text=_WITH_TEXT):
            if element.endswith("style"):
                name = attributes.get("name", "")
                number_format = None
                if element in _NUMBER_FORMATS:
                    number_format = self._formats[name] = _NumberFormat(element == "percentage-style")
                elif attributes.get("family") == "table-cell":
                    self._parents[name] = attributes.get("parent-style-name", "")
                    if "data-style-name" in attributes:
                        self._format_names[name] = attributes["data-style-name"]
            elif element == "table-properties":
                if attributes.get("display") == "false":
                    self.hidden_tables.add(name)
            elif number_format:
                number_format.add(element, attributes)

    def named(self, from_1904: bool) -> NamedStyles:
        codes = {style: self._code(name) for style, name in self._format_names.items()}
        return NamedStyles(codes, self._parents, from_1904)

    def _code(self, name: str) -> str:
        own = self._formats.get(name, _NumberFormat())
        if not own.alternative:
            return own.code
        condition, other = own.alternative
        return f"[{condition}]{self._formats.get(other, _NumberFormat()).code};{own.code}"
