"""How much a file may hold."""

from dataclasses import dataclass

# A spreadsheet saved with formatting to its edges has this many blank rows and columns.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 200 * 1024**2
    rows: int = 2_000_000
    columns: int = 1000
    cell_characters: int = 100_000
    unpacked_bytes: int = 2 * 1024**3
    encodings: tuple[str, ...] = ()  # that it may be in besides Unicode; with none, any of the usual ones

    @property
    def row_characters(self) -> int:
        """A row is held whole in memory, so not every one of its cells can be of the largest size."""
        return max(10_000_000, 100 * self.cell_characters)
