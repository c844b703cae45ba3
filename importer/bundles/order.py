"""Put a bundle's parts in the order in which they can be imported: each after those that it refers to."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from sqlalchemy import Table

from importer.bundles.declaration import Bundle
from importer.lookups.foreign_keys import declared_foreign_keys
from importer.lookups.relations import Relation
from importer.resources.binding import Binding
from importer.source_ids.declaration import SOURCE_ID


def bind_bundle(bundle: Bundle, parts: Mapping[str, Binding]) -> Binding:
    """Bind a bundle, given the binding of each part. Raise SetupError if the parts cannot go together."""
    for name, binding in parts.items():
        _check_lookups(bundle, name, binding, parts)
    params = {param.name: (param, field) for binding in parts.values() for param, field in binding.params}
    ordered = {name: parts[name] for name in _import_order(bundle, parts)}
    return Binding(bundle, None, params=list(params.values()), missing=bundle.missing, parts=ordered)


def writes_table(binding: Binding, table: Table) -> bool:
    """Say whether the binding's rows go into this table, whichever MetaData describes it."""
    return binding.shape is not None and any(own.fullname == table.fullname for own in binding.shape.tables)


def may_find_rows_of(relation: Relation, other: Binding) -> bool:
    """Say whether a lookup may find the records that another resource writes."""
    if other.shape is None or not any(writes_table(other, table) for table in relation.shape.tables):
        return False
    return relation.shape.includes(other.shape, other.columns.values())


def refers_to(binding: Binding, other: Binding) -> bool:
    """Say whether a lookup or a foreign key of one resource may point at the records of another."""
    filled = set(binding.columns.values()) - {relation.column for relation in binding.relations.values()}
    keys = declared_foreign_keys(binding.shape) if binding.shape else []
    return any(may_find_rows_of(relation, other) for relation in binding.relations.values()) or any(
        writes_table(other, key.referred_table) for key in keys if not filled.isdisjoint(key.columns)
    )


def _import_order(bundle: Bundle, parts: Mapping[str, Binding]) -> list[str]:
    """Sort the parts, keeping their declared order wherever it does not matter."""
    names = list(parts)

    def must_follow(name: str, other: str) -> bool:
        shape = parts[name].shape
        shares_table = shape and any(writes_table(parts[other], table) for table in shape.tables)
        # Two parts that fill one table may refer to each other. Then the declared order decides.
        if shares_table and names.index(other) > names.index(name) and refers_to(parts[other], parts[name]):
            return False
        return name != other and refers_to(parts[name], parts[other])

    sorter = TopologicalSorter(
        {name: [other for other in names if must_follow(name, other)] for name in names}
    )
    try:
        sorter.prepare()
    except CycleError as error:
        raise bundle.setup_error(
            f"its parts refer to each other in a circle: {' → '.join(reversed(error.args[1]))}. "
            "Take one of those references out of its resource's fields, and import it afterwards on its own."
        ) from None
    ready: list[str] = []
    order: list[str] = []
    while ready := sorted([*ready, *sorter.get_ready()], key=names.index):
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order


def _check_lookups(bundle: Bundle, name: str, binding: Binding, parts: Mapping[str, Binding]) -> None:
    for lookup, relation in binding.relations.items():
        for other, theirs in parts.items():
            if other == name or not may_find_rows_of(relation, theirs):
                continue
            if relation.lookup.fields:
                raise bundle.setup_error(
                    f"the lookup '{lookup}' of {name} has fields, and {other} imports the same records. "
                    "Remove the lookup's fields, or that part."
                )
            if relation.lookup.by == SOURCE_ID and theirs.resource.source_id and not relation.is_by_source_id:
                raise bundle.setup_error(
                    f"the lookup '{lookup}' of {name} is by source_id, which is both a column of "
                    f"{relation.shape.table.name} and the source id of {other}. Make that column its key."
                )
