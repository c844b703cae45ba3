"""Define `Problem`, which says what is wrong with a cell or a row, and the shared problem codes."""

from typing import NamedTuple

from importer.i18n.messages import Message

# The codes for a valid key that did not match exactly one record.
MATCHING_CODES = ("no_match", "several_matches", "hidden_record")
# The codes for a row that disagrees with another row about their parent, and for the other rows of that
# parent, which cannot be imported either.
PARENT_DISAGREES, PARENT_INVALID = "parent_disagrees", "parent_invalid"
OTHER_PART = "other_part"  # the row names a row of another part of its bundle, which is not imported

# A doubt is a value that can be stored, but is probably not what was meant. It makes its row invalid until a
# person or the `keep` option keeps it as it is. These are their codes, and what the pages call them.
SPLIT_IN_DOUBT, MAX_CHANGE, SIMILAR = "split_in_doubt", "max_change", "similar"
DOUBTS = {
    "lost_digits": Message("Numbers that may have lost digits"),
    "lost_zeros": Message("Codes that may have lost leading zeros"),
    "added_decimals": Message("Codes that may have gained decimals"),
    "date_in_text": Message("Dates among codes"),
    "two_digit_year": Message("Two-digit years far ahead"),
    "mixed_currency": Message("Amounts in another currency"),
    "percent_format": Message("Percentages, stored like 0.19"),
    "filled_across": Message("Cells filled down from another record"),
    "replaced_record": Message("Source ids whose record may have been replaced"),
    SPLIT_IN_DOUBT: Message("Cells that split in several ways"),
    MAX_CHANGE: Message("Numbers that change by more than is allowed"),
    SIMILAR: Message("New records that look like others"),
}


class Problem(NamedTuple):
    """A fault in a cell or a row: a code, and a sentence that says how to fix it.

    A warning does not block its row.
    """

    code: str
    message: str
    field: str = ""  # blank when the whole row is meant
    value: str = ""
    suggestion: str = ""
    warning: bool = False


def format_keep_option(field: str, doubt: str) -> str:
    """Spell one value of the `keep` option. With no field, it covers every field."""
    return f"{field}={doubt}" if field else doubt


def parse_keep_option(word: str) -> tuple[str, str]:
    """Return the field, which may be blank, and the doubt of a "[FIELD=]DOUBT"."""
    field, _, doubt = word.rpartition("=")
    return field, doubt
