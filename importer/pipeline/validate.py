"""Validate a batch of rows, each as if it were alone in the file. Nothing is written."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from importer.constraints.validate import RuleChecks
from importer.db.rows import Plan, Validations
from importer.fields.problems import Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined
from importer.lookups import self_references
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.problems import lookup_problems
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for, explains_blank
from importer.parents.validate import ParentChecks
from importer.pipeline import match, stray_lines
from importer.pipeline.convert import (
    blocking_unless_kept,
    findable,
    keys_of,
    parsed_digests,
    texts_of,
    unresolved_among,
)
from importer.pipeline.match import Matches, match_rows, softly_deleted
from importer.pipeline.transform import ask_host, rows_to_write
from importer.resources.resource import Row
from importer.targets.records import Record
from importer.targets.target import Target, Values
from importer.uploads.context import UploadContext

# Notice a key or a lookup's name that finds no record because a spreadsheet dropped its leading zeros.
#
# Only Review asks. By the time of the import, the padded code may be another row of the same file.


def check_keys(ctx: UploadContext, rows: Sequence[Row], values: Sequence[Values], matches: Matches) -> None:
    """Doubt the rows that match no record, but would with zeros in front of their key."""
    assert ctx.target is not None
    records, keys = ctx.target.records, keys_of(ctx, values)
    if ctx.retirement:
        _key_by_padded_names(ctx, values, matches)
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
        problems = _problems(ctx, ctx.binding.key, keys[position], padded)
        rows[position].problems += problems
        if not all(each.warning for each in problems):
            matches.texts[position] = text  # so that a sync spares the record, even if the row is left out


def _key_by_padded_names(ctx: UploadContext, values: Sequence[Values], matches: Matches) -> None:
    """Give a row whose key has a lookup that lost its zeros the padded key, so a sync spares that record."""
    mended: dict[int, Values] = {}
    for name in [name for name in ctx.binding.key if name in ctx.related]:
        related, unknown = ctx.related[name], unresolved_among([each[name] for each in values])
        padded = related.find_with_zeros({each.parts for _, each in unknown if not each.candidates})
        ids = related.find(set(padded.values()))
        for position, missing in unknown:
            if spelling := padded.get(missing.parts):
                problems = _problems(ctx, ctx.binding.parts_of(name), missing.parts, spelling)
                if not all(each.warning for each in problems):
                    mended[position] = mended.get(position, values[position]) | {name: ids[spelling]}
    for position, text in zip(mended, texts_of(ctx, keys_of(ctx, list(mended.values()))), strict=True):
        matches.texts[position] = text


def check_names(ctx: UploadContext, name: str, rows: Sequence[Row]) -> set[int]:
    """Doubt the names of one lookup in the same way. Give the positions of the rows that this blocks."""
    related = ctx.related[name]
    unknown = [
        (at, each) for at, each in unresolved_among([row.values[name] for row in rows]) if not each.candidates
    ]
    padded = related.find_with_zeros({each.parts for _, each in unknown})
    blocked = set()
    for position, missing in unknown if padded else ():
        if missing.parts in padded:
            problems = _problems(ctx, ctx.binding.parts_of(name), missing.parts, padded[missing.parts])
            rows[position].problems += problems
            if not all(each.warning for each in problems):
                blocked.add(position)
    return blocked


def _problems(
    ctx: UploadContext, fields: Sequence[str], given: Sequence[str], padded: Sequence[str]
) -> tuple[Problem, ...]:
    """Give a problem for each part that lacks its zeros. It quotes no hidden record."""
    problems, quote = [], ctx.resource.show_records
    for field, value, stored in zip(fields, given, padded, strict=True):
        if value == stored:
            continue
        if quote:
            found = Message("No record has '{value}', but one has '{stored}'.", value=value, stored=stored)
        else:
            found = Message("No record has '{value}', but one has it with zeros in front.", value=value)
        cure = Message("A spreadsheet may have dropped the zeros. Put them back, or keep the value as it is.")
        problem = Problem("lost_zeros", joined([found, cure]), field, value, stored if quote else "")
        problems.append(blocking_unless_kept(ctx.upload, problem))
    return tuple(problems)


# Judging a batch of rows, each as if it were alone in the file. It only reads.

_NO_MATCH = Problem("no_match", Message("No record has this row's key, so there is nothing to update."))
_SEVERAL = Problem(
    "several_matches", Message("Several records have this row's key, so it cannot say which to update.")
)
_HIDDEN = Problem(
    "hidden_record", Message("This row's key belongs to a record that you cannot see, perhaps a deleted one.")
)


def judge(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
) -> tuple[Validations, list[tuple[int, Sequence[Problem]]]]:
    """Each row's judgement, and the problems of those that have any."""
    batch = _Batch(ctx, rows_to_write(ctx, numbers, lines, conventions), lines)
    stray_lines.check_cells(ctx, batch.rows, lines)
    batch.find_records()
    if batch.parents:
        batch.parents.check()
    batch.check_values()
    stray_lines.hold_other_lines(ctx, batch.rows, lines)
    batch.compare()
    batch.check_rules()
    ask_host(ctx, batch.rows, batch.matches)
    return batch.conclude()


class _Batch:
    def __init__(self, ctx: UploadContext, rows: list[Row], lines: Lines) -> None:
        self.ctx = ctx
        self.rows = rows
        self.lines = lines
        self.values = [row.values for row in rows]  # as the model would keep them
        self.digests = parsed_digests(ctx, rows)
        self.complaints: dict[int, dict[str, str]] = {}
        self.keys: list[str | None] = [None] * len(rows)
        self.matches: dict[int, list[Record]] = {}  # by position
        self.awaiting: dict[ForeignKey, list[int]] = {}  # rows whose record must be another row of the file
        self.updating = ctx.upload.mode != "create"
        self.parents = ParentChecks(ctx, rows, lines) if ctx.parent else None
        self.rules = RuleChecks(ctx, rows, lines)
        self.differences: dict[int, match.Difference] = {}  # from the matched records
        # Their values are the cells', and not those that would be written.
        self.untransformed = (
            {at for at, row in enumerate(rows) if row.blocked} if ctx.resource.transform else set()
        )

    def find_records(self) -> None:
        ctx, target, key = self.ctx, self.ctx.target, self.ctx.binding.key
        if target and target.has_validators:
            validated = [target.validated(values) for values in self.values]
            self.values = [values for values, _ in validated]
            self.complaints = {position: said for position, (_, said) in enumerate(validated) if said}
        if not key:
            return
        unread = [
            position
            for position, row in enumerate(self.rows)
            if row.problems
            and any(each.field in ctx.binding.key_fields and not each.warning for each in row.problems)
        ]
        matches = match_rows(ctx, self.rows, self.values, ctx.written if self.updating else (), unread=unread)
        self.keys, self.matches = matches
        if target is None:
            return
        for position in self.untransformed - self.matches.keys():
            self.keys[position] = None
        check_keys(ctx, self.rows, self.values, matches)
        self._blame(softly_deleted(ctx, matches), _HIDDEN)
        if ctx.upload.mode == "update":
            self._blame(
                [at for at, text in enumerate(self.keys) if text and at not in self.matches], _NO_MATCH
            )
        elif target.records.scope.conditions:
            unmatched = [None if at in self.matches else text for at, text in enumerate(self.keys)]
            hidden = target.records.hidden_keys(findable(ctx, keys_of(ctx, self.values), unmatched))
            self._blame([position for position, text in enumerate(unmatched) if text in hidden], _HIDDEN)
        if self.updating:
            self._blame(
                [position for position, records in self.matches.items() if len(records) > 1], _SEVERAL
            )

    def _blame(self, positions: list[int], problem: Problem) -> None:
        key = self.ctx.binding.key
        for position in positions:
            self.rows[position].problems += (problem._replace(field=key[0] if len(key) == 1 else ""),)

    def _creates(self, position: int) -> bool:
        return not self.updating or (self.ctx.upload.mode == "upsert" and position not in self.matches)

    def check_values(self) -> None:
        ctx, key = self.ctx, self.ctx.binding.key
        fields = ctx.binding.fields | ctx.binding.derivable
        for name in [name for name, field in fields.items() if field.required]:
            label, parts = fields[name].label, ctx.binding.parts_of(name)
            message = (
                Message("{label} is required. Fill it in.", label=label)
                if name in ctx.fed
                else Message("{label} is required for a new record, and has no column.", label=label)
            )
            for position in [at for at, row in enumerate(self.rows) if row.values.get(name) is None]:
                row = self.rows[position]
                is_explained = position in self.untransformed or any(
                    explains_blank(ctx.upload.mapping, each, part) for each in row.problems for part in parts
                )
                if (name in key or self._creates(position)) and not is_explained:
                    row.problems += (Problem("required", message, name),)
        if len(key) > 1:
            labels = joined([ctx.binding.fields[name].label for name in key], ", ")
            message = Message("Fill in at least one of {labels}.", labels=labels)
            for position in [position for position, text in enumerate(self.keys) if text is None]:
                if position not in self.untransformed and not any(
                    each.field in ctx.binding.key_fields for each in self.rows[position].problems
                ):
                    self.rows[position].problems += (Problem("blank_key", message),)
        if ctx.related:
            self._check_lookups()
        if ctx.target:
            self._check_generated(ctx.target)
            self._check_foreign_keys()
        # On an existing record a validator may depend on stored state, so there the import has the say.
        for position, complaints in self.complaints.items():
            if self._creates(position):
                self.rows[position].problems += tuple(
                    Problem("refused", text, name) for name, text in complaints.items()
                )

    def _writes(self, position: int, name: str) -> bool:
        """Whether the import would put this row's value for the field in the table."""
        value = self.values[position][name]
        if self._creates(position) and position not in self.matches:
            return value is not None
        if not self.updating or position not in self.matches or value is None:
            return False
        return not match.same(self.ctx, name, self.matches[position][0].values[name], value)

    def _check_generated(self, target: Target) -> None:
        for name in self.ctx.fields:
            if name in target.binding.columns and target.records.is_generated(target.binding.columns[name]):
                message = Message(
                    "The database makes {label} itself, and takes no value for it. Leave it blank.",
                    label=target.binding.field(name).label,
                )
                for position in [at for at in range(len(self.rows)) if self._writes(at, name)]:
                    self.rows[position].problems += (Problem("generated", message, name),)

    def _check_foreign_keys(self) -> None:
        for key in self.ctx.foreign_keys:
            missing = [
                at for at in key.missing(self.values) if any(self._writes(at, name) for name in key.pointers)
            ]
            if key.finds_in_file:
                self.awaiting[key] = missing
                continue
            for position in missing:
                self.rows[position].problems += (key.problem(self.values[position]),)

    def _check_lookups(self) -> None:
        names = [name for name in self.ctx.fed if name in self.ctx.related]
        for position, records in self.matches.items():
            match.keep_present_links(self.ctx, row := self.rows[position], records[0].values)
            self.values[position].update({name: row.values[name] for name in names})
        for name in names:
            doubted = check_names(self.ctx, name, self.rows)
            values = [None if at in doubted else row.values[name] for at, row in enumerate(self.rows)]
            for position, problem in lookup_problems(self.ctx, name, values):
                self.rows[position].problems += (problem,)

    def compare(self) -> None:
        """Find what each row that is valid so far would change in its record."""
        for position, records in self.matches.items() if self.updating else ():
            if not self.rows[position].blocked and (
                difference := match.between(self.ctx, records[0].values, self.values[position])
            ):
                self.differences[position] = difference

    def check_rules(self) -> None:
        """Try the scope and the tables' own rules on the records that rows would create or change."""
        ctx, rules = self.ctx, self.rules
        if rules.apply_to(ctx):
            creating = (at for at, row in enumerate(self.rows) if at not in self.matches and not row.blocked)
            rules.check_records(
                {at: self.values[at] for at in creating},
                {at: (self.matches[at][0].identity, each) for at, each in self.differences.items()},
            )
        if self.parents and ctx.parent and rules.apply_to(ctx.parent):
            rules.check_parents(self.parents.differences)
        rules.check_new_related({at for at in self.matches if not self.updating})

    def conclude(self) -> tuple[Validations, list[tuple[int, Sequence[Problem]]]]:
        ctx, rows = self.ctx, self.rows
        plans: list[Plan] = ["create"] * len(rows)
        for position in self.matches:
            plans[position] = "unchanged" if self.updating else "exists"
        problems: list[tuple[int, Sequence[Problem]]] = []
        for position in [position for position, row in enumerate(rows) if row.problems]:
            if rows[position].blocked:
                plans[position] = "invalid"
            if kept := [
                self._with_value(each, position)
                for each in rows[position].problems
                if self._matters(each, plans[position])
            ]:
                problems.append((rows[position].number, kept))
        changed = {at: difference for at, difference in self.differences.items() if plans[at] != "invalid"}
        for position in changed:
            plans[position] = "update"
        for position, difference in self.parents.differences.items() if self.parents else ():
            if plans[position] != "invalid":
                changed[position] = changed.get(position, {}) | difference
                plans[position] = "update" if plans[position] == "unchanged" else plans[position]
        matched = list(map(self.matches.__contains__, range(len(rows))))
        blank: list[Any] = [None] * len(rows)
        effects, changes = blank.copy(), blank.copy()
        for position, described in (match.describe(ctx, changed) if changed else {}).items():
            effects[position], changes[position] = described
        if self.parents:
            tied, parents, group_starts = self.parents.conclude()
        else:
            tied = self_references.of_rows(ctx, rows, self.lines, plans, changed, self.awaiting)
            parents = group_starts = blank
        return Validations(
            *(plans, self.keys, matched, effects, changes, tied, self.digests, self._records()),
            *(parents, group_starts, self.rules.claims()),
        ), problems

    def _records(self) -> list[str | None]:
        identities: list[str | None] = [None] * len(self.rows)
        single = {at: records[0].identity for at, records in self.matches.items() if len(records) == 1}
        dumped = (
            self.ctx.target.snapshots.dump_identities(single.values()) if single and self.ctx.target else []
        )
        for position, identity in zip(single, dumped, strict=True):
            identities[position] = orjson.dumps(identity, default=str).decode()
        return identities

    @staticmethod
    def _matters(problem: Problem, plan: str) -> bool:
        return problem.code != "will_create" or plan not in ("invalid", "exists")

    def _with_value(self, problem: Problem, position: int) -> Problem:
        """Problems are grouped by value, so give one to those that came from the host without."""
        if problem.value or problem.code not in ("check", "check_warning", "refused"):
            return problem
        if problem.field not in self.ctx.binding.fields:
            return problem._replace(field="", value=problem.message)
        (cell,) = cells_for(self.ctx.upload.mapping, problem.field, [self.lines[position]])
        return problem._replace(value=text_of(cell).strip())
