"""Make the field for a column that a resource lists by its bare name."""

from typing import Any

import sqlalchemy as sa

from importer.fields.base import Field
from importer.fields.default_classes import field_class_for
from importer.fields.lists import List


def infer_field(name: str, column: sa.Column[Any], dialect: str) -> Field:
    return infer_field_class(name, column, dialect)(name).fit(column, dialect)


def infer_field_class(name: str, column: sa.Column[Any], dialect: str) -> type[Field]:
    return field_class_for(name, column, dialect, for_arrays=List)
