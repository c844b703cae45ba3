"""Delete the records that Review listed, in a way that undo can reverse.

Nothing else may go or change with a record, so one that anything refers to stays. Each record is copied
first. After the delete, the copy is put back on trial and the trial is rolled back: a record that the
database would not take back exactly is not deleted.
"""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import MANYTOONE

from importer.i18n.messages import Message
from importer.pipeline.savepoints import is_row_error
from importer.sync import queries as sync_queries
from importer.targets.errors import NOT_DELETED, RowRefused, host_code
from importer.targets.records import Record, record_id
from importer.targets.scoped import Identity, Reader, comparable
from importer.undo.deleted_records import DeletedRecords
from importer.undo.references import Referrers, table_labels
from importer.uploads.context import UploadContext

_NOT_RESTORABLE = Message(
    "The database would not take it back exactly as it is, so undo could not restore it."
)


class Deleter:
    """Finds which of a target's records may be deleted, and deletes them."""

    def __init__(self, ctx: UploadContext) -> None:
        assert ctx.target is not None
        self._ctx, self._target, records = ctx, ctx.target, ctx.target.records
        self._referrers = Referrers(records.without_filters.scoped, records.identity, records.identity_probes)
        self._deleted = DeletedRecords(ctx)

    def in_use(self, identities: Sequence[Identity]) -> dict[Identity, str]:
        """Find the records that must stay because another refers to them, and give each its reason."""
        if not identities:
            return {}
        if reason := self._referrers.why_delete_is_unsafe:
            return dict.fromkeys(identities, reason)
        tables = dict(self._referred_by_relationships(identities)) | {
            incoming.record: incoming.reference.table
            for incoming in self._referrers.incoming_references(identities)
            if incoming.referrer != incoming.record
        }
        labels = table_labels(self._ctx.services.resources.values())
        reasons = {
            table: Message(
                "A record in {table} refers to it, so it is not deleted.",
                table=labels.get(table) or table.replace("_", " "),
            )
            for table in set(tables.values())
        }
        return {id: reasons[tables[comparable(id)]] for id in identities if comparable(id) in tables}

    def _referred_by_relationships(self, identities: Sequence[Identity]) -> Iterator[tuple[Identity, str]]:
        """Yield the records that a model's relationship refers to with no foreign key, each with the table.

        The ORM would clear or delete what refers to them, and no foreign key shows that.
        """
        records = self._target.records.without_filters
        mapper, reader = records.shape.mapper, Reader(records.backend, records.identity)
        for relationship in mapper.relationships if mapper else ():
            pairs = relationship.synchronize_pairs
            if relationship.direction is MANYTOONE or all(far.references(near) for near, far in pairs):
                continue
            attribute = relationship.class_attribute
            has_any = attribute.any() if relationship.uselist else attribute.has()
            query = records.scoped.select(*reader.selected).where(has_any)
            for id in reader.values(records.scoped.read_among(query, records.identity_probes, identities)):
                yield comparable(id), pairs[0][1].table.name

    def delete(self, records: Mapping[int, Record]) -> None:
        """Delete locked and checked records, given by their place in the list, and store their copies.

        Call it in a savepoint, because it may refuse a batch that is partly written.
        """
        ctx, ids = self._ctx, [record.identity for record in records.values()]
        copies = self._deleted.take_copies(list(records.values()))
        with self._referrers.refusing_cascades(len(ids)):
            if ctx.resource.delete:
                with host_code():
                    ctx.resource.delete(list(map(record_id, ids)), ctx.host_context)
                    ctx.session.flush()
            else:
                self._target.writer.delete(ids)
        # The host's function, or a trigger, may only have marked a record as deleted.
        for copy, left in zip(copies, self._deleted.read_tables(ids), strict=True):
            if left == copy.tables:
                raise RowRefused(NOT_DELETED)
        copies = self._deleted.with_remains(ids, copies)
        # The session would send its SAVEPOINT only when next asked for its connection, which is too late.
        with ctx.connection.begin_nested() as trial:
            try:
                is_whole = self._deleted.write_back(ids, copies)
            except (DBAPIError, RowRefused) as error:
                if not is_row_error(error):
                    raise
                is_whole = False
            trial.rollback()
        if not is_whole:
            raise RowRefused(_NOT_RESTORABLE)
        dumped = {number: copy.dump() for number, copy in zip(records, copies, strict=True)}
        sync_queries.save_copies(ctx.connection, ctx.upload.id, dumped)
