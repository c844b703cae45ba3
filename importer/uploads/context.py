"""One upload in the hands of a step."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, event

from importer.constraints.table_rules import TableRules
from importer.db.backends import backend_of
from importer.db.backends.base import Backend
from importer.errors import SetupError
from importer.fields.base import is_built_in
from importer.i18n.messages import Message
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.related import Related
from importer.resources.binding import Binding, require_scope
from importer.resources.context import running
from importer.services import Services
from importer.sync.retirement import Retirement, corrects_a_sync
from importer.targets.target import Target
from importer.uploads.upload import Upload

BATCH_ROWS = 5000


class EndedTransaction(SetupError):
    def __init__(self) -> None:
        super().__init__(
            Message("A handler or hook committed or rolled back the session. Leave that to the import.")
        )


class UploadContext:
    """Kept for as long as a job lasts, and with it what has been learnt about the target."""

    def __init__(self, services: Services, upload: Upload, binding: Binding | None = None) -> None:
        self.services = services
        self.settings = services.settings
        self.upload = upload
        self.binding = binding or services.binding_of(upload)
        self.resource = self.binding.resource
        self.context = services.context(upload.resource, upload.actor, upload.params, upload.id)
        self.session = self.context.session
        self.most_at_once = 0  # rows to a statement, once a larger one has run out of time
        # The fields that the transform has been seen to fill. Each batch may add to them, and so to `fed`.
        self.derived: set[str] = set()
        self._lookup_rules: dict[str, TableRules] = {}

    @property
    def connection(self) -> Connection:
        return self.session.connection()

    @property
    def backend(self) -> Backend:
        return backend_of(self.connection)

    @cached_property
    def target(self) -> Target | None:
        require_scope(self.binding, self.upload.actor)
        return Target(self.binding, self.binding.shape, self.context) if self.binding.shape else None

    @cached_property
    def related(self) -> dict[str, Related]:
        require_scope(self.binding, self.upload.actor)
        return {name: Related(relation, self.context) for name, relation in self.binding.relations.items()}

    @cached_property
    def rules(self) -> TableRules | None:
        return TableRules.of_target(self.target) if self.target else None

    def rules_of_lookup(self, name: str) -> TableRules:
        if name not in self._lookup_rules:
            relation, uses_orm = self.binding.relations[name], self.binding.uses_orm
            self._lookup_rules[name] = TableRules.of_lookup(relation, self.context, uses_orm=uses_orm)
        return self._lookup_rules[name]

    @property
    def parent(self) -> "UploadContext | None":
        """The same upload as it bears on its rows' parents, if it has any."""
        if self.binding.parent is None or self.binding.parent.lookup not in self.upload.mapping.fed:
            return None
        self._of_parent.upload = self.upload  # which is replaced at each claim
        return self._of_parent

    @cached_property
    def _of_parent(self) -> "UploadContext":
        assert self.binding.parent is not None
        twin = UploadContext(self.services, self.upload, self.binding.parent.binding)
        twin.derived = self.derived
        return twin

    @property
    def fed(self) -> list[str]:
        """The fields that this upload's rows have values for. A key's part with no column is blank."""
        fed = {*self.upload.mapping.fed, *self.binding.key_fields, *self.derived}
        return [
            name
            for name in (*self.binding.fields, *self.binding.unlisted, *self.binding.derivable)
            if name in fed
        ]

    @property
    def fields(self) -> list[str]:
        """Those of them that are the record's own."""
        return [name for name in self.fed if name not in self.binding.beside]

    @property
    def written(self) -> list[str]:
        """The fields of a record that this upload may write."""
        return list(dict.fromkeys([*self.fields, *(self.restoration.fields if self.restoration else ())]))

    @property
    def restoration(self) -> Retirement | None:
        """Give the rule for retired records that return: in a sync, and in the corrected rows of one."""
        upload, missing = self.upload, self.binding.missing
        if missing is None or upload.mode == "create":
            return None
        restores = upload.choices.sync or (upload.is_corrections and self._corrects_a_sync)
        return Retirement(self.target, missing) if restores and self.target else None

    @cached_property
    def _corrects_a_sync(self) -> bool:
        return corrects_a_sync(self.connection, self.upload)

    @property
    def retirement(self) -> Retirement | None:
        """If this upload is a sync."""
        upload, missing = self.upload, self.binding.missing
        is_sync = upload.choices.sync and upload.mode != "create" and not upload.is_corrections
        return Retirement(self.target, missing) if is_sync and self.target and missing else None

    @property
    def foreign_keys(self) -> list[ForeignKey]:
        return self.target.foreign_keys(self.fields) if self.target else []

    @property
    def parsed_by_host(self) -> list[str]:
        return [
            name
            for name in self.fed
            if self.resource.transform or not is_built_in(type(self.binding.field(name)))
        ]

    @property
    def batch_rows(self) -> int:
        return self.upload.batch_limit or BATCH_ROWS

    @property
    def chunk_size(self) -> int:
        size = self.upload.chunk_size or self.binding.chunk_size
        return min(size, self.upload.batch_limit or size)

    @property
    def max_attempts(self) -> int:
        return self.upload.max_attempts or self.resource.max_attempts

    @contextmanager
    def as_step(self) -> Iterator[None]:
        with running(self.context), self.services.around_step(self.context):
            yield

    @contextmanager
    def calling_host(self) -> Iterator[None]:
        """While the host's code runs, the transaction must stay ours: rows commit with their checkpoint."""
        connection, transaction = self.connection, self.session.get_transaction()

        def refuse(_: Any) -> None:
            connection.connection.rollback()
            raise EndedTransaction

        event.listen(connection, "commit", refuse)
        try:
            yield
        except Exception as error:
            if not connection.invalidated and self.session.get_transaction() is not transaction:
                raise EndedTransaction from error
            raise
        finally:
            event.remove(connection, "commit", refuse)
        if self.session.get_transaction() is not transaction or not self.session.is_active:
            raise EndedTransaction
