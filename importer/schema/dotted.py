"""Fields that belong to a related record. A file names them as in `order.customer`."""

import copy
from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from importer.messages import Message, lowered
from importer.schema.binding import Binding
from importer.schema.fields import Field
from importer.schema.lookup import Lookup
from importer.schema.relations import Relation
from importer.schema.similarity import fold

AnyField = TypeVar("AnyField", bound=Field)


class _NamePart(Field):
    """It is read as text, like a lookup's own cell. Finding the record gives it its type."""

    _fingerprint_name = "_NamePart"

    def describe(self) -> str:
        return Message("Part of the name by which a record is found")


def _label_within(lookup: Lookup, label: str) -> str:
    return Message("{record} {field}", record=lookup.label, field=lowered(label))


def part_fields(relation: Relation) -> dict[str, Field]:
    """A lookup's fields: itself, after one for each other column that it finds records by."""
    lookup = relation.lookup
    if len(relation.parts) == 1 and not lookup.fields:
        return {lookup.name: lookup}
    *labels, last = (_label_within(lookup, each.replace("_", " ")) for each in lookup.by_columns)
    own = copy.copy(lookup)
    own.aliases = (*lookup.aliases, f"{lookup.name}.{lookup.by_columns[-1]}")
    own.label = last if labels else lookup.label
    parts = [_NamePart(part.name, label=label) for part, label in zip(relation.parts, labels, strict=False)]
    return {each.name: each for each in (*parts, own)}


def dotted(parent: Binding, relation: Relation, taken: Collection[str]) -> Binding:
    """The parent's binding, under the names that its fields have in the lines' file.

    A header may also leave the parent's name out, where that is not `taken` by a field of the line.
    """
    lookup, folded = relation.lookup, set(map(fold, taken))
    names = {name: f"{lookup.name}.{name}" for name in parent.fields}
    names[lookup.by_columns[-1]] = lookup.name

    def renamed(field: AnyField) -> AnyField:
        twin = copy.copy(field)
        twin.name, twin.label = names[field.name], _label_within(lookup, field.label)
        twin.aliases = tuple(
            each for each in (field.name, field.label, *field.aliases) if fold(each) not in folded
        )
        return twin

    def related(inner: Relation) -> Relation:
        noun = copy.copy(inner.lookup)
        noun.name = names[noun.name]
        return replace(
            inner, lookup=noun, parts=[part._replace(name=names[part.name]) for part in inner.parts]
        )

    resource = copy.copy(parent.resource)
    resource.key = [names[name] for name in parent.key]
    return Binding(
        resource,
        parent.shape,
        fields={names[name]: renamed(each) for name, each in parent.fields.items()},
        columns={names[name]: each for name, each in parent.columns.items()},
        custom={names[name]: each for name, each in parent.custom.items()},
        relations={names[name]: related(each) for name, each in parent.relations.items()},
        beside={names[name] for name in parent.beside},
    )
