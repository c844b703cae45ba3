"""What an upload teaches the profile of its layout."""

from dataclasses import asdict, replace
from typing import Any

from importer.reading import Layout
from importer.reading.layout import is_unicode
from importer.schema.mapping import IGNORED, Mapping, Reading
from importer.schema.profile import Profile
from importer.schema.shaping import Pattern
from importer.schema.signatures import signatures


def taught(before: Profile, layout: Layout, reading: Reading, mapping: Mapping) -> Profile:
    """All of how the file was read, mapped and shaped."""
    width = max([len(layout.headers), *(column + 1 for column in mapping.used)])
    headers = [*layout.headers, *[""] * (width - len(layout.headers))]
    at = signatures(headers)
    undecided = set() if reading.confirmed or reading.save_profile else set(mapping.unknown)
    plain = mapping.plain_columns
    return replace(
        shown_by(before, layout, mapping),
        headers=headers,
        columns={
            each: None if column in undecided else plain.get(column, IGNORED)
            for column, each in enumerate(at)
        },
        fixed=mapping.fixed,
        split={at[mapping.sources[name][0]]: pattern for name, pattern in mapping.splits.items()},
        join={
            name: str(Pattern(tuple(at[column] for column in mapping.sources[name]), tuple(around)))
            for name, around in mapping.joins.items()
        },
        translate=mapping.translations,
        fill_down=[at[column] for column in mapping.filled_down if column < width],
        null=mapping.chosen_null,
        two_digit_years=mapping.two_digit_years,
        hidden_rows=reading.hidden_rows or before.hidden_rows,
        headerless=layout.headerless,
        sheet=layout.sheet,
        sheets=layout.sheets,
        header_row=layout.header_row if layout.headerless or reading.header_row else before.header_row,
        delimiter=reading.delimiter or before.delimiter,
        quotes=reading.quotes or before.quotes,
        # A file in Unicode or plain ASCII says nothing of the encoding that the next may be in.
        encoding=_encoding_in(layout, reading) or before.encoding,
        conventions=_conventions(before, mapping) | mapping.chosen,
    )


def _encoding_in(layout: Layout, reading: Reading) -> str | None:
    is_guess = layout.encoding and not is_unicode(layout.encoding)
    return layout.encoding if is_guess and (layout.accented or reading.encoding) else None


def shown_by(before: Profile, layout: Layout, mapping: Mapping) -> Profile:
    """Only what the file itself proved."""
    if not before.columns:
        columns: dict[str, str | None] = dict.fromkeys(signatures(layout.headers))
        before = replace(before, headers=layout.headers, columns=columns, headerless=layout.headerless)
    return replace(
        before,
        conventions=_conventions(before, mapping),
        sheets=layout.sheets if before.sheets is None else before.sheets,
    )


def _conventions(before: Profile, mapping: Mapping) -> dict[str, str]:
    """Once two files of a layout have proved opposite things, the layout settles nothing."""
    was = before.conventions
    return was | {name: way if was.get(name, way) == way else "" for name, way in mapping.proved.items()}


def merged(before: Profile, lesson: Profile, present: Profile) -> Profile:
    """`present`, with what the lesson changed. Somebody may have edited it since the upload copied it."""
    return Profile(**_merged(asdict(before), asdict(lesson), asdict(present)))


def _merged(before: dict[str, Any], lesson: dict[str, Any], present: dict[str, Any]) -> dict[str, Any]:
    result = {name: each for name, each in present.items() if name in lesson or name not in before}
    for name, each in lesson.items():
        if name in before and each == before[name]:
            continue
        is_table = isinstance(each, dict) and name in present and name != "columns"
        result[name] = _merged(before.get(name, {}), each, present[name]) if is_table else each
    return result
