"""Refusing a tenant wherever a declaration leaves it open whose records they would reach."""

from importer.errors import SetupError
from importer.messages import Message
from importer.schema.binding import Binding
from importer.schema.context import Actor


def require_scope(binding: Binding, actor: Actor) -> None:
    """Raise SetupError if the actor has a tenant and the resource reaches a table with no stated scope."""
    resource = binding.resource
    if actor.tenant is None or resource.scope is not None:
        return
    if binding.shape is not None:
        raise SetupError(
            Message(
                "Resource '{resource}' has no scope, so a tenant cannot use it. Give it a scope that names "
                "the tenant's column, or scope = {empty} if all tenants share its records.",
                resource=resource.name,
                empty="{}",
            )
        )
    for name, relation in binding.relations.items():
        if relation.lookup.scope is None:
            raise SetupError(
                Message(
                    "Resource '{resource}' and its lookup '{lookup}' have no scope, so a tenant cannot use "
                    "them. Give the lookup a scope, or scope = {empty} if all tenants share its table.",
                    resource=resource.name,
                    lookup=name,
                    empty="{}",
                )
            )
