"""Tell the preview of a bundle's undo which references will be gone by the time that a part is undone.

Undo takes the last part back first. A record that it deletes or restores there no longer holds on to the
records of earlier parts. A record that it keeps still does.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Column

from importer.targets.scoped import Identity, comparable
from importer.undo.records import UndoEntry
from importer.undo.references import IncomingReference
from importer.uploads.context import UploadContext


@dataclass
class _UndoneTable:
    """What undo will do to the rows of one table. All identities are `comparable`."""

    identity: Sequence[Column[Any]]
    deleted: set[Identity] = field(default_factory=set)
    restored: set[tuple[Identity, str]] = field(default_factory=set)  # each with the name of a column
    kept: set[Identity] = field(default_factory=set)
    is_complete: bool = True  # if not, the preview has examined only the first records


class LaterParts:
    """The predicted undo of the parts that have been previewed so far, by table."""

    def __init__(self) -> None:
        self._tables: dict[str, _UndoneTable] = {}

    @property
    def identity_columns(self) -> dict[str, Sequence[Column[Any]]]:
        """Return the columns by which `removes` needs a referring record identified, by table."""
        return {name: table.identity for name, table in self._tables.items()}

    @property
    def is_complete(self) -> bool:
        return all(table.is_complete for table in self._tables.values())

    def add(
        self, ctx: UploadContext, entries: Sequence[UndoEntry], kept: Collection[int], *, is_complete: bool
    ) -> None:
        """Add the examined records of one target. `kept` holds the numbers of those that undo would keep."""
        assert ctx.target is not None
        records, restored_columns = ctx.target.records, dict(ctx.binding.columns)
        identities = {table: list(table.primary_key) for table in records.shape.tables}
        identities[records.identity[0].table] = records.identity
        for name, links in records.links.items():  # a link table's rows are known by the record that has them
            identities[links.near.table], restored_columns[name] = [links.near], links.far
        for own, identity in identities.items():
            table = self._tables.setdefault(own.name, _UndoneTable(identity))
            table.is_complete &= is_complete
            names = {name for name, column in restored_columns.items() if column.table is own}
            for entry in entries:
                record = comparable(entry.identity)
                if entry.number in kept:
                    table.kept.add(record)
                elif entry.is_new:
                    table.deleted.add(record)
                else:
                    table.restored.update(
                        (record, restored_columns[name].name) for name in names.intersection(entry.before)
                    )

    def removes(self, incoming: IncomingReference) -> bool:
        """Say whether a reference will be gone. One from a record that was not examined is assumed to be."""
        if (table := self._tables.get(incoming.reference.table)) is None:
            return False
        record = incoming.from_record
        return (
            record in table.deleted
            or any((record, name) in table.restored for name in incoming.reference.columns)
            or not (table.is_complete or record in table.kept)
        )
