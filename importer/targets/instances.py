"""Making instances of a host's model, and asking its validators."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, cast

from sqlalchemy.orm import MANYTOONE, Mapper
from sqlalchemy.orm.attributes import set_committed_value

from importer.messages import Message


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


def has_set_listener(mapper: Mapper[Any], name: str) -> bool:
    """Say whether the attribute has a listener for its `set` event, besides a @validates method."""
    mapper.registry.configure(cascade=True)  # until then, its attributes cannot be set
    return len(mapper.class_manager[name].dispatch.set) > (name in mapper.validators)


def run_validators(
    mapper: Mapper[Any], values: dict[str, Any], listened: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, str]]:
    """What the model's @validates methods make of the values, and their complaints, by attribute.

    They are called directly on a throwaway instance, so nothing joins the session. No event fires, except the
    `set` event of the `listened` attributes, which may rewrite a value just as a validator does.
    """
    instance = mapper.class_manager.new_instance()
    complaints = {}
    for name, value in values.items():
        if value is not None and (name in listened or name in mapper.validators):
            try:
                if name in listened:
                    setattr(instance, name, value)
                    value = instance.__dict__[name]
                else:
                    validator, options = cast("tuple[Any, Any]", mapper.validators[name])
                    value = validator(
                        instance, name, value, *([False] if options.get("include_removes") else [])
                    )
            except ValueError as error:
                complaints[name] = str(error) or Message("This value is not accepted.")
            except Exception:  # it needs more than a throwaway has: the import will run it for real
                pass
        instance.__dict__[name] = value
    return {name: instance.__dict__[name] for name in values}, complaints
