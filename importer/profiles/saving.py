"""Make a profile from an upload, and merge it with what others have saved meanwhile.

A profile is written when a person accepts an upload, or saves its options under a name. A temporary profile
also carries an upload's options over to a file of its corrected rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any, BinaryIO

from sqlalchemy import Connection

from importer.formats import Layout, Unreadable
from importer.formats.layout import is_unicode
from importer.i18n.messages import Message
from importer.mapping.opening import TableOpener
from importer.mapping.options import IGNORED, NO_PROFILE, ColumnMapping, UploadOptions, table_location
from importer.mapping.transforms import Pattern, redirect_translations, translation_key
from importer.privacy.options import SENSITIVE_NOT_SAVED, with_old_values_masked, without_sensitive_values
from importer.profiles.matching import pinned_profiles
from importer.profiles.profile import Profile, signatures
from importer.profiles.queries import Profiles
from importer.resources.binding import Binding
from importer.services import Services
from importer.similar import queries as similar_queries
from importer.text import quoted
from importer.uploads import queries as upload_queries
from importer.uploads.upload import AppliedFix, Upload

# These options name columns by signature, so they only make sense together and with the profile's `headers`.
_COLUMN_CHOICES = (
    "columns",
    "fixed",
    "split",
    "join",
    "fill_down",
    "blank",
    "only",
    "remove_when",
    "unpivot",
    "unpivot_fields",
)
_ABSENT = object()


def profile_from_upload(
    before: Profile, layout: Layout, reading: UploadOptions, mapping: ColumnMapping
) -> Profile:
    """Return the profile `before`, changed to read, map and transform files as this upload did."""
    width = max([len(layout.headers), *(column + 1 for column in mapping.used_columns)])
    headers = [*layout.headers, *[""] * (width - len(layout.headers))]
    column_signatures = signatures(headers)
    undecided = set() if reading.confirmed or reading.save_profile else set(mapping.unknown)
    plain = mapping.plain_columns
    # A column that someone left out while it held values stays left out, also after a week without any.
    unwanted = {signature for signature, name in before.columns.items() if name == IGNORED} - set(
        before.blank
    )
    return replace(
        before,
        headers=headers,
        columns={
            signature: None if column in undecided else plain.get(column, IGNORED)
            for column, signature in enumerate(column_signatures)
        },
        blank=[
            column_signatures[column] for column in mapping.blank if column_signatures[column] not in unwanted
        ],
        fixed=mapping.fixed,
        split={
            column_signatures[mapping.sources[name][0]]: pattern for name, pattern in mapping.splits.items()
        },
        join={
            name: str(
                Pattern(tuple(column_signatures[column] for column in mapping.sources[name]), tuple(around))
            )
            for name, around in mapping.joins.items()
        },
        translate=mapping.translations,
        fill_down=[column_signatures[column] for column in mapping.filled_down if column < width],
        **mapping.rules_as_options(column_signatures),
        null=mapping.chosen_null,
        # Letting one file's doubts through must not switch the check off for later files unasked.
        keep=[word for word in mapping.keep if reading.save_profile or word in before.keep],
        two_digit_years=mapping.two_digit_years,
        source=mapping.source,
        hidden_rows=reading.hidden_rows or before.hidden_rows,
        headerless=layout.headerless,
        sheet=layout.sheet,
        sheets=layout.sheets,
        filled_sheets=layout.filled_sheets,
        header_row=layout.header_row if layout.headerless or reading.header_row else before.header_row,
        delimiter=reading.delimiter or before.delimiter,
        quotes=reading.quotes or before.quotes,
        # A file in Unicode or plain ASCII says nothing of the encoding that the next may be in.
        encoding=_encoding_in(layout, reading) or before.encoding,
        conventions=with_proved_conventions(before.conventions, mapping.proved) | mapping.chosen,
    )


def _encoding_in(layout: Layout, reading: UploadOptions) -> str | None:
    """Return the encoding worth saving: not Unicode, and either chosen or shown by accented letters."""
    is_guess = layout.encoding and not is_unicode(layout.encoding)
    return layout.encoding if is_guess and (layout.accented or reading.encoding) else None


def with_proved_conventions(conventions: dict[str, str], proved: dict[str, str]) -> dict[str, str]:
    """Add the date orders and decimal marks that a file proved. Where files disagree, store a blank."""
    return conventions | {
        name: option if conventions.get(name, option) == option else "" for name, option in proved.items()
    }


def merge_profiles(before: Profile, ours: Profile, stored: Profile) -> Profile:
    """Apply the changes from `before` to `ours` onto `stored`, which others may have changed meanwhile.

    Where both changed the same thing, ours wins.
    """
    result = Profile(**_merge(asdict(before), asdict(ours), asdict(stored)))
    translate = {
        name: dict({translation_key(old): (old, new) for old, new in table.items()}.values())
        for name, table in result.translate.items()
        if table
    }
    result = replace(
        result,
        translate=translate,
        null=_merge_words(before.null, ours.null, stored.null),
        keep=_merge_words(before.keep, ours.keep, stored.keep),
    )
    if before.headers == ours.headers == stored.headers and all(
        _source_of(result, name) in (_source_of(ours, name), _source_of(stored, name))
        for name in {*result.fixed, *(name for names in result.needed_columns.values() for name in names)}
    ):
        return result
    # A mixture would fill a field in a way that nobody chose, so one side's columns are taken whole.
    only_others_changed = _column_choices(ours) == _column_choices(before) != _column_choices(stored)
    winner = stored if only_others_changed else ours
    return replace(result, headers=winner.headers, **_column_choices(winner))


def _merge(before: Any, ours: Any, stored: Any) -> Any:
    """Merge one value three ways, and a dict key by key. `_ABSENT` stands for a missing key."""
    if ours == before:
        return stored
    if not isinstance(stored, dict):
        return ours
    before, ours = (side if isinstance(side, dict) else {} for side in (before, ours))
    values = {
        key: _merge(before.get(key, _ABSENT), ours.get(key, _ABSENT), stored.get(key, _ABSENT))
        for key in stored | ours
    }
    return {key: value for key, value in values.items() if value is not _ABSENT}


def _merge_words(before: list[str], ours: list[str], stored: list[str]) -> list[str]:
    return list(_merge(*map(dict.fromkeys, (before, ours, stored))))


def _column_choices(profile: Profile) -> dict[str, Any]:
    return {name: getattr(profile, name) for name in _COLUMN_CHOICES}


def _source_of(profile: Profile, name: str) -> tuple[object, ...]:
    """Return what fills a field in this profile, for comparing: its columns, join pattern and fixed value."""
    columns = sorted(
        column for column, names in profile.needed_columns.items() for filled in names if filled == name
    )
    return columns, profile.join.get(name), profile.fixed.get(name)


def profile_of(upload: Upload) -> Profile | None:
    """Return the upload's copy of its profile, or None if it has none or a profile only lent its matches."""
    return next(iter(pinned_profiles(upload.reading)), None) if upload.mapping.profile else None


def can_save_profile(upload: Upload) -> bool:
    """Say whether accepting the upload could write a profile that a later file would get.

    Importer's own reports and exports get no profile. A file with no header gets a profile only by naming it.
    """
    layout = upload.layout
    return bool(layout and not layout.written_by_us and (upload.mapping.profile or not layout.headerless))


def save_by_name(connection: Connection, upload: Upload, binding: Binding) -> None:
    """Save the options of an upload in Review under the name in its `save_profile`, if it has any."""
    reading, layout, name = upload.reading, upload.layout, upload.reading.save_profile
    if layout is None or not name:
        return
    profiles, notices = Profiles(connection, upload.resource, upload.tenant), upload.notices
    profiles.lock()
    own, stored = profile_of(upload), profiles.named(name)
    if stored and not reading.may_replace:  # someone took the name while the rows were being checked
        name, stored = profiles.unused_name([name]), None
        message = Message(
            "That name was taken meanwhile, so the profile is called {name}.", name=quoted(name)
        )
        notices = [*notices, message]
    profile = profile_from_upload(own or Profile(), layout, reading, upload.mapping)
    if own and stored and own.id == stored.id:
        profile = merge_profiles(own, profile, stored)
    elif stored:
        notices = [*notices, Message("The profile {name} was replaced.", name=quoted(stored.name))]
    profile = replace(profile, name=name, named=True, mode=upload.mode, confirmed=reading.confirmed)
    storable = without_sensitive_values(profile, binding)
    if storable != profile:
        notices = [*notices, SENSITIVE_NOT_SAVED]
    saved = profiles.save(replace(storable, id=stored.id if stored else None))
    pinned = asdict(replace(saved, upload_id=upload.id))
    upload_queries.change(
        connection,
        upload.id,
        reading=replace(reading, profile=name, pinned=pinned, save_profile=None, remember=None),
        mapping=replace(upload.mapping, profile=name),
        notices=notices,
    )


def save_accepted(
    connection: Connection, upload: Upload, fixes: Sequence[AppliedFix], binding: Binding
) -> None:
    """Merge the upload's options, and these fixes, into the profile for its kind of file.

    Call it only when a person accepts the upload.
    """
    reading, layout, own = upload.reading, upload.layout, profile_of(upload)
    choices = similar_queries.to_remember(connection, upload.id)
    is_asked = bool(reading.remember or fixes or choices)
    if layout is None or reading.remember is False or not (can_save_profile(upload) and (is_asked or own)):
        return
    profiles = Profiles(connection, upload.resource, upload.tenant)
    profiles.lock()
    known = profiles.all()
    stored = _stored_profile(known, upload, own)
    if own and not stored:
        return  # someone has deleted the profile
    profile = stored or Profile(name=profiles.unused_name(layout.headers), confirmed=False)
    # Unasked, a file adds no date order or decimal mark. It can only show a stored choice unreliable.
    proved = {
        name: option
        for name, option in upload.mapping.proved.items()
        if is_asked or name in profile.conventions
    }
    conventions = with_proved_conventions(profile.conventions, proved)
    # A named profile takes columns only from an upload that was read with it.
    if (reading.remember and own) or (
        not profile.named and (reading.remember or (is_asked and not profile.confirmed))
    ):
        before = own or Profile()
        ours = profile_from_upload(before, layout, reading, upload.mapping)
        # Someone who only asks to remember a fix has not asked to leave columns out of later files.
        profile = merge_profiles(before, ours if reading.remember else ours.with_ignored_undecided(), profile)
        conventions |= upload.mapping.chosen
        if not profile.named:  # that one file's quotes were right does not vouch for the next file's
            quotes = None if profile.quotes == "double" else profile.quotes
            profile = replace(profile, confirmed=True, quotes=quotes)
    if own and own.upload_id == upload.id and own.named:  # Review may have changed the mode since the save
        profile = replace(profile, mode=upload.mode)
    profile = replace(profile, conventions=conventions, translate=with_fixes(profile.translate, fixes))
    profile = replace(profile, near_duplicates=profile.near_duplicates | choices)
    storable = with_old_values_masked(profile, stored or Profile(), binding)
    if storable != profile:
        upload_queries.change(connection, upload.id, notices=[*upload.notices, SENSITIVE_NOT_SAVED])
    profiles.save(storable)
    if is_asked:
        profiles.delete(other for other in known if other.suggestion and other.fits(layout.headers))


def _stored_profile(known: Sequence[Profile], upload: Upload, own: Profile | None) -> Profile | None:
    """Find the upload's own profile as it is now, or else the profile that the next such file would get."""
    usable = [profile for profile in known if not profile.suggestion]
    same = next((profile for profile in usable if own and profile.id == own.id), None)
    if same or (own and own.named):
        return same
    fitting = [profile for profile in usable if profile.fits(upload.headers) and not profile.headerless]
    named = [profile for profile in fitting if profile.named]
    if len(named) == 1 and not own and upload.reading.profile != NO_PROFILE:
        return named[0]
    return next((profile for profile in fitting if not profile.named), None)


def with_fixes(tables: dict[str, dict[str, str]], fixes: Iterable[AppliedFix]) -> dict[str, dict[str, str]]:
    """Return the translations, by field, with one more for each of these fixes."""
    tables = dict(tables)
    for fix in fixes:
        tables[fix.field] = redirect_translations(tables.get(fix.field, {}), fix.value or "", fix.text)
    return tables


def options_for_corrections(
    services: Services, parent: Upload, file: BinaryIO, sheet: str | None = None
) -> UploadOptions:
    """Return the options that read a file of corrected rows the way that its `parent` upload was read.

    Columns are found by their headers, since a person may have moved or deleted some.
    """
    if parent.layout is None:
        return UploadOptions()
    binding, mapping = services.binding_for_upload(parent), parent.mapping
    profile = profile_from_upload(
        Profile(), parent.layout, UploadOptions(confirmed=True), mapping
    ).limited_to_fields(binding.fields)
    hints = UploadOptions(
        columns={profile.header_of(column): "" for column in profile.needed_columns}, pinned={}, sheet=sheet
    )
    # A corrected copy of a headerless file has no header either. An error report has one, and is recognised.
    hints.header_row = 0 if parent.layout.headerless else None
    try:
        with TableOpener.for_upload(services, parent, hints).open(file) as (table, _):
            layout = table.layout
    except Unreadable:
        return UploadOptions()  # receiving the file will report the cause
    positions = profile.positions_in(layout.headers)
    reading = profile.as_upload_options(
        {column: index for column, index in positions.items() if index < len(layout.headers)}
    )
    for name, option in mapping.conventions.items():
        if option and name in binding.fields and (convention := binding.fields[name].convention):
            for column, names in profile.needed_columns.items():
                if name in names and column in positions:
                    getattr(reading, convention)[f"#{positions[column] + 1}"] = option
    if parent.layout.headerless:
        reading.header_row = layout.header_row
    reading.keep = Profile(keep=mapping.keep).limited_to_fields(binding.fields).keep
    return replace(reading, profile=NO_PROFILE, seen=None if layout.doubt else table_location(layout))
