"""Find related records by their source ids, for a lookup with `by="source_id"`."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from importer.db.backends.stored_values import plain
from importer.db.tables import LONGEST_SOURCE_ID
from importer.lookups.foreign_keys import naming_columns
from importer.lookups.related import Name, RelatedRecords, Unresolved, as_list
from importer.lookups.relations import Relation
from importer.privacy.keys import SecretKeys
from importer.resources.context import Context
from importer.source_ids.links import SourceLinks
from importer.source_ids.spellings import plain_spelling
from importer.targets.scoped import Identity, Reader
from importer.targets.soft_deletes import hidden_among
from importer.text import tidy


def related_records(
    relation: Relation,
    context: Context,
    secret_keys: SecretKeys,
    source_name: Callable[[], str | None] = lambda: None,
) -> RelatedRecords:
    """Return the reader of a lookup's related table."""
    if relation.is_by_source_id:
        return RecordsBySourceId(relation, context, source_name, secret_keys)
    return RelatedRecords(relation, context)


class RecordsBySourceId(RelatedRecords):
    """The records of one lookup's table, which a file names by source id. Case counts."""

    def __init__(
        self,
        relation: Relation,
        context: Context,
        source_name: Callable[[], str | None],
        secret_keys: SecretKeys,
    ) -> None:
        super().__init__(relation, context)
        self.links = SourceLinks(self._scoped, context, source_name, secret_keys)

    def fold(self, *values: Any) -> str:
        return self.fold_name(str(values[0]))

    def fold_name(self, text: str) -> str:
        return plain_spelling(tidy(text))

    def find(self, names: Collection[Name]) -> dict[Name, Any]:
        source_ids = {name: tidy(str(name)) for name in names}
        linked = self.links.find({text for text in source_ids.values() if len(text) <= LONGEST_SOURCE_ID})
        ids = self._ids_of(set(linked.identities.values()))
        found = {text: ids[identity] for text, identity in linked.identities.items() if identity in ids}
        return {
            name: found[text] if text in found else Unresolved(plain_spelling(text), text)
            for name, text in source_ids.items()
        }

    def _ids_of(self, identities: Collection[Identity]) -> dict[Identity, Any]:
        """Return what a foreign key holds for each of these records, if the lookup may name the record."""
        scoped, primary_key = self._scoped, self.relation.shape.primary_key
        visible = set(identities) - hidden_among(scoped, primary_key, list(identities))
        if primary_key == [self.relation.id] and not scoped.scope.filters:
            return {identity: plain(identity[0]) for identity in visible}
        return {
            row[:-1]: plain(row[-1])
            for row in self._read_where([*primary_key, self.relation.id], primary_key, visible)
        }

    def _read_where(
        self, columns: Sequence[Any], among: Sequence[Any], tuples: Collection[Identity]
    ) -> list[tuple[Any, ...]]:
        reader = Reader(self._scoped.backend, columns)
        return reader.values(
            self._scoped.read_among(self._scoped.select(*reader.selected), among, list(tuples))
        )

    def identities_of(self, ids: Collection[Any]) -> dict[Any, Identity]:
        """Return the primary key of the record in scope that each id refers to."""
        id_column = self.relation.id
        stored = self._read_where([id_column, *self.relation.shape.primary_key], [id_column], list(zip(ids)))
        return {plain(row[0]): row[1:] for row in stored}

    def parts_of(self, ids: Collection[Any]) -> dict[Any, tuple[str, ...]]:
        identities = self.identities_of(ids)
        source_ids = self.links.source_ids_of(set(identities.values()), exported_too=True)
        return {id: (source_ids[identity],) for id, identity in identities.items() if identity in source_ids}

    def names_of(self, ids: Collection[Any]) -> dict[Any, str]:
        """Name each record as a person knows it, or else by its source id."""
        id_column = self.relation.id
        if not (columns := naming_columns(self.relation.shape.primary_key[0].table, [])):
            return super().names_of(ids)
        stored = self._read_where([id_column, *columns], [id_column], list(zip(ids)))
        return {plain(id): " ".join(str(plain(part)) for part in parts if part) for id, *parts in stored}

    def cells(self, values: Sequence[Any]) -> list[str]:
        """Write ids, or lists of ids, as a file would have them."""
        lists = list(map(as_list, values))
        source_ids = self.parts_of({id for ids in lists for id in ids})
        return [
            self.relation.lookup.format([source_ids[id][0] for id in ids if id in source_ids])
            for ids in lists
        ]

    def ids_among(self, ids: Collection[Any]) -> Collection[Any]:
        return self.identities_of(ids)

    def folded_names(self, ids: Collection[Any]) -> dict[Any, str]:
        return {id: plain_spelling(source_id) for id, (source_id,) in self.parts_of(ids).items()}

    def find_with_zeros(self, names: Collection[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
        return {}

    def nearest_parts(self, name: str) -> tuple[str, ...]:
        """Suggest nothing: an id that is nearly the same belongs to an unrelated record."""
        return ()

    def find_newest(self, names: Collection[Name]) -> dict[Name, Any]:
        return self.find(names)
