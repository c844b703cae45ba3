"""Opening an upload's file as a table, helped by the resource's fields and by its profiles."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import BinaryIO

from importer.errors import Refused
from importer.formats import Layout, Options, Score, Table, Unreadable, open_table
from importer.i18n.messages import Message, joined
from importer.mapping.column_matching import header_scorer
from importer.mapping.options import LAYOUT_OPTIONS, NO_PROFILE, Reading, place_of, position_named
from importer.profiles.matching import Fit, Recalled, pinned_in, recall, worth_trying
from importer.profiles.profile import Profile, signatures
from importer.profiles.queries import Profiles
from importer.resources.binding import Binding
from importer.resources.context import Actor
from importer.services import Services
from importer.text import fold, listed, quoted
from importer.uploads import files
from importer.uploads.queries import tenant_text
from importer.uploads.upload import Upload

NO_ROWS = Message("The file has a header but no data rows.")
_MOST_TRIED = 3  # each try opens the file again

Opener = Callable[[Options], Table]


def stored_file(services: Services, upload: Upload) -> BinaryIO:
    return files.open_parts(
        upload.file_size, lambda part: files.read_part(services.connection, upload.id, part)
    )


def with_profile(services: Services, resource: str, tenant: str | None, reading: Reading) -> Reading:
    """With a copy of the profile that it names, so that no later change to that reaches the upload."""
    if not reading.profile or reading.pinned is not None:
        return reading
    if reading.profile == NO_PROFILE:
        return replace(reading, pinned={})
    profiles = Profiles(services.connection, resource, tenant)
    if profile := profiles.named(reading.profile):
        return replace(reading, pinned=Recalled(profile, Fit.ASKED_FOR).pin)
    names = sorted(quoted(each.name) for each in profiles.all() if not each.suggestion)
    said = Message("There is no profile {name}.", name=quoted(reading.profile))
    cure = Message("Upload a file of that kind by hand, and save its profile under this name.")
    if names:
        cure = Message("Choose from: {known}.", known=listed(names, 20))
    raise Refused(joined([said, cure]), "profile")


def mode_under(upload: Upload, binding: Binding, recalled: Recalled) -> str:
    """Return the upload's mode, or that of a profile which it has just taken on, if it left that open."""
    mode, is_new = recalled.profile.mode, recalled.holds and recalled.profile.name != upload.mapping.profile
    is_possible = mode in binding.resource.modes and not (upload.choices.sync and mode == "create")
    return mode if mode and upload.reading.mode_from_profile and is_new and is_possible else upload.mode


def must_parse_again(upload: Upload, reading: Reading) -> bool:
    """Whether this reading may give other rows than those that are stored."""
    was, layout = upload.reading, upload.layout
    if layout is None or reading.seen not in (None, place_of(layout)):
        return True
    pairs: list[tuple[object, object]] = [(was.options, reading.options)]
    if reading.profile != was.profile:
        old, new = (next(iter(pinned_in(each)), Profile()) for each in (was, reading))
        pairs.append((old, new))
    return any(
        getattr(new, option) not in (getattr(old, option), getattr(layout, option, None) or ...)
        for old, new in pairs
        for option in LAYOUT_OPTIONS
    )


class Sight:
    """A file's reading, and the profiles that may help with it."""

    def __init__(
        self,
        services: Services,
        resource: str,
        actor: Actor,
        channel: str,
        reading: Reading,
    ) -> None:
        self._services, self._binding, self._reading = services, services.binding(resource, actor), reading
        self._can_ask = channel == "page"
        self._known = pinned_in(reading)
        if reading.pinned is None:
            stored = Profiles(services.connection, resource, tenant_text(actor)).all()
            # Without a header, only the width could match, which says nothing of what the columns hold.
            self._known = [
                each
                for each in stored
                if not each.headerless and (self._can_ask or (each.confirmed and not each.suggestion))
            ]

    @classmethod
    def of(cls, services: Services, upload: Upload, reading: Reading) -> "Sight":
        return cls(services, upload.resource, upload.actor, upload.channel, reading)

    def recall(self, layout: Layout) -> Recalled:
        return recall(self._known, self._reading, layout, self._binding, self._can_ask)

    @contextmanager
    def open(self, file: BinaryIO) -> Iterator[tuple[Table, Recalled]]:
        score = _scorer(self._binding, self._reading, self._known)
        opened: dict[Options, Table] = {}
        with ExitStack() as stack:

            def open_as(options: Options) -> Table:
                if options not in opened:
                    opened.clear()
                    stack.close()
                    file.seek(0)
                    opened[options] = stack.enter_context(
                        open_table(file, options, self._services.settings.limits, score)
                    )
                return opened[options]

            given, seen = self._reading.options, self._reading.seen
            table, recalled = self._best(open_as, given)
            if seen and seen != place_of(table.layout):
                sheet, header_row, delimiter = seen
                table, recalled = self._best(
                    open_as, replace(given, sheet=sheet, header_row=header_row, delimiter=delimiter)
                )
            yield table, recalled

    def _names_fields(self, layout: Layout) -> bool:
        """One such name in a row of several may be a value."""
        return header_scorer(self._binding.fields.values())(layout.headers) >= min(2, len(layout.headers))

    def _best(self, open_as: Opener, given: Options) -> tuple[Table, Recalled]:
        """A profile's way of reading counts only if it brings that profile's columns to light."""
        found = None
        is_asked_for = bool(self._reading.profile and self._known)
        try:
            found = open_as(given).layout
        except Unreadable as error:
            if not (is_asked_for and error.option):
                raise
        likely = [each for each in self._known if is_asked_for or (found and worth_trying(each, found))]
        if found and self._names_fields(found):  # read as a record, that header would be imported
            likely = [each for each in likely if not each.headerless]
        for profile in sorted(likely, key=lambda each: (each.suggestion, not each.named))[:_MOST_TRIED]:
            options = profile.settling(given, found)
            # A sheet may be gone, and the rest of the profile still hold.
            for tried in dict.fromkeys([options, replace(options, sheet=given.sheet)]):
                with suppress(Unreadable):
                    table = open_as(_as_far_as_needed(tried, given, found))
                    recalled = self.recall(table.layout)
                    if (
                        recalled.profile.name == profile.name
                        and recalled.holds
                        and profile.is_served_by(table.layout.headers)
                    ):
                        return table, recalled
        if is_asked_for:  # it lacks a column, which is best named as the profile would read the file
            with suppress(Unreadable):
                options = replace(
                    self._known[0].settling(given, found),
                    header_row=given.header_row,
                    delimiter=given.delimiter,
                )
                table = open_as(_as_far_as_needed(options, given, found))
                return table, self.recall(table.layout)
        table = open_as(given)
        return table, self.recall(table.layout)


def _as_far_as_needed(options: Options, given: Options, found: Layout | None) -> Options:
    """To choose what was found beyond doubt would open the file again for nothing."""
    if (
        found
        and not found.doubt
        and all(
            value in (getattr(given, name), getattr(found, name, None) or getattr(given, name))
            for name, value in vars(options).items()
        )
    ):
        return given
    return options


def _scorer(binding: Binding, reading: Reading, known: Sequence[Profile]) -> Score:
    by_fields = header_scorer(list(binding.fields.values()))
    remembered = [set(each.needs) for each in known]
    named = {fold(column) for column in reading.named_columns if position_named(column) is None}

    def score(cells: Sequence[str]) -> int:
        present = set(signatures(cells)) if remembered else set()
        chosen = len(named.intersection(map(fold, filter(None, cells)))) if named else 0
        return max([by_fields(cells) + chosen, *(len(names) for names in remembered if names <= present)])

    return score
