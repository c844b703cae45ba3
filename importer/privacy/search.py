"""Find the rows and records of an upload that hold a value, for `privacy.erase`."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import orjson
from sqlalchemy import Connection, select

from importer.db import blocks
from importer.db.row_types import StagedRow, current_cells
from importer.db.tables import missing, near_duplicates
from importer.errors import Rejected, SetupError
from importer.formats import Options, Unreadable, open_table
from importer.formats.cells import Cell
from importer.mapping.opening import stored_file
from importer.mapping.transforms import filled_down_value
from importer.privacy import staged_rows, undo_data
from importer.privacy.checksums import Checksums, canonical, checksum_in
from importer.privacy.masks import Secrets
from importer.privacy.sensitive import sensitive_fields
from importer.services import Services
from importer.sync import queries as sync_queries
from importer.text import tidy
from importer.undo import log as undo_logs
from importer.undo.log import UndoLog
from importer.uploads import files
from importer.uploads.context import UploadContext
from importer.uploads.upload import Upload


def _comparable(text: str) -> str:
    return tidy(text).casefold()


class Wanted:
    """The value to erase. Case and outer spaces do not count."""

    def __init__(self, value: str) -> None:
        self.value = tidy(value)
        self._comparable = _comparable(value)
        self._as_json = orjson.dumps(self._comparable).decode()[1:-1]
        self.hide = Secrets([value]).hide

    def equals(self, text: str) -> bool:
        return _comparable(text) == self._comparable

    def is_among(self, stored: Any) -> bool:
        """Say whether the value is one of the texts in some JSON, not counting an object's keys."""
        if isinstance(stored, dict):
            return any(map(self.is_among, stored.values()))
        if isinstance(stored, list | tuple):
            return any(map(self.is_among, stored))
        return isinstance(stored, str) and self.equals(stored)

    def is_quoted_in(self, text: str | None) -> bool:
        return bool(text and self.hide(text) != text)

    def may_be_in(self, json_text: str) -> bool:
        """Rule out most JSON that does not hold the value, far quicker than parsing it."""
        if not json_text.isascii():
            json_text = unicodedata.normalize("NFC", json_text)
        return self._as_json in json_text.casefold() or "\\u" in json_text


@dataclass
class Found:
    """Where one upload holds the value."""

    rows: set[int] = field(default_factory=set)  # staged rows that have it as a cell, an edit or an old value
    records: set[int] = field(default_factory=set)  # the places in a sync's list of the records that have it
    lookalikes: set[int] = field(default_factory=set)  # rows that look like a record known by the value
    in_file: bool = False  # the upload holds the file, and the file has the value or a row that does
    elsewhere: bool = False  # another row's problem or an undo log's list of names has it

    def __bool__(self) -> bool:
        return bool(self.rows or self.records or self.lookalikes or self.in_file or self.elsewhere)


def search_upload(services: Services, upload: Upload, wanted: Wanted) -> Found:
    """Search an upload's rows, its undo data and its list of missing records."""
    connection, found = services.connection, Found()
    _search_rows(connection, upload, wanted, found)
    sealed = _SealedValues(services, upload, wanted)
    for summary in undo_logs.list_summaries(connection, upload.id):
        if sealed.fields or wanted.may_be_in(undo_logs.read_as_text(connection, summary.id)):
            _search_log(undo_logs.read(connection, summary.id), wanted, sealed, found)
    _search_missing(connection, upload, wanted, sealed, found)
    own = near_duplicates.c
    query = select(own.number, own.record).where(own.upload_id == upload.id, own.record.is_not(None))
    with connection.execute(query.execution_options(yield_per=5000)) as result:
        found.lookalikes = {number for number, record in result if wanted.is_among(orjson.loads(record))}
    # An unpivoted row of the file is several staged rows.
    per_row = upload.mapping.numbers_per_row
    found.rows = {
        upload.file_row(number) * per_row + part for number in found.rows for part in range(per_row)
    }
    return found


def _search_rows(connection: Connection, upload: Upload, wanted: Wanted, found: Found) -> None:
    def search(batch: list[staged_rows.StoredRow]) -> None:
        for row, problems in batch:
            if _row_holds(row, wanted):
                found.rows.add(row.number)
            texts = (
                row.error,
                row.kept_because,
                row.dependencies,
                *(problem.message for problem in problems),
            )
            found.elsewhere = found.elsewhere or any(map(wanted.is_quoted_in, texts))

    for block in blocks.scan(connection, upload.id, *blocks.PARTS):
        if wanted.may_be_in(staged_rows.text_of_block(block)):
            search(staged_rows.rows_of_block(connection, block))
            # A block keeps what a loose row once held, which may since have changed.
            loose = block.cells_at(block.positions(blocks.LOOSE))
            found.elsewhere = found.elsewhere or any(wanted.is_among(orjson.loads(cells)) for cells in loose)
    after = 0
    while batch := staged_rows.loose_rows_after(connection, upload.id, after):
        search(batch)
        after = batch[-1].row.number


def _row_holds(row: StagedRow, wanted: Wanted) -> bool:
    others = [
        text for text in (row.edits, row.changes, row.fixes, row.record) if text and wanted.may_be_in(text)
    ]
    return any(wanted.is_among(orjson.loads(text)) for text in others) or (
        wanted.may_be_in(row.cells) and _cells_hold(current_cells(row.cells, None), wanted)
    )


def _cells_hold(cells: list[Cell], wanted: Wanted) -> bool:
    """Search cells. A typed cell is its kind and then its texts, such as a link's address."""
    return wanted.is_among(
        [cell if isinstance(cell, str) else cell[1:] for cell in map(filled_down_value, cells)]
    )


class _SealedValues:
    """Recognises the value in the undo data of sensitive fields, whose cells are no longer kept.

    A new value is there as a checksum, which shows only an exact match. So the usual spellings are tried. An
    old value is there as the database stored it, which may be encrypted.
    """

    def __init__(self, services: Services, upload: Upload, wanted: Wanted) -> None:
        self.fields: list[str] = []
        self._wanted = wanted
        self._texts = {wanted.value, wanted.value.upper(), wanted.value.lower(), wanted.value.title()}
        if upload.resource not in services.resources or not upload.accepted_at or upload.is_bundle:
            return
        with suppress(SetupError, Rejected):  # a resource that no longer works has its plain values searched
            ctx = UploadContext(services, upload)
            if names := sensitive_fields(ctx.binding):
                with ctx.as_step():
                    targets = [own.target for own in (ctx.parent, ctx) if own and own.target]
                    self._codecs = {
                        name: codec for target in targets for name, codec in target.snapshots.codecs.items()
                    }
                self._checksums, self.fields = Checksums(services), names
                converted = (ctx.binding.fields[name].convert([wanted.value])[0][0] for name in names)
                self._texts.update(canonical(value) for value in converted if value is not None)

    def are_in(self, snapshot: Any, before: dict[str, Any]) -> bool:
        if not self.fields:
            return False
        for checksum in filter(None, map(checksum_in, snapshot)):
            if self._checksums.has_key_of(checksum) and any(
                self._checksums.matches(checksum, text) for text in self._texts
            ):
                return True
        names = before.keys() & self._codecs.keys() & set(self.fields)
        old = [canonical(self._codecs[name].load(before[name])) for name in names if before[name] is not None]
        return not self._texts.isdisjoint(old) or self._wanted.is_among(old)


def _search_log(undo_log: UndoLog, wanted: Wanted, sealed: _SealedValues, found: Found) -> None:
    created = ((number, snapshot, dict[str, Any]()) for number, snapshot in undo_log.created)
    for number, snapshot, before in chain(created, undo_log.updated):
        if wanted.is_among([snapshot, before]) or sealed.are_in(snapshot, before):
            found.rows.add(number)
    names = [[entry[2] for entry in chain(undo_log.related, undo_log.links)], undo_log.unlinked]
    found.elsewhere = found.elsewhere or wanted.is_among(names)
    if undo_log.parents:
        _search_log(undo_log.parents, wanted, sealed, found)


def _search_missing(
    connection: Connection, upload: Upload, wanted: Wanted, sealed: _SealedValues, found: Found
) -> None:
    """Search a sync's list. A row that removed a record belongs with that record, whichever has the value."""
    own, after = missing.c, 0
    query = select(own.number, own.removed_by, own.copy).filter_by(upload_id=upload.id)
    while listed := sync_queries.after(connection, upload.id, after, undo_data.MISSING_BATCH):
        more = connection.execute(
            query.where(own.number.between(after + 1, listed[-1].number)).order_by(own.number)
        )
        for record, (_, row, copy) in zip(listed, more.all(), strict=True):
            snapshot, before = (
                (record.written.snapshot, record.written.before) if record.written else ((), {})
            )
            stored = [record.identity, record.shown, snapshot, before, copy and orjson.loads(copy)]
            if row in found.rows or wanted.is_among(stored) or sealed.are_in(snapshot, before):
                found.records.add(record.number)
                found.rows.update(filter(None, [row]))
        after = listed[-1].number


def is_in_file(services: Services, upload: Upload, wanted: Wanted) -> bool:
    """Search the parts of a stored file that are not among the staged rows, such as its other sheets."""
    layout = upload.layout
    is_staged = layout is not None and upload.last_row is not None
    if layout and is_staged and len(layout.sheets) < 2 and layout.header_row <= 1:
        return wanted.is_among(layout.headers)
    sheets: list[str | None] = [*(layout.sheets if layout else ())] or [None]
    for sheet in sheets:  # which may grow
        options = replace(upload.reading.layout_options, sheet=sheet, header_row=None, hidden_rows="keep")
        try:
            rows = _rows_of_file(services, upload, options, sheets)
            if any(_cells_hold(cells, wanted) for cells in rows):
                return True
        except Unreadable as error:
            sheets += [name for name in error.sheets if name not in sheets]
            if not (layout and layout.format != "text") and _is_in_bytes(services, upload, wanted):
                return True
    return False


def _rows_of_file(
    services: Services, upload: Upload, options: Options, sheets: list[str | None]
) -> Iterator[list[Cell]]:
    """Yield the rows of one sheet, and add the file's other sheets to `sheets`."""
    with open_table(stored_file(services, upload), options, services.settings.limits, lambda _: 0) as table:
        sheets += [name for name in table.layout.sheets if name not in (*sheets, table.layout.sheet)]
        yield from (cells for _, cells in chain(table.top, table.rows))


def _is_in_bytes(services: Services, upload: Upload, wanted: Wanted) -> bool:
    """Search a file that has no readable cells, for the value anywhere in its text."""
    needle, tail = wanted.value.casefold(), b""
    with suppress(Unreadable):  # the rest of it has not arrived
        for position in range(-(-upload.file_size // files.PART_BYTES)):
            content = tail + files.read_part(services.connection, upload.id, position)
            tail = content[-4 * len(needle) :]
            texts = (content.decode(encoding, "replace") for encoding in ("utf-8", "cp1252", "utf-16-le"))
            if any(needle in text.casefold() for text in texts):
                return True
    return False
