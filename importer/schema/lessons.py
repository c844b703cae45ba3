"""Turning an upload's choices into a profile, and merging that with what others have stored meanwhile."""

from dataclasses import asdict, replace
from typing import Any

from importer.reading import Layout
from importer.reading.layout import is_unicode
from importer.schema.mapping import IGNORED, Mapping, Reading
from importer.schema.profile import Profile
from importer.schema.shaping import Pattern, translation_key
from importer.schema.signatures import signatures

# These name columns by signature, so they only make sense together and with the profile's `headers`.
_COLUMN_CHOICES = ("columns", "fixed", "split", "join", "fill_down", "blank")
_ABSENT = object()


def taught(before: Profile, layout: Layout, reading: Reading, mapping: Mapping) -> Profile:
    """Return `before`, changed to read, map and shape files as this one was."""
    width = max([len(layout.headers), *(column + 1 for column in mapping.used)])
    headers = [*layout.headers, *[""] * (width - len(layout.headers))]
    at = signatures(headers)
    undecided = set() if reading.confirmed or reading.save_profile else set(mapping.unknown)
    plain = mapping.plain_columns
    # A column that someone left out while it held values stays left out, also after a week without any.
    unwanted = {each for each, name in before.columns.items() if name == IGNORED} - set(before.blank)
    return replace(
        before,
        headers=headers,
        columns={
            each: None if column in undecided else plain.get(column, IGNORED)
            for column, each in enumerate(at)
        },
        blank=[at[column] for column in mapping.blank if at[column] not in unwanted],
        fixed=mapping.fixed,
        split={at[mapping.sources[name][0]]: pattern for name, pattern in mapping.splits.items()},
        join={
            name: str(Pattern(tuple(at[column] for column in mapping.sources[name]), tuple(around)))
            for name, around in mapping.joins.items()
        },
        translate=mapping.translations,
        fill_down=[at[column] for column in mapping.filled_down if column < width],
        null=mapping.chosen_null,
        # Letting one file's doubts through must not switch the check off for later files unasked.
        keep=[word for word in mapping.keep if reading.save_profile or word in before.keep],
        two_digit_years=mapping.two_digit_years,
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
        conventions=with_proved(before.conventions, mapping.proved) | mapping.chosen,
    )


def _encoding_in(layout: Layout, reading: Reading) -> str | None:
    is_guess = layout.encoding and not is_unicode(layout.encoding)
    return layout.encoding if is_guess and (layout.accented or reading.encoding) else None


def with_proved(conventions: dict[str, str], proved: dict[str, str]) -> dict[str, str]:
    """Add the date orders and decimal marks that a file proved. One that files disagree on becomes blank."""
    return conventions | {
        name: way if conventions.get(name, way) == way else "" for name, way in proved.items()
    }


def merged(before: Profile, ours: Profile, stored: Profile) -> Profile:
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
        for name in {*result.fixed, *(name for names in result.needs.values() for name in names)}
    ):
        return result
    # A mixture would fill a field in a way that nobody chose, so one side's columns are taken whole.
    only_others_changed = _column_choices(ours) == _column_choices(before) != _column_choices(stored)
    winner = stored if only_others_changed else ours
    return replace(result, headers=winner.headers, **_column_choices(winner))


def _merge(before: Any, ours: Any, stored: Any) -> Any:
    if ours == before:
        return stored
    if not isinstance(stored, dict):
        return ours
    before, ours = (each if isinstance(each, dict) else {} for each in (before, ours))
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
    columns = sorted(column for column, names in profile.needs.items() for each in names if each == name)
    return columns, profile.join.get(name), profile.fixed.get(name)
