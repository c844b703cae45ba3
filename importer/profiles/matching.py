"""Find the profile that fits a file, and what it adds to the choices made for that file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from importer.formats import Layout
from importer.formats.text.encodings import read_in
from importer.i18n.messages import Message, counted, joined
from importer.mapping.column_matching import header_scorer, match_columns
from importer.mapping.options import IGNORED, Question, Reading, column_title, columns_named
from importer.profiles.profile import Profile, signatures
from importer.resources.binding import Binding
from importer.text import fold, listed, quoted

# Which profile a file is read with.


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


# What a profile adds to the choices made for one file, and what is said of that.


class Earlier:
    """`choices` are the profile's, by position in this file. The person's own win over them."""

    def __init__(
        self, binding: Binding, layout: Layout, reading: Reading, recalled: Recalled, can_ask: bool
    ) -> None:
        self._binding, self._headers, self._reading = binding, layout.headers, reading
        self._profile, self._name = recalled.profile.within(binding.fields), quoted(recalled.profile.name)
        self._proposes = can_ask and not reading.confirmed
        self.questions: list[Question] = []
        self.notices: list[str] = []
        self.choices = Reading()
        self.blank: list[int] = []  # the columns that the profile has only seen blank
        if recalled.rivals:
            names = listed([quoted(name) for name in recalled.rivals], 10)
            said = Message("Several profiles fit this file: {names}. Choose one.", names=names)
            self.questions.append(Question(said, "profile"))
        if recalled.fit is not Fit.NONE and not reading.complete:
            positions = self._profile.positions_in(self._headers)
            if recalled.fit is Fit.ASKED_FOR:
                self._find_lacking(positions)
            self.choices = self._profile.choices_at(positions)
            self._mention(recalled.fit)
        if recalled.holds:
            positions = self._profile.positions_in(self._headers)
            self.blank = [positions[each] for each in self._profile.blank if each in positions]

    def _find_lacking(self, positions: dict[str, int]) -> None:
        """A column that has only been renamed keeps its shaping."""
        profile, reading = self._profile, self._reading
        own = {name: columns_named(column, self._headers) for column, name in reading.columns.items()}
        columns, was = profile.columns_in(self._headers), signatures(profile.headers)
        for column, names in profile.needs.items():
            if column in positions:
                continue
            if reading.fed.issuperset(names):
                if len(chosen := own.get(profile.columns.get(column) or "?", [])) == 1:
                    positions[column] = chosen[0]
                continue
            said = Message(
                "The profile {name} needs the column {column}, for {labels}, and the file lacks it.",
                name=self._name,
                column=quoted(profile.header_of(column)),
                labels=joined((self._binding.fields[name].label for name in names), ", "),
            )
            place = was.index(column)
            if self._proposes and len(was) == len(columns) and columns[place] not in was:
                positions[column] = place
                title = quoted(column_title(self._headers, place))
                said = joined(
                    [said, Message("{title} has taken its place. Confirm that, or change it.", title=title)]
                )
            self.questions.append(Question(said, "map", names[0]))

    def _mention(self, fit: Fit) -> None:
        if fit is Fit.NEAR:
            said = Message(
                "This file has other columns than the profile {name}, which only lent its matches.",
                name=self._name,
            )
            if self._profile.suggestion:
                said = Message("These matches are suggested by an earlier upload that was not accepted.")
            if self._proposes:
                self.questions.append(
                    Question(joined([said, Message("Confirm them, or change them.")]), "map")
                )
            else:
                self.notices.append(said)
            return
        if fit is Fit.SAME and self._profile.confirmed:
            self.notices.append(
                Message("The profile {name} was used, as confirmed for an earlier file.", name=self._name)
            )
        else:
            self.notices.append(Message("The profile {name} was used.", name=self._name))

    def mention_ignored(self, unused: list[int]) -> None:
        """Those whose headers name a field, since anyone would expect them to be imported."""
        score = header_scorer(self._binding.fields.values())
        titles = [
            quoted(self._headers[column])
            for column in unused
            if self.choices.columns.get(f"#{column + 1}") == IGNORED and score([self._headers[column]])
        ]
        if titles:
            self.notices.append(
                counted(
                    len(titles),
                    "That profile leaves out the column {titles}.",
                    "That profile leaves out the columns {titles}.",
                    titles=listed(titles, 20),
                )
            )
