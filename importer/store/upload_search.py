"""Narrowing and counting uploads, as the dashboard does."""

import re
import unicodedata
from collections.abc import Collection
from datetime import datetime
from functools import cache

from sqlalchemy import ColumnElement, Connection, and_, case, exists, func, or_, select, true

from importer.schema.accents import without_accents
from importer.store.tables import history, uploads

Condition = ColumnElement[bool]

_MOST_VALUES = 50


def facets(needing_approval: Collection[str]) -> dict[str, ColumnElement[str]]:
    """Return what uploads can be counted by. The status is the one that their badges show."""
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
    """The commonest values first."""
    # Grouping by the expression itself would repeat its parameters, which a database may take for others.
    value = select(facet.label("value")).where(*conditions).subquery().c.value
    query = select(value, func.count()).group_by(value).order_by(func.count().desc(), value)
    return {row[0]: row[1] for row in connection.execute(query.limit(_MOST_VALUES))}
