"""The processes that `importer serve` looks after."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import click

SECONDS_BETWEEN_STARTS = 3
SECONDS_TO_STOP = 25
PR_SET_PDEATHSIG = 1


class Child:
    def __init__(
        self, name: str, command: Sequence[str], env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self._command, self._env, self._pass_fds = command, env, pass_fds
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        # In a session of its own, Ctrl-C does not reach it, so the children can be stopped in order.
        self._process = subprocess.Popen(
            self._command,
            env=self._env,
            pass_fds=self._pass_fds,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_end_with_parent,
        )

    def is_running(self) -> bool:
        return self._process.poll() is None

    def restart_if_ended(self) -> None:
        if not self.is_running() and time.monotonic() - self._started > SECONDS_BETWEEN_STARTS:
            click.echo(f"The {self.name} stopped. Starting it again.", err=True)
            self._kill_group()
            self._start()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait_or_kill(self, impatient: Callable[[], bool]) -> None:
        deadline = time.monotonic() + SECONDS_TO_STOP
        while self.is_running() and time.monotonic() < deadline and not impatient():
            time.sleep(0.02)
        self._kill_group()

    def _kill_group(self) -> None:
        """End what it forked, too. A chunk that is cut short rolls back and is done again."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


def stop_together(children: Sequence[Child], impatient: Callable[[], bool]) -> None:
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.wait_or_kill(impatient)


def _end_with_parent() -> None:
    """Have Linux stop the child if `serve` is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
