"""The mistakes in a declaration that show only once all its fields are bound."""

from importer.errors import SetupError
from importer.schema.binding import Binding
from importer.schema.scope import parts_of
from importer.schema.shapes import Shape
from importer.schema.similarity import fold

_FILL_IT = "fields, or give it a value in defaults (None if the model fills it itself)"


def check_names(binding: Binding) -> None:
    owners: dict[str, str] = {}
    for each in binding.fields.values():
        for name in (each.name, each.label, *each.aliases):
            if (other := owners.setdefault(fold(name), each.name)) != each.name:
                raise SetupError(
                    f"fields '{other}' and '{each.name}' both answer to '{name}'. Change a label or alias."
                )


def check_columns(binding: Binding, shape: Shape, cure: str = _FILL_IT) -> None:
    resource = binding.resource
    if shape.table.metadata.info.get("bind_key"):
        raise SetupError(
            "its table is on another bind. Rows and progress must commit in the default database."
        )
    if resource.bulk and shape.source is not shape.table:
        raise SetupError("its model spans several tables, which bulk cannot write. Turn bulk off.")
    parts, stamped = parts_of(resource.scope), binding.stamped
    for name, column in binding.columns.items():
        if column in stamped:
            raise SetupError(f"'{name}' is filled by the scope or a parameter. Remove it from fields.")
    documents = {each.column for each in binding.custom.values()}
    for name, column in binding.columns.items():
        if column in documents:
            raise SetupError(f"'{name}' is a field, and other fields go into it. Remove it from fields.")
    defaulted = [shape.column(name, "defaults") for name in resource.defaults]
    unfilled = shape.unfilled([*binding.columns.values(), *documents, *stamped, *defaulted])
    # What a scope function stamps, or a transform fills, is known only once it runs.
    if unfilled and resource.modes != ["update"] and not (resource.transform or any(map(callable, parts))):
        raise SetupError(
            f"{shape.table.name} requires {', '.join(unfilled)}, which no field fills. Add it to {cure}."
        )
