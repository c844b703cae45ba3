"""Check a batch of rows against the scope and the tables' own rules, as the rows would be stored.

A CHECK or a filter is decided here. For a unique index, each row only notes the values that it takes and
frees, and `unique_values` compares those claims across the file.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Column

from importer.constraints.forecast import KEPT, UNKNOWN, Forecast
from importer.constraints.table_rules import Breach, Unique
from importer.db import claims
from importer.db.backends.stored_values import plain
from importer.fields.problems import Problem
from importer.formats.cells import text_of
from importer.i18n.messages import Message, joined, lowered
from importer.lookups.related import Unresolved
from importer.mapping.field_cells import Lines, cells_for
from importer.pipeline.convert import key_texts_of, keys_of, unresolved_among
from importer.pipeline.match import Difference
from importer.resources.resource import Row
from importer.targets.scoped import Identity
from importer.targets.write_checks import OUTSIDE_SCOPE
from importer.uploads.context import UploadContext


class WatchedIndex(NamedTuple):
    """A unique index that has a slot in every row's claims."""

    unique: Unique | None  # None for the key, which rows with different source ids must not share
    ctx: UploadContext  # the upload's own, or its parent's
    fields: list[str]


def watched_indexes(ctx: UploadContext) -> list[WatchedIndex]:
    """List the unique indexes that a file could break, except those that matching by key already covers."""
    watched = []
    for owner in filter(None, (ctx, ctx.parent)):
        for unique in owner.rules.uniques if owner.rules else ():
            assert owner.rules is not None
            columns = owner.rules.declared(unique.columns)
            is_generated = not all(column.definition.default_is_constant for column in unique.columns)
            fields = _fields_of(owner, columns)
            if (fields or not is_generated) and not _is_the_key(owner, unique):
                watched.append(WatchedIndex(unique, owner, fields))
    if ctx.source_links and ctx.binding.key:
        watched.append(WatchedIndex(None, ctx, ctx.binding.key))
    return watched


def _is_the_key(ctx: UploadContext, unique: Unique) -> bool:
    """Say whether the index is on the key's columns, whole, and on no others but the scope's."""
    assert ctx.target is not None
    records, index = ctx.target.records, unique.definition
    key, names = {column.name for column in records.key_columns}, {part.column for part in index.parts}
    for facts in records.indexes:  # keys are matched in lower case where an index holds them so
        if facts.name == index.name and facts.unique and facts.lowered and facts.lowered <= key:
            names = set(facts.columns)
    covered = key | {column.name for column in records.scope.stamps}
    return bool(key) and index.where is None and key <= names <= covered


def _fields_of(ctx: UploadContext, columns: Sequence[Column[Any]]) -> list[str]:
    wanted = set(columns)
    return [name for name, column in ctx.binding.columns.items() if column in wanted]


def problem_about(ctx: UploadContext, code: str, message: str, fields: Sequence[str], line: Any) -> Problem:
    """Attach a problem to the cell of the last of these fields that is in the file and not in the key.

    A problem in the key would tell a sync that the row's record is not known.
    """
    mapping = ctx.upload.mapping
    shown = [name for name in fields if name in mapping.sources and name not in ctx.binding.key_fields]
    if not shown:
        return Problem(code, message, value=message)
    (cell,) = cells_for(mapping, shown[-1], [line])
    return Problem(code, message, shown[-1], text_of(cell).strip())


def labels_of(ctx: UploadContext, fields: Sequence[str]) -> str:
    listed = [name for name in fields if name in ctx.binding.fields] or fields
    return joined([ctx.binding.field(name).label for name in listed], " and ")


class RuleChecks:
    """Adds problems to a batch's rows that break a rule, and collects their claims on unique values."""

    def __init__(self, ctx: UploadContext, rows: Sequence[Row], lines: Lines) -> None:
        self._ctx, self._rows, self._lines = ctx, rows, lines
        self._watched = watched_indexes(ctx)
        self._slots: list[dict[int, str]] = [{} for _ in self._watched]

    def claims(self) -> list[str | None]:
        """Return each row's claims, encoded for storage."""
        if not any(self._slots):
            return [None] * len(self._rows)
        return [
            None
            if row.blocked
            else claims.dump([slots.get(position, claims.EMPTY_SLOT) for slots in self._slots])
            for position, row in enumerate(self._rows)
        ]

    def has_rules_for(self, ctx: UploadContext) -> bool:
        """Say whether the table of `ctx`, the upload's own context or its parent, has a rule to test."""
        if ctx.rules is None:
            return False
        is_watched = any(watched.ctx is ctx and watched.unique for watched in self._watched)
        return is_watched or ctx.rules.has_conditions(list(ctx.binding.columns.values()))

    def check_records(
        self, new: Mapping[int, Mapping[str, Any]], changed: Mapping[int, tuple[Identity, Difference]]
    ) -> None:
        """Check the records that rows would create, given their values, and those that they would change."""
        ctx = self._ctx
        written = {
            **new,
            **{position: _new_values(difference) for position, (_, difference) in changed.items()},
        }
        self._check(ctx, written, {position: identity for position, (identity, _) in changed.items()})

    def claim_keys(self, values: Sequence[Mapping[str, Any]]) -> None:
        """Have each row claim its key, where source ids and not keys tell which rows are repeats."""
        for watched, slots in zip(self._watched, self._slots, strict=True):
            if watched.unique is None:
                texts = enumerate(key_texts_of(self._ctx, keys_of(self._ctx, values)))
                slots |= {position: claims.slot("key", text, False, None) for position, text in texts if text}

    def check_parents(self, differences: Mapping[int, Difference]) -> None:
        """Check the parent's values in each row. A blank is unknown, since another row may fill it."""
        ctx, parent = self._ctx, self._ctx.parent
        assert parent is not None and parent.target is not None and ctx.binding.parent is not None
        lookup, target = ctx.binding.parent.lookup, parent.target
        related, names = (
            ctx.related[lookup],
            [name for name in ctx.binding.parent.fields if name in ctx.supplied_fields],
        )
        ids = {position: row.values[lookup] for position, row in enumerate(self._rows) if not row.blocked}
        new = {position: id for position, id in ids.items() if type(id) is Unresolved}
        written: dict[int, dict[str, Any]] = {}
        for position, key in zip(
            new, related.convert_names([id.given for id in new.values()]) if new else (), strict=True
        ):
            parent_values = {name: self._rows[position].values[name] for name in names}
            parent_values |= dict(zip(parent.binding.key, key, strict=True))
            written[position] = (
                target.apply_validators(parent_values)[0] if target.has_validators else parent_values
            )
        changing = {position: plain(ids[position]) for position in differences if position in ids}
        records = target.records.by_value(related.relation.id, set(changing.values()), ()) if changing else {}
        identities = {position: records[id].identity for position, id in changing.items() if id in records}
        written |= {position: _new_values(differences[position]) for position in identities}
        for position, values in written.items():
            values.update({name: UNKNOWN for name in names if self._rows[position].values[name] is None})
        self._check(parent, written, identities)

    def _check(
        self, ctx: UploadContext, written: Mapping[int, Mapping[str, Any]], identities: Mapping[int, Identity]
    ) -> None:
        assert ctx.rules is not None
        positions, binding = sorted(written), ctx.binding
        by_column = {
            column: [written[position].get(name, KEPT) for position in positions]
            for name, column in binding.columns.items()
            if name in ctx.written_fields
        }
        for column in {
            custom.column for name, custom in binding.custom.items() if name in ctx.written_fields
        }:
            by_column[column] = [UNKNOWN] * len(positions)
        forecast = Forecast(
            ctx.rules.destination, by_column, [identities.get(position) for position in positions]
        )
        for breach in ctx.rules.breaches(forecast):
            fields = _fields_of(ctx, breach.columns)
            cure = Message("Check {fields}.", fields=labels_of(ctx, fields)) if fields else None
            code, message = _described(breach)
            for position in map(positions.__getitem__, breach.positions):
                problem = problem_about(
                    self._ctx, code, joined([message, cure]), fields, self._lines[position]
                )
                self._rows[position].problems += (problem,)
        for watched, slots in zip(self._watched, self._slots, strict=True):
            if watched.ctx is ctx and watched.unique:
                name = f"{watched.unique.constraints.table.name} {watched.unique.definition.name}"
                for position, claim in ctx.rules.claims(forecast, watched.unique).items():
                    slots[positions[position]] = claims.slot(name, *claim)

    def check_new_related(self, skipped: Collection[int]) -> None:
        """Check the records that lookups would create, other than parents and rows of the file."""
        ctx = self._ctx
        for name in [name for name in ctx.supplied_fields if name in ctx.related]:
            related = ctx.related[name]
            lookup, parts = related.relation.lookup, related.relation.parts
            if not lookup.create or lookup.fields or ctx.binding.self_reference_field(name):
                continue
            wanted = unresolved_among(
                [
                    None if row.blocked or position in skipped else row.values[name]
                    for position, row in enumerate(self._rows)
                ]
            )
            if not (
                new := list(
                    dict.fromkeys(
                        unresolved
                        for _, unresolved in wanted
                        if not (unresolved.candidates or unresolved.is_in_earlier_part)
                    )
                )
            ):
                continue
            rules, by_part = (
                ctx.rules_of_lookup(name),
                zip(*related.convert_names([unresolved.given for unresolved in new]), strict=True),
            )
            by_column = {part.column: values for part, values in zip(parts, by_part, strict=True)}
            forecast = Forecast(rules.destination, by_column, [None] * len(new))
            refused = {
                new[position]: _described(breach)[0]
                for breach in rules.breaches(forecast)
                for position in breach.positions
            }
            for unique in rules.uniques:
                taken = rules.claims(forecast, unique)
                refused |= {new[position]: "not_unique" for position, claim in taken.items() if claim.is_held}
            for position, unresolved in wanted:
                if code := refused.get(unresolved):
                    message = _cannot_create(code, lowered(lookup.label), unresolved.name[:80])
                    self._rows[position].problems += (Problem(code, message, name, unresolved.name),)


def _new_values(difference: Difference) -> dict[str, Any]:
    return {name: new for name, (_, new) in difference.items()}


def _described(breach: Breach) -> tuple[str, str]:
    """Return a problem's code and message. Neither quotes a stored value."""
    if breach.check is None:
        return "outside_scope", OUTSIDE_SCOPE
    if breach.check:
        rule = breach.check.replace("_", " ")
        return "breaks_rule", Message("This row breaks the rule '{rule}' of the database.", rule=rule)
    return "breaks_rule", Message("This row breaks a rule of the database.")


def _cannot_create(code: str, label: str, name: str) -> str:
    if code == "outside_scope":
        return Message(
            "There is no {label} '{name}', and a new one would be outside the records that you may import.",
            label=label,
            name=name,
        )
    return Message(
        "There is no {label} '{name}', and a rule of the database would refuse a new one.",
        label=label,
        name=name,
    )
