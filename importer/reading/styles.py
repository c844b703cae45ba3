"""Which number format a cell has, where styles have names and inherit: from a parent, a row or a column."""

from importer.reading.limits import Limits
from importer.reading.number_formats import Converter, converter_for

_MOST_ANCESTORS = 20


class NamedStyles:
    def __init__(self, codes: dict[str, str], parents: dict[str, str], from_1904: bool) -> None:
        self.plain = converter_for("General", from_1904)
        self._converters = {}
        for name in {*codes, *parents}:
            giver = name
            for _ in range(_MOST_ANCESTORS):
                giver = giver if giver in codes else parents.get(giver, "")
            if giver in codes:
                self._converters[name] = converter_for(codes[giver], from_1904)

    def converter(self, style: str | None) -> Converter:
        return self._converters.get(style or "", self.plain)


class SheetStyles:
    """The styles that the columns and the current row give to a cell that has none."""

    def __init__(self, styles: NamedStyles, limits: Limits) -> None:
        self._styles = styles
        self._most_columns = limits.columns
        self._columns: dict[int, str] = {}
        self.last_column = 0
        self.row: str | None = None

    def add_columns(self, first: int, count: int, style: str | None) -> None:
        self.last_column = first + count - 1
        if style:
            columns = range(first, min(self.last_column, self._most_columns) + 1)
            self._columns.update(dict.fromkeys(columns, style))

    def converter(self, own: str | None, column: int) -> Converter:
        return self._styles.converter(own or self.row or self._columns.get(column))
