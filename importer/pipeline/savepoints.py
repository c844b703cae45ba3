"""Isolate the rows that the database or the host refuses, and explain each refusal."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy.exc import DBAPIError, SQLAlchemyError, StatementError

from importer.db.backends import error_kind_of
from importer.db.backends.facts import ErrorKind, Refusal
from importer.errors import Rejected, SetupError
from importer.i18n.messages import Message, joined
from importer.logs import log_failure
from importer.targets.errors import HostFault, RowRefused, host_code
from importer.targets.target import DANGLING
from importer.uploads.context import EndedTransaction, UploadContext
from importer.uploads.parameters import lost_choices

# Whether an error is a row's fault, and what to tell an admin of it.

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
        return error_kind_of(error) in (ErrorKind.REFUSAL, ErrorKind.TOO_SLOW)
    if isinstance(error, StatementError):  # a column's type would not take a value
        return not isinstance(error.orig, SetupError)
    return isinstance(error, RowRefused | HostFault | UnicodeEncodeError)


def in_plain_words(ctx: UploadContext, error: BaseException) -> str:
    """Never SQL, a traceback or a class's name."""
    said = _described(ctx, error)
    return (lost_choices(ctx) or said) if said == DANGLING else said


def _described(ctx: UploadContext, error: BaseException) -> str:
    error = error.error if isinstance(error, HostFault) else error
    if isinstance(error, DBAPIError):
        is_slow = error_kind_of(error) is ErrorKind.TOO_SLOW
        return _TOO_SLOW if is_slow else _explained(ctx, ctx.backend.refusal(error))
    if isinstance(error, StatementError) and error.orig:
        error = error.orig
    if isinstance(error, UnicodeEncodeError) and not ctx.resource.handler:
        return _REFUSALS["character"]
    is_meant = isinstance(error, ValueError | Rejected | RowRefused) or (
        ctx.resource.handler and not isinstance(error, SQLAlchemyError)
    )
    if is_meant and (said := str(error)):
        return said if isinstance(said, Message) else said[:1000]
    log_failure(ctx.upload.id, "a row raised", error)
    return _LOGGED


def _explained(ctx: UploadContext, refusal: Refusal) -> str:
    columns = refusal.columns
    for index in ctx.target.records.indexes if ctx.target else ():
        if index.name and index.name == refusal.constraint:
            columns = sorted(index.columns)
    labels = {column.name: ctx.binding.field(name).label for name, column in ctx.binding.columns.items()}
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


# Finding the rows that the database or the host refuses, without losing their neighbours.

Item = TypeVar("Item")
Result = TypeVar("Result")


class Tried(NamedTuple, Generic[Item, Result]):
    """Items that stood, with their result, or one that was refused, with the reason."""

    items: Sequence[Item]
    result: Result | None = None
    refusal: str | None = None


def in_savepoint(ctx: UploadContext, action: Callable[[], Result]) -> Result:
    """Do all of it or none."""
    with ctx.session.begin_nested() as savepoint:
        result = action()
        if ctx.session.get_nested_transaction() is not savepoint:
            raise EndedTransaction
        with host_code():
            ctx.session.flush()
        ctx.backend.check_deferred_constraints()
    return result


def write_isolating_failures(
    ctx: UploadContext, items: Sequence[Item], attempt: Callable[[Sequence[Item]], Result]
) -> Iterator[Tried[Item, Result]]:
    """Attempt the items together, and account for them in order. The caller may stop at any point.

    A refused batch is halved down to its first guilty item. Batches then start again from one and double,
    so a few bad items cost a few attempts each, and a run of them one attempt each.
    """
    transaction = ctx.session.get_transaction()
    start, size, suspects = 0, len(items), 0  # the next `suspects` items hold a refused one
    while start < len(items):
        size = min(max(1, suspects // 2) if suspects else size, ctx.most_at_once or len(items))
        some = items[start : start + size]
        try:
            tried = Tried(some, in_savepoint(ctx, lambda: attempt(some)))  # noqa: B023
            size, suspects = 2 * len(some), max(0, suspects - len(some))
        except Exception as error:
            if not is_a_rows_fault(error) or ctx.session.get_transaction() is not transaction:
                raise
            if error_kind_of(error) is ErrorKind.TOO_SLOW:
                ctx.most_at_once = len(some) // 2  # none, if it was one row that was slow
            if len(some) > 1:
                suspects = len(some)
                continue
            tried, size, suspects = Tried(some, refusal=in_plain_words(ctx, error)), 1, 0
        start += len(some)
        yield tried


def refusals(
    ctx: UploadContext, items: Sequence[Item], attempt: Callable[[Sequence[Item]], object]
) -> list[tuple[Item, str]]:
    """Do what can be done, and give the rest with their reasons."""
    return [
        (each.items[0], each.refusal)
        for each in write_isolating_failures(ctx, items, attempt)
        if each.refusal
    ]
