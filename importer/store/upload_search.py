"""Narrowing and counting uploads, as the dashboard does."""

import re
import unicodedata
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, case, func, or_, select, true

from importer.store.tables import uploads

Condition = ColumnElement[bool]

# `Upload.standing`, in SQL.
_STANDING = case(
    ((uploads.c.status == "cancelled") & uploads.c.accepted_at.is_(None), "discarded"),
    (
        (uploads.c.status == "processed")
        & (uploads.c.created + uploads.c.updated + uploads.c.retired + uploads.c.unchanged == 0),
        "fruitless",
    ),
    else_=uploads.c.status,
)
FACETS = {"status": _STANDING, "resource": uploads.c.resource, "owner_name": uploads.c.owner_name}
_MOST_VALUES = 50


def mentioning(text: str) -> Condition:
    """Each word is somewhere in the file's name, the comment or the owner's name."""
    columns = (uploads.c.filename, uploads.c.comment, uploads.c.owner_name)
    patterns = map(_however_written, unicodedata.normalize("NFC", text).split())
    return and_(true(), *(or_(*(column.regexp_match(each) for column in columns)) for each in patterns))


def _however_written(word: str) -> str:
    """A pattern, since a database may know only the case of ASCII, and a Mac decomposes accents."""
    letters = []
    for letter in word:
        cases = {letter, letter.upper(), letter.lower(), letter.casefold()}
        spellings = {unicodedata.normalize(form, each) for each in cases for form in ("NFC", "NFD")}
        letters.append(f"(?:{'|'.join(map(re.escape, sorted(spellings)))})")
    return "".join(letters)


def sent_between(start: datetime | None, end: datetime | None) -> Condition:
    return and_(
        uploads.c.created_at >= start if start else true(), uploads.c.created_at < end if end else true()
    )


def count(connection: Connection, *conditions: Condition) -> int:
    return connection.execute(select(func.count()).select_from(uploads).where(*conditions)).scalar_one()


def count_by(connection: Connection, facet: str, *conditions: Condition) -> dict[str, int]:
    """The commonest values first."""
    # Grouping by the expression itself would repeat its parameters, which a database may take for others.
    value = select(FACETS[facet].label("value")).where(*conditions).subquery().c.value
    query = select(value, func.count()).group_by(value).order_by(func.count().desc(), value)
    return {row[0]: row[1] for row in connection.execute(query.limit(_MOST_VALUES))}
