"""What a row would change in the record that it matches."""

from typing import Any

import orjson

from importer.schema.row import Row
from importer.steps.converting.values import display, is_own_export
from importer.steps.runtime.upload_work import Run
from importer.store.backends.stored import Stored, plain
from importer.store.tallies import CLEARED, EFFECT_SEPARATOR
from importer.targets.related import Unresolved

Difference = dict[str, tuple[Any, Any]]  # field -> old, new


def same(run: Run, name: str, stored: Any, value: Any) -> bool:
    if type(stored := plain(stored)) is Stored:
        return False
    if name not in run.related:
        return run.binding.field(name).same(stored, value)
    if isinstance(stored, list) or isinstance(value, list):
        return set(stored or ()) == set(value or ())
    return bool(stored == value)


def keep_present_links(run: Run, row: Row, held: dict[str, Any]) -> None:
    """A name that several records share is not in doubt where the record already points at one of them."""
    parents = (
        {run.binding.parent.lookup} if run.binding.parent else set()
    )  # whose rows must all mean one record
    for name in run.related.keys() & held.keys() & row.values.keys() - parents:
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


def restoring(run: Run, stored: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """What a sync writes to a retired record whose key is back, but for what the row itself says."""
    if (retirement := run.restoration) is None or not (due := retirement.restoring(stored)):
        return {}
    if is_own_export(run):  # which lists retired records too, so only an edited cell brings one back
        edited = {name: new for name, (_, new) in of_cells(run, stored, values).items()}
        if retirement.is_retired(stored | edited):
            return {}
    return {name: value for name, value in due.items() if values.get(name) is None}


def between(run: Run, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    if not (run.upload.choices.sync or run.upload.is_corrections):
        return {} if stored == values else of_cells(run, stored, values)
    restored = restoring(run, stored, values)
    return {name: (stored[name], value) for name, value in restored.items()} | of_cells(run, stored, values)


def of_cells(run: Run, stored: dict[str, Any], values: dict[str, Any]) -> Difference:
    """A blank keeps the stored value, unless the admin chose that this field's blanks clear."""
    return {
        name: (stored[name], value)
        for name, value in values.items()
        if value != stored.get(name, value)
        and name not in run.resource.key
        and (value is not None or name in run.upload.choices.blanks_clear)
        and not same(run, name, stored[name], value)
    }


def describe(run: Run, differences: dict[int, Difference]) -> dict[int, tuple[str, str]]:
    """Each row's effects, for the totals, and its changes: {field: [old value, old text, new text]}."""
    assert run.target is not None
    changes: dict[int, dict[str, Any]] = {position: {} for position in differences}
    parent = run.parent
    codecs = (
        parent.target.snapshots.codecs if parent and parent.target else {}
    ) | run.target.snapshots.codecs
    for name in dict.fromkeys([*run.written, *run.fed]):
        pairs = {position: each[name] for position, each in differences.items() if name in each}
        texts = display(run, name, [value for pair in pairs.values() for value in pair]) if pairs else []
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
