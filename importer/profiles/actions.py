"""Writing, editing and forgetting a profile. An upload has its own copy, so none of this reaches one."""

import hashlib
from dataclasses import asdict, replace

import orjson

from importer.db import rows as row_store
from importer.errors import Conflict, Refused
from importer.formats.layout import Layout
from importer.i18n.messages import Message
from importer.mapping.mapper import Mapper
from importer.mapping.option_parsing import check_profile_name, check_reading
from importer.mapping.options import LAYOUT_OPTIONS, ColumnMapping, Reading
from importer.pipeline.validate import judge
from importer.profiles import saving
from importer.profiles.matching import Fit, Recalled
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles, same_name
from importer.profiles.saving import taught
from importer.resources.binding import Binding
from importer.resources.resource import Resource
from importer.services import Services
from importer.text import quoted
from importer.uploads import available_actions
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.revisions import Seen, check_seen, locked
from importer.uploads.upload import MadeFix, Upload

_WAY_OF_READING = (*LAYOUT_OPTIONS, "sheets", "filled_sheets")


def remember_accepted(ctx: UploadContext) -> None:
    """Write the profile of an upload that a person is accepting. The caller holds the upload's row."""
    saving.save_accepted(ctx.connection, ctx.upload, _valid_standing_fixes(ctx))


def confirm_unchanged(services: Services, upload: Upload, reading: Reading, seen: Seen) -> None:
    """Record what a person wants remembered of columns that they left as they were.

    The rows stay the same, so this makes no revision, and does not bar the person from approving.
    """
    with services.writing() as connection:
        current = locked(connection, upload)
        available_actions.require(services, current, "reading")
        check_seen(connection, current, seen)
        check_seen(connection, current, Seen(upload.revision))  # which `reading` was compared with
        mapping = replace(current.mapping, unknown=[])
        upload_queries.change(connection, upload.id, reading=reading, mapping=mapping)
        saving.save_by_name(connection, replace(current, reading=reading, mapping=mapping))


def _valid_standing_fixes(ctx: UploadContext) -> list[MadeFix]:
    """Return the "Always do this" fixes that work, by trying each on its first row as the file had it."""
    upload, valid = ctx.upload, []
    for fix in upload.fixes:
        is_replacement = fix.action in ("replace", "clear") and fix.field in upload.mapping.sources
        if not (fix.always and fix.value and is_replacement):
            continue
        mapping = replace(upload.mapping, translations=saving.with_fixes(upload.mapping.translations, [fix]))
        trial = UploadContext(ctx.services, replace(upload, mapping=mapping), ctx.binding)
        (row,) = row_store.numbered(ctx.connection, upload.id, [fix.first])
        with trial.as_step():
            _, found = judge(trial, [row.number], [orjson.loads(row.cells)])
        if all(each.warning or each.field != fix.field for _, problems in found for each in problems):
            valid.append(fix)
    return valid


def version_of(profile: Profile) -> str:
    return hashlib.sha256(ascii(asdict(profile)).encode()).hexdigest()[:16]


def feeds_using(resource: Resource, tenant: str | None, profile: Profile) -> list[str]:
    return [
        feed.name
        for feed in resource.feeds
        if feed.tenant_text == tenant and same_name(feed.profile or "", profile.name)
    ]


def _layout(profile: Profile) -> Layout:
    return Layout(format="text", header_row=1, headers=profile.headers)


def mapper_of(binding: Binding, profile: Profile, reading: Reading | None = None) -> Mapper:
    """What the profile makes of its own columns, or what `reading` would in its place."""
    recalled = Recalled() if reading else Recalled(profile, Fit.ASKED_FOR)
    mapper = Mapper(binding, _layout(profile), reading or Reading(confirmed=True), recalled, can_ask=True)
    mapper.map(profile.mode or binding.resource.modes[-1])
    if reading is None:
        mapper.mapping.chosen = {name: way for name, way in profile.conventions.items() if way}
    return mapper


def edited(binding: Binding, profile: Profile, reading: Reading, *, forget_reading: bool) -> Profile:
    check_reading(binding, reading)
    mapper = mapper_of(binding, profile, reading)
    if mapper.questions:
        raise Refused(mapper.questions[0].message, mapper.questions[0].option)
    lesson = taught(
        replace(profile, conventions=_disputed(profile, mapper.mapping)),
        _layout(profile),
        reading,
        mapper.mapping,
    )
    way = Profile() if forget_reading else profile
    kept = {name: getattr(way, name) for name in _WAY_OF_READING}
    if profile.headerless:
        kept["header_row"] = profile.header_row
    blank = [column for column in profile.blank if column not in lesson.needs]
    return replace(lesson, blank=blank, keep=mapper.mapping.keep, headerless=profile.headerless, **kept)


def _disputed(profile: Profile, mapping: ColumnMapping) -> dict[str, str]:
    return {name: way for name, way in profile.conventions.items() if not way and name in mapping.sources}


def save(
    services: Services, resource: Resource, tenant: str | None, profile: Profile, name: str, version: str
) -> None:
    """`version` is that of the profile which the person saw. From now on it is theirs, and never lapses."""
    check_profile_name(name, "name")
    with services.writing() as connection:
        profiles = Profiles(connection, resource.name, tenant)
        profiles.lock()
        stored = profiles.all()
        present = next((each for each in stored if each.id == profile.id), None)
        if present is None or version_of(present) != version:
            raise Conflict(Message("This profile has changed since you opened it. This is how it is now."))
        if not same_name(name, present.name):
            if any(same_name(name, each.name) for each in stored):
                raise Refused(Message("There is a profile {name} already.", name=quoted(name)), "name")
            if feeds := feeds_using(resource, tenant, present):
                raise Refused(
                    Message("The feed {feed} knows it by its name, which must stay.", feed=feeds[0]), "name"
                )
        profiles.save(replace(profile, name=name, named=True, confirmed=True, suggestion=False))


def forget(services: Services, resource: str, tenant: str | None, name: str) -> None:
    with services.writing() as connection:
        if not Profiles(connection, resource, tenant).forget(name):
            raise Refused(Message("There is no profile {name}.", name=quoted(name)))
