"""Holding a field to the column that the database has, where a model declares a finer one.

A value that is too long or too large fails its row by itself. Surplus decimals would be rounded silently.
"""

import re

from sqlalchemy import TypeDecorator

from importer.schema.fields import DateTime, Field, Number, Time
from importer.steps.runtime.upload_work import Run

_DECIMALS = re.compile(
    r"(?:numeric|decimal)\(\d+, ?(\d+)\)|(?:timestamp|datetime|time)\((\d)\)", re.IGNORECASE
)


def with_actual_decimals(run: Run, name: str, field: Field) -> Field:
    """Return the field, or a copy that allows only as many decimals as the database's column keeps."""
    if not isinstance(field, Number | DateTime | Time):
        return field
    owner = run.parent if run.parent and name in run.parent.binding.columns else run
    column = owner.binding.columns.get(name)
    if owner.target is None or column is None or isinstance(column.type, TypeDecorator):
        return field
    facts = owner.target.records.facts.get((column.table, column.name))
    if facts and facts.kind == "integer":
        return field.with_decimals(0)
    found = _DECIMALS.match(facts.type) if facts else None
    return field.with_decimals(int(found[1] or found[2])) if found else field
