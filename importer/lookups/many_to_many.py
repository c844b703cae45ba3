"""Read and write the links of a many-to-many lookup."""

from collections.abc import Mapping, Sequence
from typing import Any

from importer.db.backends.lists import Condition
from importer.lookups.relations import Relation
from importer.resources.context import Context
from importer.resources.scope import Scope
from importer.resources.table_shape import TableShape
from importer.targets.errors import NOT_STORED, RowRefused
from importer.targets.scoped import Scoped


class Links:
    """The links to records within a lookup's scope. Other links are neither read nor changed."""

    def __init__(self, relation: Relation, context: Context) -> None:
        assert relation.through is not None
        self.near, self.far = relation.through.near, relation.through.far
        related = Scoped.declared(relation.shape, relation.scope, context)
        in_scope: list[Condition] = (
            [self.far.in_(related.select(relation.id).correlate(None))] if related.scope.conditions else []
        )
        self._scoped = Scoped(TableShape.of_table(self.near.table), Scope({}, in_scope), context.session)

    def linked_ids(self, owners: Sequence[Any]) -> dict[Any, list[Any]]:
        """Return the ids that each record is linked to. The caller must have found the records in scope."""
        linked: dict[Any, list[Any]] = {}
        query = self._scoped.select(self.near, self.far)
        for near, far in self._scoped.read_among(query, [self.near], list(zip(owners))):
            linked.setdefault(near, []).append(far)
        return linked

    def set(self, wanted: Mapping[Any, Sequence[Any]]) -> None:
        """Make each record hold exactly the given ids, leaving alone the links that stay."""
        stored = [(owner, id) for owner, ids in self.linked_ids(list(wanted)).items() for id in ids]
        pairs = dict.fromkeys((owner, id) for owner, ids in wanted.items() for id in ids)
        if dropped := [pair for pair in stored if pair not in pairs]:
            self._scoped.delete([self.near, self.far], dropped)
        present = frozenset(stored)
        if added := [
            {self.near.key: owner, self.far.key: id} for owner, id in pairs if (owner, id) not in present
        ]:
            columns = [self.near, self.far]
            if len(self._scoped.backend.insert(self.near.table.insert(), added, [], columns)) < len(added):
                raise RowRefused(NOT_STORED)
