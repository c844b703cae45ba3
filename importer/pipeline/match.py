"""Match rows to stored records, and work out what each row would change.

Review and the import both use this module, so they find the same record and the same changes.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import orjson

from importer.db.backends.stored_values import Stored, plain
from importer.db.tallies import CLEARED, EFFECT_SEPARATOR
from importer.lookups.related import Unresolved
from importer.pipeline.convert import (
    as_typed,
    display_texts,
    findable_keys,
    is_own_export,
    key_texts_of,
    keys_of,
)
from importer.resources.resource import Row
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.matching import match_by_source_id
from importer.targets.keys import Key
from importer.targets.records import Record, Records
from importer.targets.soft_deletes import hidden_among, may_hide_records
from importer.targets.spellings import is_spelled_as
from importer.targets.target import Values
from importer.uploads.context import UploadContext

Difference = dict[str, tuple[Any, Any]]  # field -> old, new


class Matches(NamedTuple):
    """The keys of a batch of rows, and the stored records that have them."""

    key_texts: list[str | None]  # for each row, equal exactly when two rows mean the same record
    records: dict[int, list[Record]]  # by position, for the rows that match any


def match_rows(
    ctx: UploadContext,
    rows: Sequence[Row],
    values: Sequence[Values],
    fields: Sequence[str] = (),
    *,
    lock: bool = False,
    bad_keys: Collection[int] = (),
    for_review: bool = False,
) -> Matches:
    """Find each row's records, and read these fields of them.

    `values` holds each row's values as the model would keep them. `bad_keys` holds the positions of the rows
    whose key has a problem, which match nothing. `for_review` gives the records their checksums, and spares a
    first import into an empty table the search.
    """
    matches = Matches([None] * len(rows), {})
    if ctx.binding.key:
        matches = _match_by_key(ctx, rows, values, fields, lock, bad_keys, for_review)
    if ctx.source_links:
        match_by_source_id(ctx, rows, *matches, fields, lock=lock, bad_keys=bad_keys)
        _match_as_chosen(ctx, rows, matches, fields, lock)
    return matches


def _match_as_chosen(
    ctx: UploadContext, rows: Sequence[Row], matches: Matches, fields: Sequence[str], lock: bool
) -> None:
    """Match each near-duplicate to the record that a person chose, if that has no key or source id."""
    assert ctx.target is not None
    if chosen := {
        at: row.same_as for at, row in enumerate(rows) if row.same_as and at not in matches.records
    }:
        identities = list(chosen.values())
        found = ctx.target.records.by_identity(identities, fields, lock=lock)
        texts = ctx.target.snapshots.dump_identities(identities)
        for position, records, text in zip(chosen, found, texts, strict=True):
            if records:
                matches.records[position], matches.key_texts[position] = records, f"\trecord {text}"


def _match_by_key(
    ctx: UploadContext,
    rows: Sequence[Row],
    values: Sequence[Values],
    fields: Sequence[str],
    lock: bool,
    bad_keys: Collection[int],
    for_review: bool,
) -> Matches:
    for name in ctx.binding.tree_lookups:
        _prefer_present_parents(ctx, name, rows, values)
    keys = keys_of(ctx, values)
    texts = key_texts_of(ctx, keys)
    for position in bad_keys:
        texts[position] = None
    if ctx.target is None or (for_review and ctx.target.records.is_empty()):
        return Matches(texts, {})
    records, findable = ctx.target.records, findable_keys(ctx, keys, texts)
    if not (records_by_key := records.by_key(findable, fields, lock, checksums=for_review and bool(fields))):
        return Matches(texts, {})
    matches = Matches(
        texts,
        {position: records_by_key[text] for position, text in enumerate(texts) if text in records_by_key},
    )
    if ambiguous := [position for position, several in matches.records.items() if len(several) > 1]:
        typed = _typed_keys(
            ctx, [rows[position] for position in ambiguous], [keys[position] for position in ambiguous]
        )
        _choose_among_several(records, matches, dict(zip(ambiguous, typed, strict=True)))
    return matches


def validated_values(ctx: UploadContext, rows: Sequence[Row]) -> list[Values]:
    """Return the rows' values as the model's validators leave them, which is how records are found."""
    if (target := ctx.target) and target.has_validators:
        return [target.apply_validators(row.values)[0] for row in rows]
    return [row.values for row in rows]


def _prefer_present_parents(
    ctx: UploadContext, name: str, rows: Sequence[Row], values: Sequence[Values]
) -> None:
    """Resolve a parent's name that several records share, if the row's record is under just one of them."""
    assert ctx.target is not None
    options = [
        (position, id)
        for position, row_values in enumerate(values)
        if isinstance(parent := row_values[name], Unresolved)
        for id in parent.candidates
    ]
    keys = keys_of(ctx, [values[position] | {name: id} for position, id in options])
    texts = key_texts_of(ctx, keys)
    records_by_key = ctx.target.records.by_key(findable_keys(ctx, keys, texts))
    present = [option for option, text in zip(options, texts, strict=True) if text in records_by_key]
    counts = Counter(position for position, _ in present)
    for position, id in present:
        if counts[position] == 1:
            values[position][name] = rows[position].values[name] = id


def _typed_keys(ctx: UploadContext, rows: Sequence[Row], keys: Sequence[Key]) -> list[Key]:
    """Return these keys with the spaces and the Unicode form that their cells had."""
    lines = [row.cells for row in rows]
    columns = [
        values if name in ctx.related else as_typed(ctx.upload.mapping, name, lines, values)
        for name, values in zip(ctx.binding.key, zip(*keys, strict=True), strict=True)
    ]
    return list(zip(*columns, strict=True))


def _choose_among_several(records: Records, matches: Matches, typed: dict[int, Key]) -> None:
    """Prefer the records that the host still shows, and then the one that is spelled exactly as the row."""
    names, columns = records.binding.key, records.key_columns
    identities = {record.identity for position in typed for record in matches.records[position]}
    hidden = hidden_among(records.scoped, records.identity, identities)
    for (position, key), rewritten in zip(
        typed.items(), records.keys.as_stored(list(typed.values())), strict=True
    ):
        several = matches.records[position]
        shown = [record for record in several if record.identity not in hidden] or several
        exact = [
            record
            for record in shown
            if all(
                not isinstance(part, str) or is_spelled_as(plain(record.values[name]), stored, column)
                for name, column, part, stored in zip(names, columns, key, rewritten, strict=True)
            )
        ]
        if len(chosen := exact or shown) == 1:
            matches.records[position] = chosen
            stored_key = [chosen[0].values[name] for name in names]
            matches.key_texts[position] = records.keys.exact_text(
                stored_key, matches.key_texts[position] or ""
            )


def softly_deleted(ctx: UploadContext, matches: Matches) -> list[int]:
    """Return the positions of the rows whose record the host hides, and the import cannot bring back."""
    if ctx.target is None or not may_hide_records(ctx.target.records.scoped):
        return []
    records, missing = ctx.target.records, ctx.binding.missing
    identities = {position: matched[0].identity for position, matched in matches.records.items()}
    if missing and ctx.upload.mode != "create" and not missing.set.keys().isdisjoint(ctx.supplied_fields):
        return []  # the row's own cells may bring it back
    if restoration := ctx.restoration:
        identities = {
            position: identity
            for position, identity in identities.items()
            if not restoration.is_retired(matches.records[position][0].values)
        }
    hidden = hidden_among(records.scoped, records.identity, set(identities.values()))
    return [position for position, identity in identities.items() if identity in hidden]


def prefer_present_links(ctx: UploadContext, row: Row, record_values: dict[str, Any]) -> None:
    """Resolve a name that several records share, if the row's record already points at one of them."""
    # Not the parent's name, because all the rows of a parent must mean one record.
    parent_lookup = {ctx.binding.parent.lookup} if ctx.binding.parent else set()
    for name in ctx.related.keys() & record_values.keys() & row.values.keys() - parent_lookup:
        value, stored = row.values[name], plain(record_values[name])
        linked = set(stored) if isinstance(stored, list) else {stored}
        resolved: list[Any] = []
        for item in value if isinstance(value, list) else [value]:
            known = linked.intersection(item.candidates) if isinstance(item, Unresolved) else None
            resolved += known or [item]
        row.values[name] = resolved if isinstance(value, list) else resolved[0]


def record_difference(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    """Return what a row would change in its record, including what a sync would restore."""
    restored = restoring_values(ctx, stored, values)
    return {name: (stored[name], value) for name, value in restored.items()} | cell_difference(
        ctx, stored, values
    )


def differences(
    ctx: UploadContext, records: Mapping[int, list[Record]], values: Sequence[Values]
) -> dict[int, Difference]:
    """Return the `record_difference` of each row that has any, by position."""
    if ctx.restoration:
        found = {at: record_difference(ctx, matched[0].values, values[at]) for at, matched in records.items()}
    else:
        found = {
            at: cell_difference(ctx, matched[0].values, values[at])
            for at, matched in records.items()
            if matched[0].values != values[at]
        }
    return {position: difference for position, difference in found.items() if difference}


def cell_difference(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    """Return what a row's own values would change in its record.

    A blank keeps the stored value, unless the admin chose that this field's blanks clear. A row can change
    its record's key only if it has a source id to find the record by.
    """
    unchangeable = () if ctx.resource.source_id and values.get(SOURCE_ID) else ctx.resource.key
    difference = {}
    for name, value in values.items():
        if (
            value != (old := stored.get(name, value))
            and name not in unchangeable
            and (value is not None or name in ctx.upload.choices.blanks_clear)
            and not same_value(ctx, name, old, value)
        ):
            difference[name] = (old, value)
    return difference


def restoring_values(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """Return the values that bring back a retired record whose key is in the file again.

    Fields that the row fills itself are left out.
    """
    if (retirement := ctx.restoration) is None or not (restored := retirement.restoring_values(stored)):
        return {}
    if is_own_export(ctx):  # an export lists retired records too, so only an edited cell restores one
        edited = {name: new for name, (_, new) in cell_difference(ctx, stored, values).items()}
        if retirement.is_retired(stored | edited):
            return {}
    return {name: value for name, value in restored.items() if values.get(name) is None}


def same_value(ctx: UploadContext, name: str, stored: Any, value: Any) -> bool:
    """Return whether a field's stored value and a row's value mean the same."""
    if type(stored := plain(stored)) is Stored:
        return False
    if name not in ctx.related:
        return ctx.binding.field(name).same(stored, value)
    if isinstance(stored, list) or isinstance(value, list):
        return set(stored or ()) == set(value or ())
    return bool(stored == value)


def describe(ctx: UploadContext, changed: dict[int, Difference]) -> dict[int, tuple[str, str]]:
    """Return each row's `effects` and `changes`, as they are stored.

    The effects name the changed fields, for the totals. The changes are JSON, for Review and for the import
    to check: {field: [old value, old text, new text]}.
    """
    assert ctx.target is not None
    changes: dict[int, dict[str, Any]] = {position: {} for position in changed}
    parent, changed_fields = ctx.parent, set(chain.from_iterable(changed.values()))
    codecs = (
        parent.target.snapshots.codecs if parent and parent.target else {}
    ) | ctx.target.snapshots.codecs
    for name in dict.fromkeys([*ctx.written_fields, *ctx.supplied_fields]):
        if name not in changed_fields:
            continue
        pairs = {position: difference[name] for position, difference in changed.items() if name in difference}
        old_and_new = list(chain.from_iterable(pairs.values()))
        texts = display_texts(ctx, name, old_and_new)
        shown = zip(codecs[name].dump_all(old_and_new[::2]), texts[::2], texts[1::2], strict=True)
        for position, change in zip(pairs, shown, strict=True):
            changes[position][name] = change
    return {
        position: (
            EFFECT_SEPARATOR.join(
                [CLEARED + name if new is None else name for name, (_, new) in difference.items()]
            ),
            orjson.dumps(changes[position], str).decode(),
        )
        for position, difference in changed.items()
    }
