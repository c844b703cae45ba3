"""What can be wrong with a cell or a row."""

from typing import NamedTuple


class Problem(NamedTuple):
    """A code, and a sentence that says how to mend it. A warning does not block its row."""

    code: str
    message: str
    field: str = ""  # blank when the whole row is meant
    value: str = ""
    suggestion: str = ""
    warning: bool = False


# The codes for a key that was read well, and found no one record to update.
OF_MATCHING = ("no_match", "several_matches", "hidden_record")
# Those for a row that differs from another about their parent, and for one that such a row holds back.
DISAGREES, HELD_BACK = "parent_disagrees", "parent_invalid"

# A doubt is a value that can be stored, but is probably not what was meant. It makes its row invalid until a
# person or the `keep` option keeps it as it is. These are their codes.
SPLIT_IN_DOUBT = "split_in_doubt"
DOUBTS = (
    "lost_digits",
    "lost_zeros",
    "date_in_text",
    "two_digit_year",
    "mixed_currency",
    "percent_format",
    "filled_across",
    SPLIT_IN_DOUBT,
)
