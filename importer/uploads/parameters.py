"""Parse a resource's parameters from a person's text, and show them by their labels."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from importer.errors import Refused, Rejected
from importer.fields.problems import DOUBTS
from importer.i18n.messages import Message, joined
from importer.resources.binding import Binding
from importer.resources.context import Actor, Context
from importer.resources.scope import evaluate_scope
from importer.resources.table_shape import TableShape
from importer.services import Services
from importer.uploads.context import UploadContext


def resolve_params(
    services: Services, binding: Binding, actor: Actor, texts: Mapping[str, str]
) -> dict[str, Any]:
    """Convert and check the texts that a person gave for a resource's parameters, or raise Refused."""
    names = [param.name for param, _ in binding.params]
    for name in texts.keys() - names:
        message = Message("{label} has no parameter {name!r}.", label=binding.resource.label, name=name)
        known = Message("It takes {names}.", names=", ".join(names)) if names else Message("It takes none.")
        raise Refused(joined([message, known]))
    params: dict[str, Any] = {}
    context = services.host_context(binding.resource.name, actor, params)
    for param, field in binding.params:
        (value,), problems = field.convert([texts.get(param.name, "")])
        try:
            if problems and (not problems[0].warning or problems[0].code in DOUBTS):
                raise Rejected(problems[0].message)
            if value is None and field.required:
                raise Rejected(Message("This is required."))
            if value is not None and param.resolve:
                value = param.resolve(value, context)
            elif value is not None and param.choices and str(value) not in map(str, param.choices(context)):
                raise Rejected(Message("This is not one of the choices."))
        except (Rejected, ValueError) as error:
            message = Message(
                "{label} ({name}): {reason}", label=field.label, name=param.name, reason=str(error)
            )
            raise Refused(message, f"param.{param.name}") from None
        params[param.name] = value
    if binding.shape:
        _check_scope(binding, binding.shape, context)
    for relation in binding.relations.values():
        # Raises SetupError if the lookup cannot inherit what a scope function gives for this actor.
        with suppress(Rejected):
            evaluate_scope(relation.scope, relation.shape, context)
    return params


def _check_scope(binding: Binding, shape: TableShape, context: Context) -> None:
    """Refuse the upload if the scope rejects it, or has no value for a column that cannot be NULL."""
    try:
        stamps = evaluate_scope(binding.resource.scope, shape, context).stamps
    except Rejected as error:
        raise Refused(str(error)) from None
    for column, value in stamps.items():
        if value is None and not column.nullable:
            raise Refused(
                Message(
                    "{label} needs a {column} from a tenant or parameter, and has none.",
                    label=binding.resource.label,
                    column=column.name,
                ),
                "tenant" if context.tenant is None else "",
            )


def labels_of(binding: Binding, context: Context, texts: Mapping[str, str]) -> dict[str, str]:
    """Return the label of each parameter's chosen value, for the parameters that have choices."""
    labels = {}
    for param, field in binding.params:
        if param.choices and param.name in texts:
            (value,), _ = field.convert([texts[param.name]])
            offered = {str(choice): str(label) for choice, label in param.choices(context).items()}
            if str(value) in offered:
                labels[param.name] = offered[str(value)]
    return labels


def describe_withdrawn_choices(ctx: UploadContext) -> str:
    """Describe the upload's chosen parameter values that are no longer offered, or return ""."""
    chosen = ctx.upload.param_labels
    present = labels_of(ctx.binding, ctx.host_context, ctx.upload.param_texts) if chosen else {}
    return joined(
        Message(
            "{label} '{choice}' has been deleted or withdrawn since this file was uploaded. "
            "Upload the file again, and choose another.",
            label=field.label,
            choice=chosen[param.name],
        )
        for param, field in ctx.binding.params
        if param.choices and param.name in chosen.keys() - present.keys()
    )
