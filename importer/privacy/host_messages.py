"""Withhold the sentences that a host's code or its database wrote, where they may quote a sensitive value.

Such a sentence is free text. It may give a value in any spelling, so no search could be sure to find it. It
is therefore replaced whole, depending only on which values the code that wrote it was given. Importer's own
sentences are `Message`s, and so a plain text is a host's.
"""

import re
from collections.abc import Iterable

from importer.fields.problems import Problem
from importer.i18n.messages import Message, with_params
from importer.privacy.masks import Secrets
from importer.resources.quoting import quotes_records
from importer.resources.resource import Resource

WITHHELD = Message("The application's message is hidden, because it may quote a sensitive value.")

# The codes of problems, by what the host's code was given. A field's validator gets only that field's value.
CHECK_CODES = ("check", "check_warning", "refused")  # a row's values: `check`, and a model's validators
TRANSFORM_CODE = "transform"  # a row's values, and its record's if the function takes them
_WRITE_CODES = ("failed", "last_error", "in_use")  # the row and its record: a handler, a hook or a trigger

# The parameters in which one of Importer's messages passes on another sentence. `joined` numbers its own.
_SENTENCE_PARAM = re.compile(r"reason|remark|problem|quoting|p\d+")


def withheld(text: str) -> str:
    """Return a message with `WITHHELD` in place of each sentence of the host's."""
    if not isinstance(text, Message):
        return text and WITHHELD
    changed = {
        name: new
        for name, old in text.params.items()
        if isinstance(old, str) and _SENTENCE_PARAM.fullmatch(name) and (new := withheld(old)) is not old
    }
    return with_params(text, text.params | changed) if changed else text


def withheld_problem(problem: Problem) -> Problem:
    """Return a problem without the host's sentence. Its value and suggestion may repeat it, so both go."""
    message = withheld(problem.message)
    return (
        problem if message is problem.message else problem._replace(message=message, value="", suggestion="")
    )


def masked_reason(reason: str | None, values: Iterable[str]) -> str | None:
    """Return why a sync left a record, without the host's sentence or these values of the record."""
    return reason and Secrets(values).hide(withheld(reason))


def may_quote_record(problem: Problem, resource: Resource, *, has_record: bool) -> bool:
    """Say whether the host's code had a stored record in hand when it reported this problem."""
    if quotes_records(problem.message):
        return True
    if problem.code in _WRITE_CODES:
        return has_record
    return problem.code == TRANSFORM_CODE and resource.transform_takes_stored
