"""What a profile adds to the choices made for one file, and what is said of that."""

from importer.messages import Message, counted, joined
from importer.reading import Layout
from importer.schema.binding import Binding
from importer.schema.fields.strings import listed, quoted
from importer.schema.mapping import IGNORED, Question, Reading, column_title, columns_named
from importer.schema.matching import header_scorer
from importer.schema.recall import Fit, Recalled
from importer.schema.signatures import signatures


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
