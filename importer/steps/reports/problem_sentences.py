"""A problem, or a group of them, as a sentence that can stand away from its cell."""

from importer.messages import Message
from importer.schema.problems import Problem
from importer.steps.runtime.services import Site
from importer.store.upload_state import Group, Upload

_CODES_THAT_NAME_THEIR_FIELD = {"required"}


def sentence(site: Site, upload: Upload, problem: Problem | Group) -> str:
    """With its field's label in front, unless it names the field itself."""
    field = site.binding_of(upload).fields.get(problem.field)
    if field is None or _names_its_field(problem, field.label):
        return problem.message
    return Message("{label}: {problem}", label=field.label, problem=problem.message)


def _names_its_field(problem: Problem | Group, label: str) -> bool:
    if isinstance(problem.message, Message):
        return problem.code in _CODES_THAT_NAME_THEIR_FIELD
    # A host's own words are all that we know of its problem. Its tests compare them whole.
    return problem.message.startswith(label)


def sentence_with_rows(site: Site, upload: Upload, group: Group) -> str:
    """For where there is no table of the rows to link to."""
    return at_rows(sentence(site, upload, group), group.count, group.first)


def at_rows(problem: str, count: int, first: int) -> str:
    if count == 1:
        return Message("Row {number}: {reason}", number=first, reason=problem)
    return Message("{count:,} rows, from row {first}: {problem}", count=count, first=first, problem=problem)
