"""Profiles, kept for each resource and tenant.

What an upload teaches is a draft until it is accepted. A draft stands in front of the profile of its name,
and counts for nothing once its upload is discarded.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from importer.schema.fields.strings import visible
from importer.schema.profile import Profile
from importer.store.backends import backend_of
from importer.store.tables import profiles, uploads

MOST_UNNAMED = 50
_IN_COLUMNS = ("id", "name", "upload_id")


def same_name(first: str, second: str) -> bool:
    return first.casefold() == second.casefold()


def _name_after(headers: Iterable[str]) -> str:
    return visible(", ".join([header for header in headers if header][:3]), 50)


class Profiles:
    """Those of one resource and tenant. There is no way to reach another's."""

    def __init__(self, connection: Connection, resource: str, tenant: str | None) -> None:
        self._connection = connection
        self._owner = {"resource": resource, "tenant": tenant}

    @property
    def _own(self) -> ColumnElement[bool]:
        return and_(*(profiles.c[name] == value for name, value in self._owner.items()))

    def stored(self, *, lock: bool = False) -> list[Profile]:
        """With those that a draft hides, newest first. One that cannot be read is passed over."""
        if lock:
            self._connection.execute(select(profiles.c.id).where(self._own).order_by("id").with_for_update())
        pending = select(uploads.c.id).where(
            uploads.c.id == profiles.c.upload_id, uploads.c.status.not_in(("cancelled", "failed"))
        )
        query = profiles.select().where(self._own, or_(profiles.c.upload_id.is_(None), pending.exists()))
        rows = self._connection.execute(query).all()
        found = []
        for row in sorted(rows, key=lambda row: (bool(row.changed_at), row.changed_at, row.id), reverse=True):
            with suppress(TypeError, AttributeError):
                profile = Profile.load(row.memory)
                name = row.name or f"{_name_after(profile.headers)} ({row.id})"
                found.append(replace(profile, id=row.id, name=name, upload_id=row.upload_id))
        return found

    def all(self, *, besides_upload: int | None = None) -> list[Profile]:
        """One for each name, newest first."""
        by_name: dict[str, Profile] = {}
        for each in self.stored():
            if besides_upload is None or each.upload_id != besides_upload:
                by_name.setdefault(each.name.casefold(), each)
        return list(by_name.values())

    def named(self, name: str) -> Profile | None:
        return next((each for each in self.all() if same_name(each.name, name)), None)

    def free_name(self, headers: Iterable[str]) -> str:
        taken, plain = {each.name.casefold() for each in self.stored()}, _name_after(headers)
        names = (f"{plain} ({number})" if number > 1 else plain for number in range(1, len(taken) + 3))
        return next(name for name in names if name.casefold() not in taken and len(name) > 1)

    def save(self, profile: Profile) -> None:
        """Unless it is a draft, it takes the place of any other of its name."""
        others = [each for each in self.stored() if each.id != profile.id and not each.upload_id]
        document = asdict(profile)
        values: dict[str, Any] = {name: document.pop(name) for name in _IN_COLUMNS}
        values |= {"memory": document, "changed_at": backend_of(self._connection).moment()}
        if (id := values.pop("id")) is None:
            self._connection.execute(profiles.insert().values(**self._owner, **values))
        else:
            self._connection.execute(profiles.update().where(self._own, profiles.c.id == id).values(**values))
        if not profile.upload_id:
            self.delete(each for each in others if same_name(each.name, profile.name))
            self.delete([each for each in others if not each.named][MOST_UNNAMED - 1 :])

    def delete(self, doomed: Iterable[Profile]) -> None:
        if ids := [each.id for each in doomed]:
            self._connection.execute(profiles.delete().where(self._own, profiles.c.id.in_(ids)))

    def forget(self, name: str) -> bool:
        self.delete(found := [each for each in self.stored() if same_name(each.name, name)])
        return bool(found)
