"""What can be wrong: with a cell or row, with an upload, or with a resource's declaration."""

from typing import NamedTuple


class Problem(NamedTuple):
    """A code, and a sentence that says how to mend it. A warning does not block its row."""

    code: str
    message: str
    field: str = ""  # blank when the whole row is meant
    value: str = ""
    suggestion: str = ""
    warning: bool = False


class Invalid(ValueError):
    """Raised by a field or validator: this value cannot be imported."""

    def __init__(self, message: str, *, code: str = "invalid", suggestion: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.suggestion = suggestion


class Doubtful(Invalid):
    """Raised by a validator: the value is imported, with a warning in Review."""

    def __init__(self, message: str, *, code: str = "warning") -> None:
        super().__init__(message, code=code)


class Rejected(Exception):
    """Raised by a handler to fail its row for good, or by a parameter's resolver to refuse the upload."""


class SetupError(Exception):
    """A mistake in how Importer or a resource is declared. The message gives the cure."""
