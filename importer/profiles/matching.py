"""Find the profile that fits a file, and what it adds to the choices made for that file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from importer.formats import Layout
from importer.formats.text.encodings import redecode
from importer.i18n.messages import Message, counted, joined
from importer.mapping.column_matching import header_scorer, match_columns
from importer.mapping.options import (
    IGNORED,
    ColumnMapping,
    Question,
    UploadOptions,
    column_title,
    columns_named,
)
from importer.privacy.masks import MASK
from importer.profiles.profile import Profile, signatures
from importer.resources.binding import Binding
from importer.text import fold, list_names, quoted


class Fit(Enum):
    """How well a profile fits a file."""

    NONE = auto()
    NEAR = auto()  # a suggestion, or made for other columns, so it only lends its matches
    SAME = auto()  # made for exactly these columns
    ASKED_FOR = auto()  # the upload's options name it


class ProfileMatch(NamedTuple):
    """The profile that was found for a file, and how well it fits."""

    profile: Profile = Profile()
    fit: Fit = Fit.NONE
    tied_names: Sequence[str] = ()  # the names of the profiles, if several fit equally well

    @property
    def applies(self) -> bool:
        """Say whether the profile applies in full, and does not merely lend its matches."""
        return self.fit in (Fit.SAME, Fit.ASKED_FOR)

    @property
    def pinned_copy(self) -> dict[str, Any]:
        """Return the copy of the profile that an upload keeps in its options, as `pinned`."""
        return {} if self.fit is Fit.NONE else asdict(self.profile)


def pinned_profiles(reading: UploadOptions) -> list[Profile]:
    """Return the upload's own copy of its profile, in a list that is empty if it has none."""
    return [Profile(**reading.pinned)] if reading.pinned else []


def find_matching_profile(
    known: Sequence[Profile], reading: UploadOptions, layout: Layout, binding: Binding, can_ask: bool
) -> ProfileMatch:
    """Find the profile that fits a file's layout best. `known` is newest first."""
    if reading.profile and known:
        return ProfileMatch(known[0], Fit.ASKED_FOR)
    if layout.written_by_us == "export":
        return ProfileMatch()  # an export has the resource's own columns, which no profile may redirect
    is_template = layout.headers == [field.label for field in binding.fields.values()]
    same = [
        profile
        for profile in known
        if profile.fits(layout.headers) and profile.headerless == layout.headerless and not profile.suggestion
    ]
    if len(named := [profile for profile in same if profile.named]) > 1:
        return ProfileMatch(tied_names=sorted(profile.name for profile in named))
    if named:
        return ProfileMatch(named[0], Fit.SAME)
    if same:
        # Everyone fills in the template, and one person's unwanted column or row is not the next one's.
        for_all = replace(same[0].with_ignored_undecided(), only={}, remove_when={})
        return ProfileMatch(for_all if is_template else same[0], Fit.SAME)
    if is_template or layout.headerless:
        return ProfileMatch()
    near = [
        profile
        for profile in known
        if _is_near(profile, layout, can_ask) and _can_lend(profile, layout, binding)
    ]
    if not near:
        return ProfileMatch()
    fullest = max(near, key=lambda profile: len(profile.needed_columns))
    lent = replace(
        fullest.with_ignored_undecided(), fixed={}, conventions={}, two_digit_years=None, source=None, keep=[]
    )
    return ProfileMatch(lent, Fit.NEAR)


def _is_near(profile: Profile, layout: Layout, can_ask: bool) -> bool:
    """Say whether a profile nearly fits: the file has all the columns that it needs.

    Where a person will look, it is also enough that just one column among several has a new name.
    """
    if profile.headerless or not profile.needed_columns:
        return False
    if profile.finds_needed_columns(layout.headers):
        return can_ask or not profile.changes_cells
    saved, present = set(profile.columns), set(profile.signatures_in(layout.headers))
    return can_ask and len(saved - present) == len(present - saved) == 1 and len(saved & present) > 1


def _can_lend(profile: Profile, layout: Layout, binding: Binding) -> bool:
    """Say whether the profile knows something that the file's headers do not say by themselves."""
    columns, positions = profile.signatures_in(layout.headers), profile.positions_in(layout.headers)
    exact = match_columns(dict(enumerate(layout.headers)), binding.fields.values()).exact
    by_header = {(columns[position], name) for position, name in exact.items()}
    matches = {(column, name) for column, name in profile.columns.items() if name in binding.fields}
    return profile.changes_cells or any(column in positions for column, _ in matches - by_header)


def worth_trying(profile: Profile, detected: Layout) -> bool:
    """Say whether the file may have this profile's columns, once it is read in the profile's way."""
    if profile.fits(detected.headers):
        return True
    if detected.doubt_option == "sheet" and profile.sheet in detected.sheets:
        return True
    if profile.encoding and detected.encoding and detected.accented:  # a wrong guess garbles the header too
        return profile.fits(redecode(detected.headers, detected.encoding, profile.encoding) or [])
    return bool(profile.delimiter) and fold("".join(detected.headers)) == fold("".join(profile.headers))


class ProfileDefaults:
    """What a profile adds to an upload's options, with the questions and notices about that.

    `choices` are the profile's options, with columns named by their position in this file. The upload's own
    options win over them.
    """

    def __init__(
        self,
        binding: Binding,
        layout: Layout,
        reading: UploadOptions,
        profile_match: ProfileMatch,
        can_ask: bool,
    ) -> None:
        self._binding, self._headers, self._reading = binding, layout.headers, reading
        self._profile, self._name = (
            profile_match.profile.limited_to_fields(binding.fields),
            quoted(profile_match.profile.name),
        )
        self._proposes = can_ask and not reading.confirmed
        self.questions: list[Question] = []
        self.notices: list[str] = []
        self.choices = UploadOptions()
        self.blank: list[int] = []  # the columns that the profile has only seen blank
        # The fields whose fixed value, or whose translations, the profile would give if they were not masked.
        self._masked_fixed: list[str] = []
        self._masked_translated: list[str] = []
        if profile_match.tied_names:
            names = list_names([quoted(name) for name in profile_match.tied_names], 10)
            message = Message("Several profiles fit this file: {names}. Choose one.", names=names)
            self.questions.append(Question(message, "profile"))
        if profile_match.fit is not Fit.NONE and not reading.complete:
            positions = self._profile.positions_in(self._headers)
            if profile_match.fit is Fit.ASKED_FOR:
                self._handle_missing_columns(positions)
            self.choices = self._profile.as_upload_options(positions)
            self._set_masks_aside(profile_match.fit is Fit.ASKED_FOR or can_ask)
            self._report_profile_used(profile_match.fit)
        if profile_match.applies:
            positions = self._profile.positions_in(self._headers)
            self.blank = [positions[column] for column in self._profile.blank if column in positions]

    def _set_masks_aside(self, uses_fixed: bool) -> None:
        """Take the masked fixed values and translations out of `choices`."""
        fixed, translate = self.choices.fixed, self.choices.translate
        for name in [name for name, text in fixed.items() if text == MASK]:
            del fixed[name]
            self._masked_fixed += [name] if uses_fixed else []
        for name in [name for name, table in translate.items() if table.get(MASK) == MASK]:
            del translate[name]
            self._masked_translated.append(name)

    def masked_value_questions(self, mapping: ColumnMapping) -> list[Question]:
        """Ask for each masked value that the file would have used, unless the upload gives its own."""
        filled = mapping.filled_fields
        wanted = {name: "fixed" for name in self._masked_fixed if name not in filled}
        for name in self._masked_translated:
            if name in filled and name not in mapping.translations:
                wanted[name] = "translate"
        return [
            Question(
                Message(
                    "The profile {name} had a fixed value or translations for {label}, which is now "
                    "sensitive. Give them for this upload, or save the profile again to do without them.",
                    name=self._name,
                    label=self._binding.fields[name].label,
                ),
                option,
                name,
            )
            for name, option in wanted.items()
            if not self._reading.confirmed
        ]

    def _handle_missing_columns(self, positions: dict[str, int]) -> None:
        """Ask about each needed column that the file lacks, unless the upload fills its fields.

        A column that was only renamed is added to `positions`, so that it keeps its transforms.
        """
        profile, reading = self._profile, self._reading
        own = {name: columns_named(column, self._headers) for column, name in reading.columns.items()}
        columns, saved = profile.signatures_in(self._headers), signatures(profile.headers)
        for column, names in profile.needed_columns.items():
            if column in positions:
                continue
            if (column in profile.only and not reading.only) or (
                column in profile.remove_when and not reading.remove_when
            ):
                message = Message(
                    "The profile {name} chooses rows by the column {column}, and the file lacks it.",
                    name=self._name,
                    column=quoted(profile.header_of(column)),
                )
                self.questions.append(Question(message, "only" if column in profile.only else "remove_when"))
                continue
            if reading.filled_fields.issuperset(names):
                if len(chosen := own.get(profile.columns.get(column) or "?", [])) == 1:
                    positions[column] = chosen[0]
                continue
            message = Message(
                "The profile {name} needs the column {column}, for {labels}, and the file lacks it.",
                name=self._name,
                column=quoted(profile.header_of(column)),
                labels=joined((self._binding.fields[name].label for name in names), ", "),
            )
            index = saved.index(column)
            if self._proposes and len(saved) == len(columns) and columns[index] not in saved:
                positions[column] = index
                title = quoted(column_title(self._headers, index))
                message = joined(
                    [
                        message,
                        Message("{title} has taken its place. Confirm that, or change it.", title=title),
                    ]
                )
            self.questions.append(Question(message, "map", names[0]))

    def _report_profile_used(self, fit: Fit) -> None:
        if fit is Fit.NEAR:
            message = Message(
                "This file has other columns than the profile {name}, which only lent its matches.",
                name=self._name,
            )
            if self._profile.suggestion:
                message = Message("These matches are suggested by an earlier upload that was not accepted.")
            if self._proposes:
                self.questions.append(
                    Question(joined([message, Message("Confirm them, or change them.")]), "map")
                )
            else:
                self.notices.append(message)
            return
        if fit is Fit.SAME and self._profile.confirmed:
            self.notices.append(
                Message("The profile {name} was used, as confirmed for an earlier file.", name=self._name)
            )
        else:
            self.notices.append(Message("The profile {name} was used.", name=self._name))

    def mention_ignored(self, unused: list[int]) -> None:
        """Add a notice of ignored columns whose headers name a field, since people expect those imported."""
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
                    titles=list_names(titles, 20),
                )
            )
