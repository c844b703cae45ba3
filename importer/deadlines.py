"""A limit on the whole of a call to another machine. A socket's own timeout is only for each packet."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """Raises TimeoutError. The call then runs on by itself, until its caller closes what it uses."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    # An executor's thread would hold up the process's exit.
    threading.Thread(target=run, name="importer-call", daemon=True).start()
    return outcome.result(seconds)
