"""Which profile a file is read with."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from importer.reading import Layout
from importer.reading.text.accents import read_in
from importer.schema.binding import Binding
from importer.schema.mapping import Reading
from importer.schema.matching import match_columns
from importer.schema.profile import Profile
from importer.schema.similarity import fold


class Fit(Enum):
    NONE = auto()
    NEAR = auto()  # a suggestion, or made for other columns, so it only lends its matches
    SAME = auto()
    ASKED_FOR = auto()


class Recalled(NamedTuple):
    profile: Profile = Profile()
    fit: Fit = Fit.NONE
    rivals: Sequence[str] = ()  # the names of several that fit equally

    @property
    def holds(self) -> bool:
        """Whether the profile is this file's own."""
        return self.fit in (Fit.SAME, Fit.ASKED_FOR)

    @property
    def pin(self) -> dict[str, Any]:
        """The copy that an upload keeps."""
        return {} if self.fit is Fit.NONE else asdict(self.profile)


def pinned_in(reading: Reading) -> list[Profile]:
    return [Profile(**reading.pinned)] if reading.pinned else []


def recall(
    known: Sequence[Profile], reading: Reading, layout: Layout, binding: Binding, can_ask: bool
) -> Recalled:
    """`known` is newest first."""
    if reading.profile and known:
        return Recalled(known[0], Fit.ASKED_FOR)
    if layout.written_by_us == "export":
        return Recalled()  # it has the resource's own columns, which no profile may redirect
    is_template = layout.headers == [each.label for each in binding.fields.values()]
    same = [
        each
        for each in known
        if each.fits(layout.headers) and each.headerless == layout.headerless and not each.suggestion
    ]
    if len(named := [each for each in same if each.named]) > 1:
        return Recalled(rivals=sorted(each.name for each in named))
    if named:
        return Recalled(named[0], Fit.SAME)
    if same:
        # Everyone fills in the template, and one person's unwanted column is not the next one's.
        return Recalled(same[0].without_ignoring() if is_template else same[0], Fit.SAME)
    if is_template or layout.headerless:
        return Recalled()
    near = [each for each in known if _is_near(each, layout, can_ask) and _can_lend(each, layout, binding)]
    if not near:
        return Recalled()
    fullest = max(near, key=lambda each: len(each.needs))
    lent = replace(fullest.without_ignoring(), fixed={}, conventions={}, two_digit_years=None, keep=[])
    return Recalled(lent, Fit.NEAR)


def _is_near(profile: Profile, layout: Layout, can_ask: bool) -> bool:
    """Whether all its columns are here or, where a person will look, one among several has a new name."""
    if profile.headerless or not profile.needs:
        return False
    if profile.is_served_by(layout.headers):
        return can_ask or not profile.shapes
    was, now = set(profile.columns), set(profile.columns_in(layout.headers))
    return can_ask and len(was - now) == len(now - was) == 1 and len(was & now) > 1


def _can_lend(profile: Profile, layout: Layout, binding: Binding) -> bool:
    """Whether it knows something that the headers here do not say."""
    columns, here = profile.columns_in(layout.headers), profile.positions_in(layout.headers)
    exact = match_columns(dict(enumerate(layout.headers)), binding.fields.values()).exact
    plain = {(columns[position], name) for position, name in exact.items()}
    matches = {(column, name) for column, name in profile.columns.items() if name in binding.fields}
    return profile.shapes or any(column in here for column, _ in matches - plain)


def worth_trying(profile: Profile, found: Layout) -> bool:
    """Whether the file may have this profile's columns, once it is read in the profile's way."""
    if profile.fits(found.headers):
        return True
    if found.doubt_option == "sheet" and profile.sheet in found.sheets:
        return True
    if profile.encoding and found.encoding and found.accented:  # a wrong guess garbles the header too
        return profile.fits(read_in(found.headers, found.encoding, profile.encoding) or [])
    return bool(profile.delimiter) and fold("".join(found.headers)) == fold("".join(profile.headers))
