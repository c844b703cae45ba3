"""Find the columns of an upload's row rules in its file, and ask about a rule that cannot be applied."""

from collections.abc import Callable, Mapping, Sequence

from importer.i18n.messages import Message
from importer.mapping.options import (
    ColumnMapping,
    Question,
    UploadOptions,
    column_title,
    filled_twice_message,
)
from importer.privacy.sensitive import sensitive_fields
from importer.resources.binding import Binding
from importer.text import quoted


class RuleMapper:
    """Adds the row rules to a mapping. `find` returns the column of a name, or asks and returns None."""

    def __init__(
        self,
        binding: Binding,
        headers: Sequence[str],
        mapping: ColumnMapping,
        find: Callable[[str, str], int | None],
        questions: list[Question],
    ) -> None:
        self._binding, self._headers, self._mapping = binding, headers, mapping
        self._find, self._questions = find, questions

    def add_rules(self, own: UploadOptions, defaults: UploadOptions) -> None:
        """Add the profile's rules, from `defaults`, and the upload's `own`, which win column by column."""
        mapping = self._mapping
        if own.unpivot:
            self._unpivot(own)
        elif defaults.unpivot and own.filled_fields.isdisjoint(defaults.unpivot_fields):
            self._unpivot(defaults)
        mapping.only = self._conditions(defaults.only, "only") | self._conditions(own.only, "only")
        for options in (defaults, own):
            mapping.remove_when |= self._conditions(options.remove_when, "remove_when")

    def refuse_sensitive_columns(self) -> None:
        """Ask about a rule on a sensitive column, since summaries and profiles name a rule's values."""
        for option in ("only", "remove_when"):
            for column in map(int, getattr(self._mapping, option)):
                if not set(self._mapping.fields_of(column)).isdisjoint(sensitive_fields(self._binding)):
                    message = Message(
                        "The column {column} is sensitive, so rows cannot be chosen by its values.",
                        column=quoted(column_title(self._headers, column)),
                    )
                    self._ask(message, option)

    def _column(self, name: str, option: str) -> int | None:
        column = self._find(name, option)
        if column is not None and column >= len(self._headers):
            self._ask(Message("No column is called '{name}'.", name=name), option)
            return None
        return column

    def _ask(self, message: str, option: str, field: str = "") -> None:
        self._questions.append(Question(message, option, field))

    def _conditions(self, conditions: Mapping[str, list[str]], option: str) -> dict[str, list[str]]:
        by_column: dict[str, list[str]] = {}
        for name, values in conditions.items():
            if (column := self._column(name, option)) is not None:
                self._refuse_unpivoted([column], option)
                by_column[str(column)] = list(dict.fromkeys([*by_column.get(str(column), ()), *values]))
        return by_column

    def _unpivot(self, options: UploadOptions) -> None:
        mapping = self._mapping
        found = {self._column(name, "unpivot") for name in options.unpivot}
        other_uses = [*mapping.used_columns, *mapping.filled_down]
        mapping.unpivoted = sorted(column for column in found if column is not None)
        mapping.unpivot_headers = [self._headers[column] for column in mapping.unpivoted]
        self._refuse_unpivoted(other_uses, "unpivot")
        for column in mapping.unpivoted:
            if not self._headers[column]:
                message = Message(
                    "{column} has no header to put in a field.", column=column_title(self._headers, column)
                )
                self._ask(message, "unpivot")
        for name in options.unpivot_fields if mapping.unpivoted else ():
            if name in mapping.sources:
                self._ask(filled_twice_message(self._binding.fields[name].label), "unpivot", name)
            mapping.unpivot_fields.append(name)
            mapping.sources[name] = list(mapping.unpivoted)

    def _refuse_unpivoted(self, columns: Sequence[int], option: str) -> None:
        """Ask about each of these columns that is unpivoted, since most rows will not have its cell."""
        for column in sorted(set(columns).intersection(self._mapping.unpivoted)):
            message = Message(
                "The column {column} is turned into rows, so no other rule can use it.",
                column=quoted(column_title(self._headers, column)),
            )
            self._ask(message, option)
