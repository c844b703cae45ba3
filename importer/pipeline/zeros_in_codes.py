"""Doubt a key or a lookup's name that finds no record, but would find one if it had other zeros.

A spreadsheet turns the code 00417 into 417, and pandas turns 417 into 417.0. Only Review checks for that: by
the time of the import, the other spelling may be another row of the same file.
"""

from collections.abc import Sequence

from importer.fields.problems import Problem
from importer.i18n.messages import Message, joined
from importer.lookups.related import Unresolved
from importer.pipeline.convert import (
    blocking_unless_kept,
    key_texts_of,
    keys_of,
    unresolved_among,
)
from importer.pipeline.match import Matches
from importer.resources.quoting import quoting
from importer.resources.resource import Row
from importer.targets.target import Values
from importer.uploads.context import UploadContext


def check_zeros_in_keys(
    ctx: UploadContext, rows: Sequence[Row], values: Sequence[Values], matches: Matches
) -> None:
    """Flag the rows that match no record, but would match one with other zeros in their key."""
    assert ctx.target is not None
    records, keys = ctx.target.records, keys_of(ctx, values)
    if ctx.retirement:
        _key_by_guessed_names(ctx, values, matches)
    unmatched = {
        position: keys[position]
        for position, text in enumerate(matches.key_texts)
        if text is not None and position not in matches.records
    }
    guesses = [
        (position, guess)
        for position, guess in records.keys.with_zeros(unmatched)
        if Unresolved not in map(type, guess)
    ]
    guessed_keys = [guess for _, guess in guesses]
    records_by_key = records.by_key(guessed_keys)
    texts = records.keys.texts(guessed_keys) if records_by_key else [None] * len(guesses)
    guessed_matches = {
        position: (guess, text)
        for (position, guess), text in zip(guesses, texts, strict=True)
        if text in records_by_key
    }
    for position, (guess, text) in guessed_matches.items():
        problems = _problems(ctx, ctx.binding.key, keys[position], guess)
        rows[position].problems += problems
        if not all(problem.warning for problem in problems):
            # With this key, a sync spares the record even if the row is left out.
            matches.key_texts[position] = text


def _key_by_guessed_names(ctx: UploadContext, values: Sequence[Values], matches: Matches) -> None:
    """Give a row the key that it would have with a lookup's zeros mended, so a sync spares the record."""
    mended: dict[int, Values] = {}
    for name in [name for name in ctx.binding.key if name in ctx.related]:
        related, unknown = ctx.related[name], unresolved_among([row_values[name] for row_values in values])
        spellings = related.find_with_zeros(
            {missing.parts for _, missing in unknown if not missing.candidates}
        )
        ids = related.find(set(spellings.values()))
        for position, missing in unknown:
            if spelling := spellings.get(missing.parts):
                problems = _problems(ctx, ctx.binding.file_fields_of(name), missing.parts, spelling)
                if not all(problem.warning for problem in problems):
                    mended[position] = mended.get(position, values[position]) | {name: ids[spelling]}
    for position, text in zip(mended, key_texts_of(ctx, keys_of(ctx, list(mended.values()))), strict=True):
        matches.key_texts[position] = text


def check_zeros_in_names(ctx: UploadContext, name: str, rows: Sequence[Row]) -> set[int]:
    """Flag a lookup's names that would be found with other zeros. Return the positions now blocked."""
    related = ctx.related[name]
    unresolved = unresolved_among([row.values[name] for row in rows])
    unknown = [
        (position, missing)
        for position, missing in unresolved
        if not (missing.candidates or missing.is_in_earlier_part)
    ]
    spellings = related.find_with_zeros({missing.parts for _, missing in unknown})
    blocked = set()
    for position, missing in unknown if spellings else ():
        if missing.parts in spellings:
            problems = _problems(
                ctx, ctx.binding.file_fields_of(name), missing.parts, spellings[missing.parts]
            )
            rows[position].problems += problems
            if not all(problem.warning for problem in problems):
                blocked.add(position)
    return blocked


def _problems(
    ctx: UploadContext, fields: Sequence[str], typed: Sequence[str], found: Sequence[str]
) -> tuple[Problem, ...]:
    """Return a problem for each part whose zeros differ. It quotes only what may be shown of a record."""
    problems = []
    for field, value, stored in zip(fields, typed, found, strict=True):
        if value == stored:
            continue
        may_quote = ctx.resource.show_records and not ctx.binding.field(field).sensitive
        message: str
        if "." in value + stored:
            code = "added_decimals"
            message = Message(
                "No record has '{value}', but one has the same number, written another way.", value=value
            )
            cure = Message(
                "A program may have saved the code with decimals. Correct it, or keep the value as it is."
            )
        else:
            code = "lost_zeros"
            message = Message("No record has '{value}', but one has it with zeros in front.", value=value)
            cure = Message(
                "A spreadsheet may have dropped the zeros. Put them back, or keep the value as it is."
            )
        if may_quote:
            quoted = Message("No record has '{value}', but one has '{stored}'.", value=value, stored=stored)
            message = quoting(quoted, otherwise=message)
        problem = Problem(code, joined([message, cure]), field, value, stored if may_quote else "")
        problems.append(blocking_unless_kept(ctx.upload, problem))
    return tuple(problems)
