"""Define `UploadContext`: one upload, together with everything that is needed to read or write its rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, event

from importer.constraints.table_rules import TableRules
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.errors import SetupError
from importer.fields.base import is_built_in
from importer.i18n.messages import Message
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.related import RelatedRecords
from importer.resources.binding import Binding, require_scope
from importer.resources.context import current_import_as
from importer.services import Services
from importer.source_ids.declaration import SOURCE_ID
from importer.source_ids.links import SourceLinks
from importer.source_ids.lookups import related_records
from importer.sync.retirement import Retirement, corrects_a_sync
from importer.targets.target import Target
from importer.uploads import queries as upload_queries
from importer.uploads.upload import Upload

if TYPE_CHECKING:
    from importer.bundles.earlier_parts import EarlierParts

BATCH_ROWS = 5000
_HANDLER_CHUNK_SIZE, _MODEL_CHUNK_SIZE = 100, 4000


class EndedTransaction(SetupError):
    """The host's code ended the transaction that belongs to the import."""

    def __init__(self) -> None:
        super().__init__(
            Message("A handler or hook committed or rolled back the session. Leave that to the import.")
        )


class UploadContext:
    """One upload, bound to its resource and its target table. The code calls it `ctx`.

    A job or a request builds one and keeps it, and so keeps what it has learnt about the target. The host's
    functions never see this object: they get its `host_context`.
    """

    def __init__(self, services: Services, upload: Upload, binding: Binding | None = None) -> None:
        self.services = services
        self.settings = services.settings
        self.upload = upload  # a snapshot, which a worker replaces at each claim
        self.binding = binding or services.binding_for_upload(upload)
        self.resource = self.binding.resource
        # The public `Context` for the host's functions: the actor, the parameters and the session.
        self.host_context = services.host_context(upload.resource, upload.actor, upload.params, upload.id)
        self.session = self.host_context.session
        self.statement_row_limit = (
            0  # the most rows in a statement, after a larger one timed out; 0 is no limit
        )
        # The fields that the transform has filled so far. Each batch may add to them, and so to
        # `supplied_fields`.
        self.derived_fields: set[str] = set()
        # The stored fingerprint that this job has found to be its own, which spares it asking for each chunk.
        self.matched_fingerprint: dict[str, Any] | None = None
        self.earlier_parts: EarlierParts | None = None  # kept by `pipeline.transform.earlier_parts_of`
        self._lookup_rules: dict[str, TableRules] = {}

    @property
    def connection(self) -> Connection:
        return self.session.connection()

    @property
    def backend(self) -> Backend:
        return backend_of(self.connection)

    @cached_property
    def target(self) -> Target | None:
        """Return the table that the rows are written to, or None if a handler takes them."""
        require_scope(self.binding, self.upload.actor)
        return Target(self.binding, self.binding.shape, self.host_context) if self.binding.shape else None

    @cached_property
    def related(self) -> dict[str, RelatedRecords]:
        """Return the reader of each lookup's related table, by the lookup's name."""
        require_scope(self.binding, self.upload.actor)
        return {
            name: related_records(relation, self.host_context, self.services.secret_keys, self._source_name)
            for name, relation in self.binding.relations.items()
        }

    def _source_name(self) -> str | None:
        return self.upload.mapping.source

    @property
    def source_links(self) -> SourceLinks | None:
        """Return the links of the target's source ids, or None if this upload's rows have no source ids."""
        has_column = SOURCE_ID in self.upload.mapping.filled_fields
        return self._source_links if self.resource.source_id and has_column else None

    @cached_property
    def _source_links(self) -> SourceLinks:
        assert self.target is not None
        return SourceLinks(
            self.target.records.scoped, self.host_context, self._source_name, self.services.secret_keys
        )

    @cached_property
    def rules(self) -> TableRules | None:
        """Return the target table's constraints, which Review checks before anything is written."""
        return TableRules.of_target(self.target) if self.target else None

    def rules_of_lookup(self, name: str) -> TableRules:
        """Return the constraints of a lookup's related table."""
        if name not in self._lookup_rules:
            relation, uses_orm = self.binding.relations[name], self.binding.uses_orm
            self._lookup_rules[name] = TableRules.of_lookup(relation, self.host_context, uses_orm=uses_orm)
        return self._lookup_rules[name]

    @property
    def parent(self) -> "UploadContext | None":
        """Return this upload's context for its rows' parent records, or None if the rows name no parents.

        For example, if the rows are order lines, the result is bound to the orders table.
        """
        if self.binding.parent is None or self.binding.parent.lookup not in self.upload.mapping.filled_fields:
            return None
        self._parent_ctx.upload = self.upload  # `upload` is replaced at each claim
        return self._parent_ctx

    @cached_property
    def _parent_ctx(self) -> "UploadContext":
        assert self.binding.parent is not None
        parent_ctx = UploadContext(self.services, self.upload, self.binding.parent.binding)
        parent_ctx.derived_fields = self.derived_fields
        return parent_ctx

    @property
    def supplied_fields(self) -> list[str]:
        """List the fields that this upload's rows have values for.

        Every key field is included, and is blank if the file has no column for it.
        """
        supplied = {*self.upload.mapping.filled_fields, *self.binding.key_fields, *self.derived_fields}
        return [
            name
            for name in (*self.binding.fields, *self.binding.sync_only_fields, *self.binding.derivable)
            if name in supplied
        ]

    @property
    def record_fields(self) -> list[str]:
        """List the supplied fields that are stored in the row's own record."""
        return [name for name in self.supplied_fields if name not in self.binding.not_stored]

    @property
    def written_fields(self) -> list[str]:
        """List the fields that may be written: `record_fields`, and any that restore a retired record."""
        return list(
            dict.fromkeys([*self.record_fields, *(self.restoration.fields if self.restoration else ())])
        )

    @property
    def restoration(self) -> Retirement | None:
        """Return the rule for restoring retired records that reappear.

        It applies in a sync, in its corrected rows, and in a file whose rows can flag their records.
        """
        upload, missing = self.upload, self.binding.missing
        if missing is None or missing.delete or upload.mode == "create":
            return None
        restores = (
            upload.choices.sync
            or upload.mapping.remove_when
            or (upload.is_corrections and self._corrects_a_sync)
        )
        return Retirement(self.target, missing) if restores and self.target else None

    @cached_property
    def _corrects_a_sync(self) -> bool:
        return corrects_a_sync(self.connection, self.upload)

    @property
    def retirement(self) -> Retirement | None:
        """Return the rule for retiring or deleting records, or None if this upload removes none."""
        upload, missing = self.upload, self.binding.missing
        removes = self.is_sync or (upload.mapping.remove_when and upload.mode != "create")
        return Retirement(self.target, missing) if removes and self.target and missing else None

    @property
    def is_sync(self) -> bool:
        """Say whether the file is a complete list, so that the records which it lacks are missing."""
        upload = self.upload
        return upload.choices.sync and upload.mode != "create" and not upload.is_corrections

    @property
    def foreign_keys(self) -> list[ForeignKey]:
        """List the target's foreign keys that this upload's fields fill."""
        return self.target.foreign_keys(self.record_fields) if self.target else []

    @property
    def parsed_by_host(self) -> list[str]:
        """List the supplied fields whose values come from the host's transform or its own field class."""
        return [
            name
            for name in self.supplied_fields
            if self.resource.transform or not is_built_in(type(self.binding.field(name)))
        ]

    @property
    def is_in_atomic_bundle(self) -> bool:
        """Say whether the upload is a part of a bundle that is imported in one transaction."""
        bundle = upload_queries.find(self.connection, self.upload.bundle_id or 0)
        return bundle is not None and self.services.resources[bundle.resource].atomic

    @property
    def batch_rows(self) -> int:
        """Return how many rows are staged at a time."""
        return self.upload.batch_limit or BATCH_ROWS

    @property
    def chunk_size(self) -> int:
        """Return how many rows are imported in one transaction."""
        size = self.upload.chunk_size or self.resource.chunk_size or self._default_chunk_size
        return min(size, self.upload.batch_limit or size)

    @property
    def _default_chunk_size(self) -> int:
        if self.binding.shape is None:
            return _HANDLER_CHUNK_SIZE
        return _MODEL_CHUNK_SIZE if self.binding.uses_orm else self.services.backend.chunk_size

    @property
    def max_attempts(self) -> int:
        return self.upload.max_attempts or self.resource.max_attempts

    @contextmanager
    def as_step(self) -> Iterator[None]:
        """Run the block as a step: set `current_import`, and enter the host's `around_step`."""
        with current_import_as(self.host_context), self.services.around_step(self.host_context):
            yield

    @contextmanager
    def calling_host(self) -> Iterator[None]:
        """Guard a call to the host's code, and raise EndedTransaction if it commits or rolls back.

        The transaction must stay open, because rows have to commit together with their checkpoint.
        """
        connection, transaction = self.connection, self.session.get_transaction()

        def refuse_commit(_: Any) -> None:
            connection.connection.rollback()
            raise EndedTransaction

        event.listen(connection, "commit", refuse_commit)
        try:
            yield
        except Exception as error:
            if not connection.invalidated and self.session.get_transaction() is not transaction:
                raise EndedTransaction from error
            raise
        finally:
            event.remove(connection, "commit", refuse_commit)
        if self.session.get_transaction() is not transaction or not self.session.is_active:
            raise EndedTransaction
