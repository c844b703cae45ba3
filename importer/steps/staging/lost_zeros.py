"""Notice a key or a lookup's name that finds no record because a spreadsheet dropped its leading zeros.

Only Review asks. By the time of the import, the padded code may be another row of the same file.
"""

from collections.abc import Sequence

from importer.messages import Message, joined
from importer.schema.problems import Problem
from importer.schema.row import Row
from importer.steps.converting.doubts import blocking_unless_kept
from importer.steps.converting.lookup_problems import may_suggest
from importer.steps.converting.matching import Matches
from importer.steps.converting.values import keys_of, unresolved_among
from importer.steps.runtime.upload_work import Run
from importer.targets.related import Unresolved
from importer.targets.target import Values


def check_keys(run: Run, rows: Sequence[Row], values: Sequence[Values], matches: Matches) -> None:
    """Doubt the rows that match no record, but would with zeros in front of their key."""
    assert run.target is not None
    records, keys = run.target.records, keys_of(run, values)
    unmatched = {
        at: keys[at]
        for at, text in enumerate(matches.texts)
        if text is not None and at not in matches.records
    }
    guesses = [
        (at, padded)
        for at, padded in records.keys.with_zeros(unmatched)
        if Unresolved not in map(type, padded)
    ]
    padded_keys = [padded for _, padded in guesses]
    found = records.by_key(padded_keys)
    texts = records.keys.texts(padded_keys) if found else [None] * len(guesses)
    hits = {at: (padded, text) for (at, padded), text in zip(guesses, texts, strict=True) if text in found}
    for position, (padded, text) in hits.items():
        problems = _problems(run, run.binding.key, keys[position], padded, quote=run.resource.show_records)
        rows[position].problems += problems
        if not all(each.warning for each in problems):
            matches.texts[position] = text  # so that a sync spares the record, even if the row is left out


def check_names(run: Run, name: str, rows: Sequence[Row]) -> set[int]:
    """Doubt the names of one lookup in the same way. Give the positions of the rows that this blocks."""
    related = run.related[name]
    unknown = [
        (at, each) for at, each in unresolved_among([row.values[name] for row in rows]) if not each.candidates
    ]
    padded = related.find_with_zeros({each.parts for _, each in unknown})
    blocked = set()
    for position, missing in unknown if padded else ():
        if missing.parts in padded:
            problems = _problems(
                run,
                run.binding.parts_of(name),
                missing.parts,
                padded[missing.parts],
                quote=may_suggest(run, name),
            )
            rows[position].problems += problems
            if not all(each.warning for each in problems):
                blocked.add(position)
    return blocked


def _problems(
    run: Run, fields: Sequence[str], given: Sequence[str], padded: Sequence[str], *, quote: bool
) -> tuple[Problem, ...]:
    """Give a problem for each part that lacks its zeros. `quote` allows naming the stored value."""
    problems = []
    for field, value, stored in zip(fields, given, padded, strict=True):
        if value == stored:
            continue
        if quote:
            found = Message("No record has '{value}', but one has '{stored}'.", value=value, stored=stored)
        else:
            found = Message("No record has '{value}', but one has it with zeros in front.", value=value)
        cure = Message("A spreadsheet may have dropped the zeros. Put them back, or keep the value as it is.")
        problem = Problem("lost_zeros", joined([found, cure]), field, value, stored if quote else "")
        problems.append(blocking_unless_kept(run.upload, problem))
    return tuple(problems)
