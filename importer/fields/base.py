"""Define `Field`, the base of every field type. A field turns a column of cells into values and problems.

A resource declares its fields, and `fit` completes each from its database column. `convert` then takes a
batch of cells from one column of the file, and puts each through these steps:

1. Apply the `translate` option, and trim the text. A blank becomes None, and skips the rest.
2. `parse` turns the text into a value, or raises `Invalid`.
3. `_check_and_cast` checks the limits, so they also bind what a subclass's `parse` returns.
4. The host's validators run.
5. `_doubt` and `_column_doubts` flag a value that can be stored, but is probably not what was meant.

To add a field type to Importer (`Email` in `text.py` is a short example):

1. Subclass `Field`. Override `parse` and `describe`, and `format` unless `str(value)` parses back.
2. Set `_column_kinds`, and give the class its own `_fingerprint_name`.
3. If its values are text, set `is_text`, and copy `Email._apply_column_limits`. Without that method, Review
   would not check the column's length. If a value can look like a number or a date, as a product code can,
   subclass `Text` instead: it flags the codes that a spreadsheet program has damaged.
4. If it has options, decorate `__init__` with `checks_option_types`. List each option in `_fingerprint_keys`,
   and in `FIELD_OPTIONS` in `standalone/toml.py`. Add samples to `tests/resources/test_fingerprint.py`.
5. Export it from `importer.fields` and `importer`, which also makes it a `type` in TOML. If it should be the
   default for a kind of column, add it to `default_classes.py`.
6. Write each text for admins as a `Message`. Run `make catalogues`, and translate the new entries in all four
   `.po` files, or `tests/i18n` fails.
7. Test it in `tests/fields`. Add it to the tables of types in `docs/fields.md` and `docs/toml.md`, and say in
   `docs/values.md` which cells it reads.

A host application needs only the first step. `docs/how-to/field-types.md` has an example.
"""

import copy
import datetime as dt
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any, ClassVar, Self, TypedDict, TypeVar, cast

import sqlalchemy as sa

from importer.errors import Doubtful, Invalid, SetupError
from importer.fields.column_types import Storage, is_required, storage_of
from importer.fields.problems import Problem
from importer.formats.cells import ERROR, UNCLEAR_DIGITS, UNSAVED_FORMULA, Cell, text_of
from importer.i18n.messages import Message, counted, wrap_host_text
from importer.option_types import check_option_types
from importer.text import UNSTORABLE, quoted, shorten_for_message, show_unstorable, tidy

Validator = Callable[[Any], object]
Initializer = TypeVar("Initializer", bound=Callable[..., None])

_FIELD_CLASS_NAMES = {"enum": "Choice", "datetime": "DateTime"}


def is_built_in(definition: type | FunctionType) -> bool:
    """Tell whether Importer defines this class or function, in whichever of its modules."""
    return (definition.__module__ or "").partition(".")[0] == "importer"


def checks_option_types(initializer: Initializer) -> Initializer:
    """Make a field's `__init__` raise SetupError for an argument that does not fit its annotation."""
    parameters = list(inspect.signature(initializer).parameters.values())[1:]
    positional = [
        parameter.name for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]

    @functools.wraps(initializer)
    def checked(self: Any, *arguments: Any, **options: Any) -> None:
        by_name = dict(zip(positional, arguments, strict=False)) | options
        owner = f"The field {by_name.get('name')!r}"
        check_option_types(owner, initializer, by_name)
        initializer(self, *arguments, **options)

    return cast(Initializer, checked)


@dataclass(frozen=True)
class ColumnFacts:
    """What a field needs to know about its upload and its whole column in order to validate one cell."""

    two_digit_years: str | None = None  # "past" or "future", as a person chose
    upload_year: int | None = None  # fixed, so that Review and the import agree across New Year
    # The rest is found from the column's cells while the file is staged.
    currency: str = ""  # the currency sign that most cells have
    odd_currencies: Sequence[str] = ()  # the signs that conflict with it; all signs if none has a majority
    holds_codes: bool = False  # a text column in which a workbook's date is out of place

    @property
    def year(self) -> int:
        return self.upload_year or dt.date.today().year


class FieldOptions(TypedDict, total=False):
    """The keyword arguments that every field takes, for a subclass's `**options`."""

    label: str | None
    aliases: Iterable[str]
    required: bool | None
    help: str
    validators: Iterable[Validator]
    translate: Mapping[str, str] | None
    into: str | None
    virtual: bool
    sensitive: bool


class Field:
    """One value that a file can supply for a record. Subclass it and override `parse` for your own type.

    One instance serves many uploads and threads. So `fit` and the methods that adapt a field to an upload
    return a changed copy.
    """

    # What a built-in class adds to a resource's fingerprint (see `resources/fingerprint.py`): its name, and
    # {key: attribute} besides those of its bases. Stored uploads hold digests of the name and the keys, so
    # those never change. To rename an attribute, change the right-hand side only. An attribute counts once it
    # is set on the instance. So if you add an option to a released field type, give it a default on the
    # class, and set it on the instance only when it is passed. Otherwise staged uploads return to Review.
    _fingerprint_name: ClassVar[str] = "Field"
    _fingerprint_keys: ClassVar[Mapping[str, str]] = {
        "name": "name",
        "required": "required",
        "validators": "validators",
        "max_length": "max_length",
        "reading": "reading",
        "_as_text": "_stores_as_text",
        "_translations": "_translations",
        "_into": "_into",
        "_virtual": "_virtual",
    }

    # "date_order" or "decimal", if a text can be read in two ways. See `conventional.py`.
    convention: ClassVar[str | None] = None
    is_text: ClassVar[bool] = False  # its values are text, even where they look like numbers
    ignores_case: ClassVar[bool] = False  # as a key, it matches a stored value in any case
    reads_links: ClassVar[bool] = False  # it gets the address behind a linked cell, in place of the caption
    input_type: ClassVar[str] = "text"  # the type of the HTML <input> for a value

    # The values of `Storage.kind` that it can fill. Any field can also fill a text column. With none
    # listed, the column's kind is not checked.
    _column_kinds: ClassVar[tuple[str, ...]] = ()
    _has_host_parse: ClassVar[bool] = False  # a host overrides `parse`, so the fast path must not bypass it

    reading: str | None = None  # the option of `convention` that the column follows, such as "dmy"
    _facts = ColumnFacts()
    max_length: int | None = None
    _stores_as_text = False  # its column is text, so a value such as a date is stored as `format` gives it
    # An instance has these three only where they are given, so that other fields keep their fingerprints.
    _translations: Mapping[str, str] = {}
    _into: str | None = None
    _virtual = False
    sensitive = False  # its values are masked, and are not kept once the upload has ended

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        owner = next(base for base in cls.__mro__ if "parse" in vars(base))
        cls._has_host_parse = not is_built_in(owner)

    @checks_option_types
    def __init__(
        self,
        name: str,
        *,
        label: str | None = None,
        aliases: Iterable[str] = (),
        required: bool | None = None,
        help: str = "",
        validators: Iterable[Validator] = (),
        translate: Mapping[str, str] | None = None,
        into: str | None = None,
        virtual: bool = False,
        sensitive: bool = False,
    ) -> None:
        words = name.replace("_", " ").strip()
        self.name = name
        self.label = wrap_host_text(label, words[:1].upper() + words[1:])
        self.aliases = (aliases,) if isinstance(aliases, str) else tuple(map(wrap_host_text, aliases))
        self.required = required
        self.help = wrap_host_text(help)
        self.validators = tuple(validators)
        if any(map(inspect.iscoroutinefunction, self.validators)):
            raise SetupError(
                f"A validator of {name!r} is async, so it would never run. Give a plain function."
            )
        if translate:
            if any(
                callable(new) or isinstance(new, list | tuple | set | Mapping) for new in translate.values()
            ):
                raise SetupError(f"The field {name!r}: translate must give one text for each cell.")
            self._translations = {
                tidy(str(old)).casefold(): "" if new is None else str(new) for old, new in translate.items()
            }
        if into and virtual:
            raise SetupError(f"The field {name!r} has both into and virtual. Keep one.")
        if into:
            self._into = into
        if virtual:
            self._virtual = True
        if sensitive:
            self.sensitive = True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    @property
    def is_virtual(self) -> bool:
        """Tell whether the field has no column, so that only the resource's own functions use its value."""
        return self._virtual

    @property
    def goes_into(self) -> str | None:
        """Return the name of the JSON column that holds this field's value, if `into` was given."""
        return self._into

    def parse(self, text: str) -> Any:
        """Return the value of a trimmed, non-blank text, or None to treat it as blank.

        Raise `Invalid`, or any ValueError, to refuse the text. The admin sees the error's message.
        """
        return text

    def format(self, value: Any) -> str:
        """Return a text that `parse` reads back as this value."""
        return "" if value is None else str(value)

    def describe(self) -> str:
        """Tell an admin, in a few words, what to write in this field."""
        return Message("Text")

    @property
    def options(self) -> list[str]:
        """List the texts that the field accepts, for a drop-down. Empty if they are not a fixed set."""
        return []

    def key_text(self, value: Any) -> str:
        """Return a text that is equal for two values exactly when they are the same key."""
        return value if type(value) is str else self.format(value)

    def _key_texts(self, values: list[Any]) -> list[str]:
        """Return the `key_text` of each value, and "" for a blank."""
        return ["" if value is None else self.key_text(value) for value in values]

    def same(self, stored: Any, value: Any) -> bool:
        """Tell whether writing `value` over `stored` would change nothing that a file can express."""
        if stored == value:
            return True
        if isinstance(stored, str):
            stored = tidy(stored) or None
        if stored is None or value is None:
            return stored is None and value in (None, "")
        return self.key_text(stored) == self.key_text(value)

    def reading_as(self, option: str | None) -> Self:
        """Return a copy that reads ambiguous text by this option of its convention, such as "dmy"."""
        field = copy.copy(self)
        field.reading = option
        return field

    def with_column_facts(self, facts: ColumnFacts) -> Self:
        """Return a copy that knows these facts about its upload and its column."""
        field = copy.copy(self)
        field._facts = facts
        return field

    def untranslated(self) -> Self:
        """Return a copy without the `translate` option, for a value that did not come from a file."""
        field = copy.copy(self)
        field._translations = {}
        return field

    def fit(self, column: sa.Column[Any], dialect: str) -> Self:
        """Return a copy that is completed from its database column, and is never looser than the column.

        Raise SetupError if the column cannot hold this type of field.
        """
        field = copy.copy(self)
        if field.required is None:
            field.required = is_required(column)
        storage = storage_of(column, dialect)
        if storage.kind in self._column_kinds:
            field._apply_column_limits(storage)
        elif storage.host_converts:
            pass  # only the host knows what its TypeDecorator accepts
        elif storage.kind in ("text", "untyped"):
            field._stores_as_text = bool(self._column_kinds) and "text" not in self._column_kinds
            if self._column_kinds or not column.foreign_keys:  # a lookup's text is not what its column stores
                field.max_length = lower_of(self.max_length, storage.length)
        elif self._column_kinds and not self._has_host_parse and storage.kind == "array":
            raise SetupError(
                f"The field {self.name!r} is declared as {type(self).__name__}, but its column is an array. "
                "Declare it as List, or by its bare name."
            )
        elif self._column_kinds and not self._has_host_parse and storage.kind != "other":
            class_name = _FIELD_CLASS_NAMES.get(storage.kind, storage.kind.title())
            raise SetupError(
                f"The field {self.name!r} is declared as {type(self).__name__}, but its column holds "
                f"{storage.kind} values. Declare it as {class_name}, or by its bare name."
            )
        return field

    def convert(self, cells: Sequence[Cell]) -> tuple[list[Any], dict[int, Problem]]:
        """Return one column's values (None where blank or invalid), and its problems by position.

        A doubt comes as a warning beside its value. The caller decides whether it blocks the row.
        """
        cells = self._apply_translations(cells)
        texts, kinds, problems = self._clean_cells(cells)
        can_use_fast_path = not (self._has_host_parse or self._stores_as_text or self.validators)
        values = self._fast_path(texts) if can_use_fast_path else [None] * len(texts)
        if None in values:
            # A workbook's numeric cells have a decimal point, whichever mark the column's text cells use.
            workbook_reader = self.reading_as("point") if kinds and self.convention == "decimal" else self
            for position in [index for index, value in enumerate(values) if value is None and texts[index]]:
                values[position], problem = (workbook_reader if position in kinds else self)._convert_text(
                    texts[position]
                )
                if problem:
                    problems[position] = problem
        for position, doubt in self._column_doubts(cells, texts, kinds):
            if values[position] is not None:
                problems[position] = self._problem(doubt, texts[position], warning=True)
        return values, problems

    def _apply_translations(self, cells: Sequence[Cell]) -> Sequence[Cell]:
        table = self._translations
        return [table.get(tidy(text_of(cell)).casefold(), cell) for cell in cells] if table else cells

    def _clean_cells(self, cells: Sequence[Cell]) -> tuple[list[str], dict[int, str], dict[int, Problem]]:
        """Return each cell's trimmed text, the kinds of the typed cells, and problems by position.

        A cell that no field could read, such as #N/A, gets a problem and a blank text.
        """
        kinds: dict[int, str] = {}
        problems: dict[int, Problem] = {}
        raw_texts = cast(Sequence[str], cells)
        try:
            all_text = "".join(raw_texts)
        except TypeError:
            kinds = {position: cell[0] for position, cell in enumerate(cells) if not isinstance(cell, str)}
            raw_texts = [cell if isinstance(cell, str) else cell[1] for cell in cells]
            all_text = "".join(raw_texts)
        texts = list(map(str.strip if all_text.isascii() else tidy, raw_texts))
        refused = {
            position: _cell_error(texts[position]) for position, kind in kinds.items() if kind == ERROR
        }
        if "\0" in all_text or (not all_text.isascii() and UNSTORABLE.search(all_text)):
            for position, text in enumerate(texts):
                if UNSTORABLE.search(text):
                    refused[position] = unstorable_error(text)
        for position, error in refused.items():
            problems[position] = self._problem(error, show_unstorable(texts[position]))
            texts[position] = ""
        return texts, kinds, problems

    def _convert_text(self, text: str) -> tuple[Any, Problem | None]:
        """Parse, check and validate one text. Return its value, and its problem or warning."""
        warning = None
        try:
            value = self.parse(text)
            if value is None:
                return None, None
            value = self._check_and_cast(value, text)
            for validator in self.validators:
                try:
                    if validator(value) is False and value is not False:  # the validator is a predicate
                        raise Invalid(Message("{text} is not allowed here. Check it.", text=quoted(text)))
                except Doubtful as doubt:
                    warning = warning or self._problem(doubt, text, warning=True)
            if own_doubt := self._doubt(text):  # a doubt may block the row, so it outranks a warning
                warning = self._problem(own_doubt, text, warning=True)
            if self._stores_as_text and not isinstance(value, str):
                value = Field._check_and_cast(self, self.format(value), text)
        except (ValueError, ArithmeticError) as error:
            return None, self._problem(error, text)
        return value, warning

    def _problem(self, error: Exception, text: str, *, warning: bool = False) -> Problem:
        """Turn an exception from `parse` or from a validator into a problem with this text."""
        reason = shorten_for_message(str(error), 500) if isinstance(error, ValueError) else ""
        message = reason or Message("{text} cannot be read. Check it and type it again.", text=quoted(text))
        if isinstance(error, Invalid):
            return Problem(error.code, message, self.name, text, error.suggestion, warning)
        return Problem("invalid", message, self.name, text)

    def _apply_column_limits(self, storage: Storage) -> None:
        """Adopt the limits of a column whose kind is in `_column_kinds`. `fit` calls this on its copy."""

    def _fast_path(self, texts: list[str]) -> list[Any]:
        """Convert the texts that are in the commonest spelling, all at once. Overriding this is optional.

        Each result must be what `_convert_text` would give, or None to leave that text to `_convert_text`.
        """
        return [None] * len(texts)

    def _check_and_cast(self, value: Any, text: str) -> Any:
        """Check a parsed value against the field's limits, and return it in the column's Python type."""
        if self.max_length is not None and isinstance(value, str) and len(value) > self.max_length:
            message = counted(
                len(value),
                "{text} is too long, at {count:,} character. Shorten it to {most:,}.",
                "{text} is too long, at {count:,} characters. Shorten it to {most:,}.",
                text=quoted(text),
                most=self.max_length,
            )
            raise Invalid(message, code="too_long")
        return value

    def _doubt(self, text: str) -> Doubtful | None:
        """Return a doubt about a text that was parsed. Texts that `_fast_path` converts skip this."""
        return None

    def _column_doubts(
        self, cells: Sequence[Cell], texts: list[str], kinds: dict[int, str]
    ) -> Iterable[tuple[int, Doubtful]]:
        """Return the doubts that are found by looking at all the cells together, with their positions."""
        return ()


def lower_of(first: Any, second: Any) -> Any:
    """Return the lower of two limits, where None means no limit."""
    return min((limit for limit in (first, second) if limit is not None), default=None)


def unstorable_error(text: str) -> Invalid:
    message = Message(
        "{text} has a hidden character that cannot be stored. Type it again.", text=quoted(text)
    )
    return Invalid(message, code="bad_character")


def _cell_error(text: str) -> Invalid:
    """Explain a cell that the file's reader marked as an error."""
    if text == UNSAVED_FORMULA:
        return Invalid(
            Message(
                "This formula has no saved result. Open the file in a spreadsheet program and save it again."
            ),
            code="unsaved_formula",
        )
    if text == UNCLEAR_DIGITS:
        return Invalid(
            Message(
                "This cell of the web page has two numbers side by side, and one may be hidden or struck "
                "out. Type the value, or copy the table from a browser and paste it into a new upload."
            ),
            code="unclear_digits",
        )
    return Invalid(
        Message("{text} is a spreadsheet error. Mend the formula, or type the value.", text=quoted(text)),
        code="cell_error",
    )
