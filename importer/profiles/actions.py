"""Save, edit and delete profiles. An upload keeps its own copy of its profile, so it is not affected."""

import hashlib
from dataclasses import asdict, replace

import orjson

from importer.db import rows as row_store
from importer.errors import Conflict, Refused
from importer.formats.layout import Layout
from importer.i18n.messages import Message
from importer.mapping.mapper import Mapper
from importer.mapping.option_parsing import check_profile_name, check_upload_options
from importer.mapping.options import LAYOUT_OPTIONS, ColumnMapping, UploadOptions
from importer.pipeline.row_rules import validate_under_rules
from importer.privacy.options import SENSITIVE_NOT_SAVED, without_sensitive_values
from importer.profiles import saving
from importer.profiles.matching import Fit, ProfileMatch
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles, same_name
from importer.profiles.saving import profile_from_upload
from importer.resources.binding import Binding
from importer.resources.resource import Resource
from importer.services import Services
from importer.text import quoted
from importer.uploads import available_actions
from importer.uploads import queries as upload_queries
from importer.uploads.context import UploadContext
from importer.uploads.revisions import Seen, check_seen, lock_upload
from importer.uploads.upload import AppliedFix, Upload

_LAYOUT_ATTRIBUTES = (*LAYOUT_OPTIONS, "sheets", "filled_sheets")


def remember_accepted(ctx: UploadContext) -> None:
    """Write the profile of an upload that a person is accepting. The caller must have locked the upload."""
    saving.save_accepted(ctx.connection, ctx.upload, _valid_always_fixes(ctx), ctx.binding)


def confirm_unchanged(services: Services, upload: Upload, reading: UploadOptions, seen: Seen) -> None:
    """Record what a person wants remembered of columns that they left as they were.

    The rows stay the same, so this makes no revision, and does not bar the person from approving.
    """
    with services.write_transaction() as connection:
        current = lock_upload(connection, upload)
        available_actions.require(services, current, "reading")
        check_seen(connection, current, seen)
        check_seen(connection, current, Seen(upload.revision))  # the revision that the caller compared with
        mapping = replace(current.mapping, unknown=[])
        upload_queries.change(connection, upload.id, reading=reading, mapping=mapping)
        saving.save_by_name(
            connection,
            replace(current, reading=reading, mapping=mapping),
            services.binding_for_upload(current),
        )


def _valid_always_fixes(ctx: UploadContext) -> list[AppliedFix]:
    """Return the "Always do this" fixes that work, by trying each on its first row as the file had it."""
    upload, valid = ctx.upload, []
    for fix in upload.fixes:
        is_replacement = fix.action in ("replace", "clear") and fix.field in upload.mapping.sources
        if not (fix.always and fix.value and is_replacement):
            continue
        mapping = replace(upload.mapping, translations=saving.with_fixes(upload.mapping.translations, [fix]))
        trial = UploadContext(ctx.services, replace(upload, mapping=mapping), ctx.binding)
        (row,) = row_store.rows_by_number(ctx.connection, upload.id, [fix.first])
        with trial.as_step():
            _, row_problems = validate_under_rules(trial, [row.number], [orjson.loads(row.cells)])
        if all(
            problem.warning or problem.field != fix.field
            for _, problems in row_problems
            for problem in problems
        ):
            valid.append(fix)
    return valid


def version_of(profile: Profile) -> str:
    """Return a checksum of a profile, by which `save` notices that somebody else has changed it."""
    return hashlib.sha256(ascii(asdict(profile)).encode()).hexdigest()[:16]


def feeds_using(resource: Resource, tenant: str | None, profile: Profile) -> list[str]:
    """List the names of the tenant's feeds that ask for this profile."""
    return [
        feed.name
        for feed in resource.feeds
        if feed.tenant_text == tenant and same_name(feed.profile or "", profile.name)
    ]


def _layout(profile: Profile) -> Layout:
    return Layout(format="text", header_row=1, headers=profile.headers)


def mapper_of(binding: Binding, profile: Profile, reading: UploadOptions | None = None) -> Mapper:
    """Map the profile's own headers, by the profile or else by the options given in its place."""
    profile_match = ProfileMatch() if reading else ProfileMatch(profile, Fit.ASKED_FOR)
    mapper = Mapper(
        binding, _layout(profile), reading or UploadOptions(confirmed=True), profile_match, can_ask=True
    )
    mapper.map(profile.mode or binding.resource.modes[-1])
    if reading is None:
        mapper.mapping.chosen = {name: option for name, option in profile.conventions.items() if option}
    return mapper


def edited_profile(
    binding: Binding, profile: Profile, reading: UploadOptions, *, forget_reading: bool
) -> Profile:
    """Return the profile with the options from its edit form. Raise Refused if they leave a question.

    `forget_reading` also clears its layout options, such as the sheet and the delimiter.
    """
    check_upload_options(binding, reading)
    mapper = mapper_of(binding, profile, reading)
    if mapper.questions:
        raise Refused(mapper.questions[0].message, mapper.questions[0].option)
    updated = profile_from_upload(
        replace(profile, conventions=_disputed_conventions(profile, mapper.mapping)),
        _layout(profile),
        reading,
        mapper.mapping,
    )
    if without_sensitive_values(updated, binding) != updated:
        raise Refused(SENSITIVE_NOT_SAVED)
    layout_source = Profile() if forget_reading else profile
    kept = {name: getattr(layout_source, name) for name in _LAYOUT_ATTRIBUTES}
    if profile.headerless:
        kept["header_row"] = profile.header_row
    blank = [column for column in profile.blank if column not in updated.needed_columns]
    return replace(updated, blank=blank, keep=mapper.mapping.keep, headerless=profile.headerless, **kept)


def _disputed_conventions(profile: Profile, mapping: ColumnMapping) -> dict[str, str]:
    """Return the blank conventions, on which files have disagreed, of the fields that are still mapped."""
    return {
        name: option for name, option in profile.conventions.items() if not option and name in mapping.sources
    }


def save(
    services: Services, resource: Resource, tenant: str | None, profile: Profile, name: str, version: str
) -> None:
    """Save an edited profile under this name. It then counts as named, so it is never deleted automatically.

    `version` is the `version_of` the profile that the person saw. Raise Conflict if it has changed since.
    """
    check_profile_name(name, "name")
    with services.write_transaction() as connection:
        profiles = Profiles(connection, resource.name, tenant)
        profiles.lock()
        stored = profiles.all()
        current = next((other for other in stored if other.id == profile.id), None)
        if current is None or version_of(current) != version:
            raise Conflict(Message("This profile has changed since you opened it. This is how it is now."))
        if not same_name(name, current.name):
            if any(same_name(name, other.name) for other in stored):
                raise Refused(Message("There is a profile {name} already.", name=quoted(name)), "name")
            if feeds := feeds_using(resource, tenant, current):
                raise Refused(
                    Message("The feed {feed} knows it by its name, which must stay.", feed=feeds[0]), "name"
                )
        profiles.save(replace(profile, name=name, named=True, confirmed=True, suggestion=False))


def forget(services: Services, resource: str, tenant: str | None, name: str) -> None:
    with services.write_transaction() as connection:
        if not Profiles(connection, resource, tenant).forget(name):
            raise Refused(Message("There is no profile {name}.", name=quoted(name)))
