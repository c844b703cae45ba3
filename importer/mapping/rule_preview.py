"""Show what the row rules do to the top of a file, and which values its columns offer for a rule."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from importer.formats.cells import Row, text_of
from importer.i18n.messages import Message
from importer.mapping.field_cells import cells_for, column_cells
from importer.mapping.options import ColumnMapping
from importer.mapping.row_rules import Ruling, rulings, unpivot
from importer.mapping.transforms import is_error, translation_key

MOST_OFFERED = 30  # values of one column
_ROWS_OF_EACH_EFFECT, _FIELDS_SHOWN = 3, 6

EFFECTS = {
    "import": Message("To import"),
    "left_out": Message("Left out"),
    "remove": Message("Removes its record"),
    "unclear": Message("Invalid"),
}


class PreviewedRow(NamedTuple):
    number: int  # in the file
    effect: str  # a key of EFFECTS
    texts: list[str]  # for each of `RulePreview.fields`


@dataclass
class RulePreview:
    """A sample of a file's rows, already filled down, under a mapping's rules."""

    mapping: ColumnMapping
    sample: Sequence[Row]
    is_whole_file: bool

    def __post_init__(self) -> None:
        mapping = self.mapping
        self.rows = list(unpivot(mapping, self.sample)) if mapping.unpivoted else list(self.sample)
        ruled = rulings(mapping, [cells for _, cells in self.rows])
        self._effects = [_effect(ruled.get(position)) for position in range(len(self.rows))]
        self.counts = Counter(self._effects)
        others = [name for name in mapping.sources if name not in mapping.unpivot_fields]
        self.fields = [*others[: _FIELDS_SHOWN - len(mapping.unpivot_fields)], *mapping.unpivot_fields]

    @property
    def imported(self) -> list[Row]:
        return [row for row, effect in zip(self.rows, self._effects, strict=True) if effect == "import"]

    @property
    def examples(self) -> list[PreviewedRow]:
        """List the first few rows that have each effect, in file order."""
        seen, examples = Counter[str](), []
        for (number, cells), effect in zip(self.rows, self._effects, strict=True):
            seen[effect] += 1
            # An unpivot needs more rows, to show what becomes of more than one row of the file.
            shows_unpivot = effect == "import" and self.mapping.unpivoted
            if seen[effect] <= _ROWS_OF_EACH_EFFECT * (2 if shows_unpivot else 1):
                texts = [text_of(cells_for(self.mapping, name, [cells])[0]) for name in self.fields]
                examples.append(PreviewedRow(self.mapping.file_row(number), effect, texts))
        return examples

    def values_in(self, column: int) -> dict[str, int]:
        """Count a column's values as a rule compares them, under their first spellings, commonest first."""
        cells = column_cells(self.mapping, column, [cells for _, cells in self.sample])
        spellings: dict[str, str] = {}
        texts = (text_of(cell).strip() for cell in cells if not is_error(cell))
        return dict(
            Counter(spellings.setdefault(translation_key(text), text) for text in texts).most_common()
        )


def _effect(ruling: Ruling | None) -> str:
    if ruling is None:
        return "import"
    return ruling.kind if ruling.kind in EFFECTS else "left_out"
