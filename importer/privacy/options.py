"""Keep the values of sensitive fields out of profiles, and out of the options that an ended upload keeps.

An option holds a value where it gives a field a fixed value, translates its cells, or picks rows by them.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar

from importer.i18n.messages import Message
from importer.privacy.sensitive import SensitiveParts, sensitive_fields
from importer.profiles.profile import Profile
from importer.resources.binding import Binding
from importer.uploads.upload import Upload

Value = TypeVar("Value")

SENSITIVE_NOT_SAVED = Message("A profile does not keep a fixed value or a translation for a sensitive field.")


def _without(by_field: dict[str, Value], fields: Collection[str]) -> dict[str, Value]:
    return {name: value for name, value in by_field.items() if name not in fields}


def without_sensitive_values(profile: Profile, binding: Binding) -> Profile:
    """Return a profile without the fixed values and the translations of sensitive fields."""
    fields = sensitive_fields(binding)
    return replace(
        profile, fixed=_without(profile.fixed, fields), translate=_without(profile.translate, fields)
    )


def without_sensitive_options(upload: Upload, parts: SensitiveParts) -> Upload:
    """Return an upload whose options, with its copy of its profile, hold no value of a sensitive field."""
    reading, mapping, fields = upload.reading, upload.mapping, parts.fields
    pinned: dict[str, Any] | None = reading.pinned and reading.pinned | {
        name: _without(reading.pinned.get(name, {}), fields) for name in ("fixed", "translate")
    }
    return replace(
        upload,
        reading=replace(
            reading,
            fixed=_without(reading.fixed, fields),
            translate=_without(reading.translate, fields),
            pinned=pinned,
        ),
        mapping=replace(
            mapping,
            # The field stays among those that the upload filled, since undo compares those.
            fixed={name: "" if name in fields else text for name, text in mapping.fixed.items()},
            offered_fixed=_without(mapping.offered_fixed, fields),
            translations=_without(mapping.translations, fields),
        ),
    )
