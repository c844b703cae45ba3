"""Finding the rows that the database or the host refuses, without losing their neighbours."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from importer.steps.runtime.reasons import in_plain_words, is_a_rows_fault
from importer.steps.runtime.upload_work import EndedTransaction, Run
from importer.store.backends import trouble_of
from importer.store.backends.facts import Trouble
from importer.targets.faults import host_code

Item = TypeVar("Item")
Result = TypeVar("Result")


class Tried(NamedTuple, Generic[Item, Result]):
    """Items that stood, with their result, or one that was refused, with the reason."""

    items: Sequence[Item]
    result: Result | None = None
    refusal: str | None = None


def in_savepoint(run: Run, action: Callable[[], Result]) -> Result:
    """Do all of it or none."""
    with run.session.begin_nested() as savepoint:
        result = action()
        if run.session.get_nested_transaction() is not savepoint:
            raise EndedTransaction
        with host_code():
            run.session.flush()
        run.backend.check_deferred_constraints()
    return result


def each_that_stands(
    run: Run, items: Sequence[Item], attempt: Callable[[Sequence[Item]], Result]
) -> Iterator[Tried[Item, Result]]:
    """Attempt the items together, and account for them in order. The caller may stop at any point.

    A refused batch is halved down to its first guilty item. Batches then start again from one and double,
    so a few bad items cost a few attempts each, and a run of them one attempt each.
    """
    transaction = run.session.get_transaction()
    start, size, suspects = 0, len(items), 0  # the next `suspects` items hold a refused one
    while start < len(items):
        size = min(max(1, suspects // 2) if suspects else size, run.most_at_once or len(items))
        some = items[start : start + size]
        try:
            tried = Tried(some, in_savepoint(run, lambda: attempt(some)))  # noqa: B023
            size, suspects = 2 * len(some), max(0, suspects - len(some))
        except Exception as error:
            if not is_a_rows_fault(error) or run.session.get_transaction() is not transaction:
                raise
            if trouble_of(error) is Trouble.TOO_SLOW:
                run.most_at_once = len(some) // 2  # none, if it was one row that was slow
            if len(some) > 1:
                suspects = len(some)
                continue
            tried, size, suspects = Tried(some, refusal=in_plain_words(run, error)), 1, 0
        start += len(some)
        yield tried


def refusals(
    run: Run, items: Sequence[Item], attempt: Callable[[Sequence[Item]], object]
) -> list[tuple[Item, str]]:
    """Do what can be done, and give the rest with their reasons."""
    return [(each.items[0], each.refusal) for each in each_that_stands(run, items, attempt) if each.refusal]
