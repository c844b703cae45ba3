"""A resource's parameters, from the texts that a person gave."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from importer.errors import Refused, Rejected
from importer.messages import Message, joined
from importer.schema.binding import Binding
from importer.schema.context import Actor, Context
from importer.schema.problems import DOUBTS
from importer.schema.scope import scope_for
from importer.schema.shapes import Shape
from importer.steps.runtime.services import Site


def resolve_params(site: Site, binding: Binding, actor: Actor, texts: Mapping[str, str]) -> dict[str, Any]:
    names = [param.name for param, _ in binding.params]
    for name in texts.keys() - names:
        said = Message("{label} has no parameter {name!r}.", label=binding.resource.label, name=name)
        known = Message("It takes {names}.", names=", ".join(names)) if names else Message("It takes none.")
        raise Refused(joined([said, known]))
    params: dict[str, Any] = {}
    context = site.context(binding.resource.name, actor, params)
    for param, typed in binding.params:
        (value,), problems = typed.convert([texts.get(param.name, "")])
        try:
            if problems and (not problems[0].warning or problems[0].code in DOUBTS):
                raise Rejected(problems[0].message)
            if value is None and typed.required:
                raise Rejected(Message("This is required."))
            if value is not None and param.resolve:
                value = param.resolve(value, context)
            elif value is not None and param.choices and str(value) not in map(str, param.choices(context)):
                raise Rejected(Message("This is not one of the choices."))
        except (Rejected, ValueError) as error:
            said = Message(
                "{label} ({name}): {reason}", label=typed.label, name=param.name, reason=str(error)
            )
            raise Refused(said, f"param.{param.name}") from None
        params[param.name] = value
    if binding.shape:
        _check_scope(binding, binding.shape, context)
    for relation in binding.relations.values():
        # Raises SetupError if the lookup cannot inherit what a scope function gives for this actor.
        with suppress(Rejected):
            scope_for(relation.scope, relation.shape, context)
    return params


def _check_scope(binding: Binding, shape: Shape, context: Context) -> None:
    try:
        stamps = scope_for(binding.resource.scope, shape, context).stamps
    except Rejected as error:
        raise Refused(str(error)) from None
    for column, value in stamps.items():
        if value is None and not column.nullable:
            raise Refused(
                Message(
                    "{label} needs a {column} from a tenant or parameter, and has none.",
                    label=binding.resource.label,
                    column=column.name,
                )
            )
