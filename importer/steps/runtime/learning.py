"""When a profile learns from an upload: as a draft once that reaches Review, and for good at Accept."""

from dataclasses import asdict, replace

from sqlalchemy import Connection

from importer.schema.lessons import merged, shown_by, taught
from importer.schema.profile import Profile
from importer.schema.recall import pinned_in
from importer.schema.shaping import redirected
from importer.store import uploads
from importer.store.profiles import Profiles, same_name
from importer.store.upload_state import Upload


def profile_of(upload: Upload) -> Profile | None:
    """The upload's copy of its own profile. One that only lent its matches is not that."""
    return next(iter(pinned_in(upload.reading)), None) if upload.mapping.profile else None


def can_teach(upload: Upload) -> bool:
    """Our own reports and exports are nobody's layout."""
    return bool(upload.layout and not upload.layout.written_by_us)


def on_reaching_review(connection: Connection, upload: Upload) -> None:
    reading, layout = upload.reading, upload.layout
    if layout is None or not (reading.save_profile or reading.remember is not None):
        return
    profiles, before = Profiles(connection, upload.resource, upload.tenant), profile_of(upload)
    profiles.delete(each for each in profiles.stored(lock=True) if each.upload_id == upload.id)
    lesson = replace(_lesson(upload, before), id=None)
    if name := reading.save_profile:
        was = next(
            (each for each in profiles.stored() if same_name(each.name, name) and not each.upload_id), None
        )
        lesson = replace(lesson, name=name, named=True, mode=upload.mode, confirmed=reading.confirmed)
        profiles.save(replace(lesson, id=was.id if was else None, upload_id=None))
        saved = profiles.named(name) or lesson
        reading = replace(reading, profile=name, pinned=asdict(saved), save_profile=None, remember=None)
        mapping = replace(upload.mapping, profile=name)
        uploads.change(connection, upload.id, reading=asdict(reading), mapping=asdict(mapping))
    elif reading.remember and can_teach(upload) and not lesson.named:
        name = lesson.name or profiles.free_name(layout.headers)
        profiles.save(replace(lesson, name=name, upload_id=upload.id))


def on_acceptance(connection: Connection, upload: Upload) -> None:
    before, layout = profile_of(upload), upload.layout
    always = any(fix.always for fix in upload.fixes)
    remember = always or upload.reading.remember
    is_news = (
        remember or before or (upload.channel == "page" and upload.mapping.proved and not upload.parent_id)
    )
    if layout is None or remember is False or not (is_news and can_teach(upload)):
        return
    profiles = Profiles(connection, upload.resource, upload.tenant)
    stored = profiles.stored(lock=True)
    draft = next((each for each in stored if each.upload_id == upload.id), None)
    if remember and not (always or draft or (before and before.named)):
        return  # a person has forgotten the draft, or has edited it and so made it their own
    profiles.delete([draft] if draft else [])
    lesson = (
        _lesson(upload, before)
        if remember
        else shown_by(before or Profile(confirmed=False), layout, upload.mapping)
    )
    kept = [each for each in stored if not each.upload_id]
    if before is None:
        rivals = [each for each in kept if not each.named and each.fits(layout.headers)]
        if remember or not rivals:
            profiles.delete(rivals)
            profiles.save(replace(lesson, name=draft.name if draft else profiles.free_name(layout.headers)))
    elif present := _successor(before, kept):
        profiles.save(merged(before, lesson, present))
    elif draft or any(each.id == before.id for each in stored):  # it was another upload's draft
        profiles.save(replace(lesson, id=None, upload_id=None))


def _lesson(upload: Upload, before: Profile | None) -> Profile:
    assert upload.layout is not None
    mapping = replace(upload.mapping, translations=_with_standing_fixes(upload))
    lesson = taught(before or Profile(), upload.layout, upload.reading, mapping)
    if lesson.named or upload.reading.save_profile:
        return lesson
    # Trust in one file's quotes is not trust in the next one's.
    return replace(lesson, confirmed=True, quotes=None if lesson.quotes == "double" else lesson.quotes)


def _with_standing_fixes(upload: Upload) -> dict[str, dict[str, str]]:
    """The upload's translations, and one for each fix that a person wants made every time."""
    tables = dict(upload.mapping.translations)
    for fix in upload.fixes:
        if fix.always and fix.value:
            tables[fix.field] = redirected(tables.get(fix.field, {}), fix.value, fix.text)
    return tables


def _successor(before: Profile, kept: list[Profile]) -> Profile | None:
    by_id = [each for each in kept if each.id == before.id]
    by_name = [each for each in kept if before.upload_id and same_name(each.name, before.name)]
    return next(iter(by_id + by_name), None)
