"""Find, among the staged rows of a bundle's earlier parts, the rows that a lookup or a foreign key names.

In Review those rows have no records yet. At import they have, and only the rows that failed still matter.
The names of a part's rows are kept in a temporary database on this machine's disk.
"""

import sqlite3
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Column

from importer.bundles.order import may_find_rows_of, writes_table
from importer.db import rows as row_store
from importer.db.backends.stored_values import plain
from importer.db.row_types import REJECTED, StagedRow
from importer.fields.problems import OTHER_PART, Problem
from importer.i18n.messages import Message, lowered
from importer.lookups.foreign_keys import ForeignKey
from importer.lookups.related import Name, RelatedRecords, Unresolved
from importer.source_ids.declaration import SOURCE_ID
from importer.sync import queries as sync_queries
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.upload import VALID_BUCKETS

_VALID, _FAILED = "valid", "failed"  # the other states of a row are the names of its buckets

# Gives, for rows of an earlier part, the values of some of their fields: a tuple for each row.
Converter = Callable[[UploadContext, Sequence[StagedRow], Sequence[str]], list[tuple[Any, ...]]]
# Gives the texts by which rows with such values are named, or None for a row that has no name.
Namer = Callable[[list[tuple[Any, ...]]], Sequence[str | None]]


class NamedRow(NamedTuple):
    """A row of an earlier part."""

    part: int  # its position in `EarlierParts.contexts`
    number: int
    state: str
    record: str | None  # the identity of the record that it matched in Review, as JSON

    @property
    def is_valid(self) -> bool:
        return self.state == _VALID


class EarlierParts:
    """The rows of the parts that come before one part, by the names that this part's rows use for them."""

    def __init__(self, ctx: UploadContext, convert: Converter) -> None:
        self._ctx, self._convert = ctx, convert
        self._read_for = self._state_of_upload
        self._is_importing = ctx.upload.accepted_at is not None
        self.contexts = [
            UploadContext(ctx.services, part)
            for part in upload_queries.parts_of(ctx.connection, ctx.upload.bundle_id or 0)
            if part.id < ctx.upload.id and part.total and (part.failed or not self._is_importing)
        ]
        self._tables: dict[str, str | None] = {}  # of the temporary database, by the field that refers
        self._leaving_tables: dict[str, str | None] = {}

    @property
    def _state_of_upload(self) -> tuple[object, ...]:
        upload = self._ctx.upload
        return upload.earlier_revisions, upload.accepted_at, upload.pass_number

    @property
    def is_current(self) -> bool:
        """Say whether the earlier parts are still as they were read."""
        return self._read_for == self._state_of_upload

    @cached_property
    def _scratch(self) -> sqlite3.Connection:
        scratch = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, scratch.close)
        return scratch

    def _rows_named(
        self, field: str, fields_by_part: Mapping[int, Sequence[str]], namer: Namer, names: Collection[str]
    ) -> dict[str, list[NamedRow]]:
        """Return the rows that have these names, in order. The fields in `fields_by_part` name a row."""
        if field not in self._tables:
            self._tables[field] = self._index(fields_by_part, namer) if fields_by_part else None
        if (table := self._tables[field]) is None:
            return {}
        query = f"SELECT * FROM {table} WHERE name IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        found: dict[str, list[NamedRow]] = {}
        for name, *row in self._scratch.execute(query, [orjson.dumps(list(names)).decode()]):
            found.setdefault(name, []).append(NamedRow._make(row))
        return found

    def _index(self, fields_by_part: Mapping[int, Sequence[str]], namer: Namer) -> str:
        """Store the names of the parts' rows in a new table, and return its name."""
        table = f"names{len(self._tables)}"
        self._scratch.execute(f"CREATE TABLE {table} (name TEXT, part, number, state, record)")
        for part, fields in fields_by_part.items():
            for rows in self._batches(self.contexts[part]):
                names = namer(self._convert(self.contexts[part], rows, fields))
                self._scratch.executemany(
                    f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)",
                    [
                        (name, part, row.number, _state(row), row.record)
                        for name, row in zip(names, rows, strict=True)
                        if name is not None
                    ],
                )
        self._scratch.execute(f"CREATE INDEX by_{table} ON {table} (name)")
        return table

    def _batches(self, ctx: UploadContext) -> Iterator[list[StagedRow]]:
        """Yield a part's rows. At import, yield only those that failed to do as Review planned."""
        last = 0
        read = row_store.failed_after if self._is_importing else row_store.rows_after
        while rows := read(ctx.connection, ctx.upload.id, last, ctx.batch_rows):
            yield rows
            last = rows[-1].number

    def _fields_for(
        self, columns: Sequence[Column[Any]], fits: Callable[[UploadContext], bool]
    ) -> dict[int, list[str]]:
        """Return the fields that fill all of these columns, for each part that `fits` and has such fields."""
        by_part = {}
        for part, ctx in enumerate(self.contexts):
            filling = {
                (column.table.fullname, column.name): name
                for name, column in ctx.binding.columns.items()
                if name not in ctx.binding.relations
                and (name in ctx.supplied_fields or ctx.resource.transform)
            }
            fields = [filling.get((column.table.fullname, column.name)) for column in columns]
            if fits(ctx) and all(fields):
                by_part[part] = list(filter(None, fields))
        return by_part

    def rows_for_lookup(self, field: str, names: Collection[Name]) -> dict[Name, list[NamedRow]]:
        """Return the rows that each of a lookup's names means. A name that means no row is left out."""
        related = self._ctx.related[field]
        relation = related.relation

        def fits(ctx: UploadContext) -> bool:
            return may_find_rows_of(relation, ctx.binding)

        def fold_all(values: list[tuple[Any, ...]]) -> list[str | None]:
            return [None if name.count(None) == len(name) else related.fold(*name) for name in values]

        if relation.is_by_source_id:
            source = self._ctx.upload.mapping.source
            fields = {
                part: [SOURCE_ID]
                for part, ctx in enumerate(self.contexts)
                if fits(ctx) and ctx.source_links and ctx.upload.mapping.source == source
            }
        else:
            fields = self._fields_for([part.column for part in relation.parts], fits)
        if not (fields and names):
            return {}
        folded = dict(zip(names, fold_all(related.convert_names(list(names))), strict=True))
        rows = self._rows_named(field, fields, fold_all, set(filter(None, folded.values())))
        return {name: rows[text] for name, text in folded.items() if text in rows}

    def resolve(self, field: str, ids: dict[Name, Any]) -> dict[Name, Problem]:
        """Change what a lookup found for each name to what it will find once the earlier parts are imported.

        Return a problem for each name that means a row which is not imported.
        """
        related, problems = self._ctx.related[field], {}
        rows_by_name = self.rows_for_lookup(field, ids)
        if not self._is_importing:
            self._drop_leaving_records(field, ids)
        record_ids = self._record_ids(related, [row for rows in rows_by_name.values() for row in rows])
        for name, rows in rows_by_name.items():
            found = ids[name]
            unresolved = found if isinstance(found, Unresolved) else Unresolved(f"\t{name}", name)
            if not (valid := [row for row in rows if row.is_valid]):
                if found is unresolved or any(row.state != "duplicate" for row in rows):
                    problems[name] = self._problem(field, rows, unresolved.name)
                    unresolved.is_in_earlier_part = True
                continue
            stored = found.candidates if found is unresolved else (found,)
            meant = {*stored, *(record_ids.get(row, row) for row in valid)}
            if len(meant) > 1:
                ids[name] = Unresolved(unresolved.folded, unresolved.given, tuple(meant))
            elif isinstance(only := meant.pop(), NamedRow):
                unresolved.is_in_earlier_part = True
            else:
                ids[name] = only
        return problems

    def _drop_leaving_records(self, field: str, ids: dict[Name, Any]) -> None:
        """Take out of `ids` the stored records that an earlier part deletes, or gives another name."""
        related = self._ctx.related[field]
        candidates = {
            name: found.candidates if isinstance(found, Unresolved) else (found,)
            for name, found in ids.items()
        }
        stored = [str(id) for own in candidates.values() for id in own]
        if not (stored and (table := self._leaving_table(field))):
            return
        query = f"SELECT id, name FROM {table} WHERE id IN (SELECT value FROM json_each(?))"
        new_names = dict(self._scratch.execute(query, [orjson.dumps(stored).decode()]))
        names = [name for name, own in candidates.items() if any(str(id) in new_names for id in own)]
        for name, values in zip(names, related.convert_names(names) if names else (), strict=True):
            folded = related.fold(*values)
            staying = tuple(id for id in candidates[name] if new_names.get(str(id), folded) == folded)
            ids[name] = staying[0] if len(staying) == 1 else Unresolved(folded, name, staying)

    def _leaving_table(self, field: str) -> str | None:
        """Return a table with the id and the new name of each record that may leave a lookup's reach."""
        if field not in self._leaving_tables:
            table, related = f"leaving{len(self._leaving_tables)}", self._ctx.related[field]
            self._scratch.execute(f"CREATE TABLE {table} (id TEXT PRIMARY KEY, name TEXT)")
            count = 0
            for names in self._new_names(field):
                ids = self._record_ids(related, list(names))
                self._scratch.executemany(
                    f"REPLACE INTO {table} VALUES (?, ?)", [(str(id), names[row]) for row, id in ids.items()]
                )
                count += len(ids)
            self._leaving_tables[field] = table if count else None
        return self._leaving_tables[field]

    def _new_names(self, field: str) -> Iterator[dict[NamedRow, str | None]]:
        """Yield the rows that have a record, with their names, and the deleted records, with None."""
        relation, size = self._ctx.related[field].relation, self._ctx.batch_rows
        if not relation.is_by_source_id and (table := self._tables.get(field)):
            matched = self._scratch.execute(f"SELECT * FROM {table} WHERE record IS NOT NULL")
            while rows := matched.fetchmany(size):
                yield {NamedRow._make(row): name for name, *row in rows}
        for part, ctx in enumerate(self.contexts):
            last = 0
            while (
                ctx.upload.deletes
                and may_find_rows_of(relation, ctx.binding)
                and (listed := sync_queries.after(ctx.connection, ctx.upload.id, last, size, [None]))
            ):
                yield {
                    NamedRow(part, one.number, _VALID, sync_queries.identity_text(one.identity)): None
                    for one in listed
                }
                last = listed[-1].number

    def _record_ids(self, related: RelatedRecords, rows: Sequence[NamedRow]) -> dict[NamedRow, Any]:
        """Return the id that a foreign key would hold, for each valid row that has matched a record."""
        ids: dict[NamedRow, Any] = {}
        for part, ctx in enumerate(self.contexts):
            matched = [row for row in rows if row.part == part and row.record and row.is_valid]
            if not (matched and ctx.target):
                continue
            records = ctx.target.records
            identities = ctx.target.snapshots.load_identities(row.record or "" for row in matched)
            if records.identity == [column := records.shape.column(related.relation.id.name, "a lookup")]:
                ids |= {row: plain(identity[0]) for row, identity in zip(matched, identities, strict=True)}
            else:
                found = zip(matched, records.by_identity(identities, (), [column]), strict=True)
                ids |= {row: matches[0].extra[0] for row, matches in found if matches}
        return ids

    def rows_for_key(self, key: ForeignKey, values: Sequence[Mapping[str, Any]]) -> dict[int, list[NamedRow]]:
        """Return the rows that a plain foreign key refers to, by the position of the row that refers."""
        columns = list(key.referred.values())
        fields = self._fields_for(columns, lambda ctx: writes_table(ctx.binding, columns[0].table))

        def texts_of(referred: list[tuple[Any, ...]]) -> list[str | None]:
            return key.referenced_keys([dict(zip(key.referred, row, strict=True)) for row in referred])

        texts = key.referenced_keys(values) if fields else []
        rows = self._rows_named("\t".join(key.referred), fields, texts_of, set(filter(None, texts)))
        return {position: rows[text] for position, text in enumerate(texts) if text in rows}

    def check_key(self, key: ForeignKey, values: Sequence[Mapping[str, Any]]) -> dict[int, Problem | None]:
        """Give each row that refers to a row its problem, or None if that row is valid, by position."""
        verdicts: dict[int, Problem | None] = {}
        for position, rows in self.rows_for_key(key, values).items():
            if any(row.is_valid for row in rows):
                verdicts[position] = None
            elif any(row.state != "duplicate" for row in rows):
                verdicts[position] = self._problem(
                    key.referring_fields[0], rows, key.format_reference(values[position])
                )
        return verdicts

    def _problem(self, field: str, rows: Sequence[NamedRow], name: str) -> Problem:
        row = next((row for row in rows if row.state != "duplicate"), rows[0])
        upload = self.contexts[row.part].upload
        label = lowered(self._ctx.binding.field(field).label)
        return Problem(
            OTHER_PART, _why(row.state, label, upload.file_row(row.number), upload.part or ""), field, name
        )


def _state(row: StagedRow) -> str:
    if row.outcome in ("failed", REJECTED):
        return _FAILED
    return _VALID if row.bucket in VALID_BUCKETS else row.bucket


def _why(state: str, label: str, number: int, part: str) -> Message:
    """Say which row holds another back. The pages make a link from the parameters `number` and `part`."""
    row = {"label": label, "number": number, "part": part}
    if state == _FAILED:
        return Message("Its {label} is row {number} of {part}, which failed.", **row)
    if state == "invalid":
        return Message("Its {label} is row {number} of {part}, which is invalid. Mend that row.", **row)
    if state == "duplicate":
        return Message("Its {label} is row {number} of {part}, which is skipped as a duplicate.", **row)
    if state == "left_out":
        return Message("Its {label} is row {number} of {part}, which is left out.", **row)
    return Message("Its {label} is row {number} of {part}, whose record is to be removed.", **row)
