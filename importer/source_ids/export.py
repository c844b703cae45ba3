"""Give the source ids for an export. A record that has none gets one now, which it then keeps."""

from collections.abc import Iterable, Mapping, Sequence

from importer.lookups.related import RelatedRecords, as_list
from importer.resources.binding import Binding
from importer.resources.context import Actor, Context
from importer.services import Services
from importer.source_ids import queries
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.links import SourceLinks
from importer.source_ids.lookups import RecordsBySourceId
from importer.targets.records import Record, Records
from importer.uploads.queries import tenant_text


def usual_source(services: Services, bindings: Iterable[Binding], actor: Actor) -> str:
    """Choose the source whose ids an export of these resources has, if nobody has named one.

    That is the unnamed source if files have used it, and otherwise the first that they used. The resources'
    own tables decide before those that their lookups point at.
    """
    own, related = set(), set()
    for binding in bindings:
        if binding.resource.source_id and binding.shape:
            own.add(binding.shape.primary_key[0].table.fullname)
        for relation in binding.relations.values():
            if relation.is_by_source_id:
                related.add(relation.shape.primary_key[0].table.fullname)
    for tables in filter(None, (own, related)):
        if names := queries.names_in_use(services.connection, tables, tenant_text(actor)):
            return "" if "" in names else names[0]
    return ""


class ExportedSourceIds:
    """The source ids of one resource's records, and of the records that its lookups point at."""

    def __init__(
        self,
        services: Services,
        records: Records,
        related: Mapping[str, RelatedRecords],
        context: Context,
        source: str,
    ) -> None:
        self._services = services
        has_own = records.binding.resource.source_id
        self._own = (
            SourceLinks(records.scoped, context, lambda: source, services.secret_keys) if has_own else None
        )
        self._related = {name: one for name, one in related.items() if isinstance(one, RecordsBySourceId)}

    def add_missing(self, records: Sequence[Record]) -> None:
        """Give a source id to each of these records, and to each that they point at, unless it has one."""
        wanted = [(self._own, [record.identity for record in records])] if self._own else []
        for name, related in self._related.items():
            ids = {id for record in records for id in as_list(record.values.get(name))}
            wanted.append((related.links, list(related.identities_of(ids).values())))
        for links, identities in wanted:
            if len(links.source_ids_of(identities, exported_too=True)) < len(identities):
                with self._services.set_aside_host_work(), self._services.write_transaction():
                    links.add_random_ids(identities)

    def own_column(self, records: Sequence[Record]) -> dict[str, list[str]]:
        """Return the records' own source ids under the field's name, if the resource has that field."""
        if self._own is None:
            return {}
        known = self._own.source_ids_of([record.identity for record in records], exported_too=True)
        return {SOURCE_ID: [known.get(record.identity, "") for record in records]}
