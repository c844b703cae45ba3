"""Showing rows to the resource's `check`."""

from collections.abc import Mapping, Sequence

from importer.schema.row import Row
from importer.steps.converting.values import unresolved_in
from importer.steps.runtime.upload_work import Run
from importer.targets.records import Record, record_id


def ask_host(run: Run, rows: Sequence[Row], matches: Mapping[int, Sequence[Record]]) -> None:
    """Add what it finds to the rows that have no problem yet. `matches` is by position."""
    if run.resource.check is None:
        return
    asked = {}
    for position, row in enumerate(rows):
        if not row.blocked:
            # A related record that does not exist yet has no id to show.
            values = row.values | {name: None for name in run.related if unresolved_in(row.values.get(name))}
            matched = record_id(matches[position][0].identity) if position in matches else None
            asked[position] = Row(row.number, dict.fromkeys(run.binding.fields) | values, record_id=matched)
    if asked:
        with run.calling_host():
            savepoint = run.session.begin_nested()
            run.resource.check(list(asked.values()), run.context)
            savepoint.rollback()  # a check only reads
    for position, row in asked.items():
        rows[position].problems += row.problems
