"""A fingerprint follows a field's options and a host's code, and none of Importer's private names."""

import inspect
from typing import NamedTuple

import pytest
import sqlalchemy as sa

import importer
from importer import Field, Lookup, Number
from importer.fields.base import is_built_in
from importer.resources.binder import bind
from importer.resources.fingerprint import digest
from importer.standalone.toml import constructor_keywords, read_resources
from tests.resources.fingerprinted_resources import resources

FIELD_TYPES = [kind for _, kind in inspect.getmembers(importer, inspect.isclass) if issubclass(kind, Field)]
COSMETIC = {"label": "A", "help": "B", "aliases": ["c"], "plural": "Ds", "sensitive": True}
# For every other option of any field, a value that is not its default.
SAMPLES = {
    "required": True,
    "validators": [str.isupper],
    "translate": {"a": "b"},
    "into": "extra",
    "virtual": True,
    "max_length": 5,
    "pattern": "a+",
    "empty_words": ["-"],
    "strip_formula": True,
    "minimum": 1,
    "maximum": 9,
    "max_change": 0.3,
    "precision": 5,
    "scale": 2,
    "percent": "points",
    "currency": "USD",
    "choices": ["a"],
    "timezone": "Asia/Tokyo",
    "stored_timezone": "Asia/Tokyo",
    "of": Number,
    "separator": ";",
    "by": "code",
    "model": dict,
    "table": "teams",
    "column": "team_id",
    "through": "members",
    "create": True,
    "scope": {"open": True},
    "fields": ["city"],
}
PRICE = sa.Table("things", sa.MetaData(), sa.Column("price", sa.Numeric(8, 2))).c.price


class Price(Number):
    def __init__(self, name, rate=1):
        super().__init__(name)
        self._rate = rate


@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_every_option_changes_the_fingerprint_unless_it_is_cosmetic(kind):
    needed, refused = ({"by": "name"}, {"into", "virtual"}) if kind is Lookup else ({}, set())
    plain = digest(kind("x", **needed))
    for option in set(constructor_keywords(kind)) - refused:
        assert option in SAMPLES | COSMETIC, f"Add {option} to SAMPLES, and to _fingerprint_keys."
        changed = digest(kind("x", **needed | {option: (SAMPLES | COSMETIC)[option]}))
        assert (changed == plain) == (option in COSMETIC), option


def test_every_type_of_field_has_a_fingerprint_of_its_own():
    assert len({digest(kind) for kind in FIELD_TYPES}) == len(FIELD_TYPES)


def test_no_attribute_of_a_built_in_field_could_pass_for_a_hosts():
    """List a new attribute in `_fingerprint_keys`, or make it private and give it a default on the class."""
    for _, resource in resources():
        for field in bind(resource, None, "postgresql").fields.values():
            kind = type(field)
            if is_built_in(kind):
                listed = {
                    name for base in kind.__mro__ for name in vars(base).get("_fingerprint_keys", {}).values()
                }
                unlisted = vars(field).keys() - listed - COSMETIC.keys()
                assert [name for name in unlisted if not (name[0] == "_" and hasattr(kind, name))] == []


@pytest.mark.parametrize("kind", [Number, Price])
def test_renaming_or_adding_private_names_changes_nothing(kind, monkeypatch):
    field = kind("price").fit(PRICE, "sqlite")
    before = digest(field)

    attribute = Number._fingerprint_keys["_binds"]
    field._renamed = vars(field).pop(attribute)
    monkeypatch.setitem(Number._fingerprint_keys, "_binds", "_renamed")
    monkeypatch.setattr(Number, "_added", None, raising=False)
    field._added = 1

    assert digest(field) == before


def test_renaming_a_built_in_class_changes_nothing():
    renamed = type("Renamed", (Number,), {"__module__": "importer.elsewhere"})
    assert digest(renamed("price"), renamed) == digest(Number("price"), Number)


def test_a_hosts_own_attribute_and_code_count():
    def with_parse(parse):
        return type("Own", (Number,), {"parse": parse, "__module__": __name__})("price")

    assert digest(Price("price", rate=2)) != digest(Price("price"))
    assert digest(with_parse(lambda self, text: 1)) != digest(with_parse(lambda self, text: 2))


def test_importers_own_classes_and_functions_are_not_looked_into():
    one, other = NamedTuple("One", [("a", int)]), NamedTuple("Other", [("a", int), ("b", int)])
    one.__module__ = other.__module__ = "importer.anywhere"
    assert digest(one(1)) == digest(other(1, 2))
    assert digest(importer.current_import) == digest(is_built_in)


def test_the_variables_of_a_toml_file_keep_the_code_that_was_released(tmp_path):
    path = tmp_path / "resources.toml"
    path.write_text(
        '[things]\nfields = ["x"]\nparam.shop = {}\n'
        'defaults = { a = "$actor", t = "$tenant", p = "$param.shop" }'
    )
    name = "shop"
    released = {
        "a": lambda context: context.actor.id,
        "t": lambda context: context.tenant,
        "p": lambda context: context.params.get(name),
    }
    assert digest(read_resources(path)[0].defaults) == digest(released)
