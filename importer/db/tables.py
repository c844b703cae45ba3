"""The importer_* tables. They have their own MetaData, so a host's migrations never see them.

Rows, problems and chunks have no foreign key to their upload: its check would lock the upload's
row in every chunk, and slow staging. `retention` deletes them.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    false,
    text,
)

from importer.db.column_types import Document, Moment, OwnText


def _counter(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _document(name: str) -> Column[Any]:
    return Column(name, Document)


def _wording(name: str = "wording") -> Column[str]:
    """The id and parameters of a sentence in the same row. A host's own sentence has none."""
    return Column(name, OwnText)


_Id = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

uploads = Table(
    "importer_uploads",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("resource", String(100), nullable=False),
    Column("status", String(20), nullable=False),
    _counter("revision"),
    Column("message", OwnText, nullable=False, server_default=""),
    Column("channel", String(20), nullable=False),
    Column("owner_id", OwnText, nullable=False),
    Column("owner_name", OwnText, nullable=False),
    Column("tenant", OwnText),
    _document("actor"),
    Column("filename", OwnText, nullable=False),
    Column("file_size", BigInteger, nullable=False),
    Column("file_hash", String(64), nullable=False),
    Column("comment", OwnText, nullable=False),
    Column("mode", String(10), nullable=False),
    Column("parent_id", Integer),
    _document("params"),
    _document("param_texts"),
    _document("reading"),
    _document("layout"),
    _document("mapping"),
    _document("questions"),
    _document("notices"),
    _document("choices"),
    _document("tally"),
    Column("last_row", Integer),
    Column("batch_limit", Integer),
    Column("auto_accept", String(20)),
    Column("chunk_size", Integer),
    Column("concurrency", Integer),
    Column("max_attempts", Integer),
    _counter("pass_number"),
    *map(_counter, ("created", "updated", "unchanged", "skipped", "failed", "deleted", "restored", "kept")),
    *map(_counter, ("done", "goal", "done_at_start")),
    Column("failed_step", String(20)),
    Column("created_at", Moment, nullable=False),
    Column("moved_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("accepted_at", Moment),
    Column("purged_at", Moment),
    _document("declaration"),  # the fingerprint of the one that judged it
    _wording(),
    _document("param_labels"),
    _document("fixes"),
    *map(_counter, ("retired", "spared")),  # of the records that a sync found missing
    Column("feed", String(100)),
    Column("feed_path", OwnText),  # the file's path within the feed's source
    Column("feed_modified", Double),  # its modification time there, in seconds since 1970
    Column("returned", OwnText),  # why an approver sent it back, until it is put forward again
    *(_counter(f"parents_{name}") for name in ("created", "updated", "deleted", "restored", "kept")),
    Column("deleted_by", OwnText),  # the name of the person who deleted its file and rows
    Index("importer_uploads_status", "status"),
    Index("importer_uploads_owner", "tenant", "owner_id"),
    Index("importer_uploads_file", "file_hash"),
    sqlite_autoincrement=True,
)

history = Table(
    "importer_history",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("upload_id", Integer, nullable=False),
    Column("at", Moment, nullable=False),
    Column("actor_name", OwnText),
    Column("action", String(30), nullable=False),
    Column("status", String(20)),
    Column("detail", OwnText, nullable=False),
    _wording(),
    # Set where a person changed what the upload would import: who, and the revision that this began.
    Column("actor_id", OwnText),
    Column("revision", Integer),
    Index("importer_history_upload", "upload_id"),
)

# How far into an upload's history each person has been shown. Accept first lists any later change.
reviewers = Table(
    "importer_reviewers",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("actor_hash", String(64), primary_key=True),  # SHA-256 of the actor's id
    Column("history_id", BigInteger, nullable=False),
)

file_parts = Table(
    "importer_file_parts",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Queries repeat these words, or SQLite would not use the partial indexes. They are partial on PostgreSQL
# too, by the migration: saying so here would import that dialect at every start.
UNUSUAL_BUCKET = "bucket <> 'create'"
OWN_OUTCOME = "outcome IS NOT NULL"
IN_ROW_GROUP = "group_start IS NOT NULL"

rows = Table(
    "importer_rows",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    # Where Review lists the row: create, update, unchanged, invalid, duplicate or left_out.
    Column("bucket", String(10), nullable=False),
    # What the row would do if it were alone: create, update, unchanged, exists or invalid.
    Column("plan", String(10), nullable=False),
    Column("key", OwnText().with_variant(OwnText(collation="C"), "postgresql")),
    _flag("matched"),
    Column("repeats", Integer),
    _flag("left_out"),
    _flag("blocked"),  # another row, which it names or shares a parent with, holds it back
    Column("effects", OwnText),
    # Set only where the outcome does not follow from the bucket and the chunk.
    Column("outcome", String(10)),
    Column("attempts", Integer),
    Column("error", OwnText),
    Column("kept_because", OwnText),
    Column("dependencies", OwnText),
    Column("changes", OwnText),
    Column("edits", OwnText),
    Column("cells", OwnText, nullable=False),
    Column("parsed", Integer),  # a digest of the values that the host's own parsers gave in Review
    Column("fixes", OwnText),  # what each fix to a group did to the row, so that it can be taken back
    _wording("error_wording"),
    _wording("kept_wording"),
    Column("record", OwnText),  # the identity of the one that it matched in Review, as JSON
    # Where rows are lines: a digest of the parent's name, and the number of that parent's first row.
    Column("parent", String(64)),
    Column("group_start", Integer),
    Column("claims", OwnText),  # digests of the unique values that the row takes and frees
    Index("importer_rows_leader", *("upload_id", "group_start", "number"), sqlite_where=text(IN_ROW_GROUP)),
    Index(
        "importer_rows_bucket",
        *("upload_id", "bucket", "number"),
        sqlite_where=text(UNUSUAL_BUCKET),
    ),
    Index(
        "importer_rows_outcome",
        *("upload_id", "outcome", "number"),
        sqlite_where=text(OWN_OUTCOME),
    ),
    sqlite_with_rowid=False,
)

problems = Table(
    "importer_problems",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    *(Column(name, OwnText, nullable=False) for name in ("code", "field", "value", "message", "suggestion")),
    _flag("warning"),
    _flag("left_out"),  # the row's, repeated so that grouping needs no join
    _wording(),
    sqlite_with_rowid=False,
)

missing = Table(
    "importer_missing",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("identity", OwnText, nullable=False),
    Column("digest", Integer, nullable=False),
    Column("shown", OwnText, nullable=False),
    Column("outcome", String(10)),
    Column("reason", OwnText),
    _wording(),
    Column("written", OwnText),
    Column("parent", String(64)),  # where records are lines: their parent, as `rows.parent` names it
    Index("importer_missing_parent", "upload_id", "parent"),
    sqlite_with_rowid=False,
)

chunks = Table(
    "importer_chunks",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("upload_id", Integer, nullable=False),
    Column("kind", String(10), nullable=False),
    _counter("pass_number"),
    _counter("first_row"),
    _counter("last_row"),
    Column("state", String(10), nullable=False, server_default="waiting"),
    Column("token", String(32)),
    Column("worker", OwnText),
    # Seconds since 1970 by the database's clock, which every machine shares.
    Column("lease_until", Double),
    Column("not_before", Double, nullable=False, server_default="0"),
    *map(_counter, ("attempts", "lost", "errors")),
    Column("seconds", Double),
    _document("task"),
    CheckConstraint("(state = 'running') = (token IS NOT NULL)", name="importer_chunks_token"),
    Index("importer_chunks_next", "upload_id", "state", "kind", "first_row"),
    Index("importer_chunks_state", "state"),
    sqlite_autoincrement=True,
)

undo_logs = Table(
    "importer_ledgers",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("upload_id", Integer, nullable=False),
    Column("first_row", Integer, nullable=False),
    Column("last_row", Integer, nullable=False),
    *map(_counter, ("created", "updated")),
    Column("content", LargeBinary, nullable=False),
    Index("importer_ledgers_upload", "upload_id"),
    sqlite_autoincrement=True,
)

profiles = Table(
    "importer_mappings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("resource", String(100), nullable=False),
    Column("tenant", OwnText),
    _document("memory"),
    Column("name", OwnText),
    Column("changed_at", Moment),
    Index("importer_mappings_resource", "resource", "tenant"),
    sqlite_autoincrement=True,
)

bookkeeping = Table(
    "importer_bookkeeping_columns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("table_name", OwnText, nullable=False),
    Column("column_name", OwnText, nullable=False),
)

# A row for each table that is imported into, to be locked where no advisory lock will do.
turns = Table("importer_turns", metadata, Column("id", Integer, primary_key=True, autoincrement=False))

feeds = Table(
    "importer_feeds",
    metadata,
    Column("name", String(100), primary_key=True),
    Column("timetable", OwnText),  # that `due_at` was worked out from
    # Seconds since 1970 by the database's clock.
    Column("due_at", Double),
    Column("again_at", Double),  # for a run outside the schedule
    Column("token", String(32)),
    Column("lease_until", Double),
    Column("run_at", Moment),
    Column("file_at", Moment),
    Column("told_at", Moment),
    Column("error_kind", String(20)),
    _counter("queued"),  # new files that the last run saw and did not take
    Column("message", OwnText),
    _wording(),
)

# What a feed last took under each name. It outlives the uploads, so that deleting one brings no file back.
feed_files = Table(
    "importer_feed_files",
    metadata,
    Column("feed", String(100), primary_key=True),
    Column("name_hash", String(64), primary_key=True),
    Column("file_hash", String(64), nullable=False),
    Column("stamp", OwnText),
)

deliveries = Table(
    "importer_deliveries",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("upload_id", Integer),  # none for word of a feed
    Column("kind", String(10), nullable=False),
    Column("event", String(40), nullable=False),
    Column("message_id", String(40), nullable=False),
    Column("recipient", OwnText),
    Column("subject", OwnText),
    Column("body", OwnText, nullable=False),
    Column("state", String(10), nullable=False),
    _counter("attempts"),
    Column("not_before", Double, nullable=False),
    Column("error", OwnText),
    Column("created_at", Moment, nullable=False),
    Index("importer_deliveries_due", "state", "not_before"),
    Index("importer_deliveries_upload", "upload_id"),
    sqlite_autoincrement=True,
)
