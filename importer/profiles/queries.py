"""Store and load profiles, separately for each resource and tenant."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_

from importer.db import documents
from importer.db.backends import backend_of
from importer.db.tables import profiles
from importer.profiles.profile import Profile
from importer.text import shorten_for_message

MOST_UNNAMED = 50  # for each resource and tenant; saving another deletes the oldest


def same_name(first: str, second: str) -> bool:
    return first.casefold() == second.casefold()


def _name_from_headers(headers: Iterable[str]) -> str:
    return shorten_for_message(", ".join([header for header in headers if header][:3]), 50)


class Profiles:
    """The profiles of one resource and tenant. There is no way to reach another's."""

    def __init__(self, connection: Connection, resource: str, tenant: str | None) -> None:
        self._connection = connection
        self._owner = {"resource": resource, "tenant": tenant}

    @property
    def _is_owned(self) -> ColumnElement[bool]:
        return and_(*(profiles.c[name] == value for name, value in self._owner.items()))

    def lock(self) -> None:
        """Keep other writers out until the commit. Row locks would let two create the same profile."""
        backend_of(self._connection).lock_table(profiles, exclusive=True)

    def all(self) -> list[Profile]:
        """Return the profiles and suggestions, newest first.

        A damaged profile is skipped. A profile from a newer release raises `NewerDocument`, since a file
        would otherwise be read without the profile that was meant for it.
        """
        rows = self._connection.execute(profiles.select().where(self._is_owned)).all()
        loaded = []
        for row in sorted(rows, key=lambda row: (row.changed_at, row.id), reverse=True):
            try:
                loaded.append(documents.load_profile(row.memory, row.id, row.name))
            except documents.NewerDocument:
                raise
            except documents.UnreadableDocument:
                continue
        return loaded

    def named(self, name: str) -> Profile | None:
        return next(
            (profile for profile in self.all() if same_name(profile.name, name) and not profile.suggestion),
            None,
        )

    def unused_name(self, headers: Iterable[str]) -> str:
        """Make an unused name from the first few headers, adding a number if necessary."""
        taken, base = {profile.name.casefold() for profile in self.all()}, _name_from_headers(headers)
        names = (f"{base} ({number})" if number > 1 else base for number in range(1, len(taken) + 3))
        return next(name for name in names if name.casefold() not in taken and len(name) > 1)

    def save(self, profile: Profile) -> Profile:
        """Store the profile in place of any other of its name, and return it with its id."""
        others = [other for other in self.all() if other.id != profile.id]
        values: dict[str, Any] = {
            "name": profile.name,
            "memory": documents.dump_profile(profile),
            "changed_at": backend_of(self._connection).moment(),
        }
        if profile.id is None:
            inserted = self._connection.execute(profiles.insert().values(**self._owner, **values))
            profile = replace(profile, id=inserted.inserted_primary_key[0])  # type: ignore[index]
        else:
            self._connection.execute(
                profiles.update().where(self._is_owned, profiles.c.id == profile.id).values(**values)
            )
        self.delete(other for other in others if same_name(other.name, profile.name))
        self.delete([other for other in others if not other.named][MOST_UNNAMED - 1 :])
        return profile

    def delete(self, unwanted: Iterable[Profile]) -> None:
        if ids := [profile.id for profile in unwanted]:
            self._connection.execute(profiles.delete().where(self._is_owned, profiles.c.id.in_(ids)))

    def forget(self, name: str) -> bool:
        """Delete the profile of this name. Return whether there was any."""
        self.lock()
        self.delete(matching := [profile for profile in self.all() if same_name(profile.name, name)])
        return bool(matching)
