"""Match rows to stored records by key, and work out what each row would change."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson

from importer.db.backends.stored_values import Stored, plain
from importer.db.tallies import CLEARED, EFFECT_SEPARATOR
from importer.lookups.related import Unresolved
from importer.pipeline.convert import as_typed, display, findable, is_own_export, keys_of, texts_of
from importer.resources.resource import Row
from importer.targets.keys import Key
from importer.targets.records import Record, Records
from importer.targets.soft_deletes import hidden_among, may_hide_records
from importer.targets.spellings import is_spelled_as
from importer.targets.target import Values
from importer.uploads.context import UploadContext

# Match rows to stored records by key. Review and the import share this, so they find the same record.


class Matches(NamedTuple):
    texts: list[str | None]  # for each row, equal exactly when two rows mean the same record
    records: dict[int, list[Record]]  # by position, for the rows that match any


def match_rows(
    ctx: UploadContext,
    rows: Sequence[Row],
    values: Sequence[Values],
    fields: Sequence[str] = (),
    *,
    lock: bool = False,
    unread: Collection[int] = (),
) -> Matches:
    """Find each row's records, with these fields.

    `values` are the rows' as the model would keep them. `unread` are the positions whose key has a problem.
    """
    for name in ctx.binding.tree_lookups:
        _keep_present_parents(ctx, name, rows, values)
    keys = keys_of(ctx, values)
    texts = texts_of(ctx, keys)
    for position in unread:
        texts[position] = None
    if ctx.target is None:
        return Matches(texts, {})
    records = ctx.target.records
    if not (found := records.by_key(findable(ctx, keys, texts), fields, lock)):
        return Matches(texts, {})
    matches = Matches(texts, {at: found[text] for at, text in enumerate(texts) if text in found})
    if shared := [at for at, several in matches.records.items() if len(several) > 1]:
        typed = _typed_keys(ctx, [rows[at] for at in shared], [keys[at] for at in shared])
        _choose_among_several(records, matches, dict(zip(shared, typed, strict=True)))
    return matches


def _keep_present_parents(
    ctx: UploadContext, name: str, rows: Sequence[Row], values: Sequence[Values]
) -> None:
    """Settle a parent's name that several records share, if the row's record is under just one of them."""
    assert ctx.target is not None
    options = [
        (at, id)
        for at, each in enumerate(values)
        if isinstance(parent := each[name], Unresolved)
        for id in parent.candidates
    ]
    keys = keys_of(ctx, [values[at] | {name: id} for at, id in options])
    texts = texts_of(ctx, keys)
    found = ctx.target.records.by_key(findable(ctx, keys, texts))
    present = [option for option, text in zip(options, texts, strict=True) if text in found]
    counts = Counter(at for at, _ in present)
    for at, id in present:
        if counts[at] == 1:
            values[at][name] = rows[at].values[name] = id


def softly_deleted(ctx: UploadContext, matches: Matches) -> list[int]:
    """Give the positions of the rows whose record the host hides, and which the import cannot bring back."""
    if ctx.target is None or not may_hide_records(ctx.target.records.scoped):
        return []
    records, missing = ctx.target.records, ctx.binding.missing
    identities = {at: each[0].identity for at, each in matches.records.items()}
    if missing and ctx.upload.mode != "create" and not missing.set.keys().isdisjoint(ctx.fed):
        return []  # the row's own cells may bring it back
    if restoration := ctx.restoration:
        identities = {
            at: identity
            for at, identity in identities.items()
            if not restoration.is_retired(matches.records[at][0].values)
        }
    hidden = hidden_among(records.scoped, records.identity, set(identities.values()))
    return [at for at, identity in identities.items() if identity in hidden]


def _typed_keys(ctx: UploadContext, rows: Sequence[Row], keys: Sequence[Key]) -> list[Key]:
    lines = [row.cells for row in rows]
    columns = [
        values if name in ctx.related else as_typed(ctx.upload.mapping, name, lines, values)
        for name, values in zip(ctx.binding.key, zip(*keys, strict=True), strict=True)
    ]
    return list(zip(*columns, strict=True))


def _choose_among_several(records: Records, matches: Matches, typed: dict[int, Key]) -> None:
    """Prefer the records that the host still shows, and then the one that is spelled exactly as the row."""
    names, columns = records.binding.key, records.key_columns
    identities = {record.identity for at in typed for record in matches.records[at]}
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
            matches.texts[position] = records.keys.exact_text(stored_key, matches.texts[position] or "")


# What a row would change in the record that it matches.

Difference = dict[str, tuple[Any, Any]]  # field -> old, new


def same(ctx: UploadContext, name: str, stored: Any, value: Any) -> bool:
    if type(stored := plain(stored)) is Stored:
        return False
    if name not in ctx.related:
        return ctx.binding.field(name).same(stored, value)
    if isinstance(stored, list) or isinstance(value, list):
        return set(stored or ()) == set(value or ())
    return bool(stored == value)


def keep_present_links(ctx: UploadContext, row: Row, held: dict[str, Any]) -> None:
    """A name that several records share is not in doubt where the record already points at one of them."""
    parents = (
        {ctx.binding.parent.lookup} if ctx.binding.parent else set()
    )  # whose rows must all mean one record
    for name in ctx.related.keys() & held.keys() & row.values.keys() - parents:
        value, stored = row.values[name], plain(held[name])
        present = set(stored) if isinstance(stored, list) else {stored}
        settled = [
            id
            for each in (value if isinstance(value, list) else [value])
            for id in (
                (present.intersection(each.candidates) if isinstance(each, Unresolved) else None) or [each]
            )
        ]
        row.values[name] = settled if isinstance(value, list) else settled[0]


def restoring(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """What a sync writes to a retired record whose key is back, but for what the row itself says."""
    if (retirement := ctx.restoration) is None or not (due := retirement.restoring(stored)):
        return {}
    if is_own_export(ctx):  # which lists retired records too, so only an edited cell brings one back
        edited = {name: new for name, (_, new) in of_cells(ctx, stored, values).items()}
        if retirement.is_retired(stored | edited):
            return {}
    return {name: value for name, value in due.items() if values.get(name) is None}


def between(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    if not (ctx.upload.choices.sync or ctx.upload.is_corrections):
        return {} if stored == values else of_cells(ctx, stored, values)
    restored = restoring(ctx, stored, values)
    return {name: (stored[name], value) for name, value in restored.items()} | of_cells(ctx, stored, values)


def of_cells(ctx: UploadContext, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    """A blank keeps the stored value, unless the admin chose that this field's blanks clear."""
    return {
        name: (stored[name], value)
        for name, value in values.items()
        if value != stored.get(name, value)
        and name not in ctx.resource.key
        and (value is not None or name in ctx.upload.choices.blanks_clear)
        and not same(ctx, name, stored[name], value)
    }


def describe(ctx: UploadContext, differences: dict[int, Difference]) -> dict[int, tuple[str, str]]:
    """Each row's effects, for the totals, and its changes: {field: [old value, old text, new text]}."""
    assert ctx.target is not None
    changes: dict[int, dict[str, Any]] = {position: {} for position in differences}
    parent = ctx.parent
    codecs = (
        parent.target.snapshots.codecs if parent and parent.target else {}
    ) | ctx.target.snapshots.codecs
    for name in dict.fromkeys([*ctx.written, *ctx.fed]):
        pairs = {position: each[name] for position, each in differences.items() if name in each}
        texts = display(ctx, name, [value for pair in pairs.values() for value in pair]) if pairs else []
        for (position, (old, _)), old_text, new_text in zip(
            pairs.items(), texts[::2], texts[1::2], strict=True
        ):
            changes[position][name] = (codecs[name].dump(old), old_text, new_text)
    return {
        position: (
            EFFECT_SEPARATOR.join(
                [CLEARED + name if new is None else name for name, (_, new) in each.items()]
            ),
            orjson.dumps(changes[position], default=str).decode(),
        )
        for position, each in differences.items()
    }
