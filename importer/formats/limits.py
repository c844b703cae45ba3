"""Define the limits on how much a file may hold."""

from dataclasses import dataclass

# A spreadsheet saved with formatting to its edges has this many blank rows and columns.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384


@dataclass(frozen=True)
class Limits:
    """The operator's limits on one file, from the settings."""

    file_bytes: int = 200 * 1024**2
    rows: int = 2_000_000
    columns: int = 1000
    cell_characters: int = 100_000
    unpacked_bytes: int = 2 * 1024**3
    encodings: tuple[str, ...] = ()  # allowed besides Unicode; if empty, any of the usual ones

    @property
    def row_characters(self) -> int:
        """Return the limit for one row. A row is held in memory, so not all its cells can be the largest."""
        return max(10_000_000, 100 * self.cell_characters)
