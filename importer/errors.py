"""Define the errors that Importer raises, and the errors that a host's code may raise to Importer."""


class Refused(Exception):
    """A request that cannot be met.

    The message is for the person who asked; `field` is the input at fault.
    """

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class TooLarge(Refused):
    """The file is over the size limit."""


class Forbidden(Refused):
    """This person may not take the action, though somebody else may."""


class Conflict(Refused):
    """The upload's status, or a change that the person has not seen, rules out the action."""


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
