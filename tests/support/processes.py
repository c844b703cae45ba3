"""Start real processes, wait for what they do, and always end them."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", *, timeout=60, interval=0.05):
    """Return the first true value of `condition()`. The timeout only turns a hang into a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.")
        time.sleep(interval)
    return value


class ProcessGroup:
    """The methods of a process that leads its own group, with both output streams in a log file."""

    def _begin_log(self, log):
        self.log = Path(log)
        self.log.touch()
        self._log_start = self.log.stat().st_size

    def output(self):
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_for(self, condition, what="the condition", **options):
        """Like `wait_until`, but fails at once, showing the log, if the process ends first."""

        def holds():
            ended = self.poll() is not None
            if not (value := condition()) and ended:
                raise RuntimeError(f"{self.args[0]} exited {self.returncode} before {what}:\n{self.output()}")
            return value

        return wait_until(holds, what, **options)

    def signal_group(self, number):
        # macOS answers PermissionError for a group with only zombies left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def end(self, number=signal.SIGTERM, grace=15):
        """Ask the leader to stop, then kill whatever is left of its group."""
        if self.poll() is None:
            self.send_signal(number)
            self.signal_group(signal.SIGCONT)  # A test may have frozen it.
            with suppress(subprocess.TimeoutExpired):
                self.wait(grace)
        self.signal_group(signal.SIGKILL)
        self.wait()


class Process(ProcessGroup, subprocess.Popen):
    def __init__(self, command, log, **options):
        self._begin_log(log)
        with self.log.open("ab") as file:
            super().__init__(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )


@contextmanager
def spawn(command, log, start=Process, **options):
    """Run a command for the length of a block. `options` go to `Popen`, such as `env` and `cwd`."""
    process = start(command, log, **options)
    try:
        yield process
    except BaseException as error:
        error.add_note(f"End of {process.log}:\n{process.output()[-4000:]}")
        raise
    finally:
        process.end()
