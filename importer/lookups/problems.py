"""Describe the problem with a lookup's name that matches no record, or several."""

from collections.abc import Sequence
from typing import Any

from importer.fields.problems import Problem
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.related import RelatedRecords, Unresolved
from importer.pipeline.convert import unresolved_among
from importer.resources.quoting import quoting
from importer.uploads.context import UploadContext


def lookup_problems(ctx: UploadContext, name: str, values: Sequence[Any]) -> list[tuple[int, Problem]]:
    """Return the position and the problem of each unresolved name among a lookup's values.

    An unknown name is no problem yet if the file itself may hold its record, as another row or as a parent.
    """
    lookup, unresolved = ctx.related[name].relation.lookup, unresolved_among(values)
    unresolved = [(index, missing) for index, missing in unresolved if not missing.is_in_earlier_part]
    if (lookup.create and lookup.fields) or ctx.binding.self_reference_field(name):
        unresolved = [(index, missing) for index, missing in unresolved if missing.candidates]
    by_spelling = {missing.given: missing for _, missing in unresolved}
    problems = {spelling: unresolved_problem(ctx, name, missing) for spelling, missing in by_spelling.items()}
    return [(index, problems[missing.given]) for index, missing in unresolved]


def unresolved_problem(ctx: UploadContext, name: str, missing: Unresolved) -> Problem:
    """Describe a name that found no single record. It is only a warning if the lookup will create it."""
    related = ctx.related[name]
    lookup = related.relation.lookup
    label, shown = lowered(lookup.label), missing.name[:80]
    if missing.candidates:
        message = Message(
            "'{name}' matches {count} records, so it cannot say which {label} is meant.",
            name=shown,
            count=len(missing.candidates),
            label=label,
        )
        return Problem("ambiguous", message, name, missing.name)
    if lookup.create and (unfit := creation_problems(ctx, name, [missing])):
        return unfit[missing]
    field, suggestion, near = name, "", ""
    if ctx.resource.show_records:
        (field, suggestion), near = _field_and_suggestion(related, missing), related.nearest(missing.name)
    if not lookup.create:
        message = Message("There is no {label} '{name}'.", label=label, name=shown)
        if related.relation.is_by_source_id:
            message = Message("No {label} has the source id '{name}'.", label=label, name=shown)
        check_it = Message("Check the spelling, or create it first.")
        cure = did_you_mean(near, check_it) or check_it
        return Problem("not_found", joined([message, cure]), field, missing.name, suggestion)
    message = Message("The {label} '{name}' is new, and will be created.", label=label, name=shown)
    return Problem(
        "will_create", joined([message, did_you_mean(near)]), field, missing.name, suggestion, warning=True
    )


def creation_problems(ctx: UploadContext, name: str, missing: list[Unresolved]) -> dict[Unresolved, Problem]:
    """Return a problem for each of the missing names that the related table could not store."""
    unfit: dict[Unresolved, Problem] = {}
    for index, part in enumerate(ctx.related[name].relation.parts):
        texts = [unresolved.parts[index] for unresolved in missing]
        for position, problem in part.field.convert(texts)[1].items():
            unfit.setdefault(missing[position], problem._replace(field=part.name))
        if not part.column.nullable and "" in texts:
            message = Message("{label} is required. Fill it in.", label=ctx.binding.fields[part.name].label)
            unfit |= {
                unresolved: Problem("required", message, part.name)
                for unresolved in missing
                if not unresolved.parts[index]
            }
    return unfit


def _field_and_suggestion(related: RelatedRecords, missing: Unresolved) -> tuple[str, str]:
    """Return the field to report a missing name on, and the text to suggest for it.

    If exactly one cell differs from the nearest record, that is its field and the record's text. Otherwise it
    is the lookup's own field, with no suggestion.
    """
    parts, near = related.relation.parts, related.nearest_parts(missing.name)
    differing = [
        (part.name, theirs)
        for part, ours, theirs in zip(parts, missing.parts, near, strict=False)
        if len(parts) == 1 or ours.lower() != theirs.lower()
    ]
    return differing[0] if len(differing) == 1 else (parts[-1].name, "")


def did_you_mean(near: str, otherwise: str = "") -> str:
    """Return the sentence that suggests a stored name, or a blank if there is no name to suggest.

    `otherwise` is for a viewer who may not see records.
    """
    return near and quoting(Message("Did you mean {name}?", name=near), otherwise)
