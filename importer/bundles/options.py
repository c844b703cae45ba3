"""Parse a bundle's upload options. One that starts with `PART:` is for that part, and any other for all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from importer.bundles.declaration import Bundle
from importer.errors import Refused
from importer.fields.problems import parse_keep_option
from importer.i18n.messages import Message, joined
from importer.mapping.option_parsing import (
    REPEATABLE_OPTIONS,
    parse_text,
    parse_text_list,
    parse_upload_options,
)
from importer.mapping.options import UploadOptions
from importer.resources.binding import Binding
from importer.resources.resource import Resource
from importer.uploads.upload import Upload

# The options that a single upload takes once, and a bundle once for each part.
ONCE_FOR_EACH_PART = ("sheet", "header_row")
ALL_SKIPPED = Message("Every part is skipped, so there is nothing to import.")
# The attributes of a bundle's options that may be set for all parts.
_SHARED = (
    *("header_row", "delimiter", "encoding", "quotes", "hidden_rows", "two_digit_years", "null", "keep"),
    *("source", "date_order", "decimal", "save_profile"),
)
_NAME_NO_COLUMN = ("null", "keep")
_NAME_A_COLUMN_BEFORE_EQUALS = ("date_order", "decimal")


def parse_options_for(
    resource: Resource, raw: Mapping[str, Any], onto: UploadOptions | None = None, headers: Sequence[str] = ()
) -> UploadOptions:
    """Do as `parse_upload_options`, for a resource that may be a bundle."""
    raw = dict(raw)
    skipped = parse_text_list(raw.pop("skip_part", None), "skip_part")
    if not isinstance(resource, Bundle):
        if skipped:
            raise Refused(Message("{label} has no parts to skip.", label=resource.label), "skip_part")
        for name in raw.keys() & ONCE_FOR_EACH_PART:
            if isinstance(raw[name], tuple | list):  # from a flag or a form, where the last one counts
                raw[name] = next(reversed(raw[name]), None)
        return parse_upload_options(raw, onto, headers)
    sheets = _sheets(resource, raw.pop("sheet", None))
    shared: dict[str, Any] = {}
    by_part: dict[str, dict[str, Any]] = {}
    for option, value in raw.items():
        for part, own in _divide_among_parts(resource, option, value).items():
            (by_part.setdefault(part, {}) if part else shared)[option] = own
    reading = parse_upload_options(shared, onto)
    skip_part = [*reading.skip_part, *(_part(resource, name, "skip_part") for name in skipped)]
    return replace(
        reading,
        part_sheets=reading.part_sheets | sheets,
        skip_part=[part for part in dict.fromkeys(skip_part) if part not in sheets],
        parts={part: reading.parts.get(part, {}) | by_part.get(part, {}) for part in reading.parts | by_part},
    )


def _part(bundle: Bundle, name: str, option: str) -> str:
    if part := bundle.part_named(name):
        return part
    message = Message(
        "{label} has no part {name}. Its parts are {known}.",
        label=bundle.label,
        name=repr(name),
        known=", ".join(bundle.parts),
    )
    raise Refused(message, option)


def _sheets(bundle: Bundle, raw: Any) -> dict[str, str]:
    """Parse the option `sheet`, which for a bundle is PART=SHEET."""
    if isinstance(raw, Mapping):
        raw = [f"{parse_text(part, 'sheet')}={parse_text(sheet, 'sheet')}" for part, sheet in raw.items()]
    sheets = {}
    for word in parse_text_list(raw, "sheet"):
        name, _, sheet = word.partition("=")
        if not sheet:
            raise Refused(
                Message("For a bundle, sheet takes PART=SHEET, not {word}.", word=repr(word)), "sheet"
            )
        sheets[_part(bundle, name, "sheet")] = sheet
    return sheets


def _divide_among_parts(bundle: Bundle, option: str, value: Any) -> dict[str, Any]:
    """Divide an option's value among the parts that it names. What is meant for all is under ""."""
    if value in (None, "", [], ()):
        return {}
    if option not in (*REPEATABLE_OPTIONS, *ONCE_FOR_EACH_PART) or isinstance(value, int):
        return {"": value}
    divided: dict[str, Any] = {}
    if isinstance(value, Mapping):
        for name, own in value.items():
            part, rest = _split_off_part(bundle, option, parse_text(name, option), names_a_column=True)
            divided.setdefault(part, {})[rest] = own if isinstance(own, Mapping) else parse_text(own, option)
        return divided
    for word in parse_text_list(value, option):
        names_a_column = option in REPEATABLE_OPTIONS and option not in _NAME_NO_COLUMN
        if option in _NAME_A_COLUMN_BEFORE_EQUALS:
            names_a_column = "=" in word
        part, rest = _split_off_part(bundle, option, word, names_a_column=names_a_column)
        divided.setdefault(part, []).append(rest)
    return {part: words[-1] for part, words in divided.items()} if option in ONCE_FOR_EACH_PART else divided


def _split_off_part(bundle: Bundle, option: str, word: str, *, names_a_column: bool) -> tuple[str, str]:
    name, colon, rest = word.partition(":")
    if colon and (part := bundle.part_named(name)):
        return part, rest
    if names_a_column:
        message = Message(
            "Say which part {option} is for, as in {example}.",
            option=option,
            example=repr(f"{next(iter(bundle.parts))}:{word}"),
        )
        raise Refused(
            joined([message, Message("The parts are {known}.", known=", ".join(bundle.parts))]), option
        )
    return "", word


def options_of_part(shared: UploadOptions, part: str, binding: Binding) -> UploadOptions:
    """Return the options that a new part is read with: its own, on top of those for all parts."""
    keep = [word for word in shared.keep if parse_keep_option(word)[0] in ("", *binding.fields)]
    base = replace(shared, keep=keep, parts={}, part_sheets={}, skip_part=[], pinned=None, confirmed=False)
    own = parse_upload_options(shared.parts.get(part, {}), base)
    own.merge_value_options(own, base)
    return own


def changed_readings(
    bundle: Upload, parts: Sequence[Upload], reading: UploadOptions
) -> Iterator[tuple[Upload, UploadOptions | None]]:
    """Yield each part that a bundle's new options concern, with its own new options, or None to skip it."""
    before, staged = bundle.reading, [part for part in parts if part.part not in bundle.reading.skip_part]
    if brought_back := set(before.skip_part) - set(reading.skip_part):
        message = Message(
            "{part} has been skipped. To import it, upload the file again.", part=min(brought_back)
        )
        raise Refused(message, "sheet")
    if all(part.part in reading.skip_part for part in staged):
        raise Refused(ALL_SKIPPED, "skip_part")
    shared = {
        name: value
        for name, value in vars(reading).items()
        if name in _SHARED and value != getattr(before, name)
    }
    for part in staged:
        name = part.part or ""
        own = reading.parts.get(name, {})
        if reading.part_sheets.get(name) != before.part_sheets.get(name):
            own = own | {"sheet": reading.part_sheets[name]}
        if name in reading.skip_part:
            yield part, None
        elif own or shared or part.status == "mapping":
            chosen = parse_upload_options(own, replace(part.reading, **shared), part.headers)
            yield part, replace(chosen, confirmed=chosen.confirmed or reading.confirmed)
