"""Make the uploads of a bundle's parts, and change how they are read."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from importer.bundles.declaration import Bundle
from importer.bundles.options import ALL_SKIPPED, options_of_part
from importer.bundles.sheets import choose_sheets, unread_notices
from importer.errors import Refused
from importer.formats import Layout
from importer.i18n.messages import Message, joined
from importer.mapping.opening import stored_file
from importer.mapping.options import NO_PROFILE, Question, UploadOptions
from importer.profiles.matching import pinned_profiles
from importer.profiles.profile import Profile
from importer.profiles.queries import Profiles
from importer.profiles.saving import options_for_corrections
from importer.resources.binding import Binding
from importer.resources.resource import TUNING_LIMITS
from importer.services import Services
from importer.uploads import lifecycle
from importer.uploads import queries as upload_queries
from importer.uploads.submission import Submission, check_submission, upload_columns
from importer.uploads.upload import Upload, in_part
from importer.worker import chunks


def check_parts(services: Services, submission: Submission, mode: str) -> None:
    """Refuse a bundle's submission if any of its parts would be refused. `mode` is the bundle's."""
    parts = services.binding_for_actor(submission.resource, submission.actor).parts
    if parts and parts.keys() <= set(submission.reading.skip_part):
        raise Refused(ALL_SKIPPED, "skip_part")
    whole = replace(submission, mode=mode)
    for part, binding in parts.items():
        try:
            upload_columns(
                services, check_submission(services, _submission_of(services, whole, part, binding))
            )
        except Refused as refusal:
            raise type(refusal)(in_part(part, str(refusal)), refusal.field) from None


def _submission_of(services: Services, whole: Submission, part: str, binding: Binding) -> Submission:
    """Return what a bundle's submission asks of one of its parts. The mode of `whole` is already chosen."""
    resource, reading = binding.resource, options_of_part(whole.reading, part, binding)
    profiles = Profiles(services.connection, resource.name, upload_queries.tenant_text(whole.actor))
    if reading.profile and not profiles.named(reading.profile):  # it was skipped when the profile was saved
        reading.profile = NO_PROFILE
    bundle = services.resources[whole.resource]
    assert isinstance(bundle, Bundle)
    params = {param.name for param, _ in binding.params}
    return replace(
        whole,
        resource=resource.name,
        mode=whole.mode if bundle.has_shared_mode else None,
        params={name: text for name, text in whole.params.items() if name in params},
        reading=replace(reading, mode_from_profile=False),
        sync=whole.sync and resource.missing is not None,
        auto_accept=None,
        parent_id=None,
        feed=None,
        feed_path=None,
        feed_modified=None,
    )


def _submission_as_sent(bundle: Upload) -> Submission:
    return Submission(
        bundle.resource,
        bundle.actor,
        bundle.filename,
        bundle.channel,
        mode=bundle.mode,
        params=bundle.param_texts,
        reading=bundle.reading,
        tuning={name: getattr(bundle, name) for name in TUNING_LIMITS},
        sync=bundle.choices.sync,
        language=bundle.choices.language,
    )


def _with_profile(reading: UploadOptions, layout: Layout) -> UploadOptions:
    """Add the sheets and the skipped parts of the bundle's profile. The upload's own choices win."""
    profile = next(iter(pinned_profiles(reading)), Profile())
    remembered = {part: sheet for part, sheet in profile.part_sheets.items() if sheet in layout.sheets}
    skipped = [part for part in profile.skip_part if part not in reading.part_sheets]
    return replace(
        reading,
        part_sheets=remembered | reading.part_sheets,
        skip_part=list(dict.fromkeys([*skipped, *reading.skip_part])),
    )


def add_parts(services: Services, bundle: Upload) -> list[Question]:
    """Add an upload for each part, in import order, or else return the questions about their sheets.

    The caller holds the bundle's row lock. This may raise Refused, as receiving the file could have.
    """
    assert bundle.layout is not None
    connection, layout = services.connection, bundle.layout
    parts, reading = services.binding_for_upload(bundle).parts, _with_profile(bundle.reading, layout)
    chosen, questions = choose_sheets(parts, layout, reading)
    if questions:
        return questions
    corrected = {part.part: part for part in upload_queries.parts_of(connection, bundle.parent_id or 0)}
    columns: list[dict[str, Any]] = []
    for part, sheet in chosen.items():
        submission = _submission_of(services, _submission_as_sent(bundle), part, parts[part])
        if original := corrected.get(part):
            submission.parent_id, submission.mode = original.id, original.mode
            submission.reading = options_for_corrections(
                services, original, stored_file(services, bundle), sheet
            )
        submission.reading.sheet = sheet
        columns.append(upload_columns(services, check_submission(services, submission)) | {"part": part})
    for own in columns:
        part_id = upload_queries.create(
            connection, **own, bundle_id=bundle.id, file_size=bundle.file_size, file_hash=bundle.file_hash
        )
        lifecycle.transition(connection, part_id, "receive")
        lifecycle.transition(connection, part_id, "store")
        chunks.add(connection, part_id, "stage", [(0, 0, {"revision": 0, "phase": "read"})])
    skipped = [Message("{part} is skipped.", part=part) for part in reading.skip_part]
    notices = [*([joined(skipped)] if skipped else []), *unread_notices(layout, chosen.values())]
    upload_queries.change(connection, bundle.id, reading=replace(reading, parts={}), notices=notices)
    return []


def save_profile(services: Services, bundle: Upload, parts: Collection[Upload]) -> None:
    """Save the bundle's sheets and skipped parts, if asked to. Each part saves its own profile."""
    if name := bundle.reading.save_profile:
        profiles = Profiles(services.connection, bundle.resource, bundle.tenant)
        profiles.lock()
        sheets = {part.part or "": part.reading.sheet or "" for part in parts}
        profile = Profile(name=name, named=True, mode=bundle.mode, part_sheets=sheets)
        profiles.save(replace(profile, skip_part=bundle.reading.skip_part))
        upload_queries.change(
            services.connection,
            bundle.id,
            reading=replace(bundle.reading, profile=name, save_profile=None),
            mapping=replace(bundle.mapping, profile=name),
        )
