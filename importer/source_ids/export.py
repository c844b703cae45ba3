"""Give the source ids for an export. A record that has none gets one now, which it then keeps."""

from collections.abc import Mapping, Sequence

from importer.lookups.related import RelatedRecords, as_list
from importer.resources.context import Context
from importer.services import Services
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.links import SourceLinks
from importer.source_ids.lookups import RecordsBySourceId
from importer.targets.records import Record, Records


class ExportedSourceIds:
    """The source ids of one resource's records, and of the records that its lookups point at."""

    def __init__(
        self, services: Services, records: Records, related: Mapping[str, RelatedRecords], context: Context
    ) -> None:
        self._services = services
        has_own = records.binding.resource.source_id
        self._own = (
            SourceLinks(records.scoped, context, lambda: None, services.secret_keys) if has_own else None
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
