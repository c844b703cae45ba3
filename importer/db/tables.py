"""Define the importer_* tables. They have their own MetaData, so a host's migrations never see them.

Blocks, rows, problems and chunks have no foreign key to their upload, because checking it would lock the
upload's row in every chunk, and slow staging. `db.retention` deletes them.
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
    """Return a column for the id and parameters of a `Message` whose text is in the same row.

    They let the message be translated later. A host's own sentence has none.
    """
    return Column(name, OwnText)


_Id = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

# One row for each upload: its file, its options, its status and its counters.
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
    _document("declaration"),  # the resource's fingerprint when the rows were validated
    _wording(),
    _document("param_labels"),
    _document("fixes"),
    *map(_counter, ("retired", "spared")),  # of the records that a sync found missing
    Column("feed", String(100)),
    Column("feed_path", OwnText),  # the file's path within the feed's source
    Column("feed_modified", Double),  # its modification time there, in seconds since 1970
    Column("returned", OwnText),  # why an approver sent it back, until it is submitted again
    *(_counter(f"parents_{name}") for name in ("created", "updated", "deleted", "restored", "kept")),
    Column("deleted_by", OwnText),  # the name of the person who deleted its file and rows
    _counter("removed"),  # the rows whose record was retired or deleted by a `remove_when` rule
    Column("filled_fields", OwnText),  # the mapping's fields as a JSON list, which decides who may see it
    _flag("is_bundle"),  # its rows are in the uploads of its parts, and its figures are their sums
    # Set in a part of a bundle: the bundle's own upload, the part's name, and the sum of the revisions that
    # the parts which it refers to had when it was last validated.
    Column("bundle_id", Integer),
    Column("part", OwnText),
    Column("earlier_revisions", Integer),
    Index("importer_uploads_bundle", "bundle_id"),
    Index("importer_uploads_status", "status"),
    Index("importer_uploads_owner", "tenant", "owner_id"),
    Index("importer_uploads_file", "file_hash"),
    sqlite_autoincrement=True,
)

# What happened to each upload, and who did it.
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
    # Set if a person changed what the upload would import: who it was, and the revision that resulted.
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

# The uploaded file, in parts, because the web process and the workers share no disk.
file_parts = Table(
    "importer_file_parts",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    _flag("is_compressed"),
)

# The staged rows of each file, a batch to a block. `db.blocks` explains the columns.
blocks = Table(
    "importer_blocks",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("last_row", Integer, primary_key=True),
    Column("first_row", Integer, nullable=False),
    *(Column(name, OwnText, nullable=False) for name in ("runs", "summary", "plans")),
    # The smallest come first, because SQLite reads through a row's earlier columns to reach a later one.
    *(Column(name, LargeBinary) for name in ("problems", "digests", "messages", "results", "review_results")),
    Column("cells", LargeBinary, nullable=False),
)

# The conditions of the partial indexes. A query must repeat one exactly, or SQLite will not use that index.
# The migration makes them partial on PostgreSQL too. Declaring that here would import its dialect at start.
UNUSUAL_BUCKET = "bucket <> 'create'"
OWN_OUTCOME = "outcome IS NOT NULL"
IN_ROW_GROUP = "group_start IS NOT NULL"

# The loose rows: staged rows that have been taken out of their block. `db.rows` has their queries.
rows = Table(
    "importer_rows",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),  # the row's number in the file
    Column("bucket", String(10), nullable=False),  # where Review lists the row; see `rows.Bucket`
    Column("plan", String(10), nullable=False),  # what the row would do if it were alone; see `rows.Plan`
    # The row's key as one text, equal exactly when two rows mean the same record.
    Column("key", OwnText().with_variant(OwnText(collation="C"), "postgresql")),
    _flag("matched"),  # a stored record has this key
    Column("repeats", Integer),  # for a duplicate, the number of the row that wins its key
    _flag("left_out"),
    _flag("blocked"),  # another row, which it names or shares a parent with, holds it back
    Column("effects", OwnText),  # the names of the fields that it changes; see `db.tallies`
    # Set only where the outcome does not follow from the bucket and the chunk.
    Column("outcome", String(10)),
    Column("attempts", Integer),
    Column("error", OwnText),
    Column("kept_because", OwnText),  # why undo left its record alone
    Column("dependencies", OwnText),  # a `rows.ParentPlan` or `rows.References`
    Column("changes", OwnText),  # JSON: {field: [old value, old text, new text]}
    Column("edits", OwnText),  # JSON: {column index: the text that the admin typed}
    Column("cells", OwnText, nullable=False),  # JSON: the cells as they were read
    Column("parsed", Integer),  # a digest of the values that the host's own parsers gave in Review
    Column("fixes", OwnText),  # what each fix to a group did to the row, so that it can be taken back
    _wording("error_wording"),
    _wording("kept_wording"),
    Column("record", OwnText),  # the identity of the record that it matched in Review, as JSON
    # If the resource has a parent: its name as `parent_key` gives it, and the number of its first row.
    Column("parent", String(64)),
    Column("group_start", Integer),
    Column("claims", OwnText),  # digests of the unique values that the row takes and frees
    Column("checksum", BigInteger),  # of its record's values in Review, if the row changes nothing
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

# The errors and warnings of loose rows. `position` orders the problems of one row.
problems = Table(
    "importer_problems",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    *(Column(name, OwnText, nullable=False) for name in ("code", "field", "value", "message", "suggestion")),
    _flag("warning"),
    _flag("left_out"),  # copied from the row, so that grouping needs no join
    _wording(),
    sqlite_with_rowid=False,
)

# The new rows that look like a stored record or an earlier row. `similar.queries` explains the columns.
near_duplicates = Table(
    "importer_near_duplicates",
    metadata,
    Column("upload_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("record", OwnText),
    Column("earlier_row", Integer),
    Column("pair", String(32), nullable=False),
    Column("choice", String(10)),
    _flag("remember"),
    sqlite_with_rowid=False,
)

# The records that a sync found missing from the file, and what the import did with each.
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
    Column("parent", String(64)),  # the record's parent, if any, named as in `rows.parent`
    Column("removed_by", Integer),  # the row that flags the record; NULL if the file lacks it
    Column("copy", OwnText),  # of a deleted record, for undo; see `undo.deleted_records`
    Index("importer_missing_parent", "upload_id", "parent"),
    sqlite_with_rowid=False,
)

# The units of work that workers claim. See `worker.chunks`.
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

# What each batch of the import wrote, as compressed JSON, so that it can be undone.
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

# Which records each undo log holds, so that a record's history reads few logs. See `record_history.index`.
record_index = Table(
    "importer_record_index",
    metadata,
    Column("undo_log_id", BigInteger, primary_key=True, autoincrement=False),
    Column("upload_id", Integer, nullable=False),
    Column("written_at", Moment, nullable=False),
    Column("lowest_id", BigInteger),  # these two are NULL unless every id is an integer
    Column("highest_id", BigInteger),
    Column("hashes", LargeBinary),  # NULL if the log has every id from the lowest to the highest
    Index("importer_record_index_upload", "upload_id"),
)

# How far the sensitive values of each ended upload have been removed. See `privacy.scrub`.
scrubs = Table(
    "importer_scrubs",
    metadata,
    Column("upload_id", Integer, primary_key=True, autoincrement=False),
    Column("fields", OwnText, nullable=False),  # the sensitive fields' names, or "" if there are none
    _flag("is_final"),  # nothing is kept for the error report or for Retry
    Column("step", String(20)),  # NULL once the pass is complete
    Column("position", BigInteger, nullable=False),  # the last row, block or log that the step has done
)

# Saved ways to read and map a kind of file.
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

# Each table's source ids are kept apart by tenant and by name. See `source_ids.queries`.
sources = Table(
    "importer_sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", String(64), nullable=False),  # of the next three columns
    Column("table_name", OwnText, nullable=False),
    Column("tenant", OwnText),
    Column("name", OwnText, nullable=False),
    _document("watched"),  # the columns that a link has checksums of
    Index("importer_sources_digest", "digest", unique=True),
    sqlite_autoincrement=True,
)

LONGEST_SOURCE_ID = 200
_ExactText = OwnText().with_variant(OwnText(collation="C"), "postgresql")

# The links from source ids to the host's records. They outlive the uploads that made them.
source_ids = Table(
    "importer_source_ids",
    metadata,
    Column("source", Integer, primary_key=True, autoincrement=False),
    Column("source_id", _ExactText, primary_key=True),
    Column("record", _ExactText, nullable=False),
    Column("checksums", String(48), nullable=False),
    Column("upload_id", Integer),
    Column("number", Integer),
    Index("importer_source_ids_record", "record"),
    sqlite_with_rowid=False,
)

# The host's columns, such as `updated_at`, that our own writes were seen to change.
bookkeeping = Table(
    "importer_bookkeeping_columns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("table_name", OwnText, nullable=False),
    Column("column_name", OwnText, nullable=False),
)

# A row for each table that is imported into, to be locked where no advisory lock will do.
table_locks = Table("importer_turns", metadata, Column("id", Integer, primary_key=True, autoincrement=False))

# The schedule, the lease and the latest result of each feed.
feeds = Table(
    "importer_feeds",
    metadata,
    Column("name", String(100), primary_key=True),
    Column("timetable", OwnText),  # the schedule that `due_at` was worked out from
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

# The file that a feed last took under each name. These rows outlive the uploads, so that deleting an upload
# does not make the feed take its file again.
feed_files = Table(
    "importer_feed_files",
    metadata,
    Column("feed", String(100), primary_key=True),
    Column("name_hash", String(64), primary_key=True),
    Column("file_hash", String(64), nullable=False),
    Column("stamp", OwnText),
)

# The outbox: mails and webhooks that wait to be sent, or have been.
deliveries = Table(
    "importer_deliveries",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("upload_id", Integer),  # NULL for a notification about a feed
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
