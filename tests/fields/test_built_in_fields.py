"""A field is built in wherever in the package it lies. Only a host's `parse` lifts the type checks."""

import pytest
import sqlalchemy as sa

from importer import Date, SetupError

COUNT = sa.Table("stock", sa.MetaData(), sa.Column("count", sa.Integer)).c["count"]


def date_field_from(module):
    return type("Day", (Date,), {"__module__": module, "parse": lambda self, text: int(text)})("count")


@pytest.mark.parametrize("module", ["importer", "importer.dates", "importer.any.other.folder"])
def test_a_built_in_field_refuses_a_column_of_another_type(module):
    with pytest.raises(SetupError, match="its column holds integer values"):
        date_field_from(module).fit(COUNT, "sqlite")


@pytest.mark.parametrize("module", ["shop", "shop.importer.fields", "importer_fields"])
def test_a_hosts_field_may_fill_a_column_of_any_type(module):
    assert date_field_from(module).fit(COUNT, "sqlite").parse("7") == 7
