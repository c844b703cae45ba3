"""Open an upload's file as a table, using the resource's fields and profiles to find its layout."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from importer.errors import Refused
from importer.formats import Layout, Options, Score, Table, Unreadable, open_table
from importer.i18n.messages import Message, joined
from importer.mapping.column_matching import header_scorer
from importer.mapping.options import LAYOUT_OPTIONS, NO_PROFILE, UploadOptions, position_named, table_location
from importer.privacy.options import masked_profile
from importer.privacy.sensitive import sensitive_fields
from importer.profiles.matching import Fit, ProfileMatch, find_matching_profile, pinned_profiles, worth_trying
from importer.profiles.profile import Profile, signatures
from importer.profiles.queries import Profiles
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.services import Services
from importer.text import fold, list_names, names_of_sheet, quoted
from importer.uploads import files
from importer.uploads.queries import tenant_text
from importer.uploads.upload import Upload

NO_ROWS = Message("The file has a header but no data rows.")
_MAX_PROFILES_TRIED = 3  # each try opens the file again

Opener = Callable[[Options], Table]


def stored_file(services: Services, upload: Upload) -> BinaryIO:
    return files.open_parts(
        upload.file_size, lambda part: files.read_part(services.connection, upload.whole_id, part)
    )


def pin_named_profile(
    services: Services, resource: str, actor: Actor, reading: UploadOptions
) -> UploadOptions:
    """Return the options with a copy of the profile that they name. Raise Refused if it does not exist.

    The upload keeps the copy, so that later changes to the profile do not affect it.
    """
    if not reading.profile or reading.pinned is not None:
        return reading
    if reading.profile == NO_PROFILE:
        return replace(reading, pinned={})
    profiles = Profiles(services.connection, resource, tenant_text(actor))
    if profile := profiles.named(reading.profile):
        masked = masked_profile(profile, sensitive_fields(services.binding_for_actor(resource, actor)))
        return replace(reading, pinned=ProfileMatch(masked, Fit.ASKED_FOR).pinned_copy)
    names = sorted(quoted(other.name) for other in profiles.all() if not other.suggestion)
    cause = Message("There is no profile {name}.", name=quoted(reading.profile))
    cure = Message("Upload a file of that kind by hand, and save its profile under this name.")
    if names:
        cure = Message("Choose from: {known}.", known=list_names(names, 20))
    raise Refused(joined([cause, cure]), "profile")


def effective_mode(upload: Upload, binding: Binding, profile_match: ProfileMatch) -> str:
    """Return the mode to import in: the upload's own, or that of a profile which it has just taken on.

    The profile's mode applies only if the upload left the mode open.
    """
    mode, is_new = (
        profile_match.profile.mode,
        profile_match.applies and profile_match.profile.name != upload.mapping.profile,
    )
    is_possible = mode in binding.resource.modes and not (upload.choices.sync and mode == "create")
    return mode if mode and upload.reading.mode_from_profile and is_new and is_possible else upload.mode


def must_parse_again(upload: Upload, reading: UploadOptions) -> bool:
    """Say whether these options may give other rows than the rows that are stored."""
    previous, layout = upload.reading, upload.layout
    if layout is None or reading.seen not in (None, table_location(layout)):
        return True
    pairs: list[tuple[object, object]] = [(previous.layout_options, reading.layout_options)]
    if reading.profile != previous.profile:
        old, new = (next(iter(pinned_profiles(options)), Profile()) for options in (previous, reading))
        pairs.append((old, new))
    # An option that now only states what was detected changes nothing. `...` equals no option's value.
    return any(
        getattr(new, option) not in (getattr(old, option), getattr(layout, option, None) or ...)
        for old, new in pairs
        for option in LAYOUT_OPTIONS
    )


class TableOpener:
    """Opens a file under an upload's options, and finds the profile that fits the file."""

    def __init__(
        self,
        services: Services,
        resource: str,
        actor: Actor,
        channel: str,
        reading: UploadOptions,
        *,
        is_part: bool = False,
    ) -> None:
        self._is_part = is_part
        self._services, self._binding, self._reading = (
            services,
            services.binding_for_actor(resource, actor),
            reading,
        )
        self._can_ask = channel == "page"
        profiles = pinned_profiles(reading)
        if reading.pinned is None:
            stored = Profiles(services.connection, resource, tenant_text(actor)).all()
            # Without a header, only the number of columns could match, which says nothing of their content.
            profiles = [
                profile
                for profile in stored
                if not profile.headerless
                and (self._can_ask or (profile.confirmed and not profile.suggestion))
            ]
        # A profile may be from before a field became sensitive.
        self._profiles = [masked_profile(profile, sensitive_fields(self._binding)) for profile in profiles]

    @classmethod
    def for_upload(cls, services: Services, upload: Upload, reading: UploadOptions) -> "TableOpener":
        return cls(
            services, upload.resource, upload.actor, upload.channel, reading, is_part=bool(upload.part)
        )

    def find_profile(self, layout: Layout) -> ProfileMatch:
        """Find the profile that fits a file with this layout."""
        return find_matching_profile(self._profiles, self._reading, layout, self._binding, self._can_ask)

    @contextmanager
    def open(self, file: BinaryIO) -> Iterator[tuple[Table, ProfileMatch]]:
        """Open the file, and yield its table with the profile that fits it.

        If a person has seen the table at some sheet, header row and delimiter, it is read from there.
        """
        score = _header_scorer_with_hints(self._binding, self._reading, self._profiles)
        links = any(field.reads_links for field in self._binding.fields.values())
        opened: dict[Options, Table] = {}
        with ExitStack() as stack:

            def open_as(options: Options) -> Table:
                if options not in opened:
                    opened.clear()
                    stack.close()
                    file.seek(0)
                    own = replace(options, others_are_read=self._is_part)
                    opened[options] = stack.enter_context(
                        open_table(file, own, self._services.settings.limits, score, links=links)
                    )
                return opened[options]

            chosen, seen = self._reading.layout_options, self._reading.seen
            table, profile_match = self._open_with_best_profile(open_as, chosen)
            if not seen and (sheet := self._sheet_with_own_name(table.layout, open_as, score)):
                table, profile_match = self._open_with_best_profile(open_as, replace(chosen, sheet=sheet))
            elif not any(table is other for other in opened.values()):  # trying that sheet has closed it
                table, profile_match = self._open_with_best_profile(open_as, chosen)
            if seen and seen != table_location(table.layout):
                sheet, header_row, delimiter = seen
                table, profile_match = self._open_with_best_profile(
                    open_as, replace(chosen, sheet=sheet, header_row=header_row, delimiter=delimiter)
                )
            yield table, profile_match

    def _sheet_with_own_name(self, layout: Layout, open_as: Opener, score: Score) -> str | None:
        """Return the sheet that has the resource's name, if several sheets fit and it is one of them."""
        if not (layout.doubt and layout.doubt_option == "sheet"):
            return None
        resource = self._binding.resource
        own = {fold(name) for name in (resource.name, resource.label, resource.singular) if name}
        named = [sheet for sheet in layout.filled_sheets or layout.sheets if own & names_of_sheet(sheet)]
        with suppress(Unreadable):
            if len(named) == 1:
                headers = open_as(replace(self._reading.layout_options, sheet=named[0])).layout.headers
                return named[0] if 3 * score(headers) >= 2 * score(layout.headers) else None
        return None

    def _names_fields(self, layout: Layout) -> bool:
        """Say whether the header names fields. It takes two, since a single such name may be a value."""
        return header_scorer(self._binding.fields.values())(layout.headers) >= min(2, len(layout.headers))

    def _open_with_best_profile(self, open_as: Opener, chosen: Options) -> tuple[Table, ProfileMatch]:
        """Open the file with the layout options of the best profile, or else with only the chosen options.

        A profile's options count only if the file, read that way, has that profile's columns.
        """
        detected = None
        is_asked_for = bool(self._reading.profile and self._profiles)
        try:
            detected = open_as(chosen).layout
        except Unreadable as error:
            if not (is_asked_for and error.option):
                raise
        likely = [
            profile
            for profile in self._profiles
            if is_asked_for or (detected and worth_trying(profile, detected))
        ]
        if detected and self._names_fields(detected):  # a headerless profile would import that header
            likely = [profile for profile in likely if not profile.headerless]
        for profile in sorted(likely, key=lambda profile: (profile.suggestion, not profile.named))[
            :_MAX_PROFILES_TRIED
        ]:
            options = profile.complete_layout_options(chosen, detected)
            # The profile's sheet may be gone while the rest of the profile still applies.
            for tried in dict.fromkeys([options, replace(options, sheet=chosen.sheet)]):
                with suppress(Unreadable):
                    table = open_as(_unless_redundant(tried, chosen, detected))
                    profile_match = self.find_profile(table.layout)
                    if (
                        profile_match.profile.name == profile.name
                        and profile_match.applies
                        and profile.finds_needed_columns(table.layout.headers)
                    ):
                        return table, profile_match
        if is_asked_for:
            # The file lacks a column. Read it the profile's way, so that the question names the right one.
            with suppress(Unreadable):
                options = replace(
                    self._profiles[0].complete_layout_options(chosen, detected),
                    header_row=chosen.header_row,
                    delimiter=chosen.delimiter,
                )
                table = open_as(_unless_redundant(options, chosen, detected))
                return table, self.find_profile(table.layout)
        table = open_as(chosen)
        return table, self.find_profile(table.layout)


def _unless_redundant(options: Options, chosen: Options, detected: Layout | None) -> Options:
    """Return `options`, or just `chosen` if they add only what was already detected beyond doubt.

    That avoids opening the file again for the same result.
    """
    if (
        detected
        and not detected.doubt
        and all(
            value in (getattr(chosen, name), getattr(detected, name, None) or getattr(chosen, name))
            for name, value in vars(options).items()
        )
    ):
        return chosen
    return options


def _header_scorer_with_hints(binding: Binding, reading: UploadOptions, profiles: Sequence[Profile]) -> Score:
    """Return a function that scores a row as the header.

    A row scores by naming fields, columns that the options name, or all the columns that a profile needs.
    """
    by_fields = header_scorer(list(binding.fields.values()))
    remembered = [set(profile.needed_columns) for profile in profiles]
    named = {fold(column) for column in reading.named_columns if position_named(column) is None}

    def score(cells: Sequence[str]) -> int:
        present = set(signatures(cells)) if remembered else set()
        chosen = len(named.intersection(map(fold, filter(None, cells)))) if named else 0
        return max([by_fields(cells) + chosen, *(len(names) for names in remembered if names <= present)])

    return score
