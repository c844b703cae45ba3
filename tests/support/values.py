"""Putting single cells through a field."""

import sqlalchemy as sa
from hypothesis import settings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)


def value_of(field, cell):
    values, problems = field.convert([cell])
    assert problems == {}, problems
    return values[0]


def problem_of(field, cell):
    values, problems = field.convert([cell])
    assert values == [None]
    return problems[0]


def column_of(*arguments, **options):
    return sa.Table("things", sa.MetaData(), sa.Column("x", *arguments, **options)).c.x
