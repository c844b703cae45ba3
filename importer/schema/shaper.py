"""Putting splits, joins, translations and filled-down columns into a mapping."""

from collections.abc import Callable, Collection

from importer.messages import Message
from importer.schema.binding import Binding
from importer.schema.mapping import Mapping, Question, Reading
from importer.schema.shaping import pattern_of, with_translations

# Gives the column that a name stands for, or else asks, naming the option.
Finder = Callable[..., int | None]


class Shaper:
    def __init__(self, binding: Binding, mapping: Mapping, find: Finder, questions: list[Question]) -> None:
        self._fields, self._mapping, self._find, self._questions = binding.fields, mapping, find, questions

    def shape(self, own: Reading, chosen: dict[int, str], earlier: Reading) -> None:
        """`chosen` are the columns of `own`, by position."""
        for name, text in own.split.items():
            if (column := self._find(name, "split")) is not None:
                self._split(column, text, ())
        for name, text in own.join.items():
            if name in self._fields:
                self._join(name, text)
        for column, name in chosen.items():
            if name in self._mapping.sources and column not in self._mapping.sources[name]:
                self._ask_for_one(name, "map")
        decided = {*chosen, *(self._mapping.sources[name][0] for name in self._mapping.splits)}
        for name, text in earlier.split.items():
            if (column := self._find(name, "split")) is not None and column not in decided:
                self._split(column, text, own.fed)
        for name, text in earlier.join.items():
            if name not in own.fed:
                self._join(name, text)
        filled = {self._find(name, "fill_down") for name in (*own.fill_down, *earlier.fill_down)}
        self._mapping.filled_down = sorted(column for column in filled if column is not None)
        self._mapping.null = list(dict.fromkeys([*earlier.null, *own.null]))
        self._mapping.keep = list(dict.fromkeys([*earlier.keep, *own.keep]))
        self._mapping.two_digit_years = own.two_digit_years or earlier.two_digit_years
        for name in self._fields:
            if table := with_translations(earlier.translate.get(name, {}), own.translate.get(name, {})):
                self._mapping.translations[name] = table

    def _split(self, column: int, text: str, taken: Collection[str]) -> None:
        pattern = pattern_of(text).renamed(
            lambda name: name if name in self._fields and name not in taken else ""
        )
        for name in filter(None, pattern.names):
            if self._claim(name, [column], "split"):
                self._mapping.splits[name] = str(pattern)

    def _join(self, name: str, text: str) -> None:
        pattern = pattern_of(text)
        found = [column for each in pattern.names if (column := self._find(each, "join", name)) is not None]
        if len(found) == len(pattern.names) and self._claim(name, found, "join"):
            self._mapping.joins[name] = list(pattern.around)
            # In a number or a date, or between brackets, a gap that closed would change the meaning.
            if not (self._fields[name].is_text and not pattern.around[0] and not pattern.around[-1]):
                self._mapping.rigid.append(name)

    def _claim(self, name: str, columns: list[int], option: str) -> bool:
        if name in self._mapping.sources:
            self._ask_for_one(name, option)
            return False
        self._mapping.sources[name] = columns
        return True

    def _ask_for_one(self, name: str, option: str) -> None:
        said = Message(
            "{label} is filled in two ways, by a pattern and by another column. Keep one.",
            label=self._fields[name].label,
        )
        self._questions.append(Question(said, option, name))
