"""Notice a key or a lookup's name that finds no record because a spreadsheet dropped its leading zeros.

Only Review asks. By the time of the import, the padded code may be another row of the same file.
"""

from collections.abc import Sequence

from importer.messages import Message, joined
from importer.schema.problems import Problem
from importer.schema.row import Row
from importer.steps.converting.doubts import blocking_unless_kept
from importer.steps.converting.matching import Matches
from importer.steps.converting.values import keys_of, texts_of, unresolved_among
from importer.steps.runtime.upload_work import Run
from importer.targets.related import Unresolved
from importer.targets.target import Values


def check_keys(run: Run, rows: Sequence[Row], values: Sequence[Values], matches: Matches) -> None:
    """Doubt the rows that match no record, but would with zeros in front of their key."""
    assert run.target is not None
    records, keys = run.target.records, keys_of(run, values)
    if run.retirement:
        _key_by_padded_names(run, values, matches)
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
        problems = _problems(run, run.binding.key, keys[position], padded)
        rows[position].problems += problems
        if not all(each.warning for each in problems):
            matches.texts[position] = text  # so that a sync spares the record, even if the row is left out


def _key_by_padded_names(run: Run, values: Sequence[Values], matches: Matches) -> None:
    """Give a row whose key has a lookup that lost its zeros the padded key, so a sync spares that record."""
    mended: dict[int, Values] = {}
    for name in [name for name in run.binding.key if name in run.related]:
        related, unknown = run.related[name], unresolved_among([each[name] for each in values])
        padded = related.find_with_zeros({each.parts for _, each in unknown if not each.candidates})
        ids = related.find(set(padded.values()))
        for position, missing in unknown:
            if spelling := padded.get(missing.parts):
                problems = _problems(run, run.binding.parts_of(name), missing.parts, spelling)
                if not all(each.warning for each in problems):
                    mended[position] = mended.get(position, values[position]) | {name: ids[spelling]}
    for position, text in zip(mended, texts_of(run, keys_of(run, list(mended.values()))), strict=True):
        matches.texts[position] = text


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
            problems = _problems(run, run.binding.parts_of(name), missing.parts, padded[missing.parts])
            rows[position].problems += problems
            if not all(each.warning for each in problems):
                blocked.add(position)
    return blocked


def _problems(
    run: Run, fields: Sequence[str], given: Sequence[str], padded: Sequence[str]
) -> tuple[Problem, ...]:
    """Give a problem for each part that lacks its zeros. It quotes no hidden record."""
    problems, quote = [], run.resource.show_records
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
