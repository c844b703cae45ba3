"""Validate a batch of rows, each as if it were alone in the file. Nothing is written.

`validate_rows` lists the checks in order. `pipeline.validate_file` then compares the rows with each other.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from importer.constraints.validate import RuleChecks
from importer.db.row_types import Plan, Validations
from importer.fields.problems import Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined
from importer.lookups import self_references
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.problems import lookup_problems
from importer.mapping.field_cells import Lines, cells_for, explains_blank
from importer.parents.validate import ParentChecks
from importer.pipeline import match, stray_lines
from importer.pipeline.convert import (
    findable_keys,
    key_texts_of,
    keys_of,
    parsed_digests,
)
from importer.pipeline.match import match_rows, softly_deleted
from importer.pipeline.max_change import flag_large_changes
from importer.pipeline.stored_records import checksum_of
from importer.pipeline.transform import earlier_parts_of, rows_to_write, run_host_check
from importer.pipeline.zeros_in_codes import check_zeros_in_keys, check_zeros_in_names
from importer.privacy.host_queries import watching_queries
from importer.resources.resource import Row
from importer.similar import rows as near_duplicates
from importer.source_ids.declaration import SOURCE_ID
from importer.targets.records import Record
from importer.targets.target import Target, Values
from importer.uploads.context import UploadContext

_NO_MATCH = Problem("no_match", Message("No record has this row's key, so there is nothing to update."))
_SEVERAL_MATCHES = Problem(
    "several_matches", Message("Several records have this row's key, so it cannot say which to update.")
)
_HIDDEN_RECORD = Problem(
    "hidden_record", Message("This row's key belongs to a record that you cannot see, perhaps a deleted one.")
)


def validate_rows(
    ctx: UploadContext,
    numbers: Sequence[int],
    lines: Lines,
    conventions: Mapping[str, str | None] | None = None,
) -> tuple[Validations, list[tuple[int, Sequence[Problem]]]]:
    """Validate a batch. Return the results to store, and the problems of the rows that have any.

    `lines` holds each row's cells. `conventions` overrides the mapping's date orders and decimal marks, while
    staging is still working them out.
    """
    ctx.derived_fields.clear()  # or the result could depend on the batches that this worker had before
    batch = _Batch(ctx, rows_to_write(ctx, numbers, lines, conventions), lines)
    stray_lines.flag_cells_past_header(ctx, batch.rows, lines)
    batch.find_records()
    if batch.parents:
        batch.parents.check()
    batch.check_values()
    stray_lines.flag_non_records(ctx, batch.rows, lines)
    batch.compare()
    batch.check_rules()
    batch.seen_by_check = run_host_check(ctx, batch.rows, batch.matches)
    batch.duplicates = near_duplicates.flag(ctx, batch.rows, batch.keys)
    return batch.conclude()


class _Batch:
    """A batch of converted rows, and what validation has found so far. A position is an index in `rows`."""

    def __init__(self, ctx: UploadContext, rows: list[Row], lines: Lines) -> None:
        self.ctx = ctx
        self.rows = rows
        self.lines = lines
        self.values = [row.values for row in rows]  # as the model would keep them
        self.digests = parsed_digests(ctx, rows)
        self.complaints: dict[int, dict[str, str]] = {}  # of the model's validators, by position and field
        self.keys: list[str | None] = [None] * len(rows)
        self.matches: dict[int, list[Record]] = {}  # by position
        # The positions of the rows whose foreign key finds no record, and so must name a row of the file.
        self.awaiting: dict[ForeignKey, list[int]] = {}
        self.updating = ctx.upload.mode != "create"
        self.parents = ParentChecks(ctx, rows, lines) if ctx.parent else None
        self.rules = RuleChecks(ctx, rows, lines)
        self.differences: dict[int, match.Difference] = {}  # from the matched records
        self.seen_by_check: dict[int, Values] = {}  # the stored records that the host's `check` read
        self.duplicates: list[int] = []  # the rows that a person has called the same as another
        # The rows that the host's transform skipped. Their values are not those that would be written.
        self.untransformed = (
            {position for position, row in enumerate(rows) if row.blocked}
            if ctx.resource.transform
            else set()
        )

    def find_records(self) -> None:
        """Match the rows to stored records, and flag those whose match does not suit the upload's mode."""
        ctx, target = self.ctx, self.ctx.target
        if target and target.has_validators:
            with watching_queries(ctx.services, ctx.binding) as queries:
                validated = [target.apply_validators(values) for values in self.values]
            self.values = [values for values, _ in validated]
            self.complaints = {
                position: {name: queries.marked(error) for name, error in errors.items()}
                for position, (_, errors) in enumerate(validated)
                if errors
            }
        if not ctx.binding.key_fields:
            return
        bad_keys = [
            position
            for position, row in enumerate(self.rows)
            if row.problems
            and any(
                problem.field in ctx.binding.key_fields and not problem.warning for problem in row.problems
            )
        ]
        matches = match_rows(
            ctx,
            self.rows,
            self.values,
            ctx.written_fields if self.updating else (),
            bad_keys=bad_keys,
            for_review=True,
        )
        self.keys, self.matches = matches
        if target is None:
            return
        for position in self.untransformed - self.matches.keys():
            self.keys[position] = None
        if ctx.binding.key:
            check_zeros_in_keys(ctx, self.rows, self.values, matches)
        self._add_key_problem(softly_deleted(ctx, matches), _HIDDEN_RECORD)
        if ctx.upload.mode == "update":
            self._add_key_problem(
                [
                    position
                    for position, text in enumerate(self.keys)
                    if text and position not in self.matches
                ],
                _NO_MATCH,
            )
        elif ctx.binding.key and target.records.scope.conditions:
            texts = key_texts_of(ctx, keys_of(ctx, self.values)) if ctx.source_links else self.keys
            unmatched = [None if position in self.matches else text for position, text in enumerate(texts)]
            hidden = target.records.hidden_keys(findable_keys(ctx, keys_of(ctx, self.values), unmatched))
            self._add_key_problem(
                [position for position, text in enumerate(unmatched) if text in hidden], _HIDDEN_RECORD
            )
        if self.updating:
            self._add_key_problem(
                [position for position, records in self.matches.items() if len(records) > 1], _SEVERAL_MATCHES
            )

    def _add_key_problem(self, positions: list[int], problem: Problem) -> None:
        """Add a problem about the key to the rows at these positions."""
        key = [SOURCE_ID] if self.ctx.source_links else self.ctx.binding.key
        for position in positions:
            self.rows[position].problems += (problem._replace(field=key[0] if len(key) == 1 else ""),)

    def _creates(self, position: int) -> bool:
        return not self.updating or (self.ctx.upload.mode == "upsert" and position not in self.matches)

    def check_values(self) -> None:
        """Check required fields, lookups, generated columns, foreign keys and the model's validators."""
        ctx = self.ctx
        self._check_required()
        if ctx.related:
            self._check_lookups()
        if ctx.target:
            self._check_generated(ctx.target)
            self._check_foreign_keys()
        # On an existing record a validator may depend on stored state, so there the import decides.
        for position, complaints in self.complaints.items():
            if self._creates(position):
                self.rows[position].problems += tuple(
                    Problem("refused", text, name) for name, text in complaints.items()
                )

    def _check_required(self) -> None:
        """Flag blank required fields, and wholly blank keys, unless another problem explains the blank."""
        ctx, key = self.ctx, self.ctx.binding.key
        fields = ctx.binding.fields | ctx.binding.derivable
        for name in [name for name, field in fields.items() if field.required]:
            label, parts = fields[name].label, ctx.binding.file_fields_of(name)
            message = (
                Message("{label} is required. Fill it in.", label=label)
                if name in ctx.supplied_fields
                else Message("{label} is required for a new record, and has no column.", label=label)
            )
            for position in [
                position for position, row in enumerate(self.rows) if row.values.get(name) is None
            ]:
                row = self.rows[position]
                is_explained = position in self.untransformed or any(
                    explains_blank(ctx.upload.mapping, problem, part)
                    for problem in row.problems
                    for part in parts
                )
                if (self._is_sought_by(name, position) or self._creates(position)) and not is_explained:
                    row.problems += (Problem("required", message, name),)
        if len(key) > 1:
            labels = joined([ctx.binding.fields[name].label for name in key], ", ")
            message = Message("Fill in at least one of {labels}.", labels=labels)
            for position in [position for position, text in enumerate(self.keys) if text is None]:
                if position not in self.untransformed and not any(
                    problem.field in ctx.binding.key_fields for problem in self.rows[position].problems
                ):
                    self.rows[position].problems += (Problem("blank_key", message),)

    def _is_sought_by(self, name: str, position: int) -> bool:
        """Say whether the row's record has to be found by this field."""
        if self.ctx.resource.source_id and self.rows[position].values.get(SOURCE_ID) is not None:
            return False
        return name in self.ctx.binding.key or name == SOURCE_ID

    def _writes(self, position: int, name: str) -> bool:
        """Return whether the import would put this row's value for the field in the table."""
        value = self.values[position][name]
        if self._creates(position) and position not in self.matches:
            return value is not None
        if not self.updating or position not in self.matches or value is None:
            return False
        return not match.same_value(self.ctx, name, self.matches[position][0].values[name], value)

    def _check_generated(self, target: Target) -> None:
        """Flag values for columns that the database generates."""
        for name in self.ctx.record_fields:
            if name in target.binding.columns and target.records.is_generated(target.binding.columns[name]):
                message = Message(
                    "The database makes {label} itself, and takes no value for it. Leave it blank.",
                    label=target.binding.field(name).label,
                )
                for position in [
                    position for position in range(len(self.rows)) if self._writes(position, name)
                ]:
                    self.rows[position].problems += (Problem("generated", message, name),)

    def _check_foreign_keys(self) -> None:
        """Flag foreign keys that find no record, unless another row of the file may supply it."""
        earlier = earlier_parts_of(self.ctx)
        for key in self.ctx.foreign_keys:
            in_earlier_parts = earlier.check_key(key, self.values) if earlier else {}
            for position, problem in in_earlier_parts.items():
                self.rows[position].problems += (problem,) if problem else ()
            missing = [
                position
                for position in key.missing_positions(self.values)
                if position not in in_earlier_parts
                and any(self._writes(position, name) for name in key.referring_fields)
            ]
            if key.may_refer_within_file:
                self.awaiting[key] = missing
                continue
            for position in missing:
                self.rows[position].problems += (key.problem(self.values[position]),)

    def _check_lookups(self) -> None:
        """Add the problems of lookup names that are unknown, ambiguous or new."""
        names = [name for name in self.ctx.supplied_fields if name in self.ctx.related]
        for position, records in self.matches.items():
            match.prefer_present_links(self.ctx, row := self.rows[position], records[0].values)
            self.values[position].update({name: row.values[name] for name in names})
        for name in names:
            doubted = check_zeros_in_names(self.ctx, name, self.rows)
            values = [
                None if position in doubted else row.values[name] for position, row in enumerate(self.rows)
            ]
            for position, problem in lookup_problems(self.ctx, name, values):
                self.rows[position].problems += (problem,)

    def compare(self) -> None:
        """Find what each row that is valid so far would change in its record, and flag too large a change."""
        if self.updating:
            valid = {at: records for at, records in self.matches.items() if not self.rows[at].blocked}
            self.differences = match.differences(self.ctx, valid, self.values)
            flag_large_changes(self.ctx, self.rows, self.differences)
        if self.parents:
            flag_large_changes(self.ctx, self.rows, self.parents.differences)

    def check_rules(self) -> None:
        """Try the scope and the tables' own rules on the records that rows would create or change."""
        ctx, rules = self.ctx, self.rules
        if rules.has_rules_for(ctx):
            creating = (
                position
                for position, row in enumerate(self.rows)
                if position not in self.matches and not row.blocked
            )
            rules.check_records(
                {position: self.values[position] for position in creating},
                {
                    position: (self.matches[position][0].identity, difference)
                    for position, difference in self.differences.items()
                    if not self.rows[position].blocked
                },
            )
        if self.parents and ctx.parent and rules.has_rules_for(ctx.parent):
            rules.check_parents(self.parents.differences)
        rules.claim_keys(self.values)
        rules.check_new_related({position for position in self.matches if not self.updating})

    def conclude(self) -> tuple[Validations, list[tuple[int, Sequence[Problem]]]]:
        """Decide each row's plan, and return the results to store with the rows' problems."""
        ctx, rows = self.ctx, self.rows
        plans: list[Plan] = ["create"] * len(rows)
        for position in self.matches:
            plans[position] = "unchanged" if self.updating else "exists"
        for position in self.duplicates:
            plans[position] = "exists"
        problems: list[tuple[int, Sequence[Problem]]] = []
        for position in [position for position, row in enumerate(rows) if row.problems]:
            if rows[position].blocked:
                plans[position] = "invalid"
            if relevant := [
                self._with_value(problem, position)
                for problem in rows[position].problems
                if self._matters(problem, plans[position])
            ]:
                problems.append((rows[position].number, relevant))
        changed = {
            position: difference
            for position, difference in self.differences.items()
            if plans[position] != "invalid"
        }
        for position in changed:
            plans[position] = "update"
        for position, difference in self.parents.differences.items() if self.parents else ():
            if plans[position] != "invalid":
                changed[position] = changed.get(position, {}) | difference
                plans[position] = "update" if plans[position] == "unchanged" else plans[position]
        matched = list(map(self.matches.__contains__, range(len(rows))))
        nulls: list[Any] = [None] * len(rows)
        effects, changes = nulls.copy(), nulls.copy()
        for position, described in (match.describe(ctx, changed) if changed else {}).items():
            effects[position], changes[position] = described
        if self.parents:
            dependencies, parents, group_starts = self.parents.conclude()
        else:
            dependencies = self_references.references_of(ctx, rows, self.lines, plans, changed, self.awaiting)
            parents = group_starts = nulls
        identities, checksums = self._matched_records(plans)
        validations = Validations(
            plan=plans,
            key=self.keys,
            matched=matched,
            effects=effects,
            changes=changes,
            dependencies=dependencies,
            parsed=self.digests,
            record=identities,
            checksum=checksums,
            parent=parents,
            group_start=group_starts,
            claims=self.rules.claims(),
        )
        return validations, problems

    def _matched_records(self, plans: Sequence[Plan]) -> tuple[list[str | None], list[int | None]]:
        """Return, for each row that matches one record, its identity as JSON, and its checksum.

        A row that changes nothing has the checksum for `recheck.rows_to_recheck`. A row that updates has one
        for `recheck_stored`, if the host's `transform` or `check` has read its record.
        """
        texts: list[str | None] = [None] * len(plans)
        checksums: list[int | None] = [None] * len(plans)
        identities = {}
        for position, records in self.matches.items():
            if len(records) == 1:
                identities[position] = records[0].identity
                if plans[position] == "unchanged":
                    checksums[position] = records[0].checksum
                elif plans[position] == "update" and (
                    seen := self.rows[position].stored or self.seen_by_check.get(position)
                ):
                    checksums[position] = checksum_of(self.ctx, seen)
        dumped = self.ctx.target.snapshots.dump_identities(identities.values()) if self.ctx.target else []
        for position, text in zip(identities, dumped, strict=True):
            texts[position] = text
        return texts, checksums

    @staticmethod
    def _matters(problem: Problem, plan: str) -> bool:
        """Return whether to keep a problem. A row that is not imported creates no lookup record."""
        return problem.code != "will_create" or plan not in ("invalid", "exists")

    def _with_value(self, problem: Problem, position: int) -> Problem:
        """Give a value to a host's problem that has none, because problems are grouped by value."""
        if problem.value or problem.code not in ("check", "check_warning", "refused"):
            return problem
        if problem.field not in self.ctx.binding.fields:
            return problem._replace(field="", value=problem.message)
        (cell,) = cells_for(self.ctx.upload.mapping, problem.field, [self.lines[position]])
        return problem._replace(value=text_of(cell).strip())
