"""Refuse a write that leaves the scope, or whose key the host rewrote to that of another record.

Both checks read the records after the write, so they see the effects of defaults, events and triggers.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy import func
from sqlalchemy.exc import DBAPIError

from importer.db.backends.stored_values import plain
from importer.i18n.messages import Message
from importer.resources.quoting import quoting
from importer.targets.errors import RowRefused
from importer.targets.keys import Key
from importer.targets.records import Records
from importer.targets.scoped import Identity, Reader

OUTSIDE_SCOPE = Message("This row would be outside the records that you may import.")


_ID_CHANGED = Message(
    "The database changes this record's primary key as it stores it, which the application cannot follow."
)
_KEY_TAKEN = Message("The application changes this row's key to one that another record has.")


def counts_records(records: Records) -> bool:
    """Say whether `written_in_scope` has to count the scope's records, having no way to find new ones."""
    return bool(records.scope.filters) and not records.identity


def written_in_scope(records: Records, write: Callable[[], list[Identity]]) -> list[Identity]:
    """Call `write` and return its identities. Raise RowRefused if a record ends up outside the scope.

    This works like PostgreSQL's WITH CHECK. The caller must be in a savepoint.
    """
    scoped = records.scoped
    if counts_records(records):
        scoped.backend.lock_table(records.shape.table, exclusive=True)
        before, identities = records.count(), write()
        is_inside = records.count() - before >= len(identities)
    else:
        identities, is_inside = write(), True
        if records.scope.conditions and records.identity:
            distinct = list(dict.fromkeys(identities))
            counts = scoped.read_among(scoped.select(func.count()), records.identity_probes, distinct)
            is_inside = sum(count for (count,) in counts) >= len(distinct)
    if not is_inside:
        raise RowRefused(OUTSIDE_SCOPE)
    return identities


class RewrittenKeys:
    """Catches keys that the host rewrites on insert, in an event, a constructor or a trigger.

    Review cannot foresee a rewrite, so it plans to create a record even if the rewritten key already has one.
    An instance serves one job. Where the host has no way to rewrite a key, the checks cost nothing.
    """

    def __init__(self, records: Records) -> None:
        self._records = records
        self._has_collided = False
        self._refused: list[tuple[DBAPIError, Key]] = []

    @cached_property
    def _has_triggers(self) -> bool:
        return any(map(self._records.backend.may_rewrite_rows, self._records.shape.tables))

    @cached_property
    def _can_be_rewritten(self) -> bool:
        records, dialect = self._records, self._records.backend.dialect
        return bool(records.key_columns) and (
            records.binding.uses_orm
            or self._has_triggers
            or any(
                column.type.dialect_impl(dialect).bind_expression(sa.bindparam(None)) is not None
                for column in records.key_columns
            )
        )

    def note_refusal(self, error: DBAPIError, key: Key) -> None:
        """Remember a row that the database refused, to be examined once the savepoint is rolled back."""
        if self._records.binding.missing:
            self._refused.append((error, key))

    def collided_with_record(self) -> bool:
        """Say whether a row that matched no record was refused because its key turned into a stored one."""
        records, refused, self._refused = self._records, self._refused, []
        if keys := [
            key for error, key in refused if self._can_be_rewritten and self._is_key_violation(error)
        ]:
            # Where a record has the key just as it was given, somebody took it and nothing was rewritten.
            self._has_collided |= not records.by_key(keys).keys() >= set(records.keys.texts(keys))
        return self._has_collided

    def _is_key_violation(self, error: DBAPIError) -> bool:
        """Say whether the error may come from a unique index on the key."""
        records = self._records
        refusal = records.backend.refusal(error)
        named = [
            index.columns for index in records.indexes if index.name and index.name == refusal.constraint
        ]
        columns = set(refusal.columns).union(*named)
        return refusal.kind == "unique" and (
            not columns or any(column.name in columns for column in records.key_columns)
        )

    def refuse_changed_ids(self, identities: Sequence[Identity]) -> None:
        """Raise RowRefused if a trigger changed a primary key behind the ORM, since undo would miss it."""
        records = self._records.without_filters
        if records.binding.uses_orm and self._has_triggers and not all(records.by_identity(identities, ())):
            raise RowRefused(_ID_CHANGED)

    def refuse_duplicate_keys(
        self, identities: Sequence[Identity], key_values: Sequence[Sequence[object]]
    ) -> None:
        """Raise RowRefused if a new record was stored under another record's key.

        `key_values` holds the values that were sent, as one list for each column of the key.
        """
        if not self._can_be_rewritten:
            return
        records, names = self._records, self._records.binding.key
        sent, scoped = list(zip(*key_values, strict=True)), records.scoped
        reader = Reader(scoped.backend, records.key_columns, by_column=True)
        rows = scoped.read_among(scoped.select(*reader.selected), records.identity_probes, identities)
        if reader.values(rows) == sent:  # the usual case, which needs no records
            return
        created = records.by_identity(identities, names)
        stored = {
            position: tuple([plain(matches[0].values[name]) for name in names])
            for position, matches in enumerate(created)
            if matches
        }
        expected = records.keys.texts(sent)
        texts = zip(stored, records.keys.stored_texts(stored.values()), strict=True)
        rewritten = {
            text: stored[position]
            for position, text in texts
            if text is not None and text != expected[position]
        }
        for text, holders in records.by_key(list(rewritten.values())).items():
            if text in rewritten and len(holders) > 1:
                self._has_collided = True
                raise RowRefused(self._describe(rewritten[text]))

    def _describe(self, key: Key) -> str:
        binding = self._records.binding
        if not binding.resource.show_records:
            return _KEY_TAKEN
        parts = [part for name, part in zip(binding.key, key, strict=True) if name not in binding.relations]
        message = Message(
            "The application changes this row's key to '{key}', which another record has. "
            "Write the key that way to match that record.",
            key=", ".join(str(part) for part in parts if part is not None)[:80],
        )
        return quoting(message, otherwise=_KEY_TAKEN)
