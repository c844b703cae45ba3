"""Define the field that `source_id=True` adds to a resource."""

from collections.abc import Collection, Sequence

from importer.db.tables import LONGEST_SOURCE_ID
from importer.fields import Text
from importer.fields.damaged_codes import Doubts, lost_digits_doubt
from importer.formats.cells import Cell
from importer.i18n.messages import Message
from importer.source_ids.spellings import may_be_rounded
from importer.text import fold

SOURCE_ID = "source_id"


class SourceIdField(Text):
    """The text by which another system knows a record. Case and leading zeros count."""

    _fingerprint_name = "SourceId"

    def describe(self) -> str:
        return Message("The record's id in the system that it comes from")

    def _column_doubts(self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]) -> Doubts:
        yield from super()._column_doubts(cells, texts, kinds)
        yield from ((at, lost_digits_doubt(text)) for at, text in enumerate(texts) if may_be_rounded(text))


def source_id_field(*, required: bool, taken: Collection[str] = ()) -> SourceIdField:
    """Build the field. `taken` holds the folded names that the resource's other fields answer to."""
    aliases = [alias for alias in ("Id", "External id") if fold(alias) not in taken]
    return SourceIdField(
        SOURCE_ID,
        label=Message("Source id"),
        aliases=aliases,
        required=required,
        max_length=LONGEST_SOURCE_ID,
    )
