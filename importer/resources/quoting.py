"""Mark the sentences that quote a stored record, so that a viewer without `records` is not shown them.

A problem's message is stored once, and read by everybody who sees the upload. So a message that quotes a
record also carries the words to show in its place, and the choice is made when it is shown.
"""

from importer.fields.problems import Problem
from importer.i18n.messages import QUOTING, Message, joined, with_params

# Releases 0.1 and 0.2 marked nothing. These are the ids of their messages that quote a record, and the codes
# of their problems that suggest one.
_UNMARKED_SUGGESTION = "Did you mean {name}?"
_UNMARKED_FAILURE = "Nothing was imported, because {record} could not be retired: {reason}"
_LOOKUP_CODES = ("not_found", "will_create")


def quoting(message: str, otherwise: str = "") -> str:
    """Mark a message as quoting a stored record. The result reads as `message`, and can be joined to others.

    A viewer who may not see records reads `otherwise`, and is not offered the problem's suggestion.
    """
    params = {"quoting": message, "otherwise": otherwise}
    return Message._of(message[:], QUOTING, params) if message else otherwise


def quotes_records(text: object) -> bool:
    """Say whether a message, or any part of it, is marked."""
    return isinstance(text, Message) and (
        text.id == QUOTING or any(map(quotes_records, text.params.values()))
    )


def unquoted(text: str) -> str:
    """Return a message with each part that quotes a record replaced by the words that quote none."""
    if not isinstance(text, Message):
        return text
    if text.id == QUOTING:
        return unquoted(text.params["otherwise"])
    if text.id == _UNMARKED_SUGGESTION:
        return ""
    if text.id == _UNMARKED_FAILURE:
        return unnamed_removal_failure(text.params["reason"])
    params = {name: unquoted(value) for name, value in text.params.items()}
    if all(params[name] is value for name, value in text.params.items()):
        return text
    if text.id.startswith("{p0}"):  # a result of `joined`, some of whose parts may now be blank
        return joined(params.values(), text.id.removeprefix("{p0}").partition("{")[0])
    return with_params(text, params)


def unnamed_removal_failure(reason: str) -> Message:
    """Say why an atomic sync failed, without naming the record."""
    return Message("Nothing was imported, because a record could not be removed: {reason}", reason=reason)


def unquoted_problem(problem: Problem) -> Problem:
    """Return a problem as a viewer sees it who may not see records."""
    message, is_of_lookup = unquoted(problem.message), problem.code in _LOOKUP_CODES
    if is_of_lookup and not isinstance(message, Message):  # release 0.1 stored only the English
        message = message.partition(" Did you mean ")[0]
    if message is problem.message and not is_of_lookup:
        return problem
    return problem._replace(message=message, suggestion="")
