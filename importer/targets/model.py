"""Writing through the ORM, so that the host's validators, events and column types run."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

from sqlalchemy import Column, null, select
from sqlalchemy.orm import MANYTOONE, Mapper, Session
from sqlalchemy.orm.attributes import set_committed_value

from importer.schema.shapes import Shape, has_default
from importer.store import dialect

Identity = tuple[Any, ...]


def builder_for(mapper: Mapper[Any]) -> Callable[[dict[str, Any]], Any]:
    """Makes instances: the constructor is given what it accepts, and the rest is set afterwards."""
    model = mapper.class_
    parameters = list(
        inspect.signature(mapper.class_manager.original_init or model.__init__).parameters.values()
    )[1:]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    named = {
        each.name: each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    needed = {name: None for name, each in named.items() if each.default is each.empty}
    pointers = {
        relationship.key: {
            name for name, column in mapper.columns.items() if column in relationship.local_columns
        }
        for relationship in mapper.relationships
        if relationship.direction is MANYTOONE
    }

    def build(values: dict[str, Any]) -> Any:
        passed = values if takes_any else {name: value for name, value in values.items() if name in named}
        instance = model(**needed | passed)
        held = instance.__dict__
        for name in values:
            if name not in passed or name not in held:
                setattr(instance, name, values[name])
        # What the constructor put in a relationship, even None, would overwrite our foreign key at the flush.
        for name in pointers.keys() & held.keys():
            if not pointers[name].isdisjoint(values):
                setattr(instance, name, None)
                set_committed_value(instance, name, None)
        return instance

    return build


def run_validators(mapper: Mapper[Any], values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """What the model's @validates methods make of the values, and their complaints, by attribute.

    They are called directly on a throwaway instance, so no event fires and nothing joins the session.
    """
    instance = mapper.class_manager.new_instance()
    complaints = {}
    for name, value in values.items():
        if value is not None and name in mapper.validators:
            validator, options = cast("tuple[Any, Any]", mapper.validators[name])
            try:
                value = validator(instance, name, value, *([False] if options.get("include_removes") else []))
            except ValueError as error:
                complaints[name] = str(error) or "This value is not accepted."
            except Exception:  # it needs more than a throwaway has: the import will run it for real
                pass
        instance.__dict__[name] = value
    return {name: instance.__dict__[name] for name in values}, complaints


class ModelWriter:
    def __init__(self, shape: Shape, mapper: Mapper[Any], session: Session) -> None:
        self._shape = shape
        self._mapper = mapper
        self._session = session
        self._build = builder_for(mapper)

    def create(
        self,
        columns: Sequence[Column[Any]],
        tuples: Sequence[Sequence[Any]],
        kept_blank: Collection[Column[Any]],
    ) -> list[Identity]:
        names = [self._shape.attribute(column) for column in columns]
        nulled = [self._shape.attribute(column) for column in kept_blank if has_default(column)]
        instances = []
        for values in tuples:
            given = {name: value for name, value in zip(names, values, strict=True) if value is not None}
            instances.append(instance := self._build(given))
            instance.__dict__.update({name: null() for name in nulled if name not in given})
        self._session.add_all(instances)
        self._session.flush()
        return [tuple(self._mapper.primary_key_from_instance(instance)) for instance in instances]

    def update(self, changes: Sequence[tuple[Identity, dict[Column[Any], Any]]]) -> None:
        instances = self._load([identity for identity, _ in changes])
        names = {column: name for name, column in self._shape.columns.items()}
        for identity, values in changes:
            for column, value in values.items():
                is_cleared_json = value is None and column.type.should_evaluate_none
                setattr(instances[identity], names[column], null() if is_cleared_json else value)
        self._session.flush()

    def delete(self, identities: Sequence[Identity]) -> None:
        instances = self._load(identities)
        with self._session.no_autoflush:
            for instance in instances.values():
                self._session.delete(instance)
        if len(self._session.deleted) > len(instances):
            raise ValueError("Deleting it would delete other records with it.")
        self._session.flush()

    def _load(self, identities: Sequence[Identity]) -> dict[Identity, Any]:
        chosen = dialect.among(self._session.connection(), self._shape.primary_key, identities)
        query = select(self._mapper).where(chosen).execution_options(populate_existing=True)
        instances = self._session.scalars(query).unique()
        found = {tuple(self._mapper.primary_key_from_instance(instance)): instance for instance in instances}
        if len(found) < len(set(identities)):
            raise ValueError("The application no longer shows this record.")
        return found
