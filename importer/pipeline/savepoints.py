"""Isolate the rows that the database or the host refuses, and explain each refusal."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from sqlalchemy.exc import DBAPIError, SQLAlchemyError, StatementError

from importer.db.backends import error_kind_of
from importer.db.backends.facts import ErrorKind, Refusal
from importer.errors import Rejected, SetupError
from importer.i18n.messages import Message, joined
from importer.logs import log_failure
from importer.privacy.host_messages import WITHHELD
from importer.privacy.host_queries import watching_queries
from importer.resources.quoting import quoting
from importer.targets.errors import HostFault, RowRefused, host_code
from importer.targets.target import DANGLING
from importer.uploads.context import EndedTransaction, UploadContext
from importer.uploads.parameters import describe_withdrawn_choices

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

Item = TypeVar("Item")
Result = TypeVar("Result")


class Attempt(NamedTuple, Generic[Item, Result]):
    """Either items that were written, with their `result`, or one item that was refused, with the reason."""

    items: Sequence[Item]
    result: Result | None = None
    refusal: str | None = None


def in_savepoint(ctx: UploadContext, action: Callable[[], Result]) -> Result:
    """Run an action in a savepoint, and make any refusal happen there and not at the commit."""
    with ctx.session.begin_nested() as savepoint:
        result = action()
        if ctx.session.get_nested_transaction() is not savepoint:
            raise EndedTransaction
        with host_code():
            ctx.session.flush()
        ctx.backend.check_deferred_constraints()
    return result


def write_isolating_failures(
    ctx: UploadContext, items: Sequence[Item], write: Callable[[Sequence[Item]], Result]
) -> Iterator[Attempt[Item, Result]]:
    """Write the items in as few savepoints as possible, and yield what became of them, in order.

    A refused batch is halved until its first bad item is found. Batches then start again from one item and
    double. So scattered bad items cost a few attempts each, and a run of them costs one attempt each.
    The caller may stop at any point.
    """
    transaction = ctx.session.get_transaction()
    start, size = 0, len(items)
    suspects = 0  # this many of the next items are known to include a bad one
    while start < len(items):
        if suspects:
            size = max(1, suspects // 2)
        batch = items[start : start + min(size, ctx.statement_row_limit or len(items))]
        try:
            with watching_queries(ctx.services, ctx.binding) as queries:
                attempt = Attempt(batch, in_savepoint(ctx, partial(write, batch)))
            size, suspects = 2 * len(batch), max(0, suspects - len(batch))
        except Exception as error:
            if not is_row_error(error) or ctx.session.get_transaction() is not transaction:
                raise
            if error_kind_of(error) is ErrorKind.TOO_SLOW:
                ctx.statement_row_limit = (
                    len(batch) // 2
                )  # 0 means no limit: a single row was slow, not the batch
            if len(batch) > 1:
                suspects = len(batch)
                continue
            attempt = Attempt(batch, refusal=queries.marked(explain_row_error(ctx, error)))
            size, suspects = 1, 0
        start += len(batch)
        yield attempt


def write_and_list_refused(
    ctx: UploadContext, items: Sequence[Item], write: Callable[[Sequence[Item]], object]
) -> list[tuple[Item, str]]:
    """Write every item that can be written, and return the others, each with its reason."""
    attempts = write_isolating_failures(ctx, items, write)
    return [(attempt.items[0], attempt.refusal) for attempt in attempts if attempt.refusal]


def is_row_error(error: Exception) -> bool:
    """Say whether the rows that were being written caused an error, so that other rows may still succeed."""
    if isinstance(error, DBAPIError):
        return error_kind_of(error) in (ErrorKind.REFUSAL, ErrorKind.TOO_SLOW)
    if isinstance(error, StatementError):  # a column's type would not take a value
        return not isinstance(error.orig, SetupError)
    return isinstance(error, RowRefused | HostFault | UnicodeEncodeError)


def explain_row_error(ctx: UploadContext, error: BaseException) -> str:
    """Explain a row's error to an admin, without SQL, a traceback or the name of a class."""
    message = _describe_error(ctx, error)
    return (describe_withdrawn_choices(ctx) or message) if message == DANGLING else message


def _describe_error(ctx: UploadContext, error: BaseException) -> str:
    error = error.error if isinstance(error, HostFault) else error
    if isinstance(error, DBAPIError):
        is_slow = error_kind_of(error) is ErrorKind.TOO_SLOW
        return _TOO_SLOW if is_slow else _describe_refusal(ctx, ctx.backend.refusal(error))
    if isinstance(error, StatementError) and error.orig:
        error = error.orig
    if isinstance(error, UnicodeEncodeError) and not ctx.resource.handler:
        return _REFUSALS["character"]
    is_meant_for_admins = isinstance(error, ValueError | Rejected | RowRefused) or (
        ctx.resource.handler and not isinstance(error, SQLAlchemyError)
    )
    if is_meant_for_admins and (message := str(error)):
        return message if isinstance(message, Message) else message[:1000]
    log_failure(ctx.upload.id, "a row raised", error)
    return _LOGGED


def _describe_refusal(ctx: UploadContext, refusal: Refusal) -> str:
    """Describe what the database refused, naming fields by their labels where possible."""
    columns = refusal.columns
    for index in ctx.target.records.indexes if ctx.target else ():
        if index.name and index.name == refusal.constraint:
            columns = sorted(index.columns)
    labels = {column.name: ctx.binding.field(name).label for name, column in ctx.binding.columns.items()}
    names = [labels[column] for column in columns if column in labels]
    fields = joined(names or [column.replace("_", " ") for column in columns], " and ")
    if refusal.kind == "trigger":
        reason = refusal.message[:1000]
        if ctx.binding.sensitive_column_names:  # a trigger's queries cannot be watched
            reason = quoting(reason, WITHHELD)
        return Message("The database refused this row: {reason}", reason=reason)
    if refusal.kind == "rule" and refusal.constraint.isidentifier():
        rule = refusal.constraint.replace("_", " ")
        return Message("This row breaks the rule '{rule}' of the database.", rule=rule)
    if refusal.kind == "unique" and fields:
        return Message("Another record already has this {fields}, which must be unique.", fields=fields)
    if refusal.kind == "blank":
        return Message("The database needs a value for {fields}.", fields=fields)
    return _REFUSALS.get(refusal.kind) or Message("The database refused this row.")
