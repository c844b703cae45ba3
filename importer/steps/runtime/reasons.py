"""Whether an error is a row's fault, and what to tell an admin of it."""

from sqlalchemy.exc import DBAPIError, SQLAlchemyError, StatementError

from importer.errors import Rejected, SetupError
from importer.logs import log_failure
from importer.messages import Message, joined
from importer.steps.runtime.parameters import lost_choices
from importer.steps.runtime.upload_work import Run
from importer.store.backends import trouble_of
from importer.store.backends.facts import Refusal, Trouble
from importer.targets.faults import HostFault, RowRefused
from importer.targets.target import DANGLING

_TOO_SLOW = Message("The database took too long over this row, and gave up.")
_LOGGED = Message("The application met an error with this row. Its log has the details.")
_REFUSALS = {
    "policy": Message("The database's access rules do not allow this row."),
    "character": Message("This row has a character that the database cannot store."),
    "value": Message("A value in this row is too long, too large or of the wrong kind for the database."),
    "reference": DANGLING,
    "rule": Message("This row breaks a rule of the database."),
    "unique": Message("Another record already has this value, which must be unique."),
}


def is_a_rows_fault(error: Exception) -> bool:
    if isinstance(error, DBAPIError):
        return trouble_of(error) in (Trouble.REFUSAL, Trouble.TOO_SLOW)
    if isinstance(error, StatementError):  # a column's type would not take a value
        return not isinstance(error.orig, SetupError)
    return isinstance(error, RowRefused | HostFault | UnicodeEncodeError)


def in_plain_words(run: Run, error: BaseException) -> str:
    """Never SQL, a traceback or a class's name."""
    said = _described(run, error)
    return (lost_choices(run) or said) if said == DANGLING else said


def _described(run: Run, error: BaseException) -> str:
    error = error.error if isinstance(error, HostFault) else error
    if isinstance(error, DBAPIError):
        is_slow = trouble_of(error) is Trouble.TOO_SLOW
        return _TOO_SLOW if is_slow else _explained(run, run.backend.refusal(error))
    if isinstance(error, StatementError) and error.orig:
        error = error.orig
    if isinstance(error, UnicodeEncodeError) and not run.resource.handler:
        return _REFUSALS["character"]
    is_meant = isinstance(error, ValueError | Rejected | RowRefused) or (
        run.resource.handler and not isinstance(error, SQLAlchemyError)
    )
    if is_meant and (said := str(error)):
        return said if isinstance(said, Message) else said[:1000]
    log_failure(run.upload.id, "a row raised", error)
    return _LOGGED


def _explained(run: Run, refusal: Refusal) -> str:
    columns = refusal.columns
    for index in run.target.records.indexes if run.target else ():
        if index.name and index.name == refusal.constraint:
            columns = sorted(index.columns)
    labels = {column.name: run.binding.field(name).label for name, column in run.binding.columns.items()}
    names = [labels[each] for each in columns if each in labels] or [
        each.replace("_", " ") for each in columns
    ]
    named = joined(names, " and ")
    if refusal.kind == "trigger":
        return Message("The database refused this row: {reason}", reason=refusal.said[:1000])
    if refusal.kind == "rule" and refusal.constraint.isidentifier():
        rule = refusal.constraint.replace("_", " ")
        return Message("This row breaks the rule '{rule}' of the database.", rule=rule)
    if refusal.kind == "unique" and named:
        return Message("Another record already has this {fields}, which must be unique.", fields=named)
    if refusal.kind == "blank":
        return Message("The database needs a value for {fields}.", fields=named)
    return _REFUSALS.get(refusal.kind) or Message("The database refused this row.")
