"""Writing a profile from an upload: when a person accepts it, or saves its choices under a name."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from sqlalchemy import Connection

from importer.messages import Message
from importer.schema.fields.strings import quoted
from importer.schema.lessons import merged, taught, with_proved
from importer.schema.mapping import NO_PROFILE
from importer.schema.profile import Profile
from importer.schema.recall import pinned_in
from importer.schema.shaping import redirected
from importer.store import uploads
from importer.store.profiles import Profiles
from importer.store.upload_state import MadeFix, Upload


def profile_of(upload: Upload) -> Profile | None:
    """Return the upload's copy of its own profile. One that only lent its matches is not that."""
    return next(iter(pinned_in(upload.reading)), None) if upload.mapping.profile else None


def can_teach(upload: Upload) -> bool:
    """Say whether accepting the upload could write a profile that a later file would get.

    Our own reports and exports get none, and a file with no header gets only one that is named for it.
    """
    layout = upload.layout
    return bool(layout and not layout.written_by_us and (upload.mapping.profile or not layout.headerless))


def save_by_name(connection: Connection, upload: Upload) -> None:
    """Store the choices of an upload in Review under the name that its reading asks for, if any."""
    reading, layout, name = upload.reading, upload.layout, upload.reading.save_profile
    if layout is None or not name:
        return
    profiles, notices = Profiles(connection, upload.resource, upload.tenant), upload.notices
    profiles.lock()
    own, stored = profile_of(upload), profiles.named(name)
    if stored and not reading.may_replace:  # someone took the name while the rows were being checked
        name, stored = profiles.free_name([name]), None
        said = Message("That name was taken meanwhile, so the profile is called {name}.", name=quoted(name))
        notices = [*notices, said]
    profile = taught(own or Profile(), layout, reading, upload.mapping)
    if own and stored and own.id == stored.id:
        profile = merged(own, profile, stored)
    elif stored:
        notices = [*notices, Message("The profile {name} was replaced.", name=quoted(stored.name))]
    profile = replace(profile, name=name, named=True, mode=upload.mode, confirmed=reading.confirmed)
    saved = profiles.save(replace(profile, id=stored.id if stored else None))
    pinned = asdict(replace(saved, upload_id=upload.id))
    uploads.change(
        connection,
        upload.id,
        reading=replace(reading, profile=name, pinned=pinned, save_profile=None, remember=None),
        mapping=replace(upload.mapping, profile=name),
        notices=notices,
    )


def save_accepted(connection: Connection, upload: Upload, fixes: Sequence[MadeFix]) -> None:
    """Merge the upload's choices, and these fixes, into its layout's profile. Call it only for a person."""
    reading, layout, own = upload.reading, upload.layout, profile_of(upload)
    is_asked = bool(reading.remember or fixes)
    if layout is None or reading.remember is False or not (can_teach(upload) and (is_asked or own)):
        return
    profiles = Profiles(connection, upload.resource, upload.tenant)
    profiles.lock()
    known = profiles.all()
    stored = _stored_profile(known, upload, own)
    if own and not stored:
        return  # someone has forgotten it
    profile = stored or Profile(name=profiles.free_name(layout.headers), confirmed=False)
    # Unasked, a file adds no date order or decimal mark. It can only show that a stored one is unreliable.
    proved = {
        name: way for name, way in upload.mapping.proved.items() if is_asked or name in profile.conventions
    }
    conventions = with_proved(profile.conventions, proved)
    # A named profile takes columns only from an upload that was read with it.
    if (reading.remember and own) or (
        not profile.named and (reading.remember or (fixes and not profile.confirmed))
    ):
        before = own or Profile()
        ours = taught(before, layout, reading, upload.mapping)
        # To ask for a fix is not to ask that a column be left out of later files.
        profile = merged(before, ours if reading.remember else ours.without_ignoring(), profile)
        conventions |= upload.mapping.chosen
        if not profile.named:  # trust in one file's quotes is not trust in the next one's
            quotes = None if profile.quotes == "double" else profile.quotes
            profile = replace(profile, confirmed=True, quotes=quotes)
    if own and own.upload_id == upload.id and own.named:  # Review may have changed the mode since the save
        profile = replace(profile, mode=upload.mode)
    profiles.save(replace(profile, conventions=conventions, translate=with_fixes(profile.translate, fixes)))
    if is_asked:
        profiles.delete(each for each in known if each.suggestion and each.fits(layout.headers))


def _stored_profile(known: Sequence[Profile], upload: Upload, own: Profile | None) -> Profile | None:
    """Find the upload's own profile as it is now, or else the one that its next file would get."""
    usable = [each for each in known if not each.suggestion]
    same = next((each for each in usable if own and each.id == own.id), None)
    if same or (own and own.named):
        return same
    fitting = [each for each in usable if each.fits(upload.headers) and not each.headerless]
    named = [each for each in fitting if each.named]
    if len(named) == 1 and not own and upload.reading.profile != NO_PROFILE:
        return named[0]
    return next((each for each in fitting if not each.named), None)


def with_fixes(tables: dict[str, dict[str, str]], fixes: Iterable[MadeFix]) -> dict[str, dict[str, str]]:
    """Return the translations, by field, with one more for each of these fixes."""
    tables = dict(tables)
    for fix in fixes:
        tables[fix.field] = redirected(tables.get(fix.field, {}), fix.value or "", fix.text)
    return tables
