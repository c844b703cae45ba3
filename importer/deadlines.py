"""Limit the total time of a call to another machine. A socket's own timeout applies only to each packet."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def call_with_timeout(seconds: float, call: Callable[[], Result]) -> Result:
    """Run `call` on a thread and return its result, or raise TimeoutError after `seconds`.

    A call that timed out keeps running until the caller closes the socket or file that it uses.
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # An executor's thread would hold up the process's exit.
    threading.Thread(target=run, name="importer-call", daemon=True).start()
    return outcome.result(seconds)
