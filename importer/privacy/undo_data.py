"""Seal the sensitive values in an upload's undo logs, and in a sync's list of missing records."""

from collections.abc import Sequence

import orjson
from sqlalchemy import Connection

from importer.db.backends import backend_of
from importer.db.tables import missing
from importer.privacy.checksums import Sealer
from importer.privacy.host_messages import masked_reason
from importer.privacy.masks import MASK
from importer.privacy.sensitive import sensitive_fields
from importer.sync import queries as sync_queries
from importer.sync.queries import MissingRecord
from importer.undo import log as undo_logs
from importer.undo.log import UndoLog
from importer.uploads.context import UploadContext

MISSING_BATCH = 2000


def seal_log(ctx: UploadContext, undo_log_id: int) -> None:
    """Replace the sensitive values that a batch wrote by checksums. An update's old values stay, for undo."""
    undo_log = undo_logs.read(ctx.connection, undo_log_id)
    _seal(ctx, undo_log)
    if ctx.parent and undo_log.parents:
        _seal(ctx.parent, undo_log.parents)
    undo_logs.rewrite(ctx.connection, undo_log_id, undo_log)


def _seal(ctx: UploadContext, undo_log: UndoLog) -> None:
    undo_log.links = []  # they have been made, or never will be
    if ctx.target is None:  # a handler's import cannot be undone
        undo_log.related = []
        return
    sealer, fields = Sealer(ctx), sensitive_fields(ctx.binding)
    seal = sealer.for_layout(undo_log.fields, undo_log.others)
    undo_log.created = [(number, seal(number, snapshot)) for number, snapshot in undo_log.created]
    undo_log.updated = [
        (number, seal(number, snapshot), before) for number, snapshot, before in undo_log.updated
    ]
    undo_log.related = [
        (name, id, sealer.text(text, "name") if name in fields else text)
        for name, id, text in undo_log.related
    ]
    for name in undo_log.unlinked.keys() & ctx.binding.relations.keys() & set(fields):
        undo_log.unlinked[name] = [(id, sealer.text(text, "name")) for id, text in undo_log.unlinked[name]]


def seal_missing(ctx: UploadContext, after: int, *, only_texts: bool) -> int | None:
    """Seal the next batch of a sync's list, and return its last number, or None if there is none.

    With `only_texts`, leave what the import would still read.
    """
    listed = sync_queries.after(ctx.connection, ctx.upload.id, after, MISSING_BATCH)
    if not (listed and ctx.target):
        return None
    sealer, fields, sealed = Sealer(ctx), set(sensitive_fields(ctx.binding)), []
    for record in listed:
        hidden = fields & record.shown.keys()
        reason = masked_reason(record.reason, (record.shown[name] for name in hidden))
        record = record._replace(shown=record.shown | dict.fromkeys(hidden, MASK), reason=reason)
        if not only_texts:
            record = record._replace(identity=sealer.identity(record.identity), digest=0)
        if record.written and not only_texts:
            snapshot = sealer.for_layout(record.written.fields)(record.number, record.written.snapshot)
            record = record._replace(written=record.written._replace(snapshot=snapshot))
        sealed.append(record)
    rewrite_missing(ctx.connection, ctx.upload.id, sealed)
    return listed[-1].number


def rewrite_missing(connection: Connection, upload_id: int, records: Sequence[MissingRecord]) -> None:
    """Store all that these entries of a sync's list say about their records. They are in ascending order."""
    if not records:
        return
    sync_queries.save_outcomes(connection, upload_id, records)
    tuples = [
        (
            record.number,
            sync_queries.identity_text(record.identity),
            orjson.dumps(record.shown).decode(),
            record.digest,
        )
        for record in records
    ]
    span = (missing.c.upload_id == upload_id) & missing.c.number.between(tuples[0][0], tuples[-1][0])
    changed = [missing.c.identity, missing.c.shown, missing.c.digest]
    backend_of(connection).update_new_rows(missing, [missing.c.number], changed, tuples, span)
