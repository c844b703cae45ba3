"""Keep the values of sensitive fields out of profiles, and out of the options that an ended upload keeps.

An option holds a value where it gives a field a fixed value, translates its cells, or picks rows by them.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from importer.i18n.messages import Message
from importer.mapping.options import ColumnMapping
from importer.privacy.masks import MASK
from importer.privacy.sensitive import SensitiveParts, sensitive_fields
from importer.profiles.profile import Profile
from importer.resources.binding import Binding
from importer.uploads.upload import Upload

ROW_RULES = ("only", "remove_when")  # the options that list values by column
SENSITIVE_NOT_SAVED = Message("A profile does not keep any value of a sensitive field.")


def _without_values(
    options: dict[str, Any], fields: Collection[str], columns: Collection[str] | None
) -> dict[str, Any]:
    """Return the options that can hold values, without those of these fields and columns, or all columns."""
    cleaned = {
        name: {field: value for field, value in options[name].items() if field not in fields}
        for name in options.keys() & {"fixed", "offered_fixed", "translate", "translations"}
    }
    for name in options.keys() & set(ROW_RULES):
        rule = options[name]
        cleaned[name] = rule | {column: [MASK] for column in rule if columns is None or column in columns}
    return cleaned


def without_sensitive_values(profile: Profile, binding: Binding) -> Profile:
    """Return a profile without any value of a sensitive field."""
    fields = sensitive_fields(binding)
    return replace(profile, **_without_values(vars(profile), fields, _columns_of(profile, fields)))


def masked_profile(profile: Profile, fields: Collection[str]) -> Profile:
    """Return a profile with a mask for each value of these fields."""
    cleaned = _without_values(vars(profile), fields, _columns_of(profile, fields))
    cleaned["fixed"] = dict.fromkeys(profile.fixed, MASK) | cleaned["fixed"]
    cleaned["translate"] = {name: {MASK: MASK} for name in profile.translate} | cleaned["translate"]
    return replace(profile, **cleaned)


def with_old_values_masked(profile: Profile, stored: Profile, binding: Binding) -> Profile:
    """Return a profile without sensitive values, but with a mask for each that `stored` had.

    Files relied on those values, so a later upload has to ask for them.
    """
    fields = sensitive_fields(binding)
    new = [name for name in fields if name not in stored.fixed and name not in stored.translate]
    return masked_profile(replace(profile, **_without_values(vars(profile), new, ())), fields)


def _columns_of(profile: Profile, fields: Collection[str]) -> list[str]:
    return [column for column, name in profile.columns.items() if name in fields]


def masked_mapping(mapping: ColumnMapping, parts: SensitiveParts) -> ColumnMapping:
    """Return a mapping without sensitive values. It still fills the same fields, for undo's sake."""
    cleaned = _without_values(vars(mapping), parts.fields, set(map(str, parts.columns)))
    return replace(mapping, **cleaned | {"fixed": dict.fromkeys(mapping.fixed, MASK) | cleaned["fixed"]})


def without_sensitive_options(upload: Upload, parts: SensitiveParts) -> Upload:
    """Return an upload whose options, with its copy of its profile, hold no value of a sensitive field."""
    reading, mapping = upload.reading, masked_mapping(upload.mapping, parts)
    # The options and the profile each name columns in their own way, so all of their rules are masked.
    columns = (
        () if all(getattr(mapping, name) == getattr(upload.mapping, name) for name in ROW_RULES) else None
    )
    pinned = reading.pinned and reading.pinned | _without_values(reading.pinned, parts.fields, columns)
    reading = replace(reading, pinned=pinned, **_without_values(vars(reading), parts.fields, columns))
    return replace(upload, reading=reading, mapping=mapping)
