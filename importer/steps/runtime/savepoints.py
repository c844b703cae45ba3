"""Finding the rows that the database or the host refuses, without losing their neighbours."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy.exc import DBAPIError, SQLAlchemyError, StatementError

from importer.errors import Rejected, SetupError
from importer.logs import log_failure
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store import dialect

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_savepoint(run: Run, action: Callable[[], Result]) -> Result:
    """Do all of it or none."""
    with run.session.begin_nested() as savepoint:
        result = action()
        if run.session.get_nested_transaction() is not savepoint:
            raise EndedTransaction
        run.session.flush()
        dialect.check_deferred_constraints(run.connection)
    return result


def split_until_found(
    run: Run,
    items: Sequence[Item],
    attempt: Callable[[Sequence[Item]], Result],
    refused: Callable[[Item, str], None],
) -> list[Result]:
    """Attempt the items together, and halve any batch that is refused. Gives the results of what stood."""
    if not items:
        return []
    transaction = run.session.get_transaction()
    try:
        return [in_savepoint(run, lambda: attempt(items))]
    except Exception as error:
        if not _is_a_rows_fault(error) or run.session.get_transaction() is not transaction:
            raise
        if len(items) == 1:
            refused(items[0], in_plain_words(run, error))
            return []
    half = len(items) // 2
    return [
        result
        for part in (items[:half], items[half:])
        for result in split_until_found(run, part, attempt, refused)
    ]


def _is_a_rows_fault(error: Exception) -> bool:
    if isinstance(error, DBAPIError):
        return dialect.is_refusal(error)
    return not isinstance(error, SetupError) and not dialect.is_passing(error)


def in_plain_words(run: Run, error: BaseException) -> str:
    """Never SQL, a traceback or a class's name."""
    if isinstance(error, DBAPIError):
        labels = {column.name: run.binding.fields[name].label for name, column in run.binding.columns.items()}
        return dialect.explain_refusal(error, run.target.records.indexes if run.target else [], labels.get)
    if isinstance(error, StatementError) and error.orig:
        error = error.orig
    is_meant = isinstance(error, ValueError | Rejected) or (
        run.resource.handler and not isinstance(error, SQLAlchemyError)
    )
    if is_meant and str(error):
        return str(error)[:1000]
    log_failure(run.upload.id, "a row raised", error)
    return "The application met an error with this row. Its log has the details."
