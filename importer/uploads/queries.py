"""Find, search, count and change uploads."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, exists, func, or_, select, true

from importer.db import documents, tagged_json
from importer.db.backends import backend_of
from importer.db.column_types import load_message, new_id
from importer.db.conditions import unindexed
from importer.db.tables import history, uploads
from importer.mapping.options import ColumnMapping, UploadOptions
from importer.resources.context import Actor
from importer.text import without_accents
from importer.uploads.upload import DAMAGED, OUTCOMES, ReviewChoices, Tally, Upload

LARGEST_ID = 2**31 - 1
# The value of a JSON column that is NULL or unreadable. For `layout` and `declaration` it is None.
_BLANKS: dict[str, Callable[[], Any]] = {
    "reading": UploadOptions,
    "mapping": ColumnMapping,
    "choices": ReviewChoices,
    "tally": Tally,
    **dict.fromkeys(("questions", "fixes", "notices"), list),
    **dict.fromkeys(("params", "param_texts", "param_labels"), dict),
}
# How to load the JSON columns that are not versioned documents.
_UNVERSIONED: dict[str, Callable[[Any], Any]] = {
    "params": lambda stored: {**tagged_json.load(stored)},
    "param_texts": lambda stored: {**stored},
    "param_labels": lambda stored: {**stored},
    "notices": list,
}

Condition = ColumnElement[bool]

IS_NO_PART = uploads.c.bundle_id.is_(None)
_ADDED_UP = (
    *OUTCOMES,
    *("removed", "retired", "spared", "deleted", "restored", "kept"),
    *(f"parents_{name}" for name in ("created", "updated", "deleted", "restored", "kept")),
)
_MOST_FACET_VALUES = 50
# A worker runs these several times for each chunk, and building a statement takes longer than running it.
_READ_ONE = uploads.select().where(uploads.c.id == bindparam("wanted"))
_LOCK_ONE = _READ_ONE.with_for_update(key_share=True)
_READ_PARTS = uploads.select().where(uploads.c.bundle_id == bindparam("wanted")).order_by(uploads.c.id)
_HAS_REACHED_GOAL = _READ_ONE.with_only_columns(uploads.c.done == uploads.c.goal)


def _from_row(row: dict[str, Any]) -> Upload:
    """Build an upload from its row.

    This never raises, or one damaged upload would break every list of uploads.
    """
    del row["filled_fields"]  # a copy of part of the mapping, for `visibility` to filter by
    row["message"] = load_message(row["message"], row.pop("wording"))
    for name in (*_UNVERSIONED, *documents.UPLOAD_COLUMNS):
        stored, row[name] = row[name], None
        try:
            if name in _UNVERSIONED:
                row[name] = _UNVERSIONED[name](stored) if stored else None
            elif stored or name == "actor":
                row[name] = documents.load(documents.UPLOAD_COLUMNS[name], stored)
        except documents.NewerDocument:
            row["why_unreadable"] = documents.FROM_NEWER_RELEASE
        except (documents.UnreadableDocument, *documents.SHAPE_ERRORS):
            row.setdefault("why_unreadable", DAMAGED)
        if row[name] is None and name in _BLANKS:
            row[name] = _BLANKS[name]()
    row["actor"] = row["actor"] or Actor(row["owner_id"], row["owner_name"], row["tenant"])
    return Upload(**row)


def tenant_text(actor: Actor) -> str | None:
    """Return the actor's tenant as it is stored with an upload."""
    return None if actor.tenant is None else str(actor.tenant)


@cache
def in_status(*statuses: str) -> ColumnElement[bool]:
    return uploads.c.status.in_(statuses)


def with_id(ids: Collection[int]) -> ColumnElement[bool]:
    return uploads.c.id.in_(ids)


def correcting(upload_id: int) -> ColumnElement[bool]:
    return uploads.c.parent_id == upload_id


def at_revision(revision: int) -> ColumnElement[bool]:
    return uploads.c.revision == revision


def create(connection: Connection, **values: Any) -> int:
    """Insert a pending upload, and return its id."""
    now, values = backend_of(connection).moment(), documents.dump_upload_columns(values)
    statement = uploads.insert().values(status="pending", created_at=now, moved_at=now, **values)
    return new_id(connection.execute(statement))


def find(
    connection: Connection, upload_id: int, *conditions: ColumnElement[bool], lock: bool = False
) -> Upload | None:
    """Read an upload, if it exists and meets the conditions.

    `lock` holds its row until the transaction ends.
    """
    if not 0 < upload_id <= LARGEST_ID:
        return None
    query = _LOCK_ONE if lock else _READ_ONE
    stored = (
        connection.execute(query.where(*conditions) if conditions else query, {"wanted": upload_id})
        .mappings()
        .first()
    )
    return _from_row(dict(stored)) if stored else None


def has_reached_goal(connection: Connection, upload_id: int) -> bool:
    return bool(connection.scalar(_HAS_REACHED_GOAL, {"wanted": upload_id}))


def newest(
    connection: Connection,
    *conditions: ColumnElement[bool],
    before: int | None = None,
    limit: int,
    **equal: Any,
) -> list[Upload]:
    """List uploads, newest first.

    `before` is an upload's id, and `equal` gives values that columns must have.
    """
    query = uploads.select().where(*conditions).filter_by(**equal).order_by(uploads.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(uploads.c.id < max(0, min(before, LARGEST_ID)))
    return [_from_row(dict(stored)) for stored in connection.execute(query).mappings()]


def change(connection: Connection, upload_id: int, *conditions: ColumnElement[bool], **values: Any) -> bool:
    """Set an upload's columns and its `moved_at`, and say whether it met the conditions."""
    statement = uploads.update().where(uploads.c.id == upload_id, unindexed(*conditions))
    if mapping := values.get("mapping"):
        values["filled_fields"] = json.dumps(sorted(set(mapping.filled_fields)))
    values = documents.dump_upload_columns(values)
    return bool(
        connection.execute(statement.values(moved_at=backend_of(connection).moment(), **values)).rowcount
    )


def parts_of(connection: Connection, bundle_id: int, *, skipped_too: bool = False) -> list[Upload]:
    """List the uploads of a bundle's parts, in import order. Any other upload has none."""
    stored_parts = connection.execute(_READ_PARTS, {"wanted": bundle_id}).mappings()
    parts = [_from_row(dict(stored)) for stored in stored_parts]
    if skipped_too or not any(part.display_status == "discarded" for part in parts):
        return parts
    bundle = find(connection, bundle_id)
    return [part for part in parts if not (bundle and part.part in bundle.reading.skip_part)]


def with_parts(connection: Connection, upload: Upload) -> list[Upload]:
    """List the uploads that an action applies to: a bundle's parts, and then the upload itself."""
    return [*(parts_of(connection, upload.id) if upload.is_bundle else ()), upload]


def add_up_parts(connection: Connection, bundle_id: int) -> None:
    """Give a bundle's upload the sums of its parts' figures. The caller holds its row lock."""
    parts = parts_of(connection, bundle_id)
    counters = {name: sum(getattr(part, name) for part in parts) for name in _ADDED_UP}
    # A part that an undo has nothing to do for still has the progress of its import.
    in_step = [part for part in parts if part.status in ("undoing", "undone")] or parts
    progress = {name: sum(getattr(part, name) for part in in_step) for name in ("done", "goal")}
    change(connection, bundle_id, tally=Tally.sum_of([part.tally for part in parts]), **counters, **progress)


def increased(counter: str, amount: int) -> ColumnElement[int]:
    """Return the value for `change` that adds to a counter."""
    return uploads.c[counter] + amount


def add_to_counters(
    connection: Connection, upload_id: int, statuses: Collection[str], **amounts: int
) -> bool:
    """Add to an upload's counters. Return False, and change nothing, if its status is not in `statuses`.

    This locks the upload's row, so a chunk does it last.
    """
    values = {name: increased(name, amount) for name, amount in amounts.items() if amount}
    return change(connection, upload_id, in_status(*statuses), **values)


def earlier_import_of(connection: Connection, upload: Upload) -> Upload | None:
    """Find the tenant's latest other upload of the same bytes that wrote records and was not undone."""
    wrote = uploads.c.created + uploads.c.updated + uploads.c.retired > 0
    same: dict[str, Any] = {
        "resource": upload.resource,
        "tenant": upload.tenant,
        "file_hash": upload.file_hash,
    }
    earlier = newest(
        connection, wrote, uploads.c.status != "undone", uploads.c.id != upload.id, limit=1, **same
    )
    return earlier[0] if earlier else None


def facets(needing_approval: Collection[str]) -> dict[str, ColumnElement[str]]:
    """Return the expressions that the dashboard counts uploads by.

    The status is the one on an upload's badge.
    """
    needs_approval = (uploads.c.status == "staged") & uploads.c.resource.in_(needing_approval)
    imported = uploads.c.created + uploads.c.updated + uploads.c.retired + uploads.c.unchanged
    status = case(
        (needs_approval & uploads.c.returned.is_(None), "awaiting_approval"),
        (needs_approval, "sent_back"),
        ((uploads.c.status == "cancelled") & uploads.c.accepted_at.is_(None), "discarded"),
        ((uploads.c.status == "processed") & (imported == 0), "fruitless"),
        else_=uploads.c.status,
    )
    return {"status": status, "resource": uploads.c.resource, "owner_name": uploads.c.owner_name}


def mentioning(text: str) -> Condition:
    """Match uploads with each word in the file's name, the comment, or the name of anyone in the history."""
    return and_(true(), *(_mentions(_pattern_for(word)) for word in without_accents(text).split()))


def _mentions(pattern: str) -> Condition:
    columns = (uploads.c.filename, uploads.c.comment, uploads.c.owner_name)
    took_part = exists().where(
        history.c.upload_id == uploads.c.id, history.c.actor_name.regexp_match(pattern)
    )
    return or_(*(column.regexp_match(pattern) for column in columns), took_part)


def _pattern_for(word: str) -> str:
    """Build a regular expression that matches a word in any case, and with any accents.

    A database may know only the case of ASCII letters. A Mac stores an accent as a character of its own.
    """
    pattern = ""
    for letters in re.findall(r"ss|ae|oe|.", word):
        either = "".join(map(_any_spelling, letters))
        ligature = f"|{_any_spelling(letters)}" if len(letters) > 1 else ""  # ß, æ or œ
        pattern += f"(?:{either}{ligature})"
    return pattern


def _any_spelling(plain: str) -> str:
    spellings = {
        plain,
        plain.upper(),
        unicodedata.normalize("NFD", plain),
        *_accented_letters().get(plain, ()),
    }
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})[\u0300-\u036f]*"


@cache
def _accented_letters() -> dict[str, list[str]]:
    """Map each plain letter to the Latin, Greek and Cyrillic letters that a search takes for it."""
    letters: dict[str, list[str]] = {}
    for letter in map(chr, (*range(0xC0, 0x500), *range(0x1E00, 0x2000))):
        letters.setdefault(without_accents(letter), []).append(letter)
    return letters


def sent_between(start: datetime | None, end: datetime | None) -> Condition:
    return and_(
        uploads.c.created_at >= start if start else true(), uploads.c.created_at < end if end else true()
    )


def count(connection: Connection, *conditions: Condition) -> int:
    return connection.execute(select(func.count()).select_from(uploads).where(*conditions)).scalar_one()


def count_by(connection: Connection, facet: ColumnElement[str], *conditions: Condition) -> dict[str, int]:
    """Count the matching uploads for each value of a facet, commonest first."""
    # Grouping by the expression itself would bind its parameters twice, and a database may then treat the two
    # as different expressions.
    value = select(facet.label("value")).where(*conditions).subquery().c.value
    query = select(value, func.count()).group_by(value).order_by(func.count().desc(), value)
    return {row[0]: row[1] for row in connection.execute(query.limit(_MOST_FACET_VALUES))}
