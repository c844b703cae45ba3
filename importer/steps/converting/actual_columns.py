"""Holding a field to the column that the database has, where a model declares a finer one.

A value that is too long or too large fails its row by itself. Surplus decimals would be rounded silently.
"""

import re

from sqlalchemy import TypeDecorator

from importer.schema.fields import DateTime, Field, Number, Time
from importer.schema.fields.storage import YEAR_SPAN
from importer.steps.runtime.upload_work import Run

_DECIMALS = re.compile(
    r"(?:numeric|decimal|float|double)\(\d+, ?(\d+)\)|(?:timestamp|datetime|time)\((\d)\)", re.IGNORECASE
)
# As PostgreSQL and MySQL name them. SQLite, which rounds nothing, has its types in capitals.
_SINGLE_FLOATS = ("real", "float", "float unsigned")
_WHOLE_SECONDS = ("datetime", "timestamp", "time")


def with_actual_decimals(run: Run, name: str, field: Field) -> Field:
    """Return the field, or a copy that refuses what the database's column would round."""
    if not isinstance(field, Number | DateTime | Time):
        return field
    owner = run.parent if run.parent and name in run.parent.binding.columns else run
    column = owner.binding.columns.get(name)
    if owner.target is None or column is None or isinstance(column.type, TypeDecorator):
        return field
    facts = owner.target.records.facts.get((column.table, column.name))
    if facts is None:
        return field
    if isinstance(field, Number) and facts.type.startswith("year"):
        return field.with_span(YEAR_SPAN)
    if facts.kind == "integer" or (facts.type in _WHOLE_SECONDS and not isinstance(field, Number)):
        return field.with_decimals(0)
    if isinstance(field, Number) and facts.type in _SINGLE_FLOATS:
        return field.in_single_float()
    if isinstance(field, DateTime) and facts.type == "date":
        return field.at_midnight_only()
    found = _DECIMALS.match(facts.type)
    return field.with_decimals(int(found[1] or found[2])) if found else field
