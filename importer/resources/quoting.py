"""Mark the sentences that quote a stored record, so that a viewer without `records` is not shown them.

A problem's message is stored once, and read by everybody who sees the upload. So a message that quotes a
record also carries the words to show in its place, and the choice is made when it is shown.
"""

from importer.fields.problems import Problem
from importer.i18n.messages import QUOTING, Message, joined, with_params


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
    """Return a message with each marked part replaced by the words that quote no record."""
    if not (isinstance(text, Message) and quotes_records(text)):
        return text
    if text.id == QUOTING:
        return unquoted(text.params["otherwise"])
    params = {name: unquoted(value) for name, value in text.params.items()}
    if text.id.startswith("{p0}"):  # a result of `joined`, some of whose parts may now be blank
        return joined(params.values(), text.id.removeprefix("{p0}").partition("{")[0])
    return with_params(text, params)


def unquoted_problem(problem: Problem) -> Problem:
    """Return a problem as a viewer sees it who may not see records."""
    if not quotes_records(problem.message):
        return problem
    return problem._replace(message=unquoted(problem.message), suggestion="")
