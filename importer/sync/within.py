"""Limit a sync to the records whose values in the fields of `missing.within` occur in the file."""

from collections.abc import Iterator, Sequence

from importer.db import rows as row_store
from importer.db.row_types import current_lines, pick
from importer.mapping.field_cells import Lines
from importer.mapping.row_rules import matches_in
from importer.sync.partial_rows import file_fields, read_fields, unreadable
from importer.targets.keys import RecordKeys
from importer.targets.records import Record
from importer.uploads.context import UploadContext


class Within:
    """Turns the `within` values of rows and of records into texts that are equal when the values are."""

    def __init__(self, ctx: UploadContext, names: Sequence[str]) -> None:
        assert ctx.target is not None
        self._ctx, self.names = ctx, names
        records, binding = ctx.target.records, ctx.binding
        self._keys = RecordKeys(
            records.scoped,
            [binding.fields[name] for name in names],
            [binding.columns[name] for name in names],
            records.indexes,
        )

    @property
    def unfilled(self) -> list[str]:
        """List the fields that the file has no values for, without which no record can be found missing."""
        ctx = self._ctx
        if ctx.resource.transform:
            return []
        return [name for name in self.names if name not in ctx.upload.mapping.filled_fields]

    def of_records(self, records: Sequence[Record]) -> list[str | None]:
        return self._keys.stored_texts([record.values[name] for name in self.names] for record in records)

    def in_file(self) -> Iterator[list[str]]:
        """Yield the file's texts, in batches. A row that a person left out does not widen the sync."""
        ctx, last = self._ctx, 0
        while stored := row_store.rows_after(ctx.connection, ctx.upload.id, last, ctx.batch_rows):
            last, stored = stored[-1].number, [row for row in stored if not row.left_out]
            lines = current_lines([row.cells for row in stored], [row.edits for row in stored])
            if not (positions := self._chosen(lines)):
                continue
            numbers = [stored[position].number for position in positions]
            rows, values = read_fields(ctx, self.names, numbers, pick(lines, positions))
            keys = [
                tuple([row_values.get(name) for name in self.names])
                for row, row_values in zip(rows, values, strict=True)
                if not unreadable(ctx, row, self.names)
            ]
            yield list({text for text in self._keys.texts(keys) if text is not None})

    def _chosen(self, lines: Lines) -> list[int]:
        """Return the positions of the rows that count.

        A row that `only` leaves out does count, so that an order whose lines are all cancelled loses them.
        But a filter on these very fields chooses the part of the table, as `--only Supplier=Acme` does.
        """
        mapping = self._ctx.upload.mapping
        fields = file_fields(self._ctx, self.names)
        own_columns = {column for name in fields for column in mapping.sources.get(name, ())}
        answers = [
            matches_in(mapping, int(column), values, lines)
            for column, values in mapping.only.items()
            if int(column) in own_columns
        ]
        return [position for position in range(len(lines)) if all(row[position] for row in answers)]
