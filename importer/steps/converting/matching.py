"""Match rows to stored records by key. Review and the import share this, so they find the same record."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from importer.schema.row import Row
from importer.steps.converting.exact_cells import as_typed
from importer.steps.converting.values import findable, keys_of, texts_of
from importer.steps.runtime.upload_work import Run
from importer.store.backends.stored import plain
from importer.targets.keys import Key
from importer.targets.records import Record, Records
from importer.targets.related import Unresolved
from importer.targets.soft_deletes import hidden_among, may_hide_records
from importer.targets.spellings import is_spelled_as
from importer.targets.target import Values


class Matches(NamedTuple):
    texts: list[str | None]  # for each row, equal exactly when two rows mean the same record
    records: dict[int, list[Record]]  # by position, for the rows that match any


def match_rows(
    run: Run,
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
    for name in run.binding.tree_lookups:
        _keep_present_parents(run, name, rows, values)
    keys = keys_of(run, values)
    texts = texts_of(run, keys)
    for position in unread:
        texts[position] = None
    if run.target is None:
        return Matches(texts, {})
    records = run.target.records
    if not (found := records.by_key(findable(run, keys, texts), fields, lock)):
        return Matches(texts, {})
    matches = Matches(texts, {at: found[text] for at, text in enumerate(texts) if text in found})
    if shared := [at for at, several in matches.records.items() if len(several) > 1]:
        typed = _typed_keys(run, [rows[at] for at in shared], [keys[at] for at in shared])
        _choose_among_several(records, matches, dict(zip(shared, typed, strict=True)))
    return matches


def _keep_present_parents(run: Run, name: str, rows: Sequence[Row], values: Sequence[Values]) -> None:
    """Settle a parent's name that several records share, if the row's record is under just one of them."""
    assert run.target is not None
    options = [
        (at, id)
        for at, each in enumerate(values)
        if isinstance(parent := each[name], Unresolved)
        for id in parent.candidates
    ]
    keys = keys_of(run, [values[at] | {name: id} for at, id in options])
    texts = texts_of(run, keys)
    found = run.target.records.by_key(findable(run, keys, texts))
    present = [option for option, text in zip(options, texts, strict=True) if text in found]
    counts = Counter(at for at, _ in present)
    for at, id in present:
        if counts[at] == 1:
            values[at][name] = rows[at].values[name] = id


def softly_deleted(run: Run, matches: Matches) -> list[int]:
    """Give the positions of the rows whose record the host hides, and which the import cannot bring back."""
    if run.target is None or not may_hide_records(run.target.records.scoped):
        return []
    records, missing = run.target.records, run.binding.missing
    identities = {at: each[0].identity for at, each in matches.records.items()}
    if missing and run.upload.mode != "create" and not missing.set.keys().isdisjoint(run.fed):
        return []  # the row's own cells may bring it back
    if restoration := run.restoration:
        identities = {
            at: identity
            for at, identity in identities.items()
            if not restoration.is_retired(matches.records[at][0].values)
        }
    hidden = hidden_among(records.scoped, records.identity, set(identities.values()))
    return [at for at, identity in identities.items() if identity in hidden]


def _typed_keys(run: Run, rows: Sequence[Row], keys: Sequence[Key]) -> list[Key]:
    lines = [row.cells for row in rows]
    columns = [
        values if name in run.related else as_typed(run.upload.mapping, name, lines, values)
        for name, values in zip(run.binding.key, zip(*keys, strict=True), strict=True)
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
