"""What is wrong with a name that found no single record."""

from collections.abc import Sequence
from typing import Any

from importer.fields.problems import Problem
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.related import Related, Unresolved
from importer.pipeline.convert import unresolved_among
from importer.uploads.context import UploadContext


def lookup_problems(ctx: UploadContext, name: str, values: Sequence[Any]) -> list[tuple[int, Problem]]:
    """By position. A name has none if the file itself may hold its record, as another row or as a parent."""
    lookup, unresolved = ctx.related[name].relation.lookup, unresolved_among(values)
    if (lookup.create and lookup.fields) or ctx.binding.finds_in_file(name):
        unresolved = [(at, each) for at, each in unresolved if each.candidates]
    spelt = {each.given: each for _, each in unresolved}
    problems = {given: problem_of(ctx, name, each) for given, each in spelt.items()}
    return [(at, problems[each.given]) for at, each in unresolved]


def problem_of(ctx: UploadContext, name: str, missing: Unresolved) -> Problem:
    """Describe a name that found no single record. It is only a warning if the lookup will create one."""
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
    if lookup.create and (unfit := unfit_to_create(ctx, name, [missing])):
        return unfit[missing]
    field, suggestion, near = name, "", ""
    if ctx.resource.show_records:
        (field, suggestion), near = _at_fault(related, missing), related.nearest(missing.name)
    if not lookup.create:
        said = Message("There is no {label} '{name}'.", label=label, name=shown)
        cure = did_you_mean(near) or Message("Check the spelling, or create it first.")
        return Problem("not_found", joined([said, cure]), field, missing.name, suggestion)
    said = Message("The {label} '{name}' is new, and will be created.", label=label, name=shown)
    return Problem(
        "will_create", joined([said, did_you_mean(near)]), field, missing.name, suggestion, warning=True
    )


def unfit_to_create(ctx: UploadContext, name: str, missing: list[Unresolved]) -> dict[Unresolved, Problem]:
    """Those whose names the related table could not hold."""
    unfit: dict[Unresolved, Problem] = {}
    for at, part in enumerate(ctx.related[name].relation.parts):
        texts = [each.parts[at] for each in missing]
        for position, problem in part.typed.convert(texts)[1].items():
            unfit.setdefault(missing[position], problem._replace(field=part.name))
        if not part.column.nullable and "" in texts:
            said = Message("{label} is required. Fill it in.", label=ctx.binding.fields[part.name].label)
            unfit |= {each: Problem("required", said, part.name) for each in missing if not each.parts[at]}
    return unfit


def _at_fault(related: Related, missing: Unresolved) -> tuple[str, str]:
    """The one cell that differs from the nearest record's, with what that has. Else the lookup's own."""
    parts, near = related.relation.parts, related.nearest_parts(missing.name)
    differing = [
        (part.name, theirs)
        for part, ours, theirs in zip(parts, missing.parts, near, strict=False)
        if len(parts) == 1 or ours.lower() != theirs.lower()
    ]
    return differing[0] if len(differing) == 1 else (parts[-1].name, "")


def did_you_mean(near: str) -> str:
    return near and Message("Did you mean {name}?", name=near)
